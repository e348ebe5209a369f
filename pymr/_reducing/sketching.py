"""The fold of approximate quantiles."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.threads import in_order
from pymr._columns.missing import Nullable, present_values
from pymr._columns.reals import numbers_of
from pymr._driver.merging import Fold
from pymr._io.chunks import Chunk
from pymr._io.dataset import Dataset, Use
from pymr._io.source import Source
from pymr._jobs.job import Job, Outcome
from pymr._native.pool import Threads
from pymr._ordering.sketch import Sketch

_PIECE = 1 << 18

# A sketch, and the numbers that follow what it has taken in.
Part = tuple[Sketch, list[NDArray[Any]]]


class Sketching(Fold[Part]):
    """It sketches pieces of one size, so that the answer does not depend on how the items come."""

    uses = (Use.NUMBER,)

    def __init__(self, tolerance: float, threads: Threads) -> None:
        self._nothing = Sketch.of([], tolerance)
        self.job = _NumbersJob(self._nothing)
        self._threads = threads
        # A piece must outweigh the sketch, or merging would take most of the time.
        self._size = _PIECE * math.ceil(min(64 / tolerance / _PIECE, 2**40))

    def start(self, is_from_the_start: bool) -> Part:
        return self._nothing, []

    def merge(self, total: Part, later: Part, is_from_the_start: bool) -> Part:
        sketch, waiting = total[0].merge(later[0]), total[1] + later[1]
        if (count := sum(map(len, waiting))) < self._size:
            return sketch, waiting
        return self._sketched(sketch, waiting, count - count % self._size)

    def packed(self, total: Part, is_from_the_start: bool) -> Part:
        return self._sketched(*total, sum(map(len, total[1]))) if total[1] else total

    def _sketched(self, sketch: Sketch, waiting: list[NDArray[Any]], count: int) -> Part:
        values = np.concatenate(waiting) if len(waiting) > 1 else waiting[0]
        pieces = (values[begin : begin + self._size] for begin in range(0, count, self._size))
        of_piece = functools.partial(Sketch.of, tolerance=sketch.tolerance)
        sketches = in_order(of_piece, pieces, self._threads.count)
        rest = [values[count:]] if count < len(values) else []
        return functools.reduce(Sketch.merge, sketches, sketch), rest


class Flattened(Dataset):
    """An array from `numbers_of`, whose times stay in it."""

    def __init__(self, values: NDArray[Any]) -> None:
        self._values = values

    def open(self, others: Any, uses: Any, threads: int) -> Source:
        return Source(Chunk.whole((self._values,)))


class _NumbersJob(Job):
    is_vectorized = True
    is_worth_moving = False

    def __init__(self, nothing: Sketch) -> None:
        super().__init__(numbers_of)
        self._nothing = nothing

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        if not chunk.is_loaded:
            raise TypeError("quantile needs real numbers, but the first item holds an iterator")
        is_ready = isinstance(chunk.columns[0], np.ndarray | Nullable)
        chunk = (chunk if is_ready else chunk.first(_PIECE)).trimmed()
        values = numbers_of(present_values(chunk.columns[0]), chunk.position(0))
        return Outcome(chunk, len(chunk), (self._nothing, [values] if len(values) else []))
