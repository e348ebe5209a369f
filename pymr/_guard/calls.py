"""Follows captured objects into the helpers and methods that a function passes them to."""

import dis
import functools
import inspect
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MethodType
from typing import Any

from pymr._guard.code import closure_values, nested_codes
from pymr._guard.writes import is_rebound

Call = tuple[FunctionType, dict[str, object]]

# Python 3.11 takes a call's arguments off the stack one instruction early.
_TAKES_ARGUMENTS = "PRECALL" if "PRECALL" in dis.opmap else "CALL"


def calls_in(function: FunctionType, arguments: Mapping[str, object]) -> Iterator[Call]:
    """Those whose callee is plain to see, each with the arguments that are bare variables."""
    source = function.__code__
    known = {name: x for name, x in arguments.items() if not is_rebound(source, name)}
    cells = {**known, **dict(closure_values(function))}
    for code in nested_codes(source):
        scopes = {
            "GLOBAL": function.__globals__,
            "DEREF": cells,
            "FAST": known if code is source else {},
        }
        yield from _calls(code, scopes)


@functools.lru_cache(maxsize=1024)
def _steps(code: CodeType) -> list[tuple[str, Any, int]]:
    steps = dis.get_instructions(code)
    return [(s.opname, s.argval, dis.stack_effect(s.opcode, s.arg, jump=False)) for s in steps]


def _calls(code: CodeType, scopes: Mapping[str, Mapping[str, object]]) -> Iterator[Call]:
    """The stack is modelled in a straight line, with None for whatever is computed."""
    stack: list[Any] = []
    for op, value, effect in _steps(code):
        if op == _TAKES_ARGUMENTS:
            split = max(0, len(stack) - value)
            yield from _bound(stack[max(0, split - 2) : split], stack[split:])
        scope = next((scope for kind, scope in scopes.items() if kind in op), None)
        if scope is not None and op.startswith("LOAD"):
            loaded = [scope.get(name) for name in ([value] if isinstance(value, str) else value)]
            stack += [None] * (effect - len(loaded)) + loaded
        elif op in ("LOAD_ATTR", "LOAD_METHOD") and stack:
            stack[-1:] = [None] * effect + [_attribute(stack[-1], value)]
        elif effect > 0 and op != "COPY":
            stack += [None] * effect
        else:
            stack = [*stack[: max(0, len(stack) + min(0, effect) - 1)], None, *[None] * effect]


def _attribute(owner: object, name: str) -> object:
    found: Any = None if owner is None else inspect.getattr_static(owner, name, None)
    is_method = type(found) is FunctionType and found is inspect.getattr_static(
        type(owner), name, None
    )
    return MethodType(found, owner) if is_method else found


def _bound(callees: list[Any], args: list[object]) -> Iterator[Call]:
    for callee in callees:
        if type(callee) is MethodType:
            args = [callee.__self__, *args]
            callee = callee.__func__
        if type(callee) is FunctionType:
            names = callee.__code__.co_varnames[: callee.__code__.co_argcount]
            yield callee, {name: x for name, x in zip(names, args, strict=False) if x is not None}
