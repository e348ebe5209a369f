"""`retries=`, and items that take their worker with them."""

import ctypes
import os
import random
import signal
import time
import urllib.request

import httpx
import pytest

import pymr
from benchmarks import echo
from tests.engines.support import described
from tests.support import where_auto_forks

MISSING = object()


def tries_so_far(folder, x):
    """Counts this one too."""
    with open(folder / str(x), "a") as file:
        file.write(".")
        return file.tell()


def tries_of_each(folder, xs):
    return [len((folder / str(x)).read_text()) for x in xs]


def marked(results):
    return ["died" if type(each) is pymr.WorkerError else each for each in results]


@pytest.mark.parametrize("engine", ["auto", "serial", "threads", "fork", None])
def test_an_item_is_tried_that_many_more_times_and_no_more(engine, tmp_path):
    def flaky(x):
        if (tries := tries_so_far(tmp_path, x)) <= x % 5:
            raise OSError(tries)
        return x

    module, xs = pymr if engine else pymr.serial, range(40)
    results = module.map(flaky, xs, retries=2, on_error="return", engine=engine or "auto")
    assert [getattr(each, "args", each) for each in results] == [
        x if x % 5 < 3 else (3,) for x in xs
    ]
    assert tries_of_each(tmp_path, xs) == [min(3, x % 5 + 1) for x in xs]


def test_a_mapper_that_is_tried_again_gives_its_pairs_once(tmp_path):
    def mapper(x):
        yield "items", 1
        if tries_so_far(tmp_path, x) == 1:
            raise OSError
        yield "total", x

    assert dict(pymr.map_reduce(mapper, "sum", range(9), retries=1)) == {"items": 9, "total": 36}


def test_each_try_starts_the_items_seeded_stream_anew(tmp_path):
    def draw(x):
        drawn = random.random()
        return drawn / (tries_so_far(tmp_path, x) - 1)

    expected = pymr.serial.map(lambda _: random.random(), range(9), seed=3)
    assert pymr.map(draw, range(9), seed=3, retries=1, engine="fork") == expected


DEATHS = {
    "exit": lambda: os._exit(3),
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "crash": lambda: (signal.signal(signal.SIGSEGV, signal.SIG_DFL), ctypes.string_at(0)),
}


@pytest.mark.parametrize(
    ("engine", "death"), [*(("fork", death) for death in DEATHS), ("processes", "kill")]
)
def test_a_death_costs_one_item_and_no_other_runs_twice(engine, death, tmp_path, capsys):
    die, xs, deadly = DEATHS[death], range(30), (0, 14, 29)

    def f(x):
        tries_so_far(tmp_path, x)
        if x in deadly:
            die()
        print(x)
        return x if x % 2 else MISSING

    results = pymr.map(f, xs, on_error="return", engine=engine, workers=2, chunksize=10)
    assert marked(results) == ["died" if x in deadly else x if x % 2 else MISSING for x in xs]
    assert tries_of_each(tmp_path, xs) == [1] * 30
    assert capsys.readouterr().out.split() == [str(x) for x in xs if x not in deadly]
    assert pymr.last_run().failed == 3


@pytest.mark.filterwarnings("ignore:pymr skipped")
@pytest.mark.parametrize("has_effects", [False, True])
@where_auto_forks
def test_autos_workers_may_die_too(has_effects, tmp_path):
    caller = os.getpid()

    def f(x):
        time.sleep(0.002)
        if has_effects:
            tries_so_far(tmp_path, x)
        if x in (150, 151) and os.getpid() != caller:
            os._exit(1)
        return x

    survivors = [x for x in range(200) if x not in (150, 151)]
    assert pymr.map(f, range(200), on_error="skip", workers=2) == survivors
    assert not has_effects or tries_of_each(tmp_path, range(200)) == [1] * 200


@pytest.mark.filterwarnings("ignore:pymr skipped")
def test_reductions_lose_only_the_item_that_died():
    def value(x):
        return os._exit(1) if x == 17 else x

    def mapper(x):
        yield x % 2, 1
        yield "total", value(x)

    how = {"on_error": "skip", "engine": "fork", "chunksize": 10}
    assert pymr.reduce("sum", range(40), map=value, **how) == 780 - 17
    assert pymr.filter(value, range(40), **how) == [x for x in range(1, 40) if x != 17]
    assert dict(pymr.map_reduce(mapper, "sum", range(40), **how)) == {0: 20, 1: 19, "total": 763}


def test_an_item_that_loses_its_worker_is_tried_again(tmp_path):
    def f(x):
        return os._exit(1) if tries_so_far(tmp_path, x) <= x % 4 else x

    how = {"retries": 2, "engine": "fork", "chunksize": 5}
    assert marked(pymr.map(f, range(8), on_error="return", **how)) == [
        *(0, 1, 2, "died"),
        *(4, 5, 6, "died"),
    ]
    assert tries_of_each(tmp_path, range(8)) == [1, 2, 3, 3] * 2
    with pytest.raises(pymr.WorkerError) as caught:
        pymr.map(f, [8, 9, 11], **how)
    assert "index 2" in described(caught.value)


def test_large_results_outlive_their_worker(tmp_path):
    def f(x):
        tries_so_far(tmp_path, x)
        return os._exit(1) if x == 5 else bytes([x]) * 700_000

    results = pymr.map(f, range(8), on_error="return", engine="fork", chunksize=8)
    assert marked(results) == ["died" if x == 5 else bytes([x]) * 700_000 for x in range(8)]
    assert tries_of_each(tmp_path, range(8)) == [1] * 8


@pytest.mark.parametrize(("library", "count"), [("urllib", 2000), ("httpx", 100)])
@where_auto_forks
def test_requests_to_an_unreliable_server_all_finish(library, count):
    with echo.serving(echo.Unreliable) as host, httpx.Client(trust_env=False) as client:

        def by_urllib(x):
            with urllib.request.urlopen(f"http://{host}/{x}") as response:
                return int(response.read())

        def by_httpx(x):
            return int(client.get(f"http://{host}/{x}").raise_for_status().text)

        fetch = by_urllib if library == "urllib" else by_httpx
        assert pymr.map(fetch, range(count), workers=32, timeout=1, retries=9) == [*range(count)]
    assert pymr.last_run().engine == "fork"
