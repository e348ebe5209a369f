"""range."""

from typing import Any

from pymr._compiler.ir.nodes import Builder, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import replaces, rule
from pymr._compiler.symbolic.values import Number, Range, Value, number, unsupported, value_class
from pymr._compiler.types import sequences
from pymr._compiler.types.iterators import Cursor
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import throw


def field(owner: Range, name: str) -> Value | None:
    fields: dict[str, Node | int] = {
        "start": owner.start,
        "stop": owner.stop,
        "step": owner.step_size,
    }
    return number(fields[name]) if name in fields else None


def _has_items(b: Builder, span: Range) -> Node:
    if isinstance(span.step_size, int):
        return b.emit("<" if span.step_size > 0 else ">", span.start, span.stop)
    upward = b.emit("<", span.start, span.stop)
    downward = b.emit(">", span.start, span.stop)
    return b.select(b.emit(">", span.step_size, 0), upward, downward)


@value_class
class Counting(Cursor):
    rest: Range

    def step(self, path: Path) -> None:
        start, stop, size = self.rest.start, self.rest.stop, self.rest.step_size
        going, ended = path.split(_has_items(path, self.rest))
        if going:
            # A step of one cannot pass the stop, so it cannot overflow.
            following = going.emit("add" if size in (1, -1) else "checked_add", start, size)
            going.go_round(Counting(Range(following, stop, size)), Number(start))
        if ended:
            ended.leave_loop()


def _narrow(span: Value) -> Range:
    if not isinstance(span, Range):
        raise unsupported("a loop", span)
    return span


@rule(range)
def _range(
    path: Path, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    if stop is None:
        return Range(constant(0), as_index(path, first), 1)
    stride = constant(1) if step is None else as_index(path, step)
    bounds = as_index(path, first), as_index(path, stop)
    if not (stride.is_constant and stride.detail):
        path.check(path.emit("!=", stride, 0), ValueError)
    return Range(*bounds, stride.detail if stride.is_constant else stride)


@rule(range.__iter__)
def _iter(path: Path, span: Value, /) -> Value:
    return Counting(_narrow(span))


@rule("builtins.range.__bool__")
def _bool(path: Path, span: Value, /) -> Value:
    return Number(_has_items(path, _narrow(span)))


@replaces(range.__len__)
def _len(span: Any, /) -> Any:
    distance = span.stop - span.start if span.step > 0 else span.start - span.stop
    return (distance - 1) // abs(span.step) + 1 if distance > 0 else 0


@replaces(range.__getitem__)
def _getitem(span: Any, index: Any, /) -> Any:
    if type(index) is slice:
        part = sequences.indices(index, len(span))
        start, stop = span.start + span.step * part.start, span.start + span.step * part.stop
        return range(start, stop, span.step * part.step)
    index, count = range(index).stop, len(span)
    if not -count <= index < count:
        throw(IndexError)
    return span.start + span.step * (index + count if index < 0 else index)


@replaces(range.__reversed__)
def _reversed(span: Any, /) -> Any:
    last = span.start + span.step * (len(span) - 1)
    return iter(range(last, span.start - span.step, -span.step))


@replaces(range.__contains__)
def _contains(span: Any, wanted: Any, /) -> bool:
    if type(wanted) is not int:
        return sequences.contains(span, wanted)
    start, stop, step = span.start, span.stop, span.step
    is_inside = start <= wanted < stop if step > 0 else stop < wanted <= start
    return bool(is_inside and (wanted - start) % step == 0)
