"""Jobs that turn a chunk into a run of values to fold, after `where` and `map`."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.errors import EarlyStop
from pymr._columns.access import as_array, iterate
from pymr._columns.packing import as_list
from pymr._io.chunks import Chunk
from pymr._jobs.history import composed
from pymr._jobs.job import Job, Outcome
from pymr._jobs.ufuncs import UfuncJob, is_blockwise
from pymr._native import columns
from pymr._native.cores import worker_share
from pymr._native.pool import Threads
from pymr._reducing.summary import Items, Summary, picked

# The items converted at a time, where they are not an array already.
_BLOCK = 1 << 15
_RANGE_BLOCK = 1 << 18


class Skipped:
    """The result for an item that `where` turns down. As a class, it pickles as itself."""


def fuse(f: Callable[[Any], Any] | None, where: Callable[[Any], Any]) -> Callable[[Any], Any]:
    skipped = Skipped
    if f is None:
        return composed(lambda x: x if where(x) else skipped, where)  # type: ignore[no-any-return]
    return composed(lambda x: f(x) if where(x) else skipped, f, where)  # type: ignore[no-any-return]


def _itself(item: Any) -> Any:
    return item


def _unless(truth: bool, value: Any) -> Any:
    if value is not Skipped and bool(value) is truth:
        raise EarlyStop
    return value


class RunJob(Job):
    """Its results are a list or an array of values or, with `wanted`, their `Summary`."""

    window = (1 << 19, 1 << 19)

    def __init__(self, f: Any, where: Any, wanted: int | None, threads: Threads) -> None:
        super().__init__(fuse(f, where) if where else f or _itself)
        self._is_fused = where is not None
        self._wanted = wanted
        self._threads = threads
        self._ufunc = None
        if wanted is not None and where is None and is_blockwise(f):
            self._ufunc = UfuncJob(f, False, None)
            self.is_vectorized = self.is_thread_safe = True
        if f is None and where is None:
            self.is_vectorized = self.is_thread_safe = True
            self.is_worth_moving = False

    def stop_at(self, truth: bool) -> None:
        """End with `EarlyStop` at the first such value, where a later item could have an effect."""
        if self.record.reads_outside and not self.is_vectorized:
            self.convert = functools.partial(_unless, truth)

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        if self.f is _itself and chunk.is_loaded:
            items = _first_items(chunk)
            return self._reduced(Outcome(chunk, len(items), None), items)
        if self._ufunc and chunk.is_loaded:
            return self.finish(self._ufunc.interpret(chunk.first(_RANGE_BLOCK), seconds))
        return self.finish(super().interpret(chunk, seconds, credit))

    def finish(self, outcome: Outcome) -> Outcome:
        part = outcome.results
        if not isinstance(part, list):
            if masked := self._is_fused and part.numbers_except(Skipped):
                return self._reduced(outcome, *masked)
            array = part.uniform()
            # A function must be given NumPy's scalars as they are.
            is_plain = self._wanted is not None or not part.holds_numpy_scalars
            if is_plain and array is not None and array.ndim == 1 and columns.is_typed(array.dtype):
                return self._reduced(outcome, array)
        values = as_list(part)
        if self._is_fused:
            values = [value for value in values if value is not Skipped]
        return self._reduced(outcome, values)

    def _reduced(
        self, outcome: Outcome, items: Items, mask: NDArray[np.bool_] | None = None
    ) -> Outcome:
        if self._wanted is None:
            outcome.results = picked(items, mask)
            return outcome
        share = worker_share.get()
        threads = Threads(min(share, self._threads.count)) if share else self._threads
        try:
            outcome.results = Summary.of(items, self._wanted, threads, mask)
        except Exception as error:
            outcome.results, outcome.error = Summary(self._wanted), error
        return outcome


def _first_items(chunk: Chunk) -> Items:
    column = chunk.columns[0]
    if isinstance(column, np.ndarray) and column.ndim == 1 and columns.is_typed(column.dtype):
        # One that the core cannot read in place is copied, so it goes a block at a time.
        is_ready = column.flags.c_contiguous and column.dtype.isnative and column.dtype.char != "e"
        return column[chunk.start : chunk.stop if is_ready else chunk.first(_RANGE_BLOCK).stop]
    if isinstance(column, range):
        span = column[chunk.start : chunk.first(_RANGE_BLOCK).stop]
        numbers = as_array(span, np.dtype(int))
        return list(span) if numbers is None else numbers
    stop = chunk.first(_BLOCK).stop
    if isinstance(column, list):
        return column[chunk.start : stop]
    return list(iterate(column[chunk.start : stop], 0, stop - chunk.start))
