"""Calls a rule again, once an argument that it could not take has been converted."""

from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Kind, constant
from pymr._compiler.symbolic.paths import ConvertFirstError, Path
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.values import Keywords, Library, Number, Tuple, Value, value_class


@value_class
class _Hole(Value):
    """It stands for the argument that is being converted."""

    python_type = object


@value_class
class _Fixed(Value):
    """An int or a bool, such as an axis, which stays a constant where paths meet."""

    number: int
    kind: Kind
    python_type = object


@value_class
class _Call(Value):
    callee: Library
    names: tuple[str, ...]
    given: Value
    python_type = object


def _changed(value: Value, change: Callable[[Value], Value]) -> Value:
    """At any depth in tuples."""
    if (new := change(value)) is not value or not isinstance(value, Tuple):
        return new
    return Tuple(tuple(_changed(item, change) for item in value.items), value.kind)


def call_after(
    path: Path, wanted: ConvertFirstError, target: Any, args: list[Value], keywords: Keywords
) -> None:
    holes = []

    def set_aside(value: Value) -> Value:
        if value is wanted.argument:
            holes.append(value)
            return _Hole()
        if (
            value.python_type in (int, bool)
            and isinstance(value, Number)
            and value.node.is_constant
        ):
            return _Fixed(value.node.detail, value.node.kind)
        return value

    given = _changed(Tuple((*args, *keywords.values())), set_aside)
    if not holes:
        raise wanted
    path.then(_call_again, _Call(Library(target), tuple(keywords), given))
    path.delegate(wanted.convert, wanted.argument, *wanted.more)


@primitive
def _call_again(path: Path, call: _Call, converted: Value, /) -> None:
    def restore(value: Value) -> Value:
        if isinstance(value, _Fixed):
            return Number(constant(value.number, value.kind))
        return converted if isinstance(value, _Hole) else value

    given = _changed(call.given, restore)
    assert isinstance(given, Tuple)
    split = len(given.items) - len(call.names)
    keywords = dict(zip(call.names, given.items[split:], strict=True))
    call.callee.call(path, list(given.items[:split]), keywords)
