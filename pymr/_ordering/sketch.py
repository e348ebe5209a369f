"""A small, mergeable summary of many numbers, with a guaranteed rank error.

Level h is a sorted array in which each value stands for 2**h of the input. A level that reaches
the capacity k passes every second value up, which moves any rank by at most 2**h. That happens
at most n / (k * 2**h) times, so a level adds at most n / k to the error, whatever the order of
the merges. There are fewer than 64 levels, so k = 64 / tolerance is enough.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.reals import numbers_of
from pymr._jobs.arguments import checked_tolerance
from pymr._ordering.quantiles import ends_in_nan, interpolate

_MOST_LEVELS = 64


@dataclass(frozen=True, eq=False)
class Sketch:
    """Immutable. The same arrays, merged in the same order, give the same answers."""

    tolerance: float
    count: int
    levels: tuple[NDArray[Any], ...]
    # The least and the greatest value; the latter is NaN if any value was.
    extremes: NDArray[Any]

    @classmethod
    def of(cls, array: Any, tolerance: float) -> "Sketch":
        tolerance, values = checked_tolerance(tolerance), np.sort(numbers_of(array))
        extremes = values[[0, -1]] if len(values) else values
        return cls(tolerance, len(values), _compacted([values], tolerance), extremes)

    def merge(self, other: "Sketch") -> "Sketch":
        """A sketch of both inputs, with the looser of the two tolerances."""
        if not (self.count and other.count):
            return self if self.count else other
        tolerance = max(self.tolerance, other.tolerance)
        extremes = _merged(self.extremes, other.extremes)
        pairs = itertools.zip_longest(self.levels, other.levels, fillvalue=extremes[:0])
        levels = _compacted(list(itertools.starmap(_merged, pairs)), tolerance)
        if any(map(ends_in_nan, (self.extremes, other.extremes))) and extremes.dtype == object:
            extremes = np.full(2, np.nan)
        return Sketch(tolerance, self.count + other.count, levels, extremes[[0, -1]])

    def quantile(self, q: Any) -> Any:
        return interpolate(self.count, q, self._values_at)

    def _values_at(self, ranks: NDArray[np.int64]) -> NDArray[Any]:
        if ends_in_nan(self.extremes):
            return self.extremes[np.full_like(ranks, -1)]
        values = np.concatenate([self.extremes[:0], *self.levels])
        weights = np.repeat(1 << np.arange(len(self.levels)), list(map(len, self.levels)))
        order = values.argsort(kind="stable")
        found = values[order[weights[order].cumsum().searchsorted(ranks, "right")]]
        found[ranks == 0], found[ranks == self.count - 1] = self.extremes
        return found


def _merged(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    if not (len(first) and len(second)):
        return first if len(first) else second
    both = np.concatenate([first, second])
    both.sort(kind="stable")  # which finds the two runs, and merges them
    return both


def _compacted(levels: list[NDArray[Any]], tolerance: float) -> tuple[NDArray[Any], ...]:
    for height, values in enumerate(levels):  # which grows as values are passed up
        if len(values) >= _MOST_LEVELS / tolerance:
            paired = len(values) // 2 * 2
            if height + 1 == len(levels):
                levels.append(values[:0])
            # Taking the lower and the upper of each pair by turns lets the errors cancel.
            levels[height + 1] = _merged(levels[height + 1], values[height % 2 : paired : 2])
            levels[height] = values[paired:]
    # A view would keep the whole input alive.
    return tuple(level if level.base is None else level.copy() for level in levels)
