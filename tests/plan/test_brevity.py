"""A job that is expected to be brief, and is run without a plan."""

import ctypes
import functools
import itertools
import math
import time

import pytest

import pymr
from pymr._driver import loop
from pymr._plan import brevity
from pymr._plan.planner import Planner


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(brevity, "is_brief_to_interpret", lambda *_: True)


@pytest.fixture
def unplanned(monkeypatch):
    """Calls `call` once its kernel is proven. Gives the result, and whether it had no plan."""
    monkeypatch.setattr(brevity, "is_brief_to_interpret", lambda *_: False)
    monkeypatch.setattr(brevity, "_BRIEF_KERNEL_SECONDS", math.inf)
    plans = []
    monkeypatch.setattr(loop, "Planner", lambda *a, **k: plans.append(1) or Planner(*a, **k))

    def run(call, first, second):
        call(first, engine="native")
        plans.clear()
        return call(second), not plans

    return run


def test_one_that_turns_out_long_goes_on_with_a_plan(brief):
    def f(x):
        time.sleep(0.002 * (x % 3 == 0))
        return x % 4, x

    expected = list(map(f, range(10)))
    assert pymr.map(f, range(10)) == list(pymr.imap(f, range(10))) == expected
    assert pymr.last_run().items == 10
    assert pymr.map_reduce(lambda x: [f(x)], "sum", range(10)) == {0: 12, 1: 15, 2: 8, 3: 10}


def test_errors_keep_their_order_and_their_index(brief):
    with pytest.raises(ZeroDivisionError) as caught:
        pymr.map(lambda x: 1 // x, [2, 1, 0, 0])
    assert caught.value.__notes__[-1].endswith("at index 2")
    assert (pymr.last_run().items, pymr.last_run().failed) == (3, 1)
    with pytest.raises(ValueError, match="shorter"):
        pymr.map(max, iter([1, 2]), itertools.repeat(1, 1))


def test_the_function_cannot_change_later_items(brief):
    xs = [1, 2, 3]
    assert pymr.map(lambda x: xs.clear() or x, xs) == [1, 2, 3]


def triangle(n):
    total = 0
    for k in range(n):
        total += k
    return total // (n + 1) << (n == 7) * 70


@pytest.mark.parametrize(
    "call",
    [
        lambda library, xs, **how: library.map(triangle, xs, **how),
        lambda library, xs, **how: library.filter(triangle, xs, **how),
        lambda library, xs, **how: library.reduce("max", xs, map=triangle, **how),
        lambda library, xs, **how: library.map_reduce(pair, "sum", xs, **how),
    ],
)
@pytest.mark.parametrize(
    ("xs", "is_brief"), [([2, 30, 1], True), ([2, 7, 1], False), ([2, 10**5, True], False)]
)
def test_a_proven_kernel_gives_way_to_a_plan_if_it_cannot_finish(call, xs, is_brief, unplanned):
    result, was_brief = unplanned(functools.partial(call, pymr), [5, 6], xs)
    # A busy machine may hold up even a short run until it is polled.
    assert result == call(pymr.serial, xs) and was_brief <= is_brief


def pair(n):
    yield n % 2, triangle(n)


def test_a_proven_kernel_follows_its_captures_and_raises_in_order(unplanned):
    def f(n):
        return triangle(n) + step

    def call(given, **how):
        nonlocal step
        xs, step = given
        return pymr.map(f, xs, **how)

    step = 0
    assert any(unplanned(call, ([5], 1), ([9], 1)) == ([4], True) for _ in range(9))
    assert unplanned(call, ([5], 1), ([9], 0.5))[0] == [3.5]
    with pytest.raises(ZeroDivisionError) as caught:
        unplanned(call, ([5], 1), ([9, -1, -1], 1))
    assert caught.value.__notes__[-1].endswith("at index 1")


def test_a_c_function_is_never_called_twice_for_an_item(unplanned):
    calls = []
    visit = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_long, ctypes.c_long)(
        lambda x, y: calls.append(x) or x + y
    )

    def call(xs, **how):
        calls.clear()
        return pymr.map(visit, xs, [1] * len(xs), **how)

    assert unplanned(call, [5, 6], [2, 3, True])[0] == [3, 4, 2]
    assert sorted(calls) == [1, 2, 3]


def test_a_timeout_of_the_programs_own_is_not_taken_for_pymrs(unplanned, monkeypatch):
    def ring(*_, **__):
        raise TimeoutError

    monkeypatch.setattr(brevity, "bind_to", ring)
    with pytest.raises(TimeoutError):
        unplanned(functools.partial(pymr.map, triangle), [5], [6])
