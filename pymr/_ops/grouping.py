"""Reductions by key that run in the core."""

import itertools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._columns.keys import encode, numbers
from pymr._native import group
from pymr._native.pool import Threads
from pymr._reducing.groups import Column, Groups

_Folded: TypeAlias = dict[str, NDArray[Any]]


def _exact_sums(folded: _Folded) -> NDArray[Any]:
    sums, wraps = folded["sum"], folded.get("wraps")
    if wraps is None or not wraps.any():
        return sums
    exact: NDArray[Any] = sums.astype(object) + (wraps.astype(object) << 64)
    return exact


def _means(folded: _Folded) -> NDArray[Any]:
    sums = _exact_sums(folded)
    means: NDArray[Any] = (sums / folded["count"]).astype(np.float64, copy=False)
    return means


def _products(offsets: NDArray[np.intp], values: NDArray[Any]) -> NDArray[Any]:
    starts = offsets[:-1]
    with np.errstate(all="ignore"):
        rough: NDArray[Any] = np.multiply.reduceat(values, starts, dtype=np.float64)
    if values.dtype.kind == "f":
        return rough
    products: NDArray[Any] = np.multiply.reduceat(values, starts, dtype=np.int64)
    # A rough product is NaN only if it met a zero, and then the wrapped one is right too.
    too_large = np.flatnonzero(np.abs(rough) >= 2.0**62).tolist()
    if too_large:
        products = products.astype(object)
        for index in too_large:
            products[index] = math.prod(values[offsets[index] : offsets[index + 1]].tolist())
    return products


def _lists(offsets: NDArray[np.intp], values: NDArray[Any]) -> list[Any]:
    return [values[start:stop].tolist() for start, stop in itertools.pairwise(offsets.tolist())]


# The folds that each reducer needs of the core, and its results from theirs.
_FROM_FOLDS: dict[str, tuple[tuple[str, ...], Callable[[_Folded], NDArray[Any]]]] = {
    "count": (("count",), lambda folded: folded["count"]),
    "sum": (("sum",), _exact_sums),
    "mean": (("count", "sum"), _means),
    "min": (("min",), lambda folded: folded["min"]),
    "max": (("max",), lambda folded: folded["max"]),
    "any": (("nonzero",), lambda folded: folded["nonzero"] > 0),
    "all": (("count", "nonzero"), lambda folded: folded["nonzero"] == folded["count"]),
    "var": (("variance",), lambda folded: folded["variance"]),
    "std": (("variance",), lambda folded: np.sqrt(folded["variance"])),
}
# These need each group's values side by side.
_FROM_RUNS: dict[str, Callable[[NDArray[np.intp], NDArray[Any]], Column]] = {
    "prod": _products,
    "list": _lists,
}


def reduce_groups(
    names: tuple[str, ...], is_tuple: bool, keys: Any, values: Any, threads: Threads
) -> Groups | None:
    """The named reductions of `values` by key, or None unless the core can take both columns."""
    if not 0 < len(keys) <= group.MOST_ROWS:
        return None
    needs_values = any(name != "count" for name in names)
    values = numbers(values) if needs_values else None
    if (needs_values and values is None) or (encoded := encode(keys)) is None:
        return None
    folds = {fold for name in names if name in _FROM_FOLDS for fold in _FROM_FOLDS[name][0]}
    distinct, folded = group.fold(folds or {"count"}, encoded.codes, values, threads)
    for extreme in folds & {"min", "max"}:
        folded[extreme] = folded[extreme].astype(values.dtype.newbyteorder("="), copy=False)
    results: dict[str, Column] = {
        name: _FROM_FOLDS[name][1](folded) for name in names if name in _FROM_FOLDS
    }
    if from_runs := _FROM_RUNS.keys() & names:
        places = group.numbers(encoded.codes, distinct, threads)
        runs = group.scatter(places, len(distinct), values, threads)
        results |= {name: _FROM_RUNS[name](*runs) for name in from_runs}
    columns = tuple(results[name] for name in names)
    return Groups.from_columns(encoded.decode(distinct), columns if is_tuple else columns[0])


def group_rows(
    keys: Any, threads: Threads
) -> tuple[Column, NDArray[np.intp], NDArray[np.intp]] | None:
    """The distinct keys, `offsets` and `order`: key i has rows `order[offsets[i]:offsets[i + 1]]`.

    None unless the core can take the keys.
    """
    if not 0 < len(keys) <= group.MOST_ROWS or (encoded := encode(keys)) is None:
        return None
    distinct, _ = group.fold({"count"}, encoded.codes, None, threads)
    places = group.numbers(encoded.codes, distinct, threads)
    return encoded.decode(distinct), *group.scatter(places, len(distinct), None, threads)
