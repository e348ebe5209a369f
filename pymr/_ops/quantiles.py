"""Quantiles: exact ones by selection, and approximate ones from a sketch."""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pymr._base import runs
from pymr._base.runs import recorded
from pymr._columns.containers import present
from pymr._columns.packing import wants_array
from pymr._io.opening import opener
from pymr._io.stream import Stream
from pymr._jobs.options import How, Options
from pymr._native.order import Brackets, decode, encode
from pymr._native.pool import Threads
from pymr._ordering import quantiles
from pymr._ordering.samplesort import is_native, on_threads, stable_sort

_FEWEST_TO_SAMPLE = 1 << 15
_MOST_BRACKETS = 16
_MARGIN = 2.25  # times the root of the sample's size: 4.5 standard deviations or more
_PIECE = 1 << 18  # items converted or sketched at once
_LEAST_CODE, _GREATEST_CODE = -(2**63), 2**63 - 1


@recorded(input_at=0)
def quantile(
    xs: Iterable[Any], q: Any, *, tolerance: float | None = None, **how: Unpack[How]
) -> Any:
    """Return `np.quantile(xs, q)`, on every core. `q` is a number in [0, 1], or a sequence.

    >>> import pymr
    >>> pymr.quantile([1, 2, 3, 4], [0.5, 1])
    [2.5, 4.0]

    With `tolerance`, it reads any iterable once, in bounded memory, and the result lies between
    the exact quantiles for `q - tolerance` and `q + tolerance`.
    """
    options = Options(**how)
    quantiles.checked_fractions(q)
    if tolerance is not None:
        return quantiles.like(xs, _approximate(xs, q, tolerance, options))
    values = quantiles.numbers_of(xs)
    runs.current().count(len(values))
    if len(values) < _FEWEST_TO_SAMPLE or not is_native(values.dtype):
        return quantiles.like(xs, quantiles.of_sorted(np.sort(values), q))
    lookup = functools.partial(_values_at, values, options.threads)
    return quantiles.like(xs, quantiles.interpolate(len(values), q, lookup))


def _values_at(values: NDArray[Any], threads: Threads, ranks: NDArray[np.int64]) -> NDArray[Any]:
    found = _select(values, ranks.tolist(), threads) if len(ranks) else values[:0]
    if found is not None:
        return found
    ordered = stable_sort(values, False, threads)
    return ordered[np.full_like(ranks, -1) if quantiles.ends_in_nan(ordered) else ranks]


def _select(values: NDArray[Any], ranks: list[int], threads: Threads) -> NDArray[Any] | None:
    """None if the ranks are so many that a sort is quicker, or if the sample misled."""
    dtype = values.dtype.newbyteorder("=")
    # NaT has the least code, so the first rank shows whether there is one.
    wanted = sorted({*ranks, 0} if dtype.kind in "mM" else {*ranks})
    spans = _spans_around(values, wanted) if len(wanted) <= 2 * _MOST_BRACKETS + 1 else None
    if spans is None:
        return None
    is_ready = values.flags.c_contiguous and values.dtype == dtype != np.float16
    brackets = Brackets(spans, [values] if is_ready else _pieces(values), threads)
    if brackets.has_nan:
        return np.full(len(ranks), np.nan, dtype)
    codes = {rank: brackets.code_at(rank) for rank in wanted}
    if None in codes.values():
        return None
    if dtype.kind in "mM" and codes[0] == _LEAST_CODE:
        return np.full(len(ranks), "NaT", dtype)
    return decode(np.array([codes[rank] for rank in ranks], np.int64), dtype)


def _spans_around(values: NDArray[Any], ranks: list[int]) -> list[tuple[int, int, int]] | None:
    """Pairs of codes that very probably enclose the ranks, each with room for what lies between."""
    n = len(values)
    stride = round(2 * n ** (1 / 3))
    size = n // stride
    # One item from each stride, at an offset that follows no period that the data might have.
    offsets = (np.arange(size) ** 2 * 0.6180339887498949).astype(np.int64) % stride
    sample = np.sort(encode(values[np.arange(size) * stride + offsets]))
    margin = math.ceil(_MARGIN * math.sqrt(size))
    windows: list[list[int]] = []
    for place in (rank * size // n for rank in ranks):
        if windows and place - margin <= windows[-1][1]:
            windows[-1][1] = place + margin
        else:
            windows.append([place - margin, place + margin])
    if sum(last - first for first, last in windows) > size // 3:
        return None
    return [
        (
            int(sample[first]) if first >= 0 else _LEAST_CODE,
            int(sample[last]) if last < size else _GREATEST_CODE,
            (last - first + margin) * stride,
        )
        for first, last in windows
    ]


def _approximate(xs: Any, q: Any, tolerance: float, options: Options) -> Any:
    from pymr._ordering.sketch import Sketch

    total, threads = Sketch.of([], tolerance), options.threads
    if options.is_cluster:
        from pymr._driver import tree
        from pymr._ops.distributed_folds import Sketching

        parts = tree.fold(Sketching(tolerance), (xs,), options)
        return functools.reduce(Sketch.merge, parts, total).quantile(q)
    sketch = functools.partial(Sketch.of, tolerance=tolerance)
    if wants_array(xs):
        pieces, at_once = _pieces(quantiles.numbers_of(xs)), threads.count * 8
    else:
        pieces, at_once = _read_pieces(xs), 1
    # A piece must outweigh the sketch, or merging would take most of the time.
    pieces = _joined(pieces, math.ceil(min(64 / tolerance / _PIECE, 2**40)))
    while batch := list(itertools.islice(pieces, at_once)):
        total = functools.reduce(Sketch.merge, on_threads(sketch, batch, threads), total)
    return total.quantile(q)


def _joined(pieces: Iterator[NDArray[Any]], count: int) -> Iterator[NDArray[Any]]:
    while group := list(itertools.islice(pieces, count)):
        yield group[0] if len(group) == 1 else np.concatenate(group)


def _pieces(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (values[begin : begin + _PIECE] for begin in range(0, len(values), _PIECE))


def _read_pieces(xs: Any) -> Iterator[NDArray[Any]]:
    """Of a fixed size, so that the answer does not depend on how fast the items come."""
    source = opener((present(xs, ("quantile",)),), is_lazy=True)()
    if isinstance(source, Stream):
        if source.holds_iterators:
            raise TypeError("quantile needs real numbers, but the first item holds an iterator")
        source.allow_reading_ahead()
    parts, held, log = [], 0, runs.current()
    while len(chunk := source.peek().first(_PIECE - held)):
        parts.append(quantiles.numbers_of(chunk.trimmed().columns[0], chunk.position(0)))
        source.advance(len(chunk))
        held += len(chunk)
        log.count(len(chunk))
        if held == _PIECE:
            yield np.concatenate(parts)
            parts, held = [], 0
    if source.failure:
        raise source.failure
    if parts:
        yield np.concatenate(parts)
