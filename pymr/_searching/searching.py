"""Searches by value, shared by the parallel and serial forms, which supply the array loops."""

import bisect
import itertools
import math
import numbers
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.modules import loaded
from pymr._columns.access import iterate
from pymr._columns.containers import few_items, is_series
from pymr._jobs.functions import checked_function
from pymr._native import pointer_search, pointers
from pymr._native.pool import Threads
from pymr._searching.bounds import closed_interval, has_bounds
from pymr._searching.matches import MISS, Match

NO_VALUE: Any = type("NoValue", (), {"__repr__": lambda _: "<none>"})()

FirstBetween = Callable[[NDArray[Any], Any, Any], int]

_ARRAYS = (np.ndarray, np.memmap)
_NEVER_MISSING = frozenset({int, str, bytes, date, datetime})
_BOXED_AT_ONCE = 4096
# Reading this many items in bulk costs about as much as one bisection in place.
_ITEMS_PER_SEARCH = 64


def check_query(xs: Any, value: Any, where: Any, compare: Any) -> None:
    if (value is NO_VALUE) == (where is None):
        raise TypeError("linear_search takes either a value or where=, and not both")
    if where is not None and compare is not None:
        raise TypeError("compare= goes with a value, not with where=")
    check_compare(xs, compare)


def check_compare(xs: Any, compare: Any) -> None:
    if compare is not None:
        checked_function(compare, "compare")
        if not pointers.is_pointer_array(xs):
            raise TypeError(f"compare= is for a cffi void *[], not a {type(xs).__name__}")


def is_polars(xs: Any) -> bool:
    return (module := loaded("polars")) is not None and isinstance(xs, module.Series)


def as_plain_array(xs: Any) -> NDArray[Any] | None:
    """A view on a column of numbers or times."""
    if is_series(xs) and isinstance(xs.dtype, np.dtype):
        xs = xs.values
    elif is_polars(xs) and xs.dtype.to_python() in (int, float) and "128" not in str(xs.dtype):
        xs = xs if xs.null_count() or xs.n_chunks() > 1 else xs.to_numpy()
    return xs if type(xs) in _ARRAYS and xs.ndim == 1 and has_bounds(xs.dtype) else None


def plain(value: Any) -> Any:
    """A NumPy number or string as Python's own, which compares without a cast."""
    if type(value) is np.ndarray and not value.ndim:
        value = value[()]
    return (
        value.item() if isinstance(value, np.generic) and value.dtype.kind in "biufcSU" else value
    )


def match_at(xs: Any, position: int) -> Match:
    if position < 0:
        return MISS
    record = (xs.array if is_series(xs) else xs)[position]
    return Match(position, record if isinstance(xs, list | tuple) else plain(record))


def items(xs: Any) -> Iterable[Any]:
    """The items as a function receives them, read as they are needed."""
    if type(xs) in _ARRAYS and xs.ndim == 1 and xs.dtype.kind in "biufcSUT":
        return iterate(xs, 0, len(xs))
    if _holds_strings(xs):
        return itertools.chain.from_iterable(block for _, block in _blocks(xs))
    is_subclass = isinstance(xs, np.ndarray) and xs.dtype.kind != "O"
    return map(plain, xs) if is_subclass or is_series(xs) else xs


def _holds_strings(xs: Any) -> bool:
    if is_series(xs):
        return isinstance(xs.dtype, sys.modules["pandas"].StringDtype)
    return type(xs) in _ARRAYS and xs.ndim == 1 and xs.dtype.kind == "U"


def _blocks(strings: Any) -> Iterable[tuple[int, list[Any]]]:
    """Where each block starts, and its items."""
    cells = strings.array if is_series(strings) else strings
    for start in range(0, len(cells), _BOXED_AT_ONCE):
        block = cells[start : start + _BOXED_AT_ONCE]
        yield start, (block if cells is strings else np.asarray(block)).tolist()


def is_missing(value: Any) -> bool:
    if type(value) in _NEVER_MISSING:
        return False
    pandas = loaded("pandas")
    if pandas is not None and (value is pandas.NA or value is pandas.NaT):
        return True
    return isinstance(value, numbers.Number | np.datetime64) and bool(value != value)


def first_pointer(
    xs: Any, value: Any, where: Any, compare: Any, threads: Threads | None
) -> Match | None:
    """None unless `xs` is a `void *[]` that can be searched without the driver."""
    if not pointers.is_pointer_array(xs):
        return None
    if where is not None:
        if not pointers.as_c_function(where):
            return None
        return match_at(xs, pointer_search.first_pointer(xs, "where", where, 0, threads))
    if compare is None or pointers.as_c_function(compare):
        return match_at(xs, pointer_search.first_pointer(xs, "compare", compare, value, threads))
    return next((Match(i, x) for i, x in enumerate(xs) if compare(x, value) == 0), MISS)


