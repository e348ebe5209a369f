"""Takes a job's items in order, a step at a time, and stops at the first error.

The planner chooses each step: interpret for a while, run a kernel, or hand the rest to workers,
which may give it back. Every step yields outcomes, and the planner is told what they cost.
"""

from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pymr._base import runs
from pymr._base.errors import EarlyStop, note_place, note_position
from pymr._base.runs import RunLog
from pymr._columns.packing import joined
from pymr._driver import progress
from pymr._driver.brief import Interpreter, at_once
from pymr._driver.compiled import CompiledStep
from pymr._driver.detaching import detached
from pymr._driver.interpreting import interpreted
from pymr._driver.progress import Report
from pymr._driver.task import StepTask
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._jobs import alarm
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._jobs.saving import Saving
from pymr._plan.planner import Planner
from pymr._plan.step import HandOver, Interpret, PassThrough, RunKernel, Speculate, ToWorkers

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import Kernel
    from pymr._driver.dispatch import Dispatch

# Errors are yielded, since a generator cannot raise the user's StopIteration.
Outcomes = Generator[Outcome, None, None]


class Consumer(NamedTuple):
    """Someone who wants each result as soon as it can be had."""

    wants_order: bool


def run(
    job: Job,
    source: Source,
    options: Options,
    log: RunLog | None = None,
    saving: Saving | None = None,
) -> list[Outcome]:
    """Every item's result, or the first error."""
    finished = list(outcomes(job, source, options, log=log, saving=saving))
    if finished and finished[-1].error is not None:
        raise finished.pop().error  # type: ignore[misc]
    return finished


def outcomes(
    job: Job,
    source: Source,
    options: Options,
    is_lazy: bool = False,
    log: RunLog | None = None,
    consumer: Consumer | None = None,
    in_turn: Interpreter | None = None,
    saving: Saving | None = None,
) -> Outcomes:
    """Without `log`, the job is the one that the call in progress is about."""
    log = log or runs.current()
    log.is_driven |= job.is_worth_moving

    def planned() -> Outcomes:
        is_awaited, ordered = consumer is not None, consumer is None or consumer.wants_order
        planner = Planner(job, source, options, log, is_lazy=is_lazy, is_awaited=is_awaited)
        planner.in_turn = in_turn
        if not saving:
            return (_with_progress if options.progress else drive)(planner, ordered)
        from pymr._driver.resuming import resumed

        return resumed(planner, saving, partial(drive, planner, ordered))

    def briefly_if_possible() -> Outcomes:
        interpret = in_turn or job.interpret
        if outcome := at_once(job, source, options, log, interpret, consumer is not None):
            _count(outcome, job, source, log)
            yield outcome
            is_done = outcome.done == len(source.rest) and not source.failure
            if is_done or outcome.error is not None:
                return
            source.advance(outcome.done)
        yield from planned()

    driven = planned() if saving else briefly_if_possible()
    return _with_places(driven, source) if source.knows_places else driven


def _with_places(driven: Outcomes, source: Source) -> Outcomes:
    with closing(driven):
        for outcome in driven:
            chunk = outcome.chunk
            if outcome.error is not None and outcome.done < len(chunk):
                note_place(outcome.error, source.place(chunk, outcome.done))
            yield outcome


def _with_progress(planner: Planner, ordered: bool) -> Outcomes:
    with progress.bar_for(planner.source) as report:
        yield from drive(planner, ordered, report)


def drive(planner: Planner, ordered: bool = True, report: Report = int) -> Outcomes:
    steps = _steps(planner, ordered, report)
    try:
        for outcome in steps:
            # Repairs are counted with the batch that they belong to.
            if not planner.tried:
                _count(outcome, planner.job, planner.source, planner.log)
            yield outcome
            if outcome.error is not None:
                break
    finally:
        steps.close()
    planner.report()


