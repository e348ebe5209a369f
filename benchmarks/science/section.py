"""Time the scientists' jobs against the loop and Numba, and rewrite their tables."""

import os
import statistics
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np

from benchmarks.breadth import rewrite, table
from benchmarks.registry import ROOT
from benchmarks.report import duration, speed_up, three_digits
from benchmarks.science import loops
from benchmarks.science.jobs import JOBS, Job, by_name
from benchmarks.science.trials import Call, Trial, timed, trial, warmed

NAME = "science"
# How far the mean of Numba's results may be from the loop's, in standard errors.
DRAWS_TOLERANCE = 6
AGAINST_LOOP = by_name(
    Job(loops.large_ufuncs, lambda: range(60)),
    Job(loops.large_sort, lambda: range(1, 40)),
    Job(loops.large_matmul, lambda: range(600)),
    Job(loops.large_sum, lambda: range(2500)),
    Job(loops.large_zeros, lambda: range(5000)),
    Job(loops.large_masks, lambda: range(100)),
    Job(loops.shared_gauss, lambda: [1000] * 2000),
)
# What each row is called, its job, and the engine.
COSTS = [
    *(
        (f"`seed=`, {drawn}, {how}", Job(f, lambda: range(20_000), seed=1), engine)
        for how, engine in (("compiled", "auto"), ("interpreted", "serial"))
        for drawn, f in (
            ("no draw", loops.no_draw),
            ("a draw from `random`", loops.one_draw),
            ("a draw from `np.random`", loops.one_numpy_draw),
        )
    ),
    *(
        (f"200 of `{text}`", Job(f, lambda: np.linspace(0.1, 9, 40_000).tolist()), "auto")
        for text, f in (("x ** 2", loops.by_power), ("x * x", loops.by_product))
    ),
]


class Script(NamedTuple):
    seconds: float
    call_seconds: float


def checked(job: Job, **how: str) -> Trial:
    """Shows how it went, and exits if pymr's outcome is not the loop's."""
    found = trial(job, **how)
    print(
        f"{job.name}: loop {duration(found.loop.seconds)}, "
        f"first call {duration(found.first.seconds)}, warm {duration(found.warm.seconds)} "
        f"({duration(found.warm.cpu_seconds)} of CPU), {found.native} native on "
        f"{found.run.workers} of engine {found.run.engine}. {found.run.reason or ''}",
        file=sys.stderr,
        flush=True,
    )
    if not found.is_exact:
        sys.exit(f"{job.name} DIFFERS from the loop. The page is unchanged.")
    return found


def rival_agrees(job: Job, rival: Call, loop: Call) -> bool:
    part = 0 if job.output is None else 1
    given, expected = np.array(rival.outcome[part]), np.array(loop.outcome[part])
    if not job.draws:
        return bool(np.allclose(given, expected))
    error = expected.std(axis=0) * (2 / len(expected)) ** 0.5
    return np.allclose(given.mean(axis=0), expected.mean(axis=0), atol=DRAWS_TOLERANCE * error)


def with_numba(job: Job, loop: Call) -> Call:
    # Imported late, so that a quick run does without Numba.
    from benchmarks.science.rivals import RIVALS

    rival, items = RIVALS[job.name], job.for_numba(job.items())
    rival(items)
    call = warmed(lambda: timed(job, rival, items))
    if not rival_agrees(job, call, loop):
        sys.exit(f"Numba's {job.name} is not the same job. The page is unchanged.")
    return call


def whole_script(name: str, library: str) -> Script:
    command = [sys.executable, "-m", "benchmarks.science.script", name, library]
    # An installed package has its bytecode cached.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    start = perf_counter()
    call_seconds = float(subprocess.check_output(command, cwd=ROOT, env=environment))
    return Script(perf_counter() - start, call_seconds)


def summary(what: str, ratios: dict[str, float]) -> str:
    least = min(ratios, key=ratios.__getitem__)
    return (
        f"{what}, the geometric mean is {three_digits(statistics.geometric_mean(ratios.values()))}x"
        f" Numba's speed, and the least {three_digits(ratios[least])}x ({least})."
    )


def warm_table(names: list[str]) -> str:
    # Numba's threads spin after a call, so pymr has all its turns first.
    trials = {name: checked(JOBS[name]) for name in names}
    rows, ratios = [], {}
    for name, found in trials.items():
        rival = with_numba(JOBS[name], found.loop)
        ratios[name] = rival.seconds / found.warm.seconds
        times = (duration(call.seconds) for call in (found.loop, rival, found.warm))
        rows.append([name, found.native, *times, speed_up(found.ratio), speed_up(ratios[name])])
    header = ["Job", "Native", "loop", "Numba", "pymr", "Over loop", "Over Numba"]
    return f"{table(header, rows)}\n\n{summary('Warm', ratios)}"


def scripts_table(names: list[str]) -> str:
    rows, ratios = [], {}
    for name in names:
        rival, ours = whole_script(name, "numba"), whole_script(name, "pymr")
        ratios[name] = rival.seconds / ours.seconds
        times = rival.call_seconds, ours.call_seconds, rival.seconds, ours.seconds
        rows.append([name, *map(duration, times), speed_up(ratios[name])])
    header = ["Job", "Numba, first call", "pymr, first call", "Numba, script", "pymr, script"]
    return f"{table([*header, 'Ratio'], rows)}\n\n{summary('As whole scripts', ratios)}"


def loop_table(jobs: Iterable[Job]) -> str:
    rows = []
    for job in jobs:
        found = checked(job)
        times = (duration(call.seconds) for call in (found.loop, found.first, found.warm))
        rows.append([job.name, found.native, *times, speed_up(found.ratio)])
    return table(["Function", "Native", "loop", "First call", "pymr", "Ratio"], rows)


def costs_table() -> str:
    rows = []
    for label, job, engine in COSTS:
        found = checked(job, engine=engine)
        seconds = found.warm.seconds, found.warm.cpu_seconds
        times = (three_digits(each / found.run.items * 1e9) for each in seconds)
        rows.append([label, found.native, *times])
    return table(["An item with", "Native", "Time, ns", "CPU time, ns"], rows)


def publish(page: Path) -> str:
    """Update the page, and return the tables."""
    alone = [loop_table(AGAINST_LOOP.values()), costs_table()]
    block = "\n\n".join([warm_table(list(JOBS)), scripts_table(list(JOBS)), *alone])
    rewrite(page, NAME, block)
    return block
