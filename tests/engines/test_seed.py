import hashlib
import random
import time
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
import pytest

import pymr
from tests.engines.support import ISOLATED, N, left_the_caller, on, slow_pid
from tests.support import where_auto_forks

generator = np.random.default_rng(0)
classic = random.Random(0)


def draw(_):
    return random.random(), np.random.random(), generator.random(), classic.random()


@on(ISOLATED)
@where_auto_forks
def test_seeded_draws_are_parallel_distinct_and_the_serial_ones(how):
    draws, pids = zip(*pymr.map(lambda x: (draw(x), slow_pid(x)), range(N), seed=1, **how))
    assert list(draws) == pymr.serial.map(draw, range(N), seed=1)
    assert len({value for row in draws for value in row}) == 4 * N
    assert left_the_caller(pids)


@pytest.mark.parametrize("workers, chunksize", [(1, None), (2, 1), (3, 7)])
def test_draws_depend_on_the_position_alone(workers, chunksize):
    draws = pymr.map(draw, "x" * 20, seed=1, engine="fork", workers=workers, chunksize=chunksize)
    assert draws == pymr.map(draw, range(30), seed=1)[:20]


def test_neighbouring_seeds_share_no_stream():
    assert not set(pymr.map(draw, range(N), seed=0)) & set(pymr.map(draw, range(N), seed=1))


def test_every_form_of_map_draws_alike():
    expected = pymr.map(draw, range(N), seed=2)
    assert list(pymr.imap(draw, iter(range(N)), seed=2, chunksize=3)) == expected
    assert pymr.starmap(draw, zip(range(N)), seed=2) == expected


def test_two_captured_generators_get_different_streams():
    a, b = np.random.default_rng(0), np.random.default_rng(1)
    assert not any(pymr.map(lambda _: a.random() == b.random(), range(N), seed=1))


@on(["threads", "thread pool"])
def test_thread_engines_refuse_a_seed(how):
    with pytest.raises(ValueError, match="seed"):
        pymr.map(draw, range(N), seed=1, **how)


@pytest.mark.parametrize("seed", ["one", 1.5])
def test_a_seed_must_be_an_integer(seed):
    with pytest.raises((TypeError, ValueError), match="seed"):
        pymr.map(draw, range(N), seed=seed)


def test_seeded_chunks_that_share_a_worker_process_keep_their_own_streams():
    def draw(_):
        time.sleep(0.001)
        return random.random()

    with ThreadPoolExecutor(2) as pool:

        class WorkerWithThreads(Executor):
            submit = staticmethod(pool.submit)

        drawn = pymr.map(draw, range(40), seed=1, engine=WorkerWithThreads(), workers=2)
    assert drawn == pymr.serial.map(draw, range(40), seed=1)


def entropy(seed, position, stream):
    return hashlib.blake2b(f"{seed} {position} {stream}".encode(), digest_size=16).digest()


def python_stream(*label):
    return random.Random(int.from_bytes(entropy(*label)))


@pytest.mark.parametrize("seed", [0, 7, 10**123, 10**300])
def test_a_seed_gives_the_draws_that_it_always_has(seed):
    def normals(_):
        return random.gauss(), np.random.normal(), generator.random(dtype="f4")

    def words(*label):
        return np.frombuffer(entropy(*label), "<u4")

    assert pymr.map(normals, range(120), seed=seed, engine="serial") == [
        (
            python_stream(seed, position, 0).gauss(),
            np.random.RandomState(words(seed, position, 1)).normal(),
            np.random.default_rng(words(seed, position, 2)).random(dtype="f4"),
        )
        for position in range(120)
    ]


def rolls(n):
    return random.gauss() + classic.random() + ((1 << n) % 5 if n % 100 == 70 else 0)


def test_compiled_items_have_the_same_streams_and_leave_the_generators_alone():
    before = random.getstate(), classic.getstate()
    assert pymr.map(rolls, range(300), seed=3, engine="native", workers=2) == [
        python_stream(3, n, 0).gauss()
        + python_stream(3, n, 2).random()
        + ((1 << n) % 5 if n % 100 == 70 else 0)
        for n in range(300)
    ]
    assert (pymr.last_run().native, pymr.last_run().workers) == (297, 2)
    assert (random.getstate(), classic.getstate()) == before


@pytest.mark.parametrize("engine", ["serial", "native", "fork"])
def test_reductions_draw_as_map_does(engine):
    def pairs(n):
        yield n % 3, rolls(n)

    def is_kept(_):
        return random.random() < 0.5

    values, how = pymr.serial.map(rolls, range(200), seed=4), {"seed": 4, "engine": engine}
    assert pymr.reduce("max", range(200), map=rolls, **how) == max(values)
    by_key = {key: values[key::3] for key in range(3)}
    assert dict(pymr.map_reduce(pairs, "list", iter(range(200)), **how)) == by_key
    assert dict(pymr.serial.map_reduce(pairs, "list", range(200), seed=4)) == by_key
    for op in ("sum", lambda a, b: a - b):
        total = pymr.serial.reduce(op, range(200), map=rolls, where=is_kept, seed=4)
        assert pymr.reduce(op, range(200), map=rolls, where=is_kept, **how) == total
