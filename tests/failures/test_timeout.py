"""`timeout=`. A stuck item here never ends, and the others take microseconds."""

import contextlib
import ctypes
import os
import re
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import pymr
from tests.engines.support import described, eventually
from tests.support import where_auto_forks

LIMIT = 0.25
# A busy machine may hold up any item for that long, but not time after time.
SURE = {"timeout": LIMIT, "retries": 1}


def sleeps(x):
    if x == 0:
        time.sleep(600)
    return x


def spins(x):
    while x == 0:
        pass
    return x


def backtracks(x):
    return x if re.fullmatch("(a+)+b|a*c", "a" * (3 if x else 99) + "c") else None


def swallows(x):
    while x == 0:
        try:
            time.sleep(600)
        except BaseException:
            continue
    return x


def blocks_in_c(x):
    """With the GIL held, and deaf to signals."""
    if x == 0:
        mutex, c = ctypes.create_string_buffer(64), ctypes.PyDLL(None)
        c.pthread_mutex_lock(mutex)
        c.pthread_mutex_lock(mutex)
    return x


def marked(results):
    return ["late" if type(each) is TimeoutError else each for each in results]


@pytest.mark.parametrize(
    ("f", "engine"),
    [
        *((f, "auto") for f in (sleeps, spins, backtracks, swallows, blocks_in_c)),
        *((spins, engine) for engine in ("native", "serial", "fork")),
        (backtracks, "native"),
        (blocks_in_c, "fork"),
        (blocks_in_c, "processes"),
    ],
)
@where_auto_forks
def test_a_stuck_item_costs_only_itself_even_if_it_is_the_first(f, engine):
    results = pymr.map(f, [0, 1, 2, 3], timeout=LIMIT, on_error="return", engine=engine)
    assert marked(results) == ["late", 1, 2, 3]


def test_the_error_names_the_item_and_shows_where_it_was():
    with pytest.raises(TimeoutError) as caught:
        pymr.map(sleeps, [3, 2, 1, 0, 1], timeout=LIMIT)
    assert "longer than 0.25 s" in described(caught.value)
    assert "index 3" in described(caught.value)
    assert "sleeps" in [entry.name for entry in caught.traceback]


@pytest.mark.parametrize("module", [pymr, pymr.serial])
@pytest.mark.filterwarnings("ignore:pymr skipped")
def test_every_operation_takes_a_limit(module):
    def mapper(x):
        yield "items", 1
        yield "total", spins(x)

    xs, how = [1, 0, 2], {"timeout": LIMIT, "on_error": "skip"}
    assert list(module.imap(spins, iter(xs), **how)) == [1, 2]
    assert module.filter(spins, xs, **how) == [1, 2]
    assert module.reduce("sum", xs, map=spins, **how) == 3
    assert dict(module.map_reduce(mapper, "sum", xs, **how)) == {"items": 2, "total": 3}


def test_one_stuck_item_among_many_compiled_ones():
    xs = np.arange(-150_000, 50_000)
    results = pymr.map(spins, xs, on_error="return", timeout=LIMIT)
    assert marked(results) == [x or "late" for x in xs.tolist()]
    assert pymr.last_run().engine == "native"


def test_the_limit_is_for_an_item_and_not_for_its_chunk():
    def nap(x):
        time.sleep(0.01)
        return x

    assert pymr.map(nap, range(40), chunksize=40, **SURE) == list(range(40))


def test_a_slow_consumer_uses_none_of_an_items_time():
    for x, result in enumerate(pymr.imap(str, range(2), engine="serial", **SURE)):
        time.sleep(1.2 * LIMIT * (not x))
        assert result == str(x)


@pytest.mark.parametrize("engine", ["auto", "serial"])
def test_a_stopped_item_cleans_up_and_its_subprocess_ends(engine, tmp_path):
    def launch(_):
        try:
            child = subprocess.Popen(["sleep", "600"])
            (tmp_path / "pid").write_text(str(child.pid))
            child.wait()
        finally:
            (tmp_path / "cleaned").touch()

    with pytest.raises(TimeoutError):
        pymr.map(launch, [0], timeout=2 * LIMIT, engine=engine)
    pid = int((tmp_path / "pid").read_text())
    assert (tmp_path / "cleaned").exists()
    assert eventually(lambda: not psutil.pid_exists(pid) or is_a_zombie(pid))


