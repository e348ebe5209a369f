"""`x ** 2` has the bits of C's `pow`, which now and then are not those of `x * x`."""

import math
import random

import pytest

from tests.compiler.oracle import check_against_interpreter
from tests.compiler.test_operators import FLOATS

USES = """
import numpy as np
from math import sqrt

def f(x, y):
    total = 0.0
    for i in range(40 + (x > y)):
        if i == 35 and x**2 - y**2 == 12345:
            return None
        total = total / 2 + y**2
    return (
        total, (-x) ** 2, 1.5 - (x / 2) ** 2, sqrt((x * 2) ** 2 + (y * 2) ** 2),
        -0.5 * (x * 4) ** 2 + -((y * 4) ** 2) / 3, (x * 8) ** 2 * 1e-300 - (y * 8) ** 2 * 1e-300,
        (x * 16) ** 2 < 256 * x * x, (x * 32) ** 2 >= 1024 * x * x,
        ((x * 64) ** 2 > 4096 * x * x) | (y > 1),
        float(np.float64(x * 128) ** 2 + np.float64(y) ** 2),
    )
"""


@pytest.fixture(scope="module")
def pairs():
    rng = random.Random(0)
    xs = [math.ldexp(rng.uniform(-2, 2), rng.choice([0, 0, 0, 400, -505])) for _ in range(300_000)]
    odd = [x for x in xs if x**2 != x * x]
    tiny = [math.ldexp(rng.random(), -exponent) for exponent in range(430, 600)]
    chosen = [*odd, *tiny, *xs[:300], *FLOATS]
    return [(x, y) for x in chosen for y in (0.0, x, rng.choice(chosen), rng.choice(odd or xs))]


@pytest.mark.parametrize("form", ["scalar", "lockstep", "refill", "skipping"])
def test_squares_are_the_c_librarys_wherever_they_go(form, pairs, monkeypatch):
    monkeypatch.setenv("PYMR_FORM", form)
    assert check_against_interpreter(USES, pairs) > 0.8 * len(pairs)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["scalar", "finite", "lockstep"])
def test_a_sum_of_numpys_squares_warns_where_it_overflows(form, monkeypatch):
    monkeypatch.setenv("PYMR_FORM", form)
    source = """
import numpy as np

def f(x, y):
    return bool(np.float64(x) ** 2 + np.float64(y) ** 2 < 2)
"""
    xs = [1.0, 1e150, 1.2e154, 2.0**512, math.nextafter(2.0**512, 0), math.inf, math.nan]
    assert check_against_interpreter(source, [(x, y) for x in xs for y in xs]) > 0
