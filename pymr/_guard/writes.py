"""Reads bytecode for stores and mutating calls, on paths that a trial run might not take.

In `a.b[i].append(x)` every instruction on the way to `append` starts at the same source position,
that of `a`. So the object that is written to can be found without modelling the stack.
"""

import array
import collections
import dis
import functools
import inspect
import re
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from pymr._guard.code import closure_values, nested_codes
from pymr._guard.generators import is_generator_type

_ELEMENT = "[]"
_UNKNOWN = object()
_VERBS = re.compile("LOAD|STORE|DELETE")
_STORES = ("STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR", "DELETE_SUBSCR", "DELETE_ATTR")
_MUTABLE = (list, dict, set, bytearray, collections.deque, array.array, np.ndarray)
_ALWAYS_MUTATORS = frozenset({"append", "extend", "setdefault"})
_MUTATORS = _ALWAYS_MUTATORS | {
    *("add", "appendleft", "clear", "discard", "extendleft", "fill", "insert", "pop", "popitem"),
    *("popleft", "put", "remove", "reverse", "sort", "subtract", "update"),
}
_ENDERS = _MUTATORS | {"close", "unlink"}
_EXITS = ("RETURN_VALUE", "RETURN_CONST", "RAISE", "RERAISE")
_JUMPS = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")


class Access(NamedTuple):
    scope: str  # "global", "cell" or "local"
    name: str
    path: tuple[str, ...]
    is_store: bool
    line: int
    offset: int


def first_write(
    function: FunctionType, arguments: Mapping[str, object], is_seeded: bool
) -> str | None:
    """A sentence about the first write to a global, a captured object or one of `arguments`."""
    cells = dict(closure_values(function))
    for code in nested_codes(function.__code__):
        is_outermost = code is function.__code__
        scopes = {
            "global": function.__globals__,
            "cell": {**arguments, **cells},
            "local": arguments if is_outermost else {},
        }
        for access in _accesses(code):
            scope = scopes[access.scope]
            if access.scope == "cell" and access.name in code.co_cellvars and not is_outermost:
                continue
            verb = _verb(access, scope, cells, is_seeded)
            is_still_the_argument = access.name not in _rebound(function.__code__)
            if verb and (is_still_the_argument or access.name not in arguments):
                return f"it {verb} `{access.name}` ({code.co_filename}:{access.line})"
    return None


def changes_after_yield(generator: Any, items: list[object]) -> bool:
    """Whether a generator, as it goes on, could change a variable that holds one of `items`."""
    frame = generator.gi_frame
    held = frame.f_locals.items() if frame else ()
    names = [name for name, value in held if any(value is item for item in items)]
    return any(_changes_before_rebinding(frame.f_code, frame.f_lasti, name) for name in names)


def _changes_before_rebinding(code: CodeType, offset: int, name: str) -> bool:
    accesses = {each.offset: each for each in _accesses(code) if each.name == name}
    steps = list(dis.get_instructions(code))
    places = {step.offset: index for index, step in enumerate(steps)}
    reached = [places[offset]] if offset in places else []
    for index in reached:
        step, access = steps[index], accesses.get(steps[index].offset)
        if access and access.path and (access.is_store or access.path[-1] in _ENDERS):
            return True
        if (access and access.is_store) or step.opname.startswith(_EXITS):
            continue
        following = [places[step.argval]] if step.opcode in dis.hasjrel else []
        following += [index + 1] * (step.opname not in _JUMPS and index + 1 < len(steps))
        reached += [each for each in following if each not in reached]
    return False


def _verb(
    access: Access, scope: Mapping[str, object], cells: Mapping[str, object], is_seeded: bool
) -> str:
    if access.is_store and not access.path:
        return "assigns to" if access.scope == "global" or access.name in cells else ""
    return _effect(scope[access.name], access, is_seeded) if access.name in scope else ""


def _effect(target: Any, access: Access, is_seeded: bool) -> str:
    if access.is_store:
        return "changes"
    for step in access.path:
        if is_generator_type(type(target)):
            break
        if step in (_MUTATORS if isinstance(target, _MUTABLE) else ()):
            return "changes"
        if target is _UNKNOWN and step in _ALWAYS_MUTATORS:
            return "changes"
        target = inspect.getattr_static(target, step, _UNKNOWN)
    else:
        is_method = inspect.ismethod(target) or inspect.isbuiltin(target)
        target = target.__self__ if is_method else None
    return "draws random numbers from" if is_generator_type(type(target)) and not is_seeded else ""


@functools.lru_cache(maxsize=1024)
def _rebound(code: CodeType) -> set[str]:
    stores = (access for access in _accesses(code) if access.is_store and not access.path)
    return {access.name for access in stores}


@functools.lru_cache(maxsize=1024)
def _accesses(code: CodeType) -> list[Access]:
    return list(_scan(code))


def _scan(code: CodeType) -> Iterator[Access]:
    chains: dict[object, Access] = {}
    # The second variable of a paired instruction has no position. It is known by its stack slot,
    # until an instruction that starts at a new position takes it from there.
    unplaced: dict[int, Access] = {}
    starts, depth = set(), 0
    for instruction in dis.get_instructions(code):
        op, name, place = instruction.opname, instruction.argval, instruction.positions
        line = (place and place.lineno) or code.co_firstlineno
        start = (line, place.col_offset) if place and place.col_offset is not None else object()
        scope = "global" if "GLOBAL" in op else "cell" if "DEREF" in op else "local"
        is_variable = scope != "local" or "FAST" in op
        chain = chains.pop(start, None)
        if start not in starts and (below := _operands_above_the_target(instruction)) is not None:
            chain = unplaced.pop(depth - below, None)
        starts.add(start)
        chain = chain and chain._replace(offset=instruction.offset)
        depth += dis.stack_effect(instruction.opcode, instruction.arg, jump=False)
        if is_variable:
            names = [name] if isinstance(name, str) else name
            for index, (verb, each) in enumerate(zip(_VERBS.findall(op), names, strict=False)):
                access = Access(scope, each, (), verb != "LOAD", line, instruction.offset)
                yield access
                if verb == "LOAD" and index:
                    unplaced[depth] = access
                elif verb == "LOAD":
                    chains[start] = access
        elif chain and op in _STORES:
            yield chain._replace(path=(*chain.path, _ELEMENT), is_store=True)
        elif chain and op in ("LOAD_ATTR", "LOAD_METHOD"):
            chains[start] = chain._replace(path=(*chain.path, name))
            yield chains[start]
        elif chain and _is_subscript(instruction):
            chains[start] = chain._replace(path=(*chain.path, _ELEMENT))
        elif chain and not op.startswith("CALL"):
            chains[start] = chain


def _is_subscript(instruction: dis.Instruction) -> bool:
    return instruction.opname == "BINARY_SUBSCR" or instruction.argrepr == _ELEMENT


def _operands_above_the_target(instruction: dis.Instruction) -> int | None:
    if instruction.opname == "COPY":
        return int(instruction.argval) - 1
    kind = "SUBSCR" if _is_subscript(instruction) else instruction.opname.rpartition("_")[2]
    return (
        {"ATTR": 0, "SUBSCR": 1, "SLICE": 2}.get(kind)
        if "BUILD" not in instruction.opname
        else None
    )
