"""Every operator against the interpreter, on the values where machine arithmetic differs."""

import itertools
import math

import pytest

from tests.compiler.oracle import check_against_interpreter, define, interpret


def signed(*magnitudes):
    return [value for magnitude in magnitudes for value in (magnitude, -magnitude)]


INTS = [0, *signed(1, 2, 3, 7, 62, 63, 64, 2**31, 2**32, 3037000500, 2**62, 2**63 - 1), -(2**63)]
INTS += signed(2**53 - 1, 2**53, 2**53 + 1)
FLOATS = signed(0.0, 0.1, 0.5, 1.0, 2.0, 3.0, 7.5, 2.0**31, 2.0**53, 2.0**63, 2.0**63 - 1024)
FLOATS += [*signed(5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, math.inf), math.nan]
BEYOND_INT64 = [2**63, -(2**63) - 1, 2**64, 10**400]
BOOLS = [False, True]
MIXED = [None, *BOOLS, 0, -3, 2**53 + 1, -0.0, 2.5, math.nan, *BEYOND_INT64]
TYPED_COLUMNS = [INTS, FLOATS, BOOLS]

# The constants that a compiler is tempted to treat specially. 1e999 is infinity.
LITERALS = ["0", "1", "-1", "2", "-8", "7", "64", "9007199254740993", "-9223372036854775808"]
LITERALS += ["18446744073709551616", "-0.0", "0.5", "2.0", "-1.0", "1e999", "True", "None"]

SYMBOLS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"]
SYMBOLS += ["<", "<=", "==", "!=", ">", ">=", "and", "or"]
BINARY = [*(f"{{}} {symbol} {{}}" for symbol in SYMBOLS), "min({}, {})", "max({}, {})"]
UNARY = ["-x", "+x", "~x", "not x", "x is None", "x is not None", "1 if x else 0.5"]
UNARY += ["abs(x)", "int(x)", "float(x)", "bool(x)"]

pytestmark = pytest.mark.filterwarnings("ignore:Bitwise inversion:DeprecationWarning")


def is_quick(form, left, right):
    """False where the interpreter would build an enormous integer."""
    if not (isinstance(left, int) and isinstance(right, int) and right > 64):
        return True
    return not (("**" in form and abs(left) > 1) or ("<<" in form and left != 0))


def is_ordinary(value):
    return type(value) in (bool, int, float) and abs(value) <= 64


def choosing_between(expressions):
    """One function for many expressions, since compiling is the slow part of these tests.

    Its last line always compiles, so the native engine accepts operands that can only raise.
    """
    branches = (f"    if k == {k}:\n        return {text}\n" for k, text in enumerate(expressions))
    return f"def f(k, x, y):\n{''.join(branches)}    return 0\n"


def check_with_ordinary_items_native(source, rows):
    f = define(source)
    ordinary = sum(all(map(is_ordinary, (*row[1:], interpret(f, row)))) for row in rows)
    # Enough easy items that the kernel is not given up for bailing out too often.
    easy = [(-1, *row[1:]) for row in rows]
    padded = [row for group in zip(easy, rows, easy, strict=True) for row in group]
    assert check_against_interpreter(source, padded) - 2 * len(easy) >= ordinary / 2


@pytest.mark.parametrize("form", BINARY)
def test_binary_operator_on_two_items(form):
    source = choosing_between([form.format("x", "y")])
    for xs, ys in itertools.product(TYPED_COLUMNS, repeat=2):
        rows = [(0, x, y) for x in xs for y in ys if is_quick(form, x, y)]
        check_with_ordinary_items_native(source, rows)


@pytest.mark.parametrize("form", BINARY)
def test_binary_operator_on_none_huge_integers_and_mixed_types(form):
    source = choosing_between([form.format("x", "y")])
    rows = [(0, x, y) for x in MIXED for y in MIXED if is_quick(form, x, y)]
    check_against_interpreter(source, rows)


@pytest.mark.parametrize("form", BINARY)
def test_binary_operator_on_an_item_and_a_literal(form):
    on_the_right = [form.format("x", f"({literal})") for literal in LITERALS]
    on_the_left = [form.format(f"({literal})", "x") for literal in LITERALS]
    source = choosing_between(on_the_right + on_the_left)
    constants = [eval(literal) for literal in LITERALS]
    for xs in TYPED_COLUMNS:
        rows = []
        for (k, constant), x in itertools.product(enumerate(constants), xs):
            rows += [(k, x, 0)] * is_quick(form, x, constant)
            rows += [(k + len(constants), x, 0)] * is_quick(form, constant, x)
        check_with_ordinary_items_native(source, rows)


@pytest.mark.parametrize("xs", TYPED_COLUMNS, ids=["int", "float", "bool"])
def test_unary_operators_and_conversions(xs):
    rows = [(k, x, 0) for k in range(len(UNARY)) for x in xs]
    check_with_ordinary_items_native(choosing_between(UNARY), rows)


@pytest.mark.parametrize("xs", [[None], BEYOND_INT64, MIXED], ids=["none", "huge", "mixed"])
def test_unary_operators_on_none_huge_integers_and_mixed_types(xs):
    rows = [(k, x, 0) for k in range(len(UNARY)) for x in [*xs, 1]]
    check_against_interpreter(choosing_between(UNARY), rows)
