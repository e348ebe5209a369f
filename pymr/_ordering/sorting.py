"""Stable sorts of any container, which bring its keys to the sorts of arrays where they can."""

import functools
import itertools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import as_array
from pymr._columns.base import Cells, Container, Mask
from pymr._columns.packing import pack
from pymr._columns.values import NEVER_ABSENT, is_absent
from pymr._native._lists import types_of
from pymr._native.pool import Threads
from pymr._ordering.samplesort import is_native, looks_sorted, stable_argsort, stable_sort

_SHORT_LIST = 2048
_PROBES = 256


def sorted_container(container: Container, reverse: bool, threads: Threads) -> Any:
    array = container.present().bare_array()
    if array is None or not is_native(array.dtype):
        return container.take(positions(container, reverse, threads))
    ordered = container.from_array(stable_sort(array, reverse, threads))
    if (missing := container.missing()) is None:
        return ordered
    return type(container)(ordered).followed_by([container.filter(missing)])


def positions(keys: Container, reverse: bool, threads: Threads) -> NDArray[np.intp]:
    """The stable order of the keys, with the missing ones last."""
    if (missing := keys.missing()) is None:
        return _cell_positions(keys.sort_keys(), reverse, threads)
    order = _cell_positions(keys.present().sort_keys(), reverse, threads)
    return _followed_by_missing(order, missing)


def _cell_positions(keys: Cells, reverse: bool, threads: Threads) -> NDArray[np.intp]:
    if isinstance(keys, list):
        if types_of(keys) <= NEVER_ABSENT:
            return np.array(list_positions(keys, reverse, threads), np.intp)
        absent = np.fromiter(map(is_absent, keys), bool, len(keys))
        order = list_positions(list(itertools.compress(keys, ~absent)), reverse, threads)
        return _followed_by_missing(np.array(order, np.intp), absent)
    if keys.dtype.kind == "c":
        raise TypeError("complex numbers have no order: pass key=")
    if keys.ndim == 1:
        return stable_argsort(keys, reverse, threads)
    # These keys were tuples of numbers, which `map` stacked.
    rows = np.arange(len(keys))
    for column in keys.reshape(len(keys), -1).T[::-1] if keys.size else ():
        rows = rows[stable_argsort(column[rows], reverse, threads)]
    return rows


def _followed_by_missing(order: NDArray[np.intp], missing: Mask) -> NDArray[np.intp]:
    return np.concatenate([np.flatnonzero(~missing)[order], np.flatnonzero(missing)])


def list_positions(keys: Any, reverse: bool, threads: Threads) -> list[int]:
    if (numbers := _numbers_worth_unboxing(keys)) is None:
        return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)
    order: list[int] = stable_argsort(numbers, reverse, threads).tolist()
    return order


def sorted_list(items: Any, keys: Any, reverse: bool, threads: Threads) -> list[Any]:
    if (numbers := _numbers_worth_unboxing(keys)) is None:
        # sorted asks for the key of each item in turn; the item is only next's unused default.
        next_key = None if keys is items else functools.partial(next, iter(keys))
        return sorted(items, key=next_key, reverse=reverse)
    order = stable_argsort(numbers, reverse, threads)
    ordered: list[Any] = np.fromiter(items, object, len(items))[order].tolist()
    return ordered


def _numbers_worth_unboxing(keys: Any) -> NDArray[Any] | None:
    """The keys as an array, if that sorts them as `sorted` would, and faster."""
    if len(keys) < _SHORT_LIST:
        return None
    step = len(keys) // _PROBES | 1
    types = types_of(keys[::step]) | types_of(keys[1::step])
    if not types <= {int, float} or looks_sorted(keys):
        return None
    numbers = as_array(keys, np.dtype(types.pop())) if len(types) == 1 else None
    if numbers is None and types_of(keys) <= {bool, int, float}:
        numbers = pack(list(keys))
    # Among NaNs, the result of `sorted` depends on its own sequence of comparisons.
    if numbers is None or numbers.dtype == object or np.isnan(numbers).any():
        return None
    return numbers
