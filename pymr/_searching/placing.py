"""Where values stand among sorted items, for any mix of types. Absent ones stand last."""

import bisect
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.base import Cells, Container, NotACategoryError
from pymr._columns.containers import container_of
from pymr._columns.keys import numbers
from pymr._columns.records import cells_of
from pymr._columns.values import NEVER_ABSENT, is_absent, plain
from pymr._jobs.arguments import are_many
from pymr._native import pointer_search, pointers, scans
from pymr._native._lists import types_of
from pymr._native.pool import Threads
from pymr._searching.bounds import closed_interval, greatest_below, has_bounds, least_above
from pymr._searching.matches import MISS, Match, match_at

# Reading this many items in bulk costs about as much as one bisection in place.
_ITEMS_PER_SEARCH = 64
_BISECTIONS: dict[str, Any] = {"left": bisect.bisect_left, "right": bisect.bisect_right}


def first_in_sorted(xs: Any, value: Any, compare: Any) -> Match:
    value, container = plain(value), container_of(xs)
    if pointers.is_pointer_array(xs):
        (first,), (end,) = (_among_pointers(xs, [value], side, compare) for side in _BISECTIONS)
        return match_at(xs, first) if first < end else MISS
    xs = xs if container or isinstance(xs, Sequence) else list(xs)
    if is_absent(value):
        return MISS
    keys: Any = container.view() if container else xs
    if isinstance(keys, np.ndarray) and has_bounds(keys.dtype):
        if (bounds := closed_interval(keys.dtype, value, value)) is None:
            return MISS
        place = bisect.bisect_left(keys, bounds[0])
        return match_at(xs, place) if place < len(xs) and keys[place] == bounds[0] else MISS
    if container:
        keys = _Comparables(container)
        try:
            value = keys.of(value)
        except NotACategoryError:
            return MISS
    (place,) = _bisected(keys, [value], "left")
    is_found = place < len(xs) and not is_absent(key := keys[place]) and key == value
    return match_at(xs, place) if is_found else MISS


def places(xs: Any, values: Any, side: str, compare: Any, threads: Threads) -> Any:
    """`searchsorted`."""
    is_many = are_many(values, xs)
    given = container_of(values) if is_many else None
    wanted: Any
    if given:
        wanted = cells_of(values.ravel()) if isinstance(values, np.ndarray) else given.cells()
    elif is_many:
        wanted = values if type(values) in (list, tuple, range) else list(values)
    else:
        wanted = [plain(values)]
    found: Any
    if container := container_of(xs):
        found = _in_container(container, wanted, side, threads)
    elif pointers.is_pointer_array(xs):
        found = _among_pointers(xs, list(map(plain, wanted)), side, compare)
    else:
        found = _bisected(xs if isinstance(xs, Sequence) else list(xs), _boxed(wanted), side)
    if given:
        return given.from_array(np.asarray(found, np.int64).reshape(getattr(values, "shape", -1)))
    return found if is_many else int(found[0])


def _boxed(cells: Any) -> Any:
    """Times stay NumPy's, which have every digit."""
    return (
        cells.tolist() if isinstance(cells, np.ndarray) and cells.dtype.kind not in "mM" else cells
    )


class _Comparables:
    """The items of a container in a form that orders rightly, each read when it is wanted."""

    def __init__(self, container: Container) -> None:
        self._container, self.of = container, container.comparable()

    def __len__(self) -> int:
        return len(self._container.data)

    def __getitem__(self, position: int) -> Any:
        return self.of(self._container.cell(position))

    def of_all(self, cells: Any) -> Any:
        are_ready = self._container.categories() is None and types_of(cells) <= {str, bytes}
        return cells if are_ready else list(map(self.of, cells))


def _in_container(
    container: Container, wanted: Any, side: str, threads: Threads
) -> NDArray[np.int64]:
    reads_all = len(container.data) < _ITEMS_PER_SEARCH * len(wanted)
    cells: Cells | None = container.cells() if reads_all else container.view()
    if isinstance(cells, np.ndarray) and has_bounds(cells.dtype):
        array = cells.view(np.uint8) if cells.dtype == bool else cells
        return _in_array(array, wanted, side, threads)
    lazy = _Comparables(container)
    keys = lazy.of_all(_boxed(cells)) if reads_all else lazy
    return np.array(_bisected(keys, lazy.of_all(_boxed(wanted)), side), np.int64)


def _among_pointers(xs: Any, values: list[Any], side: str, compare: Any) -> list[int]:
    order, search = pointer_search.comparison(compare), _BISECTIONS[side]
    if compare is None or pointers.as_c_function(compare):
        values = list(map(pointer_search.as_pointer, values))
    return [search(range(len(xs)), 0, key=lambda i, v=v: order(xs[i], v)) for v in values]


def _bisected(keys: Any, values: Any, side: str) -> list[int]:
    search, present = _BISECTIONS[side], len(keys)
    if present and is_absent(keys[present - 1]):
        present = bisect.bisect_left(keys, True, key=is_absent)
    kinds = types_of(values)
    are_present = kinds <= NEVER_ABSENT or (kinds == {float} and not any(map(math.isnan, values)))
    if are_present and present == len(keys):
        return list(map(functools.partial(search, keys), values))
    last = present if side == "left" else len(keys)
    return [last if is_absent(v) else search(keys, v, 0, present) for v in map(plain, values)]


def _in_array(keys: NDArray[Any], wanted: Any, side: str, threads: Threads) -> NDArray[np.int64]:
    if not len(wanted):
        return np.empty(0, np.int64)
    # NumPy would otherwise swap the bytes again for every search.
    keys = keys.astype(keys.dtype.newbyteorder("="), copy=False)
    values = wanted if isinstance(wanted, np.ndarray) else None
    if values is None:
        values = numbers(wanted)
        if values is not None and type(wanted) is not range and len(types_of(wanted)) > 1:
            values = None
    if values is not None and has_bounds(values.dtype):
        if values.dtype == keys.dtype:
            return scans.searchsorted(keys, values, side, threads)
        if keys.dtype.kind in "iuf" and values.dtype.kind in "biuf":
            return _of_other_numbers(keys, values, side, threads)
        if keys.dtype.kind == values.dtype.kind:
            near = values.astype(keys.dtype)
            found = scans.searchsorted(keys, near, side, threads)
            for i in np.flatnonzero(near.astype(values.dtype) != values):
                found[i] = _of_one(keys, values[i], side)
            return found
    each = (_of_one(keys, value, side) for value in map(plain, _boxed(wanted)))
    return np.fromiter(each, np.int64, len(wanted))


def _of_one(keys: NDArray[Any], value: Any, side: str) -> int:
    above = None if is_absent(value) else least_above(keys.dtype, value, side == "left")
    if above is not None:
        return int(keys.searchsorted(above))
    is_missing = is_absent(value) or greatest_below(keys.dtype, value, True) is None
    if keys.dtype.kind in "iu" or (is_missing and side == "right"):
        return len(keys)
    return int(keys.searchsorted(np.array("nan" if keys.dtype.kind == "f" else "NaT", keys.dtype)))


def _of_other_numbers(
    keys: NDArray[Any], values: NDArray[Any], side: str, threads: Threads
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
        found[chosen] = scans.searchsorted(keys, near[chosen], each_side, threads)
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
