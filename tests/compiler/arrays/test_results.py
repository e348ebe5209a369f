"""Arrays that leave compiled code arrive as the loop would have them."""

import gc
import pickle
import sys
from collections import deque
from dataclasses import dataclass

import numpy as np
import pytest

import pymr
from benchmarks.exactness import fingerprint
from pymr._compiler.ir.nodes import NEEDS_ONE_ITEM
from pymr._compiler.runtime.catalog import Catalog
from pymr._compiler.runtime.inputs import signature_of
from pymr._io.chunks import Chunk
from tests.compiler.arrays.crossing import check_like_the_loop

GRID = np.arange(40.0).reshape(8, 5)
FROZEN = np.arange(30)[::-2]
FROZEN.flags.writeable = False


@dataclass
class Fit:
    weights: np.ndarray
    tail: np.ndarray


def test_small_arrays_of_every_dtype():
    def f(n):
        return (
            np.array([n > 1, True]),
            np.array([n, -3], np.int8),
            np.array([n, 300], np.uint16),
            np.array([-n, 1 << 20], np.int32),
            np.array([[n, 1], [2, 3]], np.uint64),
            np.array([n / 3], np.float32),
            (n, np.array([n / 3, 1.0])),
        )

    check_like_the_loop(f, range(4))


def test_arrays_of_any_size_in_containers_and_instances():
    def f(n):
        a = np.arange(n)
        return a, [np.ones((n, 2), np.float32)], {"z": deque([np.zeros(n, bool)])}, Fit(a, a[1:])

    check_like_the_loop(f, [0, 1, 7, 511, 513, 3000])


def test_views_of_one_array_share_it_whichever_comes_first():
    def f(n):
        a, b = np.zeros((n, 4)), np.arange(n)
        a[1, 2] = n
        return a[1], a.T, a[::-1, 1::2], a, a, b[2:], b[::-2]

    for result in check_like_the_loop(f, [3, 2000]):
        assert result[0].base is result[3]


def test_one_small_array_twice_is_one_object():
    def f(n):
        y = last = np.array([n, 2.0])
        for _ in range(n):
            last, y = y, np.array([y[1], y[0] + 1])
        return last, y

    check_like_the_loop(f, range(3))


def test_a_view_of_a_small_array_is_a_view():
    def f(n):
        y = np.array([n, 2.0, 3.0])
        return y[1:] if n else (y, y[::-1])

    check_like_the_loop(f, range(3))


def test_a_small_array_beside_an_object():
    check_like_the_loop(lambda n: (np.array([n, 2.0]), [n], str(n)), range(3))


def test_equal_views_are_one_object_only_if_the_loop_makes_them_so():
    def f(n):
        a = np.arange(n + 20)
        tail = a[1:]
        return (tail, tail) if n % 2 else (a[1:], a[1:])

    check_like_the_loop(f, range(4), is_native=False)


def test_captured_arrays_and_their_views():
    def f(i):
        return GRID, GRID[i], [GRID[:, i], FROZEN, FROZEN[i:]], GRID if i else GRID.T

    check_like_the_loop(f, range(4), older=[GRID, FROZEN])


def test_a_small_result_leaves_the_kernel_its_vector_forms():
    def f(x):
        y = np.array([x, 1.0, 2.0])
        for _ in range(50):
            y = y + 0.1 * y
        return y, x

    chunk = Chunk.whole(([0.5, 1.5],))
    program = Catalog().bind(f, signature_of(chunk.columns, False), chunk).program
    assert program.compiles
    assert program.operations.isdisjoint(NEEDS_ONE_ITEM)


