"""Dask clusters whose workers die, stall, come and go."""

import functools
import gc
import io
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import dask
import pytest
from distributed import Client

import pymr
from tests.cluster.support import held, local_cluster, patience, paused, wait_until
from tests.cluster.test_failures import OPERATIONS, observed

KEYS = [n * n % 101 for n in range(300)]


def _answers(parts):
    return parts.find_many(range(101)).tolist(), parts.sorted(), parts.find_all(4).records


def _counts(client):
    return sorted(map(len, held(client).values()))


def _expect_nothing_left(client):
    gc.collect()
    scheduler = client.cluster.scheduler
    wait_until(lambda: not scheduler.tasks and not scheduler.extensions["events"]._events)
    wait_until(lambda: not any(client.run(lambda dask_worker: len(dask_worker.data)).values()))


@contextmanager
def _frozen(client, address):
    pid = client.run(os.getpid, workers=[address])[address]
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def _once(folder, action):
    """Does that in the first process to call it."""

    def once():
        try:
            with open(Path(folder, "pid"), "x") as file:
                file.write(str(os.getpid()))
        except FileExistsError:
            return
        action()

    return once


def _freeze():
    os.kill(os.getpid(), signal.SIGSTOP)


@contextmanager
def _freezing_once():
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield _once(folder, _freeze)
        finally:
            os.kill(int(Path(folder, "pid").read_text()), signal.SIGCONT)


def _wait_for_heartbeats(client):
    now = time.time()
    wait_until(
        lambda: all(w["last_seen"] > now for w in client.scheduler_info()["workers"].values())
    )
    pymr.map(abs, [1], engine=client)


def copies_on_replacements(rng):
    expected = _answers(pymr.partition(KEYS, 2))
    with local_cluster(2) as client:
        parts = pymr.partition(KEYS, engine=client, copies=2)
        for _ in range(5):
            address, pid = rng.choice(sorted(client.run(os.getpid).items()))
            os.kill(pid, signal.SIGKILL)
            wait_until(lambda: address not in held(client) and _counts(client) == [2, 2])
        assert _answers(parts) == expected
        client.retire_workers([min(held(client))], close_workers=False)
        assert _answers(parts) == expected
        del parts
        _expect_nothing_left(client)
    return "5 deaths and a retirement"


def stalled_before_the_call(rng):
    expected = _answers(pymr.partition(KEYS, 3))
    for stall in _frozen, paused:
        with local_cluster(3) as client:
            # This worker has not been asked for its version.
            with stall(client, rng.choice(sorted(held(client)))):
                for operation in OPERATIONS.values():
                    assert operation(abs, KEYS, engine=client) == operation(abs, KEYS)
            _wait_for_heartbeats(client)
            with pymr.partition(KEYS, 3, engine=client, copies=2) as parts:
                with stall(client, rng.choice(sorted(held(client)))):
                    with pymr.partition(KEYS, 3, engine=client, copies=2) as later:
                        assert _answers(later) == expected
                    assert _answers(parts) == expected
            _expect_nothing_left(client)
    return "frozen and paused"


class _Four:
    """Calls `once` when a worker compares it."""

    def __init__(self, once):
        self.once = once

    def __hash__(self):
        return hash((4,))

    def __eq__(self, other):
        return self.once() or other == (4,)


def frozen_during_the_call(rng):
    with local_cluster(3) as client:
        for name, operation in OPERATIONS.items():
            at, how = rng.randrange(300), {"on_error": rng.choice(["raise", "skip"])}
            xs = iter(range(300)) if name == "map_reduce" else range(300)
            with _freezing_once() as once:
                found = operation(
                    lambda x: once() or x if x == at else x, xs, engine=client, chunksize=9, **how
                )
            assert found == operation(abs, range(300)), name
            _wait_for_heartbeats(client)
        parts = pymr.partition(list(zip(KEYS)), by="block", engine=client, copies=2)
        with parts, _freezing_once() as once:
            assert parts.find(_Four(once), method="linear").position == KEYS.index(4)
        _expect_nothing_left(client)
    return f"{len(OPERATIONS)} operations and a query"


def paused_during_the_call(rng):
    def pause():
        from distributed import get_worker

        get_worker().memory_manager.memory_pause_fraction = 1e-9
        wait_until(lambda: get_worker().status.name == "paused")

    for name in "map", "map_reduce":
        with local_cluster(2) as client, tempfile.TemporaryDirectory() as folder:
            once = _once(folder, pause)
            found = OPERATIONS[name](lambda x: once() or x, range(300), engine=client)
            assert found == OPERATIONS[name](abs, range(300))
    return "a map and a fold"


def an_item_that_holds_the_gil(rng):
    def f(path):
        import ctypes

        with open(path, "a") as file:
            file.write("x")
        return ctypes.PyDLL(None).sleep(8)

    with local_cluster(2) as client, tempfile.NamedTemporaryFile() as file, patience(5):
        assert pymr.map(f, [file.name], engine=client) == [0]
        assert file.read() == b"x"
    return "it ran once"


