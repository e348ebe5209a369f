"""Jobs that spend their time in SciPy, scikit-learn, Pillow, dateutil and pandas.

The jobs are imported on use, since every section's process imports this module.
"""

import operator
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import pymr
from benchmarks.peers import CORES, Function, chunk_size
from benchmarks.registry import Call, Case, Contender, Prepared

SECTION = "libraries"
# Longer than BLAS threads spin after their limit is set.
WARM_UP_SECONDS = 0.3

# A row's name, its maker in library_jobs, and about how many items the loop does in a second.
JOBS = [
    ("solve_ivp, {:,} oscillators", "oscillators", 110),
    ("curve_fit, {:,} signals", "curves", 2_250),
    ("scikit-learn, {:,} logistic fits", "classifiers", 250),
    ("Pillow, {:,} thumbnails", "photos", 120),
    ("dateutil, {:,} dates", "dates", 20_000),
    ("read_csv, {:,} files of 5,000 rows", "sales_files", 550),
]


def job_from(maker: str, *sizes: int) -> tuple[Function, object]:
    """The job, and the folder that keeps its files alive."""
    from benchmarks import library_jobs

    folder = tempfile.TemporaryDirectory()
    return getattr(library_jobs, maker)(*sizes, Path(folder.name)), folder


@contextmanager
def on_warm_pool(job: Function, _: object) -> Iterator[Call]:
    from benchmarks.library_jobs import use_one_thread

    def pool_map(f: Function, items: Any) -> list[Any]:
        return pool.map(f, items, chunk_size(len(items), CORES))

    with Pool(CORES, use_one_thread) as pool:
        warm_at = time.monotonic() + WARM_UP_SECONDS
        while time.monotonic() < warm_at:
            job(pool_map)
        yield partial(job, pool_map)


def library_case(name: str, maker: str, *sizes: int) -> Case:
    contenders: dict[str, Contender] = {
        "loop": lambda job, _: job(map),
        "pymr": lambda job, _: job(pymr.map),
        "Pool.map": Prepared(on_warm_pool),
    }
    inputs = partial(job_from, maker, *sizes)
    return Case(SECTION, name.format(*sizes), inputs, contenders, agrees=operator.eq)


CASES = [
    *(library_case(name, maker, n) for name, maker, count in JOBS for n in (count, count // 5)),
    # The loop takes about 1 s for a generation; 0.2 s for one; and 1 s for them all.
    *(
        library_case("differential_evolution, {} generations of {}", "evolution", *sizes)
        for sizes in [(3, 110), (5, 22), (10, 10)]
    ),
]
