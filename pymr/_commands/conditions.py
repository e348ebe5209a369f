"""Compares a column with the values on the command line, as the kind of thing that it holds."""

import contextlib
import decimal
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, time
from decimal import Decimal
from typing import Any

import polars as pl

from pymr._commands.dates import AmbiguousDate, read_date, read_time
from pymr._io.tables import numerals
from pymr._io.tables.errors import as_text

_LEADING_ZERO = re.compile(r"0\d+")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_EXACT = decimal.Context(prec=100)


@dataclass(frozen=True)
class Condition:
    """One value to equal, or two to lie between, as they were typed."""

    values: tuple[str, ...]
    decimal_mark: str
    date_format: str | None
    is_text: bool

    @property
    def _is_range(self) -> bool:
        return len(self.values) == 2

    def matches(self, cells: pl.Series) -> pl.Series:
        kind = cells.dtype
        if kind.is_nested() or kind in (pl.Binary, pl.Duration):
            raise ValueError(f"column {cells.name!r} holds {kind}, which cannot be searched")
        if self.values == ("",) or cells.null_count() == len(cells):
            is_empty = as_text(cells).fill_null("") == ""
            return is_empty & (self.values == ("",))
        if kind.is_numeric():
            return self._among_numbers(cells)
        if kind in (pl.Date, pl.Datetime):
            return self._among_dates(cells)
        if kind == pl.Time:
            return cells.is_between(*self._bounds(cells, read_time, "times"))
        if kind == pl.Boolean:
            low, high = self._bounds(cells, lambda text: _TRUTHS.get(text.lower()), "true or false")
            return cells.cast(pl.Int8).is_between(int(low), int(high))
        return self._among_texts(as_text(cells))

    def _bounds(self, cells: pl.Series, read: Callable[[str], Any], kind: str) -> tuple[Any, Any]:
        bounds = [read(value) for value in self.values]
        if None in bounds:
            raise ValueError(
                f"column {cells.name!r} holds {kind}, unlike {self.values[bounds.index(None)]!r}: "
                + _as_text_hint(cells)
            )
        if read == self._date and ":" not in self.values[-1] and bounds[-1].time() == time.min:
            # A date with no time stands for the whole day.
            bounds.append(datetime.combine(bounds[-1], time.max))
        if _is_after(bounds[0], bounds[-1]):
            low, high = self.values
            raise ValueError(f"--between takes the lower bound first, but {low} is above {high}")
        return bounds[0], bounds[-1]

    def _number(self, text: str) -> Decimal | None:
        bare = numerals.bare(pl.Series([text]))[0]
        plain = numerals.plain(bare, numerals.clear_mark(bare, ",") or self.decimal_mark)[0]
        is_sound = plain is not None and len(plain.lower().partition("e")[2]) <= 5
        return Decimal(plain) if is_sound else None

    def _date(self, text: str) -> datetime | None:
        return read_date(text, self.date_format)

    def _among_numbers(self, cells: pl.Series) -> pl.Series:
        low, high = self._bounds(cells, self._number, "numbers")
        nothing = pl.repeat(False, len(cells), eager=True)
        if not self._is_range and _LEADING_ZERO.fullmatch(self.values[0]):
            return nothing
        if cells.dtype.is_float():
            return cells.is_between(*pl.Series([float(low), float(high)]).cast(cells.dtype))
        # Bounds move inward to values that the column can hold: a float would blur large integers.
        step = Decimal(1).scaleb(-getattr(cells.dtype, "scale", 0))
        least, most = Decimal(str(cells.min())), Decimal(str(cells.max()))
        low, high = max(low, least), min(high, most)
        if low > high:
            return nothing
        low = low.quantize(step, decimal.ROUND_CEILING, _EXACT)
        high = high.quantize(step, decimal.ROUND_FLOOR, _EXACT)
        if cells.dtype.is_integer():
            low, high = int(low), int(high)
        return cells.is_between(pl.lit(low, cells.dtype), pl.lit(high, cells.dtype))

    def _among_dates(self, cells: pl.Series) -> pl.Series:
        low, high = self._bounds(cells, self._date, "dates")
        if cells.dtype == pl.Date:
            return cells.is_between(low.date(), high.date())

        def beside(bound: datetime) -> tuple[pl.Series, datetime]:
            if bound.tzinfo and getattr(cells.dtype, "time_zone", None):
                moments, bound = cells.dt.convert_time_zone("UTC"), bound.astimezone(UTC)
            else:
                moments = cells
            naive = moments.dt.replace_time_zone(None).dt.cast_time_unit("us")
            return naive, bound.replace(tzinfo=None)

        (for_low, low), (for_high, high) = beside(low), beside(high)
        return (for_low >= low) & (for_high <= high)

    def _among_texts(self, cells: pl.Series) -> pl.Series:
        if not self.is_text:
            if self._are_dates():
                return self._read_each(cells, self._date, "dates")
            is_code = any(map(_LEADING_ZERO.fullmatch, self.values))
            if self._is_range and not is_code and None not in map(self._number, self.values):
                return self._read_each(cells, self._number, "numbers")
            if self._is_range and None not in map(read_time, self.values):
                return self._read_each(cells, read_time, "times")
        low, high = self._bounds(cells, str, "text")
        return cells.is_between(pl.lit(low), pl.lit(high))

    def _are_dates(self) -> bool:
        # To equal 01/02/2024, a cell need only be written the same way.
        with contextlib.suppress(*(() if self._is_range else (AmbiguousDate,))):
            return any(map(self._date, self.values)) or self.date_format is not None
        return False

    def _read_each(self, cells: pl.Series, read: Callable[[str], Any], kind: str) -> pl.Series:
        low, high = self._bounds(cells, read, kind)
        wanted = []
        for text in cells.drop_nulls().unique(maintain_order=True):
            value = read(text)
            if value is None:
                if self._is_range and text.strip():
                    raise ValueError(
                        f"the bounds are {kind}, but column {cells.name!r} holds {text!r}: "
                        + ("give its --date-format, or " if kind == "dates" else "")
                        + _as_text_hint(cells)
                    )
            elif not _is_after(low, value) and not _is_after(value, high):
                wanted.append(text)
        return cells.is_in(wanted)


def _is_after(a: Any, b: Any) -> bool:
    if isinstance(a, datetime) and not (a.tzinfo and b.tzinfo):
        # Unless both have a time zone, the clocks are compared as they read.
        a, b = a.replace(tzinfo=None), b.replace(tzinfo=None)
    return bool(a > b)


def _as_text_hint(cells: pl.Series) -> str:
    return f"pass --type {cells.name + '=text'!r} to compare as text"
