"""Runs a kernel, and has the interpreter repair the items that bail out, in index order."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pymr._job import Job, Outcome
from pymr._plan.planner import Planner
from pymr._sources.chunks import Chunk

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel

# While the kernel runs, the caller repairs at most this many items at a time.
_REPAIRS_AT_ONCE = 4096


class CompiledRun:
    """Repairs start while the kernel is still running.

    Otherwise an item that should raise would wait for a later one that never ends.
    """

    def __init__(
        self,
        planner: Planner,
        bound: "BoundKernel",
        chunk: Chunk,
        repair: Callable[[Job, Chunk, Planner, object], Outcome],
        report: Callable[[int], object],
    ) -> None:
        self._planner = planner
        self._bound = bound
        self._chunk = chunk
        self._repair = repair
        self._report = report
        self._batch = bound.batch(chunk)
        # The items below `_settled` have their results; the kernel is past those below `_finished`.
        self._settled = self._finished = self._reported = 0
        self._interpreted = self._failed = 0
        self._error: BaseException | None = None
        self._is_cut_short = False
        self._end: int | None = None

    def outcome(self) -> Outcome:
        batch = self._batch
        if batch.run(self._planner.options.team, self._poll):
            if batch.has_bailed:
                stop = self._needed(len(batch))
                self._settle(batch.bailed(self._settled, stop), stop)
            else:
                self._settled = len(batch)
        if self._settled < len(batch):
            batch.truncate(self._settled)
        self._report(self._settled - self._reported)
        outcome = self._planner.job.finish(Outcome(self._chunk, self._settled, batch, self._error))
        outcome.native = min(outcome.done, self._settled - self._interpreted)
        outcome.failed = self._failed
        return outcome

    def _poll(self) -> bool:
        self._finished = self._batch.first_pending(self._finished)
        stop = self._needed(self._finished)
        indices = self._batch.bailed(self._settled, stop, _REPAIRS_AT_ONCE)
        if len(indices):
            self._settle(indices, int(indices[-1]) + 1)
        else:
            self._settled = stop
        self._report(self._settled - self._reported)
        self._reported = self._settled
        may_continue = self._planner.job.may_continue
        is_over = self._is_cut_short or self._settled == self._end
        return is_over or (may_continue is not None and not may_continue())

    def _needed(self, stop: int) -> int:
        """`stop`, or less if a result before it ends the job."""
        if self._end is None and self._planner.job.ends_at_truth:
            first = self._batch.first_true(self._settled, stop)
            self._end = first + 1 if first < stop else None
        return stop if self._end is None else self._end

    def _job(self) -> Job:
        job = self._planner.job.for_repairs()
        if not self._bound.program.is_pure:
            # An item may change a global that the kernel has built in, and spoil later results.
            outer, is_current = job.may_continue, self._bound.is_current
            job.may_continue = (lambda: outer() and is_current()) if outer else is_current
        return job

    def _settle(self, indices: NDArray[np.intp], stop: int) -> None:
        items = self._chunk.selected(indices)
        repaired = self._repair(self._job(), items, self._planner, self._bound.kernel)
        done = repaired.done
        self._batch.patch(indices, repaired.results)
        self._error = repaired.error
        self._interpreted += done - repaired.native
        self._failed += repaired.failed
        is_spoiled = not self._bound.program.is_pure and not self._bound.is_current()
        self._is_cut_short = is_spoiled or self._error is not None
        if is_spoiled and done and self._error is None:
            self._settled = int(indices[done - 1]) + 1
        else:
            self._settled = int(indices[done]) if done < len(indices) else stop
