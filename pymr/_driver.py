"""The only scheduling loop: it takes items in order, and stops at the first error."""

import copy
import math
from collections.abc import Iterator
from time import perf_counter
from typing import TYPE_CHECKING, Any

from pymr._job import Job, Outcome, note_position
from pymr._options import Options
from pymr._packing import joined
from pymr._plan import Planner, Step
from pymr._sources.chunks import Chunk

if TYPE_CHECKING:
    from pymr._compiler.kernel import BoundKernel

# While a kernel runs, the caller spends at most this long at a time on items that bailed out.
_REPAIR_SECONDS = 0.002
_REPAIRS_AT_ONCE = 4096


def run(job: Job, chunk: Chunk, options: Options) -> list[Any]:
    """The results of every item, in parts."""
    parts = []
    done = 0
    for outcome in drive(Planner(job, options), chunk):
        done += outcome.done
        if outcome.error is not None:
            raise note_position(outcome.error, chunk.position(done))
        parts.append(outcome.results)
    return parts


def drive(planner: Planner, rest: Chunk) -> Iterator[Outcome]:
    """Errors are yielded, since a generator cannot raise the user's StopIteration."""
    job = planner.job
    is_snapshot = False
    while len(rest) and (job.may_continue is None or job.may_continue()):
        step = planner.next_step(rest)
        if not is_snapshot and planner.may_change_input(step):
            rest, is_snapshot = rest.snapshot(), True
        started = perf_counter()
        outcome = _take_step(job, step, rest, planner.options)
        planner.observe(step, outcome.done, perf_counter() - started)
        yield outcome
        if outcome.error is not None or outcome.done == len(rest):
            return
        rest = rest.after(outcome.done)


def _take_step(job: Job, step: Step, chunk: Chunk, options: Options) -> Outcome:
    if step.kernel:
        return _CompiledRun(job, step.kernel, chunk, options).outcome()
    if step.trial:
        with step.trial:
            return job.interpret(chunk)
    return job.interpret(chunk, step.seconds)


class _CompiledRun:
    """Runs a kernel, and has the interpreter repair the items that bail out, in index order.

    Repairs start while the kernel is still running: otherwise an item that should raise would wait
    for a later one that never ends.
    """

    def __init__(self, job: Job, bound: "BoundKernel", chunk: Chunk, options: Options) -> None:
        self._job = job
        self._bound = bound
        self._chunk = chunk
        self._options = options
        self._batch = bound.batch(chunk)
        # The items below this index have their results.
        self._settled = 0
        self._error: Exception | None = None
        self._is_cut_short = False

    def outcome(self) -> Outcome:
        batch = self._batch
        if batch.run(self._options.team, self._repair_some):
            if not batch.has_bailed:
                return Outcome(len(batch), batch)
            self._repair(len(batch), math.inf)
        batch.truncate(self._settled)
        return Outcome(self._settled, batch, self._error)

    def _repair_some(self) -> bool:
        self._repair(self._batch.first_pending(self._settled), _REPAIR_SECONDS)
        return self._is_cut_short

    def _repair(self, stop: int, seconds: float) -> None:
        indices = self._batch.bailed(self._settled, stop)
        if len(indices) > _REPAIRS_AT_ONCE and seconds < math.inf:
            indices, stop = indices[:_REPAIRS_AT_ONCE], int(indices[_REPAIRS_AT_ONCE])
        if not len(indices):
            self._settled = stop
            return
        job = copy.copy(self._job)
        if not self._bound.program.is_pure:
            # An item may change a global that the kernel has built in, and so spoil later results.
            job.may_continue = self._bound.is_current
        items = self._chunk.selected(indices)
        if seconds < math.inf:
            outcomes = [job.interpret(items, seconds)]
        else:
            outcomes = list(drive(Planner(job, self._options, may_compile=False), items))
        results = joined([outcome.results for outcome in outcomes])
        self._batch.patch(indices, results)
        self._error = outcomes[-1].error if outcomes else None

        is_spoiled = job.may_continue is not None and not job.may_continue()
        self._is_cut_short = is_spoiled or self._error is not None
        if is_spoiled and self._error is None:
            self._settled = int(indices[len(results) - 1]) + 1 if results else int(indices[0])
        else:
            self._settled = int(indices[len(results)]) if len(results) < len(indices) else stop
