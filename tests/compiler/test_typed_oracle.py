"""The generator of programs with containers, and the faults that its oracle must notice."""

import copy

import pytest

from tests.compiler.typed.oracle import check, check_program
from tests.compiler.typed.programs import Program, program


def test_the_interpreter_agrees_with_itself():
    for seed in range(20):
        assert check_program(seed, run=lambda world, tally: None).items


def test_a_seed_gives_one_program():
    assert program(1) == program(1)


def test_a_copy_of_a_captured_object_is_noticed():
    made = Program("G0 = [Agent(1)]\ndef f(item): return G0[0]", ("1",))
    with pytest.raises(AssertionError, match="very captured or item objects"):
        check(made, lambda world, tally: copy.deepcopy(world.loop()))


def test_a_lost_change_to_an_item_is_noticed():
    made = Program("def f(item): item.append(1)", ("[]",))
    with pytest.raises(AssertionError, match="ITEMS became"):
        check(made, lambda world, tally: [None])


def test_a_stale_class_attribute_is_noticed():
    made = Program("def f(item): return Agent.RATE", ("1",), (("Agent.RATE = 2.0",),))
    with pytest.raises(AssertionError, match=r"2, not\s+2\.0"):
        check(made, lambda world, tally: [2])
