"""The forms that an array takes while compiling: in memory, in registers, or not yet computed."""

import functools
import math
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from pymr._compiler.arrays.looping import MOST_UNROLLED, Extent, Extents, Indices, for_each, times
from pymr._compiler.ir.nodes import BORROWED, Builder, Node, RuntimeFunction, constant
from pymr._compiler.symbolic.heap import Heap, Holder
from pymr._compiler.symbolic.paths import Path, Then
from pymr._compiler.symbolic.values import (
    Known,
    Library,
    Number,
    Sequence,
    Shape,
    Tuple,
    UnsupportedError,
    Value,
    fixed_shape,
    kind_for,
    number,
    shape_of,
    value_class,
)
from pymr._native import objects

DType = np.dtype[Any]

# The owner of borrowed memory whose object is not known.
UNKNOWN_OWNER = 1
NO = constant(False)

_NEW = RuntimeFunction("pymr_storage_new")
_STORAGE_HEADER = objects.size("pymr_storage")
_MOST_ELEMENTS = 1 << 30
# A place that gives more shapes than this is likely to be growing an array in a loop.
_MOST_FIXED_SHAPES = 4


class ArrayValue(Sequence):
    dtype: DType
    extents: Extents
    python_type = np.ndarray

    @property
    def ndim(self) -> int:
        return len(self.extents)

    @property
    def sizes(self) -> tuple[Node, ...]:
        return tuple(map(constant, self.extents))

    def count(self, b: Builder) -> Node:
        return functools.reduce(functools.partial(times, b), self.sizes)

    def element(self, b: Builder, indices: Indices) -> Node:
        """The indices are in range, and not negative."""
        raise NotImplementedError

    def scalar(self, b: Builder, indices: Indices) -> Number:
        return Number(self.element(b, indices), self.dtype.type)

    def row(self, path: Path, position: Node) -> Value:
        raise NotImplementedError

    def length(self, path: Path) -> Node:
        return self.sizes[0]

    def read(self, path: Path, position: Node, then: Then) -> None:
        then(path, self.row(path, position))

    def attribute(self, path: Path, name: str) -> Value | None:
        if name in PROPERTIES:
            return PROPERTIES[name](path, self)
        return super().attribute(path, name)


PROPERTIES: dict[str, Callable[[Path, ArrayValue], Value]] = {
    "shape": lambda path, a: Tuple(tuple(map(Number, a.sizes))),
    "ndim": lambda path, a: number(a.ndim),
    "size": lambda path, a: Number(a.count(path)),
    "dtype": lambda path, a: Library(a.dtype),
    "itemsize": lambda path, a: number(a.dtype.itemsize),
    "nbytes": lambda path, a: Number(times(path, a.count(path), a.dtype.itemsize)),
}


@value_class
class Array(ArrayValue):
    """In memory. `csrc/runtime/arrays.h` says what `owner` is. The strides are in bytes."""

    owner: Node
    start: Node
    extents: Extents
    steps: tuple[Node, ...]
    dtype: DType
    # Whether the last stride is the size of an element.
    is_packed: bool
    # Whether its memory is that of a Python object.
    is_borrowed: bool
    # Whether it is another object than the array that `owner` stands for.
    is_view: bool

    @property
    def strides(self) -> tuple[Node, ...]:
        last = constant(self.dtype.itemsize) if self.is_packed else self.steps[-1]
        return *self.steps[:-1], last

    @property
    def region(self) -> str:
        return BORROWED if self.is_borrowed else f"arrays of {self.dtype.name}"

    def address(self, b: Builder) -> Node:
        """Of its first element, for C. It must not be held while anything is made."""
        return self.claimed(b)._base(b)

    def claimed(self, b: Builder) -> "Array":
        """For what goes over every element. `ir/marking.py` says why."""
        if not self.is_borrowed:
            return self
        layout = *self.sizes, *self.strides
        start = b.emit("claim", self.start, self.dtype.itemsize, self.ndim, *layout)
        return self.starting_at(start)

    def starting_at(self, start: Node) -> "Array":
        fields: dict[str, Any] = vars(self) | {"start": start}
        return type(self)(*fields.values())

    def _base(self, b: Builder) -> Node:
        if not self.is_borrowed:
            b.keep_alive(self.owner)
        return self.start

    def offset(self, b: Builder, indices: Indices) -> Node:
        terms = (times(b, *pair) for pair in zip(indices, self.strides, strict=True))
        return functools.reduce(functools.partial(b.emit, "add"), terms)

    def element(self, b: Builder, indices: Indices) -> Node:
        offset, detail = self.offset(b, indices), (self.dtype, self.region)
        return b.emit("load", self._base(b), offset, kind=kind_for(self.dtype), detail=detail)

    def store(self, b: Builder, indices: Indices, node: Node) -> None:
        """Only for what `memory.writable` gives. The value is of this dtype already."""
        b.store(self._base(b), self.offset(b, indices), node, self.region, self.dtype)

    def view(self, start: Node, extents: Extents, strides: tuple[Node, ...]) -> "Array":
        is_packed = strides[-1] is constant(self.dtype.itemsize)
        return type(self)(
            self.owner, start, extents, strides, self.dtype, is_packed, self.is_borrowed, True
        )

    def row(self, path: Path, position: Node) -> Value:
        if self.ndim == 1:
            return self.scalar(path, (position,))
        start = path.emit("add", self.start, times(path, position, self.strides[0]))
        return self.view(start, self.extents[1:], self.strides[1:])

    def shape(self) -> Shape:
        word = Shape("INT")
        sizes = [fixed_shape(each) if type(each) is int else word for each in self.extents]
        last = word._replace(value=self.dtype.itemsize) if self.is_packed else word
        owner = word if self.is_borrowed else shape_of(self.owner)
        parts = owner, word, *sizes, *[word] * (self.ndim - 1), last
        return Shape("VIEW" if self.is_view else "ARRAY", Known(self.dtype.type), parts)

    def identical(self, path: Path, other: Value) -> Node | None:
        if not isinstance(other, Array):
            return None
        if self.is_view and other.is_view:
            # Two that start at one place may be one object, or two.
            path.guard(path.emit("!=", self.start, other.start))
        return NO if self.is_view or other.is_view else path.emit("==", self.owner, other.owner)

    def widened(self, path: Path) -> "Array":
        """All its extents are nodes, so its words are the owner, start, sizes and strides."""
        return replace(self, extents=self.sizes)


