"""Native results must follow what the interpreter changes, and stay within the budget."""

import math
import sys

import numpy as np
import pytest

import pymr
from pymr._compiler.runtime import tuning
from pymr._jobs.history import record_for
from pymr._plan import compiling, standing
from pymr._plan.compile_costs import Stake
from tests.compiler.oracle import define, run_natively
from tests.support import interrupted, run_script, typed


@pytest.mark.parametrize("container", [list, np.array])
def test_later_items_see_a_table_that_an_interpreted_item_changed(container):
    def make():
        table = container([1] * 20)

        def f(x):
            if x % 100 == 99:
                table[3] += 1
            return x * table[3]

        return f

    assert pymr.map(make(), range(1000), engine="native") == list(map(make(), range(1000)))


def test_a_table_that_changes_between_calls_is_read_again():
    table = list(range(20))
    for change in (lambda: None, table.reverse, table.pop, lambda: table.insert(0, 0.5)):
        change()
        assert typed(
            pymr.map(lambda i: table[i] if i else len(table), range(-9, 9), engine="native")
        ) == typed(table[i] if i else len(table) for i in range(-9, 9))


def test_a_list_of_mixed_types_stays_native(monkeypatch):
    # The floats get a kernel of their own only if that pays, which the clock must not decide.
    monkeypatch.setattr(Stake, "covers", lambda stake, cost: True)
    monkeypatch.setattr(Stake, "seconds_to_translate", math.inf)
    monkeypatch.setattr(compiling, "_TIMING_SHARE", 0.0)
    monkeypatch.setattr(standing, "_SLOWER", math.inf)

    def f(x):
        total = 0
        for i in range(300):
            total += (x or 0) * i
        return total

    xs = [1, 2.5, 3] * 3000 + [None, 2**70]
    results, interpreted = run_natively(f, [(x,) for x in xs])
    assert typed(results) == typed(map(f, xs))
    assert interpreted < xs.count(2.5) / 2


def test_rows_of_a_matrix_give_numpy_scalars():
    rows = np.arange(12.0).reshape(4, 3)[:, ::-1]
    for map_, f in ((pymr.map, lambda r: r[0] * r[-1]), (pymr.starmap, lambda a, b, c: a * c)):
        np.testing.assert_array_equal(
            map_(f, rows, engine="native"), rows[:, 0] * rows[:, 2], strict=True
        )


def test_returned_lists_outlive_the_item_that_made_them():
    def divisors(n):
        return n, [(d, n / d) for d in range(1, n + 1) if n % d == 0], [n > 3]

    assert run_natively(divisors, [(n,) for n in range(500)]) == (
        list(map(divisors, range(500))),
        0,
    )


def test_digits_compile():
    def f(n):
        text = str(n)
        return text == text[::-1], int(text[::-1]), bin(n).count("1"), sum(n.to_bytes(2, "big"))

    assert run_natively(f, [(n,) for n in range(300)]) == (list(map(f, range(300))), 0)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def test_ctrl_c_stops_a_recursion():
    with interrupted():
        pymr.map(fibonacci, [90], engine="native")


def test_recursion_stops_where_the_interpreters_does():
    f = define("def f(n): return 0.5 if n == 0 else 1 + f(n - 1)")
    with pytest.raises(RecursionError):
        pymr.map(f, [sys.getrecursionlimit() + 1], engine="native")


def test_a_list_beyond_the_limit_is_left_to_the_interpreter():
    with pytest.raises(MemoryError):
        pymr.map(lambda n: len([0] * n), [3, 2**60], engine="native")


@pytest.mark.parametrize(
    "body",
    [
        ["x = x * 3 % 1001"] * 8000,
        [f"a{i} = 0.5 if x & {1 << i} else 1" for i in range(14)]
        + ["x = " + "+".join(f"a{i}" for i in range(14))],
    ],
)
def test_a_function_beyond_the_budget_gives_the_loops_results(body):
    f = define("def f(x):\n" + "".join(f"    {line}\n" for line in body) + "    return x")
    assert (
        "budget" in pymr.explain(f, [1]).reason or "mixes of types" in pymr.explain(f, [1]).reason
    )
    assert typed(pymr.map(f, range(200))) == typed(map(f, range(200)))


