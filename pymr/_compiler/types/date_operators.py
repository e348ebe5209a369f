"""Sums, differences and comparisons of dates, times and timedeltas."""

import functools
from datetime import date, datetime, timedelta, timezone
from typing import Any

from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import Number, Value, unsupported
from pymr._compiler.types import dates, sequences
from pymr._compiler.types.dates import Clock, Date, Dated, DateTime, Delta, Zone


def _are_alike(path: Path, left: Clock, right: Clock) -> Node:
    """Whether both are naive, or both aware."""
    return path.negate(path.emit("xor", *(dates.is_aware(path, x.zone) for x in (left, right))))


def _moved(path: Path, op: str, start: Value, delta: Delta) -> Value:
    if isinstance(start, Date):
        return dates.date_at(path, path.emit(op, start.count, delta.days(path)), OverflowError)
    if isinstance(start, Delta):
        return Delta(path.emit(op, start.count, delta.count))
    moment = dates.of(path, start, DateTime)
    count, zone = path.emit(op, moment.count, delta.count), dates.without_fold(path, moment.zone)
    return dates.datetime_at(path, count, zone, OverflowError)


def _add(own: type[Dated], path: Path, left: Value, right: Value, /) -> Value:
    first, second = dates.of(path, left, own), dates.of(path, right, Dated)
    start, delta = (first, second) if isinstance(second, Delta) else (second, first)
    return _moved(path, "checked_add", start, dates.of(path, delta, Delta))


def _subtract(own: type[Dated], path: Path, left: Value, right: Value, /) -> Value:
    first, second = dates.of(path, left, own), dates.of(path, right, Dated)
    if isinstance(second, Delta):
        return _moved(path, "checked_sub", first, second)
    if isinstance(first, Date) and isinstance(second, Date):
        return Delta(path.emit("mul", path.emit("sub", first.count, second.count), dates.DAY))
    if not (isinstance(first, DateTime) and isinstance(second, DateTime)):
        raise unsupported("-", left, right)
    path.check(_are_alike(path, first, second), TypeError)
    return Delta(path.emit("sub", first.instant(path), second.instant(path)))


def _compare(symbol: str, own: type[Dated], path: Path, left: Value, right: Value, /) -> Value:
    first: Any = dates.of(path, left, own)
    second: Any = dates.of(path, right, own)
    if own is Zone:
        return Number(path.emit(symbol, *(dates.offset_of(path, x.zone) for x in (first, second))))
    if not isinstance(first, Clock):
        return Number(path.emit(symbol, first.count, second.count))
    are_alike = _are_alike(path, first, second)
    holds = path.emit(symbol, first.instant(path), second.instant(path))
    if symbol == "==":
        return Number(path.emit("and", are_alike, holds))
    if symbol == "!=":
        return Number(path.emit("or", path.negate(are_alike), holds))
    path.check(are_alike, TypeError)
    return Number(holds)


for _kind, _own in dates.VALUES.items():
    for _symbol, _name in sequences.COMPARISONS.items():
        if _kind is not timezone or _symbol in ("==", "!="):
            rule(vars(_kind)[f"__{_name}__"])(functools.partial(_compare, _symbol, _own))
    if _kind in (date, datetime, timedelta):
        rule(vars(_kind)["__add__"])(functools.partial(_add, _own))
        rule(vars(_kind)["__sub__"])(functools.partial(_subtract, _own))
