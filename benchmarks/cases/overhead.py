"""Fixed costs: handing a job to the pool, and importing the package."""

import os
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.registry import RESULTS, ROOT, Case

JOBS = 10_000


def output_of(*command: str | Path) -> bytes:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def build_empty_job() -> tuple[Path]:
    program = RESULTS / "empty_job"
    output_of("make", "lib")
    compiler = shlex.split(os.environ.get("CC", "cc"))
    sources = ["benchmarks/cases/empty_job.c", "build/libpymr.a"]
    output_of(*compiler, "-O2", "-pthread", "-Icsrc", *sources, "-o", program)
    return (program,)


def empty_jobs(mode: str, program: Path) -> bytes:
    return output_of(program, mode, str(JOBS))


def importing(module: str) -> bytes:
    return output_of(sys.executable, "-c", f"import {module}")


CASES = [
    Case(
        "overhead",
        "an empty job in C",
        build_empty_job,
        {"new threads": partial(empty_jobs, "threads"), "pymr": partial(empty_jobs, "pool")},
        repeats=JOBS,
        has_first_call=False,
    ),
    Case(
        "overhead",
        "start Python and import",
        tuple,
        {"NumPy": partial(importing, "numpy"), "pymr": partial(importing, "pymr")},
        has_first_call=False,
    ),
]
