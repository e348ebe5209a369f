"""One form for each value, whichever library made it."""

import datetime
import functools
import numbers
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from pymr._base.modules import loaded

_SECOND = 10**18
ATTOSECONDS: dict[str, int] = {
    **{unit: 1000**power for power, unit in enumerate(("as", "fs", "ps", "ns", "us", "ms", "s"))},
    **{unit: n * _SECOND for unit, n in (("m", 60), ("h", 3600), ("D", 86400), ("W", 604800))},
}
_MICROSECOND = datetime.timedelta(microseconds=1)
_EPOCH = datetime.datetime(1970, 1, 1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=datetime.UTC)
NEVER_ABSENT = frozenset({int, str, bytes, datetime.date, datetime.datetime})


@dataclass(frozen=True, order=True, slots=True)
class Time:
    """Times of different subclasses are never equal, and have no order."""

    attoseconds: int

    @property
    def microseconds(self) -> int:
        return self.attoseconds // ATTOSECONDS["us"]


class Date(Time):
    __slots__ = ()


class ZonedDate(Time):
    __slots__ = ()


class Duration(Time):
    __slots__ = ()


def plain(value: Any) -> Any:
    """A NumPy number or string as Python's own, which compares without a cast."""
    if type(value) is np.ndarray and not value.ndim:
        value = value[()]
    is_numpy = isinstance(value, np.generic) and value.dtype.kind in "biufcSU"
    return value.item() if is_numpy else value


def is_absent(value: Any) -> bool:
    """Whether it is None, NaN, NaT or pandas' NA, which have no place in an order."""
    if type(value) in NEVER_ABSENT:
        return False
    if isinstance(value, float | numbers.Number | np.datetime64):
        return bool(value != value)
    return value is None or _is_pandas_gap(value)


def is_true(comparison: Any) -> bool:
    """The result of comparing with pandas' NA is NA, which has no truth."""
    return not _is_pandas_gap(comparison) and bool(comparison)


def _is_pandas_gap(value: Any) -> bool:
    pandas = loaded("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def canonical(value: Any) -> Any:
    """A value that compares exactly as this one should, or None if it is absent."""
    kind = type(value)
    if kind is int or kind is str:
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        return _numpy_time(value) if value == value else None
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float | complex | np.inexact):
        return value if value == value else None
    if isinstance(value, Decimal):
        return None if value.is_nan() else value
    if _is_pandas_gap(value):
        return None
    return _python_time(value) if isinstance(value, datetime.date | datetime.timedelta) else value


@functools.cache
def tick_length(dtype: np.dtype[Any]) -> int | None:
    """In attoseconds. Months and years have none."""
    unit, count = np.datetime_data(dtype)
    return count * ATTOSECONDS[unit] if unit in ATTOSECONDS else None


def _numpy_time(value: Any) -> Time:
    is_date = isinstance(value, np.datetime64)
    if (tick := tick_length(value.dtype)) is not None:
        return (Date if is_date else Duration)(int(value.view(np.int64)) * tick)
    if not is_date:
        raise TypeError(f"{value!r} has no fixed length")
    return _numpy_time(value.astype("M8[D]"))


def _python_time(value: Any) -> Time:
    kind: type[Time]
    if hasattr(value, "asm8"):  # pandas keeps nanoseconds
        time = _numpy_time(value.asm8)
        return time if getattr(value, "tzinfo", None) is None else ZonedDate(time.attoseconds)
    if isinstance(value, datetime.timedelta):
        kind, elapsed = Duration, value
    elif not isinstance(value, datetime.datetime):
        kind, elapsed = Date, value - _EPOCH.date()
    elif value.utcoffset() is None:
        kind, elapsed = Date, value - _EPOCH
    else:
        kind, elapsed = ZonedDate, value - _ZONED_EPOCH
    return kind(elapsed // _MICROSECOND * ATTOSECONDS["us"])


def sorted_keys(keys: Any, key: Any = None) -> list[Any]:
    try:
        return sorted(keys, key=key)
    except TypeError as error:
        raise TypeError(f"the keys cannot be compared: {error}") from None
