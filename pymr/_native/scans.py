"""Linear and binary searches of 1-D arrays of numbers or times."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native._core import ffi, lib
from pymr._native.columns import pointer, typed
from pymr._native.pool import Threads, check

# Less work than this is over before another thread could join in.
_FEW_BYTES = 1 << 19
_FEW_SEARCHES = 512
# An array that the core cannot read in place is converted this many rows at a time.
_CONVERTED_ROWS = 1 << 15
_LOW_64_BITS = 2**64 - 1
_ALONE = ffi.new("pymr_options *", (1, 1 << 30))
_BYTES, _SCAN, _SIZE, _MARKS = map(
    ffi.typeof, ("char[]", "pymr_scan *", "size_t *", "pymr_marks[]")
)
_uncleared = ffi.new_allocator(should_clear_after_alloc=False)


def first_between(array: NDArray[Any], low: Any, high: Any, threads: Threads) -> int:
    """The first position where `low <= item <= high`, or -1. The bounds have the array's dtype."""
    position = ffi.new(_SIZE)
    for start, scan, is_small in _scans(array, low, high):
        _call(threads, is_small, lib.pymr_scan_first, scan, position)
        if position[0] < scan.n:
            return start + int(position[0])
    return -1


def all_between(array: NDArray[Any], low: Any, high: Any, threads: Threads) -> NDArray[np.int64]:
    """Every such position, ascending."""
    found = []
    count = ffi.new(_SIZE)
    for start, scan, is_small in _scans(array, low, high):
        marks = _uncleared(_MARKS, scan.n // lib.PYMR_SCAN_BLOCK + 1)
        _call(threads, is_small, lib.pymr_scan_mark, scan, marks, count)
        if count[0]:
            positions = np.empty(count[0], np.int64)
            is_few = positions.nbytes < _FEW_BYTES
            _call(threads, is_few, lib.pymr_scan_positions, marks, scan.n, pointer(positions))
            found.append(positions + start if start else positions)
    return found[0] if len(found) == 1 else np.concatenate([np.empty(0, np.int64), *found])


def searchsorted(
    sorted_array: NDArray[Any], values: NDArray[Any], side: str, threads: Threads
) -> NDArray[np.int64]:
    """`np.searchsorted`, for 1-D `values` of the array's dtype."""
    if len(values) < _FEW_SEARCHES or not _is_readable(sorted_array):
        return sorted_array.searchsorted(values, "right" if side == "right" else "left")
    keys, kind = typed(_as_numbers(sorted_array))
    wanted, _ = typed(_as_numbers(values.astype(sorted_array.dtype, casting="equiv", copy=False)))
    order = ffi.new("pymr_order *", (pointer(keys), kind, False, sorted_array.dtype.kind in "mM"))
    places = np.empty(len(wanted), np.int64)
    arguments = (len(keys), pointer(wanted), len(wanted), side == "right", pointer(places))
    threads.call(lib.pymr_searchsorted, order, *arguments)
    return places


def _is_readable(array: NDArray[Any]) -> bool:
    flags, dtype = array.flags, array.dtype
    return flags.c_contiguous and flags.aligned and dtype.isnative and dtype.char != "e"


def _as_numbers(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind in "mM":
        return array.view(np.dtype(np.int64).newbyteorder(array.dtype.byteorder))
    return array


def _scans(array: NDArray[Any], low: Any, high: Any) -> Iterator[tuple[int, Any, bool]]:
    """Each stretch's start, its scan, which lasts until the next, and whether it is small."""
    if not low <= high or not len(array):
        return
    bounds: tuple[float, ...]
    if array.dtype.kind == "f":
        bounds = (0, 0, float(low), float(high))
    else:
        if array.dtype.kind in "mM":
            low, high = np.array([low, high], array.dtype).astype(np.int64)
        bounds = (int(low) & _LOW_64_BITS, int(high) & _LOW_64_BITS)
    array = _as_numbers(array)
    rows = len(array) if _is_readable(array) else _CONVERTED_ROWS
    for start in range(0, len(array), rows):
        stretch, kind = typed(array[start : start + rows])
        scan = ffi.new(_SCAN, (ffi.from_buffer(_BYTES, stretch), kind, len(stretch), *bounds))
        yield start, scan, stretch.nbytes < _FEW_BYTES


def _call(threads: Threads, is_small: bool, function: Any, *args: Any) -> None:
    if is_small:
        check(function(*args, _ALONE))
    else:
        threads.call(function, *args)
