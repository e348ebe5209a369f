"""The first item that equals a value, among items in any order."""

import datetime
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.base import Cells, Container
from pymr._columns.containers import container_of, few_items
from pymr._columns.values import NEVER_ABSENT, canonical, is_absent, is_true, plain
from pymr._native import pointer_search, pointers, scans
from pymr._native._lists import next_not_unequal
from pymr._native.pool import Threads
from pymr._searching.bounds import closed_interval, has_bounds
from pymr._searching.matches import MISS, Match, match_at

_CELLS_AT_ONCE = 4096
_TIMES = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)


def first_pointer(xs: Any, value: Any, where: Any, compare: Any, threads: Threads) -> Match | None:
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


def first_equal(xs: Any, value: Any, threads: Threads) -> Match:
    value, container = plain(value), container_of(xs)
    if not isinstance(xs, Iterable) and not hasattr(xs, "__getitem__"):
        raise TypeError(f"{type(xs).__name__!r} object is not iterable")
    # Outside a library's column, None is an item like any other.
    if is_absent(value) and (container or value is not None):
        return MISS
    if container:
        return match_at(xs, _first_in_container(container, value, threads))
    if type(xs) is range and isinstance(value, int | float):
        is_whole = isinstance(value, int) or value.is_integer()
        return match_at(xs, xs.index(int(value))) if is_whole and int(value) in xs else MISS
    return _first_in_list(xs, value) if type(xs) in (list, tuple) else _first_in_loop(xs, value)


def _first_in_container(container: Container, value: Any, threads: Threads) -> int:
    xs, view = container.data, container.view()
    if view is not None and has_bounds(view.dtype):
        return _first_in_array(view, value, threads)
    if getattr(xs, "ndim", 1) > 1:
        wanted = np.asarray(value, object).tolist()
        return next((i for i, row in enumerate(xs) if row.tolist() == wanted), -1)
    for start in range(0, len(xs), _CELLS_AT_ONCE):
        cells = container.sliced(start, start + _CELLS_AT_ONCE).cells()
        if (position := _first_in_cells(cells, value, threads)) >= 0:
            return start + position
    return -1


def _first_in_cells(cells: Cells, value: Any, threads: Threads) -> int:
    if isinstance(cells, np.ndarray) and has_bounds(cells.dtype):
        return _first_in_array(cells, value, threads)
    items = cells if isinstance(cells, list) else cells.tolist()
    if isinstance(value, _TIMES):
        return _first_in_loop(map(canonical, items), canonical(value)).position
    return _first_in_list(items, value).position


def _first_in_array(array: NDArray[Any], value: Any, threads: Threads) -> int:
    if array.dtype.kind in "biuf" and type(value) in (int, float) and (few := few_items(array)):
        return _first_in_list(few, value).position
    real = value.real if isinstance(value, complex) and not value.imag else value
    try:
        bounds = closed_interval(array.dtype, real, real)
    except TypeError:
        # Only an object with an equality of its own could still match.
        if type(value).__module__ in ("builtins", "numpy") or isinstance(value, _TIMES):
            return -1
        return _first_in_loop(map(plain, array), value).position
    return scans.first_between(array, *bounds, threads) if bounds else -1


def _first_in_list(xs: Sequence[Any], value: Any) -> Match:
    if type(value) is float or type(value) in NEVER_ABSENT:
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
    items, position = iter(xs), -1
    while found := next_not_unequal(items, value):
        passed, item, answer = found
        position += passed + 1
        if is_true(answer):
            return Match(position, item)
    return MISS
