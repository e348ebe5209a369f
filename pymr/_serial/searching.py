"""The searches, through plain loops, `bisect` and NumPy."""

import bisect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack

import numpy as np

from pymr._columns.base import NotACategoryError
from pymr._columns.containers import container_of
from pymr._columns.records import cells_of
from pymr._columns.values import canonical, is_absent, is_true, plain
from pymr._jobs.arguments import NO_VALUE, are_many, check_query, check_sorted_input
from pymr._jobs.functions import checked_function
from pymr._jobs.options import How, Options
from pymr._native.pointer_search import as_pointer, comparison, first_pointer
from pymr._native.pointers import as_c_function, is_pointer_array
from pymr._searching.matches import MISS, Match, match_at
from pymr._serial.mapping import rows_of


def linear_search(
    xs: Iterable[Any],
    value: Any = NO_VALUE,
    *,
    where: Callable[[Any], object] | None = None,
    compare: Any = None,
    **how: Unpack[How],
) -> Match:
    """`pymr.linear_search` on one thread.

    >>> import pymr
    >>> pymr.serial.linear_search([55, 30, 68], where=lambda x: x > 60)
    Match(position=2, record=68)
    """
    Options(**how)
    check_query(xs, value, where, compare)
    if where is not None:
        if is_pointer_array(xs) and as_c_function(where):
            return match_at(xs, first_pointer(xs, "where", where, 0, None))
        return _first((item for (item,) in rows_of(xs)), checked_function(where, "where"))
    if is_pointer_array(xs):
        order = _pointer_order(value, compare)
        return _first(xs, lambda item: order(item) == 0)
    value, container = plain(value), container_of(xs)
    if is_absent(value) and (container or value is not None):
        return MISS
    if not container:
        return _first(xs, lambda item: is_true(item == value))
    if getattr(xs, "ndim", 1) > 1:
        return _first(xs, lambda row: row.tolist() == np.asarray(value, object).tolist())
    wanted = canonical(value)
    return match_at(xs, _first(container.cells(), lambda x: canonical(x) == wanted).position)


def _first(items: Iterable[Any], test: Callable[[Any], object]) -> Match:
    for position, item in enumerate(items):
        if test(item):
            return Match(position, item)
    return MISS


def _pointer_order(value: Any, compare: Any) -> Callable[[Any], int]:
    """Negative, zero or positive for an item below, at or above the value."""
    order = comparison(compare)
    value = as_pointer(value) if compare is None or as_c_function(compare) else value
    return lambda item: order(item, value)


def binary_search(
    sorted_xs: Iterable[Any], value: Any, *, compare: Any = None, **how: Unpack[How]
) -> Match:
    """`pymr.binary_search` through `bisect`.

    >>> import pymr
    >>> pymr.serial.binary_search([30, 55, 68], 31)
    Match(position=-1, record=None)
    """
    Options(**how)
    check_sorted_input(sorted_xs, compare)
    xs, value = _indexable(sorted_xs), plain(value)
    if is_absent(value):
        return MISS
    try:
        (place,) = _places(xs, [value], bisect.bisect_left, compare)
    except NotACategoryError:
        return MISS
    if place == len(xs):
        return MISS
    if container := container_of(xs):
        is_found = canonical(container.cell(place)) == canonical(value)
    else:
        item = xs[place]
        is_found = (
            _pointer_order(value, compare)(item) == 0
            if is_pointer_array(xs)
            else is_true(item == value)
        )
    return match_at(xs, place) if is_found else MISS


def searchsorted(
    sorted_xs: Iterable[Any],
    values: Any,
    side: str = "left",
    *,
    compare: Any = None,
    **how: Unpack[How],
) -> Any:
    """`pymr.searchsorted` on one thread.

    >>> import pymr
    >>> pymr.serial.searchsorted([30, 55, 55, 68], [55], side="right")
    [3]
    """
    Options(**how)
    check_sorted_input(sorted_xs, compare, side)
    xs, search = (
        _indexable(sorted_xs),
        bisect.bisect_left if side == "left" else bisect.bisect_right,
    )
    if not are_many(values, xs):
        return _places(xs, [values], search, compare)[0]
    if not (given := container_of(values)):
        found = _places(xs, values, search, compare)
        return np.array(found, np.int64) if container_of(xs) else found
    if type(xs) is type(values) is np.ndarray and xs.dtype == values.dtype != object:
        return np.searchsorted(xs, values, "left" if side == "left" else "right")
    flat = values.ravel() if isinstance(values, np.ndarray) else values
    found = _places(xs, cells_of(flat), search, compare)
    return given.from_array(np.array(found, np.int64).reshape(getattr(values, "shape", -1)))


def _indexable(xs: Any) -> Any:
    return xs if isinstance(xs, Sequence) or container_of(xs) or is_pointer_array(xs) else list(xs)


def _places(xs: Any, values: Iterable[Any], search: Any, compare: Any) -> list[int]:
    if is_pointer_array(xs):
        items = list(xs)
        return [search(items, 0, key=_pointer_order(plain(value), compare)) for value in values]
    container = container_of(xs)
    cells, comparable = (container.cells(), container.comparable()) if container else (xs, plain)

    def rank(value: Any) -> tuple[Any, ...]:
        return (1,) if is_absent(value) else (0, comparable(value))

    wanted = [rank(plain(value)) for value in values]
    try:
        return [search(cells, each, key=rank) for each in wanted]
    except TypeError as error:
        raise TypeError(f"cannot compare the value with the items: {error}") from None
