"""The reader's instructions must move the stack as CPython's do."""

import dis
import fractions
import statistics
import types

import pytest

from pymr._compiler.symbolic import bytecode
from tests.compiler import programs

EFFECTS = {
    **dict.fromkeys(["load_const", "load_local", "load_cell", "load_global", "push_null"], 1),
    **dict.fromkeys(["copy", "for_iter"], 1),
    **dict.fromkeys(["load_attribute", "swap", "unary", "jump", "keywords"], 0),
    **dict.fromkeys(["delete_local"], 0),
    **dict.fromkeys(["store_local", "store_cell", "pop", "binary", "compare", "is"], -1),
    **dict.fromkeys(["jump_if_true", "jump_if_false", "subscript", "pop_keywords"], -1),
    "get_iter": lambda spare_slots: spare_slots,
    "build_tuple": lambda count: 1 - count,
    "unpack": lambda count: count - 1,
    "call": lambda count: -count - 1,
}


def code_objects(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from code_objects(constant)


@pytest.mark.parametrize("module", [statistics, fractions, programs])
def test_stack_effects_match_cpythons(module):
    checked = 0
    for code in code_objects(module.__loader__.get_code(module.__name__)):
        for raw in dis.get_instructions(code):
            steps = bytecode.normalize(raw, code)
            if raw.opname in ("PRECALL", "RETURN_GENERATOR") or any(
                op not in EFFECTS for op, _ in steps
            ):
                continue
            effect = sum(e(arg) if callable(e := EFFECTS[op]) else e for op, arg in steps)
            expected = dis.stack_effect(raw.opcode, raw.arg, jump=False)
            if raw.opname == "CALL" and "PRECALL" in dis.opmap:
                expected += dis.stack_effect(dis.opmap["PRECALL"], raw.arg)
            assert effect == expected, raw
            checked += 1
    assert checked > 500
