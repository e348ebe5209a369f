"""Numbers that compiled code reads where they lie: buffers, and captured lists of numbers."""

import array
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.paths import Path, Then
from pymr._compiler.symbolic.rules import forms, methods, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    Sequence,
    Slice,
    Value,
    kind_for,
    value_class,
)
from pymr._compiler.types import iterators, sequences
from pymr._compiler.types.operators import as_int
from pymr._compiler.types.sequences import BUFFERS


@value_class
class Buffer(Sequence):
    """The stride is in bytes."""

    address: Node
    size: Node
    stride: Node | int
    dtype: np.dtype[Any]
    kind: type

    @property
    def python_type(self) -> type:
        return self.kind

    def length(self, path: Path) -> Node:
        return self.size

    def element(self, b: Builder, position: Node) -> Node:
        offset, detail = b.emit("mul", position, self.stride), (self.dtype, "tables")
        return b.emit("load", self.address, offset, kind=kind_for(self.dtype), detail=detail)

    def read(self, path: Path, position: Node, then: Then) -> None:
        then(path, Number(self.element(path, position)))


def elements_of(path: Path, container: Known) -> Known | None:
    """The capture of its `fetching.Elements`."""
    recorder = path.translation.recorder
    elements = recorder.find(recorder.pinned(container), fetching.fetch_elements, None)
    return elements if isinstance(elements, Known) else None


def layout(path: Path, elements: Known, part: str, axis: int = 0) -> Node:
    recorder = path.translation.recorder
    return as_int(path, recorder.read(elements, fetching.fetch_layout, (part, axis), part))


def strides_of(path: Path, elements: Known) -> tuple[Node, ...]:
    numbers = elements.target.numbers
    strides = [layout(path, elements, "strides", axis) for axis in range(numbers.ndim)]
    if elements.target.is_packed:
        strides[-1] = constant(numbers.itemsize)
    return tuple(strides)


def buffer_of(path: Path, container: Known) -> Buffer | None:
    if (elements := elements_of(path, container)) is None:
        return None
    (stride,) = strides_of(path, elements)
    address, size = layout(path, elements, "address"), layout(path, elements, "shape")
    step = stride.detail if stride.is_constant else stride
    return Buffer(address, size, step, elements.target.numbers.dtype, container.python_type)


@forms(*BUFFERS)
def _form(path: Path, known: Known, is_to_be_read: bool) -> Value:
    return (is_to_be_read and buffer_of(path, known)) or known


@rule("builtins.memoryview.__iter__")
def _iter(path: Path, items: Value, /) -> Value:
    return iterators.over(sequences.resolved(path, items))


@rule(*methods("__getitem__", memoryview, array.array))
def getitem(path: Path, container: Value, index: Value, /) -> None:
    items = sequences.resolved(path, container)
    if isinstance(index, Slice):
        path.delegate(_slice, items, index)
    else:
        sequences.index_into(path, items, index)


def _slice(buffer: Any, part: slice) -> Any:
    rows = sequences.indices(part, len(buffer))
    return _view(buffer, rows.start, len(rows), rows.step)


@primitive
def _view(path: Path, buffer: Buffer, start: Value, count: Value, step: Value, /) -> Value:
    first, rows, stride = (as_int(path, each) for each in (start, count, step))
    address = path.emit("add", buffer.address, path.emit("mul", first, buffer.stride))
    return Buffer(address, rows, path.emit("mul", stride, buffer.stride), buffer.dtype, buffer.kind)


@replaces("array.array.__contains__")
def has_number(items: Any, wanted: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item == wanted:
            return True
    return False
