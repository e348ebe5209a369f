"""Files that are refused, a full disk, and the format that later releases must read."""

import contextlib
import datetime
import os
import random
import shutil
import sqlite3
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import pymr
from pymr._checkpoints import file
from tests.checkpoints.support import computed, refused, saved
from tests.support import run_script


def execute(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def test_foreign_files_are_refused(path):
    execute(path, "CREATE TABLE blocks (start)")
    path.with_name("job.db-journal").write_text("its own")
    for contents in (path.read_bytes(), b"a,b\n"):
        path.write_bytes(contents)
        with refused(path, "some other kind of file"):
            pymr.map(abs, [1], checkpoint=path)


def test_paths_that_cannot_hold_it(path):
    with refused(path, "not a regular file"):
        pymr.map(abs, [1], checkpoint=path.parent)
    with refused(path, "No such file or directory"):
        pymr.map(abs, [1], checkpoint=path / "below")


def test_an_empty_file_with_an_odd_name_will_do(tmp_path):
    (path := tmp_path / "a ?mode=ro#%20é").touch()
    pymr.map(abs, [1], checkpoint=path)
    assert saved(path) == [0]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "newer release"),
        ("DROP TABLE results", "damaged"),
        ("DELETE FROM job", "damaged"),
        ("UPDATE blocks SET stop = stop + 1", "damaged"),
        ("UPDATE results SET data = 'text'", "damaged"),
    ],
)
def test_altered_files_are_refused(statement, message, path):
    pymr.map(abs, range(5), checkpoint=path)
    execute(path, statement)
    with refused(path, message):
        pymr.map(abs, range(9), checkpoint=path)


def test_damage_anywhere_is_refused_or_harmless(path):
    expected = pymr.map(hex, range(3000), checkpoint=path)
    whole, rng, refusals = path.read_bytes(), random.Random(0), 0
    cuts = [whole[:size] for size in (50, 100, 4096, len(whole) - 4096)]
    places = [*range(0, 110, 4), *rng.sample(range(len(whole)), 60), *range(3700, 4096, 16)]
    for damaged in cuts + [whole[:i] + bytes([whole[i] ^ 0x94]) + whole[i + 1 :] for i in places]:
        path.write_bytes(damaged)
        try:
            assert pymr.map(hex, range(3000), checkpoint=path) == expected
        except pymr.CheckpointError:
            refusals += 1
            assert path.read_bytes() == damaged
    assert refusals > 50


def test_a_file_in_use_is_refused_until_it_is_closed(path):
    results = pymr.imap(abs, range(10), checkpoint=path)
    next(results)
    with pytest.raises(pymr.CheckpointError, match="in use"):
        pymr.map(abs, range(10), checkpoint=path)
    results.close()
    assert pymr.map(abs, range(10), checkpoint=path) == list(range(10))


def test_a_child_that_outlives_the_caller_does_not_hold_the_file(path):
    script = """
        import os, sys, time, pymr
        results = pymr.imap(abs, range(10), checkpoint=sys.argv[1])
        next(results)
        if not (pid := os.fork()):
            os.close(1), os.close(2), time.sleep(30)
        print(pid, flush=True)
        os._exit(0)
    """
    child = int(run_script(script, path))
    try:
        assert pymr.map(abs, range(10), checkpoint=path) == list(range(10))
    finally:
        os.kill(child, 9)


def test_a_full_disk_keeps_what_was_saved(path):
    pymr.map(bytes, range(10), checkpoint=path)
    script = """
        import resource, sys, pymr
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        try:
            pymr.map(bytes, range(2000), checkpoint=sys.argv[1])
        except pymr.CheckpointError as error:
            print(error)
    """
    assert "It keeps what was saved. If the disk is full" in run_script(script, path)
    assert pymr.map(bytes, range(2000), checkpoint=path) == list(map(bytes, range(2000)))
    assert computed() <= 1990


def test_large_results_span_rows_and_cheap_ones_share_them(path, monkeypatch):
    monkeypatch.setattr(file, "_PART_BYTES", 1000)
    for _ in range(2):
        assert pymr.map(abs, range(20_000), checkpoint=path) == list(range(20_000))
    ((blocks, parts),) = execute(path, "SELECT count(DISTINCT start), count(*) FROM results")
    assert blocks < 20 < parts


# These were saved in format-1.db. Never write that file again: it stands for those that users have.
ITEMS = [
    *(0, -1, 2**70, 1.5, True, None, "é", b"b", 1j, (1, "a"), [[1], {"k": {2, "s"}}], "failed"),
    *(frozenset("ab"), bytearray(b"x"), np.arange(4.0).reshape(2, 2), np.int32(7), Path("a/b")),
    *(datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3), Decimal("1.10"), range(3)),
    *range(100, 400),
]


def test_format_1_opens_whole(path):
    shutil.copy(Path(__file__).with_name("format-1.db"), path)
    results = pymr.map(
        lambda *_: "new", ITEMS, range(len(ITEMS)), checkpoint=path, checkpoint_key="v1"
    )
    objects = [{"index": index} if index != 11 else "new" for index in range(21)]
    numbers = [x / 2 for x in range(100, 300)] + [np.sqrt(x) for x in range(300, 400)]
    assert repr(results) == repr(objects + numbers)
