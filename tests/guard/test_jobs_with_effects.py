"""Jobs whose items each leave a trace, and so cannot run again."""

import fcntl
import functools
import logging
import os
import tempfile
import warnings
from pathlib import Path

import pytest

from tests.guard.support import ITEMS, LATE, N, burn, from_workers, run, unless_refused
from tests.support import where_auto_forks


def save(i):
    Path(f"{i}.txt").write_text(str(burn(i)))


class Failures:
    def __init__(self):
        self.seen = []

    def record(self, i):
        self.seen.append(i)


def remember(where, i):
    where.append(i)


def test_a_rare_change_through_a_method_or_a_helper_is_kept():
    failures, log = Failures(), []
    run(lambda i: save(i) or (i == LATE and failures.record(i)))
    run(lambda i: save(i) or (i == LATE and remember(log, i)))
    assert failures.seen == log == [LATE]


class Settings:
    @functools.cached_property
    def limit(self):
        return 7


@pytest.mark.parametrize(
    "set_up",
    [
        lambda settings: settings.limit,
        lambda settings: warnings.filterwarnings("ignore", "a message of this test's"),
        lambda settings: __import__("colorsys"),
    ],
    ids=["cached_property", "warning filter", "import"],
)
@where_auto_forks
def test_late_set_up_is_no_error(set_up):
    settings = Settings()

    def f(i):
        save(i)
        if i >= LATE:
            set_up(settings)
        return i, os.getpid()

    assert from_workers(run(f)) == list(ITEMS)


def test_items_that_look_for_a_free_name_each_find_their_own():
    def f(i):
        name = next(n for n in range(N) if not os.path.exists(f"copy-{n}"))
        Path(f"copy-{burn(name)}").write_text(str(i))

    run(f)
    assert [Path(f"copy-{i}").read_text() for i in ITEMS] == list(map(str, ITEMS))


def test_a_late_look_at_a_neighbours_file_is_right_or_refused():
    with unless_refused():
        found = run(lambda i: save(i) or i < LATE or os.path.exists(f"{i - 1}.txt"))
        assert all(found)


def test_a_folder_that_is_made_if_missing_is_made_once():
    def f(i):
        if not os.path.isdir(folder := f"group-{i // 4}"):
            os.mkdir(folder)
        Path(folder, str(burn(i))).touch()

    run(f)
    assert len(list(Path().glob("group-*/*"))) == N


def test_items_that_write_under_a_lock_do_not_wait_for_each_other_for_ever():
    Path("lock").touch()

    def f(i):
        burn(seconds=0.001 * (i % 5))
        with open("lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            save(i)

    run(f)
    assert len(list(Path().glob("*.txt"))) == N


def test_a_late_change_to_a_logger_is_kept():
    log = logging.getLogger("tests.guard.late")
    run(lambda i: burn(i) == LATE and log.setLevel(logging.DEBUG))
    assert log.level == logging.DEBUG


@pytest.mark.parametrize(
    "source",
    [
        "_cache = {}\ndef add(key): return _cache.setdefault(key, len(_cache))",
        "_cache = {}\ndef add(key):\n    _cache[key] = key\n    return key",
    ],
    ids=["numbers its keys", "only stores"],
)
def test_a_table_that_is_only_called_a_cache_is_kept(module_from, source):
    table = module_from(source)
    assert run(lambda i: table.add(burn(i))) == list(ITEMS)
    assert len(table._cache) == N


def test_a_shared_file_that_late_items_build_if_missing_is_built_once():
    def f(i):
        save(i)
        if i >= LATE and not os.path.exists("index"):
            Path("index").write_text(str(burn(i)))
        return i < LATE or Path("index").read_text()

    assert set(run(f)[LATE:]) == {str(LATE)}


@where_auto_forks
def test_a_temporary_tree_for_each_item_is_not_shared():
    def f(i):
        with tempfile.TemporaryDirectory() as folder:
            os.mkdir(f"{folder}/out")
            Path(folder, "out", "part").touch()
        os.makedirs("out", exist_ok=True)
        Path("out", str(burn(i))).touch()
        return i, os.getpid()

    assert from_workers(run(f)) == list(ITEMS)


@where_auto_forks
def test_skipping_what_is_done_does_not_hide_the_cost_of_the_rest():
    for i in ITEMS[::3]:
        Path(f"{i}.txt").touch()
    pairs = run(lambda i: (os.path.exists(f"{i}.txt") or save(burn(i, 0.005)), os.getpid()))
    assert from_workers(pairs) == [i % 3 == 0 or None for i in ITEMS]


DEFAULTS = [0]


@pytest.mark.parametrize(
    "change_a_copy",
    [
        lambda i: remember(DEFAULTS * 2, i),
        lambda i: remember(2 * DEFAULTS, i),
        lambda i: remember([*DEFAULTS], i),
        lambda i: remember([], DEFAULTS),
        lambda i, template=Failures(): type(template)().record(i),
    ],
)
@where_auto_forks
def test_a_helper_that_changes_only_a_copy_does_not_hold_the_job_back(change_a_copy):
    pairs = run(lambda i: (save(i) or change_a_copy(i), os.getpid()))
    assert from_workers(pairs) == [None] * N
