"""Generated programs against the interpreter. PYMR_TEST_PROGRAMS=5000 searches further."""

import os

import pytest

from tests.compiler.oracle import check_against_interpreter, define, interpret
from tests.compiler.programs import arguments, program

PROGRAMS = int(os.environ.get("PYMR_TEST_PROGRAMS", "100"))
BATCH = 25


def sometimes_returns(source, rows):
    f = define(source)
    return any(not isinstance(interpret(f, row), Exception) for row in rows)


@pytest.mark.parametrize("first_seed", range(0, PROGRAMS, BATCH))
def test_generated_programs_match_the_interpreter_and_mostly_run_natively(first_seed):
    items = native = 0
    for seed in range(first_seed, first_seed + BATCH):
        source, rows = f"# seed {seed}\n{program(seed)}", arguments(seed)
        items += len(rows)
        # The native engine may refuse a function that can only raise.
        if sometimes_returns(source, rows):
            native += check_against_interpreter(source, rows)
    assert native > 0.6 * items
