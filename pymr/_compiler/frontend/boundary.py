"""How an item becomes the function's arguments."""

import math
from typing import Any

import numpy as np

from pymr._compiler.frontend import stars
from pymr._compiler.ir.context import Input, Signature
from pymr._compiler.ir.nodes import Kind, Node, constant
from pymr._compiler.symbolic import effects
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.slots import Slot
from pymr._compiler.symbolic.values import (
    Complex,
    Known,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    value_class,
)
from pymr._compiler.types import texts
from pymr._compiler.types.arrays import Table
from pymr._compiler.types.tuples import is_ordinary


@value_class
class _Unread(Value):
    """An item that has been copied into `slot`."""

    address: Node
    slot: Slot


@value_class
class _Nullable(Value):
    """`null` where the span is negative."""

    text: texts.Text
    null: Known


def arguments(
    path: Path, signature: Signature, examples: dict[int, list[Any]]
) -> tuple[Tuple, dict[int, Slot]]:
    """Also gives the slot of each input that is copied."""
    args: list[Value] = []
    slots: dict[int, Slot] = {}
    for index, source in enumerate(signature.inputs):
        node = Node("input", source.kind, detail=(index, 0))
        if source.copied:
            slot = slots[index] = Slot(path.translation.heap, "inputs")
            slot.expect(lambda column=examples[source.column]: [(None, column)])  # type: ignore[misc]
            args.append(_Unread(node, slot))
            continue
        args.append(
            _text(path, node, source.text, source.null) if source.text else _argument(node, source)
        )
        if source.field and source.field[2] == source.field[1] - 1:
            row_type, width, _ = source.field
            if row_type is not list and not is_ordinary(path.translation.heap, row_type):
                raise UnsupportedError(f"takes a {row_type.__name__}, which is no ordinary tuple")
            args[-width:] = [Tuple(tuple(args[-width:]), row_type)]
    if signature.star and isinstance(row := args[0], Table):
        args = [Tuple(tuple(row.row(path, constant(i)) for i in range(signature.inputs[0].row[0])))]
    return Tuple(tuple(args)), slots


def _text(path: Path, span: Node, kind: type, null: tuple[Any, ...] | None) -> Value:
    buffer = Node("input", Kind.INT, detail=(span.detail[0], 1))
    text = texts.view_of(path, buffer, span, bytes if issubclass(kind, bytes) else str)
    if kind is not text.kind:
        return texts.Derived(text, kind)
    return _Nullable(text, Known(null[1])) if null else text


def _argument(node: Node, source: Input) -> Value:
    if source.dtype is not None and source.row:
        strides = [
            source.dtype.itemsize * math.prod(source.row[i + 1 :]) for i in range(len(source.row))
        ]
        sizes = tuple(map(constant, source.row))
        return Table(node, sizes, tuple(strides), source.dtype, (np.ndarray,) * len(sizes))
    if source.dtype == complex:
        return Complex(node, Node("input", Kind.FLOAT, detail=(node.detail[0], 1)))
    return Number(node, source.numpy_type)


def run_item(function: Any, inputs: Any, is_starred: bool) -> Any:
    """The frame beneath all others."""
    return _call(function, _read(inputs), is_starred)


def run_mapper(mapper: Any, inputs: Any, keeps_values: bool) -> None:
    """The same, for a function that gives pairs."""
    effects.log_pairs(_call(mapper, _read(inputs), False), keeps_values)


@primitive
def _read(path: Path, inputs: Tuple, /) -> None:
    def go_on(path: Path, *found: Value) -> None:
        if len(found) == len(inputs.items):
            path.give(Tuple(found))
        elif isinstance(following := inputs.items[len(found)], _Unread):
            following.slot.read(
                path, following.address, lambda case, item: go_on(case, *found, item)
            )
        elif isinstance(following, _Nullable):
            path.either(path.emit("<", following.text.span, 0), go_on, *found, following.null)
            go_on(path, *found, following.text)
        else:
            go_on(path, *found, following)

    go_on(path)


@primitive
def _call(path: Path, function: Value, args: Tuple, is_starred: Number, /) -> None:
    if is_starred.node.detail:
        stars.call_spread(path, function, args.items[0], {})
    else:
        function.call(path, list(args.items), {})