def _count(outcome: Outcome, job: Job, source: Source, log: RunLog) -> None:
    failures = outcome.failures
    log.count(outcome.done, outcome.native, len(failures.positions))
    if failures.positions and job.policy.skips and log.first_skipped is None:
        log.first_skipped = note_position(Exception(failures.first), failures.positions[0])
        if source.knows_places:
            (index,) = outcome.chunk.indices_of(failures.positions[:1]).tolist()
            note_place(log.first_skipped, source.place(outcome.chunk, index))
    if outcome.error is not None:
        is_an_items = outcome.done < len(outcome.chunk)
        log.count(is_an_items, failed=not isinstance(outcome.error, EarlyStop))


def _steps(planner: Planner, ordered: bool, report: Report) -> Outcomes:
    job, source = planner.job, planner.source
    while job.may_continue is None or job.may_continue():
        if passing := planner.before_reading():
            yield from _pass_through(planner, passing)
            continue
        if not len(chunk := source.peek()):
            break
        step = planner.next_step(chunk)
        if not (isinstance(step, RunKernel) and step.bound.program.is_pure):
            chunk = detached(job, source, chunk)
        if isinstance(step, Interpret):
            finished = [interpreted(planner, step, chunk, report)]
        elif isinstance(step, RunKernel):
            compiled = CompiledStep(planner, step, _repair, report)
            finished = compiled.outcomes(chunk, in_batches=not planner.is_lazy)
        else:
            if retreat := (yield from _dispatch(planner, step, report).outcomes(ordered)):
                planner.came_back(retreat)
            continue
        for outcome in finished:
            started = planner.clock.wall() if job.combines else 0.0
            yield outcome
            if job.combines and isinstance(step, RunKernel) and outcome.done:
                step.account.standing.note_merging(planner.clock.wall() - started, outcome.done)
            source.advance(outcome.done)
    if source.failure is not None:
        yield Outcome(Chunk.whole(([],)), 0, [], source.failure)


def _dispatch(planner: Planner, step: ToWorkers, report: Report) -> "Dispatch":
    placement = step.placement
    is_saved = bool(planner.checkpoint)
    task = StepTask(planner.job, placement.share(), placement.may_compile, is_saved, _repair)
    if isinstance(step, HandOver):
        from pymr._driver.dispatch import Dispatch

        return Dispatch(task, placement, planner, report)
    if isinstance(step, Speculate):
        from pymr._driver.speculation import SpeculativeDispatch

        return SpeculativeDispatch(task, placement, planner, report)
    from pymr._driver.sharing import SharedDispatch

    return SharedDispatch(task, placement, planner, report)


def _pass_through(planner: Planner, passing: PassThrough) -> Outcomes:
    """An outcome whose results are an iterator, which computes each as it is asked for."""
    stream, count = passing
    job, log, before = planner.job, planner.log, stream.items_read

    def on_error(error: Exception, position: int) -> Exception:
        log.count(0, failed=1)
        if job.policy.goes_on:
            return error
        raise note_position(error, position)

    try:
        with closing(stream.pass_through(job.f, count, on_error)) as results:
            yield Outcome(Chunk.whole(([],)), 0, results)
    finally:
        log.count(stream.items_read - before)


def _repair(job: Job, items: Chunk, like: Planner, kernel: "Kernel", has_strays: bool) -> Outcome:
    """Items that bailed out are a job of their own, for workers or a kernel of their type."""
    planner = Planner(
        job,
        Source(items),
        like.options,
        like.log,
        may_compile=has_strays,
        may_leave=like.may_leave,
        is_in_a_worker=like.turns.is_in_a_worker,
        # What a kernel has foreseen is Python's own work, which an alarm interrupts.
        needs_isolation=not (kernel.program.is_foreseen and alarm.is_possible()),
        tried=(*like.tried, kernel),
        clock=like.clock,
    )
    planner.checkpoint, finished = like.checkpoint, []
    with closing(drive(planner)) as driven:
        for outcome in driven:
            finished.append(outcome)
            if planner.checkpoint:
                planner.checkpoint.record(outcome)
    results = joined([outcome.results for outcome in finished])
    repaired = Outcome(items, 0, results, finished[-1].error if finished else None)
    for outcome in finished:
        repaired.done += outcome.done
        repaired.native += outcome.native
        repaired.failures.extend(outcome.failures)
    return repaired
