"""Values that carry their type are still the interpreter's, and keep the code small."""

import math

import pytest

import pymr
from pymr._jobs.history import record_for
from tests.compiler.cases import check_native, combined
from tests.compiler.oracle import check_against_interpreter, define

PAIR = """
class Pair:
    def __init__(self, a, b):
        self.a, self.b = a, b
"""
NUMBERS = [0, -3, 7, 2**53 + 1, 2**62, -(2**63), 0.0, -0.0, 0.5, 2.0**53, math.inf, math.nan]


@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "//", "<", "==", ">="])
def test_an_int_or_a_float_keeps_its_own_arithmetic(symbol):
    source = f"""{PAIR}
from math import inf, nan
NUMBERS = [Pair(x, None) for x in {NUMBERS}]
def f(i, j):
    x, y = NUMBERS[i].a, NUMBERS[j].a
    return x {symbol} y, x {symbol} 2, 1.5 {symbol} y
"""
    rows = [(i, j) for i in range(len(NUMBERS)) for j in range(len(NUMBERS))]
    assert check_against_interpreter(source, rows) > len(rows) / 3


def test_a_type_that_is_stored_later_reaches_the_code_that_read_before():
    source = f"""{PAIR}
def f(n):
    pair, seen = Pair(1, 0.5), []
    pair.a = pair.b
    for value in (2, 2.5, None, "end", [n], True)[: n % 7]:
        old = pair.a
        seen.append(old + 1 if isinstance(old, (int, float)) else old)
        pair.a = value
    return seen, pair.a
"""
    assert check_against_interpreter(source, [(n,) for n in range(14)]) == 14


def test_code_grows_with_the_number_of_mixed_variables_and_not_with_their_mixes():
    def size(count):
        lines = "".join(f"    v{i} = xs[(n >> {i}) & 1]\n" for i in range(count))
        total = " + ".join(f"v{i}" for i in range(count))
        f = define(f"def f(n):\n    xs = [1, 0.5]\n{lines}    return {total}\n")
        assert pymr.map(f, range(5000), engine="native") == list(map(f, range(5000)))
        assert pymr.last_run().native == 5000
        return record_for(f).catalog._kernels[0].program.size

    assert size(12) < 3 * size(6)


def test_ints_that_become_floats_keep_their_types_until_then():
    check_native("""
        rod = [n / 2] + [20] * 5
        for _ in range(n):
            rod[1:5] = [rod[i - 1] - 2 * rod[i] + rod[i + 1] * rod[i] % 7 for i in range(1, 5)]
            rod[5] -= rod[4] * 0
        return rod
    """)


def test_lists_that_different_lines_return_keep_their_own_types():
    cases = "return sorted(numbers(n))", "return [Agent(n)]"
    f = define(combined(cases, ""))
    assert pymr.map(f, [0], [3], engine="native") == [f(0, 3)]
    assert record_for(f).catalog._kernels[0].program.stops == []
