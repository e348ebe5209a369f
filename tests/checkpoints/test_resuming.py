"""A later call computes only the rest, and gives what the loop gives."""

import functools
import itertools
import os
import queue
import random
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pymr
from tests.checkpoints.support import computed, fragile, refused, saved
from tests.engines.support import WARM, left_the_caller, on, slow_pid
from tests.support import collatz_steps, run_script, where_auto_forks

both = pytest.mark.parametrize("library", [pymr, pymr.serial], ids=["pymr", "serial"])
SQUARES = [x * x for x in range(60)]
GOOD = [x for x in range(60) if x % 7 != 3]


@pytest.fixture
def flag(tmp_path):
    (flag := tmp_path / "broken").touch()
    return flag


@pytest.fixture
def f(flag):
    return functools.partial(fragile, flag=str(flag))


@on([*WARM, "serial"])
@pytest.mark.parametrize("make", [list, iter, lambda xs: (x for x in xs)])
def test_failed_items_are_the_only_ones_tried_again(how, make, f, flag, path):
    with pytest.warns(RuntimeWarning, match="skipped 9 of 60"):
        first = pymr.map(f, make(range(60)), on_error="skip", checkpoint=path, **how)
    assert first == [x * x for x in GOOD]
    assert saved(path) == GOOD
    second = list(pymr.imap(f, make(range(60)), on_error="return", checkpoint=path, **how))
    assert [x for x in range(60) if second[x] == x * x] == GOOD
    flag.unlink()
    assert pymr.map(f, make(range(60)), checkpoint=path, **how) == SQUARES
    assert computed() == 9
    assert saved(path) == list(range(60))


@both
@pytest.mark.parametrize("operation", ["map", "starmap", "imap"])
def test_an_error_saves_what_came_before_it_and_keeps_its_index(library, operation, f, flag, path):
    xs = [(x,) for x in range(60)] if operation == "starmap" else range(60)
    for _ in range(2):
        with pytest.raises(ValueError, match="at index 3"):
            list(getattr(library, operation)(f, xs, checkpoint=path))
        assert [x for x in saved(path) if x <= 3] == [0, 1, 2]
    flag.unlink()
    assert list(getattr(library, operation)(f, xs, checkpoint=path)) == SQUARES


def test_the_twins_read_each_others_files(path):
    def stamped(x, y):
        return x, y, os.urandom(8)

    xs, ys = [*range(5), "a", None, 2.5, 2**70, [1]], np.arange(10.0)
    first = pymr.serial.map(stamped, xs[:3], ys[:3], checkpoint=path)
    second = pymr.map(stamped, xs[:7], ys[:7], checkpoint=path)
    third = pymr.serial.map(stamped, xs, ys, checkpoint=path)
    assert (second[:3], third[:7]) == (first, second)
    assert pymr.map(stamped, iter(xs), ys.tolist(), checkpoint=path) == third


def halve(x):
    return x / 2


