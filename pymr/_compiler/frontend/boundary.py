"""How an item becomes the function's arguments."""

import datetime
from typing import Any, Protocol

import numpy as np

from pymr._compiler.arrays.values import Array, borrowed, extent_of
from pymr._compiler.frontend import stars
from pymr._compiler.ir.context import Input, Origin, Signature
from pymr._compiler.ir.nodes import INT_MIN, Kind, Node, constant
from pymr._compiler.symbolic import effects
from pymr._compiler.symbolic.paths import Path, Then
from pymr._compiler.symbolic.program import Program
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.slots import Slot
from pymr._compiler.symbolic.values import (
    Complex,
    Known,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    literal,
    value_class,
)
from pymr._compiler.types import dates, texts
from pymr._compiler.types.rows import Row
from pymr._compiler.types.timestamps import Stamp
from pymr._compiler.types.tuples import is_ordinary


class Samples(Protocol):
    """What the job's items show."""

    def examples(self, source: Input) -> list[Any]:
        """Some items of an input that is copied."""

    def cells(self, column: int, place: int) -> list[Input]:
        """The inputs for those cells of its rows. There are none if they cannot be read."""


@value_class
class _Unread(Value):
    """An item that has been copied into `slot`."""

    address: Node
    slot: Slot


@value_class
class _Nullable(Value):
    present: Value
    is_missing: Node
    null: Value


@value_class
class _Row(Row):
    """It carries the cells that the signature began with, so that a routine can read them."""

    kind: type
    labels: tuple[int | str, ...]
    inputs: "Inputs"
    column: int
    places: tuple[int, ...]
    cells: tuple[Value, ...]

    def give_cell(self, path: Path, place: int) -> None:
        if place in self.places:
            cell = self.cells[self.places.index(place)]
        else:
            cell = self.inputs.added(path, self.column, place)
        _open(path, cell, Path.give)


class Inputs:
    """Those of one translation. A column of a row joins them when the function first reads it."""

    def __init__(
        self, signature: Signature, samples: Samples, program: Program, slots: dict[int, Slot]
    ) -> None:
        """`slots` is given that of each input that is copied."""
        self._signature = signature
        self._samples = samples
        self._program = program
        self._slots = slots
        self._nodes: dict[tuple[int, int], Node] = {}
        self._added: dict[Origin, list[tuple[int, Input]]] = {}

    def arguments(self, path: Path) -> Tuple:
        inputs, args = self._signature.inputs, list[Value]()
        for index, source in enumerate(inputs):
            if source.place is not None:
                continue
            args.append(self._row(path, source) if source.header else self._of(path, index, source))
            if source.field and source.field[2] == source.field[1] - 1:
                kind, width, _ = source.field
                if kind is not list and not is_ordinary(path.translation.heap, kind):
                    raise UnsupportedError(f"takes a {kind.__name__}, which is no ordinary tuple")
                args[-width:] = [Tuple(tuple(args[-width:]), kind)]
        if self._signature.star and isinstance(row := args[0], Array):
            args = [Tuple(tuple(row.row(path, constant(i)) for i in range(inputs[0].row[0])))]
        return Tuple(tuple(args))

    def added(self, path: Path, column: int, place: int) -> Value:
        program = self._program
        if (column, place) not in self._added:
            sources = self._samples.cells(column, place)
            if not sources:
                program.refused_cells.add((column, place))
                raise UnsupportedError("reads a column of a dtype that compiled code cannot take")
            first = len(self._signature.inputs) + len(program.cells)
            self._added[column, place] = list(enumerate(sources, first))
            program.cells += sources
        program.is_provisional |= path.scope is not None
        return self._cell(path, self._added[column, place])

    def _row(self, path: Path, source: Input) -> Value:
        assert source.header
        kind, labels = source.header
        if labels is None:
            raise UnsupportedError("takes rows of another class, or with labels of other types")
        found: dict[int, list[tuple[int, Input]]] = {}
        for index, each in enumerate(self._signature.inputs):
            if each.column == source.column and each.place is not None:
                found.setdefault(each.place, []).append((index, each))
        cells = tuple(self._cell(path, sources) for sources in found.values())
        return _Row(kind, labels, self, source.column, tuple(found), cells)

    def _cell(self, path: Path, sources: list[tuple[int, Input]]) -> Value:
        value = self._of(path, *sources[-1])
        index, first = sources[0]
        if len(sources) == 1 or not first.null:
            return value
        return _Nullable(value, self._node(index, first.kind), literal(first.null[1]))

    def _node(self, index: int, kind: Kind, part: int = 0) -> Node:
        return self._nodes.setdefault((index, part), Node("input", kind, detail=(index, part)))

    def _of(self, path: Path, index: int, source: Input) -> Value:
        node = self._node(index, source.kind)
        if source.copied:
            if index not in self._slots:
                self._slots[index] = Slot(path.translation.heap, "inputs")
                self._slots[index].expect(lambda: [(None, self._samples.examples(source))])
            return _Unread(node, self._slots[index])
        if source.times:
            time = _time(node, *source.times)
            is_missing = path.emit("==", node, INT_MIN)
            return _Nullable(time, is_missing, Known(source.null[1])) if source.null else time
        if source.row:
            return _array_row(path, self._node(index, Kind.INT, 1), node, source)
        if not source.text:
            return _argument(node, source)
        kind = bytes if issubclass(source.text, bytes) else str
        text = texts.view_of(path, self._node(index, Kind.INT, 1), node, kind)
        if source.text is not kind:
            return texts.Derived(text, source.text)
        return (
            _Nullable(text, path.emit("<", node, 0), literal(source.null[1]))
            if source.null
            else text
        )


