"""Each group's values side by side, and the reducers that need them so."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._base.limits import EXACT_IN_FLOAT
from pymr._columns.reals import numbers_of
from pymr._native import group
from pymr._native.pool import Threads
from pymr._ordering import quantiles


class Runs(NamedTuple):
    """Group i has `values[offsets[i]:offsets[i + 1]]`, which is not empty."""

    offsets: NDArray[np.intp]
    values: Any
    threads: Threads

    @classmethod
    def single(cls, values: Any, threads: Threads) -> "Runs":
        return cls(np.array([0, len(values)]), values, threads)

    @property
    def counts(self) -> NDArray[np.intp]:
        return np.diff(self.offsets)

    def ranked(self, ranks: NDArray[np.int64]) -> NDArray[Any]:
        """For rows of ranks, each with one for every group. Several groups lose their order."""
        if len(self.offsets) > 2:
            return group.select(self.offsets, self.values, ranks, self.threads)
        values = numbers_of(self.values)
        return quantiles.lookup(values, self.threads)(ranks.ravel()).reshape(ranks.shape)


def lists(runs: Runs) -> list[Any]:
    values = runs.values.tolist() if isinstance(runs.values, np.ndarray) else runs.values
    return [values[start:stop] for start, stop in itertools.pairwise(runs.offsets.tolist())]


def products(runs: Runs) -> NDArray[Any]:
    offsets, values, _ = runs
    with np.errstate(all="ignore"):
        rough: NDArray[Any] = np.multiply.reduceat(values, offsets[:-1], dtype=np.float64)
    if values.dtype.kind == "f":
        return rough
    exact: NDArray[Any] = np.multiply.reduceat(values, offsets[:-1], dtype=np.int64)
    # A rough product is NaN only if it met a zero, and then the wrapped one is right too.
    if too_large := np.flatnonzero(np.abs(rough) >= 2.0**62).tolist():
        exact = exact.astype(object)
        for index in too_large:
            exact[index] = math.prod(values[offsets[index] : offsets[index + 1]].tolist())
    return exact


def medians(runs: Runs) -> NDArray[Any]:
    """As `np.median`, which halves the sum of the middle two, but with no overflow."""
    counts = runs.counts
    middles = runs.ranked(np.stack([(counts - 1) // 2, counts // 2]))
    below, above = middles.astype(np.float64)
    with np.errstate(all="ignore"):
        halves = np.where(np.isinf(below + above), below / 2 + above / 2, (below + above) / 2)
    return _mended(halves, middles, np.full(len(counts), 0.5))


def percentiles(percentage: float, runs: Runs) -> NDArray[Any]:
    """As `np.percentile`."""
    last = runs.counts - 1
    places = last * (percentage / 100)
    lower = places.astype(np.int64)
    neighbours = runs.ranked(np.stack([lower, np.minimum(lower + 1, last)]))
    below, above = neighbours.astype(np.float64)
    return _mended(quantiles.between(below, above, places - lower), neighbours, places - lower)


def _mended(rough: NDArray[Any], neighbours: NDArray[Any], weights: NDArray[Any]) -> NDArray[Any]:
    """Interpolates exactly between neighbours that a float cannot hold."""
    if neighbours.dtype.kind != "f":
        floats = neighbours.astype(np.float64)
        inexact = ((floats != neighbours) | (np.abs(floats) >= EXACT_IN_FLOAT)).any(axis=0)
        below, above = neighbours[:, inexact].astype(object)
        rough[inexact] = quantiles.between(below, above, weights[inexact])
    # Which of two zeros is selected depends on where the values lay.
    rough += 0.0
    return rough
