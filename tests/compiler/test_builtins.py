"""Built-ins, `math` and complex numbers against the interpreter, on edge and random values."""

import itertools
import math
import random
import sys

import numpy as np
import pytest

from pymr._compiler.library.complexes import INTERPRETER_FUSES
from tests.compiler.oracle import define, fingerprint, interpret, run_natively
from tests.compiler.test_operators import BOOLS, FLOATS, INTS, choosing_between

IMPORTS = "import cmath, math, numpy as np\nfrom math import *\nfrom builtins import pow\n"
PARTS = [0.0, -0.0, 1.0, -2.5, 5e-324, 1.7976931348623157e308, math.inf, math.nan]
EDGES = {
    int: INTS,
    float: [*FLOATS, 2.5, 709.5, 1e-21, 171.7, 1e-160],
    bool: BOOLS,
    complex: [complex(x, y) for x in PARTS for y in PARTS],
}
DRAW = {
    int: lambda rng: rng.randint(-4, 12),
    float: lambda rng: rng.choice([rng.random(), rng.uniform(-9, 9), rng.randint(0, 1999) / 200]),
    bool: lambda rng: rng.random() < 0.5,
    complex: lambda rng: complex(rng.uniform(-3, 3), rng.uniform(-3, 3)),
}
REALS = [int, float, bool]

OF_ONE = """sqrt exp expm1 exp2 log log2 log10 log1p cbrt erf erfc sin cos tan asin acos atan sinh
cosh tanh asinh acosh atanh fabs floor ceil trunc isnan isinf isfinite degrees radians round
isqrt factorial perm frexp modf ulp hypot gcd lcm"""
OF_TWO = """log atan2 math.pow fmod remainder copysign nextafter divmod gcd lcm hypot isclose
ldexp"""
ONE_REAL = [f"{name}(x)" for name in OF_ONE.split()]
ONE_REAL += [f"round(x, {digits})" for digits in (0, 2, -1)]
ONE_REAL += ["x.bit_length()", "x.bit_count()", "x.is_integer()"]
TWO_REALS = [f"{name}(x, y)" for name in OF_TWO.split()]
TWO_REALS += ["isclose(1, x, rel_tol=y)", "isclose(x, 1, abs_tol=y)", "dist((x, 1), (y, x))"]
TWO_REALS += ["sum((x, y, 0.1, -x))", "sum((y, 1, -x), x)", "prod((x, y), start=3)"]
TWO_REALS += ["fsum((x, y, 0.1, -x))", "fsum((x, y))"]
TWO_REALS += ["fma(x, y, 0.1)"] * (sys.version_info >= (3, 13))
# The interpreter would take too long over a large y.
SMALL_SECOND = ["round(x, y)", "comb(x, y)", "perm(x, y)"]
ONE_COMPLEX = ["-x", "+x", "abs(x)", "bool(x)", "x.conjugate()", "x.real", "x.imag"]
ONE_COMPLEX += [f"cmath.{name}(x)" for name in ("exp", "sqrt", "phase")]
TWO_COMPLEX = [f"x {symbol} y" for symbol in ("+", "-", "==", "!=")] + ["sum((x, y, 0.1, -x))"]
PRODUCTS = ["x * y", "x / y", "x ** y"]

unfused = pytest.mark.skipif(INTERPRETER_FUSES, reason="left to an interpreter that fuses")


def check(expressions, edges, ordinary, native_share=0.97):
    """All rows agree, and each expression runs natively on the ordinary ones that give a value."""
    f = define(IMPORTS + choosing_between(expressions))
    easy = [(-1, *ordinary[0])]
    rows = [(k, *row) for k in range(len(expressions)) for row in edges]
    # Enough easy items that the kernel is not given up for bailing out too often.
    assert count_native(f, [r for row in rows for r in (*easy, row, *easy)], expressions)
    for k, expression in enumerate(expressions):
        rows = [(k, *row) for row in ordinary]
        valid = [row for row in rows if fits(interpret(f, row))]
        if valid:
            assert count_native(f, valid, expressions) >= native_share * len(valid), expression


def count_native(f, rows, expressions):
    outcomes, interpreted = run_natively(f, rows)
    for row, outcome in zip(rows, outcomes, strict=True):
        if row[0] >= 0:
            expected = fingerprint(interpret(f, row))
            assert fingerprint(outcome) == expected, (expressions[row[0]], row)
    return len(rows) - interpreted


def fits(outcome):
    return not isinstance(outcome, Exception) and (type(outcome) is not int or abs(outcome) < 2**63)


