"""Many calls, after which the process holds no more than before."""

import gc
from collections import Counter

import numpy as np

import pymr
from tests.stress import calls
from tests.stress.processes import expect_no_workers, holdings

# The allocator's own drift. A leak of 50 bytes a small call, or 10 KB a kernel, is more.
_SLACK = 4 * 2**20


def _growth(step, warming, count):
    for index in range(warming):
        step(index)
    gc.collect()
    before = holdings()
    for index in range(warming, count):
        step(index)
    gc.collect()
    memory, threads, descriptors = (now - then for now, then in zip(holdings(), before))
    report = f"{memory / 2**20:+.1f} MB, {threads:+} threads, {descriptors:+} descriptors"
    assert memory < _SLACK and threads <= 0 and descriptors <= 0, report
    return f"{count} calls, {report}"


def _start_the_pool():
    pymr.map(pymr.kernels.slow_twice, np.arange(100_000))


def small_calls(rng):
    xs = [rng.randrange(50) for _ in range(40)]
    array, counts = np.array(xs), Counter(xs)
    checks = [
        lambda k: pymr.map(lambda x: x + k, xs) == [x + k for x in xs],
        lambda k: pymr.map(lambda x: x * k, array, engine="native").tolist() == [x * k for x in xs],
        lambda k: pymr.map(pymr.kernels.twice, array).tolist() == [2 * x for x in xs],
        lambda k: list(pymr.imap(str, xs)) == list(map(str, xs)),
        lambda k: pymr.reduce("sum", array) == sum(xs),
        lambda k: pymr.sort(array).tolist() == sorted(xs),
        lambda k: dict(pymr.reduce_by_key("count", array)) == counts,
    ]

    def step(index):
        assert checks[index % len(checks)](index)

    _start_the_pool()
    return _growth(step, 10_000, 100_000)


def distinct_lambdas(rng):
    xs = list(range(50))

    def step(index):
        f = eval(f"lambda x: x * {index} + {rng.randrange(100)}")
        assert pymr.map(f, xs, engine="native") == [f(x) for x in xs]

    _start_the_pool()
    # The caches are full by then.
    return _growth(step, 1100, 1400)


def short_lived_workers(rng):
    _start_the_pool()
    # Some call would import the compiler, once the function has run for long enough.
    pymr.explain(calls.digest, range(9))
    return _growth(lambda _: calls.on_an_engine(rng, workers=2), 40, 200)


def short_lived_processes(rng):
    _start_the_pool()
    report = _growth(lambda _: calls.on_fresh_processes(rng), 6, 30)
    expect_no_workers()
    return report


SCENARIOS = [small_calls, distinct_lambdas, short_lived_workers, short_lived_processes]
