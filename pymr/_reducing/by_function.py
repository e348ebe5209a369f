"""Folds values with the user's own function: in native code where it compiles."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.errors import without_position
from pymr._base.runs import RunLog
from pymr._columns.access import as_array, iterate, pick
from pymr._columns.packing import joined
from pymr._driver import loop
from pymr._driver.merging import Fold
from pymr._io.chunks import Chunk
from pymr._io.dataset import Use
from pymr._io.source import Source
from pymr._jobs.history import composed
from pymr._jobs.job import Job
from pymr._jobs.options import Options
from pymr._native import columns
from pymr._plan.binding import bind
from pymr._reducing.reducers import Reducer
from pymr._reducing.runs import Runs
from pymr._reducing.summary import KEPT, ORDER, Items
from pymr._reducing.ungrouped import ValuesJob

Op = Callable[[Any, Any], Any]

# With fewer items than this, a fold is not worth handing to the driver.
_SHORTEST_NATIVE_RUN = 2000
_SEGMENTS_PER_WORKER = 16


class Accumulating(Fold[Any]):
    """`functools.reduce`. The total is a list, which is empty until it has had a value."""

    merges_anywhere = False

    def __init__(
        self, op: Op, f: Any, where: Any, before: list[Any], associative: bool, options: Options
    ) -> None:
        self.job = ValuesJob(f, where, options.threads)
        self._before = before
        self._fold = functools.partial(_fold, op, associative=associative, options=options)

    def start(self, is_from_the_start: bool) -> list[Any]:
        return self._before

    def merge(self, total: list[Any], later: Items, is_from_the_start: bool) -> list[Any]:
        return [self._fold(total, later)] if len(later) else total

    def answer(self, total: list[Any], xs: Any) -> Any:
        if not total:
            raise TypeError("reduce() of empty iterable with no initial value")
        return total[0]


def may_draw(op: Op) -> bool:
    """Whether it reaches a random generator, so that it matters when it is called."""
    from pymr._plan.footprint import Footprint

    return bool(Footprint(op).generators)


def as_reducer(op: Op, options: Options) -> Reducer:
    """For groups whose values are all in memory."""

    def of_groups(runs: Runs) -> list[Any]:
        return fold_segments(op, runs.values, runs.offsets, options)

    return Reducer(KEPT | ORDER, None, of_groups, Use.ITEM)


def _fold(op: Op, before: list[Any], items: Items, associative: bool, options: Options) -> Any:
    """`functools.reduce` over `before`, which is empty or holds the total so far, and `items`."""
    items = _as_numbers(items)
    if associative and options.workers > 1 and len(items) >= 4:
        count = min(len(items) // 2, _SEGMENTS_PER_WORKER * options.workers)
        bounds = np.arange(count + 1) * len(items) // count
        return functools.reduce(op, before + fold_segments(op, items, bounds, options))
    if isinstance(items, np.ndarray):
        first = before or items[:1].tolist()
        chunk = Chunk.whole((first, [0 if before else 1], [len(items)]))
        job = _job(op, items)
        if len(items) >= _SHORTEST_NATIVE_RUN and _has_compiled_loop(job, chunk, options):
            return _run(job, chunk, options)[0]
    rest = iterate(items, 0, len(items))
    return functools.reduce(op, rest, *before)


def fold_segments(op: Op, items: Items, bounds: NDArray[np.intp], options: Options) -> list[Any]:
    """Each segment's own fold, from left to right. No segment is empty."""
    items = _as_numbers(items)
    starts = bounds[:-1].astype(np.intp, copy=False)
    return _run(
        _job(op, items), Chunk.whole((pick(items, starts), starts + 1, bounds[1:])), options
    )


def _as_numbers(items: Items) -> Items:
    if isinstance(items, np.ndarray):
        return columns.typed(items)[0]
    if len(items) < _SHORTEST_NATIVE_RUN or type(items[0]) not in (int, float):
        return items
    array = as_array(items, np.dtype(type(items[0])))
    return items if array is None else array


def _job(op: Op, items: Items) -> Job:
    # A memoryview gives Python numbers, in the interpreter and in compiled code alike.
    # It cannot read a dtype that names its byte order, even this machine's.
    values = (
        items.view(items.dtype.char).data.toreadonly() if isinstance(items, np.ndarray) else items
    )

    def fold_segment(total: Any, start: int, stop: int) -> Any:
        for index in range(start, stop):
            total = op(total, values[index])
        return total

    return Job(composed(fold_segment, op))


def _has_compiled_loop(job: Job, chunk: Chunk, options: Options) -> bool:
    bound = None if options.engine == "serial" else bind(job, chunk)
    return bound is not None and bound.program.has_loops


def _run(job: Job, chunk: Chunk, options: Options) -> list[Any]:
    # One segment gains nothing from a named engine's workers.
    engine = options.engine if len(chunk) > 1 and options.engine != "native" else "auto"
    quiet = Options(options.given_workers, engine=engine)
    try:
        return joined(
            [outcome.results for outcome in loop.run(job, Source(chunk), quiet, RunLog())]
        )
    except Exception as error:
        without_position(error)
        raise
