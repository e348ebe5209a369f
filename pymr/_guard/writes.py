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
from pymr._guard.roles import ATOMS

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
_EVICTS = frozenset({"clear", "pop", "popitem"})


class Access(NamedTuple):
    scope: str  # "global", "cell" or "local"
    name: str
    path: tuple[str, ...]
    is_store: bool
    line: int
    offset: int

    @property
    def rebinds(self) -> bool:
        return self.is_store and not self.path

    @property
    def mutates(self) -> bool:
        """As far as its names tell."""
        return bool(self.path) and (self.is_store or self.path[-1] in _ENDERS)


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
        for access in accesses(code):
            scope = scopes[access.scope]
            if access.scope == "cell" and access.name in code.co_cellvars and not is_outermost:
                continue
            verb = _verb(access, scope, cells, is_seeded)
            is_still_the_argument = not is_rebound(function.__code__, access.name)
            if verb and (is_still_the_argument or access.name not in arguments):
                return f"it {verb} `{access.name}` ({code.co_filename}:{access.line})"
    return None


def is_rebound(code: CodeType, name: str) -> bool:
    return name in _rebound(code)


def is_memoising(code: CodeType, name: str) -> bool:
    """Whether it uses this global or attribute only as a cache is used.

    A store with no look-up is how a table is filled, and its size is how things are numbered.
    """
    uses = [use for use in accesses(code) if name in (use.name, *use.path)]
    loads = sum((use.path or (use.name,))[-1] == name and not use.is_store for use in uses)
    stores = sum(use.is_store and (use.name, *use.path)[-2:] == (name, _ELEMENT) for use in uses)
    defaults = sum(use.path[-1:] == ("setdefault",) for use in uses)
    evicts = "DELETE_SUBSCR" in map(dis.opname.__getitem__, code.co_code[::2])
    counts = "len" in code.co_names and not evicts and _EVICTS.isdisjoint(code.co_names)
    return not (stores or defaults) or (loads > stores and not counts)


def changes_a_part(code: CodeType) -> bool:
    """Whether it changes something that it has unpacked, and so perhaps a part of its item."""
    unpacked: set[str] = set()
    left = 0
    for step in dis.get_instructions(code):
        if left > 0 and step.opname.startswith("STORE_FAST"):
            names = [step.argval] if isinstance(step.argval, str) else step.argval
            unpacked.update(names[: step.opname.count("STORE")])
            left -= step.opname.count("STORE")
        elif step.opname == "UNPACK_SEQUENCE":
            left = step.argval
    return any(use.mutates and use.name in unpacked for use in accesses(code))


def only_assigned(code: CodeType) -> set[str]:
    """The globals that it sets without reading, so not in order to set them up."""
    uses = [use for use in accesses(code) if use.scope == "global"]
    return {use.name for use in uses if use.rebinds} - {use.name for use in uses if not use.rebinds}


def _verb(
    access: Access, scope: Mapping[str, object], cells: Mapping[str, object], is_seeded: bool
) -> str:
    if access.rebinds:
        return "assigns to" if access.scope == "global" or access.name in cells else ""
    return _effect(scope[access.name], access, is_seeded) if access.name in scope else ""


def _effect(target: Any, access: Access, is_seeded: bool) -> str:
    if type(target) in ATOMS:
        return ""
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
    stores = (access for access in accesses(code) if access.rebinds)
    return {access.name for access in stores}


@functools.lru_cache(maxsize=1024)
def accesses(code: CodeType) -> list[Access]:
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
