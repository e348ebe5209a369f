"""The fold of named reducers with no keys, and the job that gives it values."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.errors import EarlyStop
from pymr._columns.access import as_array, iterate
from pymr._columns.containers import ready_column
from pymr._columns.missing import Nullable, split_missing
from pymr._columns.packing import as_list
from pymr._driver.merging import Fold
from pymr._io.chunks import Chunk
from pymr._io.dataset import Use
from pymr._jobs.history import composed, record_for
from pymr._jobs.job import Job, Outcome, stop_if_true
from pymr._jobs.ufuncs import UfuncJob, is_blockwise
from pymr._native import columns
from pymr._native.cores import worker_share
from pymr._native.pool import Threads
from pymr._reducing.reducers import Reducers
from pymr._reducing.summary import Items, Summary, picked

# The items converted at a time, where they are not an array already.
_BLOCK = 1 << 15
_RANGE_BLOCK = 1 << 18
_WINDOW = 1 << 19


class Skipped:
    """The result for an item that `where` turns down. As a class, it pickles as itself."""


def fuse(f: Callable[[Any], Any] | None, where: Callable[[Any], Any]) -> Callable[[Any], Any]:
    skipped = Skipped
    if f is None:
        return composed(lambda x: x if where(x) else skipped, where)  # type: ignore[no-any-return]
    return composed(lambda x: f(x) if where(x) else skipped, f, where)  # type: ignore[no-any-return]


def _itself(item: Any) -> Any:
    return item


def _deciding(f: Callable[[Any], Any], truth: bool) -> Callable[[Any], bool]:
    """Whether an item's value has that truth."""
    skipped = Skipped
    return composed(lambda x: (value := f(x)) is not skipped and bool(value) is truth, f)  # type: ignore[no-any-return]


class Summarizing(Fold[Summary]):
    """`before` is empty, or holds the initial value."""

    def __init__(self, reducers: Reducers, f: Any, where: Any, before: list[Any], threads: Threads):
        self._reducers = reducers
        self._before = before
        self._threads = threads
        self.may_stop_early = reducers.stop_early
        self.merges_anywhere = not reducers.stop_early
        self.uses = (reducers.use if f is where is None else Use.ITEM,)
        self.job = ValuesJob(f, where, threads, reducers)
        if before:
            reducers.check_takes_initial()

    def start(self, is_from_the_start: bool) -> Summary:
        total = Summary(self._reducers.needs, self._threads)
        if is_from_the_start and self._before:
            total.merge(Summary.of(self._before, total.wanted), True)
        return total

    def part_of(self, outcome: Outcome) -> Summary | None:
        if isinstance(outcome.error, EarlyStop):
            return Summary.of(["any" in self._reducers.names], self._reducers.needs)
        return super().part_of(outcome)

    def merge(self, total: Summary, later: Summary, is_from_the_start: bool) -> Summary:
        total.merge(later, is_from_the_start)
        return total

    def is_decided(self, total: Summary) -> bool:
        has = {"any": total.nonzero > 0, "all": total.nonzero < total.size}
        return self.may_stop_early and all(has[name] for name in self._reducers.names)

    def answer(self, total: Summary, xs: Any) -> Any:
        if not total.size and self.job.is_vectorized:
            items = ready_column(split_missing(xs)[0])
            total.has_floats = isinstance(items, np.ndarray) and items.dtype.kind == "f"
        return self._reducers.answer(total)


class ValuesJob(Job):
    """Its results are a list or an array of values or, with `reducers`, their `Summary`."""

    def __init__(self, f: Any, where: Any, threads: Threads, reducers: Reducers | None = None):
        is_ufunc = reducers is not None and where is None and is_blockwise(f)
        self.is_worth_moving = not (f is None and where is None)
        self.is_vectorized = is_ufunc or not self.is_worth_moving
        self.window = (128 if reducers and reducers.stop_early else _WINDOW, _WINDOW)
        self._is_fused = where is not None
        self._wanted = reducers.needs if reducers else None
        self._threads = threads
        f, convert = fuse(f, where) if where else f or _itself, None
        is_one_test = reducers and reducers.stop_early and len(set(reducers.names)) == 1
        # A later item could have an effect, so the deciding one ends the job.
        if reducers and is_one_test and not self.is_vectorized and record_for(f).reads_outside:
            self.ends_at_truth, self._deciding_truth = True, "any" in reducers.names
            f, convert = _deciding(f, self._deciding_truth), stop_if_true
        super().__init__(f, convert=convert)

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        if self.f is _itself and chunk.is_loaded:
            count, items = _first_items(chunk, only_counts=self._wanted == 0)
            return self._reduced(Outcome(chunk, count, None), items)
        if self.is_vectorized and chunk.is_loaded:
            blockwise = UfuncJob(self.f, self.policy)
            return self.finish(blockwise.interpret(chunk.first(_RANGE_BLOCK), seconds))
        return self.finish(super().interpret(chunk, seconds, credit))

    def finish(self, outcome: Outcome) -> Outcome:
        part = outcome.results
        if self.ends_at_truth:
            first = outcome.done if isinstance(part, list) else part.first_true(0, outcome.done)
            if first < outcome.done:
                outcome.done, outcome.error, outcome.native = first, EarlyStop(), 0
            return self._reduced(outcome, [not self._deciding_truth])
        self._leave_out_skipped(outcome)
        if not isinstance(part, list):
            if masked := self._is_fused and part.numbers_except(Skipped):
                return self._reduced(outcome, *masked)
            array = part.uniform()
            # A function must be given NumPy's scalars as they are.
            is_plain = self._wanted is not None or not part.holds_numpy_scalars
            if is_plain and array is not None and _is_numbers(array):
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


def _first_items(chunk: Chunk, only_counts: bool) -> tuple[int, Any]:
    """How many items are taken, and the values of those that are not missing."""
    column: Any = chunk.columns[0]
    if isinstance(column, Nullable):
        values = chunk.trimmed().columns[0].values  # type: ignore[union-attr]
        return len(chunk), values if _is_numbers(values) else list(iterate(values, 0, len(values)))
    if only_counts:
        return len(chunk), range(len(chunk))
    if _is_numbers(column):
        # One that the core cannot read in place is copied, so it goes a block at a time.
        is_ready = column.flags.c_contiguous and column.dtype.isnative and column.dtype.char != "e"
        items = column[chunk.start : chunk.stop if is_ready else chunk.first(_RANGE_BLOCK).stop]
    elif isinstance(column, range):
        span = column[chunk.start : chunk.first(_RANGE_BLOCK).stop]
        items = list(span) if (numbers := as_array(span, np.dtype(int))) is None else numbers
    else:
        items = column[chunk.start : chunk.first(_BLOCK).stop]
        items = items if type(items) is list else list(iterate(items, 0, len(items)))
    return len(items), items


def _is_numbers(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.ndim == 1 and columns.is_typed(column.dtype)
