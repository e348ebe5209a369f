"""Takes a job's items in order, a step at a time, and stops at the first error.

The planner chooses each step: interpret for a while, run a kernel, or hand the rest to workers,
which may give it back. Every step yields outcomes, and the planner is told what they cost.
"""

from collections.abc import Callable, Generator
from contextlib import closing, nullcontext
from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

from pymr._base import runs
from pymr._base.errors import EarlyStop, note_place, note_position
from pymr._base.runs import RunLog
from pymr._columns.packing import joined, portable
from pymr._driver import progress
from pymr._driver.compiled import CompiledStep
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._io.stream import Stream
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._plan.planner import Planner
from pymr._plan.reading import ReadingPolicy
from pymr._plan.step import Step

if TYPE_CHECKING:
    from pymr._driver.dispatch import Dispatch
    from pymr._plan.placement import Placement

# Errors are yielded, since a generator cannot raise the user's StopIteration.
Outcomes = Generator[Outcome, None, None]
# Told how many more items are done.
Report = Callable[[int], object]

_UNWATCHED = nullcontext()


class Consumer(NamedTuple):
    """Someone who wants each result as soon as it can be had."""

    wants_order: bool


def run(job: Job, source: Source, options: Options, log: RunLog | None = None) -> list[Outcome]:
    """Every item's result, or the first error."""
    finished = list(outcomes(job, source, options, log=log))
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
) -> Outcomes:
    """Without `log`, the job is the one that the call in progress is about."""
    log = log or runs.current()
    log.is_driven |= job.is_worth_moving
    planner = Planner(job, options, log, is_lazy=is_lazy)
    if isinstance(source, Stream):
        planner.reading = ReadingPolicy(job, source, options, is_awaited=consumer is not None)
    driven = (_with_progress if options.progress else _drive)(planner, source, consumer)
    return _with_places(driven, source) if source.knows_places else driven


def _with_places(driven: Outcomes, source: Source) -> Outcomes:
    with closing(driven):
        for outcome in driven:
            chunk = outcome.chunk
            if outcome.error is not None and outcome.done < len(chunk):
                note_place(outcome.error, source.place(chunk, outcome.done))
            yield outcome


def _with_progress(planner: Planner, source: Source, consumer: Consumer | None) -> Outcomes:
    with progress.bar(True, None if source.whole is None else len(source.rest)) as bar:

        def report(items: int) -> None:
            if bar.total is None and source.whole is not None:
                bar.total = source.whole.position(0) + len(source.whole)
            bar.advance(items)

        yield from _drive(planner, source, consumer, report)


def _drive(
    planner: Planner, source: Source, consumer: Consumer | None, report: Report = int
) -> Outcomes:
    steps = _steps(planner, source, consumer, report)
    try:
        for outcome in steps:
            has_failed = outcome.error is not None and not isinstance(outcome.error, EarlyStop)
            if not planner.tried:
                tried = outcome.done + (
                    outcome.error is not None and outcome.done < len(outcome.chunk)
                )
                planner.log.count(tried, outcome.native, outcome.failed + has_failed)
            yield outcome
            if outcome.error is not None:
                break
    finally:
        steps.close()
    planner.report(source)


def _steps(planner: Planner, source: Source, consumer: Consumer | None, report: Report) -> Outcomes:
    job = planner.job
    is_detached = source.is_detached

    def detached(chunk: Chunk) -> Chunk:
        """The same items, out of reach of the function."""
        nonlocal is_detached
        if source.is_detached or source.whole is None:
            return chunk
        if not is_detached and planner.may_change_input(source.rest):
            source.detach()
        is_detached = True
        return Chunk(source.rest.columns, chunk.start, chunk.stop, chunk.positions)

    while job.may_continue is None or job.may_continue():
        if planner.reading and isinstance(source, Stream):
            planner.reading.before_step()
            if consumer and (count := planner.items_to_pass_through(source)):
                yield from _pass_through(planner, source, count)
                continue
        if not len(chunk := source.peek()):
            break
        step = planner.next_step(source, chunk)
        if not (is_detached or step.kernel_is_pure):
            chunk = detached(chunk)
        if step.placement:
            ordered = consumer is None or consumer.wants_order
            if retreat := (
                yield from _dispatch(planner, step.placement, source, report).outcomes(ordered)
            ):
                planner.came_back(retreat)
            continue
        if step.kernel:
            compiled = CompiledStep(planner, step, _repair, report, detached)
            finished = compiled.outcomes(chunk, in_batches=not planner.is_lazy)
        else:
            finished = [_interpret(planner, step, chunk, report)]
        for outcome in finished:
            yield outcome
            source.advance(outcome.done)
    if source.failure is not None:
        yield Outcome(Chunk.whole(([],)), 0, [], source.failure)


