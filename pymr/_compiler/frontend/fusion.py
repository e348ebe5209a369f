"""Computes the array formulas on the stack, unless the next instruction can leave them there.

So none is ever named, copied, dropped, or left waiting while an array that it reads is changed.
Calls of Python code, and changes to arrays, compute all that are left.
"""

from types import FunctionType
from typing import Any

import numpy as np

from pymr._compiler.arrays.naming import FUSING
from pymr._compiler.arrays.values import Formula
from pymr._compiler.symbolic.captures import is_singular
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import RULES, key_of
from pymr._compiler.symbolic.values import NULL, Known, Number, Value
from pymr._compiler.types.functions import Method

_TAKE_NONE = frozenset(
    {
        *("load_const", "load_local", "load_cell", "load_global", "push_null"),
        *("keywords", "pop_keywords"),
    }
)
_OPERANDS = {"binary": 2, "compare": 2, "unary": 1}


def before(path: Path, op: str, arg: Any) -> None:
    stack = path.frame.stack
    if op in _TAKE_NONE or not any(map(_has_a_formula, stack)):
        return
    if (count := _taken_whole(path, op, arg)) is None:
        path.settle_the_stack()
    elif count:
        stack[-count:] = [value.settled(path) for value in stack[-count:]]


def _has_a_formula(value: Value) -> bool:
    return type(value.receiver if type(value) is Method else value) is Formula


def _is_numeric(value: Value) -> bool:
    return isinstance(value, Number) or value.python_type is np.ndarray


def _fuses(callee: Value | None) -> bool:
    callee = callee.function if isinstance(callee, Method) else callee
    if not isinstance(callee, Known) or not (callable(callee.target) and _has_a_key(callee.target)):
        return False
    return RULES.get(key_of(callee.target)) in FUSING


def _has_a_key(target: object) -> bool:
    return is_singular(target) or type(target) is FunctionType


def _taken_whole(path: Path, op: str, arg: Any) -> int | None:
    """How many values at the top of the stack must be computed. None is for all."""
    stack = path.frame.stack
    if op in _OPERANDS:
        is_fused = all(map(_is_numeric, stack[-_OPERANDS[op] :])) and arg not in ("not", "bool")
        return 0 if is_fused else _OPERANDS[op]
    if op == "call":
        return (
            0 if _fuses(next(each for each in stack[-arg - 2 :] if each is not NULL)) else arg + 2
        )
    if op == "load_attribute":
        return int(type(stack[-1]) is Formula and not _fuses(path.method(np.ndarray, arg)))
    if op == "subscript":
        return 1 if not _is_numeric(stack[-2]) else None if _has_a_formula(stack[-2]) else 0
    if op == "store_subscript":
        is_alone = not any(map(_has_a_formula, (*stack[:-3], stack[-2])))
        return 0 if is_alone and _is_numeric(stack[-2]) else None
    return arg if op in ("build_slice", "build_tuple") else None