def _time(count: Node, kind: type, is_utc: bool) -> Value:
    if kind is datetime.datetime:
        return dates.DateTime(count, dates.NAIVE)
    return dates.Date(count) if kind is datetime.date else Stamp(count, is_utc, kind)


def _array_row(path: Path, owner: Node, start: Node, source: Input) -> Value:
    assert source.dtype is not None
    path.translation.heap.reads_a_memory_map |= source.array_type is not np.ndarray
    extents, strides = tuple(map(extent_of, source.row)), tuple(map(constant, source.strides[1:]))
    whole = borrowed(path, owner, start, extents, strides, source.dtype)
    return whole.view(start, extents, strides)


def _argument(node: Node, source: Input) -> Value:
    if source.dtype == complex:
        return Complex(node, Node("input", Kind.FLOAT, detail=(node.detail[0], 1)))
    return Number(node, source.numpy_type)


def run_item(function: Any, inputs: Any, is_starred: bool) -> Any:
    """The frame beneath all others."""
    return _call(function, _read(inputs), is_starred)


def run_mapper(mapper: Any, inputs: Any, keeps_values: bool) -> None:
    """The same, for a function that gives pairs."""
    effects.log_pairs(_call(mapper, _read(inputs), False), keeps_values)


def _open(path: Path, value: Value, then: Then) -> None:
    """Go on with each type that an input may have."""
    if isinstance(value, _Unread):
        value.slot.read(path, value.address, then)
    elif isinstance(value, _Nullable):
        path.either(value.is_missing, then, value.null)
        then(path, value.present)
    else:
        then(path, value)


@primitive
def _read(path: Path, inputs: Tuple, /) -> None:
    def go_on(path: Path, *found: Value) -> None:
        if len(found) == len(inputs.items):
            path.give(Tuple(found))
        else:
            _open(path, inputs.items[len(found)], lambda case, item: go_on(case, *found, item))

    go_on(path)


@primitive
def _call(path: Path, function: Value, args: Tuple, is_starred: Number, /) -> None:
    if is_starred.node.detail:
        stars.call_spread(path, function, args.items[0], {})
    else:
        function.call(path, list(args.items), {})
