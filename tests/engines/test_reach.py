"""State that a function reaches by a side door, and harmless things that must not hold it back."""

import contextvars
import csv
import enum
import functools
import io
import json
import re

import numpy as np
import pytest

import pymr
from tests.engines.support import N, left_the_caller, slow, slow_pid
from tests.support import where_auto_forks

seen = []


@functools.singledispatch
def dispatched(x):
    pass


@dispatched.register
def _(x: int):
    seen.append(x)


class Recorder(enum.Enum):
    ONLY = 1

    def record(self, x):
        seen.append(x)


variable = contextvars.ContextVar("variable", default=None)
as_ufunc = np.frompyfunc(lambda x: seen.append(x), 1, 1)


@pytest.mark.parametrize(
    "record",
    [
        dispatched,
        as_ufunc,
        Recorder.ONLY.record,
        lambda x: variable.get().append(x),
    ],
)
def test_a_side_effect_behind_a_wrapper_is_kept(record):
    seen.clear()
    variable.set(seen)
    pymr.map(lambda x: slow(record(x)), range(N), workers=2)
    assert seen == list(range(N))


@pytest.mark.parametrize("count", [8, N])
@pytest.mark.parametrize("cache", [functools.cache, functools.lru_cache(4)])
def test_a_cached_generator_gives_the_loops_draws(cache, count):
    generator = cache(lambda: np.random.default_rng(0))
    draws = pymr.map(lambda _: [slow(generator().random()) for _ in range(5)], range(count))
    assert draws == np.random.default_rng(0).random((count, 5)).tolist()


class Colour(enum.Flag):
    RED = 1
    BLUE = 2


class Lazy:
    @functools.cached_property
    def value(self):
        return 1


lazy, decoder, pattern = Lazy(), json.JSONDecoder(), re.compile("3(.)")


@pytest.mark.parametrize(
    "f",
    [
        lambda x: Colour.RED | Colour.BLUE if x > 30 else Colour.RED,
        lambda x: lazy.value,
        lambda x: decoder.decode(str(x)),
        lambda x: pattern.search(str(x)),
    ],
)
@where_auto_forks
def test_harmless_state_runs_in_workers(f):
    results, pids = zip(*pymr.map(lambda x: (f(x), slow_pid(x)), range(N), workers=2))
    assert repr(results) == repr(tuple(map(f, range(N))))
    assert left_the_caller(pids)


def test_an_object_that_cannot_be_inspected_keeps_the_job_in_the_caller():
    view = memoryview(b"")
    view.release()
    assert pymr.map(lambda x: slow(x if x >= 0 else view), range(N)) == list(range(N))


@pytest.mark.parametrize("map_", [pymr.map, pymr.imap])
def test_an_iterator_written_in_python_ends_normally(map_):
    assert list(map_(len, csv.DictReader(io.StringIO("a\n1\n2\n")))) == [1, 1]
