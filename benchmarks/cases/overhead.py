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


NEW_SCRIPT = """
import numpy as np, {library}
{decorator}
def is_prime(n):
    for divisor in range(2, n):
        if n % divisor == 0:
            return False
    return n > 1
{call}
print(primes(np.arange(30_000)).sum())
"""
WITH_PYMR = NEW_SCRIPT.format(
    library="pymr", decorator="", call="primes = lambda xs: pymr.map(is_prime, xs)"
)
WITH_NUMBA = NEW_SCRIPT.format(
    library="numba",
    decorator="@numba.njit",
    call="""
@numba.njit(parallel=True)
def primes(xs):
    out = np.empty(len(xs), np.bool_)
    for i in numba.prange(len(xs)):
        out[i] = is_prime(xs[i])
    return out
""",
)

CASES = [
    Case(
        "overhead",
        "a whole script that maps is_prime over 30,000 items",
        tuple,
        {
            "Numba": partial(output_of, sys.executable, "-c", WITH_NUMBA),
            "pymr": partial(output_of, sys.executable, "-c", WITH_PYMR),
        },
        has_first_call=False,
    ),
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
