"""Random array programs give what the loop gives, and their oracle notices what it must."""

import warnings

import numpy as np
import pytest

from tests.compiler.array_programs.oracle import check, check_program, loop
from tests.compiler.array_programs.programs import Program, program


def written(*body):
    captured = {"C": "np.arange(6.0).reshape(2, 3)"}
    return Program(captured, {"i": "range(4)"}, body, ("v",), stop=4)


def altered(change):
    return lambda *arguments: [change(outcome) for outcome in loop(*arguments)]


def unwarned(*arguments):
    with warnings.catch_warnings(action="ignore"):
        return loop(*arguments)


def twice(*arguments):
    loop(*arguments)
    return loop(*arguments)


@pytest.mark.parametrize("seed", range(20))
def test_a_random_program_gives_what_the_loop_gives(seed):
    check_program(seed)


def test_a_seed_gives_one_program():
    assert program(1) == program(1)


@pytest.mark.parametrize(
    ("statement", "run", "complaint"),
    [
        ("v = C * -0.0", altered(abs), "result"),
        ("v = C.sum()", altered(float), "result"),
        ("v = C + i", altered(np.float32), "result"),
        ("v = C.T + i", altered(np.ascontiguousarray), "the layout"),
        ("v = C[0]", altered(np.copy), "the memory shared"),
        ("v = C / i", unwarned, "the warnings"),
        ("v = C.fill(C.max() + 1)", twice, "C is"),
        ("v = random.random() < 1", twice, "random is"),
    ],
)
def test_a_difference_is_noticed(statement, run, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check(written(statement), run)


def test_a_failing_program_is_shrunk():
    with pytest.raises(AssertionError, match=r"def f\(i\):\n    v = C / i\n    return"):
        check(written("u = C + 1", "v = np.abs(C) / i", "w = u * v"), unwarned)
