"""Arrays from lists, tuples and ranges, and back to lists."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from pymr._compiler.arrays import memory
from pymr._compiler.arrays.casts import as_dtype, as_element
from pymr._compiler.arrays.creation import arange, chosen_dtype, copy_of, dtype_for
from pymr._compiler.arrays.formulas import Operand, same_extent
from pymr._compiler.arrays.looping import Indices
from pymr._compiler.arrays.naming import dtype_of, fixed_number, numpy_rule, require_c_order
from pymr._compiler.arrays.values import (
    Array,
    ArrayValue,
    DType,
    array_of,
    as_array,
    extent_of,
    fill,
    is_tiny,
    new_array,
    tabulate,
)
from pymr._compiler.arrays.views import is_contiguous
from pymr._compiler.ir.nodes import Builder, Node
from pymr._compiler.symbolic.paths import ConvertFirstError, Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import (
    NONE,
    Library,
    Number,
    Range,
    Tuple,
    UnsupportedError,
    Value,
    number,
)
from pymr._compiler.types.buffers import Buffer
from pymr._compiler.types.operators import as_int
from pymr._compiler.types.protocols import require
from pymr._compiler.types.sequences import item_at

_TRUE = number(True)


def from_any(path: Path, value: Value, dtype: DType | None = None) -> ArrayValue:
    """`np.asarray(value, dtype)`.

    For a list whose length is not known, the rule in progress is called again with an array in its
    place. So `value` must be among its arguments, and it must have changed nothing yet.
    """
    if array := as_array(path, value):
        return array if dtype is None else as_dtype(path, array, dtype)
    if isinstance(value, Range):
        bounds = Number(value.stop), number(value.step_size)
        made = arange(path, Number(value.start), *bounds, _named(dtype))
        # An empty one would give floats.
        path.guard(path.emit(">", made.sizes[0], 0))
        return made
    if value.python_type not in (list, tuple):
        raise UnsupportedError(f"makes an array of a {value.describe()}")
    items = value.resolved(path)
    if isinstance(items, Tuple):
        return stacked(path, [operand_of(path, item, dtype) for item in items.items], dtype)
    if isinstance(items, Buffer) and items.dtype.kind != "u":
        numbers, chosen = items, items.dtype if dtype is None else dtype
        return tabulate(
            path,
            (items.size,),
            chosen,
            lambda b, at: as_element(b, Number(numbers.element(b, at[0])), chosen),
        )
    raise ConvertFirstError(value, _from_sequence, _named(dtype))


def _named(dtype: DType | None) -> Value:
    return NONE if dtype is None else Library(dtype)


def operand_of(path: Path, value: Value, dtype: DType | None = None) -> Operand:
    """The same, but a number stays as it is."""
    return value if isinstance(value, Number) else from_any(path, value, dtype)


def common_dtype(parts: Sequence[Operand]) -> DType:
    dtypes = (part.dtype if isinstance(part, ArrayValue) else dtype_for(part) for part in parts)
    return functools.reduce(np.promote_types, dtypes) if parts else np.dtype(float)


def _extents_of(part: Operand) -> tuple[int | Node, ...]:
    return part.extents if isinstance(part, ArrayValue) else ()


def stacked(path: Path, rows: Sequence[Operand], dtype: DType | None = None) -> ArrayValue:
    chosen = common_dtype(rows) if dtype is None else dtype
    shapes = [_extents_of(row) for row in rows]
    if len(set(map(len, shapes))) > 1 or any(len(shape) >= memory.MOST_AXES for shape in shapes):
        raise UnsupportedError("makes an array of rows that differ in depth, or are too deep")
    agreed = functools.partial(same_extent, path)
    inner = (functools.reduce(agreed, column) for column in zip(*shapes, strict=True))
    extents = extent_of(len(rows)), *inner
    if not is_tiny(extents):
        made = new_array(path, extents, chosen)
        for index, row in enumerate(rows):
            _set_row(path, made, number(index), row)
        return made
    ready = [row if isinstance(row, Number) else as_dtype(path, row, chosen) for row in rows]

    def element(b: Builder, at: Indices) -> Node:
        row = ready[at[0].detail]
        return as_element(b, row, chosen) if isinstance(row, Number) else row.element(b, at[1:])

    return tabulate(path, extents, chosen, element)


@primitive
def _set_row(path: Path, made: Array, index: Value, row: Operand, /) -> Value:
    position, extents = as_int(path, index), _extents_of(row)
    if len(extents) != made.ndim - 1:
        raise UnsupportedError("makes an array of rows that differ in depth")
    if isinstance(row, Number):
        made.store(path, (position,), as_element(path, row, made.dtype))
        return NONE
    for pair in zip(extents, made.extents[1:], strict=True):
        same_extent(path, *pair)
    target = made.row(path, position)
    assert isinstance(target, Array)
    fill(path, target, as_dtype(path, row, made.dtype).element)
    return NONE


def _from_sequence(items: Any, dtype: Any) -> Any:
    """An empty one is left to the interpreter, as its array would be of a type of its own."""
    require(len(items) > 0)
    first = _operand(item_at(items, 0), dtype)
    model = _zero_of(dtype, first)
    if dtype is None:
        for item in items:
            model = _zero_of(None, model, _operand(item, None))
    made = _room_for(len(items), first, model)
    for index in range(len(items)):
        _set_row(made, index, _operand(item_at(items, index), dtype))
    return made


@primitive
def _operand(path: Path, item: Value, dtype: Value, /) -> Value:
    return operand_of(path, item, dtype_of(path, dtype))


@primitive
def _zero_of(path: Path, dtype: Value, /, *parts: Operand) -> Value:
    chosen = chosen_dtype(path, dtype, common_dtype(parts))
    return Number(as_element(path, number(0), chosen), chosen.type)


@primitive
def _room_for(path: Path, count: Value, row: Operand, model: Number, /) -> Value:
    return new_array(path, (as_int(path, count), *_extents_of(row)), dtype_for(model))


@numpy_rule("array")
def _array(
    path: Path,
    object: Value,
    dtype: Value = NONE,
    *,
    copy: Value = _TRUE,
    order: Value | None = None,
) -> Value:
    require_c_order(path, order)
    if copy == NONE or not fixed_number(path, copy, "a `copy`"):
        return _asarray(path, object, dtype, order, copy=copy)
    array = from_any(path, object, dtype_of(path, dtype))
    if not as_array(path, object):
        return array
    return (
        tabulate(path, array.extents, array.dtype, array.element) if order else copy_of(path, array)
    )


@numpy_rule("asarray")
def _asarray(
    path: Path, a: Value, dtype: Value = NONE, order: Value | None = None, *, copy: Value = NONE
) -> Value:
    require_c_order(path, order)
    if copy != NONE and fixed_number(path, copy, "a `copy`"):
        return _array(path, a, dtype, order=order)
    if a.python_type is np.memmap:
        raise UnsupportedError("makes an array of a memmap")
    array, given = from_any(path, a, dtype_of(path, dtype)), as_array(path, a)
    if copy != NONE and (given is None or given.dtype != array.dtype):
        raise UnsupportedError("forbids a copy that it needs")
    if order and isinstance(given, Array):
        path.guard(is_contiguous(path, given))
    return array


@numpy_rule("asanyarray")
def _asanyarray(path: Path, a: Value, dtype: Value = NONE) -> Value:
    """Not every version of NumPy gives it a `copy`."""
    return _asarray(path, a, dtype)


@numpy_rule("ascontiguousarray")
def _ascontiguousarray(path: Path, a: Value, /) -> Value:
    array = _asarray(path, a)
    if isinstance(array, Array) and not (is_whole := is_contiguous(path, array)).is_constant:
        path.either(path.negate(is_whole), lambda case: case.give(memory.copied(case, array)))
    return array


@replaces(np.ndarray.tolist)
def _tolist(array: Any, /) -> Any:
    if _has_rows(array):
        return [row.tolist() for row in array]
    return [array.item(index) for index in range(len(array))]


@primitive
def _has_rows(path: Path, array: Value, /) -> Value:
    return number(array_of(path, array).ndim > 1)
