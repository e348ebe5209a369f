"""New arrays: constant, evenly spaced, or copied from another array."""

import itertools
from collections.abc import Callable

import numpy as np

from pymr._compiler.arrays import float_errors, formulas
from pymr._compiler.arrays.casts import as_element, cast
from pymr._compiler.arrays.looping import Extents, Indices
from pymr._compiler.arrays.naming import dtype_of, fixed_number, fuses, numpy_rule, require_c_order
from pymr._compiler.arrays.values import (
    NO,
    Array,
    ArrayValue,
    DType,
    array_of,
    extent_of,
    fill,
    is_tiny,
    new_array,
    tabulate,
)
from pymr._compiler.arrays.views import extents_in, is_position
from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    NONE,
    Number,
    UnsupportedError,
    Value,
    is_kind,
    number,
    unsupported,
)
from pymr._compiler.types import operators
from pymr._compiler.types.operators import as_float, as_index, is_finite

FLOAT = np.dtype(np.float64)
_INT = np.dtype(np.int64)


def chosen_dtype(path: Path, given: Value, otherwise: DType) -> DType:
    dtype = dtype_of(path, given)
    return otherwise if dtype is None else dtype


def dtype_for(value: Value) -> DType:
    """That of an array of this number."""
    if not isinstance(value, Number):
        raise UnsupportedError(f"makes an array of a {value.describe()}")
    if value.numpy_type:
        return np.dtype(value.numpy_type)
    if value.node.kind is Kind.UNSIGNED:
        raise UnsupportedError("makes an array of an integer that may be over 63 bits")
    return np.dtype(value.python_type)


def _constant(
    path: Path, extents: Extents, dtype: DType, value: Value | None, is_fortran: Node = NO
) -> ArrayValue:
    """With no value it is zeroed, so that what the item does never depends on an earlier one."""
    node = as_element(path, value or number(0), dtype)
    if value and is_tiny(extents) and is_fortran is NO:
        return tabulate(path, extents, dtype, lambda b, at: node)
    is_zero = value is None or (isinstance(value, Number) and value.node is constant(0))
    made = new_array(path, extents, dtype, is_zero and not is_tiny(extents), is_fortran)
    return made if is_zero and not is_tiny(extents) else fill(path, made, lambda b, at: node)


def _filled_with(value: Value | None) -> tuple[Callable[..., Value], Callable[..., Value]]:
    def make(path: Path, shape: Value, dtype: Value = NONE, order: Value | None = None) -> Value:
        require_c_order(path, order)
        return _constant(path, extents_in(path, shape), chosen_dtype(path, dtype, FLOAT), value)

    def make_like(path: Path, a: Value, /, dtype: Value = NONE, *, shape: Value = NONE) -> Value:
        return _like(path, a, value, dtype, shape)

    return make, make_like


def _like(path: Path, a: Value, value: Value | None, dtype: Value, shape: Value) -> Value:
    model = array_of(path, a)
    is_fortran = formulas.is_fortran(path, model.extents, model)
    chosen = chosen_dtype(path, dtype, model.dtype)
    if shape == NONE:
        return _constant(path, model.extents, chosen, value, is_fortran)
    extents = extents_in(path, shape)
    if len(extents) == model.ndim > 1 and isinstance(model, Array):
        # Otherwise the model's strides might order the axes.
        for outer, inner in itertools.pairwise(model.strides):
            path.guard(path.emit("and", path.emit(">=", outer, inner), path.emit(">", inner, 0)))
    return _constant(path, extents, chosen, value)


for _name, _value in (("zeros", number(0)), ("ones", number(1)), ("empty", None)):
    for _suffix, _rule in zip(("", "_like"), _filled_with(_value), strict=True):
        numpy_rule(_name + _suffix)(_rule)


@numpy_rule("full")
def _full(
    path: Path, shape: Value, fill_value: Value, dtype: Value = NONE, order: Value | None = None
) -> Value:
    require_c_order(path, order)
    chosen = chosen_dtype(path, dtype, dtype_for(fill_value))
    return _constant(path, extents_in(path, shape), chosen, fill_value)


@numpy_rule("full_like")
def _full_like(
    path: Path, a: Value, fill_value: Value, dtype: Value = NONE, *, shape: Value = NONE
) -> Value:
    return _like(path, a, fill_value, dtype, shape)


@numpy_rule("eye")
def _eye(
    path: Path, N: Value, M: Value = NONE, k: Value | None = None, dtype: Value = NONE
) -> Value:
    extents, chosen = extents_in(path, N, N if M == NONE else M), chosen_dtype(path, dtype, FLOAT)
    above = as_index(path, k or number(0))

    def element(b: Builder, at: Indices) -> Node:
        return cast(b, b.emit("==", b.emit("sub", at[1], at[0]), above), chosen)

    return tabulate(path, extents, chosen, element)


@numpy_rule("identity")
def _identity(path: Path, n: Value, dtype: Value = NONE) -> Value:
    return _eye(path, n, dtype=dtype)


# ---- Evenly spaced ----


