"""The libraries that are compared, the register of jobs, and what the jobs share."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import Pool
from pathlib import Path
from typing import Any

WORKERS = 2
ITEMS = range(60)
CALLER = int(os.environ.setdefault("PYMR_HAZARD_CALLER", str(os.getpid())))

Run = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]


def with_pymr(f: Callable[[Any], Any], items: Iterable[Any]) -> Any:
    import pymr

    return pymr.map(f, items, workers=WORKERS)


def with_pool(f: Callable[[Any], Any], items: Iterable[Any]) -> Any:
    with Pool(WORKERS) as pool:
        return pool.map(f, items)


def with_executor(f: Callable[[Any], Any], items: Iterable[Any]) -> Any:
    with ProcessPoolExecutor(WORKERS) as executor:
        return list(executor.map(f, items))


def with_joblib(f: Callable[[Any], Any], items: Iterable[Any]) -> Any:
    from joblib import Parallel, delayed

    return Parallel(WORKERS)(delayed(f)(item) for item in items)


LIBRARIES: dict[str, Run] = {
    "pymr": with_pymr,
    "Pool": with_pool,
    "ProcessPoolExecutor": with_executor,
    "joblib": with_joblib,
}
JOBS: dict[str, Callable[[Run], bool]] = {}


def job(check: Callable[[Run], bool]) -> Callable[[Run], bool]:
    JOBS[check.__name__] = check
    return check


def slow(value: Any) -> Any:
    """Long enough that pymr leaves the caller, as the others always do."""
    time.sleep(0.005)
    return value


def raised(kind: type[Exception], call: Callable[[], Any]) -> Any:
    """The exception of this kind, or None if the call returns."""
    try:
        call()
    except kind as error:
        return error
    return None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)