def drawn(left, right, count=100):
    rng = random.Random(1)
    return [(DRAW[left](rng), DRAW[right](rng)) for _ in range(count)]


def check_pairing(expressions, left, right):
    check(expressions, list(itertools.product(EDGES[left], EDGES[right])), drawn(left, right))


def name(kind):
    return kind.__name__


@pytest.mark.parametrize("kind", REALS, ids=name)
def test_functions_of_one_real(kind):
    expressions = [f"0 if x > 999 else {e}" if e[:4] in ("fact", "perm") else e for e in ONE_REAL]
    check(expressions, [(x, 0) for x in EDGES[kind]], drawn(kind, int))


@unfused
@pytest.mark.parametrize("kind", REALS, ids=name)
def test_gamma_functions(kind):
    sweep = [kind(n / 3) for n in range(-620, 620)]
    check(["gamma(x)", "lgamma(x)"], [(x, 0) for x in EDGES[kind] + sweep], drawn(kind, int))


@pytest.mark.parametrize("right", REALS, ids=name)
@pytest.mark.parametrize("left", REALS, ids=name)
def test_functions_of_two_reals(left, right):
    limited = [f"0 if abs(y) > 70 else {expression}" for expression in SMALL_SECOND]
    check_pairing(TWO_REALS + limited, left, right)


def test_functions_of_one_complex():
    edges = [*EDGES[complex], 709.5 + 1j, 1.7e308 + 1.7e308j, 1e300 + 1e-300j, 3e-320 + 1e-320j]
    check(ONE_COMPLEX, [(x, 0) for x in edges], drawn(complex, int))


@pytest.mark.parametrize(
    ("left", "right"),
    [pair for pair in itertools.product(EDGES, repeat=2) if complex in pair],
    ids=name,
)
def test_complex_operators(left, right):
    check_pairing(TWO_COMPLEX + PRODUCTS * (not INTERPRETER_FUSES), left, right)


def test_modular_power_with_any_signs_and_64_bit_moduli():
    moduli = [0, 1, -1, 12, -7, 2**61 - 1, 2**63 - 1]
    rng = random.Random(2)
    ordinary = [(rng.getrandbits(62), rng.randint(-(2**40), 2**40)) for _ in range(50)]
    edges = list(itertools.product(INTS, repeat=2))
    check([f"pow(x, y, {modulus})" for modulus in moduli], edges, ordinary)
    check(["pow(3, x, mod=y)", "pow(base=x, exp=-1, mod=y)"], edges, drawn(int, int))


def test_rounding_at_decimal_ties_follows_the_exact_binary_value():
    rng = random.Random(3)
    ties = [(float(f"{rng.randint(-9999, 9999)}5e{-n - 1}"), n) for n in range(-9, 23)]
    ties += [(float(f"{rng.getrandbits(30)}5e-3"), 2) for _ in range(500)]
    long = [(rng.uniform(2**50, 2**56) / 10.0**n, n) for n in range(-22, 23) for _ in range(40)]
    check(["round(x, ndigits=y)"], long, ties)
    check(["round(x, y)"], [(25, -1)], [(n * 5, -1 - n % 2) for n in range(-200, 200)])


def test_numpy_floats_round_in_their_own_way():
    expressions = ["float(round(np.float64(x), y))", "round(np.float64(x))"]
    edges = list(itertools.product(FLOATS, range(-24, 25)))
    with np.errstate(over="ignore", invalid="ignore"):
        check(expressions, edges, drawn(float, int, 500))


def test_isqrt_beside_large_squares():
    rng = random.Random(4)
    roots = [3037000499, *(rng.randint(2**26, 2**31) for _ in range(200))]
    check(["isqrt(x)"], [(-1, 0)], [(r * r + step, 0) for r in roots for step in (-1, 0, 1)])


def test_sums_and_norms_that_land_beside_a_tie():
    tiny = [(2.0**-53, sign * 2.0**-n) for n in range(100, 130) for sign in (1, -1)]
    tiny += [(2.0**-26, 2.0**-n) for n in range(45, 70)]
    # Each hypotenuse is half a unit in the last place beyond its longer side.
    tiny += [(n / 100, math.sqrt(n / 100 * math.ulp(n / 100))) for n in range(100, 600)]
    check(["fsum((1.0, x, y))", "hypot(1.0, x, y)", "hypot(x, y)"], tiny, drawn(float, float, 2000))


def test_dist_refuses_points_of_different_dimensions():
    check(["dist((x, y), (1.0,))", "dist((x,), (y,))"], [(1.0, 2.0)], drawn(float, float))
