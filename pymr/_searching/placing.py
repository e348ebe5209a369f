"""`searchsorted` for any mix of types, given a search for values of the keys' own dtype."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.keys import numbers
from pymr._columns.packing import wants_array, with_labels
from pymr._native import pointers
from pymr._searching import searching
from pymr._searching.bounds import greatest_below, has_bounds, least_above

Search = Callable[[NDArray[Any], NDArray[Any], Any], NDArray[np.int64]]


def places(sorted_xs: Any, values: Any, side: str, compare: Any, search: Search) -> Any:
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", not {side!r}')
    searching.check_compare(sorted_xs, compare)
    xs = searching.indexable(sorted_xs)
    if isinstance(xs, np.ndarray) and xs.ndim != 1:
        raise ValueError(f"a sorted array must have one dimension, not {xs.ndim}")
    is_single = not _is_many(xs, values)
    wanted = [searching.plain(values)] if is_single else searching.indexable(values)
    if isinstance(wanted, np.ndarray):
        wanted = wanted.reshape(-1)
    keys = searching.as_plain_array(xs)
    if keys is None:
        each = searching.bisected(xs, wanted, side, compare)
        if not (is_single or wants_array(values) or wants_array(xs)):
            return each
        found = np.array(each, np.int64)
    else:
        found = _in_array(keys.view(np.uint8) if keys.dtype == bool else keys, wanted, side, search)
    if is_single:
        return int(found[0])
    if wants_array(values):
        return with_labels(values, found.reshape(values.shape))
    return found if wants_array(xs) else found.tolist()


def _is_many(xs: Any, values: Any) -> bool:
    if pointers.is_pointer_array(xs):
        return isinstance(values, list | tuple) or pointers.is_pointer_array(values)
    is_scalar = isinstance(values, str | bytes) or getattr(values, "ndim", 1) == 0
    return isinstance(values, Iterable) and not is_scalar


def _in_array(keys: NDArray[Any], wanted: Any, side: str, search: Search) -> NDArray[np.int64]:
    if not len(wanted):
        return np.empty(0, np.int64)
    # NumPy would otherwise swap the bytes again for every search.
    keys = keys.astype(keys.dtype.newbyteorder("="), copy=False)
    values = searching.as_plain_array(wanted)
    if values is None and type(wanted) in (list, tuple, range):
        values = numbers(wanted)
        if values is not None and type(wanted) is not range and len(set(map(type, wanted))) > 1:
            values = None
    if values is not None and has_bounds(values.dtype):
        if values.dtype == keys.dtype:
            return search(keys, values, side)
        if keys.dtype.kind in "iuf" and values.dtype.kind in "biuf":
            return _of_other_numbers(keys, values, side, search)
        if keys.dtype.kind == values.dtype.kind:
            near = values.astype(keys.dtype)
            found = search(keys, near, side)
            for i in np.flatnonzero(near.astype(values.dtype) != values):
                found[i] = _of_one(keys, values[i], side)
            return found
    each = (_of_one(keys, value, side) for value in searching.items(wanted))
    return np.fromiter(each, np.int64, len(wanted))


def _of_one(keys: NDArray[Any], value: Any, side: str) -> int:
    above = None if searching.is_missing(value) else least_above(keys.dtype, value, side == "left")
    if above is not None:
        return int(keys.searchsorted(above))
    is_missing = searching.is_missing(value) or greatest_below(keys.dtype, value, True) is None
    if keys.dtype.kind in "iu" or (is_missing and side == "right"):
        return len(keys)
    return int(keys.searchsorted(np.array("nan" if keys.dtype.kind == "f" else "NaT", keys.dtype)))


def _of_other_numbers(
    keys: NDArray[Any], values: NDArray[Any], side: str, search: Search
) -> NDArray[np.int64]:
    """Searches for a neighbour of each value, on the side that faces the value."""
    with np.errstate(all="ignore"):
        if values.dtype.kind in "bf":
            values = values.astype(np.float64, copy=False)
        near = values.astype(keys.dtype)
        if keys.dtype.kind != "f":
            limits = np.iinfo(keys.dtype)
            near[values < limits.min] = limits.min
            near[~(values < limits.max + 1)] = limits.max
        is_low, is_high = _below_and_above(near, values)
    is_right = ~is_high if side == "right" else is_low
    found = np.empty(len(values), np.int64)
    for chosen, each_side in ((is_right, "right"), (~is_right, "left")):
        found[chosen] = search(keys, near[chosen], each_side)
    return found


def _below_and_above(a: NDArray[Any], b: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """`a < b` and `a > b` without rounding. NaN is above every integer."""
    if (a.dtype.kind == "f") == (b.dtype.kind == "f"):
        return a < b, a > b
    if a.dtype.kind == "f":
        above, below = _below_and_above(b, a)
        return below, above
    rounded, b = a.astype(np.float64), b.astype(np.float64, copy=False)
    is_tied = (rounded == b) & (b < np.iinfo(a.dtype).max + 1)
    whole = b.astype(a.dtype)
    return np.where(is_tied, a < whole, ~(rounded > b)), np.where(is_tied, a > whole, rounded > b)
