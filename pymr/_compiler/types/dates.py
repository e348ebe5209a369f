"""The values of the `datetime` module, in the words that `csrc/runtime/dates.h` describes.

`Date(days)`, `Delta(microseconds)` and `DateTime(microseconds, NAIVE)` count from 1970-01-01, and
their nodes must be in range: `date_at` and `datetime_at` see to that.
"""

import functools
import inspect
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from typing import Any, TypeVar

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.fetching import MISSING, fetch_in_class
from pymr._compiler.symbolic.heap import Heap, Opaque, stand_in
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import F, copies, forms, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Shape,
    UnsupportedError,
    Value,
    value_class,
)
from pymr._compiler.types import texts
from pymr._native import _lists, objects

SECOND = 10**6
DAY = 86400 * SECOND
FIRST_DAY, LAST_DAY = ((each - date(1970, 1, 1)).days for each in (date.min, date.max))

OFFSET_BIAS = objects.constant("PYMR_OFFSET_BIAS")
ORIGIN_BIT = objects.constant("PYMR_ZONE_ORIGIN_BIT")
# Zone words.
NAIVE, UTC = constant(0), constant(2 * OFFSET_BIAS)

# Each field is a count divided by the first, modulo the second.
CALENDAR = {"year": (512, 16384), "month": (32, 16), "day": (1, 32)}
CLOCK = {
    "hour": (3600 * SECOND, 24),
    "minute": (60 * SECOND, 60),
    "second": (SECOND, 60),
    "microsecond": (1, SECOND),
}
_DURATION = {"seconds": (SECOND, 86400), "microseconds": (1, SECOND)}


def _part(path: Path, count: Node, unit: int, limit: int) -> Node:
    return path.emit("floor_mod", path.emit("floor_div", count, unit), limit)


def _calendar_field(path: Path, days: Node, name: str) -> Node:
    return _part(path, texts.ask(path, "pymr_date_fields", days), *CALENDAR[name])


def is_aware(path: Path, zone: Node) -> Node:
    return constant(zone.detail > 1) if zone.is_constant else path.emit(">", zone, 1)


def offset_of(path: Path, zone: Node) -> Node:
    """In microseconds. It is 0 for a naive value."""
    biased = path.emit("and", path.emit("shr", zone, 1), 2 * OFFSET_BIAS - 1)
    offset = path.emit("mul", path.emit("sub", biased, OFFSET_BIAS), SECOND)
    return path.select(is_aware(path, zone), offset, 0)


def without_fold(path: Path, zone: Node) -> Node:
    return constant(zone.detail & -2) if zone.is_constant else path.emit("and", zone, -2)


def if_aware(path: Path, zone: Node, value: Value) -> Value:
    """`value`, or None on another path."""
    aware = is_aware(path, zone)
    if aware.is_constant:
        return value if aware.detail else NONE
    path.either(path.negate(aware), Path.give, NONE)
    return value


class Dated(Value):
    def shape(self) -> Shape:
        return Shape(self.python_type.__name__.upper(), Known(self.python_type))

    def field(self, path: Path, name: str) -> Node | None:
        return None

    def attribute(self, path: Path, name: str) -> Value | None:
        found = self.field(path, name)
        return Number(found) if found else super().attribute(path, name)


@value_class
class Date(Dated):
    count: Node
    python_type = date

    def days(self, path: Path) -> Node:
        return self.count

    def field(self, path: Path, name: str) -> Node | None:
        return _calendar_field(path, self.count, name) if name in CALENDAR else None


@value_class
class Delta(Dated):
    count: Node
    python_type = timedelta

    def days(self, path: Path) -> Node:
        return path.emit("floor_div", self.count, DAY)

    def field(self, path: Path, name: str) -> Node | None:
        if name == "days":
            return self.days(path)
        return _part(path, self.count, *_DURATION[name]) if name in _DURATION else None


@value_class
class Zone(Dated):
    zone: Node
    python_type = timezone

    def identical(self, path: Path, other: Value) -> Node | None:
        if not isinstance(other, Zone):
            return None
        # Equal zones that the item has made may or may not be one.
        is_shared = path.emit(">=", self.zone, 1 << ORIGIN_BIT)
        is_sure = path.emit("or", is_shared, path.emit("==", self.zone, UTC))
        path.guard(path.emit("or", is_sure, path.emit("!=", self.zone, other.zone)))
        return path.emit("==", self.zone, other.zone)


