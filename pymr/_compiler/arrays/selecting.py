"""Indexing by masks and by arrays of positions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from types import EllipsisType
from typing import NamedTuple, TypeVar

import numpy as np

from pymr._compiler.arrays import formulas, memory, views
from pymr._compiler.arrays.casts import as_dtype
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.formulas import Operand, same_extent
from pymr._compiler.arrays.looping import Extents, Indices, for_each
from pymr._compiler.arrays.naming import axis_of, fuses, numpy_rule
from pymr._compiler.arrays.values import (
    NO,
    Array,
    ArrayValue,
    DType,
    Formula,
    broadcast_element,
    fill,
    new_array,
    tabulate,
)
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import NONE, Number, Tuple, UnsupportedError, Value, number

V = TypeVar("V", bound=Value)

_BOOL, _INDEX = np.dtype(bool), np.dtype(np.intp)


def selects(part: Value) -> bool:
    return part.python_type in (np.ndarray, list, range)


# ---- Masks ----


def _count_true(path: Path, mask: ArrayValue) -> Node:
    def add(b: Builder, at: Indices, count: Node) -> list[Node]:
        return [b.emit("add", count, b.emit("to_int", mask.element(b, at)))]

    return for_each(path, mask.extents, add, [constant(0)])[0]


def _compressed(
    path: Path,
    mask: ArrayValue,
    count: Node,
    dtype: DType,
    element: Callable[[Builder, Indices], Node],
) -> Array:
    """Every element is written, so that there is no branch to mispredict."""
    made, spare = new_array(path, (count,), dtype), path.emit("room", 8)

    def write(b: Builder, at: Indices, done: Node) -> list[Node]:
        place = b.emit("add", made.address(b), made.offset(b, (done,)))
        b.store(
            b.select(b.emit("<", done, count), place, spare), 0, element(b, at), made.region, dtype
        )
        return [b.emit("add", done, b.emit("to_int", mask.element(b, at)))]

    for_each(path, mask.extents, write, [constant(0)])
    return made


def nonzero(path: Path, array: ArrayValue) -> list[Array]:
    mask = as_dtype(path, array, _BOOL)
    count = _count_true(path, mask)

    def along(axis: int) -> Array:
        return _compressed(path, mask, count, _INDEX, lambda b, at: at[axis])

    return list(map(along, range(mask.ndim)))


@numpy_rule("nonzero", "ndarray.nonzero")
@fuses
def nonzero_tuple(path: Path, a: Value, /) -> Value:
    found = nonzero(path, from_any(path, a))
    # Several share one block of memory in NumPy, and their strides show it.
    if len(found) > 1:
        columns = _side_by_side(path, found)
        return Tuple(
            tuple(views.sliced(path, columns, [views.WHOLE, number(k)]) for k in range(len(found)))
        )
    return Tuple((replace(found[0], is_view=True),))


def _side_by_side(path: Path, columns: list[Array]) -> Array:
    made = new_array(path, (columns[0].extents[0], len(columns)), _INDEX)
    return fill(path, made, lambda b, at: columns[at[1].detail].element(b, at[:1]))


@numpy_rule("flatnonzero")
@fuses
def _flatnonzero(path: Path, a: Value, /) -> Value:
    array = from_any(path, a)
    flat = array if array.ndim == 1 else views.flattened(path, array)
    return replace(nonzero(path, flat)[0], is_view=True)


def _whole_mask(path: Path, array: ArrayValue, parts: Sequence[Value]) -> ArrayValue | None:
    mask = parts[0]
    if not (len(parts) == 1 and isinstance(mask, ArrayValue) and mask.dtype == _BOOL):
        return None
    if mask.ndim != array.ndim:
        return None
    for pair in zip(mask.extents, array.extents, strict=True):
        same_extent(path, *pair)
    return mask


# ---- Positions ----


class _Selection(NamedTuple):
    """The first axes of `view` are those that `positions` index."""

    view: ArrayValue
    positions: list[ArrayValue]
    # Of the positions, broadcast together.
    extents: Extents
    # How many of the view's other axes come before those in the result.
    place: int

    @property
    def all_extents(self) -> Extents:
        return *self.extents, *self.view.extents[len(self.positions) :]

    @property
    def order(self) -> list[int]:
        """The result's axes, among `all_extents`."""
        own = range(len(self.extents))
        others = range(len(own), len(self.all_extents))
        return [*others[: self.place], *own, *others[self.place :]]

    def in_view(self, b: Builder, at: Indices) -> Indices:
        own, found = at[: len(self.extents)], []
        for positions, size in zip(self.positions, self.view.sizes, strict=False):
            index = broadcast_element(b, positions, own)
            found.append(b.select(b.emit("<", index, 0), b.emit("add", index, size), index))
        return *found, *at[len(own) :]


def _axes_taken(part: Value) -> int:
    if isinstance(part, ArrayValue) and part.dtype == _BOOL:
        return part.ndim
    return part != NONE and part.python_type is not EllipsisType


