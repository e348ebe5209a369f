"""`concatenate`, `stack` and their like."""

import functools
from collections.abc import Sequence
from typing import Any

from pymr._compiler.arrays import formulas, views
from pymr._compiler.arrays.casts import as_dtype, as_element
from pymr._compiler.arrays.converting import common_dtype, from_any, operand_of, stacked
from pymr._compiler.arrays.creation import dtype_for
from pymr._compiler.arrays.formulas import Operand, same_extent
from pymr._compiler.arrays.looping import Extent, Indices, times
from pymr._compiler.arrays.naming import axis_of, fixed_number, numpy_rule
from pymr._compiler.arrays.values import (
    Array,
    ArrayValue,
    extent_of,
    fill,
    is_tiny,
    new_array,
    tabulate,
)
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.values import (
    NONE,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    number,
    value_class,
)
from pymr._compiler.types.operators import as_int
from pymr._compiler.types.protocols import require, spread_tuple
from pymr._compiler.types.sequences import item_at

_ZERO = number(0)


def with_item(row: tuple[Any, ...], axis: int, item: Any) -> tuple[Any, ...]:
    return *row[:axis], item, *row[axis + 1 :]


def plus(b: Builder, left: Extent, right: Extent) -> Extent:
    x, y = constant(left), constant(right)
    return (
        extent_of(x.detail + y.detail) if x.is_constant and y.is_constant else b.emit("add", x, y)
    )


def in_c_order(path: Path, array: ArrayValue) -> ArrayValue:
    """NumPy would give the result the order of its pieces."""
    path.guard(path.negate(formulas.is_fortran(path, array.extents, array)))
    return array


def _place(path: Path, made: Array, axis: int, start: Extent, piece: ArrayValue) -> Extent:
    """Gives where the next piece starts."""
    if piece.ndim != made.ndim:
        raise UnsupportedError("joins arrays that differ in their number of axes")
    for at, pair in enumerate(zip(piece.extents, made.extents, strict=True)):
        if at != axis:
            same_extent(path, *pair)
    first = path.emit("add", made.start, times(path, start, made.strides[axis]))
    part = made.view(first, piece.extents, made.strides)
    fill(path, part, as_dtype(path, piece, made.dtype).element)
    return plus(path, start, piece.extents[axis])


def joined(path: Path, pieces: Sequence[ArrayValue], axis: int) -> ArrayValue:
    if len({piece.ndim for piece in pieces}) != 1:
        raise UnsupportedError("joins arrays that differ in their number of axes")
    dtype, columns = common_dtype(pieces), zip(*(piece.extents for piece in pieces), strict=True)
    extents = tuple(
        functools.reduce(functools.partial(plus if at == axis else same_extent, path), column)
        for at, column in enumerate(columns)
    )
    if not is_tiny(extents):
        made, start = new_array(path, extents, dtype), constant(0)
        for piece in pieces:
            start = constant(_place(path, made, axis, start, in_c_order(path, piece)))
        return made
    ready = [as_dtype(path, in_c_order(path, piece), dtype) for piece in pieces]
    sources = [(piece, at) for piece in ready for at in range(piece.sizes[axis].detail)]

    def element(b: Builder, at: Indices) -> Node:
        piece, index = sources[int(at[axis].detail)]
        return piece.element(b, with_item(at, axis, constant(index)))

    return tabulate(path, extents, dtype, element)


def _as_piece(path: Path, given: Value, manner: str, axis: Value) -> tuple[ArrayValue, int]:
    """With the axes that the function of that name gives it; and the axis to join along."""
    part = operand_of(path, given)
    if isinstance(part, Number) and manner == "concatenate":
        raise UnsupportedError("concatenates a number")
    piece = stacked(path, [part]) if isinstance(part, Number) else part
    if manner == "stack":
        at = axis_of(path, axis, 1 if isinstance(part, Number) else piece.ndim + 1)
        return piece if isinstance(part, Number) else _with_new_axis(path, piece, at), at
    if manner == "concatenate":
        return piece, axis_of(path, axis, piece.ndim)
    at = int(manner == "column_stack" or (manner == "hstack" and piece.ndim > 1))
    return _with_new_axis(path, piece, at) if piece.ndim == 1 and manner != "hstack" else piece, at


def _with_new_axis(path: Path, array: ArrayValue, at: int) -> ArrayValue:
    """Only to be read at once."""
    if isinstance(array, Array):
        return views.sliced(
            path, array, [*[views.WHOLE] * at, NONE, *[views.WHOLE] * (array.ndim - at)]
        )
    return views.reshaped(path, array, (*array.extents[:at], 1, *array.extents[at:]))


@value_class
class _Manner(Value):
    name: str
    axis: int
    python_type = object


def _joining(manner: str) -> Any:
    def join(path: Path, arrays: Value, /, axis: Value = _ZERO) -> Value | None:
        if axis is not _ZERO and manner not in ("concatenate", "stack"):
            raise UnsupportedError(f"gives `{manner}` an axis")
        if arrays.python_type not in (list, tuple):
            raise UnsupportedError(f"joins the items of a {arrays.describe()}")
        if not (given := spread_tuple(path, arrays)):
            path.delegate(_join_each, arrays, _Manner(manner, fixed_number(path, axis, "an axis")))
            return None
        pieces, axes = zip(*(_as_piece(path, each, manner, axis) for each in given), strict=True)
        return joined(path, pieces, axes[0])

    return join


def _join_each(arrays: Any, how: Any) -> Any:
    """For a list whose length is not known while compiling."""
    require(len(arrays) > 0)
    first = item_at(arrays, 0)
    length, model = _measured(first, how, 0, None)
    for index in range(1, len(arrays)):
        length, model = _measured(item_at(arrays, index), how, length, model)
    made, start = _room_for(first, how, length, model), 0
    for item in arrays:
        start = _add_piece(made, item, how, start)
    return made


@primitive
def _measured(path: Path, item: Value, how: _Manner, length: Value, model: Value, /) -> Value:
    """The length with this piece, and a number of the dtype so far."""
    piece, axis = _as_piece(path, item, how.name, number(how.axis))
    dtype = common_dtype([piece, model] if isinstance(model, Number) else [piece])
    total = path.emit("checked_add", as_int(path, length), piece.sizes[axis])
    return Tuple((Number(total), Number(as_element(path, _ZERO, dtype), dtype.type)))


@primitive
def _room_for(path: Path, first: Value, how: _Manner, length: Value, model: Value, /) -> Value:
    piece, axis = _as_piece(path, first, how.name, number(how.axis))
    return new_array(path, with_item(piece.extents, axis, as_int(path, length)), dtype_for(model))


@primitive
def _add_piece(path: Path, made: Array, item: Value, how: _Manner, start: Value, /) -> Value:
    piece, axis = _as_piece(path, item, how.name, number(how.axis))
    return number(_place(path, made, axis, as_int(path, start), in_c_order(path, piece)))


for _name in ("concatenate", "stack", "vstack", "hstack", "column_stack"):
    numpy_rule(_name)(_joining(_name))


def flat(path: Path, operand: Operand) -> ArrayValue:
    if isinstance(operand, Number):
        return stacked(path, [operand])
    return operand if operand.ndim == 1 else views.flattened(path, operand)


@numpy_rule("append")
def _append(path: Path, arr: Value, values: Value, axis: Value = NONE) -> Value:
    if axis == NONE:
        return joined(path, [flat(path, operand_of(path, each)) for each in (arr, values)], 0)
    pieces = [from_any(path, each) for each in (arr, values)]
    return joined(path, pieces, axis_of(path, axis, pieces[0].ndim))