def _dispatch(
    planner: Planner, placement: "Placement", source: Source, report: Report
) -> "Dispatch":
    task = Task(planner.job, placement.share, placement.may_compile)
    if placement.includes_the_caller:
        from pymr._driver.sharing import SharedDispatch

        return SharedDispatch(task, source, placement, planner, report)
    if placement.is_guarded:
        from pymr._driver.speculation import SpeculativeDispatch

        return SpeculativeDispatch(task, source, placement, planner, report)
    from pymr._driver.dispatch import Dispatch

    return Dispatch(task, source, placement, planner, report)


def _pass_through(planner: Planner, stream: Stream, count: int) -> Outcomes:
    """An outcome whose results are an iterator, which computes each as it is asked for."""
    job, log, before = planner.job, planner.log, stream.items_read

    def on_error(error: Exception, position: int) -> Exception:
        log.count(0, failed=1)
        if job.keeps_errors:
            return error
        raise note_position(error, position)

    try:
        with closing(stream.pass_through(job.f, count, on_error)) as results:
            yield Outcome(Chunk.whole(([],)), 0, results)
    finally:
        log.count(stream.items_read - before)


def _interpret(planner: Planner, step: Step, chunk: Chunk, report: Report = int) -> Outcome:
    if step.items < len(chunk):
        chunk = chunk.first(step.items)
    trial = step.trial
    items = trial.counting(chunk) if trial else chunk
    with trial or step.observation or step.meter or _UNWATCHED:
        started = perf_counter()
        outcome = planner.job.interpret(items, step.seconds, step.credit)
        seconds = perf_counter() - started
    outcome.chunk = chunk if outcome.chunk is items else outcome.chunk
    report(outcome.done)
    planner.observe(step, outcome, seconds - (trial.seconds_aside if trial else 0.0))
    return outcome


def _repair(job: Job, items: Chunk, like: Planner, kernel: object, has_strays: bool) -> Outcome:
    """Items that bailed out are a job of their own, for workers or a kernel of their type."""
    tried = *like.tried, kernel
    planner = Planner(
        job, like.options, like.log, may_compile=has_strays, may_leave=like.may_leave, tried=tried
    )
    finished = list(_drive(planner, Source(items), None))
    results = joined([outcome.results for outcome in finished])
    repaired = Outcome(items, len(results), results, finished[-1].error if finished else None)
    repaired.native = sum(outcome.native for outcome in finished)
    repaired.failed = sum(outcome.failed for outcome in finished)
    return repaired


class Task:
    """One step of a job, in a worker. Where a chunk runs has no bearing on how it is computed."""

    def __init__(self, job: Job, threads: int, may_compile: bool) -> None:
        self.job = job
        self._options = Options(workers=threads)
        self._may_compile = may_compile

    def __call__(
        self, chunk: Chunk, seconds: float, may_continue: Callable[[], bool] | None
    ) -> Outcome:
        job = self.job.as_long_as(may_continue) if may_continue else self.job
        planner = Planner(
            job, self._options, RunLog(), may_compile=self._may_compile, may_leave=False
        )
        planner.slice = seconds
        source = Source(chunk)
        while True:
            step = planner.next_step(source, chunk)
            if step.kernel:
                (outcome,) = CompiledStep(planner, step, _repair).outcomes(chunk, in_batches=False)
            else:
                outcome = _interpret(planner, step, chunk)
            if outcome.done or not (step.trial and step.trial.has_abandoned):
                break
        outcome.results = portable(outcome.results)
        return outcome
