"""Arrays as memory: to be read by C, kept, or changed."""

import math
from collections.abc import Iterator

from pymr._compiler.arrays.formulas import Operand, same_extent
from pymr._compiler.arrays.looping import Extents, Indices, branch, for_each
from pymr._compiler.arrays.values import (
    NO,
    UNKNOWN_OWNER,
    Array,
    ArrayValue,
    DType,
    Formula,
    ReadOnly,
    Small,
    broadcast_element,
    c_strides,
    fill,
    is_one,
    is_tiny,
    new_array,
)
from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.slots import WORD
from pymr._compiler.symbolic.values import UnsupportedError
from pymr._native import objects

MOST_AXES = objects.constant("PYMR_MOST_AXES")

_DATA, _NDIM, _SIZES, _STRIDES = (
    objects.offset("pymr_array", field) for field in ("data", "ndim", "sizes", "strides")
)


def on_the_stack(path: Path, extents: tuple[int, ...], dtype: DType) -> Array:
    """Room for a few elements, which is overwritten when the same code runs again."""
    size = -(-dtype.itemsize * math.prod(extents) // WORD) * WORD
    strides = c_strides(path, extents, dtype.itemsize)
    # With a gap after it, since the loops of NumPy 2.0.0 take neighbours to overlap.
    room = path.emit("room", size + WORD)
    return Array(constant(UNKNOWN_OWNER), room, extents, strides, dtype, True, False, False)


def in_memory(path: Path, array: ArrayValue) -> Array:
    """Only to be read, and only by the rule in progress."""
    if isinstance(array, Small):
        return fill(path, on_the_stack(path, array.extents, array.dtype), array.element)
    return held(path, array).claimed(path)


def held(path: Path, array: ArrayValue) -> Array:
    """The array itself, to be kept or viewed."""
    if isinstance(array, Small):
        return array.held(path)
    if isinstance(array, Formula):
        return array.computed(path)
    assert isinstance(array, Array)
    return array


def writable(path: Path, array: ArrayValue) -> Array:
    """Every change to an array goes through what this gives."""
    if isinstance(array, ReadOnly):
        raise UnsupportedError("changes a read-only view")
    path.settle_the_stack()
    target = held(path, array)
    if not target.is_borrowed:
        return target
    if not path.translation.heap.effects.are_allowed:
        raise UnsupportedError("changes an array that it did not make")
    return target.starting_at(path.emit("writable", target.start))


def described(b: Builder, array: Array) -> Node:
    """The address of a `pymr_array`. It must not be held while anything is made."""
    if array.ndim > MOST_AXES:
        raise UnsupportedError(f"uses an array with over {MOST_AXES} axes")
    room = b.emit("room", objects.size("pymr_array"))
    b.store(room, _DATA, array.address(b), "descriptions")
    b.store(room, _NDIM, array.ndim, "descriptions")
    for axis, (size, stride) in enumerate(zip(array.sizes, array.strides, strict=True)):
        b.store(room, _SIZES + WORD * axis, size, "descriptions")
        b.store(room, _STRIDES + WORD * axis, stride, "descriptions")
    return room


def copied(path: Path, array: ArrayValue) -> Array:
    """In C order, and in memory."""
    return fill(path, new_array(path, array.extents, array.dtype), array.element)


def fitted(path: Path, source: Operand, extents: Extents) -> Operand:
    """`source`, ready to be broadcast to those extents. It bails out if it cannot be."""
    if not isinstance(source, ArrayValue):
        return source
    if source.ndim > len(extents):
        raise UnsupportedError("assigns an array to one with fewer axes")
    own = zip(source.extents, extents[len(extents) - source.ndim :], strict=True)
    for extent, wanted in own:
        if not is_one(extent):
            same_extent(path, extent, wanted)
    is_spread = list(map(is_one, source.extents)) != list(map(is_one, extents))
    return source.computed(path) if isinstance(source, Formula) and is_spread else source


def assign(path: Path, target: Array, source: Operand) -> None:
    """`target[...] = source`, where the target is writable and the source has its dtype."""
    ready = fitted(path, source, target.extents)
    if isinstance(ready, Array) and target.ndim == 1:
        _require_a_faithful_copy(path, target, ready)

    def element(b: Builder, indices: Indices) -> Node:
        return broadcast_element(b, ready, indices)

    def directly() -> None:
        whole = claimed(path, ready)
        fill(path, target.claimed(path), lambda b, at: broadcast_element(b, whole, at))

    def by_way_of_a_copy() -> None:
        copy = fill(path, new_array(path, target.extents, target.dtype), element)
        fill(path, target.claimed(path), copy.element)

    if is_tiny(target.extents):
        items: dict[Indices, Node] = {}
        for_each(path, target.extents, lambda b, at: items.update({at: element(b, at)}))
        fill(path, target, lambda b, at: items[at])
    else:
        branch(path, may_overlap(path, target, ready), by_way_of_a_copy, directly)


def _require_a_faithful_copy(b: Builder, target: Array, source: Array) -> None:
    """NumPy copies along one axis in place unless the strides are opposed, so where they are
    unequal it may read what it has just stored.
    """
    own, other = target.strides[0], source.strides[0]
    if own is not other and may_overlap(b, target, source) is not NO:
        is_opposed = b.emit("<", b.emit("mul", own, other), 0)
        is_safe = b.emit("or", is_opposed, b.emit("==", own, other))
        b.guard(b.emit("or", is_safe, b.negate(_bounds_meet(b, target, source))))


def require_apart(b: Builder, target: Array, other: Array) -> None:
    if may_overlap(b, target, other, even_in_step=True) is not NO:
        b.guard(b.negate(_bounds_meet(b, target, other)))


def claimed(b: Builder, source: Operand) -> Operand:
    """For what reads every element of it."""
    if isinstance(source, Formula):
        operands = tuple(claimed(b, each) for each in source.operands)
        return Formula(source.compute, operands, source.extents, source.dtype, source.is_fortran)
    return source.claimed(b) if isinstance(source, Array) else source


def may_overlap(b: Builder, target: Array, source: Operand, even_in_step: bool = False) -> Node:
    """Whether the source may read an element of the target, other than the one that it gives."""
    result = NO
    for array in _arrays_in(source):
        is_in_step = not even_in_step and _place(array) == _place(target)
        if is_in_step or array.is_borrowed != target.is_borrowed:
            continue
        if array.is_borrowed:
            is_shared = _bounds_meet(b, array, target)
        elif array.dtype != target.dtype:
            continue
        elif array.owner is target.owner:
            return constant(True)
        else:
            is_shared = b.emit("==", array.owner, target.owner)
        result = is_shared if result is NO else b.emit("or", result, is_shared)
    return result


def _place(array: Array) -> tuple[object, ...]:
    start = array.start
    while start.op in ("writable", "claim"):
        start = start.args[0]
    return start, array.extents, array.strides, array.dtype


def _bounds_meet(b: Builder, one: Array, other: Array) -> Node:
    (low, high), (first, last) = _bounds(b, one), _bounds(b, other)
    return b.emit("and", b.emit("<", low, last), b.emit("<", first, high))


def _bounds(b: Builder, array: Array) -> tuple[Node, Node]:
    """The lowest address of its memory, and one past the highest."""
    low, high = array.start, b.emit("add", array.start, array.dtype.itemsize)
    for size, stride in zip(array.sizes, array.strides, strict=True):
        reach = b.emit("mul", b.emit("sub", size, 1), stride)
        goes_back = b.emit("<", reach, 0)
        low = b.emit("add", low, b.select(goes_back, reach, 0))
        high = b.emit("add", high, b.select(goes_back, 0, reach))
    return low, high


def _arrays_in(operand: Operand) -> Iterator[Array]:
    if isinstance(operand, Array):
        yield operand
    elif isinstance(operand, Formula):
        for each in operand.operands:
            yield from _arrays_in(each)
