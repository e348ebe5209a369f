"""NumPy's own inner loops, for the results that no other code gives bit for bit.

The interface is private to NumPy, so each loop is checked against its ufunc when first used. A
reduction uses the ordinary loop, with the total as its first input and its output, at stride 0.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from pymr._compiler.arrays import float_errors
from pymr._compiler.ir.nodes import Builder, Kind, Node, Operand, RuntimeFunction
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import UnsupportedError
from pymr._native.numpy_loops import Loop

_CALL = RuntimeFunction("pymr_loop_call")
# More than any vector holds.
_SAMPLES = 37


def find(ufunc: np.ufunc, *inputs: np.dtype[Any]) -> Loop:
    """The loop that NumPy picks for such inputs. They must be cast to its `dtypes`."""
    if loop := _checked(ufunc, inputs):
        return loop
    names = " and ".join(map(str, inputs))
    raise UnsupportedError(f"calls `{ufunc.__name__}` on {names}, which only NumPy can do")


@functools.cache
def _checked(ufunc: np.ufunc, inputs: tuple[np.dtype[Any], ...]) -> Loop | None:
    """The cache also keeps each loop alive for the kernels that have its address."""
    try:
        loop = Loop(ufunc, inputs)
    except (AttributeError, NotImplementedError, TypeError, ValueError):
        return None
    if loop.needs_python:
        return None
    is_sound = _checked(np.add, (np.dtype(float),) * 2) if ufunc.signature else _agrees(ufunc, loop)
    return loop if is_sound else None


def _agrees(ufunc: np.ufunc, loop: Loop) -> bool:
    numbers = np.linspace(0.1, 5, _SAMPLES)
    inputs = [(numbers + k).astype(dtype) for k, dtype in enumerate(loop.dtypes[: ufunc.nin])]
    found, expected = (
        [np.zeros(_SAMPLES, dtype) for dtype in loop.dtypes[ufunc.nin :]] for _ in range(2)
    )
    with np.errstate(all="ignore"):
        ufunc(*inputs, *expected)
    return loop.run([*inputs, *found]) and all(
        x.tobytes() == y.tobytes() for x, y in zip(found, expected, strict=True)
    )


def on_the_stack(b: Builder, words: Sequence[Operand]) -> Node:
    """The address of these words, for C."""
    room = b.emit("room", 8 * len(words), kind=Kind.INT)
    for index, word in enumerate(words):
        b.store(room, 8 * index, word, "room")
    return room


def call(
    path: Path,
    loop: Loop,
    addresses: Sequence[Operand],
    sizes: Sequence[Operand],
    strides: Sequence[Operand],
) -> None:
    """Run the loop once, and bail out if NumPy would warn. The caller keeps the memory alive.

    There is an address and a stride for each operand, and one size. For a ufunc with a signature,
    the sizes of the core dimensions follow, and then each operand's strides along its own.
    """
    arrays = (on_the_stack(path, words) for words in (addresses, sizes, strides))
    path.run(_CALL, loop.address, *arrays, float_errors.watched(path))
