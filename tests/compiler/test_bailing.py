"""Items that native code cannot finish."""

import math

import numpy as np
import pytest

import pymr
from tests.compiler.oracle import run_natively
from tests.support import collatz_steps, interrupted, typed

engines = pytest.mark.parametrize("engine", ["auto", "native"])


@engines
def test_integers_outgrow_64_bits(engine):
    def factorial(n):
        product = 1
        for i in range(2, n + 1):
            product *= i
        return product

    assert pymr.map(factorial, [20, 21, 25], engine=engine) == [*map(math.factorial, [20, 21, 25])]


@engines
def test_a_late_division_by_zero_is_raised_for_its_index(engine):
    with pytest.raises(ZeroDivisionError) as caught:
        pymr.map(lambda x: 1 / (x - 900_000), range(10**6), engine=engine)
    assert "index 900000" in caught.value.__notes__[0]


@engines
@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_an_endless_loop_and_leaves_the_pool_usable(engine, workers):
    assert pymr.map(collatz_steps, [7], engine="native") == [16]
    with interrupted():
        pymr.map(collatz_steps, [7, 0], engine=engine, workers=workers)
    assert pymr.map(collatz_steps, [7, 27], engine="native") == [16, 111]


@engines
@pytest.mark.parametrize("how", [{}, {"workers": 1}, {"chunksize": 100}])
def test_an_error_does_not_wait_for_a_later_item_that_never_ends(engine, how):
    def f(x):
        while x == 10:
            pass
        return 1 // x

    with pytest.raises(ZeroDivisionError):
        pymr.map(f, range(20), engine=engine, **how)


def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


@engines
def test_runaway_recursion_is_a_recursion_error(engine):
    with pytest.raises(RecursionError):
        pymr.map(depth, [3, 10**7], engine=engine)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: 2**-x,
        lambda x: x << 32 * x,
        lambda x: round(2.675, x) if x else 0,
        lambda x: max(0, -1.5 * x),
        lambda x: 2**53 + x == 2.0**53,
    ],
)
def test_awkward_operations_keep_the_interpreters_values_and_types(f):
    assert typed(pymr.map(f, range(4), engine="native")) == typed(map(f, range(4)))


def test_an_unsupported_line_costs_only_the_items_that_reach_it():
    def f(x):
        if x == 7:
            raise ValueError(f"bad item {x}")
        return x

    results, interpreted = run_natively(f, [(x,) for x in range(100)])
    assert (str(results[7]), interpreted) == ("bad item 7", 1)


def test_a_handler_runs_where_python_would_raise():
    def f(x):
        try:
            return 10 // x
        except ZeroDivisionError:
            return -1

    assert run_natively(f, [(5,), (0,)]) == ([2, -1], 0)


def test_side_effects_on_a_rare_path_happen_once_and_in_order():
    seen = []

    def f(x):
        for i in range(x % 50):
            if i == 48:
                seen.append(x)
        return x

    assert pymr.map(f, range(20_000)) == list(range(20_000))
    assert seen == list(range(49, 20_000, 50))


def test_later_items_see_what_an_interpreted_item_changed():
    def make():
        scale = 1

        def f(x):
            nonlocal scale
            if x % 100 == 99:
                scale += 1
            return x * scale

        return f

    assert pymr.map(make(), range(1000), engine="native") == list(map(make(), range(1000)))


@pytest.mark.parametrize("f", [abs, float, int, bool])
def test_a_built_in_can_be_the_function(f):
    assert typed(pymr.map(f, range(-2, 3), engine="native")) == typed(map(f, range(-2, 3)))


def test_code_that_would_swamp_the_compiler_is_interpreted():
    def tree(n):
        branches = None
        for _ in range(n):
            branches = (branches, branches)
        return branches

    def huge_power(x):
        base = 3**2500
        return base**4000 % 7 if x < 0 else x

    assert pymr.map(tree, range(8), engine="native") == list(map(tree, range(8)))
    assert pymr.map(huge_power, range(3), engine="native") == [0, 1, 2]


def test_an_item_with_its_own_operators_is_never_run_twice():
    def f(x):
        x += 1
        total = 0
        for i in range(200_000):
            total += i
        return total

    counter = np.zeros(1)
    pymr.map(f, [counter, 1, 2, 3])
    assert counter[0] == 1
