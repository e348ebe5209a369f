"""How dates, times and timezones are made, from their fields and from each other."""

import sys
from datetime import date, datetime, time, timezone

from pymr._compiler.ir.nodes import Kind, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import key_of, methods, replaces, rule
from pymr._compiler.symbolic.values import NONE, Number, Tuple, Value, is_kind
from pymr._compiler.types import dates, durations, parsing, texts
from pymr._compiler.types.dates import (
    CLOCK,
    DAY,
    FIRST_DAY,
    NAIVE,
    SECOND,
    Clock,
    Date,
    DateTime,
    Delta,
    Time,
    Zone,
    class_method,
)
from pymr._compiler.types.durations import Given
from pymr._compiler.types.operators import as_index

_ISO_DATE = type(date.min.isocalendar())


def _c_int(path: Path, value: Value) -> Node:
    """A larger one is an OverflowError, which comes before any ValueError."""
    node = as_index(path, value)
    if not (node.is_constant and abs(node.detail) < 2**31):
        path.guard(path.within(node, -(2**31), 2**31 - 1))
    return node


def _zone_word(path: Path, tzinfo: Value) -> Node:
    return NAIVE if tzinfo == NONE else dates.of(path, tzinfo, Zone).zone


def _days(path: Path, function: str, fields: list[Node]) -> Node:
    return parsing.checked(path, texts.ask(path, function, *fields))


def _built(
    path: Path,
    kind: type,
    base: Date | Clock | None,
    calendar: tuple[Given, ...],
    clock: tuple[Given, ...] = (),
    tzinfo: Given = None,
    fold: Given = None,
) -> Value:
    """What is not given comes from `base`, or is zero. All arguments are read before any check."""
    zone = base.zone if isinstance(base, Clock) else NAIVE
    word = _zone_word(path, tzinfo) if tzinfo else dates.without_fold(path, zone)
    bit = _c_int(path, fold) if fold else zone if zone is NAIVE else path.emit("and", zone, 1)
    hands = {name: _c_int(path, each) for name, each in zip(CLOCK, clock, strict=False) if each}
    if any(calendar):
        fields = [
            _c_int(path, each) if each else base and base.field(path, name)
            for name, each in zip(dates.CALENDAR, calendar, strict=True)
        ]
        days = _days(path, "pymr_date_days", [each for each in fields if isinstance(each, Node)])
    else:
        days = base.days(path) if isinstance(base, Date | DateTime) else constant(0)
    if kind is date:
        return Date(days)
    count = path.emit("mul", days, DAY)
    for name, (unit, limit) in CLOCK.items():
        if name in hands:
            path.check(path.is_below(hands[name], constant(limit)), ValueError)
        if hand := hands.get(name) or (base and base.field(path, name)):
            count = path.emit("add", count, path.emit("mul", hand, unit))
    if fold:
        path.check(path.is_below(bit, constant(2)), ValueError)
    return (Time if kind is time else DateTime)(
        count, word if bit is NAIVE else path.emit("or", word, bit)
    )


@rule(date)
def _date(path: Path, /, year: Value, month: Value, day: Value) -> Value:
    return _built(path, date, None, (year, month, day))


@rule(datetime)
def _datetime(
    path: Path,
    /,
    year: Value,
    month: Value,
    day: Value,
    hour: Given = None,
    minute: Given = None,
    second: Given = None,
    microsecond: Given = None,
    tzinfo: Given = None,
    *,
    fold: Given = None,
) -> Value:
    clock = hour, minute, second, microsecond
    return _built(path, datetime, None, (year, month, day), clock, tzinfo, fold)


@rule(time)
def _time(
    path: Path,
    /,
    hour: Given = None,
    minute: Given = None,
    second: Given = None,
    microsecond: Given = None,
    tzinfo: Given = None,
    *,
    fold: Given = None,
) -> Value:
    return _built(path, time, None, (), (hour, minute, second, microsecond), tzinfo, fold)


@rule(date.replace)
def _replace_date(
    path: Path, old: Value, /, year: Given = None, month: Given = None, day: Given = None
) -> Value:
    return _built(path, date, dates.of(path, old, Date), (year, month, day))


@rule(datetime.replace)
def _replace_datetime(
    path: Path,
    old: Value,
    /,
    year: Given = None,
    month: Given = None,
    day: Given = None,
    hour: Given = None,
    minute: Given = None,
    second: Given = None,
    microsecond: Given = None,
    tzinfo: Given = None,
    *,
    fold: Given = None,
) -> Value:
    base, clock = dates.of(path, old, DateTime), (hour, minute, second, microsecond)
    return _built(path, datetime, base, (year, month, day), clock, tzinfo, fold)


@rule(time.replace)
def _replace_time(
    path: Path,
    old: Value,
    /,
    hour: Given = None,
    minute: Given = None,
    second: Given = None,
    microsecond: Given = None,
    tzinfo: Given = None,
    *,
    fold: Given = None,
) -> Value:
    clock = hour, minute, second, microsecond
    return _built(path, time, dates.of(path, old, Time), (), clock, tzinfo, fold)


@rule(timezone)
def _timezone(path: Path, /, offset: Value) -> Value:
    count = dates.of(path, offset, Delta).count
    path.check(path.within(count, 1 - DAY, DAY - 1), ValueError)
    path.guard(path.emit("==", path.emit("floor_mod", count, SECOND), 0))
    seconds = path.emit("floor_div", count, SECOND)
    return Zone(path.emit("add", path.emit("mul", seconds, 2), dates.UTC))


# ---- Days ----


