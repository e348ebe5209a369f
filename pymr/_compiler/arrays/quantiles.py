"""`median`, and `percentile` and `quantile` by NumPy's default method."""

from typing import Any

import numpy as np

from pymr._compiler.arrays import float_errors, memory, sorting
from pymr._compiler.arrays.casts import cast
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.creation import FLOAT, dtype_for
from pymr._compiler.arrays.looping import Extents, Indices, spend, times
from pymr._compiler.arrays.naming import axis_of, fuses, numpy_rule
from pymr._compiler.arrays.products import made_by, spare
from pymr._compiler.arrays.values import Array, ArrayValue, fill, is_tiny, new_array, tabulate
from pymr._compiler.ir.nodes import Builder, Node, RuntimeFunction, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import NONE, Number, UnsupportedError, Value
from pymr._compiler.types.operators import is_finite

_MIDDLES = RuntimeFunction("pymr_middles")
_QUANTILES = RuntimeFunction("pymr_quantiles")


def _doubles(path: Path, extents: Any) -> Array:
    """Room for the rule in progress."""
    make = memory.on_the_stack if is_tiny(extents) else new_array
    return make(path, extents, FLOAT)


class _Samples:
    """A copy of an array as doubles, for C to reorder, with a row for each result."""

    def __init__(self, path: Path, array: ArrayValue, axis: Value) -> None:
        if float_errors.watched(path) & float_errors.UNDER:
            raise UnsupportedError("takes a quantile while `np.errstate` watches for underflow")
        along = None if axis == NONE else axis_of(path, axis, array.ndim)
        if along is not None and array.ndim > 2:
            raise UnsupportedError("takes a quantile along one of over two axes")
        step = -1 if along == 0 else 1
        self._copy = _doubles(path, array.extents[::step])
        fill(path, self._copy, lambda b, at: cast(b, array.element(b, at[::step]), FLOAT))
        self.extents: Extents = () if along is None else self._copy.extents[:-1]
        spend(path, times(path, array.count(path), 4))

    def run(self, path: Path, routine: RuntimeFunction, *words: Node | int) -> None:
        copy = self._copy
        shape = copy.sizes if self.extents else (constant(1), copy.count(path))
        path.run(routine, sorting.sorter(FLOAT), copy.start, *shape, *words)
        spare(path, copy)


@numpy_rule("median")
@fuses
def _median(path: Path, a: Value, axis: Value = NONE) -> Value:
    array = from_any(path, a)
    samples, dtype = _Samples(path, array, axis), array.dtype if array.dtype.kind == "f" else FLOAT
    pairs = _doubles(path, (*samples.extents, 2))
    samples.run(path, _MIDDLES, pairs.start)

    def mean(b: Builder, at: Indices) -> Node:
        low, high = (pairs.element(b, (*at, constant(which))) for which in (0, 1))
        total = b.emit("add", b.emit("add", low, high), 0.0)
        if dtype == FLOAT:
            b.guard(b.emit("or", is_finite(b, total), b.emit("!=", low, low)))
            return b.emit("mul", total, 0.5)
        b.guard(is_finite(b, total := b.emit("round_to_single", total)))
        return b.emit("round_to_single", b.emit("mul", total, 0.5))

    if samples.extents:
        return tabulate(path, samples.extents, dtype, mean)
    return Number(mean(path, ()), dtype.type)


def _quantiles(
    path: Path, a: Value, q: Value, axis: Value, method: Value | None, whole: float
) -> Value:
    array, parts = from_any(path, a), q if isinstance(q, Number) else from_any(path, q)
    of_parts = dtype_for(parts) if isinstance(parts, Number) else parts.dtype
    extents = () if isinstance(parts, Number) else parts.extents
    if method and path.translation.recorder.fixed_string(method) != "linear":
        raise UnsupportedError("takes a quantile by another method than the default")
    # NumPy's versions differ over float32, and it does not interpolate at a whole fraction.
    is_a_part = of_parts == FLOAT or (of_parts.kind in "iu" and whole != 1)
    if not is_a_part or len(extents) > 1 or array.dtype in (bool, np.float32):
        raise UnsupportedError(f"takes a quantile of {array.dtype} at {of_parts}")

    def fraction(b: Builder, at: Indices) -> Node:
        part = parts.node if isinstance(parts, Number) else parts.element(b, at)
        return b.emit("div", cast(b, part, FLOAT), whole)

    fractions = fill(path, _doubles(path, extents or (1,)), fraction)
    samples = _Samples(path, array, axis)
    # NumPy subtracts in the array's own dtype.
    widest_gap = 0 if array.dtype == FLOAT else min(np.iinfo(array.dtype).max, 2**53)

    def write(out: Array) -> None:
        samples.run(path, _QUANTILES, fractions.start, fractions.sizes[0], widest_gap, out.start)
        spare(path, fractions)

    return made_by(path, (*extents, *samples.extents), FLOAT, write)


@numpy_rule("percentile")
def _percentile(
    path: Path, a: Value, q: Value, axis: Value = NONE, *, method: Value | None = None
) -> Value:
    return _quantiles(path, a, q, axis, method, 100.0)


@numpy_rule("quantile")
def _quantile(
    path: Path, a: Value, q: Value, axis: Value = NONE, *, method: Value | None = None
) -> Value:
    return _quantiles(path, a, q, axis, method, 1.0)
