"""The one step of a job that needs no plan. It may turn out to leave some items, or all."""

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

from pymr._base.runs import RunLog
from pymr._driver.detaching import detached
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._native.pool import Threads
from pymr._plan import brevity
from pymr._plan.advice import TOO_SHORT
from pymr._plan.planner import FIRST_SLICE

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel

# Given a chunk, and the seconds and the credit of `Job.interpret`.
Interpreter = Callable[[Chunk, float, float], Outcome]

# A sleeping thread would wake too late to help.
_TOO_SHORT_TO_SHARE = 100e-6
_ALONE = Threads(1)


def at_once(
    job: Job,
    source: Source,
    options: Options,
    log: RunLog,
    interpret: Interpreter,
    is_awaited: bool,
) -> Outcome | None:
    if not brevity.may_go_unplanned(job, source, options):
        return None
    if brevity.is_brief_to_interpret(job, len(source.rest), is_awaited):
        return _interpreted(job, source, log, interpret)
    bound = None if is_awaited else brevity.brief_kernel(job, source)
    return _compiled(job, source.rest, options, bound) if bound else None


def _interpreted(job: Job, source: Source, log: RunLog, interpret: Interpreter) -> Outcome:
    chunk, started = detached(job, source, source.rest), perf_counter()
    outcome = interpret(chunk, FIRST_SLICE, 0.0)
    seconds = perf_counter() - started
    log.seconds_interpreted += seconds
    log.not_parallel = TOO_SHORT if job.is_worth_moving else ""
    brevity.note_cost(job.record, outcome, seconds)
    return outcome


def _compiled(job: Job, chunk: Chunk, options: Options, bound: "BoundKernel") -> Outcome | None:
    """All or nothing: the batch is dropped if an item bails out, or if it lasts until a poll."""
    record, count = job.record, len(chunk)
    proven, record.proven = record.proven, None
    is_short = proven and proven.seconds_per_item * count < _TOO_SHORT_TO_SHARE
    try:
        batch, started = bound.batch(chunk), perf_counter()
        if not batch.run(_ALONE if is_short else options.threads, lambda: True, chunk, max):
            return None
        seconds = perf_counter() - started
        if job.tests_truth:
            batch.hand_back_unclear_truths(0, count)
        # A log that has filled up leaves items pending.
        if batch.has_bailed or (batch.log and batch.first_pending(0) < count):
            return None
        record.proven = brevity.Proven(bound.kernel, seconds / count)
        outcome = job.finish(Outcome(chunk, count, batch))
        outcome.native = outcome.done
        return outcome
    finally:
        bound.release()
