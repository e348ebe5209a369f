"""Columns of dates or datetimes that make a Python object only for an item that is asked for."""

import datetime
import itertools
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._columns.time_results import UNITS

_MADE_AT_ONCE = 2048
# Python's years.
_FIRST, _AFTER_THE_LAST = np.datetime64("0001-01-01"), np.datetime64("10000-01-01")


class TimeType(NamedTuple):
    """Of the items: date, datetime or pandas' Timestamp."""

    kind: type
    is_utc: bool = False


class TimeColumn:
    """It holds none of a library's objects, and so is safe in a forked worker."""

    def __init__(self, times: NDArray[Any], items: TimeType, nulls: tuple[Any, ...]) -> None:
        self._times = times
        self.items = items
        # If some are missing: the one value that a function receives for them.
        self.nulls = nulls

    @classmethod
    def of(cls, times: NDArray[Any], items: TimeType, null: Any = None) -> "TimeColumn | None":
        """None unless Python's own classes could hold each exactly."""
        missing = np.isnat(times)
        present = times[~missing] if (has_gaps := bool(missing.any())) else times
        counts = present.view(np.int64)
        if times.dtype == "M8[ns]":
            fits = not (counts % 1000).any()
        else:
            low, high = (x.astype(times.dtype).view(np.int64) for x in (_FIRST, _AFTER_THE_LAST))
            fits = not len(counts) or (counts.min() >= low and counts.max() < high)
        return cls(times, items, (null,) * has_gaps) if fits else None

    def counts(self, start: int, stop: int) -> NDArray[np.int64]:
        """Days or microseconds from 1970. The least integer stands for a missing one."""
        unit = UNITS.get(self.items.kind, "M8[us]")
        return self._times[start:stop].astype(unit, copy=False).view(np.int64)

    def selected(self, index: slice | NDArray[Any]) -> "TimeColumn":
        return TimeColumn(self._times[index], self.items, self.nulls)

    def take(self, indices: NDArray[np.intp]) -> list[Any]:
        return self.selected(indices).tolist()

    def tolist(self) -> list[Any]:
        kind, is_utc = self.items
        times: Any
        if kind in UNITS:
            times = self._times.astype(UNITS[kind])
        else:
            times = sys.modules["pandas"].DatetimeIndex(self._times)
        made: list[Any] = (times.tz_localize(datetime.UTC) if is_utc else times).tolist()
        return made

    def __len__(self) -> int:
        return len(self._times)

    def __getitem__(self, index: Any) -> Any:
        return self.selected(index) if isinstance(index, slice) else self.take(np.array([index]))[0]

    def __iter__(self) -> Iterator[Any]:
        starts = range(0, len(self), _MADE_AT_ONCE)
        return itertools.chain.from_iterable(
            self[at : at + _MADE_AT_ONCE].tolist() for at in starts
        )
