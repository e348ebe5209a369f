"""Loops over every element or index of an array, and an array of what a loop gives."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from numpy import asarray, zeros

from pymr._compiler.arrays.naming import numpy_targets
from pymr._compiler.arrays.values import PROPERTIES, ArrayValue, array_of
from pymr._compiler.arrays.views import is_position
from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import Library, Number, UnsupportedError, Value, value_class
from pymr._compiler.types.iterators import Cursor
from pymr._compiler.types.protocols import require
from pymr._compiler.types.sequences import checked_index


@value_class
class _Flat(Cursor):
    array: ArrayValue
    position: Node

    def element(self, path: Path, position: Node) -> Number:
        indices: list[Node] = []
        for size in reversed(self.array.sizes[1:]):
            indices.append(path.emit("floor_mod", position, size))
            position = path.emit("floor_div", position, size)
        return self.array.scalar(path, (position, *reversed(indices)))

    def step(self, path: Path) -> None:
        going, ended = path.split(path.is_below(self.position, self.array.count(path)))
        if ended:
            ended.leave_loop()
        if going:
            rest = _Flat(self.array, going.emit("add", self.position, 1))
            going.go_round(rest, self.element(going, self.position))

    def own_method(self, name: str) -> Value | None:
        method = {"__getitem__": _flat_item, "__len__": _flat_length}.get(name)
        return Library(method) if method else None


@primitive
def _flat_length(path: Path, flat: _Flat, /) -> Value:
    return Number(flat.array.count(path))


@primitive
def _flat_item(path: Path, flat: _Flat, index: Value, /) -> Value:
    if not is_position(index):
        raise UnsupportedError(f"indexes `.flat` with a {index.describe()}")
    return flat.element(path, checked_index(path, index, flat.array.count(path)))


PROPERTIES["flat"] = lambda path, array: _Flat(array_of(path, array.shared(path)), constant(0))


@replaces(*numpy_targets("ndindex"))
def _ndindex(*shape: Any) -> Any:
    sizes = shape[0] if len(shape) == 1 and type(shape[0]) is tuple else shape
    indices: Any = iter(((),))
    for size in sizes:
        require(type(size) is not bool and size >= 0)
        indices = _extended(indices, range(size))
    return indices


def _extended(indices: Any, last: range) -> Iterator[Any]:
    for first in indices:
        for index in last:
            yield first + (index,)  # noqa: RUF005


@replaces(*numpy_targets("ndenumerate"))
def _ndenumerate(arr: Any) -> Any:
    array = asarray(arr)
    return ((index, array[index]) for index in _ndindex(array.shape))


@replaces(*numpy_targets("fromiter"))
def _fromiter(iter: Any, dtype: Any, count: Any = -1) -> Any:
    require(type(count) is int)
    items = list(iter) if count < 0 else list(islice(iter, count))
    require(len(items) >= count)
    made = zeros(len(items), dtype)
    for index in range(len(items)):
        made[index] = items[index]
    return made
