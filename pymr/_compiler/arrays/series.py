"""`convolve`, `correlate` and `interp`."""

import functools
from typing import Any

import numpy as np

from pymr._compiler.arrays import blas, memory, numpy_loops, products
from pymr._compiler.arrays.casts import as_dtype, as_element, cast
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.creation import FLOAT
from pymr._compiler.arrays.formulas import same_extent
from pymr._compiler.arrays.looping import spend, times
from pymr._compiler.arrays.naming import numpy_rule
from pymr._compiler.arrays.values import (
    Array,
    ArrayValue,
    DType,
    broadcast_element,
    fill,
)
from pymr._compiler.ir.nodes import RuntimeFunction, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import NONE, Number, UnsupportedError, Value
from pymr._native import numpy_routines, objects

_CORRELATE = RuntimeFunction("pymr_correlate")
_INTERPOLATE = RuntimeFunction("pymr_interpolate")
_MODES = {
    name: objects.constant(f"PYMR_CORRELATE_{name.upper()}") for name in ("valid", "same", "full")
}
# A table is checked for order at each call, so a longer one is quicker in NumPy.
_MOST_POINTS, _MOST_POINTS_FOR_EACH = 8192, 16


def _packed_vector(path: Path, array: ArrayValue) -> Array:
    if array.ndim != 1:
        raise UnsupportedError("needs an array with one axis")
    ready = memory.in_memory(path, array)
    return ready if ready.is_packed else memory.copied(path, ready)


@functools.cache
def _correlates_as_numpy(dtype: DType) -> bool:
    """Where NumPy was built with fused multiply-adds, it does not."""
    loop, a = numpy_loops.find(np.matmul, dtype, dtype), np.sqrt(np.arange(2, 99)).astype(dtype)
    return all(
        np.array_equal(numpy_routines.correlated(loop, a, a[:n]), np.correlate(a, a[:n], "full"))
        for n in range(1, 18)
    )


def _correlation(path: Path, a: Value, v: Value, mode: Any, is_convolution: bool) -> Value:
    left, right = (_packed_vector(path, each) for each in products.in_common(path, a, v))
    dtype, (m,), (n,) = left.dtype, left.sizes, right.sizes
    loop = products.matmul_loop(dtype)
    if mode not in _MODES or not _correlates_as_numpy(dtype):
        raise UnsupportedError("correlates arrays in a way that only NumPy can")
    shorter = path.select(path.emit("<", m, n), m, n)
    path.guard(path.within(shorter, 1, blas.MOST_IN_A_DOT))
    spend(path, times(path, m, n))
    count = path.emit("sub", path.emit("add", m, n), 1)
    # Each narrower mode drops as many as hang over one end.
    for _ in range(_MODES["full"] - _MODES[mode]):
        count = path.emit("sub", count, path.emit("sub", shorter, 1))

    def write(out: Array) -> None:
        element = ord(dtype.kind), dtype.itemsize
        operands = left.start, m, right.start, n, _MODES[mode], int(is_convolution)
        path.run(_CORRELATE, loop.address, *element, *operands, out.start)
        products.spare(path, left, right)

    return products.made_by(path, (count,), dtype, write)


@numpy_rule("convolve")
def _convolve(path: Path, a: Value, v: Value, mode: Value | None = None) -> Value:
    name = path.translation.recorder.fixed_string(mode) if mode else "full"
    return _correlation(path, a, v, name, is_convolution=True)


@numpy_rule("correlate")
def _correlate(path: Path, a: Value, v: Value, mode: Value | None = None) -> Value:
    name = path.translation.recorder.fixed_string(mode) if mode else "valid"
    return _correlation(path, a, v, name, is_convolution=False)


@functools.cache
def _interpolates_as_numpy() -> bool:
    x, xp = np.linspace(0, 11, 300), np.sqrt(np.arange(2, 99))
    fp = np.sin(9 * xp)
    return np.array_equal(numpy_routines.interpolated(x, xp, fp), np.interp(x, xp, fp))


@numpy_rule("interp")
def _interp(
    path: Path, x: Value, xp: Value, fp: Value, left: Value = NONE, right: Value = NONE
) -> Value:
    if not _interpolates_as_numpy():
        raise UnsupportedError("interpolates, which this NumPy does in its own way")
    points, heights = (
        _packed_vector(path, as_dtype(path, from_any(path, each), FLOAT)) for each in (xp, fp)
    )
    length = constant(same_extent(path, points.extents[0], heights.extents[0]))
    xs = x if isinstance(x, Number) else from_any(path, x)
    count = constant(1) if isinstance(xs, Number) else xs.count(path)
    most = path.emit("add", times(path, count, _MOST_POINTS_FOR_EACH), _MOST_POINTS)
    path.guard(path.emit("and", path.emit(">", length, 1), path.emit("<=", length, most)))
    spend(path, path.emit("add", length, count))
    ends = memory.on_the_stack(path, (2,), FLOAT)
    places = constant(0), path.emit("sub", length, 1)
    for at, (given, place) in enumerate(zip((left, right), places, strict=True)):
        end = heights.element(path, (place,)) if given == NONE else as_element(path, given, FLOAT)
        ends.store(path, (constant(at),), end)

    def write(out: Array) -> None:
        fill(path, out, lambda b, at: cast(b, broadcast_element(b, xs, at), FLOAT))
        path.run(_INTERPOLATE, out.start, count, points.start, heights.start, length, ends.start)
        products.spare(path, points, heights)

    return products.made_by(path, () if isinstance(xs, Number) else xs.extents, FLOAT, write)
