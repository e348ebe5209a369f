"""The dates and times of a Parquet file that Polars or Python cannot take as they are."""

import bisect
from collections.abc import Callable
from typing import Any

import polars as pl

from pymr._base.errors import InputError

# Polars has no fixed offsets but whole hours. These zones have had the others for decades.
_ZONES = {
    "-09:30": "Pacific/Marquesas",
    "+04:30": "Asia/Kabul",
    "+05:30": "Asia/Kolkata",
    "+05:45": "Asia/Kathmandu",
    "+06:30": "Asia/Yangon",
    "+09:30": "Australia/Darwin",
}
# From 1970, to the start of the year 1 and the end of 9999.
_FIRST_DAY, _END_DAY = -719_162, 2_932_897
_IN_A_DAY = {"day": 1, "ms": 86_400_000, "us": 86_400_000_000}


def in_microseconds(dtype: Any) -> Any:
    if isinstance(dtype, pl.Struct):
        return pl.Struct({field.name: in_microseconds(field.dtype) for field in dtype.fields})
    if isinstance(dtype, pl.List):
        return pl.List(in_microseconds(dtype.inner))
    is_finer = isinstance(dtype, pl.Datetime) and dtype.time_unit == "ns"
    return pl.Datetime("us", dtype.time_zone) if is_finer else dtype


def at_offset(column: pl.Series, offset: str, file: str) -> pl.Series:
    """From UTC, in a zone that has this offset at each of the times."""
    if offset in _ZONES and column.dtype == pl.Datetime:
        local = column.dt.convert_time_zone(_ZONES[offset])
        minutes = (local.dt.base_utc_offset() + local.dt.dst_offset()).dt.total_minutes()
        if (minutes == int(offset[:3]) * 60 + int(offset[0] + offset[4:])).all():
            return local
    raise InputError(
        f"{file}: column {column.name!r} has the time zone {offset}, which Polars cannot hold. "
        "Select the other columns, or save it in UTC or a named zone."
    )


def check_years(column: pl.Series, place: Callable[[int], str]) -> None:
    """Polars would panic as it gave Python such a date."""
    if not _has_wrong_year(column):
        return
    rows = range(len(column))
    row = bisect.bisect(rows, False, key=lambda at: _has_wrong_year(column[: at + 1]))
    raise InputError(
        f"{place(row)}: the date in column {column.name!r} is outside the years 1 to 9999, "
        "which Python cannot hold. Select the other columns."
    )


def _has_wrong_year(column: pl.Series) -> bool:
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        return any(_has_wrong_year(each) for each in column.struct.unnest())
    if isinstance(dtype, pl.List | pl.Array) and "Date" in str(dtype):
        return _has_wrong_year(column.explode())
    if dtype not in (pl.Date, pl.Datetime):
        return False
    ticks, unit = column.to_physical(), getattr(dtype, "time_unit", "day")
    if unit == "ns":
        return False
    return not ticks.is_between(_FIRST_DAY * _IN_A_DAY[unit], _END_DAY * _IN_A_DAY[unit] - 1).all()