def adaptive_from_zero(rng):
    def slow_pid(_):
        time.sleep(0.1)
        return os.getpid()

    with local_cluster(0) as client:
        client.cluster.adapt(minimum=0, maximum=3, interval="200ms", wait_count=5)
        for name in "imap", "reduce", "map_reduce":
            assert OPERATIONS[name](abs, KEYS, engine=client) == OPERATIONS[name](abs, KEYS)
            wait_until(lambda: not client.nthreads())
        used = len(set(pymr.map(slow_pid, range(400), engine=client)))
        assert used > 1
        wait_until(lambda: not client.nthreads())
        with pymr.partition(KEYS, 3, engine=client, copies=2) as parts:
            with ThreadPoolExecutor() as pool:
                busy = pool.submit(pymr.reduce, "nunique", range(400), map=slow_pid, engine=client)
                wait_until(lambda: sum(_counts(client)) == 2)
                assert busy.result() > 1
            wait_until(lambda: _counts(client) == [1])
            assert _answers(parts) == _answers(pymr.partition(KEYS, 3))
        wait_until(lambda: not client.nthreads())
    return f"a map used {used} workers"


def _each_fails(client, fault, message):
    """Every operation is in progress at the fault."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(9) as pool:

        def slow(x):
            Path(folder, "started").touch()
            time.sleep(1)
            return x

        parts = pymr.partition(KEYS, engine=client)
        calls = [
            functools.partial(op, slow, range(999), engine=client) for op in OPERATIONS.values()
        ]
        running = list(map(pool.submit, calls))
        wait_until(Path(folder, "started").exists)
        fault()
        running += map(pool.submit, [parts.sorted, lambda: pymr.partition(KEYS, engine=client)])
        for each in running:
            with pytest.raises(pymr.WorkerError, match=message):
                each.result()


def every_worker_lost(rng):
    for number in signal.SIGKILL, signal.SIGSTOP:
        with local_cluster(2, restarts=False) as client, patience(6):
            pids = client.run(os.getpid).values()
            try:
                _each_fails(client, lambda: [os.kill(pid, number) for pid in pids], "worker")
            finally:
                for pid in pids if number == signal.SIGSTOP else ():
                    os.kill(pid, signal.SIGKILL)
    return "killed and frozen"


@contextmanager
def _process(*arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    process = subprocess.Popen(
        [*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def the_scheduler_lost(rng):
    for number in signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP:
        with tempfile.TemporaryDirectory() as folder, patience(6):
            file = os.path.join(folder, "scheduler.json")
            with (
                _process("scheduler", "--port", "0", "--scheduler-file", file) as scheduler,
                _process("worker", "--no-nanny", "--nthreads", "1", "--scheduler-file", file),
                Client(scheduler_file=file, set_as_default=False) as client,
            ):
                client.wait_for_workers(1)
                fault = functools.partial(scheduler.send_signal, number)
                _each_fails(client, fault, "scheduler|cluster|worker")
                scheduler.kill()
    return "killed, stopped and frozen"


def _killing(fatal):
    return lambda x: os._exit(1) if x in fatal else x


def _raising(fatal):
    return lambda x: x // (x not in fatal)


def _skips_the_fatal(client, rng, names):
    for name in names:
        fatal, operation = {rng.randrange(2000)}, OPERATIONS[name]
        found = observed(operation, _killing(fatal), range(2000), on_error="skip", engine=client)
        local = observed(operation, _raising(fatal), range(2000), on_error="skip", engine="serial")
        assert (found[0], *found[2:]) == (local[0], *local[2:]), name
        (warning,) = found[1]
        assert warning.partition("raised")[0] == local[1][0].partition("raised")[0]
        assert "WorkerError" in warning
    _expect_nothing_left(client)


def fatal_items_in_maps(rng):
    with local_cluster(2, threads=2) as client:
        _skips_the_fatal(client, rng, ["map", "starmap", "imap", "filter"])
        with pytest.raises(pymr.WorkerError) as caught:
            pymr.map(_killing({5}), range(9), retries=1, engine=client)
        assert "index 5" in caught.value.__notes__[-1]
    return "4 operations"


def fatal_items_in_folds(rng):
    def f(line):
        if line.endswith("000"):
            print(line)
        return os._exit(1) if line == "77777" else int(line)

    with local_cluster(2, threads=2) as client, tempfile.NamedTemporaryFile("w") as file:
        _skips_the_fatal(client, rng, ["reduce", "reduce by a function", "map_reduce"])
        print(*range(10**5), sep="\n", file=file, flush=True)
        with redirect_stdout(io.StringIO()) as output:
            total, (warning,), *_ = observed(
                pymr.reduce, "sum", pymr.lines(file.name), map=f, on_error="skip", engine=client
            )
        assert total == sum(range(10**5)) - 77777
        assert f"{file.name}:77778" in warning
        assert output.getvalue().split() == list(map(str, range(1000, 10**5, 1000)))
    return "3 operations and a file"


def fatal_items_where_dask_allows_no_failure(rng):
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), local_cluster(2) as client:
        _skips_the_fatal(client, rng, ["map", "map_reduce"])
        fatal = {3, 4, 40, 99}
        results = pymr.map(_killing(fatal), range(100), on_error="return", engine=client)
        assert {x for x in range(100) if results[x] != x} == fatal
    return "innocent tasks were blamed"


SCENARIOS = [
    copies_on_replacements,
    stalled_before_the_call,
    frozen_during_the_call,
    paused_during_the_call,
    an_item_that_holds_the_gil,
    adaptive_from_zero,
    every_worker_lost,
    the_scheduler_lost,
    fatal_items_in_maps,
    fatal_items_in_folds,
    fatal_items_where_dask_allows_no_failure,
]
