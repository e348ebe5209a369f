"""What `sort` and `argsort` mean for each container, whatever does the sorting."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.containers import is_series, ready_column
from pymr._columns.packing import wants_array
from pymr._native.order import pointer_array
from pymr._native.pointers import is_pointer_array

Argsort = Callable[[NDArray[Any], bool], NDArray[np.intp]]


def items_of(xs: Any) -> Any:
    """An array or a Series as it is, and anything else as a list or a tuple."""
    if type(xs) in (list, tuple):
        return xs
    if wants_array(xs):
        if xs.ndim == 0:
            raise TypeError("a 0-d array has no items")
        return xs
    column = ready_column(xs)
    return column if isinstance(column, list) else list(xs)


def own_keys(items: Any) -> Any:
    if isinstance(items, np.ndarray) and items.ndim > 1:
        raise ValueError(f"the rows of a {items.ndim}-D array have no order: pass key=")
    return items


def positions(keys: Any, reverse: bool, argsort: Argsort) -> NDArray[np.intp]:
    """The stable order of an array or a Series of keys, with the missing ones last."""
    if is_series(keys):
        if isinstance(keys.dtype, np.dtype) and keys.dtype != object:
            return positions(keys.to_numpy(), reverse, argsort)
        missing = np.asarray(keys.array.isna())
        keys = keys.cat.codes if getattr(keys.dtype, "ordered", False) else keys
        present = keys[~missing] if missing.any() else keys
        values = present.to_numpy("datetime64[" + keys.dt.unit + "]" if _is_zoned(keys) else None)
    elif isinstance(keys, np.ma.MaskedArray) and keys.ndim == 1:
        missing, values = np.ma.getmaskarray(keys), keys.compressed()
    elif keys.dtype.kind in "OT":
        missing = np.fromiter(map(_is_nan, keys), bool, len(keys))
        values = keys[~missing].astype(object, copy=False)
    elif keys.dtype.kind == "c":
        raise TypeError("complex numbers have no order: pass key=")
    elif keys.ndim > 1:
        return _by_columns(np.asarray(keys), reverse, argsort)
    else:
        return argsort(np.asarray(keys), reverse)
    if values.dtype == object:
        order = np.array(list_positions(values.tolist(), reverse), np.intp)
    else:
        order = positions(values, reverse, argsort)
    return np.concatenate([np.flatnonzero(~missing)[order], np.flatnonzero(missing)])


def _is_zoned(series: Any) -> bool:
    return getattr(series.dtype, "tz", None) is not None


def _is_nan(item: Any) -> bool:
    return isinstance(item, float | np.floating) and bool(item != item)


def _by_columns(keys: NDArray[Any], reverse: bool, argsort: Argsort) -> NDArray[np.intp]:
    """For keys that were tuples of numbers, which `map` stacked."""
    order = np.arange(len(keys))
    for column in keys.reshape(len(keys), -1).T[::-1] if keys.size else ():
        order = order[argsort(column[order], reverse)]
    return order


def list_positions(keys: Any, reverse: bool) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse)


def sorted_by(items: Any, keys: Any, reverse: bool) -> list[Any]:
    # sorted asks for the key of each item in turn; the item is only next's unused default.
    next_key = None if keys is items else functools.partial(next, iter(keys))
    return sorted(items, key=next_key, reverse=reverse)


def numpy_argsort(keys: NDArray[Any], reverse: bool) -> NDArray[np.intp]:
    """NumPy's stable argsort, with `sorted`'s meaning of `reverse`."""
    if not reverse or not len(keys):
        return keys.argsort(kind="stable")
    order = len(keys) - 1 - keys[::-1].argsort(kind="stable")[::-1]
    if keys.dtype.kind in "fmM" and np.isnan(keys[order[0]]):
        return np.roll(order, -np.count_nonzero(np.isnan(keys)))
    return order


def taken(items: Any, order: NDArray[np.intp]) -> Any:
    return items[order] if isinstance(items, np.ndarray) else items.iloc[order]


def like_sequence(xs: Any, items: list[Any]) -> Any:
    return pointer_array(items) if is_pointer_array(xs) else items
