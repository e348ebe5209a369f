"""pandas' Timestamp, naive or in UTC and in whole microseconds, and the Timedelta between two."""

import datetime
from collections.abc import Callable
from typing import Any

from pymr._base.modules import loaded
from pymr._compiler.ir.nodes import INT_MAX, Node
from pymr._compiler.symbolic.fetching import MISSING
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.values import (
    Known,
    Library,
    Number,
    UnsupportedError,
    Value,
    unsupported,
    value_class,
)
from pymr._compiler.types import dates, sequences
from pymr._compiler.types.functions import Method

# These give what a datetime's would.
_AS_IN_DATETIME = frozenset({
    "year", "month", "day", "hour", "minute", "second", "microsecond",
    "weekday", "isoweekday", "toordinal", "date", "time", "strftime", "isoformat",
})  # fmt: skip
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_MONTHS = (  # noqa: SIM905
    "January February March April May June July August September October November December"
).split()
# Each is given the datetime.
_PROPERTIES: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("dayofweek", "day_of_week"), lambda t: (t.toordinal() + 6) % 7),
    **dict.fromkeys(
        ("dayofyear", "day_of_year"),
        lambda t: t.toordinal() - t.date().replace(month=1, day=1).toordinal() + 1,
    ),
    "quarter": lambda t: (t.month + 2) // 3,
    "nanosecond": lambda _: 0,
}
_METHODS: dict[str, Callable[[Any], object]] = {
    "to_pydatetime": lambda t, /: t,
    "day_name": lambda t, /: _DAYS[t.weekday()],
    "month_name": lambda t, /: _MONTHS[t.month - 1],
}


@value_class
class Stamp(Value):
    """It can be read, but not returned."""

    count: Node
    is_utc: bool
    kind: type

    @property
    def python_type(self) -> type:
        return self.kind

    def own_method(self, name: str) -> Value | None:
        return _OPERATORS.get(name)

    def attribute(self, path: Path, name: str) -> Value | None:
        plain = dates.DateTime(self.count, dates.UTC if self.is_utc else dates.NAIVE)
        if name in _AS_IN_DATETIME:
            return plain.attribute(path, name)
        if name in _METHODS:
            return Method(Library(_METHODS[name]), plain)
        if name not in _PROPERTIES:
            raise UnsupportedError(f"reads `.{name}` of a Timestamp")
        path.delegate(_PROPERTIES[name], plain)
        return None


@value_class
class Elapsed(Value):
    count: Node
    kind: type

    @property
    def python_type(self) -> type:
        return self.kind

    def attribute(self, path: Path, name: str) -> Value | None:
        if name == "total_seconds":
            return Method(Library(_total_seconds), self)
        if field := dates.Delta(self.count).field(path, name):
            return Number(field)
        raise UnsupportedError(f"reads `.{name}` of a Timedelta")


def _total_seconds(elapsed: Any, /) -> Any:
    """pandas rounds twice, where a timedelta rounds once."""
    return elapsed.days * 86400 + elapsed.seconds + elapsed.microseconds / 1_000_000


def _fetch_count(stamp: Any, is_utc: bool) -> object:
    is_alike = stamp.tzinfo is (datetime.UTC if is_utc else None)
    is_exact = not stamp.nanosecond and datetime.MINYEAR <= stamp.year <= datetime.MAXYEAR
    return int(stamp.asm8.astype("M8[us]").view("i8")) if is_alike and is_exact else MISSING


def _count_of(path: Path, other: Value, stamp: Stamp, symbol: str) -> Node:
    """On the same clock as `stamp`."""
    if isinstance(other, Stamp) and other.is_utc == stamp.is_utc:
        return other.count
    if isinstance(other, Known) and other.python_type is stamp.kind:
        count = path.translation.recorder.find(other, _fetch_count, stamp.is_utc)
        if isinstance(count, Number):
            return count.node
    elif other.python_type is datetime.datetime:
        plain = dates.of(path, other, dates.DateTime)
        is_aware = dates.is_aware(path, plain.zone)
        path.guard(is_aware if stamp.is_utc else path.negate(is_aware))
        return plain.instant(path)
    raise unsupported(symbol, stamp, other)


@primitive
def _compare(path: Path, symbol: Known, stamp: Stamp, other: Value, /) -> Value:
    count = _count_of(path, other, stamp, symbol.target)
    return Number(path.emit(symbol.target, stamp.count, count))


@primitive
def _subtract(path: Path, stamp: Stamp, other: Value, /) -> Value:
    counts = stamp.count, _count_of(path, other, stamp, "-")
    count = path.emit("sub", *counts)
    # pandas may work in nanoseconds, and raises if those overflow.
    for each in (*counts, count):
        path.guard(path.within(each, -(INT_MAX // 1000), INT_MAX // 1000))
    return Elapsed(count, loaded("pandas").Timedelta)


_OPERATORS: dict[str, Value] = {
    **{
        f"__{name}__": Method(Library(_compare), Known(symbol))
        for symbol, name in sequences.COMPARISONS.items()
    },
    "__sub__": Library(_subtract),
}
