"""Takes a job's items in order, a step at a time, and stops at the first error."""

from collections.abc import Callable, Generator
from contextlib import closing
from time import perf_counter

from pymr._driver.compiled import CompiledRun
from pymr._errors import note_place
from pymr._job import Job, Outcome
from pymr._options import Options
from pymr._packing import joined, portable
from pymr._plan.planner import Planner
from pymr._plan.step import Step
from pymr._sources.chunks import Chunk
from pymr._sources.source import Source

# Errors are yielded, since a generator cannot raise the user's StopIteration.
Outcomes = Generator[Outcome, None, None]
# Told how many more items are done.
Report = Callable[[int], object]


def run(job: Job, source: Source, options: Options) -> list[Outcome]:
    """Every item's result, or the first error."""
    finished = list(outcomes(job, source, options))
    if finished and finished[-1].error is not None:
        raise finished.pop().error  # type: ignore[misc]
    return finished


def outcomes(
    job: Job, source: Source, options: Options, is_lazy: bool = False, ordered: bool = True
) -> Outcomes:
    planner = Planner(job, options, is_lazy=is_lazy)
    driven = (_with_progress if options.progress else _drive)(planner, source, ordered)
    return _with_places(driven, source) if source.knows_places else driven


def _with_places(driven: Outcomes, source: Source) -> Outcomes:
    with closing(driven):
        for outcome in driven:
            chunk = outcome.chunk
            if outcome.error is not None and outcome.done < len(chunk):
                note_place(outcome.error, source.place(chunk, outcome.done))
            yield outcome


def _with_progress(planner: Planner, source: Source, ordered: bool) -> Outcomes:
    from tqdm.auto import tqdm

    with tqdm(total=None if source.whole is None else len(source.rest)) as bar:
        yield from _drive(planner, source, ordered, bar.update)


def _drive(planner: Planner, source: Source, ordered: bool, report: Report = int) -> Outcomes:
    job = planner.job
    is_detached = source.is_detached
    while len(chunk := source.peek()) and (job.may_continue is None or job.may_continue()):
        step = planner.next_step(source, chunk)
        if not is_detached and not step.kernel_is_pure and source.whole is not None:
            is_detached = True
            if planner.may_change_input(chunk):
                source.detach()
                chunk = source.peek()
        if step.placement:
            from pymr._driver.dispatch import Dispatch

            task = Task(job, step.placement.share, step.placement.may_compile)
            dispatch = Dispatch(task, source, step.placement, planner.record, report)
            if not (yield from dispatch.outcomes(ordered)):
                return
            break
        outcome = _take_step(planner, step, chunk, report)
        yield outcome
        if outcome.error is not None:
            return
        source.advance(outcome.done)
    if source.failure is not None:
        yield Outcome(chunk, 0, [], source.failure)


def _take_step(planner: Planner, step: Step, chunk: Chunk, report: Report = int) -> Outcome:
    job = planner.job
    if step.items < len(chunk):
        chunk = chunk.first(step.items)
    started = perf_counter()
    if step.kernel:
        outcome = CompiledRun(planner, step.kernel, chunk, _repair, report).outcome()
    else:
        if step.trial:
            with step.trial:
                outcome = job.interpret(chunk)
        else:
            outcome = job.interpret(chunk, step.seconds, step.credit)
        report(outcome.done)
    planner.observe(step, outcome, perf_counter() - started)
    return outcome


def _repair(job: Job, items: Chunk, like: Planner, kernel: object) -> Outcome:
    """Items that bailed out are a job of their own, for another kernel or for workers."""
    planner = Planner(job, like.options, may_leave=like.may_leave, tried=(*like.tried, kernel))
    finished = list(_drive(planner, Source(items), ordered=True))
    results = joined([outcome.results for outcome in finished])
    return Outcome(items, len(results), results, finished[-1].error if finished else None)


class Task:
    """One step of a job, in a worker. Where a chunk runs has no bearing on how it is computed."""

    def __init__(self, job: Job, threads: int, may_compile: bool) -> None:
        self.job = job
        self._options = Options(workers=threads)
        self._may_compile = may_compile

    def __call__(self, chunk: Chunk, seconds: float) -> Outcome:
        planner = Planner(self.job, self._options, may_compile=self._may_compile, may_leave=False)
        planner.slice = seconds
        source = Source(chunk)
        step = planner.next_step(source, chunk)
        outcome = _take_step(planner, step, chunk)
        while step.trial and not outcome.done and outcome.error is None:
            outcome = _take_step(planner, step := planner.next_step(source, chunk), chunk)
        outcome.results = portable(outcome.results)
        return outcome
