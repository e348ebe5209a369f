import random
import time
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
import pytest

import pymr
from tests.engines.support import ISOLATED, N, left_the_caller, on, slow_pid

generator = np.random.default_rng(0)
classic = random.Random(0)


def draw(_):
    return random.random(), np.random.random(), generator.random(), classic.random()


@on(ISOLATED)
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
