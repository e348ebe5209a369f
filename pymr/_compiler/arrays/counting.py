"""`np.bincount` and `np.histogram`."""

from typing import Any

import numpy as np
from numpy import asarray, diff, linspace, zeros

from pymr._compiler.arrays.naming import numpy_targets
from pymr._compiler.arrays.values import array_of
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import UnsupportedError, Value
from pymr._compiler.types.protocols import require

# Integers up to this compare and subtract exactly as floats.
_LARGEST_EDGE = 2.0**52
# Of a bin's width to its edges. NumPy's estimate of an element's bin is then out by at most one.
_FINEST = 2.0**-30


@primitive
def _array_with(path: Path, a: Value, codes: Value, /) -> Value:
    """The array, if its dtype has one of these character codes."""
    array = array_of(path, a)
    if array.dtype.char not in str(path.translation.recorder.fixed_string(codes)):
        raise UnsupportedError(f"counts an array of {array.dtype}")
    return array


@replaces(*numpy_targets("bincount"))
def _bincount(x: Any, /, weights: Any = None, minlength: Any = 0) -> Any:
    places = _array_with(asarray(x), "?bhilBHI")
    require(places.ndim == 1 and type(minlength) is int and minlength >= 0 and places.min() >= 0)
    size = max(int(places.max()) + 1, minlength)
    if weights is None:
        counts = zeros(size, np.int64)
        for place in places:
            counts[int(place)] += 1
        return counts
    amounts, totals = asarray(weights), zeros(size)
    require(amounts.shape == places.shape)
    for index in range(len(places)):
        totals[int(places[index])] += float(amounts[index])
    return totals


@replaces(*numpy_targets("histogram"))
def _histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None) -> Any:
    values = _array_with(asarray(a), "bhilBHId").ravel()
    if type(bins) is int:
        edges = _even_edges(values, bins, range)
        counts = _count_evenly(values, edges)
    else:
        require(range is None)
        edges = _array_with(asarray(bins), "ld")
        counts = _count_by_halving(values, edges)
    if density:
        return counts / (diff(edges) * 1.0) / counts.sum(), edges
    return counts, edges


def _even_edges(values: Any, bins: int, ends: Any) -> Any:
    if ends is None:
        low, high = float(values.min()), float(values.max())
    else:
        first, last = ends
        require(type(first) in (int, float, np.float64) and type(last) in (int, float, np.float64))
        low, high = float(first), float(last)
    if low == high:
        low, high = low - 0.5, high + 0.5
    largest = max(abs(low), abs(high))
    require(
        bins > 0 and 1e-200 < largest < _LARGEST_EDGE and (high - low) / bins > largest * _FINEST
    )
    return linspace(low, high, bins + 1)


def _count_evenly(values: Any, edges: Any) -> Any:
    last, low, high = len(edges) - 2, float(edges[0]), float(edges[-1])
    counts, scale = zeros(last + 1, np.int64), (last + 1) / (high - low)
    for value in values:
        x = float(value)
        if low <= x <= high:
            place = min(int((x - low) * scale), last)
            if x < edges[place]:
                place -= 1
            elif x >= edges[place + 1] and place < last:
                place += 1
            counts[place] += 1
    return counts


def _count_by_halving(values: Any, edges: Any) -> Any:
    require(edges.ndim == 1 and len(edges) > 1 and (edges[:-1] <= edges[1:]).all())
    low, high = float(edges[0]), float(edges[-1])
    require(low > -_LARGEST_EDGE and high < _LARGEST_EDGE)
    counts = zeros(len(edges) - 1, np.int64)
    for value in values:
        x = float(value)
        if low <= x <= high:
            place, left = 0, len(counts)
            while left > 1:
                half = left >> 1
                place += half * (float(edges[place + half]) <= x)
                left -= half
            counts[place] += 1
    return counts
