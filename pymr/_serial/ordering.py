"""`sort`, `argsort` and `quantile` through `sorted` and NumPy."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

import numpy as np

from pymr._columns.packing import wants_array, with_labels
from pymr._jobs.functions import checked_function
from pymr._jobs.options import How, Options
from pymr._ordering import quantiles, sorting
from pymr._serial.mapping import map


def sort(
    xs: Iterable[Any],
    *,
    key: Callable[[Any], Any] | None = None,
    reverse: bool = False,
    **how: Unpack[How],
) -> Any:
    """`pymr.sort` on one thread.

    >>> import pymr
    >>> pymr.serial.sort([3, 1, 2], reverse=True)
    [3, 2, 1]
    """
    items, keys = _items_and_keys(xs, key, how)
    if wants_array(items):
        return sorting.taken(items, sorting.positions(keys, reverse, sorting.numpy_argsort))
    return sorting.like_sequence(xs, sorting.sorted_by(items, keys, reverse))


def argsort(
    xs: Iterable[Any],
    *,
    key: Callable[[Any], Any] | None = None,
    reverse: bool = False,
    **how: Unpack[How],
) -> Any:
    """`pymr.argsort` on one thread.

    >>> import pymr
    >>> pymr.serial.argsort([30, 10, 20])
    [1, 2, 0]
    """
    items, keys = _items_and_keys(xs, key, how)
    if wants_array(items):
        return with_labels(items, sorting.positions(keys, reverse, sorting.numpy_argsort))
    return sorting.list_positions(keys, reverse)


def _items_and_keys(xs: Any, key: Any, how: How) -> tuple[Any, Any]:
    Options(**how)
    items = sorting.items_of(xs)
    if key is None:
        return items, sorting.own_keys(items)
    return items, map(checked_function(key, "key"), items)


def quantile(
    xs: Iterable[Any], q: Any, *, tolerance: float | None = None, **how: Unpack[How]
) -> Any:
    """`pymr.quantile` from a full sort. It is exact, and so within any `tolerance`.

    >>> import pymr
    >>> pymr.serial.quantile([1, 2, 3, 4], 0.5)
    2.5
    """
    Options(**how)
    quantiles.checked_fractions(q)
    if tolerance is not None:
        quantiles.checked_tolerance(tolerance)
    values = np.sort(quantiles.numbers_of(xs))
    return quantiles.like(xs, quantiles.of_sorted(values, q))
