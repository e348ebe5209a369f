"""Time one job in the loop and under pymr, and check that they agree bit for bit."""

import random
from collections.abc import Callable
from time import perf_counter, process_time
from typing import Any, NamedTuple

import pymr
from benchmarks.exactness import fingerprint
from benchmarks.science.jobs import Job

# Each contender is called for this long, and at least twice after the first call. pymr compiles a
# vector form only when a function has run for as long as that takes, which may be two seconds.
WARM_SECONDS = 3


class Call(NamedTuple):
    seconds: float
    cpu_seconds: float
    outcome: Any


class Trial(NamedTuple):
    loop: Call
    first: Call
    warm: Call
    run: Any
    is_exact: bool

    @property
    def ratio(self) -> float:
        return self.loop.seconds / self.warm.seconds

    @property
    def native(self) -> str:
        return f"{self.run.native / self.run.items:.0%}"


def timed(job: Job, call: Callable[[Any], Any], items: Any) -> Call:
    """The outcome is the results, the output array, and the shared generator's next draw."""
    if job.output is not None:
        job.output[...] = 0
    random.seed(0)
    start, cpu_start = perf_counter(), process_time()
    results = call(items)
    seconds, cpu_seconds = perf_counter() - start, process_time() - cpu_start
    output = None if job.output is None else job.output.copy()
    return Call(seconds, cpu_seconds, (results, output, random.random()))


def warmed(call: Callable[[], Call]) -> Call:
    """The last call's outcome, as pymr may change course by then, with the least times."""
    deadline = perf_counter() + WARM_SECONDS
    best = call()
    while True:
        last = call()
        best = Call(
            min(best.seconds, last.seconds), min(best.cpu_seconds, last.cpu_seconds), last.outcome
        )
        if perf_counter() > deadline:
            return best


def trial(job: Job, **how: Any) -> Trial:
    def loop(items: Any) -> Any:
        if job.seed is None:
            return [job.function(item) for item in items]
        return pymr.serial.map(job.function, items, seed=job.seed)

    def mapped(items: Any) -> Any:
        return pymr.map(job.function, items, seed=job.seed, **how)

    expected, first = timed(job, loop, job.items()), timed(job, mapped, job.items())
    warm = warmed(lambda: timed(job, mapped, job.items()))
    run = pymr.last_run()
    is_exact = len({fingerprint(call.outcome) for call in (expected, first, warm)}) == 1
    return Trial(expected, first, warm, run, is_exact)