def test_explain_quotes_the_line_that_stops_compilation():
    def f(x):
        root = math.sqrt(x)
        return id(root)

    assert "calls `id`, in `return id(root)`" in pymr.explain(f, [1]).reason


@pytest.mark.parametrize(
    "source",
    [
        "def g(n):\n yield n\n if n:\n  for v in g(n - 1): yield v\ndef f(x): return sum(g(x))",
        "def f(x):\n a = [x]\n a.append(a)\n return a == a",
        "def f(x): return sum(sum(g) for g in (iter(range(x)),) * 2)",
        "import numpy\nU, I = numpy.uint64(2**53), numpy.int64(2**53)\ndef f(x): return U + x > I",
        "def f(x):\n s = None\n def put(h):\n  nonlocal s\n  s = h\n def b(k):\n"
        "  return s() if s else put(lambda: k)\n b(x)\n return b(99)",
        "import numpy\nS = numpy.array(['a'], 'T')\ndef f(x): return len(S) + x",
    ],
)
def test_code_that_is_easy_to_mistranslate_gives_the_loops_results(source):
    f = define(source)
    engine = "native" if pymr.explain(f, [1]).compiled else "auto"
    assert typed(pymr.map(f, range(5), engine=engine)) == typed(map(f, range(5)))


def test_a_class_attribute_that_changes_is_read_again():
    class Model:
        RATE = 2

        def f(self, x):
            return x * type(self).RATE

    model = Model()
    for Model.RATE in (2, 3, 0.5):
        assert typed(pymr.map(model.f, range(5), engine="native")) == typed(map(model.f, range(5)))


def test_a_module_that_is_patched_as_the_compiler_loads_is_taken_as_it_is_then_and_later():
    source = """
        import math, pymr
        from unittest import mock
        f = lambda x: math.sin(x) + round(x / 3, 1)
        with mock.patch("math.sin", math.cos), mock.patch("math.copysign", lambda x, y: 0.0):
            print(pymr.map(f, range(9), engine="native") == list(map(f, range(9))))
        print(pymr.map(f, range(9), engine="native") == list(map(f, range(9))))
    """
    assert run_script(source).split() == ["True", "True"]


def test_a_list_that_is_returned_twice_is_one_list():
    def f(n):
        row = [n, 1]
        return (*divmod(n, 7), [n, n + 1]), row, row

    ((starred, first, second),) = pymr.map(f, [9], engine="native")
    assert pymr.last_run().native == 1
    assert (starred, first) == ((1, 2, [9, 10]), [9, 1])
    assert first is second


def test_a_draft_is_optimised_by_a_later_call_with_the_same_results(monkeypatch):
    def f(n):
        counts = {}
        for i in range(n):
            counts[i * i % 17, i & 1] = counts.get((i * i % 17, i & 1), 0) + 1
        return sorted(counts.items(), key=lambda pair: pair[::-1])[:3]

    monkeypatch.delenv("PYMR_FORM", raising=False)
    monkeypatch.setattr(tuning, "LARGEST_UNDRAFTED", 0)
    monkeypatch.setattr(tuning, "_OPTIMIZING_A_NODE", 1.0)
    monkeypatch.setattr(tuning, "_WORTH_A_SECOND_LOOK", 0.0)
    for is_draft in (True, False):
        assert pymr.map(f, range(99), engine="native") == list(map(f, range(99)))
        assert record_for(f).catalog._kernels[0].tuner.form.is_draft is is_draft


@pytest.mark.parametrize(
    "result, reason",
    [
        ("n, range(n)", "returns a range that it has made, inside a tuple"),
        ("[(n, range(n))]", "returns a range that it has made, inside a list"),
        ("defaultdict(lambda: n)", "returns a defaultdict whose factory it has made"),
        ("sorted([n, float('nan'), 1])", "NaNs"),
        ("sorted([frozenset([n]), frozenset([1])])", "sets or objects are sorted"),
    ],
)
def test_explain_names_the_true_obstacle(result, reason):
    f = define(f"from collections import defaultdict\ndef f(n): return {result}")
    assert reason in pymr.explain(f, range(9)).reason