def _is_a_word(value: Value) -> bool:
    return is_kind(value, Kind.INT, Kind.FLOAT) and value.python_type in (
        int,
        float,
        np.int64,
        np.float64,
    )


@numpy_rule("arange")
def arange(
    path: Path,
    first: Value | None = None,
    /,
    stop: Value = NONE,
    step: Value = NONE,
    dtype: Value = NONE,
    *,
    start: Value | None = None,
) -> ArrayValue:
    if (first and start) or (not first and stop == NONE):
        raise UnsupportedError("calls `arange` with these arguments")
    first = first or start or number(0)
    start, end = (number(0), first) if stop == NONE else (first, stop)
    bounds = start, end, number(1) if step == NONE else step
    if not all(map(_is_a_word, bounds)):
        raise unsupported("np.arange", *bounds)
    are_whole = all(map(is_position, bounds))
    chosen = chosen_dtype(path, dtype, _INT if are_whole else FLOAT)
    if chosen.kind == "b" or (not are_whole and chosen != FLOAT):
        raise UnsupportedError(f"makes a range of {chosen}")
    low, high, size = (operators.exact_float(path, bound) for bound in bounds)
    for bound in bounds if are_whole else ():
        # Each element is then exact, however NumPy computes it.
        limit = 2**22 if chosen == np.float32 else 2**40
        path.guard(path.within(as_index(path, bound), -limit, limit))
    if are_whole and all(node.is_constant for node in (low, high, size)) and size.detail:
        count = constant(len(range(int(low.detail), int(high.detail), int(size.detail))))
    else:
        ratio = path.emit("div", distance := path.emit("sub", high, low), size)
        # A ratio that underflows counts as one element.
        is_sure = path.emit("or", path.emit("!=", ratio, 0.0), path.emit("==", distance, 0.0))
        path.guard(path.emit("and", is_sure, path.emit("<", path.emit("fabs", ratio), 2.0**40)))
        count = path.emit(
            "to_int", path.select(path.emit("<", ratio, 0.0), 0.0, path.emit("ceil", ratio))
        )
    if are_whole:
        origin, stride = as_index(path, start), as_index(path, bounds[2])
        return tabulate(
            path,
            (extent_of(count),),
            chosen,
            lambda b, at: as_element(
                b, Number(b.emit("add", origin, b.emit("mul", at[0], stride))), chosen
            ),
        )
    second = path.emit("add", low, size)
    gap = path.emit("sub", second, low)
    path.guard(is_finite(path, path.emit("add", second, path.emit("add", high, gap))))

    def element(b: Builder, at: Indices) -> Node:
        later = b.emit("add", low, b.emit("mul", as_float(b, Number(at[0])), gap))
        return b.select(b.emit("<", at[0], 2), b.select(b.emit("==", at[0], 0), low, second), later)

    return tabulate(path, (extent_of(count),), chosen, element)


@numpy_rule("linspace")
def _linspace(
    path: Path,
    start: Value,
    stop: Value,
    num: Value | None = None,
    endpoint: Value | None = None,
    *,
    dtype: Value = NONE,
) -> Value:
    if not (_is_a_word(start) and _is_a_word(stop)):
        raise unsupported("np.linspace", start, stop)
    (count,) = extents_in(path, num or number(50))
    has_the_end = bool(fixed_number(path, endpoint or number(True), "an `endpoint`"))
    low, high, gaps = (
        as_float(path, start),
        as_float(path, stop),
        path.emit("sub", constant(count), int(has_the_end)),
    )
    step = path.emit("div", distance := path.emit("sub", high, low), as_float(path, Number(gaps)))
    # NumPy has other formulas for one point, and for a step that underflows.
    is_usual = path.emit(
        "or", path.emit(">", path.emit("fabs", step), 1e-300), path.emit("==", distance, 0.0)
    )
    path.guard(path.emit("and", is_usual, path.emit(">", gaps, 0)))
    for end in (low, high):
        path.guard(path.within(end, -1e300, 1e300))

    chosen, errors = chosen_dtype(path, dtype, FLOAT), float_errors.watched(path)

    def element(b: Builder, at: Indices) -> Node:
        point = b.emit("add", b.emit("mul", as_float(b, Number(at[0])), step), low)
        point = b.select(b.emit("==", at[0], gaps), high, point) if has_the_end else point
        return cast(b, b.emit("floor", point) if chosen.kind in "iu" else point, chosen, errors)

    return tabulate(path, (count,), chosen, element)


# ---- Copies ----


def copy_of(path: Path, array: ArrayValue) -> ArrayValue:
    """In the same order of axes."""
    result = formulas.elementwise(path, _itself, array.dtype, array)
    assert isinstance(result, ArrayValue)
    return result


def _itself(b: Builder, node: Node) -> Node:
    return node


@numpy_rule("copy", "ndarray.__copy__")
def _copy(path: Path, a: Value, /) -> Value:
    return copy_of(path, array_of(path, a))


@numpy_rule("ndarray.copy")
@fuses
def _copy_in_c_order(path: Path, a: Value, /, order: Value | None = None) -> Value:
    require_c_order(path, order)
    array = array_of(path, a)
    return tabulate(path, array.extents, array.dtype, array.element)
