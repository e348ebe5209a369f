"""Query values as bounds in a column's own dtype, so that neither side is cast with loss."""

import datetime
import math
import numbers
from typing import Any

import numpy as np

from pymr._columns.values import ATTOSECONDS
from pymr._jobs.arguments import included_ends

_MONTHS = {"M": 1, "Y": 12}
# The calendar repeats every 400 years.
_CYCLE_MONTHS, _CYCLE_DAYS = 4800, 146097
_EPOCH = datetime.date(1970, 1, 1)
_TIME_TYPES = {"M": (np.datetime64, datetime.date), "m": (np.timedelta64, datetime.timedelta)}


def has_bounds(dtype: np.dtype[Any]) -> bool:
    """Whether the functions here take this dtype."""
    return dtype.kind in "biufmM" and dtype.itemsize <= 8


def closed_interval(
    dtype: np.dtype[Any], low: Any, high: Any, inclusive: str = "both"
) -> tuple[Any, Any] | None:
    """The least and greatest scalars of `dtype` between `low` and `high`, or None if none is."""
    has_low, has_high = included_ends(inclusive)
    least, greatest = least_above(dtype, low, has_low), greatest_below(dtype, high, has_high)
    if least is None or greatest is None or least > greatest:
        return None
    return least, greatest


def least_above(dtype: np.dtype[Any], value: Any, or_equal: bool) -> Any:
    """The least scalar of `dtype` that exceeds `value`, or None."""
    return _nearest(dtype, value, or_equal, 1)


def greatest_below(dtype: np.dtype[Any], value: Any, or_equal: bool) -> Any:
    """The greatest scalar of `dtype` that `value` exceeds, or None."""
    return _nearest(dtype, value, or_equal, -1)


def _nearest(dtype: np.dtype[Any], value: Any, or_equal: bool, direction: int) -> Any:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    is_time = dtype.kind in "mM"
    exact = _ticks(dtype, value) if is_time else _exact_number(dtype, value)
    if exact is None:
        return None
    if dtype.kind == "f":
        return _nearest_float(dtype.type, exact, or_equal, direction)
    if dtype.kind == "b":
        least, greatest = 0, 1
    else:
        span = 1 << 8 * dtype.itemsize
        # The least time is NaT.
        least = 0 if dtype.kind == "u" else is_time - span // 2
        greatest = least + span - 1 - is_time
    exact = min(max(exact, least - 1), greatest + 1)
    whole = math.ceil(exact) if direction > 0 else math.floor(exact)
    if whole == exact and not or_equal:
        whole += direction
    whole = max(whole, least) if direction > 0 else min(whole, greatest)
    if not least <= whole <= greatest:
        return None
    return np.int64(whole).view(dtype.newbyteorder("=")) if is_time else dtype.type(whole)


def _nearest_float(kind: Any, exact: Any, or_equal: bool, direction: int) -> Any:
    try:
        double = float(exact)
    except OverflowError:
        double = math.inf if exact > 0 else -math.inf
    with np.errstate(all="ignore"):
        near = kind(double)
        # from_float compares without a Decimal's FloatOperation signal.
        held = type(exact).from_float(float(near)) if _is_decimal(exact) else float(near)
        if or_equal if held == exact else (held > exact) == (direction > 0):
            return near
        end = kind(direction * math.inf)
        return None if near == end else np.nextafter(near, end)


def _is_decimal(value: Any) -> bool:
    return isinstance(value, numbers.Number) and hasattr(value, "is_snan")


def _exact_number(dtype: np.dtype[Any], value: Any) -> Any:
    """As one of Python's own numbers, which compare exactly. None for NaN."""
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        value = value.item()
        if isinstance(value, np.longdouble):
            return _ratio(*value.as_integer_ratio()) if np.isfinite(value) else _nan_as_none(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return _nan_as_none(value)
    if _is_decimal(value):
        return None if value.is_nan() else value
    if isinstance(value, numbers.Rational) and not isinstance(value, np.timedelta64):
        return _ratio(int(value.numerator), int(value.denominator))
    raise _refusal(dtype, value)


def _nan_as_none(value: Any) -> float | None:
    return None if math.isnan(value) else float(value)


def _ratio(numerator: int, denominator: int) -> Any:
    if not numerator % denominator:
        return numerator // denominator
    from fractions import Fraction

    return Fraction(numerator, denominator)


def _refusal(dtype: np.dtype[Any], value: Any) -> TypeError:
    return TypeError(f"cannot compare {dtype} values with {type(value).__name__} {value!r}")


def _ticks(dtype: np.dtype[Any], value: Any) -> Any:
    """A time in the units of `dtype`, with a fraction if it lies between two. None for NaT."""
    is_nan_or_nat = isinstance(value, float | datetime.date) and value != value
    if is_nan_or_nat:
        return None
    if not isinstance(value, _TIME_TYPES[dtype.kind]):
        raise _refusal(dtype, value)
    if getattr(value, "tzinfo", None) is not None:
        raise TypeError(f"cannot compare {dtype} values, which have no time zone, with {value!r}")
    # pandas keeps nanoseconds that its base classes lack.
    time: Any = getattr(value, "asm8", value)
    count, unit = _count_and_unit(time)
    if count is None:
        return None
    own_unit, step = np.datetime_data(dtype)
    if unit == own_unit or "generic" in (unit, own_unit):
        return _ratio(count, 1 if unit == "generic" else step)
    if unit in _MONTHS and own_unit in _MONTHS:
        return _ratio(count * _MONTHS[unit], step * _MONTHS[own_unit])
    if dtype.kind == "m" and (unit in _MONTHS or own_unit in _MONTHS):
        raise _refusal(dtype, value)
    if unit in _MONTHS:
        count, unit = _first_day(count * _MONTHS[unit]), "D"
    if own_unit in _MONTHS:
        return _ratio(_half_months(count * ATTOSECONDS[unit]), 2 * step * _MONTHS[own_unit])
    return _ratio(count * ATTOSECONDS[unit], step * ATTOSECONDS[own_unit])


def _count_and_unit(time: Any) -> tuple[int | None, str]:
    if isinstance(time, datetime.timedelta):
        return time // datetime.timedelta(microseconds=1), "us"
    if isinstance(time, datetime.date):
        time = np.datetime64(time)
    unit, step = np.datetime_data(time.dtype)
    return None if np.isnat(time) else int(time.view(np.int64)) * step, unit


def _first_day(months: int) -> int:
    cycles, month = divmod(months, _CYCLE_MONTHS)
    first = datetime.date(_EPOCH.year + month // 12, month % 12 + 1, 1)
    return cycles * _CYCLE_DAYS + (first - _EPOCH).days


def _half_months(attoseconds: int) -> int:
    """Twice the months since the epoch, and one more for any instant after a month's first."""
    days, rest = divmod(attoseconds, ATTOSECONDS["D"])
    cycles, day = divmod(days, _CYCLE_DAYS)
    date = _EPOCH + datetime.timedelta(day)
    months = cycles * _CYCLE_MONTHS + (date.year - _EPOCH.year) * 12 + date.month - 1
    return 2 * months + (date.day > 1 or rest > 0)
