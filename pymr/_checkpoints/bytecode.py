"""What a code object does, without its file, its lines or its docstring."""

import bisect
import dis
import functools
import inspect
from types import CodeType
from typing import Any

from pymr._checkpoints.contents import contents_of
from pymr._checkpoints.digests import Contents, Digester
from pymr._guard.code import nested_codes

# Where these stand depends on how the source is laid out.
_PADDING = ("NOP", "EXTENDED_ARG")
_READS_A_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS")
_JUMPS = frozenset({*dis.hasjrel, *dis.hasjabs})
_NAMED = frozenset({*dis.hasconst, *dis.hasname, *dis.haslocal, *dis.hasfree})


@functools.lru_cache(maxsize=4096)
def code_digest(code: CodeType) -> bytes:
    bytecode: Any = dis.Bytecode(code)
    steps = [step for step in bytecode if step.opname not in _PADDING]
    index_of = functools.partial(bisect.bisect_left, [step.offset for step in steps])
    operands = []
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        operand = step.argval if step.opcode in _NAMED else step.arg
        if step.opname == "KW_NAMES":
            operand = code.co_consts[step.arg]
        if step.opcode in _JUMPS:
            operand = index_of(step.argval)
        elif following and following.argval == "__firstlineno__":
            operand = None
        operands.append(operand)
    handlers = [
        (index_of(entry.start), index_of(entry.end), index_of(entry.target), entry.depth)
        for entry in bytecode.exception_entries
    ]
    kinds = inspect.CO_VARARGS | inspect.CO_VARKEYWORDS | inspect.CO_GENERATOR
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    signature = *counts, code.co_flags & kinds, *code.co_varnames
    return Digester(_contents)([signature, [step.opname for step in steps], operands, handlers])


def _contents(value: Any) -> Contents:
    return code_contents(value) if type(value) is CodeType else contents_of(value)


def code_contents(code: CodeType) -> Contents:
    return Contents("code", data=code_digest(code))


@functools.lru_cache(maxsize=4096)
def global_names(code: CodeType) -> list[str]:
    steps = (step for nested in nested_codes(code) for step in dis.get_instructions(nested))
    return sorted({step.argval for step in steps if step.opname in _READS_A_GLOBAL})
