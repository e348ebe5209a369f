"""NumPy's functions that are made of a reduction and a little arithmetic."""

from typing import Any

import numpy as np
from numpy import asarray, diff, subtract

from pymr._compiler.arrays import reductions
from pymr._compiler.arrays.naming import numpy_targets
from pymr._compiler.arrays.values import ArrayValue, array_of, extent_of, tabulate
from pymr._compiler.ir.nodes import constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import Library, UnsupportedError, Value
from pymr._compiler.types.protocols import require


@replaces(*numpy_targets("ptp"))
def _ptp(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    array = asarray(a)
    return subtract(array.max(axis, keepdims=keepdims), array.min(axis, keepdims=keepdims))


@reductions.array_rule("trace")
def _trace(path: Path, array: ArrayValue, /) -> Value | None:
    if array.ndim != 2:
        raise UnsupportedError("takes the trace of an array that is not a matrix")
    rows, columns = array.sizes
    if rows.is_constant and columns.is_constant:
        count = constant(min(rows.detail, columns.detail))
    else:
        count = path.select(path.emit("<", rows, columns), rows, columns)
    matrix = array_of(path, array.shared(path))
    diagonal = tabulate(
        path, (extent_of(count),), array.dtype, lambda b, at: matrix.element(b, at * 2)
    )
    return reductions.sum_(path, diagonal)


@primitive
def _weighted_dtype(path: Path, a: Value, weights: Value, /) -> Value:
    own, other = (array_of(path, each).dtype for each in (a, weights))
    return Library(np.result_type(own, other, own if own.kind == "f" else float))


@replaces(*numpy_targets("average"))
def _average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    array = asarray(a)
    require(array.size > 0)
    if weights is None:
        return array.mean(axis)
    shares = asarray(weights)
    dtype = _weighted_dtype(array, shares)
    if shares.ndim == array.ndim:
        require(shares.shape == array.shape)
        total = shares.sum(axis, dtype)
        require((total != 0).all() if array.ndim > 1 and axis is not None else total != 0)
        return (asarray(array, dtype) * asarray(shares, dtype)).sum(axis) / total
    require(array.ndim == 2 and shares.ndim == 1 and len(shares) == array.shape[axis])
    total = shares.sum(None, dtype)
    require(total != 0)
    if axis == 0 or axis == -2:
        return (asarray(array, dtype) * asarray(shares, dtype)[:, None]).sum(axis) / total
    return (asarray(array, dtype) * asarray(shares, dtype)).sum(axis) / total


@replaces(*numpy_targets("trapezoid"))
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0) -> Any:
    heights = asarray(y)
    require(heights.ndim == 1)
    widths = dx if x is None else diff(x)
    return (widths * (heights[1:] + heights[:-1]) / 2.0).sum(-1)


@replaces(*numpy_targets("array_equal"))
def _array_equal(a1: Any, a2: Any) -> bool:
    one, other = asarray(a1), asarray(a2)
    return bool(one.shape == other.shape and (one == other).all())
