"""Time the mappers and the string functions against the loop, and rewrite their tables."""

import pickle
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks.breadth import markdown, rewrite
from benchmarks.registry import ROOT, SUBJECT, Call, Case
from benchmarks.report import Row, duration, speed_up, table, three_digits
from benchmarks.strings import jobs

ROUNDS = 3
# A loop that takes longer is timed once.
LONG_SECONDS = 2.0


def seconds_of(call: Call) -> float:
    start = time.perf_counter()
    _held_until_timed = call()
    return time.perf_counter() - start


def warm_times(case: Case, inputs: tuple[Any, ...], *, quick: bool) -> tuple[dict[str, float], Any]:
    """Each one's best time, and the loop's result. Exits if a first or last result is not that."""
    times = {}
    with case.start(jobs.BASELINE, inputs) as loop:
        start = time.perf_counter()
        expected = loop()
        first = time.perf_counter() - start
        rest = [seconds_of(loop) for _ in range(0 if quick or first > LONG_SECONDS else ROUNDS - 1)]
        times[jobs.BASELINE] = min([first, *rest])
    for name in [SUBJECT] if quick else list(case.contenders)[1:]:
        with case.start(name, inputs) as call:
            is_exact = case.agrees(call(), expected)
            times[name] = min(seconds_of(call) for _ in range(ROUNDS))
            # pymr may have changed course by now.
            if not (is_exact and case.agrees(call(), expected)):
                sys.exit(f"{name} disagrees with the loop on {case.name}. The page is unchanged.")
    return times, expected


def first_call(suite: jobs.Suite, name: str, inputs: tuple[Any, ...], expected: Any) -> float:
    command = [sys.executable, "-m", "benchmarks.strings.first_call", suite.module, name]
    pickles = pickle.dumps(inputs) + pickle.dumps(expected)
    return float(subprocess.check_output(command, input=pickles, cwd=ROOT))


def ratio(row: Row) -> float:
    return row.baseline / row.seconds[SUBJECT]


def measure(suite: jobs.Suite, names: Iterable[str], *, quick: bool = False) -> list[Row]:
    rows = []
    for name in names:
        case = suite.find(name)
        inputs = case.inputs()
        times, expected = warm_times(case, inputs, quick=quick)
        first = None if quick else first_call(suite, name, inputs, expected)
        del expected
        rows.append(Row(case.name, None, times, first))
        print(markdown([cells(rows[-1])]), file=sys.stderr, flush=True)
    return rows


def cells(row: Row) -> list[str]:
    times = row.baseline, row.seconds[SUBJECT], row.first_call
    return [row.name, *map(duration, times), speed_up(ratio(row))]


def functions_table(rows: list[Row]) -> str:
    header = ["Function", jobs.BASELINE, SUBJECT, "First call", "Ratio"]
    block = markdown([header, ["---", *["--:"] * (len(header) - 1)], *map(cells, rows)])
    picks = [row for row in rows if row.name != jobs.STRIP_LOWER]
    if len(picks) < 2:
        return block
    mean, slowest = statistics.geometric_mean(map(ratio, picks)), min(picks, key=ratio)
    return (
        f"{block}\n\nOver the {len(picks)} imported functions, the geometric mean is "
        f"{three_digits(mean)}x, and the least ratio {three_digits(ratio(slowest))}x "
        f"({slowest.name})."
    )


def publish_mappers(page: Path) -> str:
    """Update the page, and return the table."""
    block = table(measure(jobs.SUITE, jobs.MAPPER_CASES))
    rewrite(page, jobs.MAPPERS, block)
    return block


def publish_functions(page: Path) -> str:
    """Update the page, and return the table."""
    block = functions_table(measure(jobs.SUITE, [jobs.STRIP_LOWER, *jobs.SUITE.picks()]))
    rewrite(page, jobs.FUNCTIONS, block)
    return block
