"""Exact statistics for each key, which the core folds, merges and reads."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native import summaries
from pymr._native._core import ffi, lib
from pymr._native.columns import adopted, pointer, type_of, typed
from pymr._native.pool import Threads

_TOTALS, _ROWS, _SUMMARY = map(ffi.typeof, ("pymr_totals *", "int64_t **", "pymr_summary *"))
_SPILL_BYTES: int = ffi.sizeof("pymr_spill")
_WIDENED = {lib.PYMR_INT64: np.int64, lib.PYMR_UINT64: np.uint64, lib.PYMR_FLOAT64: np.float64}
_SCALARS = ("wanted", "type", "has_floats", "unit", "rows", "count", "width", "spill_count")


class Totals:
    """Each group's answers are those of `reduce` on its values. It can be pickled."""

    def __init__(self, found: Any, dtype: np.dtype[Any], threads: Threads) -> None:
        self.dtype = dtype
        self._threads = threads
        self._scalars = {name: getattr(found, name) for name in _SCALARS}
        self._records = adopted(found.records, found.count * found.width, np.uint64)
        self._spills = adopted(found.spills, found.spill_count * _SPILL_BYTES, np.uint8)

    def __len__(self) -> int:
        return int(self._scalars["count"])

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return self._read(lib.PYMR_COUNTS, np.int64)

    def sums(self) -> NDArray[Any]:
        """Objects, if an integer is beyond int64."""
        if self._scalars["has_floats"]:
            return self._read(lib.PYMR_SUMS, np.float64)
        sums, wraps = self._read(lib.PYMR_SUMS, np.int64), self._read(lib.PYMR_WRAPS, np.int64)
        return sums.astype(object) + (wraps.astype(object) << 64) if wraps.any() else sums

    def means(self) -> NDArray[np.float64]:
        return self._read(lib.PYMR_MEANS, np.float64)

    def variances(self) -> NDArray[np.float64]:
        return self._read(lib.PYMR_VARIANCES, np.float64)

    def deviations(self) -> NDArray[np.float64]:
        return self._read(lib.PYMR_DEVIATIONS, np.float64)

    def lows(self) -> NDArray[Any]:
        return self._extremes(lib.PYMR_LOWS)

    def highs(self) -> NDArray[Any]:
        return self._extremes(lib.PYMR_HIGHS)

    def nonzero(self) -> NDArray[np.int64]:
        """How many values are not zero."""
        return self._read(lib.PYMR_NONZEROS, np.int64)

    def measured(self, groups: Sequence[int] | None = None) -> list[summaries.Measured]:
        """Each group's exact state. Its sums leave out the infinities and NaNs."""
        totals, found = ffi.new(_TOTALS, self._fields()), ffi.new(_SUMMARY)
        states = []
        for group in range(len(self)) if groups is None else groups:
            lib.pymr_totals_summary(totals, group, found)
            states.append(summaries.measured(found, totals.wanted, self.dtype))
        return states

    def _extremes(self, answer: int) -> NDArray[Any]:
        return self._read(answer, _WIDENED[self._scalars["type"]]).astype(self.dtype, copy=False)

    def _read(self, answer: int, dtype: type) -> NDArray[Any]:
        column: NDArray[Any] = np.empty(len(self), dtype)
        totals = ffi.new(_TOTALS, self._fields())
        self._threads.call(lib.pymr_totals_read, totals, answer, pointer(column))
        return column

    def _fields(self) -> dict[str, Any]:
        return {**self._scalars, "records": pointer(self._records), "spills": pointer(self._spills)}


def fold(
    wanted: int,
    keys: NDArray[Any],
    values: NDArray[Any] | None,
    threads: Threads,
) -> tuple[NDArray[np.int64], Totals]:
    """The row where each key first appears, in that order, and the totals of its values."""
    dtype = np.dtype(np.int64) if values is None else values.dtype.newbyteorder("=")
    keys, key_type = typed(keys)
    values, value_type = (None, lib.PYMR_INT64) if values is None else typed(values)
    if values is not None and len(values) != len(keys):
        raise ValueError(f"there are {len(keys)} keys but {len(values)} values")
    found, first_rows = ffi.new(_TOTALS), ffi.new(_ROWS)
    columns = (pointer(keys), key_type, pointer(values), value_type, len(keys))
    threads.call(lib.pymr_totals_fold, *columns, wanted, found, first_rows)
    return adopted(first_rows[0], found.count, np.int64), Totals(found, dtype, threads)


def of_numbered(
    wanted: int, groups: NDArray[np.uint32], count: int, values: NDArray[Any], threads: Threads
) -> Totals:
    """Where row i is in group `groups[i]`, which must be below `count`."""
    (values, value_type), found = typed(values), ffi.new(_TOTALS)
    columns = pointer(groups), count, pointer(values), value_type, len(values)
    threads.call(lib.pymr_totals_of_numbered, *columns, wanted, found)
    return Totals(found, values.dtype, threads)


def merge(
    parts: Sequence[Totals], places: Sequence[NDArray[np.uint32]], count: int, threads: Threads
) -> Totals:
    """Group j of `parts[i]` goes into group `places[i][j]` of `count`. Parts are in row order."""
    if list(map(len, parts)) != list(map(len, places)):
        raise ValueError("each group needs one place")
    dtype = np.result_type(*{part.dtype for part in parts})
    columns = [np.ascontiguousarray(column, np.uint32) for column in places]
    placed = ([part._fields() for part in parts], list(map(pointer, columns)), len(parts))
    found = ffi.new(_TOTALS)
    threads.call(lib.pymr_totals_merge, *placed, count, type_of(dtype), found)
    return Totals(found, dtype, threads)
