"""Other views of an array's memory: by integers and slices, transposed, or in another shape."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from types import EllipsisType
from typing import Any

import numpy as np

from pymr._compiler.arrays import memory
from pymr._compiler.arrays.looping import Extent, Extents, times
from pymr._compiler.arrays.naming import axis_of, numpy_rule, numpy_targets, require_c_order
from pymr._compiler.arrays.values import (
    PROPERTIES,
    Array,
    ArrayValue,
    Small,
    array_of,
    c_strides,
    extent_of,
    is_one,
    tabulate,
)
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.symbolic.values import (
    NONE,
    Number,
    Slice,
    UnsupportedError,
    Value,
    is_integer,
)
from pymr._compiler.types import sequences
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import require, spread_tuple

WHOLE = Slice((NONE, NONE, NONE))


def is_position(index: Value) -> bool:
    return is_integer(index) and index.python_type.__name__ != "bool"


def offset_of(path: Path, k: Value) -> Node:
    """Of a diagonal."""
    if k.python_type not in (int, np.int64):
        raise UnsupportedError(f"uses a {k.describe()} as an offset")
    path.guard(path.within(offset := as_index(path, k), -(2**30), 2**30))
    return offset


def _span(path: Path, part: Slice, extent: Extent) -> tuple[Node, Extent, Node]:
    """The first index, the number of them, and the step."""
    bounds = [None if bound == NONE else as_index(path, bound) for bound in part.bounds]
    step, count = bounds[2] or constant(1), constant(extent)
    if all(bound is None or bound.is_constant for bound in bounds) and count.is_constant:
        if not step.detail:
            raise RaisesError(ValueError)
        low, high, stride = (bound.detail if bound else None for bound in bounds)
        chosen = range(count.detail)[low:high:stride]
        start, stride = (chosen.start, chosen.step) if chosen else (0, 1)
        return constant(start), extent_of(len(chosen)), constant(stride)
    if step is constant(1):
        if bounds[:2] == [None, None]:
            return constant(0), extent, step
        start_node, stop = sequences.span_of(path, part, count)
        return start_node, path.emit("sub", stop, start_node), step
    path.check(path.emit("!=", step, 0), ValueError)
    path.guard(path.within(step, -(2**31), 2**31))
    first, stop = sequences.bounds_of(path, part, count, step)
    sign = path.select(path.emit("<", step, 0), -1, 1)
    distance, size = (path.emit("mul", x, sign) for x in (path.emit("sub", stop, first), step))
    is_empty = path.emit("<=", distance, 0)
    steps = path.emit("floor_div", path.emit("add", distance, path.emit("sub", size, 1)), size)
    return path.select(is_empty, 0, first), path.select(is_empty, 0, steps), step


def spelt_out(parts: Sequence[Value], spare_axes: int) -> list[Value]:
    """With a slice for each axis that the index passes over."""
    dots = [at for at, part in enumerate(parts) if part.python_type is EllipsisType]
    if spare_axes < 0 or len(dots) > 1:
        raise RaisesError(IndexError)
    at = dots[0] if dots else len(parts)
    return [*parts[:at], *[WHOLE] * spare_axes, *parts[at + 1 :]]


def sliced(path: Path, array: ArrayValue, parts: Sequence[Value]) -> ArrayValue:
    """By an integer or a slice for each axis, and None for a new one. Some axis is left."""
    axes, firsts, kept = iter(enumerate(array.extents)), [], []
    for part in parts:
        if part == NONE:
            kept.append((0, 1, constant(0)))
            continue
        axis, extent = next(axes)
        if isinstance(part, Slice):
            first, count, step = _span(path, part, extent)
            kept.append((axis, count, step))  # type: ignore[arg-type]
        elif is_position(part):
            first = sequences.checked_index(path, part, constant(extent))
        else:
            raise UnsupportedError(f"indexes an array with a {part.describe()}")
        firsts.append(first)
    extents = tuple(count for _, count, _ in kept)
    if isinstance(array, Small) and (run := _run_of(array, firsts, kept)):
        return run
    whole = memory.held(path, array)
    start = path.emit("add", whole.start, whole.offset(path, tuple(firsts)))
    return whole.view(start, extents, tuple(times(path, whole.strides[a], s) for a, _, s in kept))


def _run_of(array: Small, firsts: list[Node], kept: list[tuple[int, int, Node]]) -> Small | None:
    """A view that is in C order too. The strides of any other may change NumPy's results."""
    extents = tuple(count for _, count, _ in kept)
    is_fixed = all(type(count) is int and count for count in extents)
    if not is_fixed or not all(node.is_constant for node in (*firsts, *(k[2] for k in kept))):
        return None
    spacings = [math.prod(array.extents[axis + 1 :]) for axis in range(array.ndim)]
    for place, (axis, _, step) in enumerate(kept):
        if spacings[axis] * step.detail != math.prod(extents[place + 1 :]):
            return None
    at = sum(first.detail * spacing for first, spacing in zip(firsts, spacings, strict=True))
    items = array.items[at : at + math.prod(extents)]
    is_inside = all(0 <= f.detail < n for f, n in zip(firsts, array.extents, strict=True))
    return Small(array.token, items, extents, array.dtype, True) if is_inside else None


