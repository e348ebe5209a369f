"""A mix of calls. Each draws its input from `rng`, and checks the result against a plain loop."""

import bisect
import contextlib
import functools
import hashlib
import operator
import tempfile
import time
from collections import Counter

import numpy as np

import pymr
from tests.support import collatz_steps, is_prime

# The first search holds a lock of tempfile's own, which a fork would inherit.
_FOLDER = tempfile.gettempdir()


def numbers(rng, most=100_000):
    size = rng.choice([1, 100, most // 10, most])
    return np.frombuffer(rng.randbytes(2 * size), np.uint16).astype(np.int64) + 1


def digest(x):
    return hashlib.sha256(str(x).encode()).hexdigest()


def slow_digest(x):
    time.sleep(0.002)
    return digest(x)


def compiled_map(rng, **how):
    xs, scale = numbers(rng), rng.choice([3, 2**62, 0.5, rng.randrange(100)])
    f = lambda x: x * scale + x % 7
    engine = rng.choice(["auto", "native"])
    assert pymr.map(f, xs.tolist(), engine=engine, **how) == [f(x) for x in xs.tolist()]


def compiled_loop(rng, **how):
    xs = numbers(rng, 2000)
    engine = rng.choice(["auto", "native"])
    found = pymr.map(collatz_steps, xs, engine=engine, **how)
    assert found.tolist() == [collatz_steps(x) for x in xs.tolist()]


def new_function(rng, **how):
    f, xs = eval(f"lambda x: x * {rng.randrange(10**6)} % 1009"), numbers(rng, 5000)
    assert pymr.map(f, xs, engine="native", **how).tolist() == [f(x) for x in xs.tolist()]


def c_pointer(rng, **how):
    xs = numbers(rng, 1000) % 500
    assert pymr.map(pymr.kernels.is_prime, xs, **how).tolist() == list(map(is_prime, xs.tolist()))


def on_an_engine(rng, **how):
    xs = numbers(rng, 200).tolist()
    engine = rng.choice(["fork", "threads"])
    assert pymr.map(digest, xs, engine=engine, **how) == list(map(digest, xs))


def on_fresh_processes(rng, **how):
    """Not in the mix, since it takes a hundred times as long as the rest."""
    xs, how = numbers(rng, 200).tolist(), {"engine": "processes", "workers": 2, **how}
    ending = rng.choice(["answer", "error", "abandoned"])
    if ending == "answer":
        assert pymr.map(digest, xs, **how) == list(map(digest, xs))
    elif ending == "error":
        try:
            pymr.map(lambda x: slow_digest(1 // (x - 50)), range(10**4), **how)
        except ZeroDivisionError as error:
            assert error.__notes__[-1].endswith("at index 50")
        else:
            raise AssertionError("nothing was raised")
    else:
        with contextlib.closing(pymr.imap(slow_digest, range(10**9), **how)) as results:
            assert next(results) == digest(0)


def leaving_the_caller(rng, **how):
    xs = range(rng.randrange(100))
    assert pymr.map(slow_digest, xs, **how) == list(map(digest, xs))


def abandoned_imap(rng, **how):
    results = pymr.imap(digest, iter(range(10**9)), engine=rng.choice(["auto", "fork"]), **how)
    try:
        for x in range(rng.randrange(1, 300)):
            assert next(results) == digest(x)
    finally:
        results.close()


def failing(rng, **how):
    bad, engine = rng.randrange(3000), rng.choice(["auto", "native", "fork", "threads"])
    try:
        pymr.map(lambda x: 1 // ((x - bad) * (x - 3000)), range(4000), engine=engine, **how)
    except ZeroDivisionError as error:
        assert error.__notes__[-1].endswith(f"at index {bad}")
    else:
        raise AssertionError("nothing was raised")


def filtering(rng, **how):
    xs = numbers(rng).tolist()
    assert pymr.filter(lambda x: x % 3 == 1, xs, **how) == [x for x in xs if x % 3 == 1]


def reducing(rng, **how):
    xs = numbers(rng)
    assert pymr.reduce("sum", xs, map=lambda x: x * x, **how) == sum(x * x for x in xs.tolist())
    assert pymr.reduce(operator.xor, xs, **how) == functools.reduce(operator.xor, xs.tolist())


def grouping(rng, **how):
    keys = numbers(rng) % rng.choice([5, 5000])
    assert dict(pymr.reduce_by_key("count", keys, **how)) == dict(Counter(keys.tolist()))


def ordering(rng, **how):
    xs = numbers(rng)
    ordered = sorted(xs.tolist())
    assert pymr.sort(xs, **how).tolist() == ordered
    assert pymr.quantile(xs, 1, **how) == ordered[-1]


def searching(rng, **how):
    xs = np.sort(numbers(rng))
    items, wanted = xs.tolist(), numbers(rng, 5000)
    places = [bisect.bisect_left(items, x) for x in wanted.tolist()]
    assert pymr.searchsorted(xs, wanted, **how).tolist() == places


def partitioning(rng, **how):
    xs = numbers(rng)
    parts = pymr.partition(xs, rng.randint(1, 9), **how)
    assert sorted(x for part in parts for x in part.tolist()) == sorted(xs.tolist())


def counting_words(rng, **how):
    words = [f"w{x % 997}" for x in numbers(rng).tolist()]
    with tempfile.NamedTemporaryFile("w", dir=_FOLDER) as file:
        file.write(" ".join(words))
        file.flush()
        assert dict(pymr.reduce_by_key("count", pymr.words(file.name), **how)) == Counter(words)


MIX = [
    compiled_map,
    compiled_loop,
    new_function,
    c_pointer,
    on_an_engine,
    leaving_the_caller,
    abandoned_imap,
    failing,
    filtering,
    reducing,
    grouping,
    ordering,
    searching,
    partitioning,
    counting_words,
]


def call_for(seconds, rng):
    """Returns the number of calls."""
    deadline, count = time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        rng.choice(MIX)(rng, workers=rng.choice([None, 1, 2, 3]))
        count += 1
    return count
