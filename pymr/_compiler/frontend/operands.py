"""Which values an instruction needs the types of, and so which unions it must split first."""

import inspect
from types import FunctionType
from typing import Any

from pymr._compiler.frontend import mixed_displays, unions
from pymr._compiler.frontend.unions import Union
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import DESCRIPTORS, TAKE_UNIONS, has_rule, key_of
from pymr._compiler.symbolic.values import NULL, Captured, Known, Value
from pymr._compiler.types.functions import Closure, Method

_ONLY_MOVE = frozenset(
    {
        *("load_const", "load_local", "load_cell", "load_closure", "load_global", "push_null"),
        *("store_local", "store_cell", "save_local", "delete_local", "pop", "copy", "swap"),
        *("jump", "keywords", "pop_keywords", "make_function"),
    }
)
_TAKE_SO_MANY = frozenset({"build_tuple", "build_list", "build_set", "build_slice", "build_string"})
# Any other instruction is taken to need the whole stack.
_TAKE = {
    **dict.fromkeys(("load_attribute", "unary", "jump_if_true", "jump_if_false", "unpack"), 1),
    **dict.fromkeys(("get_iter", "for_iter", "yield", "return", "list_append", "length"), 1),
    **dict.fromkeys(("binary", "compare", "is", "contains", "subscript", "store_attribute"), 2),
    "convert": 1,
    "format": 2,
    **dict.fromkeys(("store_subscript", "match_class"), 3),
}
# How deep the value is that each of these stores.
_STORE = {"store_attribute": 2, "store_subscript": 3, "list_append": 1}


def _constructor(path: Path, kind: type) -> Value | None:
    """The one method that takes the arguments of a call of the class."""
    new, init = path.method(kind, "__new__"), path.method(kind, "__init__")
    if new == path.method(object, "__new__"):
        return init
    has_no_init = init == path.method(object, "__init__")
    if isinstance(new, Known) and new.python_type is staticmethod and has_no_init:
        return path.translation.recorder.find(new, getattr, "__func__")
    return None


def passes_arguments_on(path: Path, callee: Value) -> bool:
    """Whether it only gives them to the parameters of a function."""
    callee = callee.function if isinstance(callee, Method) else callee
    if isinstance(callee, Known) and type(callee.target) is type:
        callee = _constructor(path, callee.target) or NULL
    if type(callee) is Known and type(callee.target) in DESCRIPTORS:
        return key_of(callee.target) in TAKE_UNIONS
    if isinstance(callee, Closure):
        code = callee.listing.code
    elif (
        type(callee) is Captured
        and callee.python_type is FunctionType
        and not has_rule(callee.target)
    ):
        code = callee.target.__code__
    else:
        return False
    return not code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)


def _operands(path: Path, op: str, arg: Any) -> range:
    """How deep in the stack are those whose types the instruction needs."""
    stack = path.frame.stack
    if op == "call":
        callee = next(value for value in stack[-arg - 2 :] if value is not NULL)
        is_passed_on = type(callee) is not Union and passes_arguments_on(path, callee)
        return range(arg + 2, arg + 2 if is_passed_on else 0, -1)
    if (keys := mixed_displays.keys_alone(path, op, arg)) is not None:
        return keys
    if op in _ONLY_MOVE or (op == "return" and path.frame.is_users):
        return range(0)
    return range(min(len(stack), arg if op in _TAKE_SO_MANY else _TAKE.get(op, len(stack))), 0, -1)


def takes_care_of_unions(path: Path, op: str, arg: Any) -> bool:
    """Before an instruction that has a union on its stack. False if it can simply be taken."""
    if mixed_displays.build(path, op, arg):
        return True
    stack = path.frame.stack
    depth = next((depth for depth in _operands(path, op, arg) if type(stack[-depth]) is Union), 0)
    if depth and not (op in ("binary", "compare") and unions.compute(path, arg)):
        is_only_stored = op in _STORE and depth == _STORE[op]
        unions.split(path, depth, is_remembered=not is_only_stored)
    return bool(depth)