def _days_of(path: Path, value: Value) -> Node:
    found = value.resolved(path)
    return (found if isinstance(found, DateTime) else dates.of(path, found, Date)).days(path)


def _at_midnight(path: Path, kind: type, days: Node) -> Value:
    return Date(days) if kind is date else DateTime(path.emit("mul", days, DAY), NAIVE)


@rule(date.toordinal)
def _toordinal(path: Path, day: Value, /) -> Number:
    return Number(path.emit("add", _days_of(path, day), 1 - FIRST_DAY))


@class_method("fromordinal", date, datetime)
def _fromordinal(path: Path, kind: type, ordinal: Value, /) -> Value:
    days = path.emit("add", _c_int(path, ordinal), FIRST_DAY - 1)
    return _at_midnight(path, kind, dates.date_at(path, days, ValueError).count)


@rule(date.weekday)
def _weekday(path: Path, day: Value, /) -> Number:
    return Number(path.emit("floor_mod", path.emit("sub", _days_of(path, day), FIRST_DAY), 7))


@rule(date.isoweekday)
def _isoweekday(path: Path, day: Value, /) -> Number:
    return Number(path.emit("add", _weekday(path, day).node, 1))


@rule(date.isocalendar)
def _isocalendar(path: Path, day: Value, /) -> Value:
    both = texts.ask(path, "pymr_date_iso_week", _days_of(path, day))
    year, week = Number(path.emit("shr", both, 6)), Number(path.emit("and", both, 63))
    return Tuple((year, week, _isoweekday(path, day)), _ISO_DATE)


replaces(f"{key_of(_ISO_DATE)}.year")(lambda fields: fields[0])
replaces(f"{key_of(_ISO_DATE)}.week")(lambda fields: fields[1])
replaces(f"{key_of(_ISO_DATE)}.weekday")(lambda fields: fields[2])


@class_method("fromisocalendar", date, datetime)
def _fromisocalendar(path: Path, kind: type, /, year: Value, week: Value, day: Value) -> Value:
    fields = [_c_int(path, each) for each in (year, week, day)]
    return _at_midnight(path, kind, _days(path, "pymr_date_of_iso_week", fields))


# ---- The halves of a datetime ----

rule(datetime.date)(lambda path, moment, /: Date(_days_of(path, moment)))


@rule(datetime.timetz)
def _timetz(path: Path, moment: Value, /) -> Time:
    found = dates.of(path, moment, DateTime)
    return Time(path.emit("floor_mod", found.count, DAY), found.zone)


@rule(datetime.time)
def _time_of(path: Path, moment: Value, /) -> Time:
    clock = _timetz(path, moment)
    return Time(clock.count, path.emit("and", clock.zone, 1))


@class_method("combine", datetime)
def _combine(path: Path, _: type, /, date: Value, time: Value, tzinfo: Given = None) -> Value:
    clock = dates.of(path, time, Time)
    zone = clock.zone
    if tzinfo:
        zone = path.emit("or", _zone_word(path, tzinfo), path.emit("and", zone, 1))
    return DateTime(
        path.emit("add", path.emit("mul", _days_of(path, date), DAY), clock.count), zone
    )


# ---- Offsets. Whatever needs the local zone bails out. ----


@rule(*methods("utcoffset", datetime, time))
def _utcoffset(path: Path, value: Value, /) -> Value:
    zone = dates.of(path, value, Clock).zone
    return dates.if_aware(path, zone, Delta(dates.offset_of(path, zone)))


@rule(*methods("dst", datetime, time))
def _dst(path: Path, value: Value, /) -> Value:
    dates.of(path, value, Clock)
    return NONE


def _instant(path: Path, moment: DateTime) -> Node:
    path.guard(dates.is_aware(path, moment.zone))
    return moment.instant(path)


def _seen_from(path: Path, instant: Node, zone: Node) -> Value:
    in_utc = dates.datetime_at(path, instant)
    return dates.datetime_at(
        path, path.emit("add", in_utc.count, dates.offset_of(path, zone)), zone
    )


@rule(datetime.astimezone)
def _astimezone(path: Path, value: Value, /, tz: Value) -> Value:
    moment = dates.of(path, value, DateTime)
    # A fold is kept only if the two zones are one object.
    path.guard(path.emit("==", path.emit("and", moment.zone, 1), 0))
    return _seen_from(path, _instant(path, moment), dates.of(path, tz, Zone).zone)


@rule(datetime.timestamp)
def _timestamp(path: Path, value: Value, /) -> Value:
    return durations.ratio(path, _instant(path, dates.of(path, value, DateTime)), constant(SECOND))


def _microseconds(path: Path, seconds: Value) -> Node:
    if not (is_kind(seconds, Kind.FLOAT) and durations.is_plain_number(seconds)):
        return path.emit("checked_mul", as_index(path, seconds), SECOND)
    whole, fraction = durations.split(path, seconds.nodes()[0])
    rest = path.emit("to_int", path.emit("rint", path.emit("mul", fraction, float(SECOND))))
    return path.emit("checked_add", path.emit("checked_mul", whole, SECOND), rest)


@class_method("fromtimestamp", datetime)
def _fromtimestamp(path: Path, _: type, /, timestamp: Value, tz: Value) -> Value:
    return _seen_from(path, _microseconds(path, timestamp), dates.of(path, tz, Zone).zone)


# Later versions warn.
if sys.version_info < (3, 12):

    @class_method("utcfromtimestamp", datetime)
    def _utcfromtimestamp(path: Path, _: type, timestamp: Value, /) -> Value:
        return dates.datetime_at(path, _microseconds(path, timestamp))
