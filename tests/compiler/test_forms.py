"""Each form, forced, against the interpreter. `make test-forms` runs every compiler test so."""

import random

import numpy as np
import pytest

import pymr
from pymr._jobs.history import record_for
from tests.compiler.oracle import check_against_interpreter, check_program, define
from tests.compiler.test_operators import INTS
from tests.support import collatz_steps, interrupted, is_prime, run_script

FORMS = ["lockstep", "refill", "skipping"]

# The loop gives every form a way in: its length depends on the item, and it is a search.
IN_A_LOOP = """
def f(x, y):
    for i in range(40 + (x > y)):
        if i == 35 and ({0}) == 12345:
            return None
    return {0}
"""


@pytest.fixture(params=FORMS)
def form(request, monkeypatch):
    monkeypatch.setenv("PYMR_FORM", request.param)
    return request.param


def form_used(f):
    return record_for(f).catalog._kernels[0].tuner.form.name


def integers_around(bits, rng):
    """Near multiples, where a quotient in floats is most easily off by one."""
    divisors = [rng.randrange(1, 2 ** rng.randint(1, bits)) for _ in range(1500)]
    return [(rng.randrange(-(2**bits), 2**bits) // y * y + rng.randint(-1, 1), y) for y in divisors]


@pytest.mark.parametrize("bits", [13, 39, 49, 62])
def test_division_by_floats_is_exact(form, bits):
    source = IN_A_LOOP.format("x // y + 3 * (x % (y + i)) + x % 7 + x * y % 1000003")
    assert check_against_interpreter(source, integers_around(bits, random.Random(bits))) > 1000


@pytest.mark.parametrize("expression", ["x + y", "x - y", "x * y", "x // y", "x >> (y & 127)"])
def test_a_lane_that_overflows_is_redone(form, expression):
    check_against_interpreter(IN_A_LOOP.format(expression), [(x, y) for x in INTS for y in INTS])


def test_generated_programs_match_the_interpreter(form):
    assert sum(check_program(seed, 100) for seed in range(200, 208)) > 400


def test_inputs_larger_than_the_form_expected_are_still_exact(form):
    f = define(IN_A_LOOP.format("x * x // (y + 1)"))
    for xs in (range(500), range(2**31, 2**31 + 500), range(-500, 0)):
        assert pymr.map(f, xs, range(500), engine="native") == list(map(f, xs, range(500)))
        assert form_used(f) == form


def test_an_item_of_another_type_among_the_lanes_reaches_the_interpreter(form):
    xs = [*range(100), 2**70, 2.5, *range(154)]
    f = define(IN_A_LOOP.format("x + y"))
    assert pymr.map(f, xs, xs, engine="native") == list(map(f, xs, xs))


def test_every_operation_is_served(form):
    numbers, primes = np.arange(1000), list(filter(is_prime, range(1000)))
    assert pymr.filter(is_prime, numbers, engine="native").tolist() == primes
    assert form_used(is_prime) == form
    assert pymr.reduce("sum", numbers, where=is_prime, engine="native") == sum(primes)
    assert pymr.linear_search(numbers[890:], where=is_prime, engine="native").record == 907


def test_ctrl_c_stops_it(form):
    with interrupted(after=0.4):
        pymr.map(is_prime, [2**61 - 1] * 200, engine="native")


@pytest.mark.parametrize("workers", [1, 2])
def test_an_error_does_not_wait_for_a_neighbouring_lane_that_never_ends(form, workers):
    def f(x):
        return collatz_steps(x) // (x - 5)

    with pytest.raises(ZeroDivisionError):
        pymr.map(f, [3, 5, 0] * 200, engine="native", workers=workers)


def test_a_job_that_changes_form_on_the_way_loses_no_item(monkeypatch):
    monkeypatch.delenv("PYMR_FORM", raising=False)
    sieve = np.ones(150_000, bool)
    sieve[:2] = False
    for p in range(2, 400):
        sieve[p * p :: p] = False
    f = define("def f(n):\n for d in range(2, n):\n  if n % d == 0: return False\n return n > 1")
    np.testing.assert_array_equal(pymr.map(f, np.arange(150_000)), sieve)


def test_the_forms_agree_without_avx512():
    selection = "division and (13 or 62) or squares and refill"
    script = f"import pytest; raise SystemExit(pytest.main([{__file__!r}, '-k', {selection!r}]))"
    assert "passed" in run_script(script, PYMR_NO_AVX512="1")


def test_a_divisor_whose_parts_are_shared_compiles(form):
    """As a tree, it would have 2**48 nodes."""
    mixing = "  h ^= (h << 13) & 0xFFFFFFFF; h ^= h >> 17\n"
    source = (
        "def f(x, y):\n n = 0\n for i in range(40 + y):\n  h = x\n{}  n += i % (h + 1)\n return n"
    )
    assert check_against_interpreter(source.format(mixing * 24), [(x, x % 3) for x in range(99)])
