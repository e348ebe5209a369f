"""Checks the arguments of searches, quantiles and partitions, for their serial forms too."""

import functools
import itertools
import numbers
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._columns.values import canonical
from pymr._jobs.functions import checked_function
from pymr._jobs.options import whole_number
from pymr._native import pointers
from pymr._native.group import MOST_ROWS
from pymr._native.pointer_search import STRATEGIES, as_pointer, comparison

Inclusive = Literal["both", "left", "right", "neither"]
Method = Literal["auto", "linear", "binary"]

METHODS = ("auto", "linear", "binary")
NO_VALUE: Any = type("NoValue", (), {"__repr__": lambda _: "<none>"})()

# Whether the low and the high end belong to the interval.
_ENDS = {
    "both": (True, True),
    "left": (True, False),
    "right": (False, True),
    "neither": (False, False),
}


def checked_fractions(q: Any) -> NDArray[Any]:
    fractions = np.asarray(q)
    if fractions.dtype.kind not in "iuf":
        raise TypeError(f"q must be a number or a sequence of numbers, not {q!r}")
    for index, fraction in enumerate(fractions.ravel().tolist()):
        if not 0 <= fraction <= 1:
            place = f" at index {index}" if fractions.ndim else ""
            raise ValueError(f"q must be in [0, 1], not {fraction}{place}")
    return fractions


def checked_tolerance(tolerance: Any) -> float:
    if not isinstance(tolerance, numbers.Real):
        raise TypeError(f"tolerance must be a number, not {type(tolerance).__name__}")
    if not 0 < float(tolerance) < 1:
        raise ValueError(f"tolerance must be above 0 and below 1, not {tolerance}")
    return float(tolerance)


def check_query(xs: Any, value: Any, where: Any, compare: Any) -> None:
    if (value is NO_VALUE) == (where is None):
        raise TypeError("linear_search takes either a value or where=, and not both")
    if where is not None and compare is not None:
        raise TypeError("compare= goes with a value, not with where=")
    _check_compare(xs, compare)


def _check_compare(xs: Any, compare: Any) -> None:
    if compare is not None:
        checked_function(compare, "compare")
        if not pointers.is_pointer_array(xs):
            raise TypeError(f"compare= is for a cffi void *[], not a {type(xs).__name__}")


def check_sorted_input(xs: Any, compare: Any, side: str = "left") -> None:
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", not {side!r}')
    _check_compare(xs, compare)
    if isinstance(xs, np.ndarray) and xs.ndim != 1:
        raise ValueError(f"a sorted array must have one dimension, not {xs.ndim}")


def are_many(values: Any, xs: Any) -> bool:
    """Whether these are several values to seek in `xs`, and not one."""
    if pointers.is_pointer_array(xs):
        return isinstance(values, list | tuple) or pointers.is_pointer_array(values)
    is_scalar = isinstance(values, str | bytes) or getattr(values, "ndim", 1) == 0
    return isinstance(values, Iterable) and not is_scalar


def check_sortable(xs: Any) -> None:
    """For a sort with no key."""
    if isinstance(xs, np.ndarray) and xs.ndim > 1:
        raise ValueError(f"the rows of a {xs.ndim}-D array have no order: pass key=")


def included_ends(inclusive: str) -> tuple[bool, bool]:
    if inclusive not in _ENDS:
        raise ValueError(f"inclusive must be one of {', '.join(_ENDS)}, not {inclusive!r}")
    return _ENDS[inclusive]


def check_method(method: Method) -> None:
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")


class Scheme(NamedTuple):
    """How to partition."""

    by: Any
    parts: int
    bounds: list[Any] | None
    seed: int | None


def checked_scheme(
    by: Any, n: Any, bounds: Any, seed: Any, workers: int, rank: Callable[[Any], Any] = canonical
) -> Scheme:
    """`rank` takes a bound to a value that compares as it should."""
    if not callable(by) and not (isinstance(by, str) and by in STRATEGIES):
        raise ValueError(f"by must be one of {', '.join(STRATEGIES)} or a function, not {by!r}")
    seed = None if seed is None else whole_number("seed", seed, least=0)
    count = None if n is None else whole_number("n", n)
    if bounds is not None:
        if by != "range":
            raise ValueError('bounds need by="range"')
        bounds = _checked_bounds(bounds, rank)
        if count not in (None, len(bounds) + 1):
            raise ValueError(f"{len(bounds)} bounds make {len(bounds) + 1} parts, but n is {n}")
        count = len(bounds) + 1
    count = count or workers
    if count > MOST_ROWS:
        raise ValueError(f"n must be at most {MOST_ROWS}, not {count}")
    return Scheme(by, count, bounds, seed)


def _checked_bounds(bounds: Any, rank: Callable[[Any], Any]) -> list[Any]:
    if not isinstance(bounds, Iterable):
        raise TypeError(f"bounds must be a sequence, not {type(bounds).__name__}")
    given = list(bounds)
    limits = list(map(rank, given))
    if any(limit is None for limit in limits):
        raise ValueError(f"bounds must not be missing or NaN: {given}")
    try:
        if any(following < limit for limit, following in itertools.pairwise(limits)):
            raise ValueError(f"bounds must be sorted in ascending order, not {given}")
    except TypeError as error:
        raise TypeError(f"the bounds cannot be compared: {error}") from None
    return given


def pointer_rank(compare: Any) -> Callable[[Any], Any]:
    """Takes a pointer to a value that orders as `compare` says."""
    rank = functools.cmp_to_key(comparison(compare))
    return lambda pointer: rank(as_pointer(pointer))


def check_callbacks(data: Any, by: Any, compare: Any, hash: Any) -> None:
    if not pointers.is_pointer_array(data):
        if compare is not None or hash is not None:
            raise TypeError("compare= and hash= are for a cffi void *[]: pass key=")
    elif by not in STRATEGIES:
        raise ValueError(f"for a void *[], by must be one of {', '.join(STRATEGIES)}, not {by!r}")
    elif by == "hash" and compare is not None and hash is None:
        raise TypeError('by="hash" with compare= needs hash=, which is equal for equal keys')


def check_one_copy(copies: Any) -> None:
    if whole_number("copies", copies) != 1:
        raise ValueError("copies other than 1 need a cluster: on one machine there is one copy")


def checked_part(answer: Any, row: int, count: int) -> int:
    """What a function given as `by` returned for a record."""
    if not (isinstance(answer, int | np.integer | np.bool) and 0 <= answer < count):
        raise ValueError(
            f"by= must return a part number from 0 to {count - 1}, "
            f"but returned {canonical(answer) or answer!r} for record {row}"
        )
    return int(answer)
