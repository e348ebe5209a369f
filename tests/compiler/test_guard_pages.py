"""No form touches memory that the plain loop would not: each array has a guard page beside it."""

import ctypes
import mmap
import os
from pathlib import Path

import numpy as np
import pytest

import pymr
from pymr._compiler.runtime import running
from pymr._jobs.history import record_for
from tests.support import run_script

FORMS = ["scalar", "lockstep", "refill", "skipping"]
# Around the multiples of every count of lanes, and past the plain trips that precede a skip.
LENGTHS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, *range(23, 42), 47, 48, 49, 63, 64, 65, 127, 129]
PROT_NONE = 0


def fenced(values, at_end):
    """A copy that starts just after an unreadable page, or ends just before one."""
    size = -(-values.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    for offset in (0, mmap.PAGESIZE + size):
        address = ctypes.c_void_p(pages.ctypes.data + offset)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(mmap.PAGESIZE), PROT_NONE) == 0
    start = mmap.PAGESIZE + (size - values.nbytes if at_end else 0)
    copy = pages[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


class FencedNumPy:
    """Stands in for `np` where a run makes its tags and results."""

    def __init__(self, at_end):
        self.uint8 = np.uint8
        self.zeros = self.empty = lambda *args: fenced(np.zeros(*args), at_end)


def tables(length, at_end):
    values = np.arange(length) * 3
    yield fenced(values, at_end)
    yield fenced(values[::-1], at_end)[::-1]
    yield fenced(np.repeat(values, 5)[:-4], at_end)[::5]


def member(x):
    return x in TABLE


def position(x):
    for index, item in enumerate(TABLE):
        if item == x:
            return index
    return -1


def position_from_the_end(x):
    for item in reversed(TABLE):
        if item <= x - 100:
            return int(item)
    return -1


def total_of_some(x):
    total = 0
    if x % 3:
        for item in TABLE:
            total += int(item) * x
    return total


def look_up_on_the_way(x):
    for index in range(60 + x % 2):
        if index >= 50 and index - 50 < len(TABLE) and TABLE[index - 50] == x:
            return index
    return -1


def look_up_under_a_test(x):
    for index in range(40 + x % 2):
        if x < 0 and TABLE[FAR] == index:
            return index
    return int(TABLE[x]) if x < len(TABLE) else -1


def bound_from_a_table(x):
    index = 0
    while index < TABLE[-1] and index != x:
        index += 1
    return index


def stop_at_a_failed_guard(x):
    try:
        return sum(int(TABLE[index << x % 40]) for index in range(3))
    except IndexError:
        return -1


def share_a_failed_guard(x):
    try:
        return x + sum(int(TABLE[index]) for index in range(33))
    except IndexError:
        return -1


READERS = [
    share_a_failed_guard,
    member,
    position,
    position_from_the_end,
    total_of_some,
    look_up_on_the_way,
    look_up_under_a_test,
    bound_from_a_table,
    stop_at_a_failed_guard,
]
TABLE, FAR = None, 2**40


def check_tables():
    global TABLE
    xs = [*range(0, 400, 11)]
    for f in READERS:
        for length in LENGTHS:
            for TABLE in (*tables(length, False), *tables(length, True)):
                assert pymr.map(f, xs, engine="native") == list(map(f, xs)), (f, length)
    return {form for f in READERS for form in forms_used(f)}


def searching(result):
    def f(x):
        for index in range(40):
            if index == 30 + (x == x * x):
                break
        return result(x, index)

    return f


def check_columns():
    cases = [
        (searching(lambda x, index: x > 9), np.uint8),
        (searching(lambda x, index: x + index), np.float32),
        (searching(lambda x, index: (x, index, -x)), np.int64),
        (searching(lambda x, index: x.imag + index), np.complex128),
        (searching(lambda x, index: x + index), list),
    ]
    for at_end in (False, True):
        running.np = FencedNumPy(at_end)
        for length in LENGTHS:
            items = np.arange(length)
            for f, kind in cases:
                xs = items.tolist() if kind is list else fenced(items.astype(kind), at_end)
                expected = list(map(f, xs if kind is list else xs.tolist()))
                assert np.array_equal(pymr.map(f, xs, engine="native"), expected), (kind, length)
            rows = fenced(np.arange(length * 30).reshape(length, 30), at_end)
            assert pymr.map(has_40, rows, engine="native").tolist() == list(map(has_40, rows))
    return {form for f, _ in cases for form in forms_used(f)}


def has_40(row):
    for item in row:
        if item == 40:
            return True
    return False


def forms_used(f):
    return [kernel.tuner.form.name for kernel in record_for(f).catalog._kernels]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("check", [check_tables, check_columns])
def test_a_form_stays_within_its_arrays(check, form):
    path = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
    script = f"from tests.compiler.test_guard_pages import *; print(*{check.__name__}())"
    assert form in run_script(script, PYMR_FORM=form, PYTHONPATH=path, PYTHONFAULTHANDLER="1")
