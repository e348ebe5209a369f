"""Exact quantiles: the values at some ranks, and NumPy's interpolation between neighbours."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.limits import EXACT_IN_FLOAT
from pymr._jobs.arguments import checked_fractions
from pymr._native.pool import Threads
from pymr._ordering.samplesort import is_native, stable_sort
from pymr._ordering.selection import select

# Gives the values that would stand at these positions after a sort, or all NaN if any value is.
Lookup = Callable[[NDArray[np.int64]], NDArray[Any]]

_FEWEST_TO_SAMPLE = 1 << 15


def exact(values: NDArray[Any], q: Any, threads: Threads) -> Any:
    """The quantiles of a flat array from `numbers_of`."""
    if len(values) < _FEWEST_TO_SAMPLE:
        return _of_sorted(np.sort(values), q)
    return interpolate(len(values), q, lookup(values, threads))


def lookup(values: NDArray[Any], threads: Threads) -> Lookup:
    """For a flat array from `numbers_of`. Each call reads it again: ask for all ranks at once."""

    def values_at(ranks: NDArray[np.int64]) -> NDArray[Any]:
        if not len(ranks):
            return values[:0]
        if len(values) < _FEWEST_TO_SAMPLE or not is_native(values.dtype):
            return _at_ranks(np.sort(values), ranks)
        found = select(values, ranks.tolist(), threads)
        return _at_ranks(stable_sort(values, False, threads), ranks) if found is None else found

    return values_at


def _at_ranks(ordered: NDArray[Any], ranks: NDArray[np.int64]) -> NDArray[Any]:
    return ordered[np.full_like(ranks, -1) if ends_in_nan(ordered) else ranks]


def _of_sorted(values: NDArray[Any], q: Any) -> Any:
    if type(q) is float and 0 <= q <= 1 and len(values) and values.dtype.kind in "iuf":
        # The steps of `interpolate`, on scalars, which take a tenth of the time.
        lower, weight = divmod((len(values) - 1) * q, 1)
        below, above = values[int(lower)], values[min(int(lower) + 1, len(values) - 1)]
        if values.item(0) >= -EXACT_IN_FLOAT and values.item(-1) <= EXACT_IN_FLOAT:
            if values.dtype.kind != "f":
                below, above = np.float64(below), np.float64(above)
            with np.errstate(invalid="ignore", over="ignore"):
                gap = above - below
                return above - gap * (1 - weight) if weight >= 0.5 else below + gap * weight
    return interpolate(len(values), q, lambda ranks: _at_ranks(values, ranks))


def ends_in_nan(values: NDArray[Any]) -> bool:
    return bool(values[-1] != values[-1])


def interpolate(count: int, q: Any, lookup: Lookup) -> Any:
    fractions = checked_fractions(q)
    if not count:
        raise ValueError("an empty input has no quantiles")
    if fractions.dtype.kind != "f":
        ends = lookup(fractions.ravel().astype(np.int64) * (count - 1))
        return ends.reshape(fractions.shape)[()]
    if fractions.dtype == np.float16:
        fractions = fractions.astype(np.float64)
    places = (count - 1) * fractions.ravel()
    floors = np.floor(places)
    lower = floors.astype(np.int64)
    neighbours = lookup(np.minimum(np.concatenate([lower, lower + 1]), count - 1))
    below, above, weights = neighbours[: len(lower)], neighbours[len(lower) :], places - floors
    # A Python float does not widen float32 values, as a NumPy one does.
    results = between(below, above, float(weights[0]) if type(q) is float else weights)
    return results.reshape(fractions.shape)[()]


def between(below: NDArray[Any], above: NDArray[Any], weights: Any) -> NDArray[Any]:
    if below.dtype.kind in "biu" and _are_exact_in_float(below, above):
        # In their own dtype, the difference could wrap.
        below, above = below.astype(np.float64), above.astype(np.float64)
    elif below.dtype.kind in "iuO":
        rows = (below.tolist(), above.tolist(), np.broadcast_to(weights, len(below)).tolist())
        return np.array(list(map(_exactly_between, *rows)), np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        gap = above - below
        from_below: NDArray[Any] = below + gap * weights
        np.copyto(from_below, above - gap * (1 - weights), where=weights >= 0.5)
        return from_below


def _are_exact_in_float(below: NDArray[Any], above: NDArray[Any]) -> bool:
    least, greatest = min(below.tolist(), default=0), max(above.tolist(), default=0)
    return bool(least >= -EXACT_IN_FLOAT and greatest <= EXACT_IN_FLOAT)


def _exactly_between(below: Any, above: Any, weight: float) -> float:
    from fractions import Fraction

    if math.inf in (abs(below), abs(above)):
        return float(between(np.array([below], float), np.array([above], float), weight)[0])
    return float(Fraction(below) + (Fraction(above) - Fraction(below)) * Fraction(weight))
