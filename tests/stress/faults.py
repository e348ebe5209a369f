"""Calls that are cut short: by Ctrl-C, by the death of a worker, or by a lack of memory."""

import _imp
import contextlib
import itertools
import os
import queue
import resource
import signal
import sys
import sysconfig
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

import pymr
from tests.engines.support import eventually
from tests.stress import calls
from tests.stress.processes import expect_no_workers, expect_success, in_a_child, workers
from tests.support import collatz_steps

# The promise is 0.2 s. The rest allows for a busy machine.
_PROMPT_SECONDS = 3


def _for_ever(call):
    def repeated(rng):
        deadline = time.monotonic() + 2 * _PROMPT_SECONDS
        while time.monotonic() < deadline:
            call(rng, workers=2)

    return repeated


_ENDLESS = [
    lambda rng: pymr.map(collatz_steps, [0] * 1000, engine="native"),
    lambda rng: pymr.map(pymr.kernels.is_prime, [2**61 - 1] * 8),
    lambda rng: pymr.map(calls.slow_digest, range(10**6), workers=2),
    lambda rng: pymr.map(calls.slow_digest, range(10**6), workers=8, engine="fork"),
    lambda rng: pymr.map(calls.slow_digest, range(10**6), workers=3, engine="threads"),
    *map(_for_ever, [calls.new_function, calls.on_an_engine, calls.failing, calls.compiled_loop]),
    *map(_for_ever, [calls.reducing, calls.grouping, calls.ordering]),
]


def _is_in_the_standard_library(ignored):
    path = ignored.exc_traceback.tb_frame.f_code.co_filename
    return (
        path.startswith(("<frozen", sysconfig.get_path("stdlib"))) and "site-packages" not in path
    )


def _interrupt(call, delay, rng):
    """Returns the seconds from Ctrl-C to the end of the call."""
    pressed, orders = [], queue.SimpleQueue()

    def press():
        for pause in iter(orders.get, None):
            time.sleep(pause)
            pressed.append(time.monotonic())
            os.kill(os.getpid(), signal.SIGINT)

    def press_again_if_python_dropped_it(ignored):
        """An exception in one of the standard library's finalizers is lost, in any program."""
        if ignored.exc_type is KeyboardInterrupt and _is_in_the_standard_library(ignored):
            orders.put(0.01)
        else:
            sys.__unraisablehook__(ignored)

    sys.unraisablehook = press_again_if_python_dropped_it
    finger = threading.Thread(target=press, daemon=True)
    finger.start()
    try:
        orders.put(delay)
        call(rng)
        raise AssertionError("Ctrl-C was lost")
    except KeyboardInterrupt:
        seconds = time.monotonic() - pressed[0]
    orders.put(None)
    finger.join()
    # Python keeps its own import lock if Ctrl-C comes just as it takes it.
    with contextlib.suppress(RuntimeError):
        _imp.release_lock()
    assert seconds < _PROMPT_SECONDS
    expect_no_workers()
    return seconds


def _expect_to_work_from_another_thread(rng):
    """A lock that an interrupted call had kept would stop only other threads."""
    with ThreadPoolExecutor(1) as thread:
        for call in (calls.new_function, calls.on_an_engine):
            thread.submit(call, rng, workers=2).result()


def ctrl_c(rng):
    delays, deadline = [], time.monotonic() + 10
    while time.monotonic() < deadline:
        delays.append(_interrupt(rng.choice(_ENDLESS), 10 ** rng.uniform(-3.5, -1), rng))
        rng.choice(calls.MIX)(rng)
        _expect_to_work_from_another_thread(rng)
    return f"{len(delays)} presses, the slowest answered in {max(delays):.2f} s"


def ctrl_c_during_first_calls(rng):
    def interrupt_imports(own):
        call = _for_ever(own.choice([calls.new_function, calls.on_an_engine]))
        for _ in range(8):
            _interrupt(call, own.uniform(0, 0.03), own)
        _expect_to_work_from_another_thread(own)

    rounds = 8
    for _ in range(rounds):
        expect_success(in_a_child(interrupt_imports, rng))
    return f"{rounds} cold starts"


def _bulky_digest(x):
    """Large both ways, so that workers are often partway through reading or writing."""
    return calls.digest(len(x)) * 20_000


