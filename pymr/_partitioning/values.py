"""One form for each key, whichever library made it."""

import datetime
import sys
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np

_MICROSECOND = datetime.timedelta(microseconds=1)
_EPOCH = datetime.datetime(1970, 1, 1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=datetime.UTC)
_ATTOSECONDS: dict[str, int] = {unit: 1000**n for n, unit in enumerate(("as", "fs", "ps", "ns", "us", "ms", "s"))}
_ATTOSECONDS |= {
    unit: seconds * 10**18
    for unit, seconds in {"m": 60, "h": 3600, "D": 86400, "W": 604800}.items()
}

Inclusive = Literal["both", "left", "right", "neither"]


@dataclass(frozen=True, order=True, slots=True)
class Time:
    """Times of different subclasses are never equal, and have no order."""

    attoseconds: int

    @property
    def microseconds(self) -> int:
        return self.attoseconds // _ATTOSECONDS["us"]


class Date(Time):
    __slots__ = ()


class ZonedDate(Time):
    __slots__ = ()


class Duration(Time):
    __slots__ = ()


def canonical(value: Any) -> Any:
    """A value that compares exactly as this one should, or None if it is missing."""
    kind = type(value)
    if kind is int or kind is str:
        return value
    if isinstance(value, np.datetime64 | np.timedelta64):
        return None if np.isnat(value) else _numpy_time(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float | complex | np.inexact):
        return value if value == value else None
    if isinstance(value, Decimal):
        return None if value.is_nan() else value
    pandas = sys.modules.get("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return None
    return _python_time(value) if isinstance(value, datetime.date | datetime.timedelta) else value


def _numpy_time(value: Any) -> Time:
    is_date = isinstance(value, np.datetime64)
    if is_date and np.datetime_data(value.dtype)[0] in "YM":
        value = value.astype("M8[D]")
    unit, count = np.datetime_data(value.dtype)
    if unit not in _ATTOSECONDS:
        raise TypeError(f"{value!r} has no fixed length")
    return (Date if is_date else Duration)(int(value.view(np.int64)) * count * _ATTOSECONDS[unit])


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
    return kind(elapsed // _MICROSECOND * _ATTOSECONDS["us"])


def in_order(keys: Any, key: Any = None) -> list[Any]:
    try:
        return sorted(keys, key=key)
    except TypeError as error:
        raise TypeError(f"the keys cannot be compared: {error}") from None
