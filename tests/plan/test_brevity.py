"""A job that is expected to be brief, and is run without a plan."""

import itertools
import time

import pytest

import pymr
from pymr._driver import loop


@pytest.fixture(autouse=True)
def always_brief(monkeypatch):
    monkeypatch.setattr(loop, "is_brief", lambda job, source, *_: source.whole is not None)


def test_one_that_turns_out_long_goes_on_with_a_plan():
    def f(x):
        time.sleep(0.002 * (x % 3 == 0))
        return x % 4, x

    expected = list(map(f, range(10)))
    assert pymr.map(f, range(10)) == list(pymr.imap(f, range(10))) == expected
    assert pymr.last_run().items == 10
    assert pymr.map_reduce(lambda x: [f(x)], "sum", range(10)) == {0: 12, 1: 15, 2: 8, 3: 10}


def test_errors_keep_their_order_and_their_index():
    with pytest.raises(ZeroDivisionError) as caught:
        pymr.map(lambda x: 1 // x, [2, 1, 0, 0])
    assert caught.value.__notes__[-1].endswith("at index 2")
    assert (pymr.last_run().items, pymr.last_run().failed) == (3, 1)
    with pytest.raises(ValueError, match="shorter"):
        pymr.map(max, iter([1, 2]), itertools.repeat(1, 1))


def test_the_function_cannot_change_later_items():
    xs = [1, 2, 3]
    assert pymr.map(lambda x: xs.clear() or x, xs) == [1, 2, 3]
