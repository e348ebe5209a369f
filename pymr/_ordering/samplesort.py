"""Stable sorts of 1-D arrays: the core splits them into buckets, and threads sort each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.threads import in_order
from pymr._native.columns import is_typed
from pymr._native.order import MOST_BUCKETS, Order
from pymr._native.pool import Threads

FEW_ITEMS = 1024  # below this, set-up costs more than a plain stable sort
_FEWEST_TO_SPLIT = 1 << 17
_FEWEST_TO_SPLIT_VALUES = 1 << 19
_BUCKET_ITEMS = 1 << 21  # which keeps the wait for Ctrl-C short
_BUCKET_ROWS = 1 << 19
_BUCKETS_PER_THREAD = 8
_PROBES = 256


def is_native(dtype: np.dtype[Any]) -> bool:
    return is_typed(dtype) or dtype.kind in "mM"


def stable_argsort(keys: NDArray[Any], reverse: bool, threads: Threads) -> NDArray[np.intp]:
    """The positions of the keys in sorted order. Ties keep their order, and NaN goes last."""
    n = len(keys)
    # NumPy's radix sort and its merging of runs take linear time.
    has_radix_sort = keys.dtype.kind in "biu" and keys.itemsize <= 2
    if n < FEW_ITEMS or not is_native(keys.dtype) or has_radix_sort or looks_sorted(keys):
        return _numpy_argsort(keys, reverse)
    order = Order(keys, reverse)
    if n < _FEWEST_TO_SPLIT:
        rows = np.arange(n)
        order.sort_rows(rows)
    else:
        rows, buckets = order.split(
            _bucket_count(n // _BUCKET_ROWS, threads), threads, gives_rows=True
        )
        list(in_order(order.sort_rows, buckets, threads.count))
    return rows


def _numpy_argsort(keys: NDArray[Any], reverse: bool) -> NDArray[np.intp]:
    """NumPy's stable argsort, with `sorted`'s meaning of `reverse`."""
    if not reverse or not len(keys):
        return keys.argsort(kind="stable")
    order = len(keys) - 1 - keys[::-1].argsort(kind="stable")[::-1]
    if keys.dtype.kind in "fmM" and np.isnan(keys[order[0]]):
        return np.roll(order, -np.count_nonzero(np.isnan(keys)))
    return order


def stable_sort(values: NDArray[Any], reverse: bool, threads: Threads) -> NDArray[Any]:
    """A new array, equal to `values[stable_argsort(values, ...)]` bit for bit."""
    n = len(values)
    if n < FEW_ITEMS or not is_native(values.dtype):
        return values[_numpy_argsort(values, True)] if reverse else np.sort(values, kind="stable")
    if values.dtype.kind in "biu" and values.itemsize == 1:
        return _counting_sort(values, reverse)
    # The narrower the values, the faster NumPy's sort, and the more threads it takes to beat it.
    has_enough_threads = threads.count * values.itemsize >= 16
    if n < _FEWEST_TO_SPLIT_VALUES or (not has_enough_threads and n < 4 * _BUCKET_ITEMS):
        return _sort_whole(values, reverse)
    if _is_sorted(values[::-1] if reverse else values):
        return values.copy()

    def sort_bucket(bucket: NDArray[Any]) -> None:
        # No bucket that needs sorting holds NaT, and NumPy sorts integers faster than times.
        bucket = bucket.view(np.int64) if bucket.dtype.kind in "mM" else bucket
        bucket.sort()
        if reverse:
            bucket[:] = bucket[::-1]

    count = _bucket_count(n // _BUCKET_ITEMS, threads)
    result, buckets = Order(values, reverse).split(count, threads, gives_rows=False)
    list(in_order(sort_bucket, buckets, threads.count))
    return result.astype(values.dtype, copy=False)


def _counting_sort(values: NDArray[Any], reverse: bool) -> NDArray[Any]:
    codes, distinct = values.view(np.uint8), np.arange(256, dtype=np.uint8).view(values.dtype)
    step = 1 << 15  # bincount widens what it is given
    counts = np.zeros(256, np.intp)
    for begin in range(0, len(codes), step):
        counts += np.bincount(codes[begin : begin + step], minlength=256)
    order = _numpy_argsort(distinct, reverse)
    return distinct[order].repeat(counts[order])


def _sort_whole(values: NDArray[Any], reverse: bool) -> NDArray[Any]:
    """NumPy's fastest sort is unstable, which shows only in zeros and NaN: put those back."""
    result = np.sort(values)
    if values.dtype.kind not in "fmM":
        return result[::-1].copy() if reverse else result
    present = result
    if np.isnan(result[-1]):
        missing = values[np.isnan(values)]
        present = result[: len(result) - len(missing)]
        result[len(present) :] = missing
    if values.dtype.kind == "f":
        zero = values.dtype.type(0)
        zeros = present[present.searchsorted(zero) : present.searchsorted(zero, "right")]
        if len(zeros):
            zeros[:: -1 if reverse else 1] = values[values == 0]
    if reverse:
        present[:] = present[::-1]
    return result


def _is_sorted(values: NDArray[Any]) -> bool:
    step = 1 << 16
    blocks = (values[begin : begin + step + 1] for begin in range(0, len(values), step))
    return all((block[:-1] <= block[1:]).all() for block in blocks)


def looks_sorted(keys: Any) -> bool:
    """Whether numbers seem to lie in a few long runs, rising or strictly falling."""
    step = len(keys) // _PROBES | 1
    left, right = np.asarray(keys[:-1:step]), np.asarray(keys[1::step])
    return any(
        follows(left, right).all() and np.count_nonzero(~follows(right[:-1], left[1:])) < 3
        for follows in (np.less_equal, np.greater)
    )


def _bucket_count(wanted: int, threads: Threads) -> int:
    wanted = max(wanted, threads.count * _BUCKETS_PER_THREAD)
    return min(1 << (wanted - 1).bit_length(), MOST_BUCKETS)
