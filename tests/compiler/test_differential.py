"""Generated programs against the interpreter. `make fuzz` searches further."""

import pytest

from tests.compiler.oracle import check_program
from tests.compiler.typed.oracle import check
from tests.compiler.typed.programs import text_program

PROGRAMS = 100
BATCH = 25
ITEMS = 60


@pytest.mark.parametrize("first_seed", range(0, PROGRAMS, BATCH))
def test_generated_programs_match_the_interpreter_and_mostly_run_natively(first_seed):
    native = sum(check_program(seed, ITEMS) for seed in range(first_seed, first_seed + BATCH))
    assert native > 0.6 * BATCH * ITEMS


def test_generated_programs_about_text_match_the_interpreter_and_mostly_run_natively():
    tallies = [check(text_program(seed, ITEMS)) for seed in range(BATCH)]
    assert sum(each.native for each in tallies) > 0.6 * sum(each.items for each in tallies)