def _selection(path: Path, array: ArrayValue, parts: Sequence[Value]) -> _Selection:
    advanced = [at for at, part in enumerate(parts) if selects(part) or views.is_position(part)]
    are_together = advanced[-1] - advanced[0] < len(advanced)
    basic: list[Value] = []
    positions: dict[int, ArrayValue] = {}
    axis, place = 0, None
    for part in views.spelt_out(parts, array.ndim - sum(map(_axes_taken, parts))):
        kept = sum(not views.is_position(each) for each in basic)
        if place is None and (selects(part) or views.is_position(part)):
            place = kept if are_together else 0
        if not isinstance(part, ArrayValue):
            basic.append(part)
        else:
            found = _positions(path, part, array.extents[axis:])
            positions |= enumerate(found, kept)
            basic += [views.WHOLE] * len(found)
        axis += _axes_taken(part)
    view = array if all(part is views.WHOLE for part in basic) else views.sliced(path, array, basic)
    order = [*positions, *(axis for axis in range(view.ndim) if axis not in positions)]
    view = view if order == sorted(order) else views.permuted(path, view, order)
    extents = formulas.broadcast(path, *(each.extents for each in positions.values()))
    selection = _Selection(view, list(positions.values()), extents, place or 0)
    _require_c_order(path, selection)
    return selection


def _positions(path: Path, part: ArrayValue, extents: Extents) -> Sequence[ArrayValue]:
    """It bails out unless all are in range."""
    if part.dtype == _BOOL:
        for pair in zip(part.extents, extents, strict=False):
            same_extent(path, *pair)
        return nonzero(path, part)
    if not np.can_cast(part.dtype, _INDEX):
        raise UnsupportedError(f"indexes an array with one of {part.dtype}")
    size = constant(extents[0])
    both_ways = path.emit("add", size, size)

    def check(b: Builder, at: Indices) -> None:
        b.guard(b.is_below(b.emit("add", part.element(b, at), size), both_ways))

    for_each(path, part.extents, check)
    return [part]


def _require_c_order(path: Path, selection: _Selection) -> None:
    """NumPy lays out the result, and assigns, in the order of these."""
    view, taken = selection.view, len(selection.positions)
    if len(selection.all_extents) > memory.MOST_AXES:
        raise UnsupportedError(f"makes an array with over {memory.MOST_AXES} axes")
    path.guard(path.negate(formulas.is_fortran(path, selection.extents, *selection.positions)))
    if isinstance(view, Array) and view.ndim - taken > 1:
        rest = view.view(view.start, view.extents[taken:], view.strides[taken:])
        path.guard(path.negate(formulas.is_fortran(path, rest.extents, rest)))


def as_arrays(path: Path, parts: Sequence[Value]) -> list[Value]:
    return [from_any(path, part) if selects(part) else part for part in parts]


def take(path: Path, array: ArrayValue, parts: Sequence[Value]) -> ArrayValue:
    if mask := _whole_mask(path, array, parts):
        return _compressed(path, mask, _count_true(path, mask), array.dtype, array.element)
    chosen = _selection(path, array, parts)
    made = tabulate(
        path,
        chosen.all_extents,
        array.dtype,
        lambda b, at: chosen.view.element(b, chosen.in_view(b, at)),
    )
    return views.permuted(path, made, chosen.order) if chosen.place else made


def put(path: Path, target: Array, parts: Sequence[Value], source: Operand) -> None:
    """The source has the target's dtype."""
    # Whether NumPy first copies what overlaps the target depends on its version.
    for each in (*parts, source):
        if isinstance(each, Array):
            memory.require_apart(path, target, each)
    if (
        isinstance(source, Number)
        and not target.is_borrowed
        and (mask := _whole_mask(path, target, parts))
    ):
        chosen_or_old = formulas.elementwise(
            path, Builder.select, target.dtype, mask, source, target
        )
        memory.assign(path, target, chosen_or_old)
        return
    chosen = _selection(path, target, [_apart(path, target, part) for part in parts])
    view, order = chosen.view, chosen.order
    assert isinstance(view, Array)
    extents = tuple(chosen.all_extents[axis] for axis in order)
    ready = memory.fitted(path, _apart(path, target, source), extents)

    def store(b: Builder, at: Indices) -> None:
        element = broadcast_element(b, ready, tuple(at[axis] for axis in order))
        view.store(b, chosen.in_view(b, at), element)

    for_each(path, chosen.all_extents, store)


def _apart(path: Path, target: Array, value: V) -> V | Array:
    """A copy, if the stores might change it."""
    if isinstance(value, Formula) and memory.may_overlap(path, target, value, True) is not NO:
        path.guard(path.negate(formulas.is_fortran(path, value.extents, value)))
        return memory.copied(path, value)
    return value


@numpy_rule("take", "ndarray.take")
def _take(path: Path, a: Value, /, indices: Value, axis: Value = NONE) -> Value:
    array, positions = from_any(path, a), from_any(path, indices)
    is_first = array.ndim == 1 if axis == NONE else axis_of(path, axis, array.ndim) == 0
    if not is_first or positions.dtype == _BOOL or array.ndim > 2:
        raise UnsupportedError("calls `take` with these arguments")
    return take(path, array, [positions])