@pytest.mark.parametrize(
    "f",
    [
        lambda n: np.array([[n, 1.5]], np.float32),
        lambda n: np.array([n > 2, True]),
        lambda n: np.array([(n + 2) ** 25 % 7, n], np.int16),
        lambda n: np.ones(20 + n // 3),
    ],
)
def test_an_array_of_items_gives_what_the_interpreter_gives(f):
    items = np.arange(6)
    found = pymr.map(f, items, engine="native")
    assert pymr.last_run().native
    assert fingerprint(found) == fingerprint(pymr.map(f, items, engine="serial"))


def test_a_large_result_owns_memory_that_outlives_the_call():
    first, second = pymr.map(lambda n: np.arange(n), [5000, 6000], engine="native")
    assert pymr.last_run().native == 2
    gc.collect()
    assert np.array_equal(pickle.loads(pickle.dumps(second)), np.arange(6000))
    first.resize(9000, refcheck=False)
    assert first.tolist() == [*range(5000), *[0] * 4000]


def test_results_hold_no_extra_reference_to_what_they_view():
    before = sys.getrefcount(GRID.base)
    pymr.map(lambda i: GRID[i % 8], range(100), engine="native")
    after = sys.getrefcount(GRID.base)
    assert after == before


def test_an_array_as_a_test_of_truth():
    def f(n):
        return np.full(1 + n // 5, n % 2)

    assert pymr.filter(f, range(5), engine="native") == [1, 3]
    with pytest.raises(ValueError, match="ambiguous"):
        pymr.filter(f, range(6), engine="native")


def test_arrays_as_the_values_of_a_mapper():
    def mapper(n):
        counts = np.zeros(3, int)
        yield n % 2, counts
        counts[n % 3] = n
        yield 2, np.full(1000, n)

    found = pymr.map_reduce(mapper, np.add, range(9), engine="native")
    assert pymr.last_run().native == 9
    assert fingerprint(dict(found)) == fingerprint(
        dict(pymr.serial.map_reduce(mapper, np.add, range(9)))
    )


def test_arrays_appended_to_a_captured_list():
    def f(n):
        y = np.array([n, 1.0])
        history.append(y)
        history.append(y.copy())
        y[1] = 5
        history.append(y)
        history.append(GRID[n])

    history = []
    pymr.map(f, range(4), engine="native")
    assert pymr.last_run().native == 4
    found, history = history, []
    for n in range(4):
        f(n)
    assert fingerprint(found) == fingerprint(history)


def test_an_array_that_is_both_appended_and_returned():
    def f(n):
        history.append(row := GRID[n] if n % 2 else np.array([n, 1.0]))
        return row

    history = []
    found = pymr.map(f, range(4), engine="native")
    assert list(map(id, found)) == list(map(id, history))


def test_an_array_is_printed_as_it_was(capsys):
    def f(n):
        y = np.arange(n)
        print(y, [y[1:]])
        y[0] = 9

    pymr.map(f, [2, 3], engine="native")
    assert capsys.readouterr().out == "[0 1] [array([1])]\n[0 1 2] [array([1, 2])]\n"


def test_large_results_that_are_used_as_they_come_are_made_a_few_at_a_time():
    results = pymr.imap(lambda n: np.empty(2_000_000), range(1000), engine="native", workers=2)
    for _ in range(20):
        next(results)
    results.close()
    assert 20 <= pymr.last_run().native < 30


def test_a_view_keeps_a_captured_array_that_a_later_item_replaces():
    def f(n):
        nonlocal table
        if n % 10 == 9:
            table = np.full(100, n)
        return table[:2], n

    table = np.full(100, -1)
    found = pymr.map(f, np.arange(30), engine="native")
    assert [view.tolist() for view, _ in found] == [[(n + 1) // 10 * 10 - 1] * 2 for n in range(30)]


def test_an_item_frees_its_temporary_arrays_after_it_has_appended_one():
    def f(n):
        for step in range(1500):
            np.empty(100_000 + n)
            if step % 500 == 0:
                history.append((np.full(30, step)[1:], [str(step)]))

    history = []
    pymr.map(f, range(2), engine="native")
    assert pymr.last_run().native == 2
    expected = [([step] * 29, [str(step)]) for step in (0, 500, 1000)] * 2
    assert [(array.tolist(), name) for array, name in history] == expected
