"""The pytest module that checks and times every contender of one section."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from benchmarks.registry import SUBJECT, Call, Case, sections

CASES = sections()[os.environ["PYMR_BENCH_SECTION"]]
QUIET_SECONDS = 0.02


@dataclass
class Trial:
    case: Case
    contender: str
    call: Call
    checked_seconds: float = 0.0

    def labels(self) -> dict[str, Any]:
        case = self.case
        return {
            "case": case.name,
            "contender": self.contender,
            "sweep": case.sweep,
            "repeats": case.repeats,
        }


def wait_for_idle_threads() -> None:
    """OpenMP and BLAS workers spin after a job, on the cores that the next contender needs."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(QUIET_SECONDS)
        if time.process_time() - before < QUIET_SECONDS / 10:
            return
    pytest.fail("an earlier contender's threads are still busy")


def first_call_seconds(case: Case) -> float:
    command = [sys.executable, "-m", "benchmarks.first_call", case.section, case.name]
    return float(subprocess.check_output(command))


@pytest.fixture(scope="module")
def current() -> dict[str, Any]:
    """The inputs and the baseline's result, kept for one case at a time."""
    return {}


@pytest.fixture(
    scope="module",
    params=[(case, name) for case in CASES for name in case.contenders],
    ids=lambda pair: f"{pair[0].name}: {pair[1]}",
)
def trial(request: pytest.FixtureRequest, current: dict[str, Any]) -> Iterator[Trial]:
    case, name = request.param
    if current.get("case") is not case:
        current.clear()
        current.update(case=case, inputs=case.inputs())
    with case.start(name, current["inputs"]) as call:
        wait_for_idle_threads()
        yield Trial(case, name, call)


def test_agrees_with_the_baseline(benchmark: Any, trial: Trial, current: dict[str, Any]) -> None:
    benchmark.extra_info.update(trial.labels())
    result = benchmark.pedantic(trial.call)
    trial.checked_seconds = benchmark.stats["max"]
    if "baseline" not in current:
        current["baseline"] = result
    elif not trial.case.agrees(result, current["baseline"]):
        pytest.fail(f"{trial.contender} disagrees with the baseline on {trial.case.name}")


def test_warm(benchmark: Any, trial: Trial, pytestconfig: pytest.Config) -> None:
    """Replaces the time of the checked call, unless that was a peer's and used up the budget."""
    benchmark.extra_info.update(trial.labels())
    if trial.checked_seconds < float(pytestconfig.getoption("benchmark_max_time")):
        benchmark(trial.call)
    elif trial.contender == SUBJECT:
        benchmark.pedantic(trial.call)
    else:
        pytest.skip("one call used up the budget")
    if trial.contender == SUBJECT and trial.case.has_first_call:
        benchmark.extra_info["first_call"] = first_call_seconds(trial.case)
