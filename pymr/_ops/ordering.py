"""Stable sorting."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pymr._base import runs
from pymr._base.runs import as_a_step, recorded
from pymr._columns.access import as_array
from pymr._columns.packing import pack, wants_array, with_labels
from pymr._jobs.functions import checked_function
from pymr._jobs.options import How, Options
from pymr._native.pool import Threads
from pymr._ops import mapping
from pymr._ordering import sorting
from pymr._ordering.samplesort import (
    FEW_ITEMS,
    is_native,
    looks_sorted,
    stable_argsort,
    stable_sort,
)

_SHORT_LIST = 2048
_PROBES = 256


@recorded(input_at=0)
def sort(
    xs: Iterable[Any],
    *,
    key: Callable[[Any], Any] | None = None,
    reverse: bool = False,
    **how: Unpack[How],
) -> Any:
    """Return `sorted(xs, key=key, reverse=reverse)`, on every core.

    >>> import pymr
    >>> pymr.sort([3, -1, 2, 1], key=abs)
    [-1, 1, 2, 3]

    An array gives an array, with NaN last, and a Series a Series. See also `argsort`.
    """
    options, (items, keys) = Options(**how), _items_and_keys(xs, key, how)
    if type(items) is np.ndarray and key is None and is_native(items.dtype):
        return stable_sort(items, bool(reverse), _threads_for(items, options))
    if wants_array(items):
        return sorting.taken(items, _positions(keys, reverse, options))
    if (numbers := _numbers_worth_unboxing(keys)) is None:
        return sorting.like_sequence(xs, sorting.sorted_by(items, keys, reverse))
    order = _positions(numbers, reverse, options)
    return sorting.like_sequence(xs, np.fromiter(items, object, len(items))[order].tolist())


@recorded(input_at=0)
def argsort(
    xs: Iterable[Any],
    *,
    key: Callable[[Any], Any] | None = None,
    reverse: bool = False,
    **how: Unpack[How],
) -> Any:
    """Return the positions of the items, in the order that `sort` would put them.

    >>> import pymr
    >>> pymr.argsort([30, 10, 30, 20], reverse=True)
    [0, 2, 3, 1]
    """
    options, (items, keys) = Options(**how), _items_and_keys(xs, key, how)
    if wants_array(items):
        return with_labels(items, _positions(keys, reverse, options))
    if (numbers := _numbers_worth_unboxing(keys)) is None:
        return sorting.list_positions(keys, reverse)
    return _positions(numbers, reverse, options).tolist()


def _items_and_keys(xs: Any, key: Any, how: How) -> tuple[Any, Any]:
    items = sorting.items_of(xs)
    if key is None:
        runs.current().count(len(items))
        return items, sorting.own_keys(items)
    # The key may change the caller's list.
    items = items.copy() if type(xs) is list else items
    return items, as_a_step(mapping.map)(checked_function(key, "key"), items, **how)


def _positions(keys: Any, reverse: bool, options: Options) -> NDArray[np.intp]:
    argsort = functools.partial(stable_argsort, threads=_threads_for(keys, options))
    return sorting.positions(keys, bool(reverse), argsort)


def _threads_for(keys: Any, options: Options) -> Threads:
    # Counting the cores takes longer than a small sort.
    return Threads(1) if len(keys) < FEW_ITEMS else options.threads


def _numbers_worth_unboxing(keys: Any) -> NDArray[Any] | None:
    """The keys as an array, if that sorts them as `sorted` would, and faster."""
    if len(keys) < _SHORT_LIST:
        return None
    step = len(keys) // _PROBES | 1
    types = set(map(type, keys[::step])) | set(map(type, keys[1::step]))
    if not types <= {int, float} or looks_sorted(keys):
        return None
    numbers = as_array(keys, np.dtype(types.pop())) if len(types) == 1 else None
    if numbers is None and set(map(type, keys)) <= {bool, int, float}:
        numbers = pack(list(keys))
    # Among NaNs, the result of `sorted` depends on its own sequence of comparisons.
    if numbers is None or numbers.dtype == object or np.isnan(numbers).any():
        return None
    return numbers