class ReadOnly(Array):
    """A view that NumPy would refuse to change. It can be stored, but not returned."""

    def shape(self) -> Shape:
        return Value.shape(self)

    def describe(self) -> str:
        return "read-only view"


@value_class
class Small(ArrayValue):
    """In registers, and in C order. It cannot change, so a program that would change it, or keep
    it, is translated again with every place that may have made it making an `Array`.

    Those places are found through the holder of `token`, which is united wherever arrays meet.
    """

    token: Node
    items: tuple[Node, ...]
    extents: tuple[int, ...]
    dtype: DType
    is_view: bool = False

    def element(self, b: Builder, indices: Indices) -> Node:
        items = self.items
        for index, extent in zip(indices, self.extents, strict=True):
            items = _part(b, items, extent, index)
        return items[0]

    def row(self, path: Path, position: Node) -> Value:
        if self.ndim == 1:
            return self.scalar(path, (position,))
        items = _part(path, self.items, self.extents[0], position)
        return Small(self.token, items, self.extents[1:], self.dtype, True)

    def copy_in_memory(self, path: Path) -> Array:
        return fill(path, new_array(path, self.extents, self.dtype), self.element)

    def held(self, path: Path) -> Array:
        """What follows from this is translated only to find what else is held."""
        self.token.holder.mark("held")
        return self.copy_in_memory(path)

    def widened(self, path: Path) -> Array:
        return self.held(path).widened(path)


def _part(b: Builder, items: tuple[Node, ...], parts: int, index: Node) -> tuple[Node, ...]:
    size = len(items) // parts
    if index.is_constant:
        first = min(max(index.detail, 0), parts - 1) * size
        return items[first : first + size]
    chosen = items[:size]
    for part in range(1, parts):
        is_it = b.emit("==", index, part)
        others = items[part * size : (part + 1) * size]
        chosen = tuple(b.select(is_it, *pair) for pair in zip(others, chosen, strict=True))
    return chosen


@value_class
class Formula(ArrayValue):
    """Elementwise arithmetic that whatever takes it will compute, once, and for every element.

    It is only ever on the stack: see `frontend/fusion.py`.
    """

    compute: Callable[..., Node]
    operands: tuple[ArrayValue | Number, ...]
    extents: Extents
    dtype: DType
    # Whether NumPy would lay out its two axes in Fortran's order. `NO` for any other number.
    is_fortran: Node

    def element(self, b: Builder, indices: Indices) -> Node:
        return self.compute(b, *(broadcast_element(b, each, indices) for each in self.operands))

    def computed(self, path: Path) -> Array:
        made = new_array(path, self.extents, self.dtype, is_fortran=self.is_fortran)
        return fill(path, made, self.element)

    def shared(self, path: Path) -> Array:
        return self.computed(path)

    def settled(self, path: Path) -> Array:
        return self.computed(path)

    def widened(self, path: Path) -> Array:
        return self.computed(path).widened(path)


def is_one(extent: Extent) -> bool:
    return type(extent) is int and extent == 1


