"""Arrays that compiled code is given, alone or inside other objects, are read where they lie."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import pymr
from tests.compiler.arrays.crossing import check_like_the_loop

CUBE = np.arange(4 * 20 * 3.0).reshape(4, 20, 3)


@dataclass
class Star:
    position: np.ndarray
    mass: float


def ends(a):
    return a[0], a[-1], len(a), a[1:], a


def test_ragged_arrays_of_mixed_dtypes_and_strides():
    items = [
        np.arange(n, dtype=dtype)[::step] for n in (3, 40) for dtype in "fh" for step in (1, -2)
    ]
    check_like_the_loop(ends, [*items, CUBE[0], CUBE[1].T])


@pytest.mark.parametrize(
    "rows",
    [
        CUBE[0],
        CUBE[0].T,
        CUBE[::-1, ::2],
        sliding_window_view(np.arange(30), 20),
        np.broadcast_to(np.arange(3, dtype=np.uint8), (4, 3)),
    ],
)
def test_rows_of_any_strides(rows):
    check_like_the_loop(ends, rows)


def test_several_arrays_for_each_item():
    def f(row, vector, both):
        return row[1] * vector[2], both[0], both[1]["w"][::2]

    vectors = list(CUBE[1])
    check_like_the_loop(
        f, CUBE[0], vectors, [(v, {"w": CUBE[2, i]}) for i, v in enumerate(vectors)]
    )


def test_arrays_inside_captured_objects():
    stars = [Star(np.array([i, 2.0, -i]), i / 2) for i in range(50)]
    tables = {i: np.arange(i + 1) for i in range(50)}

    def f(i):
        return stars[i].position[1] * stars[i].mass, stars[0].position, tables[i], tables[i][1:]

    check_like_the_loop(f, range(50), older=[stars, tables])
    stars[7].position[1] = 9
    stars[8].position = np.arange(3)
    check_like_the_loop(f, range(50), older=[stars, tables])


def test_unusual_arrays_among_plain_ones(tmp_path):
    class Doubled(np.ndarray):
        def __getitem__(self, index):
            return 2 * super().__getitem__(index)

    plain = np.arange(1.0, 5.0)
    unusual = [
        plain.view(Doubled),
        plain.astype(">f8"),
        plain.astype(np.float16),
        plain.astype(object),
        np.frombuffer(b"\0" + plain.tobytes(), offset=1),
        np.ma.masked_less(plain, 2),
        np.array(3.0),
        np.memmap(tmp_path / "numbers", float, "w+", shape=4),
    ]

    def f(a):
        return a[0] + a[1], a[1:]

    items = [plain] * 20 + unusual
    found = pymr.map(f, items, engine="native", on_error="return")
    assert pymr.last_run().native >= 20
    assert repr(found) == repr(pymr.map(f, items, engine="serial", on_error="return"))


def test_what_is_made_from_a_memory_map_keeps_its_class(tmp_path):
    mapped = np.memmap(tmp_path / "rows", float, "w+", shape=(3, 20))
    mapped[:] = CUBE[0].T
    check_like_the_loop(lambda row: row[3], mapped)
    for f in (lambda row: row[0] and row[1:], lambda row: row[0] and [row.copy()]):
        check_like_the_loop(f, mapped, is_native=False)
    check_like_the_loop(lambda i: i and mapped[i].copy(), range(3), is_native=False)


@pytest.mark.parametrize(
    "ask",
    [
        lambda a, whole: isinstance(a, np.memmap),
        lambda a, whole: type(a) is np.ndarray,
        lambda a, whole: a.__class__ is np.ndarray,
        lambda a, whole: hasattr(a, "filename"),
        lambda a, whole: getattr(a, "offset", -1),
        lambda a, whole: [a, whole][len(a) % 19] is whole,
    ],
)
def test_a_row_of_a_memory_map_is_not_taken_for_a_plain_array(ask, tmp_path):
    mapped = np.memmap(tmp_path / "rows", float, "w+", shape=(3, 20))
    check_like_the_loop(lambda i: i and ask(mapped[i], mapped), range(3), is_native=False)
    check_like_the_loop(lambda i: isinstance(mapped[i], np.ndarray), range(3))


def test_a_generator_that_refills_one_array():
    def refilled(count):
        buffer = np.zeros(20)
        for n in range(count):
            buffer[:] = n
            yield buffer

    assert list(pymr.imap(lambda a: a[3], refilled(300), engine="native")) == list(range(300))


def test_a_generator_of_fresh_arrays():
    found = pymr.imap(lambda a: a[-2:], (np.arange(n + 2) for n in range(300)), engine="native")
    assert [each.tolist() for each in found] == [[n, n + 1] for n in range(300)]
    assert pymr.last_run().native > 200


def test_an_interpreted_item_changes_an_array_inside_a_captured_list():
    def f(n):
        if n == 40:
            np.put(tables[1], 0, 7)
        return tables[n % 50 > 0][0]

    tables = [np.zeros(20), np.ones(30)]
    assert pymr.map(f, range(100), engine="native") == [0, *[1] * 39, *[7] * 10, 0, *[7] * 49]


@pytest.mark.parametrize("as_items", [list, lambda rows: rows])
def test_an_interpreted_item_changes_a_later_one(as_items):
    def f(window):
        if window[0] == 10:
            np.put(window, 1, -1)
        return window[0]

    windows = sliding_window_view(np.arange(60), 20, writeable=True)
    found = pymr.map(f, as_items(windows), engine="native")
    assert list(found) == [*range(11), -1, *range(12, 41)]
