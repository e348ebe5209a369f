"""Numbers that compiled code reads where they lie: NumPy arrays and other buffers."""

import array
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.paths import Path, Then
from pymr._compiler.symbolic.rules import forms, methods, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    Sequence,
    Slice,
    Tuple,
    UnsupportedError,
    Value,
    is_integer,
    kind_for,
    number,
    unsupported,
    value_class,
)
from pymr._compiler.types import iterators, sequences
from pymr._compiler.types.operators import as_int
from pymr._compiler.types.protocols import spread_tuple
from pymr._compiler.types.sequences import BUFFERS


@value_class
class Table(Sequence):
    """`kinds` has the type of each level. The strides are in bytes."""

    address: Node
    sizes: tuple[Node, ...]
    strides: tuple[Node | int, ...]
    dtype: np.dtype[Any]
    kinds: tuple[type, ...]

    @property
    def python_type(self) -> type:
        return self.kinds[0]

    def length(self, path: Path) -> Node:
        return self.sizes[0]

    def read(self, path: Path, position: Node, then: Then) -> None:
        then(path, self.row(path, position))

    def row(self, path: Path, position: Node) -> Value:
        offset = path.emit("mul", position, self.strides[0])
        if len(self.sizes) > 1:
            address = path.emit("add", self.address, offset)
            return Table(address, self.sizes[1:], self.strides[1:], self.dtype, self.kinds[1:])
        detail = self.dtype, "tables"
        item = path.emit("load", self.address, offset, kind=kind_for(self.dtype), detail=detail)
        return Number(item, self.dtype.type if self.kinds[0] is np.ndarray else None)

    def attribute(self, path: Path, name: str) -> Value | None:
        fields: dict[str, Value] = {
            "shape": Tuple(tuple(map(Number, self.sizes))),
            "ndim": number(len(self.sizes)),
        }
        if len(self.sizes) == 1:
            fields["size"] = Number(self.sizes[0])
        if self.kinds[0] is np.ndarray and name in fields:
            return fields[name]
        return super().attribute(path, name)


def table_of(path: Path, container: Known) -> Table | None:
    recorder = path.translation.recorder
    elements = recorder.find(recorder.pinned(container), fetching.fetch_elements, None)
    if not isinstance(elements, Known):
        return None

    def layout(part: str, axis: int) -> Node:
        return as_int(path, recorder.read(elements, fetching.fetch_layout, (part, axis), part))

    numbers, kinds = elements.target
    sizes = tuple(layout("shape", axis) for axis in range(numbers.ndim))
    strides: list[Node | int] = [layout("strides", axis) for axis in range(numbers.ndim)]
    if elements.target.is_packed:
        strides[-1] = numbers.itemsize
    return Table(layout("address", 0), sizes, tuple(strides), numbers.dtype, kinds)


@forms(np.ndarray, *BUFFERS)
def _form(path: Path, known: Known, is_to_be_read: bool) -> Value:
    return (is_to_be_read and table_of(path, known)) or known


@rule(np.ndarray.__iter__, "builtins.memoryview.__iter__")
def _iter(path: Path, items: Value, /) -> Value:
    return iterators.over(sequences.resolved(path, items))


@rule(*methods("__getitem__", np.ndarray, np.memmap, memoryview, array.array))
def getitem(path: Path, container: Value, index: Value, /) -> Value | None:
    items: Value = sequences.resolved(path, container)
    if isinstance(index, Slice):
        path.delegate(_slice, items, index)
        return None
    if items.python_type is not np.ndarray:
        sequences.index_into(path, sequences.resolved(path, items), index)
        return None
    for each in (index.python_type is tuple and spread_tuple(path, index)) or [index]:
        if not isinstance(items, Table) or not is_integer(each) or each.python_type is bool:
            raise UnsupportedError(f"indexes a {items.describe()} with a {each.describe()}")
        items = items.row(path, sequences.checked_index(path, each, items.sizes[0]))
    return items


def _slice(table: Any, part: slice) -> Any:
    rows = sequences.indices(part, len(table))
    return _view(table, rows.start, len(rows), rows.step)


@primitive
def _view(path: Path, table: Table, start: Value, count: Value, step: Value, /) -> Value:
    first, rows, stride = (as_int(path, each) for each in (start, count, step))
    address = path.emit("add", table.address, path.emit("mul", first, table.strides[0]))
    strides = path.emit("mul", stride, table.strides[0]), *table.strides[1:]
    return Table(address, (rows, *table.sizes[1:]), strides, table.dtype, table.kinds)


@rule(np.ndarray.__contains__)
def _contains(path: Path, table: Value, wanted: Value, /) -> None:
    items = sequences.resolved(path, table)
    if not isinstance(items, Table) or len(items.sizes) > 1 or not isinstance(wanted, Number):
        raise unsupported("in", wanted, table)
    path.delegate(_has_number, items, wanted)


@replaces("array.array.__contains__")
def _has_number(items: Any, wanted: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False
