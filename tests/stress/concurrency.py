"""Calls that overlap: from threads, inside each other, and across a fork."""

import logging
import random
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pymr
from tests.stress import calls
from tests.stress.processes import expect_no_workers, expect_success, in_a_child
from tests.support import collatz_steps


def _hooks():
    return sys.stdout, sys.stderr, warnings.showwarning, logging.Handler.handle


def _start(threads, count, action, rng):
    return [threads.submit(action, random.Random(rng.random())) for _ in range(count)]


def eight_threads(rng):
    sys.setswitchinterval(1e-5)
    before = _hooks()
    with ThreadPoolExecutor(8) as threads:
        running = _start(threads, 8, lambda own: calls.call_for(8, own), rng)
        count = sum(each.result() for each in running)
    expect_no_workers()
    assert _hooks() == before
    return f"{count} calls"


def threads_sharing_a_kernel(rng):
    """Long enough runs that the threads tune the kernel's forms at the same time."""
    sys.setswitchinterval(1e-6)
    expected = [collatz_steps(x) for x in range(1, 5001)] * 40
    xs = list(range(1, 5001)) * 40
    rounds = 3
    with ThreadPoolExecutor(8) as threads:
        for _ in range(rounds):
            f = type(collatz_steps)(collatz_steps.__code__.replace(), {})
            sizes = [rng.randrange(len(xs)) for _ in range(24)]
            found = threads.map(lambda size: pymr.map(f, xs[:size], engine="native"), sizes)
            assert all(each == expected[:size] for each, size in zip(found, sizes))
    return f"{rounds * 24} calls"


def nested_calls(rng):
    def inner(seed):
        own = random.Random(seed)
        own.choice(calls.MIX)(own)
        return seed

    count = 0
    for outer in ["auto", "threads", "fork"]:
        for middle in ["auto", "threads", "fork"]:
            rows = [[rng.random() for _ in range(4)] for _ in range(4)]
            f = lambda row: pymr.map(inner, row, engine=middle, workers=2)
            assert pymr.map(f, rows, engine=outer, workers=2) == rows
            count += 16
    expect_no_workers()
    return f"{count} calls, three deep"


def _fork_among_threads(seconds, rng):
    def use_everything_once(own):
        for call in (calls.new_function, calls.on_an_engine, *own.sample(calls.MIX, 2)):
            call(own, workers=2)

    def keep_busy(own):
        use_everything_once(own)
        calls.call_for(seconds, own)

    count = 0
    with ThreadPoolExecutor(3) as threads:
        running = _start(threads, 3, keep_busy, rng)
        while not all(each.done() for each in running):
            children = []
            for _ in range(3):
                time.sleep(rng.uniform(0, 0.1))
                children.append(in_a_child(use_everything_once, rng))
            for child in children:
                expect_success(child)
            count += len(children)
    for each in running:
        each.result()
    expect_no_workers()
    return count


def forks_during_first_calls(rng):
    """The other threads are still importing the compiler and the engines."""
    rounds = 5
    for _ in range(rounds):
        expect_success(in_a_child(lambda own: _fork_among_threads(0, own), rng, seconds=60))
    return f"{rounds} cold starts"


def forks_during_jobs(rng):
    return f"{_fork_among_threads(5, rng)} forks"


def processes_among_threads(rng):
    """Their pools start and end while other threads fork, and start pools of their own."""

    def alternate(own):
        for _ in range(4):
            calls.on_fresh_processes(own, workers=own.randint(1, 2))
            calls.call_for(0.2, own)

    before = _hooks()
    with ThreadPoolExecutor(4) as threads:
        for each in _start(threads, 4, alternate, rng):
            each.result()
    nested = lambda seed: calls.on_fresh_processes(random.Random(seed), workers=1)
    for outer in ["threads", "fork", "processes"]:
        pymr.map(nested, [rng.random(), rng.random()], engine=outer, workers=2)
    expect_no_workers()
    assert _hooks() == before
    return "22 pools"


def one_to_64_workers(rng):
    for workers in range(1, 65):
        for call in calls.MIX if workers in (1, 2, 7, 64) else rng.sample(calls.MIX, 2):
            call(rng, workers=workers)
        expect_no_workers()
    return "every count"


SCENARIOS = [
    eight_threads,
    threads_sharing_a_kernel,
    nested_calls,
    forks_during_first_calls,
    forks_during_jobs,
    processes_among_threads,
    one_to_64_workers,
]
