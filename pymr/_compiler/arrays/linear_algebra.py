"""`outer`, `cross`, and `matrix_power`, `norm`, `solve`, `inv` and `det` of `np.linalg`."""

import math
from typing import Any

import numpy as np
from numpy.linalg import _umath_linalg

from pymr._compiler.arrays import formulas, memory, numpy_loops, products
from pymr._compiler.arrays.casts import as_dtype
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.creation import FLOAT
from pymr._compiler.arrays.formulas import same_extent
from pymr._compiler.arrays.looping import spend, times
from pymr._compiler.arrays.naming import axis_of, fixed_number, fuses, numpy_rule, numpy_targets
from pymr._compiler.arrays.values import NO, Array, ArrayValue, Small, extent_of, tabulate
from pymr._compiler.arrays.views import reshaped
from pymr._compiler.ir.nodes import constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.symbolic.values import NONE, UnsupportedError, Value, number
from pymr._compiler.types.protocols import require

# OpenBLAS factors a larger matrix on its own threads.
_MOST_ROWS = 99
_MOST_ELEMENTS = _MOST_ROWS**2


def _outer_product(a: Any, b: Any) -> Any:
    return a.ravel().reshape(-1, 1) * b.ravel()


@numpy_rule("outer")
def _outer(path: Path, a: Value, b: Value) -> None:
    path.delegate(_outer_product, from_any(path, a), from_any(path, b))


def _cross_product(a: Any, b: Any) -> Any:
    require(len(a) == 3 and len(b) == 3)
    return np.array(
        (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])
    )


@numpy_rule("cross")
def _cross(path: Path, a: Value, b: Value) -> None:
    left, right = (each.settled(path) for each in products.in_common(path, a, b))
    if any(isinstance(each, ArrayValue) and each.ndim > 1 for each in (left, right)):
        raise UnsupportedError("crosses arrays of vectors")
    path.delegate(_cross_product, left, right)


@replaces(*numpy_targets("linalg.matrix_power"))
def _matrix_power(a: Any, n: Any) -> Any:
    """The products are NumPy's, in its order."""
    square = np.asarray(a)
    require(square.ndim == 2 and square.shape[0] == square.shape[1] and type(n) is int and n > 0)
    if n == 3:
        return square @ square @ square
    while n % 2 == 0:
        square, n = square @ square, n // 2
    result = square
    while n > 1:
        square, n = square @ square, n // 2
        if n % 2:
            result = result @ square
    return result


# ---- Norms ----


def _in_memory_order(path: Path, array: ArrayValue) -> ArrayValue:
    """`array.ravel("K")`, which is packed."""
    if array.ndim > 1:
        is_fortran = formulas.is_fortran(path, array.extents, array)
        if is_fortran is not NO:
            path.guard(path.negate(is_fortran))
    is_packed = isinstance(array, Array) and array.ndim == 1 and array.is_packed
    if not is_packed and not isinstance(array, Small):
        array = tabulate(path, array.extents, array.dtype, array.element)
    return reshaped(path, array, (extent_of(array.count(path)),))


def _lengths(x: Any, axis: int, keepdims: bool) -> Any:
    return np.sqrt((x * x).sum(axis=axis, keepdims=keepdims))


def _total_sizes(x: Any, axis: int, keepdims: bool) -> Any:
    return np.abs(x).sum(axis=axis, keepdims=keepdims)


def _greatest_sizes(x: Any, axis: int, keepdims: bool) -> Any:
    return np.abs(x).max(axis=axis, keepdims=keepdims)


_VECTOR_NORMS = {None: _lengths, 2: _lengths, 1: _total_sizes, math.inf: _greatest_sizes}


@numpy_rule("linalg.norm")
@fuses
def _norm(
    path: Path, x: Value, ord: Value = NONE, axis: Value = NONE, keepdims: Value | None = None
) -> None:
    array = from_any(path, x)
    array = array if array.dtype.kind == "f" else as_dtype(path, array, FLOAT)
    is_frobenius = path.translation.recorder.fixed_string(ord) == "fro" and array.ndim == 2
    power = None if ord == NONE or is_frobenius else fixed_number(path, ord, "an order")
    keeps_axes = bool(keepdims and fixed_number(path, keepdims, "a `keepdims`"))
    if axis == NONE and not keeps_axes and (power is None or (power == 2 and array.ndim == 1)):
        flat = _in_memory_order(path, array)
        path.delegate(np.sqrt, products.dot(path, flat, flat))
    elif (
        power in _VECTOR_NORMS
        and not is_frobenius
        and (axis != NONE or (array.ndim == 1 and not keeps_axes))
    ):
        along = number(0 if axis == NONE else axis_of(path, axis, array.ndim))
        path.delegate(_VECTOR_NORMS[power], array.settled(path), along, number(keeps_axes))
    else:
        raise UnsupportedError("takes a norm of that order")


# ---- LAPACK ----


def _operand(path: Path, value: Value, *ndims: int) -> Array:
    array = from_any(path, value)
    if array.ndim not in ndims or array.dtype == np.float32:
        raise UnsupportedError("factors a stack of matrices, or one of float32")
    path.guard(path.within(array.count(path), 1, _MOST_ELEMENTS))
    return memory.in_memory(path, as_dtype(path, array, FLOAT))


def _factored(path: Path, name: str, a: Array, b: Array | None, like: Array | None) -> Value:
    """The loop works on its own copies. It gives NaNs where NumPy would raise."""
    rows = constant(same_extent(path, *a.extents))
    inputs = (a, b) if b else (a,)
    loop = numpy_loops.find(getattr(_umath_linalg, name), *[FLOAT] * len(inputs))
    spend(path, times(path, rows, a.count(path)))

    def write(out: Array) -> None:
        steps = [step for each in (*inputs, *[out] * bool(like)) for step in each.strides]
        sizes = (rows, *(b.sizes[1:] if b else ()))
        starts = [each.start for each in (*inputs, out)]
        numpy_loops.call(path, loop, starts, (1, *sizes), (*[0] * len(starts), *steps))
        products.spare(path, *inputs)
        first = out.element(path, (constant(0),) * out.ndim)
        path.guard(path.emit("==", first, first))

    return products.made_by(path, like.extents if like else (), FLOAT, write)


@numpy_rule("linalg.solve")
def _solve(path: Path, a: Value, b: Value) -> Value:
    matrix, known = _operand(path, a, 2), _operand(path, b, 1, 2)
    same_extent(path, matrix.extents[0], known.extents[0])
    return _factored(path, "solve1" if known.ndim == 1 else "solve", matrix, known, known)


@numpy_rule("linalg.inv")
def _inv(path: Path, a: Value) -> Value:
    matrix = _operand(path, a, 2)
    return _factored(path, "inv", matrix, None, matrix)


@numpy_rule("linalg.det")
def _det(path: Path, a: Value) -> Value:
    return _factored(path, "det", _operand(path, a, 2), None, None)
