"""Enums. A member is a constant until it is stored, and then the address of a `pymr_symbol`."""

import enum
import sys
from typing import Any

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.fetching import fetch_in_class
from pymr._compiler.symbolic.heap import Heap, stand_in
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import copies, forms, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    Known,
    Shape,
    Tuple,
    Value,
    constant_number,
    literal,
    make_tuple,
    number,
    unsupported,
    value_class,
)
from pymr._compiler.types.protocols import same, throw

_COMBINE: Any = enum.Flag.__or__
_USUAL = {name: getattr(enum.Enum, name) for name in ("__eq__", "__hash__", "__lt__")}


def _fetch_members(kind: Any, _: None) -> tuple[int, ...] | None:
    """Their ids, if they compare by identity and no more can appear."""
    is_usual = all(getattr(kind, name) is method for name, method in _USUAL.items())
    return tuple(map(id, kind)) if is_usual and not issubclass(kind, enum.Flag) else None


def _is_plain(heap: Heap, kind: type) -> bool:
    return heap.recorder.fact(Known(kind), _fetch_members) is not None


def _address(path: Path, member: enum.Enum) -> Node:
    return constant(path.translation.heap.descriptions.symbols.symbol(member))


@value_class
class Member(Value):
    address: Node
    kind: type[enum.Enum]

    @property
    def python_type(self) -> type:
        return self.kind

    def shape(self) -> Shape:
        return Shape("SYMBOL", Known(self.kind))

    def attribute(self, path: Path, name: str) -> None:
        def read(path: Path, member: Known) -> None:
            path.give(member.attribute(path, name))

        for member in self.kind:
            path.either(path.emit("==", self.address, _address(path, member)), read, Known(member))
        path.has_ended = True


@forms(enum.Enum)
def _form(path: Path, known: Known, is_to_be_read: bool) -> Value:
    if is_to_be_read or not _is_plain(path.translation.heap, known.python_type):
        return known
    return Member(_address(path, known.target), type(known.target))


@copies(enum.Enum)
def _copies(heap: Heap, kind: Any, examples: list[Any], is_captured: bool) -> list[Value]:
    return [Member(stand_in(), kind)] if _is_plain(heap, kind) else []


def mixed_in(value: Value) -> Value:
    if not (isinstance(value, Known) and isinstance(value.target, enum.Enum)):
        return value
    if isinstance(value.target, int):
        return literal(int.__index__(value.target))
    return Known(sys.intern(str.__str__(value.target))) if isinstance(value.target, str) else value


def as_operands(method: Any, left: Value, right: Value) -> list[Value] | None:
    """What an operator of int or str sees of members that are such too. None if neither is."""
    plain = [mixed_in(left), right if method.target is str.__mod__ else mixed_in(right)]
    is_theirs = method.target.__objclass__ in (int, float, str)
    return plain if is_theirs and plain != [left, right] else None


def _fetch_has_usual_combinations(kind: type, _: None) -> bool:
    return fetch_in_class(kind, "_missing_") is vars(enum.Flag)["_missing_"]


@rule("enum.Flag.__or__")
def _combined(path: Path, flag: Value, other: Value, /) -> Value:
    """Of constants, as in `re.I | re.M`."""
    kind = flag.python_type
    is_alike = isinstance(other, Known) and other.python_type is kind
    bits = getattr(other, "target", None) if is_alike else constant_number(other)
    is_usual = path.translation.recorder.fact(Known(kind), _fetch_has_usual_combinations)
    if not (
        isinstance(flag, Known) and is_usual and (is_alike or (type(bits) is int and bits == 0))
    ):
        raise unsupported("|", flag, other)
    try:
        combined = _COMBINE(flag.target, bits)
    except (TypeError, ValueError):
        raise unsupported("|", flag, other) from None
    return literal(combined)


@primitive
def _members(path: Path, kind: Known, /) -> Tuple:
    path.translation.recorder.fact(kind, _fetch_members)
    return make_tuple(map(Known, kind.target))


@replaces("enum.EnumType.__iter__")
def _iter(kind: Any, /) -> Any:
    return iter(_members(kind))


@replaces("enum.EnumType.__reversed__")
def _reversed(kind: Any, /) -> Any:
    return reversed(_members(kind))


@replaces("enum.EnumType.__len__")
def _len(kind: Any, /) -> int:
    return len(_members(kind))


def _fetch_is_closed(kind: Any, _: None) -> bool:
    """Whether a value that no member has is an error."""
    has_hook = fetch_in_class(kind, "_missing_") is not vars(enum.Enum)["_missing_"]
    return not has_hook and len(kind._value2member_map_) == len(kind)


@primitive
def _is_closed(path: Path, kind: Known, /) -> Value:
    return number(path.translation.recorder.fact(kind, _fetch_is_closed))


@replaces("enum.EnumType.__call__")
def _by_value(kind: Any, value: Any, /) -> Any:
    if type(value) is kind:
        return value
    for member in _members(kind):
        if same(member._value_, value):
            return member
    if not _is_closed(kind):
        raise TypeError
    return throw(ValueError)


@primitive
def _named_members(path: Path, kind: Known, /) -> Tuple:
    path.translation.recorder.fact(kind, _fetch_members)
    return make_tuple(Tuple(tuple(map(Known, pair))) for pair in kind.target.__members__.items())


@replaces("enum.EnumType.__getitem__")
def _by_name(kind: Any, wanted: Any, /) -> Any:
    if type(wanted) is not str:
        raise TypeError
    for name, member in _named_members(kind):
        if name == wanted:
            return member
    return throw(KeyError)
