"""Dates from text and as text, which `csrc/strings/date_texts.h` reads and writes."""

import _locale
import sys
from datetime import date, datetime, time, timedelta, timezone

from pymr._compiler.ir.nodes import Node, Operand
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import methods, rule
from pymr._compiler.symbolic.values import Known, UnsupportedError, Value, constant_text
from pymr._compiler.types import dates, texts
from pymr._compiler.types.dates import DAY, NAIVE, Clock, Date, Dated, DateTime, Time, class_method
from pymr._native import objects

_NOT_A_DATE = objects.constant("PYMR_NOT_A_DATE")
_ENGLISH_NAMES = objects.constant("PYMR_HAS_ENGLISH_NAMES")
_DAY_NEEDS_YEAR = objects.constant("PYMR_DAY_NEEDS_YEAR") * (sys.version_info >= (3, 13))
_OPTIONAL_OFFSET = objects.constant("PYMR_OFFSET_IS_OPTIONAL") * (sys.version_info >= (3, 15))
# Of the clock, for each `timespec`.
_WIDTHS = {
    "auto": 0,
    "hours": 2,
    "minutes": 5,
    "seconds": 8,
    "milliseconds": 12,
    "microseconds": 15,
}
_AUTO, _T = Known("auto"), Known("T")
# The day on which a time is formatted.
_START_OF_1900 = (date(1900, 1, 1) - date(1970, 1, 1)).days * DAY


def _fetch_has_english_names(*_: object) -> bool:
    name = _locale.setlocale(_locale.LC_TIME)
    return name.partition(".")[0] in ("C", "POSIX", "en_US")


def _flags(path: Path) -> int:
    recorder = path.translation.recorder
    is_english = bool(recorder.fact(recorder.root, _fetch_has_english_names))
    return _DAY_NEEDS_YEAR | _OPTIONAL_OFFSET | _ENGLISH_NAMES * is_english


def _code(kind: type) -> int:
    return objects.constant(f"PYMR_SHAPE_{kind.__name__.upper()}")


# ---- Reading ----


def _read(path: Path, kind: type, name: str, *args: texts.Argument) -> Value:
    verdict = texts.run(path, name, *args, only_reads=True)
    verdict.detail = verdict.detail._replace(gives_a_pair=True)
    count = path.emit("returned", verdict, detail=0)
    path.check(path.emit("!=", verdict, _NOT_A_DATE), ValueError)
    if kind is date:
        return Date(count)
    return (Time if kind is time else DateTime)(count, path.emit("sub", verdict, _NOT_A_DATE + 1))


@class_method("fromisoformat", date, datetime, time)
def _fromisoformat(path: Path, kind: type, text: Value, /) -> Value:
    return _read(path, kind, "pymr_date_from_iso", _code(kind), texts.of(path, text, str))


@class_method("strptime", datetime)
def _strptime(path: Path, kind: type, text: Value, form: Value, /) -> Value:
    args = texts.of(path, text, str), texts.of(path, form, str), _flags(path)
    return _read(path, kind, "pymr_strptime", *args)


# ---- Writing ----


def _words(value: Dated) -> tuple[int, Operand, Operand]:
    return _code(value.python_type), getattr(value, "count", 0), getattr(value, "zone", 0)


def _iso(path: Path, value: Dated, separator: str = " ", width: int = 0) -> Value:
    return texts.make(path, str, "pymr_date_to_iso", *_words(value), ord(separator), width)


def _width(path: Path, timespec: Value) -> int:
    name = path.translation.recorder.fixed_string(timespec)
    if not isinstance(name, str) or name not in _WIDTHS:
        raise UnsupportedError("calls `isoformat` with this `timespec`")
    return _WIDTHS[name]


@rule(datetime.isoformat)
def _isoformat(path: Path, moment: Value, /, sep: Value = _T, timespec: Value = _AUTO) -> Value:
    mark = path.translation.recorder.fixed_string(sep)
    if not (isinstance(mark, str) and len(mark) == 1 and " " <= mark <= "~"):
        raise UnsupportedError("calls `isoformat` with this `sep`")
    return _iso(path, dates.of(path, moment, DateTime), mark, _width(path, timespec))


@rule(time.isoformat)
def _time_isoformat(path: Path, clock: Value, /, timespec: Value = _AUTO) -> Value:
    return _iso(path, dates.of(path, clock, Time), width=_width(path, timespec))


def _register(kind: type) -> None:
    own = dates.VALUES[kind]
    rule(kind.__str__)(lambda path, x, /: _iso(path, dates.of(path, x, own)))
    rule(kind.__repr__)(
        lambda path, x, /: texts.make(path, str, "pymr_date_repr", *_words(dates.of(path, x, own)))
    )


for _kind in date, datetime, time, timedelta, timezone:
    _register(_kind)
rule(date.isoformat)(lambda path, day, /: _iso(path, dates.of(path, day, Date)))


@rule(*methods("tzname", datetime, time))
def _tzname(path: Path, value: Value, /) -> Value:
    zone = dates.of(path, value, Clock).zone
    return dates.if_aware(path, zone, _iso(path, dates.Zone(zone)))


@rule(*methods("strftime", date, time))
def _strftime(path: Path, value: Value, /, format: Value) -> Value:
    form, found = texts.of(path, format, str), dates.of(path, value, Dated)
    words: tuple[Node, Node]
    if isinstance(found, Clock):
        start = _START_OF_1900 if isinstance(found, Time) else 0
        words = path.emit("add", found.count, start), found.zone
    else:
        words = path.emit("mul", dates.of(path, found, Date).count, DAY), NAIVE
    return texts.make(path, str, "pymr_strftime", *words, form, _flags(path))


@rule(*methods("__format__", date, time))
def _format(path: Path, value: Value, spec: Value, /) -> Value:
    if constant_text(spec) == "":
        return _iso(path, dates.of(path, value, Dated))
    path.guard(path.emit("!=", texts.of(path, spec, str).size(path), 0))
    return _strftime(path, value, spec)
