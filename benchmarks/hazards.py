"""Jobs that parallel maps often get wrong. Each says whether `run(f, items)` acted as the loop.

Mapped functions stand at the top level, so that every library can pickle them.
"""

import decimal
import io
import itertools
import logging
import os
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from logging.handlers import BufferingHandler
from multiprocessing import Pool
from typing import Any

import numpy as np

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


def first_letter(text: str) -> Any:
    return next(iter(slow(text)))


@job
def stop_iteration(run: Run) -> bool:
    """`f` raises StopIteration"""
    return bool(raised(StopIteration, lambda: run(first_letter, ["a"] * 50 + ["", "c"])))


class Rejected(Exception):
    def __init__(self, code: int, reason: str) -> None:
        super().__init__(f"{code}: {reason}")
        self.code = code


def reject(x: int) -> None:
    if slow(x) == 50:
        raise Rejected(404, "gone")


@job
def custom_exception(run: Run) -> bool:
    """`f` raises an exception whose `__init__` takes two arguments"""
    error = raised(Rejected, lambda: run(reject, ITEMS))
    return bool(error) and (str(error), error.code) == ("404: gone", 404)


def fail_out_of_order(x: int) -> None:
    time.sleep(0.3 if x == 10 else 0.005)
    if x >= 10:
        raise ValueError(x)


@job
def first_error(run: Run) -> bool:
    """An early item raises after a later one"""
    return str(raised(ValueError, lambda: run(fail_out_of_order, ITEMS))) == "10"


def die(x: int) -> None:
    if slow(x) == 50 and os.getpid() != CALLER:
        os._exit(9)


@job
def dead_worker(run: Run) -> bool:
    """A worker exits (right: an error, and the next call works)"""
    return bool(raised(Exception, lambda: run(die, ITEMS))) and run(slow, ITEMS) == list(ITEMS)


out = np.zeros(len(ITEMS))


def store(i: int) -> None:
    out[i] = slow(i)


@job
def global_array(run: Run) -> bool:
    """`f` stores into a global array"""
    run(store, ITEMS)
    return bool((out == ITEMS).all())


def mark(row: dict[str, bool]) -> None:
    row.update(done=slow(True))


@job
def changed_item(run: Run) -> bool:
    """`f` updates its item"""
    rows: list[dict[str, bool]] = [{} for _ in ITEMS]
    run(mark, rows)
    return all(rows)


found: list[int] = []


def record(x: int) -> None:
    if slow(x) == 50:
        found.append(x)


@job
def late_append(run: Run) -> bool:
    """`f` appends to a global list for one late item"""
    run(record, ITEMS)
    return found == [50]


def quote(x: int) -> tuple[str, int]:
    return urllib.parse.quote(f"é {slow(x)}"), os.getpid()


@job
def library_cache(run: Run) -> bool:
    """`f` fills a library's cache (right: still parallel)"""
    texts, pids = zip(*run(quote, ITEMS), strict=True)
    return list(texts) == [f"%C3%A9%20{x}" for x in ITEMS] and set(pids) != {CALLER}


def group_size(pair: tuple[str, Iterator[str]]) -> int:
    return len(list(slow(pair[1])))


@job
def groups(run: Run) -> bool:
    """The items are `itertools.groupby`'s groups"""
    return run(group_size, itertools.groupby("aaabbc" * 20)) == [3, 2, 1] * 20


generator = np.random.default_rng(0)


def draw(_: int) -> Any:
    return slow(generator.random())


@job
def random_draws(run: Run) -> bool:
    """`f` draws from a global random generator"""
    return run(draw, ITEMS) == list(np.random.default_rng(0).random(len(ITEMS)))


def chatter(x: int) -> None:
    print(slow(x))
    logging.warning("%d", x)


@job
def output(run: Run) -> bool:
    """`f` prints and logs, and the caller captures both"""
    handler = BufferingHandler(capacity=10 * len(ITEMS))
    logging.root.addHandler(handler)
    with redirect_stdout(io.StringIO()) as printed:
        run(chatter, ITEMS)
    logged = [entry.getMessage() for entry in handler.buffer]
    return printed.getvalue().split() == logged == list(map(str, ITEMS))


def seventh(x: int) -> decimal.Decimal:
    return decimal.Decimal(slow(x)) / 7


@job
def precision(run: Run) -> bool:
    """The caller has set `decimal`'s precision"""
    with decimal.localcontext(prec=50):
        return run(seventh, ITEMS) == list(map(seventh, ITEMS))


def locked(lock: threading.Lock, x: int) -> Any:
    with lock:
        return slow(x)


@job
def held_lock(run: Run) -> bool:
    """`f` holds a lock"""
    return run(partial(locked, threading.Lock()), ITEMS) == list(ITEMS)


def late_generator(x: int) -> Any:
    return (letter for letter in "ab") if slow(x) == 50 else x


@job
def unpicklable_result(run: Run) -> bool:
    """`f` returns a generator for one late item"""
    return list(run(late_generator, ITEMS)[50]) == ["a", "b"]


settings = {"offset": 0}


def shifted(x: int) -> Any:
    return slow(x) + settings["offset"]


@job
def changed_global(run: Run) -> bool:
    """A global changes between two calls"""
    run(shifted, ITEMS)
    settings["offset"] = 1
    return run(shifted, ITEMS) == [x + 1 for x in ITEMS]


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


def stall(x: int) -> None:
    if slow(os.getpid()) != CALLER:
        os.kill(CALLER, 9)
        time.sleep(60)


@job
def killed_caller(run: Run) -> bool:
    """The caller is killed (right: its workers end)"""
    # The verdict is read once every process that holds the pipe has ended.
    print("right", flush=True)
    run(stall, ITEMS)
    return False


def main(library: str, name: str) -> None:
    try:
        print("right" if JOBS[name](LIBRARIES[library]) else "wrong", flush=True)
    except Exception:
        print("error", flush=True)
