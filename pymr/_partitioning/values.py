"""One form for each key, whichever library made it."""

import datetime
import functools
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from pymr._base.modules import loaded
from pymr._searching.bounds import ATTOSECONDS

_MICROSECOND = datetime.timedelta(microseconds=1)
_EPOCH = datetime.datetime(1970, 1, 1)
_ZONED_EPOCH = _EPOCH.replace(tzinfo=datetime.UTC)

Inclusive = Literal["both", "left", "right", "neither"]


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


def canonical(value: Any) -> Any:
    """A value that compares exactly as this one should, or None if it is missing."""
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
    pandas = loaded("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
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


def in_order(keys: Any, key: Any = None) -> list[Any]:
    try:
        return sorted(keys, key=key)
    except TypeError as error:
        raise TypeError(f"the keys cannot be compared: {error}") from None