def is_a_zombie(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_function_that_must_stay_in_the_caller_gets_the_limit_there():
    seen, lock = [], threading.Lock()

    def note(x):
        with lock:
            seen.append((x, os.getpid()))
            return sleeps(x)

    assert marked(pymr.map(note, [1, 0, 2], timeout=LIMIT, on_error="return")) == [1, "late", 2]
    assert seen == [(x, os.getpid()) for x in (1, 0, 2)]


def test_state_is_changed_as_the_loop_would_change_it():
    counts = {}

    def count(word):
        counts[word] = counts.get(word, 0) + 1
        return counts[word]

    assert pymr.map(count, "abab" * 20, timeout=60) == [n // 2 + 1 for n in range(80)]
    assert counts == {"a": 40, "b": 40}


@where_auto_forks
def test_an_object_that_sets_itself_up_on_first_use_may_have_effects(tmp_path):
    class Store:
        def save(self, x):
            vars(self).setdefault("folder", tmp_path)
            (self.folder / str(x)).write_text("saved")
            time.sleep(0.001)
            return os.getpid()

    store = Store()
    pids = pymr.map(store.save, range(60), timeout=60, workers=2)
    assert store.folder == tmp_path
    assert len(os.listdir(tmp_path)) == 60
    assert set(pids) - {os.getpid()}


@where_auto_forks
def test_blas_gives_the_loops_bits():
    matrix = np.random.default_rng(0).random((300, 300))

    def product(x):
        return float((matrix * x @ matrix).ravel() @ matrix.ravel()), os.getpid()

    values, pids = zip(*pymr.map(product, range(40), timeout=60, workers=2), strict=True)
    assert list(values) == [product(x)[0] for x in range(40)]
    assert os.getpid() not in pids


@where_auto_forks
def test_another_thread_gets_the_limit_in_workers_and_otherwise_a_refusal():
    lock = threading.Lock()
    with ThreadPoolExecutor(1) as thread:
        limited = thread.submit(pymr.map, sleeps, [1, 0], timeout=LIMIT, on_error="return")
        assert marked(limited.result()) == [1, "late"]
        refused = thread.submit(pymr.map, lambda x: lock.locked(), [1], timeout=LIMIT)
        with pytest.raises(RuntimeError, match="only the main thread can be interrupted"):
            refused.result()


@where_auto_forks
def test_a_query_on_the_callers_connection_is_refused_since_it_could_not_be_stopped():
    endless = "WITH RECURSIVE n(i) AS (SELECT ? UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    with (
        contextlib.closing(sqlite3.connect(":memory:")) as database,
        pytest.raises(RuntimeError, match=r"holds a Connection object.*cannot be interrupted"),
    ):
        pymr.map(lambda x: database.execute(endless, [x]).fetchone(), [1], timeout=LIMIT)


def test_items_that_must_be_read_in_step_get_the_limit():
    def refilled():
        row = [0]
        for row[0] in (1, 0, 2):
            yield row

    results = pymr.map(lambda row: sleeps(row[0]), refilled(), timeout=LIMIT, on_error="return")
    assert marked(results) == [1, "late", 2]


def test_an_executor_refuses_a_limit():
    with ProcessPoolExecutor(1) as pool, pytest.raises(ValueError, match="cannot be stopped"):
        pymr.map(str, [1], timeout=1, engine=pool)


def test_the_programs_own_timer_still_rings():
    def ring(*_):
        raise SystemExit("rung")

    handler = signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(SystemExit, match="rung"):
            pymr.map(sleeps, [0], timeout=60, engine="serial")
        assert signal.getsignal(signal.SIGALRM) is ring
    finally:
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *timer)


def test_a_loop_that_swallows_the_limit_is_stopped_in_the_caller_too():
    tracer = sys.gettrace()
    results = pymr.map(swallows, range(2), timeout=LIMIT, on_error="return", engine="serial")
    assert isinstance(results[0], TimeoutError)
    assert sys.gettrace() is tracer
