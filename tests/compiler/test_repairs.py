"""The kernel runs ahead of the interpreted items, and that must never show."""

import array
import gc

import numpy as np
import pytest

import pymr
from pymr._compiler.runtime.batch import _tests_itself
from tests.compiler.oracle import define
from tests.support import run_script, typed

SECTIONS = """
section = 0
def f(x, y=0):
    global section
    if {}:
        section += 1
        return None
    return section
"""


@pytest.mark.parametrize("gap", [0, 300])
@pytest.mark.parametrize(
    "test, usual, odd",
    [
        ("x is None", 1, None),
        ("type(x) is float", 1, 2.5),
        ("isinstance(x, str)", 1, "new"),
        ("len(x) == 3", (1, 2), (1, 2, 3)),
        ("x[1] is None", (1, 2), (1, None)),
        ("x[1] is None", [1, 2], [1, None]),
    ],
)
def test_an_item_of_another_type_may_change_a_global(test, usual, odd, gap):
    xs = ([usual] * (gap + 10) + [odd]) * 50
    source = SECTIONS.format(test)
    assert pymr.map(define(source), xs, engine="native") == list(map(define(source), xs))


def test_an_item_that_leaves_a_second_kernel_may_change_what_only_the_first_reads():
    source = """if True:
    scale = 1
    def f(x):
        global scale
        if type(x) is int:
            return x * scale
        if x < 0:
            scale = 2
        return x
    """
    f, xs = define(source), [1, 2, 3.5] * 2000
    pymr.map(f, [0.5], engine="native")
    xs[3002] = -1.0
    assert typed(pymr.map(f, xs, engine="native")) == typed(map(define(source), xs))


@pytest.mark.parametrize("odd", [None, "n/a"])
def test_harmless_items_of_another_type_leave_the_rest_native(odd):
    def f(x, y):
        return y if x is None or isinstance(x, str) else x * y

    xs, ys = [1, odd, 2, 3] * 25_000, range(100_000)
    assert pymr.map(f, xs, ys, engine="native") == list(map(f, xs, ys))
    # The odd ones may get a kernel too, if the interpreter is slow enough.
    assert pymr.last_run().native >= 75_000


def test_an_item_of_another_type_does_not_change_the_input():
    xs = [1, 2, 3] * 100 + [None, 2**70] + [1] * 300_000

    def f(x):
        if x is None:
            xs[-1] = xs[301] = 5
        return x

    before = xs.copy()
    assert pymr.map(f, xs, engine="native") == before


@pytest.mark.parametrize("container", [list, np.array])
def test_an_interpreted_item_may_change_a_later_row(container):
    def run(map_):
        rows = container([[i, 1] for i in range(600)])

        def f(row):
            if row[0] % 100 == 7:
                rows[row[0] + 50][1] = 9
            return row[0] * row[1]

        return list(map_(f, rows))

    assert run(lambda f, xs: pymr.map(f, xs, engine="native")) == run(map)


def test_an_interpreted_item_may_change_a_row_that_it_holds():
    def f(row):
        if len(row) == 3:
            row[2][0] += 1
        return row[0]

    def rows():
        shared = [0, 0]
        return [shared, shared, shared, [7, 0, shared], shared] * 41

    assert pymr.map(f, rows(), engine="native") == list(map(f, rows()))


def test_a_search_tests_each_list_that_it_is_given():
    def divisors(n):
        return [d for d in range(2, 9) if n % (d * 101) == 0]

    assert pymr.linear_search(range(1, 999), where=divisors, engine="native").record == 202


class Verdict:
    def __init__(self):
        self.tests = 0

    def __bool__(self):
        self.tests += 1
        return self.tests % 3 == 0


@pytest.mark.parametrize(
    "operation",
    [
        lambda module, f, **how: module.linear_search(range(99), where=f, **how),
        lambda module, f, **how: module.filter(f, range(99), **how),
        lambda module, f, **how: module.filter(f, np.arange(99), **how).tolist(),
    ],
)
def test_a_result_with_its_own_truth_is_tested_once_and_in_order(operation):
    def run(module, **how):
        verdict = Verdict()
        return operation(module, lambda x: verdict if x % 5 == 0 else 0, **how), verdict.tests

    assert run(pymr, engine="native") == run(pymr.serial)


def test_only_pythons_own_truth_is_taken_for_plain():
    class Sized(list):
        def __len__(self):
            return 0

    class Plain:
        pass

    assert all(map(_tests_itself, (Verdict, Sized, np.ndarray)))
    assert not any(map(_tests_itself, (Plain, dict, set, list, type(None), np.float64)))


@pytest.mark.parametrize("engine", ["auto", "native"])
@pytest.mark.parametrize("make", [lambda: array.array("q", range(9)), lambda: bytearray(9)])
def test_a_consumer_may_resize_what_the_function_reads(engine, make):
    table = make()

    def f(i):
        return sum([table[j] for j in range(i % 9)]) // (i % 200)

    gc.disable()
    try:
        for _ in pymr.imap(f, range(400), engine=engine, on_error="return"):
            table.append(1)
    finally:
        gc.enable()
    assert len(table) == 409


def test_later_results_see_what_the_consumer_changed():
    scale = [1]
    results = pymr.imap(lambda x: x * scale[0], range(1, 1000), engine="native")
    assert next(results) == 1
    scale[0] = 2
    assert list(results)[-1] == 1998


def test_a_job_that_is_told_to_stop_ends_although_workers_have_joined_it():
    source = """
        import itertools
        from pymr._driver.loop import run
        from pymr._jobs.job import Job
        from pymr._jobs.options import Options
        from pymr._base.runs import RunLog
        from pymr._io.opening import open_source
        def f(n):
            return sum(len(format(k, "n")) for k in range(3000)) + n
        for _ in range(3):
            checks = itertools.count()
            job = Job(f, may_continue=lambda: next(checks) < 150)
            outcomes = run(job, open_source([range(600)]), Options(workers=2), RunLog())
            results = [result for outcome in outcomes for result in outcome.results]
            assert results == [f(0) + n for n in range(len(results))]
        print(len(results) > 50)
    """
    assert run_script(source, timeout=30) == "True"
