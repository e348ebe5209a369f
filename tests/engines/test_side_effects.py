import functools
import os
import random
import re
import sqlite3
import threading
import time
import urllib.parse
import warnings

import numpy as np
import pytest

import pymr
from tests.engines.support import N, left_the_caller, on, slow, slow_pid
from tests.support import where_auto_forks

SHARED_MEMORY = ["auto", "threads", "thread pool"]
seen = []
calls = 0


@pytest.fixture(autouse=True)
def fresh_globals():
    global calls
    seen.clear()
    calls = 0


@on(SHARED_MEMORY)
def test_stores_to_a_captured_array_are_kept(how):
    out = np.zeros(N)

    def store(i):
        out[i] = slow(i)

    pymr.map(store, range(N), **how)
    assert out.tolist() == list(range(N))


@on(SHARED_MEMORY)
def test_changes_to_items_are_kept(how):
    rows = [{"n": n} for n in range(N)]
    pymr.map(lambda row: row.update(twice=slow(2 * row["n"])), rows, **how)
    assert rows == [{"n": n, "twice": 2 * n} for n in range(N)]


@on(SHARED_MEMORY)
def test_changes_to_rows_of_a_matrix_are_kept(how):
    matrix = np.ones((N, 3))
    pymr.map(lambda row: slow(np.negative(row, row)), matrix, **how)
    assert (matrix == -1).all()


def test_a_global_counter_changed_by_a_helper_is_kept():
    def count():
        global calls
        calls += 1
        return calls

    assert pymr.map(lambda _: slow(count()), range(N)) == list(range(1, N + 1))
    assert calls == N


def test_an_object_that_changes_itself_keeps_the_change():
    class Total:
        value = 0

        def add(self, x):
            self.value += slow(x)

    total = Total()
    pymr.map(total.add, range(N))
    assert total.value == sum(range(N))


@pytest.mark.parametrize(
    "append",
    [
        lambda x: seen.append(x),
        lambda x: getattr(seen, "".join(["app", "end"]))(x),
        lambda x: list.__iadd__(seen, [x]),
    ],
    ids=["plain", "by name", "through the class"],
)
def test_a_late_change_to_a_global_is_kept_or_named(append):
    try:
        pymr.map(lambda x: slow(x) == 35 and append(x), range(N), workers=2)
    except pymr.SideEffectError as error:
        assert "seen" in str(error)
    else:
        assert seen == [35]


def test_a_late_change_to_an_item_is_kept_or_reported():
    rows = np.ones((N, 3))
    rows[35] = 2
    try:
        pymr.map(lambda row: slow(row[0]) == 2 and np.negative(row, row), rows, workers=2)
    except pymr.SideEffectError as error:
        assert "item" in str(error)
    else:
        assert rows[35].tolist() == [-2, -2, -2]


def test_a_late_change_to_the_environment_is_kept_or_named(monkeypatch):
    monkeypatch.setenv("PYMR_TEST_FLAG", "old")
    try:
        pymr.map(lambda x: slow(x) == 35 and os.environ.update(PYMR_TEST_FLAG="new"), range(N))
    except pymr.SideEffectError as error:
        assert "environ" in str(error)
    else:
        assert os.environ["PYMR_TEST_FLAG"] == "new"


def test_a_late_change_of_directory_is_kept_or_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inner").mkdir()
    try:
        pymr.map(lambda x: slow(x) == 35 and os.chdir("inner"), range(N))
    except pymr.SideEffectError as error:
        assert "directory" in str(error)
    else:
        assert os.path.basename(os.getcwd()) == "inner"


@functools.lru_cache
def cached_square(x):
    return x * x


@pytest.mark.parametrize(
    "call",
    [
        lambda x: urllib.parse.quote(f"é {x}", safe=chr(33 + x)),
        lambda x: re.match(f"a{{{x}}}", "a" * 20) is None,
        cached_square,
    ],
    ids=["quote", "re.match", "lru_cache"],
)
@where_auto_forks
def test_filling_a_cache_does_not_keep_a_job_in_the_caller(call):
    values, pids = zip(*pymr.map(lambda x: (call(x), slow_pid(x)), range(N), workers=2))
    assert list(values) == [call(x) for x in range(N)]
    assert left_the_caller(pids)


@where_auto_forks
def test_changing_local_objects_does_not_keep_a_job_in_the_caller():
    def build(x):
        parts, index = [], {}
        parts.append(x)
        index[x] = parts
        return slow_pid(index)

    assert left_the_caller(pymr.map(build, range(N), workers=2))


def test_a_function_that_holds_a_lock_runs_in_the_caller():
    lock = threading.Lock()

    def guarded(x):
        with lock:
            return slow_pid(x)

    assert pymr.map(guarded, range(N), workers=2) == [os.getpid()] * N
    assert not pymr.explain(guarded, range(N)).parallel


def test_writes_to_a_captured_file_are_complete_and_in_order(tmp_path):
    with open(tmp_path / "out", "w") as file:
        pymr.map(lambda x: print(slow(x), file=file), range(N), workers=2)
    assert (tmp_path / "out").read_text().split() == [str(x) for x in range(N)]


def test_inserts_through_a_captured_connection_are_kept():
    database = sqlite3.connect(":memory:")
    database.execute("create table t (x)")
    pymr.map(lambda x: database.execute("insert into t values (?)", [slow(x)]).rowcount, range(N))
    assert database.execute("select count(*) from t").fetchone() == (N,)
    database.close()


def test_items_that_are_iterators_are_advanced():
    items = [iter([1, 2]) for _ in range(N)]
    assert pymr.map(lambda item: slow(next(item)), items, workers=2) == [1] * N
    assert [next(item) for item in items] == [2] * N


def test_draws_from_a_captured_generator_are_the_loops():
    generator, twin = np.random.default_rng(0), np.random.default_rng(0)
    assert pymr.map(lambda _: slow(generator.random()), range(N)) == twin.random(N).tolist()
    assert generator.random() == twin.random()


@pytest.mark.parametrize("module", [random, np.random], ids=["random", "np.random"])
def test_draws_from_a_global_generator_are_the_loops(module):
    module.seed(5)
    expected = [module.random() for _ in range(N + 1)]
    module.seed(5)
    assert [*pymr.map(lambda _: slow(module.random()), range(N)), module.random()] == expected


def test_a_named_engine_skips_the_guard():
    pymr.map(lambda x: seen.append(x), range(N), engine="fork", workers=2)
    assert seen == []


@where_auto_forks
def test_explain_names_what_keeps_a_function_in_the_caller():
    plan = pymr.explain(lambda x: seen.insert(0, x), range(N))
    assert (plan.compiled, plan.parallel, seen) == (False, False, [])
    assert "seen" in str(plan)
    assert pymr.explain(slow_pid, range(N)).parallel


@where_auto_forks
def test_a_long_job_on_one_core_warns_once_with_the_reason():
    def record(x):
        time.sleep(0.03)
        seen.append(x)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", pymr.PerformanceWarning)
        warnings.simplefilter("ignore", ResourceWarning)
        pymr.map(record, range(2), workers=2)
        assert not caught
        pymr.map(record, range(N), workers=2)
    assert [warning.category for warning in caught] == [pymr.PerformanceWarning]
    assert "seen" in str(caught[0].message)
