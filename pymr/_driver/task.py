"""What a worker does with a chunk."""

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

from pymr._base.runs import RunLog
from pymr._columns.packing import portable
from pymr._driver.compiled import CompiledStep
from pymr._driver.interpreting import interpreted
from pymr._driver.progress import Report
from pymr._driver.repairs import Repair
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._plan.planner import Planner
from pymr._plan.step import Interpret, RunKernel

if TYPE_CHECKING:
    from pymr._jobs.attempts import Witness


class StepTask:
    """One step of a job, in a worker. Where a chunk runs has no bearing on how it is computed."""

    def __init__(
        self, job: Job, threads: int, may_compile: bool, is_saved: bool, repair: Repair
    ) -> None:
        self.job = job
        self._repair = repair
        # If so, even a kernel must keep to its time.
        self._is_saved = is_saved
        self._options = Options(workers=threads)
        self._may_compile = may_compile

    def __call__(
        self,
        chunk: Chunk,
        seconds: float,
        may_continue: Callable[[], bool] | None,
        witness: "Witness | None",
    ) -> Outcome:
        job = self.job
        if may_continue:
            job = job.varied(
                may_continue=may_continue, witness=None if job.is_vectorized else witness
            )
        source = Source(chunk)
        # The caller has seen to that.
        source.is_detached = True
        planner = Planner(
            job,
            source,
            self._options,
            RunLog(),
            may_compile=self._may_compile and not (witness and witness.is_careful),
            may_leave=False,
            is_in_a_worker=True,
            first_slice=seconds,
        )
        while isinstance(step := planner.next_step(chunk), Interpret):
            outcome = interpreted(planner, step, chunk, int)
            if outcome.done or not (step.watchdog and step.watchdog.has_abandoned):
                break
        else:
            assert isinstance(step, RunKernel)
            report: Report = int
            if self._is_saved:
                limit = _TimeLimit(seconds, may_continue)
                planner.job, report = job.as_long_as(limit.may_continue), limit.report
            compiled = CompiledStep(planner, step, self._repair, report)
            (outcome,) = compiled.outcomes(chunk, in_batches=False)
        outcome.results = portable(outcome.results)
        return outcome


class _TimeLimit:
    """Ends a kernel's chunk when its time is up, provided that it has finished an item."""

    def __init__(self, seconds: float, outer: Callable[[], bool] | None) -> None:
        self._deadline = perf_counter() + seconds
        self._outer = outer
        self._done = 0

    def report(self, items: int) -> None:
        self._done += items

    def may_continue(self) -> bool:
        is_over = self._done > 0 and perf_counter() > self._deadline
        return not is_over and (self._outer is None or self._outer())
