"""How a function reaches its workers, and what it finds there."""

import os
import threading
from functools import partial
from typing import Any

from benchmarks.hazards.harness import CALLER, ITEMS, WORKERS, Run, job, slow


def locked(lock: threading.Lock, x: int) -> Any:
    with lock:
        return slow(x)


@job
def held_lock(run: Run) -> bool:
    """`f` holds a lock"""
    return run(partial(locked, threading.Lock()), ITEMS) == list(ITEMS)


@job
def made_by_exec(run: Run) -> bool:
    """`f` is defined by `exec`"""
    namespace: dict[str, Any] = {"slow": slow}
    exec("def f(x): return -slow(x)", namespace)
    return run(namespace["f"], ITEMS) == [-x for x in ITEMS]


class Table(dict[int, int]):
    picklings = 0

    def __reduce__(self) -> tuple[Any, ...]:
        Table.picklings += 1
        return dict, (dict(self),)


def look_up(table: dict[int, int], x: int) -> int:
    return table[slow(x)]


@job
def captured_table(run: Run) -> bool:
    """`f` reads a captured dict (right: pickled at most once a worker)"""
    results = run(partial(look_up, Table({x: -x for x in ITEMS})), ITEMS)
    return results == [-x for x in ITEMS] and Table.picklings <= WORKERS


def blas_threads(_: int) -> int:
    from threadpoolctl import threadpool_info

    threads = max(pool["num_threads"] for pool in threadpool_info())
    return 0 if slow(os.getpid()) == CALLER else threads


@job
def blas(run: Run) -> bool:
    """Workers use BLAS (right: no more threads than cores)"""
    return bool(max(run(blas_threads, ITEMS)) * WORKERS <= max(WORKERS, os.cpu_count() or 1))