@value_class
class Clock(Dated):
    """What a datetime and a time have in common."""

    count: Node
    zone: Node

    def instant(self, path: Path) -> Node:
        """In UTC, if it is aware."""
        return path.emit("sub", self.count, offset_of(path, self.zone))

    def field(self, path: Path, name: str) -> Node | None:
        if name == "fold":
            return path.emit("and", self.zone, 1)
        return _part(path, self.count, *CLOCK[name]) if name in CLOCK else None

    def attribute(self, path: Path, name: str) -> Value | None:
        if name == "tzinfo":
            return if_aware(path, self.zone, Zone(without_fold(path, self.zone)))
        return super().attribute(path, name)


class Time(Clock):
    python_type = time


class DateTime(Clock):
    python_type = datetime

    def days(self, path: Path) -> Node:
        return path.emit("floor_div", self.count, DAY)

    def field(self, path: Path, name: str) -> Node | None:
        if name in CALENDAR:
            return _calendar_field(path, self.days(path), name)
        return super().field(path, name)


def date_at(path: Path, days: Node, error: type[Exception] | None = None) -> Date:
    """Out of range, it raises `error` or else bails out."""
    fits = path.within(days, FIRST_DAY, LAST_DAY)
    path.check(fits, error) if error else path.guard(fits)
    return Date(days)


def datetime_at(
    path: Path, microseconds: Node, zone: Node = NAIVE, error: type[Exception] | None = None
) -> DateTime:
    fits = path.within(microseconds, FIRST_DAY * DAY, (LAST_DAY + 1) * DAY - 1)
    path.check(fits, error) if error else path.guard(fits)
    return DateTime(microseconds, zone)


D = TypeVar("D", bound=Dated)


def of(path: Path, value: Value, kind: type[D]) -> D:
    found = value.resolved(path)
    if not isinstance(found, kind):
        raise UnsupportedError(f"uses a {value.describe()} in this way")
    return found


def class_method(name: str, *kinds: type) -> Callable[[F], F]:
    """For a rule that takes the class after the path. No subclass compiles."""

    def register(function: F) -> F:
        def unbound(
            method: object, path: Path, cls: Value, /, *args: Value, **keywords: Value
        ) -> Any:
            if not (isinstance(cls, Known) and cls.target in kinds) or (
                fetch_in_class(cls.target, name) is not method
            ):
                raise UnsupportedError(f"calls `{name}` of another class")
            return bound(cls.target, path, *args, **keywords)

        def bound(kind: type, path: Path, /, *args: Value, **keywords: Value) -> Any:
            try:
                inspect.signature(function).bind(path, kind, *args, **keywords)
            except TypeError:
                raise UnsupportedError(f"calls `{name}` with these arguments") from None
            return function(path, kind, *args, **keywords)

        for kind in kinds:
            method = fetch_in_class(kind, name)
            rule(method)(functools.partial(unbound, method))
            rule(getattr(kind, name))(functools.partial(bound, kind))
        return function

    return register


# ---- Python's objects ----

VALUES: dict[type, Any] = {
    date: Date,
    timedelta: Delta,
    timezone: Zone,
    datetime: DateTime,
    time: Time,
}
# Which of a count and a zone word each has.
_WORDS = {date: (0,), timedelta: (0,), timezone: (1,), datetime: (0, 1), time: (0, 1)}


def _fetch_word(target: object, index: int) -> object:
    words = _lists.date_words(target)
    return words[index] if words else MISSING


@forms(*VALUES)
def _form(path: Path, known: Known, is_to_be_read: bool) -> Value:
    kind, heap = known.python_type, path.translation.heap
    words = [heap.recorder.find(known, _fetch_word, index) for index in _WORDS.get(kind, ())]
    nodes = [word.node for word in words if isinstance(word, Number)]
    if not nodes:
        return known
    # As a constant, it keeps its tzinfo alive for as long as results may refer to that.
    heap.descriptions.index(known)
    value: Value = VALUES[kind](*nodes)
    return value


@copies(*VALUES)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    if kind not in VALUES:
        return []
    value = VALUES[kind](*[stand_in() for _ in _WORDS[kind]])
    return [value] if all(map(_lists.date_words, examples)) else [value, Opaque(stand_in(), kind)]
