"""The core's group-by, over 1-D numeric arrays of at most `MOST_ROWS` rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native._core import ffi, lib
from pymr._native.columns import adopted, pointer, typed
from pymr._native.pool import Threads

MOST_ROWS = 2**32 - 2


def number(keys: NDArray[Any], threads: Threads) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """The row where each key first appears, in that order, and each row's place in that list."""
    keys, key_type = typed(keys)
    places = np.empty(len(keys), np.uint32)
    count, first_rows = ffi.new("size_t *"), ffi.new("int64_t **")
    column = (pointer(keys), key_type, len(keys))
    threads.call(lib.pymr_number_keys, *column, pointer(places), count, first_rows)
    return adopted(first_rows[0], count[0], np.int64), places


def scatter(
    parts: NDArray[np.uint32], count: int, column: NDArray[Any] | None, threads: Threads
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The offsets of `count` parts, and `column` (or the row numbers) sorted stably by part."""
    if column is not None:
        column, _ = typed(column)
    moved = np.empty(len(parts), np.intp if column is None else column.dtype)
    offsets = np.empty(count + 1, np.intp)
    move = ffi.new("pymr_move *", (pointer(column), pointer(moved), moved.itemsize))
    classify = (ffi.addressof(lib, "pymr_classify_by_column"), pointer(parts))
    threads.call(lib.pymr_scatter, *classify, len(parts), count, move, 1, pointer(offsets))
    return offsets, moved


class _Runs:
    """A `pymr_runs`, with the arrays that it points to."""

    def __init__(self, offsets: NDArray[np.intp], values: NDArray[Any]) -> None:
        self.offsets = np.ascontiguousarray(offsets, np.intp)
        self.values, kind = typed(values)
        self.count = len(offsets) - 1
        if offsets[0] < 0 or offsets[-1] > len(values):
            raise ValueError("the runs lie outside the values")
        fields = (pointer(self.values), kind, pointer(self.offsets), self.count)
        self.struct = ffi.new("pymr_runs *", fields)


def select(
    offsets: NDArray[np.intp], values: NDArray[Any], ranks: NDArray[np.int64], threads: Threads
) -> NDArray[Any]:
    """The value at `ranks[k, r]` of run r if it were sorted, or NaN if the run holds one."""
    runs = _Runs(offsets, values)
    ranks = np.ascontiguousarray(ranks, np.int64).reshape(len(ranks), runs.count)
    found = np.empty(ranks.shape, runs.values.dtype)
    threads.call(lib.pymr_runs_select, runs.struct, pointer(ranks), len(ranks), pointer(found))
    return found.astype(values.dtype.newbyteorder("="), copy=False)


def unique(
    offsets: NDArray[np.intp], values: NDArray[Any], threads: Threads
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Runs of each run's distinct values, compared as keys are. It may overwrite `values`."""
    runs = _Runs(offsets, values if values.flags.writeable else values.copy())
    kept = np.empty_like(runs.offsets)
    threads.call(lib.pymr_runs_unique, runs.struct, pointer(kept))
    packed = runs.values
    if kept[-1] < len(packed):
        packed = np.empty(kept[-1], packed.dtype)
        threads.call(lib.pymr_runs_pack, runs.struct, pointer(kept), pointer(packed))
    return kept, packed.astype(values.dtype.newbyteorder("="), copy=False)