def first_equal(xs: Any, value: Any, first_between: FirstBetween) -> Match:
    value, array = plain(value), as_plain_array(xs)
    if not isinstance(xs, Iterable) and not hasattr(xs, "__getitem__"):
        raise TypeError(f"{type(xs).__name__!r} object is not iterable")
    if is_missing(value) or (value is None and (is_series(xs) or is_polars(xs))):
        return MISS
    is_numeric = array is not None and array.dtype.kind in "biuf"
    if is_numeric and type(value) in (int, float) and (few := few_items(array)):
        return _first_in_list(few, value)
    if array is not None:
        real = value.real if isinstance(value, complex) and not value.imag else value
        try:
            bounds = closed_interval(array.dtype, real, real)
        except TypeError:
            # Only an object with an equality of its own could still match.
            if type(value).__module__ in ("builtins", "datetime", "numpy"):
                return MISS
        else:
            return match_at(xs, first_between(array, *bounds)) if bounds else MISS
    if type(xs) is range and isinstance(value, int | float):
        is_whole = isinstance(value, int) or value.is_integer()
        return match_at(xs, xs.index(int(value))) if is_whole and int(value) in xs else MISS
    if isinstance(xs, np.ndarray) and xs.ndim > 1:
        row = np.asarray(value, object).tolist()
        return next((Match(i, x) for i, x in enumerate(xs) if x.tolist() == row), MISS)
    if type(xs) in (list, tuple):
        return _first_in_list(xs, value)
    if not _holds_strings(xs):
        return _first_in_loop(items(xs), value)
    for start, block in _blocks(xs):
        if match := _first_in_list(block, value):
            return Match(start + match.position, match.record)
    return MISS


def _first_in_list(xs: Sequence[Any], value: Any) -> Match:
    if type(value) is float or type(value) in _NEVER_MISSING:
        unread = iter(xs)
        try:
            position = operator.indexOf(unread, value)
            return Match(position, xs[position])
        except TypeError:
            pass  # pandas' missing value stops this quicker loop, but not the one below
        except ValueError:
            if operator.length_hint(unread):
                raise
            # Either nothing matched, or comparing the last item failed.
            xs = xs[-1:]
    return _first_in_loop(xs, value)


def _first_in_loop(xs: Iterable[Any], value: Any) -> Match:
    # The result of comparing with pandas' missing value has no truth.
    unknown = getattr(sys.modules.get("pandas"), "NA", False)
    for position, item in enumerate(xs):
        if (is_equal := item == value) is not unknown and is_equal:
            return Match(position, item)
    return MISS


def indexable(xs: Any) -> Any:
    is_ready = isinstance(xs, Sequence | np.ndarray) or pointers.is_pointer_array(xs)
    return xs if is_ready or is_series(xs) or is_polars(xs) else list(xs)


def bisected(xs: Any, values: Any, side: str, compare: Any) -> list[int]:
    """The place of each value in anything `indexable`. Missing items and values come last."""
    search: Any = bisect.bisect_left if side == "left" else bisect.bisect_right
    wanted = list(items(values))
    if pointers.is_pointer_array(xs):
        order = pointer_search.comparison(compare)
        if compare is None or pointers.as_c_function(compare):
            wanted = list(map(pointer_search.as_pointer, wanted))
        return [search(range(len(xs)), 0, key=lambda i, v=v: order(xs[i], v)) for v in wanted]
    if _holds_strings(xs) and len(xs) < _ITEMS_PER_SEARCH * (len(wanted) - 1):
        xs = list(items(xs))
    cells, present = xs.array if is_series(xs) else xs, len(xs)
    key = None if type(xs) in (list, tuple, range) else plain
    if present and _is_absent(cells[present - 1]):
        present = bisect.bisect_left(cells, True, key=_is_absent)
    kinds = set(map(type, wanted))
    are_present = kinds <= _NEVER_MISSING or (kinds == {float} and not any(map(math.isnan, wanted)))
    if are_present and key is None and present == len(xs):
        return list(map(partial(search, cells), wanted))
    last = present if side == "left" else len(xs)
    return [
        last if _is_absent(value) else search(cells, value, 0, present, key=key)
        for value in map(plain, wanted)
    ]


def _is_absent(item: Any) -> bool:
    return item is None or is_missing(item)


def first_in_sorted(xs: Any, value: Any, compare: Any) -> Match:
    check_compare(xs, compare)
    xs, value = indexable(xs), plain(value)
    if is_missing(value):
        return MISS
    if (array := as_plain_array(xs)) is not None:
        bounds = closed_interval(array.dtype, value, value)
        place = bisect.bisect_left(array, bounds[0]) if bounds else len(array)
        return (
            match_at(xs, place)
            if bounds and place < len(xs) and array[place] == bounds[0]
            else MISS
        )
    (place,) = bisected(xs, [value], "left", compare)
    if pointers.is_pointer_array(xs):
        return MISS if bisected(xs, [value], "right", compare) == [place] else match_at(xs, place)
    if place == len(xs) or value is None:
        return MISS
    match = match_at(xs, place)
    return match if not _is_absent(match.record) and match.record == value else MISS