# ---- Other orders of the axes ----


def permuted(path: Path, array: ArrayValue, order: Sequence[int]) -> ArrayValue:
    if isinstance(array, Small) and list(order) == sorted(order):
        return Small(array.token, array.items, array.extents, array.dtype, True)
    whole = memory.held(path, array)
    extents, strides = (
        tuple(row[axis] for axis in order) for row in (whole.extents, whole.strides)
    )
    return whole.view(whole.start, extents, strides)  # type: ignore[arg-type]


PROPERTIES["T"] = lambda path, array: permuted(path, array, range(array.ndim)[::-1])


def numbers_in(path: Path, given: Sequence[Value]) -> tuple[Value, ...]:
    """Those of a shape, or of an order of axes: in one sequence, or one by one."""
    if len(given) != 1 or isinstance(given[0], Number):
        return tuple(given)
    if (items := spread_tuple(path, given[0])) is None:
        raise UnsupportedError(f"uses a {given[0].describe()} as a shape")
    return items


@numpy_rule("transpose", "ndarray.transpose")
def _transpose(path: Path, a: Value, /, *axes: Value) -> Value:
    array = array_of(path, a)
    if not axes or axes == (NONE,):
        return PROPERTIES["T"](path, array)
    order = [axis_of(path, axis, array.ndim) for axis in numbers_in(path, axes)]
    if sorted(order) != list(range(array.ndim)):
        raise RaisesError(ValueError)
    return permuted(path, array, order)


@numpy_rule("swapaxes", "ndarray.swapaxes")
def _swapaxes(path: Path, a: Value, axis1: Value, axis2: Value, /) -> Value:
    array = array_of(path, a)
    one, other = (axis_of(path, axis, array.ndim) for axis in (axis1, axis2))
    order = [{one: other, other: one}.get(axis, axis) for axis in range(array.ndim)]
    return permuted(path, array, order)


@numpy_rule("moveaxis")
def _moveaxis(path: Path, a: Value, source: Value, destination: Value) -> Value:
    array = array_of(path, a)
    order = list(range(array.ndim))
    moved = order.pop(axis_of(path, source, array.ndim))
    order.insert(axis_of(path, destination, array.ndim), moved)
    return permuted(path, array, order)


@numpy_rule("flip")
def _flip(path: Path, m: Value, axis: Value = NONE) -> Value:
    array, backward = array_of(path, m), Slice((NONE, NONE, Number(constant(-1))))
    axes = range(array.ndim) if axis == NONE else [axis_of(path, axis, array.ndim)]
    return sliced(path, array, [backward if at in axes else WHOLE for at in range(array.ndim)])


@replaces(*numpy_targets("rot90"))
def _rot90(m: Any, k: Any = 1) -> Any:
    array = np.asarray(m)
    require(type(k) is int)
    turns = k % 4
    if turns % 2 == 0:
        return array[::-1, ::-1] if turns else array[:, :]
    return (array[:, ::-1] if turns == 1 else array[::-1]).swapaxes(0, 1)


# ---- Other shapes ----