def ctrl_c_on_processes(rng):
    """From before the workers have started until they are well into the job."""
    how = {"engine": "processes", "workers": 2}
    endless = [
        lambda rng: pymr.map(calls.slow_digest, range(10**6), **how),
        lambda rng: pymr.map(time.sleep, [600] * 9, **how),
        lambda rng: pymr.map(collatz_steps, [0] * 1000, **how),
        lambda rng: all(pymr.imap(_bulky_digest, [bytes(10**6)] * 10**6, chunksize=2, **how)),
    ]
    pauses = [10 ** rng.uniform(-3, -1) for _ in range(8)] + [rng.uniform(0, 2) for _ in range(16)]
    delays = [_interrupt(rng.choice(endless), pause, rng) for pause in pauses]
    with ThreadPoolExecutor(1) as thread:
        thread.submit(calls.on_fresh_processes, rng).result()
    return f"{len(delays)} presses, the slowest answered in {max(delays):.2f} s"


def killed_processes(rng):
    def kill_one(delay):
        time.sleep(delay)
        while not (victims := workers()):
            time.sleep(0.001)
        rng.choice(victims).kill()

    # The trackers look like workers for the moment that they take to start.
    calls.on_fresh_processes(rng)
    threads, rounds = threading.active_count(), 20
    for _ in range(rounds):
        killer = threading.Thread(target=kill_one, args=(rng.uniform(0, 1.5),))
        killer.start()
        f, item = rng.choice([(calls.slow_digest, 1), (_bulky_digest, bytes(10**6))])
        how = {"engine": "processes", "workers": rng.randint(1, 3), "chunksize": 2}
        try:
            all(pymr.imap(f, itertools.repeat(item), **how))
        except pymr.WorkerError as error:
            assert str(error).endswith("exit code -9"), error
        killer.join()
        expect_no_workers()
    calls.on_fresh_processes(rng)
    assert eventually(lambda: threading.active_count() <= threads)
    return f"{rounds} errors"


def killed_workers(rng):
    def kill_one(delay, is_over):
        while not is_over.wait(delay):
            if children := psutil.Process().children():
                with contextlib.suppress(psutil.NoSuchProcess):
                    return rng.choice(children).kill()

    outcomes = Counter()
    for _ in range(20):
        is_over = threading.Event()
        killer = threading.Thread(target=kill_one, args=(rng.uniform(0.001, 0.1), is_over))
        killer.start()
        how = {"engine": rng.choice(["auto", "fork"]), "workers": rng.randint(2, 5)}
        try:
            found = pymr.map(calls.slow_digest, range(200), **how)
            assert found == list(map(calls.digest, range(200)))
            outcomes["answers"] += 1
        except pymr.WorkerError:
            outcomes["errors"] += 1
        is_over.set()
        killer.join()
        expect_no_workers()
        calls.on_an_engine(rng)
    assert outcomes["errors"]
    return f"{outcomes['errors']} errors, {outcomes['answers']} right answers"


def memory_cap(rng):
    xs = np.random.default_rng(rng.randrange(10**6)).permutation(300_000)
    items, doubled, ordered = xs.tolist(), xs * 2, np.arange(len(xs))
    doubled_items, twice = doubled.tolist(), lambda x: x * 2
    checks = [
        lambda: np.array_equal(pymr.map(twice, xs, engine="native"), doubled),
        lambda: pymr.map(twice, items, engine="native", workers=8) == doubled_items,
        lambda: pymr.map(twice, items, engine="fork", workers=2) == doubled_items,
        lambda: np.array_equal(pymr.map(pymr.kernels.twice, xs, workers=64), doubled),
        lambda: np.array_equal(pymr.sort(xs), ordered),
        lambda: np.array_equal(xs[pymr.argsort(xs)], ordered),
        lambda: np.array_equal(pymr.searchsorted(ordered, xs), xs),
        lambda: pymr.quantile(xs, 1) == len(xs) - 1,
        lambda: pymr.reduce_by_key("sum", xs, doubled)[77] == 154,
        lambda: sum(part.sum() for part in pymr.partition(xs, 7)) == ordered.sum(),
    ]
    assert all(check() for check in checks)

    def capped(check, spare):
        _, most = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + spare, most))
        with contextlib.suppress(MemoryError, pymr.WorkerError):
            assert check()
        resource.setrlimit(resource.RLIMIT_AS, (most, most))
        expect_no_workers()
        assert check()

    for check in checks:
        for most in (2**20, 2**22, 2**24):
            expect_success(in_a_child(lambda own: capped(check, own.randrange(most)), rng))
    return f"{3 * len(checks)} caps"


SCENARIOS = [
    ctrl_c,
    ctrl_c_during_first_calls,
    ctrl_c_on_processes,
    killed_workers,
    killed_processes,
    memory_cap,
]
