"""The searches, through plain loops, `bisect` and NumPy."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pymr._jobs.functions import checked_function
from pymr._jobs.options import How, Options
from pymr._searching import placing, searching
from pymr._searching.matches import MISS, Match
from pymr._searching.searching import NO_VALUE

_BLOCK = 1 << 16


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
    searching.check_query(xs, value, where, compare)
    if (match := searching.first_pointer(xs, value, where, compare, None)) is not None:
        return match
    if where is None:
        return searching.first_equal(xs, value, _first_between)
    test = checked_function(where, "where")
    for position, item in enumerate(searching.items(xs)):
        if test(item):
            return Match(position, item)
    return MISS


def _first_between(array: NDArray[Any], low: Any, high: Any) -> int:
    for start in range(0, len(array), _BLOCK):
        block = array[start : start + _BLOCK]
        if (is_inside := (low <= block) & (block <= high)).any():
            return start + int(is_inside.argmax())
    return -1


def binary_search(
    sorted_xs: Iterable[Any], value: Any, *, compare: Any = None, **how: Unpack[How]
) -> Match:
    """The same as `pymr.binary_search`: one search has nothing to share out.

    >>> import pymr
    >>> pymr.serial.binary_search([30, 55, 68], 31)
    Match(position=-1, record=None)
    """
    Options(**how)
    return searching.first_in_sorted(sorted_xs, value, compare)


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
    return placing.places(sorted_xs, values, side, compare, np.searchsorted)
