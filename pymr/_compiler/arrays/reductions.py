"""`sum`, `mean`, `max` and their like, as methods and as functions: their arguments and dtypes."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler.arrays import folds
from pymr._compiler.arrays.casts import as_dtype
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.float_sums import sum_floats
from pymr._compiler.arrays.folds import BOOL, INT
from pymr._compiler.arrays.formulas import elementwise
from pymr._compiler.arrays.groups import Groups, Reduced
from pymr._compiler.arrays.naming import axis_of, dtype_of, fixed_number, fuses, numpy_targets
from pymr._compiler.arrays.steps import Arithmetic
from pymr._compiler.arrays.values import ArrayValue, DType, Formula, as_array
from pymr._compiler.ir.nodes import Builder, Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import NONE, Number, UnsupportedError, Value, number
from pymr._compiler.types.operators import as_float
from pymr._compiler.types.protocols import spread_tuple

FLOAT = np.dtype(np.float64)
SEQUENCES = (list, tuple, range)
# Before NumPy 2.3, this gave an int.
_COUNTS_AS_NUMPY = hasattr(np.count_nonzero(()), "dtype")
_NO, _ZERO = number(False), number(0)

Rule = Callable[..., Value | None]


def array_rule(*names: str) -> Callable[[Rule], Rule]:
    """For the functions and methods of these names. The rule is given an array or a formula."""

    def register(function: Rule) -> Rule:
        for target in numpy_targets(*names, *(f"ndarray.{name}" for name in names)):
            rule(target)(fuses(_taking_lists(target, function)))
        return function

    return register


def _taking_lists(target: Any, function: Rule) -> Rule:
    def apply(path: Path, a: Value, /, *args: Value, **keywords: Value) -> Value | None:
        array = from_any(path, a) if a.python_type in SEQUENCES else as_array(path, a)
        if array is None:
            raise UnsupportedError(f"calls `{target.__name__}` on a {a.describe()}")
        return called(target.__name__, function, path, array, *args, **keywords)

    return apply


def called(name: str, function: Rule, /, *args: Any, **keywords: Value) -> Value | None:
    try:
        inspect.signature(function).bind(*args, **keywords)
    except TypeError:
        raise UnsupportedError(f"calls `{name}` with these arguments") from None
    return function(*args, **keywords)


def groups_of(
    path: Path, array: ArrayValue, axis: Value, out: Value = NONE, keepdims: Value = _NO
) -> Groups:
    if out != NONE:
        raise UnsupportedError("reduces an array into `out`")
    if axis == NONE:
        axes = list(range(array.ndim))
    else:
        given = spread_tuple(path, axis) if axis.python_type is tuple else (axis,)
        axes = sorted(axis_of(path, each, array.ndim) for each in given or ())
    if not axes or len(set(axes)) < len(axes):
        raise UnsupportedError("reduces an array along no axis, or along one twice")
    if type(keeps := fixed_number(path, keepdims, "a `keepdims`")) is not bool:
        raise UnsupportedError("has a `keepdims` that is not a bool")
    return Groups(array, tuple(axes), keeps)


def total_dtype(path: Path, array: ArrayValue, given: Value) -> DType:
    """That of a sum or a product."""
    if (dtype := dtype_of(path, given)) is None:
        return {"f": array.dtype, "u": np.dtype(np.uint64)}.get(array.dtype.kind, INT)
    if dtype.kind == "b" or (dtype.kind != "f" and array.dtype.kind == "f"):
        raise UnsupportedError(f"reduces an array of {array.dtype} as {dtype}")
    return dtype


def _mean_dtype(path: Path, array: ArrayValue, given: Value) -> DType:
    dtype = dtype_of(path, given)
    if dtype is None:
        return array.dtype if array.dtype.kind == "f" else FLOAT
    if dtype.kind != "f":
        raise UnsupportedError(f"takes a mean as {dtype}")
    return dtype


# ---- Sums ----


@array_rule("sum")
def sum_(
    path: Path,
    array: ArrayValue,
    /,
    axis: Value = NONE,
    dtype: Value = NONE,
    out: Value = NONE,
    keepdims: Value = _NO,
) -> Value:
    groups, chosen = groups_of(path, array, axis, out, keepdims), total_dtype(path, array, dtype)
    return (sum_floats if chosen.kind == "f" else folds.sum_integers)(path, groups, chosen)


@array_rule("prod")
def product(
    path: Path,
    array: ArrayValue,
    /,
    axis: Value = NONE,
    dtype: Value = NONE,
    out: Value = NONE,
    keepdims: Value = _NO,
) -> Value:
    groups = groups_of(path, array, axis, out, keepdims)
    return folds.product(path, groups, total_dtype(path, array, dtype))


def divided(path: Path, sums: Reduced, divisor: Reduced, dtype: DType) -> Reduced:
    """NumPy divides by a 64-bit count, so in float64."""
    floats = Arithmetic.at(path, dtype)

    def divide(b: Builder, x: Node, y: Node) -> Node:
        return floats.apply("divide", b, as_float(b, Number(x)), as_float(b, Number(y)))

    return elementwise(path, divide, dtype, sums, divisor)


def _mean_of(path: Path, groups: Groups, dtype: DType) -> Reduced:
    count = groups.size(path)
    path.guard(path.emit(">", count, 0))
    # No order can round a sum of such small integers.
    if dtype == FLOAT and groups.array.dtype.itemsize <= 2:
        path.guard(path.emit("<", count, 2**36))
        sums = folds.sum_integers(path, groups, INT)
    else:
        sums = sum_floats(path, groups, dtype)
    return divided(path, sums, Number(count), dtype)


@array_rule("mean")
def mean(
    path: Path,
    array: ArrayValue,
    /,
    axis: Value = NONE,
    dtype: Value = NONE,
    out: Value = NONE,
    keepdims: Value = _NO,
) -> Value:
    groups = groups_of(path, array, axis, out, keepdims)
    return _mean_of(path, groups, _mean_dtype(path, array, dtype))


@array_rule("var")
def variance(
    path: Path,
    array: ArrayValue,
    /,
    axis: Value = NONE,
    dtype: Value = NONE,
    out: Value = NONE,
    ddof: Value = _ZERO,
    keepdims: Value = _NO,
) -> Reduced:
    chosen = _mean_dtype(path, array, dtype)
    if np.result_type(array.dtype, chosen) != chosen or ddof.python_type not in (int, float):
        raise UnsupportedError("takes a variance with such a `dtype` or `ddof`")
    groups = groups_of(path, array, axis, out, keepdims)
    if isinstance(array, Formula):
        groups = groups.in_memory(path)
    spent = as_float(path, ddof)
    freedom = path.emit("sub", as_float(path, Number(groups.size(path))), spent)
    path.guard(path.emit("and", path.emit(">", freedom, 0.0), path.emit(">=", spent, 0.0)))
    squares = sum_floats(path, groups, chosen, centres=_mean_of(path, groups, chosen))
    return divided(path, squares, Number(freedom), chosen)


@array_rule("std")
def deviation(
    path: Path,
    array: ArrayValue,
    /,
    axis: Value = NONE,
    dtype: Value = NONE,
    out: Value = NONE,
    ddof: Value = _ZERO,
    keepdims: Value = _NO,
) -> Value:
    squared = variance(path, array, axis, dtype, out, ddof, keepdims)
    assert isinstance(squared, ArrayValue | Number)
    return root_of(path, squared, _mean_dtype(path, array, dtype))


def root_of(path: Path, variances: Reduced, dtype: DType) -> Reduced:
    root = functools.partial(Arithmetic.at(path, dtype).apply, "sqrt")
    return elementwise(path, root, dtype, variances)


@array_rule("count_nonzero")
def _count_nonzero(
    path: Path, array: ArrayValue, /, axis: Value = NONE, *, keepdims: Value = _NO
) -> Value:
    groups = groups_of(path, as_dtype(path, array, BOOL), axis, NONE, keepdims)
    counts = folds.sum_integers(path, groups, INT)
    if axis == NONE and isinstance(counts, Number) and not _COUNTS_AS_NUMPY:
        return Number(counts.node)
    return counts


# ---- Extremes and truth ----


def _without_a_dtype(reduce: Callable[[Path, Groups], Value]) -> Rule:
    def apply(
        path: Path,
        array: ArrayValue,
        /,
        axis: Value = NONE,
        out: Value = NONE,
        *,
        keepdims: Value = _NO,
    ) -> Value:
        return reduce(path, groups_of(path, array, axis, out, keepdims))

    return apply


def _place(is_max: bool) -> Rule:
    def apply(
        path: Path, array: ArrayValue, /, axis: Value = NONE, *, keepdims: Value = _NO
    ) -> Value:
        if axis.python_type is tuple:
            raise UnsupportedError("looks for an extreme along a tuple of axes")
        return folds.place_of_extreme(path, groups_of(path, array, axis, NONE, keepdims), is_max)

    return apply


maximum = array_rule("max", "amax")(_without_a_dtype(functools.partial(folds.extreme, is_max=True)))
minimum = array_rule("min", "amin")(
    _without_a_dtype(functools.partial(folds.extreme, is_max=False))
)
any_ = array_rule("any")(_without_a_dtype(functools.partial(folds.any_or_all, name="logical_or")))
all_ = array_rule("all")(_without_a_dtype(functools.partial(folds.any_or_all, name="logical_and")))
argmax = array_rule("argmax")(_place(is_max=True))
argmin = array_rule("argmin")(_place(is_max=False))
