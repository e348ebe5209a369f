"""`Generator.integers` and `RandomState.randint`."""

import functools

import numpy as np
from numpy.random._generator import Generator
from numpy.random.mtrand import RandomState

from pymr._compiler.arrays.casts import cast
from pymr._compiler.arrays.looping import Extents, Indices
from pymr._compiler.arrays.naming import dtype_of, fixed_number
from pymr._compiler.arrays.values import DType, tabulate
from pymr._compiler.ir.nodes import INT_MAX, INT_MIN, Builder, Node, RuntimeFunction, constant
from pymr._compiler.library.numpy_random import trials
from pymr._compiler.library.numpy_random.sources import Source, filled, scratch, shape_of, source_of
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    UnsupportedError,
    Value,
    constant_number,
    number,
)
from pymr._compiler.types.operators import as_int

INT64 = np.dtype(np.int64)

_INTEGER = RuntimeFunction("pymr_numpy_integer", gives_a_pair=True)
_FILL, _FILL_NARROW = "pymr_numpy_fill_integers", "pymr_numpy_fill_narrow"
_FALSE, _INT, _NUMPY_INT = number(False), Known(int), Known(np.int64)


def _narrow_bits(dtype: DType) -> tuple[int, ...]:
    """The last argument of `pymr_numpy_fill_narrow`, if the dtype needs that function."""
    return (1,) if dtype.kind == "b" else (8 * dtype.itemsize,) if dtype.itemsize < 4 else ()


@functools.cache
def _are_numpys(is_legacy: bool, dtype: DType) -> bool:
    bits, method = _narrow_bits(dtype), "randint" if is_legacy else "integers"
    name = _FILL_NARROW if bits else _FILL
    limits = [1] if dtype.kind == "b" else [92, np.iinfo(dtype).max // 3 * 2]
    return trials.agree(
        is_legacy,
        lambda state: [
            trials.output(state, name, np.uint64, trials.DRAWS, is_legacy, 0, most, after=bits)
            for most in limits
        ],
        lambda rng: [getattr(rng, method)(0, most + 1, trials.DRAWS, dtype) for most in limits],
    )


def _bounds(path: Path, low: Value, high: Value, dtype: DType, gap: int) -> tuple[Node, Node]:
    """The least result, and by how much the greatest exceeds it."""
    lowest, highest = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    least, fixed = as_int(path, low), constant_number(high)
    if lowest > INT_MIN:
        path.guard(path.emit(">=", least, lowest))
    if type(fixed) is int and INT_MAX < fixed <= highest + gap:
        return least, path.emit("sub", (fixed - gap - INT_MIN) % 2**64 + INT_MIN, least)
    limit = as_int(path, high)
    path.guard(path.emit("<" if gap else "<=", least, limit))
    greatest = path.emit("sub", limit, gap)
    if highest < INT_MAX:
        path.guard(path.emit("<=", greatest, highest))
    return least, path.emit("sub", greatest, least)


def draw_integers(
    path: Path, source: Source, least: Node, span: Node, extents: Extents, dtype: DType = INT64
) -> Value:
    """From `least` to `least + span`. With no extents it gives one, as a Python number."""
    trials.insist(_are_numpys(source.is_legacy, dtype), "integers")
    bits, legacy = _narrow_bits(dtype), int(source.is_legacy)
    if not extents and not bits:
        excess = source.draw(path, _INTEGER, legacy, span)
        return Number(cast(path, path.emit("add", excess, least), dtype))

    def fill(out: Node, count: Node) -> None:
        source.run(path, _FILL_NARROW if bits else _FILL, legacy, least, span, out, count, *bits)

    if dtype.itemsize == INT64.itemsize:
        return filled(path, extents, dtype, fill)
    words = scratch(path, extents, INT64, fill)

    def element(b: Builder, indices: Indices) -> Node:
        return cast(b, words.element(b, indices), dtype)

    return (
        tabulate(path, extents, dtype, element)
        if extents
        else Number(element(path, (constant(0),)))
    )


@rule(Generator.integers)
def _integers(
    path: Path,
    rng: Value,
    /,
    low: Value,
    high: Value = NONE,
    size: Value = NONE,
    dtype: Value = _NUMPY_INT,
    endpoint: Value = _FALSE,
) -> Value:
    if high == NONE:
        low, high = number(0), low
    wanted, is_closed = dtype_of(path, dtype), fixed_number(path, endpoint, "an `endpoint`")
    if wanted is None or wanted.kind == "f" or type(is_closed) is not bool:
        raise UnsupportedError("draws integers with these arguments")
    least, span = _bounds(path, low, high, wanted, gap=int(not is_closed))
    drawn = draw_integers(path, source_of(path, rng), least, span, shape_of(path, size), wanted)
    is_plain = dtype in (_INT, Known(bool))
    return Number(drawn.node, wanted.type) if isinstance(drawn, Number) and not is_plain else drawn


@rule(RandomState.randint)
def _randint(
    path: Path,
    rng: Value,
    /,
    low: Value,
    high: Value = NONE,
    size: Value = NONE,
    dtype: Value = _INT,
) -> Value:
    return _integers(path, rng, low, high, size, dtype)
