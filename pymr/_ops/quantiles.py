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
from pymr._base.threads import in_order
from pymr._columns.containers import container_of, present
from pymr._columns.reals import answer_for, numbers_of
from pymr._io.opening import opener
from pymr._io.stream import Stream
from pymr._jobs.arguments import checked_fractions
from pymr._jobs.options import How, Options
from pymr._ordering import quantiles

_PIECE = 1 << 18  # items converted or sketched at once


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
    checked_fractions(q)
    if tolerance is not None:
        return answer_for(xs, _approximate(xs, q, tolerance, options))
    values = numbers_of(xs)
    runs.current().count(len(values))
    return answer_for(xs, quantiles.exact(values, q, options.threads))


def _approximate(xs: Any, q: Any, tolerance: float, options: Options) -> Any:
    from pymr._ordering.sketch import Sketch

    total, threads = Sketch.of([], tolerance), options.threads
    if options.is_cluster:
        from pymr._driver import tree
        from pymr._ops.distributed_folds import Sketching

        parts = tree.fold(Sketching(tolerance), (xs,), options)
        return functools.reduce(Sketch.merge, parts, total).quantile(q)
    sketch = functools.partial(Sketch.of, tolerance=tolerance)
    if container_of(xs):
        pieces, at_once = _pieces(numbers_of(xs)), threads.count * 8
    else:
        pieces, at_once = _read_pieces(xs), 1
    # A piece must outweigh the sketch, or merging would take most of the time.
    pieces = _joined(pieces, math.ceil(min(64 / tolerance / _PIECE, 2**40)))
    while batch := list(itertools.islice(pieces, at_once)):
        total = functools.reduce(Sketch.merge, in_order(sketch, batch, threads.count), total)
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
        parts.append(numbers_of(chunk.trimmed().columns[0], chunk.position(0)))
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