@pytest.mark.parametrize(
    ("f", "xs", "engine"),
    [
        (collatz_steps, np.arange(1, 3000), "native"),
        (collatz_steps, range(1, 70_000), "native"),
        (lambda x: (x, x + 1), np.arange(600), "native"),
        (lambda x: 1 << x, np.arange(100), "native"),
        (lambda x: np.float32(x), np.arange(600), "native"),
        (np.sqrt, np.arange(600.0), "auto"),
        (np.sqrt, [1.0, 4.0, 9.0, 2.0], "auto"),
        (pymr.kernels.is_prime, np.arange(600), "auto"),
        (np.sum, np.arange(60, dtype=np.float32).reshape(20, 3), "auto"),
        (lambda s: s.upper(), pd.Series([f"a{i}" for i in range(600)], name="n"), "native"),
        (lambda t: t.year, pd.Series(pd.date_range("2020", periods=600)), "auto"),
        (halve, pl.Series("n", range(600)), "auto"),
        (halve, np.arange(0), "auto"),
    ],
)
def test_the_container_and_the_types_are_as_without_it(f, xs, engine, path):
    expected = pymr.map(f, xs, engine=engine)
    pymr.map(f, xs[: len(xs) // 2], engine=engine, checkpoint=path)
    for left in (len(xs) - len(xs) // 2, 0):
        results = pymr.map(f, xs, engine=engine, checkpoint=path)
        assert computed() == left
        assert type(results) is type(expected)
        assert getattr(results, "dtype", None) == getattr(expected, "dtype", None)
        assert repr(list(results)) == repr(list(expected))


def test_a_kernels_failures_are_left_out(path):
    def share(x):
        return 1000 // (x % 50)

    for on_error in ("skip", "return"):
        file = path.with_name(on_error)
        with pytest.warns(RuntimeWarning) if on_error == "skip" else np.errstate():
            pymr.map(share, np.arange(500), engine="native", on_error=on_error, checkpoint=file)
        with pytest.warns(RuntimeWarning, match="skipped 10 "):
            results = pymr.map(share, np.arange(500), on_error="skip", checkpoint=file)
        assert results.tolist() == [share(x) for x in range(500) if x % 50]
        assert computed() == 10


def test_lines_may_grow_and_errors_keep_their_place(path):
    text = path.with_name("numbers.txt")
    text.write_text("1\n2\n3\n")
    pymr.map(int, pymr.lines(text), checkpoint=path)
    text.write_text("1\n2\n3\n4\nfive\n")
    with pytest.raises(ValueError, match=r"index 4, from .*numbers.txt:5"):
        pymr.map(int, pymr.lines(text), checkpoint=path)
    text.write_text("1\n2\n3\n4\n5\n")
    assert pymr.map(int, pymr.lines(text), checkpoint=path, progress=True) == [1, 2, 3, 4, 5]
    assert computed() == 1


@both
def test_an_endless_imap_that_is_closed_goes_on_from_there(library, path):
    def stamped(x):
        return x, os.urandom(8)

    runs = []
    for count in (20, 700):
        results = library.imap(stamped, itertools.count(), checkpoint=path)
        runs.append(list(itertools.islice(results, count)))
        results.close()
    assert runs[1][:20] == runs[0]
    assert [x for x, _ in runs[1]] == list(range(700))


def test_unordered_results_each_come_once(f, flag, path):
    how = {"engine": "threads", "workers": 3, "ordered": False, "checkpoint": path}
    list(pymr.imap(f, range(60), on_error="return", **how))
    flag.unlink()
    assert sorted(pymr.imap(f, range(60), **how)) == SQUARES


@on(["auto", "threads"])
def test_a_consumer_that_feeds_the_input_gets_each_saved_result_in_time(how, f, flag, path):
    pymr.map(f, range(60), on_error="return", checkpoint=path)
    flag.unlink()
    inbox, results = queue.Queue(), []
    inbox.put(0)
    for result in pymr.imap(f, iter(inbox.get, 60), checkpoint=path, **how):
        results.append(result)
        inbox.put(len(results))
    assert results == SQUARES


@both
def test_ctrl_c_saves(library, flag, path):
    def impatient(x):
        if x == 5 and flag.exists():
            raise KeyboardInterrupt
        return x

    with pytest.raises(KeyboardInterrupt):
        library.map(impatient, range(9), checkpoint=path)
    assert saved(path) == [0, 1, 2, 3, 4]


@on(["auto", "native", "fork"])
def test_seeded_streams_stay_with_their_items(how, path):
    def draw(x):
        return x + random.random()

    pymr.map(draw, range(20), seed=1, checkpoint=path, **how)
    expected = pymr.serial.map(draw, range(50), seed=1)
    assert pymr.map(draw, range(50), seed=1, checkpoint=path, **how) == expected
    with refused(path, "seed=1, not seed=2"):
        pymr.map(draw, range(50), seed=2, checkpoint=path, checkpoint_key="v1", **how)


@where_auto_forks
def test_auto_still_forks(path):
    for count in (150, 300):
        pids = pymr.map(slow_pid, range(count), workers=2, checkpoint=path)
        assert left_the_caller(pids[-150:])


def test_what_workers_did_before_they_handed_the_job_back_is_not_kept(path):
    def numbered(x):
        time.sleep(0.002)
        if x == 120:
            os.environ["PYMR_TEST_MARK"] = "set"
        return os.environ.get("PYMR_TEST_MARK")

    try:
        expected = [None] * 120 + ["set"] * 120
        assert pymr.map(numbered, range(240), workers=2, checkpoint=path) == expected
        assert pymr.map(numbered, range(240), workers=2, checkpoint=path) == expected
        assert computed() == 0
    finally:
        del os.environ["PYMR_TEST_MARK"]


@both
def test_a_result_is_saved_as_it_was_given(library, path):
    def boxed(x):
        return [x]

    for result in library.imap(boxed, range(5), checkpoint=path):
        result.clear()
    assert library.map(boxed, range(5), checkpoint=path) == [[x] for x in range(5)]


def test_sentinels_and_local_classes_come_back_as_themselves(path):
    missing = object()

    @dataclass
    class Found:
        x: int

    def look_up(x):
        return Found(x) if x else missing

    for _ in range(2):
        assert pymr.map(look_up, range(3), checkpoint=path) == [missing, Found(1), Found(2)]
    assert computed() == 0


class Unloadable:
    def __reduce__(self):
        return int, ("not a number",)


@pytest.mark.parametrize("make", [lambda: (x for x in "a"), Unloadable])
def test_a_result_that_does_not_survive_pickling_is_an_error_at_once(make, path):
    with pytest.raises(pymr.CheckpointError, match="result at index 4"):
        pymr.map(lambda x: make() if x == 4 else x, range(9), checkpoint=path)
    assert saved(path) == [0, 1, 2, 3]


def test_a_result_whose_class_has_gone_is_an_error(path, monkeypatch):
    pymr.map(lambda x: Unloadable, range(3), checkpoint=path, checkpoint_key=1)
    monkeypatch.delitem(globals(), "Unloadable")
    with refused(path, "from index 0, that cannot be unpickled .*Unloadable"):
        pymr.map(abs, range(3), checkpoint=path, checkpoint_key=1)


@both
@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"checkpoint": True}, TypeError),
        ({"checkpoint": ""}, ValueError),
        ({"checkpoint_key": "v1"}, ValueError),
        ({"checkpoint": "job.db", "checkpoint_key": object()}, TypeError),
    ],
)
def test_bad_arguments(library, arguments, error):
    with pytest.raises(error, match="checkpoint"):
        library.imap(abs, [1], **arguments)


def test_other_calls_import_none_of_it():
    script = """
        import sys, pymr
        pymr.map(abs, [1]), pymr.serial.map(abs, [1])
        print([name for name in sys.modules if "sqlite" in name or "_checkpoints" in name])
    """
    assert run_script(script) == "[]"


@where_auto_forks
def test_an_item_that_has_lost_a_worker_is_not_tried_again_in_the_caller(path):
    caller = os.getpid()

    def fatal(x):
        return os._exit(1) if x == 3 and os.getpid() != caller else x

    for engine in ("fork", "auto"):
        results = pymr.map(fatal, range(6), on_error="return", checkpoint=path, engine=engine)
        assert isinstance(results.pop(3), pymr.WorkerError)
        assert results == [0, 1, 2, 4, 5]


@both
def test_the_warning_of_skipped_items_counts_saved_ones_too(library, path):
    for _ in range(2):
        with pytest.warns(RuntimeWarning, match="skipped 1 of 3 items"):
            library.map(int, "1x3", on_error="skip", checkpoint=path)