def extents_in(path: Path, *given: Value) -> Extents:
    sizes = numbers_in(path, given)
    if not 0 < len(sizes) <= memory.MOST_AXES or not all(map(is_position, sizes)):
        raise UnsupportedError(f"has a shape that is not 1 to {memory.MOST_AXES} integers")
    return tuple(extent_of(as_index(path, size)) for size in sizes)


def is_contiguous(b: Builder, array: Array) -> Node:
    wanted = c_strides(b, array.extents, array.dtype.itemsize)
    tests = [
        b.emit("or", b.emit("==", stride, step), b.emit("==", size, 1))
        for extent, size, stride, step in zip(
            array.extents, array.sizes, array.strides, wanted, strict=True
        )
        if stride is not step and not is_one(extent)
    ]
    if not tests:
        return constant(True)
    is_empty = b.emit("==", array.count(b), 0)
    return b.emit("or", functools.reduce(functools.partial(b.emit, "and"), tests), is_empty)


def reshaped(path: Path, array: ArrayValue, extents: Extents) -> ArrayValue:
    """With as many elements. It bails out where NumPy might copy them."""
    if isinstance(array, Small) and all(type(extent) is int for extent in extents):
        return Small(array.token, array.items, extents, array.dtype, True)  # type: ignore[arg-type]
    whole = memory.held(path, array)
    if whole.ndim > 1:
        path.guard(is_contiguous(path, whole))
    step = whole.strides[0] if whole.ndim == 1 else constant(whole.dtype.itemsize)
    strides = tuple(times(path, each, step) for each in c_strides(path, extents, 1))
    return whole.view(whole.start, extents, strides)


@numpy_rule("reshape", "ndarray.reshape")
def _reshape(path: Path, a: Value, /, *shape: Value, order: Value | None = None) -> Value:
    require_c_order(path, order)
    array, extents = array_of(path, a), list(extents_in(path, *shape))
    free = next((at for at, extent in enumerate(extents) if extent is constant(-1)), None)
    count, rest = array.count(path), constant(1)
    for at, extent in enumerate(extents):
        if at != free:
            path.guard(path.is_below(constant(extent), constant(2**31)))
            path.guard(path.is_below(rest := times(path, rest, extent), constant(2**32)))
    if free is not None:
        if count.is_constant and rest.is_constant and rest.detail:
            extents[free] = extent_of(count.detail // rest.detail)
        else:
            path.guard(path.emit(">", rest, 0))
            extents[free] = path.emit("floor_div", count, rest)
        rest = times(path, rest, extents[free])
    if count.is_constant and rest.is_constant and count is not rest:
        raise RaisesError(ValueError)
    path.guard(path.emit("==", rest, count))
    return reshaped(path, array, tuple(extents))


def as_one_axis(path: Path, made: ArrayValue) -> ArrayValue:
    """For a new array that nothing else has seen, so that this is no view."""
    flat = reshaped(path, made, (extent_of(made.count(path)),))
    assert isinstance(flat, Array | Small)
    return replace(flat, is_view=False)


def flattened(path: Path, array: ArrayValue) -> ArrayValue:
    return as_one_axis(path, tabulate(path, array.extents, array.dtype, array.element))


@numpy_rule("ndarray.flatten")
def _flatten(path: Path, a: Value, /, order: Value | None = None) -> Value:
    require_c_order(path, order)
    return flattened(path, array_of(path, a))


@numpy_rule("ravel", "ndarray.ravel")
def _ravel(path: Path, a: Value, /, order: Value | None = None) -> Value | None:
    require_c_order(path, order)
    array = array_of(path, a)
    if isinstance(array, Array) and not (is_whole := is_contiguous(path, array)).is_constant:
        path.either(path.negate(is_whole), lambda case: case.give(flattened(case, array)))
        packed = array.view(
            array.start, array.extents, c_strides(path, array.extents, array.dtype.itemsize)
        )
        return reshaped(path, packed, (extent_of(array.count(path)),))
    return reshaped(path, array, (extent_of(array.count(path)),))


@numpy_rule("expand_dims")
def _expand_dims(path: Path, a: Value, axis: Value) -> Value:
    array = array_of(path, a)
    at = axis_of(path, axis, array.ndim + 1)
    return reshaped(path, array, (*array.extents[:at], 1, *array.extents[at:]))
