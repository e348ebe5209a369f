"""A result arrives with its attributes, its identity, its memory and its resources."""

import dataclasses
import inspect
import math
import os
import tempfile
import threading
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.guard.support import ITEMS, LATE, N, burn, often_or_once, run


class Recording(np.ndarray):
    """NumPy's pickle leaves out the attributes of a subclass."""

    hertz = 0


def run_for(chosen, make):
    """`make(i)` for the chosen items of a slow job, whose other items give None."""
    results = run(lambda i: make(i) if burn(i) in chosen else None)
    return [results[i] for i in chosen]


@pytest.mark.parametrize(
    "make, use",
    [
        (lambda: (digit for digit in "42"), next),
        (threading.Lock, lambda lock: lock.acquire(blocking=False)),
    ],
    ids=["generator", "lock"],
)
def test_a_late_result_that_cannot_be_pickled_arrives(make, use):
    results = run(lambda i: make() if burn(i) == LATE else i)
    assert use(results.pop(LATE)) == use(make())
    assert results == [i for i in ITEMS if i != LATE]


@often_or_once
def test_a_temporary_directory_lives_as_long_as_the_result(chosen):
    folders = run_for(chosen, lambda i: tempfile.TemporaryDirectory(prefix=f"{i}-", dir="."))
    assert sorted(os.listdir()) == sorted(os.path.basename(folder.name) for folder in folders)
    for folder in folders:
        folder.cleanup()
    assert os.listdir() == []


@often_or_once
def test_an_array_subclass_keeps_its_attributes(chosen):
    def record(i):
        recording = np.arange(4).view(Recording)
        recording.hertz = 8000 + i
        return recording

    assert [result.hertz for result in run_for(chosen, record)] == [8000 + i for i in chosen]


@often_or_once
@pytest.mark.parametrize(
    "get",
    [
        lambda _: dataclasses.KW_ONLY,
        lambda _: inspect.signature(dataclasses.field).parameters["default"].default,
        lambda _: math.nan,
    ],
    ids=["named sentinel", "sentinel from a call", "nan"],
)
def test_a_librarys_constant_keeps_its_identity(get, chosen):
    assert all(result is get(None) for result in run_for(chosen, get))


@often_or_once
def test_a_view_writes_through_to_the_callers_array(chosen):
    canvas = np.zeros((2, N))
    for column in run_for(chosen, lambda i: canvas[:, i]):
        column.fill(1)
    assert np.flatnonzero(canvas.all(axis=0)).tolist() == list(chosen)


def test_a_view_of_an_item_writes_through_to_it():
    tracks = [np.ones(4) for _ in ITEMS]
    for intro in run(lambda track: burn(track[:2]), tracks):
        intro.fill(0)
    assert [track.tolist() for track in tracks] == [[0, 0, 1, 1]] * N


def test_a_part_of_an_item_that_c_code_holds_keeps_its_identity():
    books = [ElementTree.Element("book") for _ in ITEMS]
    titles = [ElementTree.SubElement(book, "title") for book in books]
    assert run(lambda book: burn(book[0]), books) == titles


@often_or_once
def test_a_node_of_a_captured_tree_keeps_its_identity(chosen):
    shelf = ElementTree.XML(f"<shelf>{'<book/>' * N}</shelf>")
    assert run_for(chosen, lambda i: shelf[i]) == [shelf[i] for i in chosen]
