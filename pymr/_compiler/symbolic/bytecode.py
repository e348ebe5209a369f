"""Reads CPython bytecode into instructions that are the same for every Python version."""

import dis
import functools
import inspect
import sys
from collections import Counter
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

VERSION = sys.version_info[:2]
IS_KNOWN_VERSION = sys.implementation.name == "cpython" and (3, 11) <= VERSION <= (3, 14)

Steps = list[tuple[str, Any]]


class Instruction(NamedTuple):
    op: str
    arg: Any
    line: int


class Listing:
    """A code object's instructions, where a jump's argument is the index of its target."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.instructions = _read_instructions(code)
        successors = [self._successors(index) for index in range(len(self.instructions))]
        arrivals = Counter(target for targets in [[0], *successors] for target in targets)
        self.joins = {index for index, count in arrivals.items() if count > 1}
        self.live = self._live_variables(successors)
        self.has_handlers = dis.opmap["PUSH_EXC_INFO"] in code.co_code[::2]
        self.is_generator = bool(code.co_flags & inspect.CO_GENERATOR)
        self.has_branches = any(step.op in JUMPS for step in self.instructions)
        stores = Counter(arg for op, arg, _ in self.instructions if op == "store_local")
        stores.update(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        once = {name for name, count in stores.items() if count == 1}
        self.assigned_once = once - set(code.co_cellvars)

    def _successors(self, index: int) -> list[int]:
        op, arg, _ = self.instructions[index]
        targets = [arg] if op in JUMPS else []
        if op not in _ENDS_A_PATH and index + 1 < len(self.instructions):
            targets.append(index + 1)
        return targets

    def _live_variables(self, successors: list[list[int]]) -> list[frozenset[str]]:
        """For each instruction, the variables that may be read from there on."""
        cells = frozenset(self.code.co_cellvars)
        live = [cells] * len(self.instructions)
        changed = True
        while changed:
            changed = False
            for index in reversed(range(len(live))):
                op, arg, _ = self.instructions[index]
                names = cells.union(*(live[target] for target in successors[index]))
                if op in ("load_local", "delete_local", "save_local"):
                    names |= {arg}
                elif op == "store_local":
                    names -= {arg} - cells
                if names != live[index]:
                    live[index] = names
                    changed = True
        # While a generator runs, the loop that resumed it may yet go either way.
        for index, (op, end, _) in enumerate(self.instructions):
            if op == "for_iter":
                live[index + 1] |= live[end]
        return live


@functools.lru_cache(maxsize=1024)
def _read(code: CodeType, identity: int) -> Listing:
    return Listing(code)


def read(code: CodeType) -> Listing:
    # Different code objects can compare equal.
    return _read(code, id(code))


def _read_instructions(code: CodeType) -> list[Instruction]:
    instructions: list[Instruction] = []
    index_at_offset = {}
    line = code.co_firstlineno
    for raw in dis.get_instructions(code):
        index_at_offset[raw.offset] = len(instructions)
        line = (raw.positions and raw.positions.lineno) or line
        for op, arg in normalize(raw, code):
            instructions.append(Instruction(_for_variable(op, arg, code), arg, line))
    _mark_tuple_displays(instructions)
    return [
        step._replace(arg=index_at_offset[step.arg]) if step.op in JUMPS else step
        for step in instructions
    ]


def _mark_tuple_displays(instructions: list[Instruction]) -> None:
    """`(a, *rest)` and `f(a, *rest)` go by way of a list, which need not be built."""
    for index, step in enumerate(instructions):
        if step.op == "build_list":
            later = (each.op for each in instructions[index + 1 :])
            if next((op for op in later if op in _ENDS_A_DISPLAY), "") == "list_to_tuple":
                instructions[index] = step._replace(op="build_display")


def _for_variable(op: str, name: Any, code: CodeType) -> str:
    """From 3.13, loading a cell itself is spelled like loading a local."""
    if op != "load_local" or name not in code.co_cellvars + code.co_freevars:
        return op
    is_ambiguous = name in code.co_freevars and name in code.co_varnames
    return "unsupported" if is_ambiguous else "load_closure"


def normalize(raw: dis.Instruction, code: CodeType) -> Steps:
    """The version-independent steps for one instruction."""
    name = raw.opname.replace("_FORWARD", "").replace("_BACKWARD", "").replace("_BORROW", "")
    if name in _IGNORED:
        return []
    if name in _RENAMED:
        return [(_RENAMED[name], raw.argval)]
    if name in _FIXED:
        return _FIXED[name]
    if name in _EXPANDED:
        return _EXPANDED[name](raw)
    if name == "KW_NAMES":
        return [("keywords", code.co_consts[raw.arg or 0])]
    return [("unsupported", name)]


JUMPS = frozenset({"jump", "jump_if_true", "jump_if_false", "for_iter"})
_ENDS_A_DISPLAY = frozenset(
    {"list_to_tuple", "build_list", "store_local", "return", "call", *JUMPS}
)
_ENDS_A_PATH = frozenset({"jump", "return", "raise"})

# When an iterator ends, 3.11 pops it. Later versions jump to instructions that pop two slots.
SLOTS_LEFT_BY_FOR_ITER = 0 if VERSION == (3, 11) else 2

_POP = ("pop", None)
_NULL = ("push_null", None)
_IS_NONE = [("load_const", None), ("is", False)]

_IGNORED = frozenset(
    {
        "NOP",
        "RESUME",
        "PRECALL",
        "EXTENDED_ARG",
        "NOT_TAKEN",
        "MAKE_CELL",
        "COPY_FREE_VARS",
        "RETURN_GENERATOR",
    }
)

_RENAMED = {
    "LOAD_CONST": "load_const",
    "LOAD_SMALL_INT": "load_const",
    "LOAD_FAST": "load_local",
    "LOAD_FAST_CHECK": "load_local",
    "STORE_FAST": "store_local",
    "DELETE_FAST": "delete_local",
    "LOAD_DEREF": "load_cell",
    "STORE_DEREF": "store_cell",
    "LOAD_CLOSURE": "load_closure",
    "LOAD_FAST_AND_CLEAR": "save_local",
    "BUILD_LIST": "build_list",
    "LIST_APPEND": "list_append",
    "LIST_EXTEND": "list_extend",
    "BUILD_SLICE": "build_slice",
    "CONTAINS_OP": "contains",
    "YIELD_VALUE": "yield",
    "COPY": "copy",
    "SWAP": "swap",
    "COMPARE_OP": "compare",
    "IS_OP": "is",
    "JUMP": "jump",
    "JUMP_NO_INTERRUPT": "jump",
    "POP_JUMP_IF_TRUE": "jump_if_true",
    "POP_JUMP_IF_FALSE": "jump_if_false",
    "GET_ITER": "get_iter",
    "FOR_ITER": "for_iter",
    "BUILD_TUPLE": "build_tuple",
    "UNPACK_SEQUENCE": "unpack",
    "CALL": "call",
    "RETURN_VALUE": "return",
    "RAISE_VARARGS": "raise",
    "RERAISE": "raise",
}

_FIXED: dict[str, Steps] = {
    "POP_TOP": [_POP],
    "POP_ITER": [_POP],
    "END_FOR": [_POP, _POP] if VERSION == (3, 12) else [_POP],
    "PUSH_NULL": [_NULL],
    "TO_BOOL": [("unary", "bool")],
    "UNARY_NOT": [("unary", "not")],
    "UNARY_NEGATIVE": [("unary", "-")],
    "UNARY_POSITIVE": [("unary", "+")],
    "UNARY_INVERT": [("unary", "~")],
    "BINARY_SUBSCR": [("subscript", None)],
    "BINARY_SLICE": [("build_slice", 2), ("subscript", None)],
    "STORE_SUBSCR": [("store_subscript", None), _POP],
    "STORE_SLICE": [("build_slice", 2), ("store_subscript", None), _POP],
    "LIST_TO_TUPLE": [("list_to_tuple", None)],
    "LOAD_ASSERTION_ERROR": [("load_const", AssertionError)],
}

_INTRINSICS = {
    "INTRINSIC_UNARY_POSITIVE": ("unary", "+"),
    "INTRINSIC_LIST_TO_TUPLE": ("list_to_tuple", None),
}


def _load_global(raw: dis.Instruction) -> Steps:
    return [_NULL] * ((raw.arg or 0) & 1) + [("load_global", raw.argval)]


def _load_attribute(raw: dis.Instruction) -> Steps:
    is_method = raw.opname == "LOAD_METHOD" or (VERSION >= (3, 12) and bool((raw.arg or 0) & 1))
    return [("load_attribute", raw.argval)] + [_NULL] * is_method


def _binary(raw: dis.Instruction) -> Steps:
    return [("subscript", None) if raw.argrepr == "[]" else ("binary", raw.argrepr)]


def _make_function(raw: dis.Instruction) -> Steps:
    """Before 3.13 one instruction takes every attribute, in the order of these flags."""
    flags = [flag for flag in (8, 4, 2, 1) if (raw.arg or 0) & flag]
    return [("make_function", None), *(("set_function_attribute", flag) for flag in flags)]


def _call_starred(raw: dis.Instruction) -> Steps:
    # 3.14 always has a slot for the keywords.
    return [("call_starred", VERSION >= (3, 14) or bool((raw.arg or 0) & 1))]


def _pair(first: str, second: str) -> Callable[[dis.Instruction], Steps]:
    return lambda raw: [(first, raw.argval[0]), (second, raw.argval[1])]


_EXPANDED: dict[str, Callable[[dis.Instruction], Steps]] = {
    "LOAD_GLOBAL": _load_global,
    "LOAD_ATTR": _load_attribute,
    "LOAD_METHOD": _load_attribute,
    "BINARY_OP": _binary,
    "MAKE_FUNCTION": _make_function,
    "SET_FUNCTION_ATTRIBUTE": lambda raw: [("set_function_attribute", raw.arg)],
    "CALL_FUNCTION_EX": _call_starred,
    "LOAD_FAST_LOAD_FAST": _pair("load_local", "load_local"),
    "STORE_FAST_LOAD_FAST": _pair("store_local", "load_local"),
    "STORE_FAST_STORE_FAST": _pair("store_local", "store_local"),
    "RETURN_CONST": lambda raw: [("load_const", raw.argval), ("return", None)],
    "POP_JUMP_IF_NONE": lambda raw: [*_IS_NONE, ("jump_if_true", raw.argval)],
    "POP_JUMP_IF_NOT_NONE": lambda raw: [*_IS_NONE, ("jump_if_false", raw.argval)],
    "JUMP_IF_TRUE_OR_POP": lambda raw: [("copy", 1), ("jump_if_true", raw.argval), _POP],
    "JUMP_IF_FALSE_OR_POP": lambda raw: [("copy", 1), ("jump_if_false", raw.argval), _POP],
    "CALL_KW": lambda raw: [("pop_keywords", None), ("call", raw.arg)],
    "CALL_INTRINSIC_1": lambda raw: [_INTRINSICS.get(raw.argrepr, ("unsupported", raw.argrepr))],
    "LOAD_COMMON_CONSTANT": lambda raw: [("load_const", dis._common_constants[raw.arg])],  # type: ignore[attr-defined]
}
