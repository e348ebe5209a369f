"""The core's steps for sorting and selecting. NumPy's SIMD sort does the part in between."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native._core import ffi, lib
from pymr._native.columns import pointer, typed
from pymr._native.pool import Threads

MOST_BUCKETS: int = lib.PYMR_MAX_BUCKETS
_LEAST = np.int64(-(2**63))


def _column(array: NDArray[Any]) -> tuple[NDArray[Any], int]:
    if array.dtype.kind in "mM":
        array = array.view(np.dtype(np.int64).newbyteorder(array.dtype.byteorder))
    return typed(array)


class Order:
    """A 1-D array of numbers or times, and the direction in which it sorts."""

    def __init__(self, array: NDArray[Any], reverse: bool) -> None:
        self.values, kind = _column(array)
        is_time = array.dtype.kind in "mM"
        self._order = ffi.new("pymr_order *", (pointer(self.values), kind, reverse, is_time))
        self._row_bits = len(array).bit_length()
        if is_time:
            self.values = self.values.view(array.dtype.newbyteorder("="))

    def split(
        self, buckets: int, threads: Threads, *, gives_rows: bool
    ) -> tuple[NDArray[Any], list[NDArray[Any]]]:
        """The values or their rows by bucket, and views on the buckets that still need sorting."""
        n = len(self.values)
        moved = np.empty(n, np.int64 if gives_rows else self.values.dtype)
        move = (pointer(None if gives_rows else self.values), pointer(moved), moved.itemsize)
        ends, settled = ffi.new("size_t[]", buckets + 1), ffi.new("bool[]", buckets)
        threads.call(lib.pymr_sort_split, self._order, n, move, buckets, ends, settled)
        views = (moved[ends[b] : ends[b + 1]] for b in range(buckets) if not settled[b])
        return moved, [view for view in views if len(view) > 1]

    def sort_rows(self, rows: NDArray[np.int64]) -> None:
        """Put ascending row numbers into the stable order of their values, in place."""
        step = (self._order, pointer(rows), len(rows), self._row_bits)
        if lib.pymr_sort_pack(*step):
            rows.view(np.uint64).sort()
            ties = np.empty((len(rows) // lib.PYMR_SHORT_TIE + 1, 2), np.uintp)
            for begin, end in ties[: lib.pymr_sort_unpack(*step, pointer(ties))].tolist():
                self.sort_rows(rows[begin:end])


def encode(values: NDArray[Any]) -> NDArray[np.int64]:
    """The core's codes: int64s that compare as the values do, and lose nothing."""
    if values.dtype.kind == "f":
        return _mirror_negatives(values.astype(np.float64).view(np.int64))
    codes = values.astype(np.int64)
    return codes ^ _LEAST if _is_uint64(values.dtype) else codes


def decode(codes: NDArray[np.int64], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "f":
        return _mirror_negatives(codes).view(np.float64).astype(dtype)
    return (codes ^ _LEAST if _is_uint64(dtype) else codes).astype(dtype)


def _mirror_negatives(bits: NDArray[np.int64]) -> NDArray[np.int64]:
    return bits ^ (bits >> 63 & ~_LEAST)


def _is_uint64(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "u" and dtype.itemsize == 8


class Brackets:
    """Spans of codes, each as (low, high, room), tallied over all the values in `pieces`."""

    def __init__(
        self,
        spans: Sequence[tuple[int, int, int]],
        pieces: Iterable[NDArray[Any]],
        threads: Threads,
    ) -> None:
        self._codes = [np.empty(room, np.int64) for _, _, room in spans]
        fields = [
            {"low": low, "high": high, "codes": pointer(codes), "room": room}
            for (low, high, room), codes in zip(spans, self._codes, strict=True)
        ]
        self._tallies, has_nan = ffi.new("pymr_bracket[]", fields), ffi.new("bool *")
        for piece in pieces:
            values, kind = _column(piece)
            column = (pointer(values), kind, len(values))
            threads.call(lib.pymr_select, *column, self._tallies, len(spans), has_nan)
        self.has_nan: bool = has_nan[0]

    def code_at(self, rank: int) -> int | None:
        """The code that would stand at this position after a sort, if a bracket caught it."""
        for tally, codes in zip(self._tallies, self._codes, strict=True):
            if not tally.below_low <= rank < tally.up_to_high:
                continue
            place = rank - tally.up_to_low
            if not 0 <= place < tally.inside:
                return int(tally.low if place < 0 else tally.high)
            if tally.inside <= tally.room:
                codes[: tally.inside].partition(place)
                return int(codes[place])
        return None
