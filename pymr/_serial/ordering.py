"""`sort`, `argsort` and `quantile` through `sorted` and NumPy."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pymr._columns.base import Cells, Container
from pymr._columns.containers import container_of
from pymr._columns.numpy_arrays import NumpyArray
from pymr._columns.packing import pack
from pymr._columns.reals import answer_for, numbers_of
from pymr._columns.values import is_absent
from pymr._io.dataset import Dataset, Use
from pymr._jobs.arguments import check_sortable, checked_fractions, checked_tolerance
from pymr._jobs.functions import checked_function
from pymr._jobs.options import How, Options
from pymr._native.pointer_search import pointer_array
from pymr._native.pointers import is_pointer_array
from pymr._serial import mapping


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
    Options(**how)
    if container := container_of(xs):
        return container.take(_column_order(container, key, reverse))
    items = list(xs)
    if key is None:
        items.sort(reverse=bool(reverse))
    else:
        items = [items[position] for position in argsort(items, key=key, reverse=reverse)]
    return pointer_array(items) if is_pointer_array(xs) else items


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
    Options(**how)
    if container := container_of(xs):
        return container.from_array(_column_order(container, key, reverse))
    keys = list(xs) if key is None else mapping.map(checked_function(key, "key"), list(xs))
    return sorted(range(len(keys)), key=keys.__getitem__, reverse=bool(reverse))


def _column_order(keys: Container, key: Any, reverse: bool) -> NDArray[np.intp]:
    if key is None:
        check_sortable(keys.data)
    else:
        keys = NumpyArray(pack(list(mapping.imap(checked_function(key, "key"), keys.data))))
    missing = keys.missing()
    rows = np.arange(len(keys.data)) if missing is None else np.argsort(missing, kind="stable")
    order = _cell_order(keys.present().sort_keys(), bool(reverse))
    rows[: len(order)] = rows[order]
    return rows


def _cell_order(keys: Cells, reverse: bool) -> NDArray[np.intp]:
    if isinstance(keys, list):
        present = [row for row, key in enumerate(keys) if not is_absent(key)]
        absent = [row for row, key in enumerate(keys) if is_absent(key)]
        return np.array(sorted(present, key=keys.__getitem__, reverse=reverse) + absent, np.intp)
    if keys.dtype.kind == "c":
        raise TypeError("complex numbers have no order: pass key=")
    if not keys.size:
        return np.arange(len(keys))
    columns = list(keys.reshape(len(keys), -1).T)
    if reverse:
        # Negated ranks turn the order round, but not the ties, and leave NaN last.
        columns = [np.where(c != c, 1, -np.unique(c, return_inverse=True)[1]) for c in columns]
    return np.lexsort(columns[::-1]) if keys.ndim > 1 else np.argsort(columns[0], kind="stable")


def quantile(
    xs: Iterable[Any], q: Any, *, tolerance: float | None = None, **how: Unpack[How]
) -> Any:
    """`pymr.quantile` from a full sort. It is exact, and so within any `tolerance`.

    >>> import pymr
    >>> pymr.serial.quantile([1, 2, 3, 4], 0.5)
    2.5
    """
    Options(**how)
    fractions = checked_fractions(q)
    if tolerance is not None:
        checked_tolerance(tolerance)
    is_read = isinstance(xs, Dataset) and xs.marks_missing
    cells = (x for x in xs.items(Use.NUMBER) if x is not None) if is_read else xs  # type: ignore[attr-defined]
    values = np.sort(numbers_of(cells))
    if not len(values):
        raise ValueError("an empty input has no quantiles")
    if fractions.dtype == np.float16:
        fractions = fractions.astype(float)
    with np.errstate(invalid="ignore", over="ignore"):
        if values.dtype.kind == "f" and type(q) is float:
            result = _of_floats(values, q)
        elif values.dtype.kind in "fmM":
            result = np.quantile(values.astype(values.dtype.newbyteorder("=")), fractions)
        else:
            result = _of_exact_numbers(values, fractions)
    return answer_for(xs, result)


def _of_floats(ordered: NDArray[Any], q: float) -> Any:
    """NumPy before 2.4.1 would round `q` to the type of the values."""
    if np.isnan(ordered[-1]):
        return ordered[-1]
    at = (len(ordered) - 1) * q
    below, above = ordered[int(at)], ordered[min(int(at) + 1, len(ordered) - 1)]
    weight = at % 1
    return (
        below + (above - below) * weight if weight < 0.5 else above - (above - below) * (1 - weight)
    )


def _of_exact_numbers(ordered: NDArray[Any], fractions: NDArray[Any]) -> Any:
    last = len(ordered) - 1
    if fractions.dtype.kind != "f":
        return ordered[fractions.astype(np.intp) * last]
    places = (last * fractions.ravel()).tolist()
    pairs = [(ordered.item(int(at)), ordered.item(min(int(at) + 1, last))) for at in places]
    if ordered.dtype != object and all(abs(end) <= 2**53 for pair in pairs for end in pair):
        return np.quantile(ordered.astype(float), fractions)
    results = [_between(*pair, at % 1) for pair, at in zip(pairs, places, strict=True)]
    return np.array(results, float).reshape(fractions.shape)[()]


def _between(below: Any, above: Any, weight: float) -> float:
    if math.inf in (abs(below), abs(above)):
        return float(np.quantile([float(below), float(above)], weight))
    return float(Fraction(below) * (1 - Fraction(weight)) + Fraction(above) * Fraction(weight))