def broadcast_element(b: Builder, operand: ArrayValue | Number, indices: Indices) -> Node:
    if isinstance(operand, Number):
        return operand.node
    own = zip(indices[len(indices) - operand.ndim :], operand.extents, strict=True)
    return operand.element(b, tuple(constant(0) if is_one(n) else index for index, n in own))


def as_array(path: Path, value: Value) -> ArrayValue | None:
    if isinstance(value, Known) and value.python_type in (np.ndarray, np.memmap):
        value = value.resolved(path)
    return value if isinstance(value, ArrayValue) else None


def array_of(path: Path, value: Value) -> ArrayValue:
    if array := as_array(path, value):
        return array
    raise UnsupportedError(f"needs an array of plain numbers, and has a {value.describe()}")


# ---- Making one ----


def storages(heap: Heap) -> Holder:
    """One stands for them all."""
    holder: Holder = heap.notes.setdefault(Array, Holder("STORAGE", np.ndarray, {}))
    return holder


def extent_of(size: Extent) -> Extent:
    """An int, if it is small and known."""
    node = constant(size)
    return int(node.detail) if node.is_constant and 0 <= node.detail <= MOST_UNROLLED else node


def c_strides(b: Builder, extents: Extents, itemsize: int) -> tuple[Node, ...]:
    strides = [constant(itemsize)]
    for extent in reversed(extents[1:]):
        strides.append(times(b, strides[-1], extent))
    return tuple(reversed(strides))


def new_array(
    path: Path, extents: Extents, dtype: DType, is_zeroed: bool = False, is_fortran: Node = NO
) -> Array:
    """It bails out if an extent is negative, or the array too large."""
    size = constant(dtype.itemsize)
    for node in map(constant, extents):
        path.guard(path.is_below(node, constant(_MOST_ELEMENTS)))
        size = times(path, size, node)
        if len(extents) > 2:
            path.guard(path.is_below(size, constant(8 * _MOST_ELEMENTS)))
    if all(type(extent) is int for extent in extents):
        path.collect()
    else:
        path.emit("collect", 0)
    owner = path.run(_NEW, size, int(is_zeroed))
    owner.holder = storages(path.translation.heap)
    owner.holder.mark("made")
    strides = c_strides(path, extents, dtype.itemsize)
    if is_fortran is not NO:
        others = reversed(c_strides(path, extents[::-1], dtype.itemsize))
        strides = tuple(path.select(is_fortran, *two) for two in zip(others, strides, strict=True))
    start = path.emit("add", owner, _STORAGE_HEADER)
    return Array(owner, start, extents, strides, dtype, is_fortran is NO, False, False)


def borrowed(
    path: Path, owner: Node, start: Node, extents: Extents, strides: tuple[Node, ...], dtype: DType
) -> Array:
    """The whole of a Python array, or a view of one if the owner is unknown."""
    is_view = owner is constant(UNKNOWN_OWNER)
    # A constant's node is shared with every other use of that number.
    owner = path.emit("recast", owner)
    owner.holder = lenders(path.translation.heap)
    is_packed = strides[-1] is constant(dtype.itemsize)
    return Array(owner, start, extents, strides, dtype, is_packed, True, is_view)


def lenders(heap: Heap) -> Holder:
    """That of the owners of borrowed memory, which the collector passes over."""
    holder: Holder = heap.notes.setdefault(lenders, Holder("STORAGE", np.ndarray, {}))
    return holder


def fill(path: Path, target: Array, element: Callable[[Builder, Indices], Node]) -> Array:
    for_each(path, target.extents, lambda b, at: target.store(b, at, element(b, at)))
    return target


def _site(path: Path) -> Hashable:
    frame = next((frame for frame in reversed(path.frames) if frame.is_users), None)
    return frame and (frame.listing.code, frame.position)


def is_tiny(extents: Extents) -> bool:
    fixed = [extent for extent in extents if type(extent) is int]
    return len(fixed) == len(extents) and 0 < math.prod(fixed) <= MOST_UNROLLED


def tabulate(
    path: Path, extents: Extents, dtype: DType, element: Callable[[Builder, Indices], Node]
) -> ArrayValue:
    """A new array in C order, of `element(builder, indices)`."""
    heap, site = path.translation.heap, _site(path)
    if is_tiny(extents) and path.translation.has_met((Small, site), extents) > _MOST_FIXED_SHAPES:
        return fill(path, new_array(path, extents, dtype), element).widened(path)
    if not is_tiny(extents) or not heap.may_use_registers(site):
        return fill(path, new_array(path, extents, dtype), element)
    items: list[Node] = []
    for_each(path, extents, lambda b, at: items.append(element(b, at)))
    token = path.emit("recast", 0)
    token.holder = heap.in_registers(site)
    return Small(token, tuple(items), extents, dtype)  # type: ignore[arg-type]
