"""Reads CPython bytecode into instructions that are the same for every Python version."""

import dis
import itertools
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, NamedTuple

from pymr._base.versions import VERSION
from pymr._compiler.symbolic.heights import stack_heights
from pymr._compiler.symbolic.unbuilt import has_keyword_slot, unbuilt_displays

Steps = list[tuple[str, Any]]


class Instruction(NamedTuple):
    op: str
    arg: Any
    line: int


class Handler(NamedTuple):
    """Where an exception goes, and how much of the stack stays."""

    target: int
    depth: int
    pushes_position: bool


def read_instructions(code: CodeType) -> tuple[list[Instruction], dict[int, Handler]]:
    """A jump's argument is the index of its target. Also gives each instruction's handler."""
    instructions: list[Instruction] = []
    index_at_offset = {}
    line = code.co_firstlineno
    raws = list(dis.get_instructions(code))
    entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    unbuilt = unbuilt_displays(raws, entries)
    moved = _with_iter_in_the_caller(raws, code) if _SLOTS_UNDER_AN_ITERATOR else {}
    for raw in raws:
        index_at_offset[raw.offset] = len(instructions)
        line = (raw.positions and raw.positions.lineno) or line
        renamed = _AS_DISPLAYS if raw.offset in unbuilt else {}
        steps = moved.get(raw.offset) or normalize(raw, code)
        instructions += (Instruction(renamed.get(op, op), arg, line) for op, arg in steps)
    handlers: dict[int, Handler] = {}
    for entry in entries:
        handler = Handler(index_at_offset[entry.target], entry.depth, entry.lasti)
        stop = index_at_offset.get(entry.end, len(instructions))
        handlers |= dict.fromkeys(range(index_at_offset[entry.start], stop), handler)
    handlers = _without_those_of_with(instructions, handlers)
    instructions = [
        step._replace(arg=index_at_offset[step.arg]) if step.op in JUMPS else step
        for step in instructions
    ]
    if shared := {*code.co_cellvars, *code.co_freevars}:
        instructions = _with_cells_told_apart(instructions, handlers, shared)
    return instructions, handlers


def _with_iter_in_the_caller(raws: list[dis.Instruction], code: CodeType) -> dict[int, Steps]:
    """From 3.15 a generator expression takes its own first iterator, before it is suspended.

    Gives the steps, by offset, that have its caller do so, as in earlier versions.
    """
    moved: dict[int, Steps] = {}
    if code.co_name == _GENERATOR_EXPRESSION:
        # What is first sent lies under the iterator, and serves as its spare slot.
        first = next(raw for raw in raws if raw.opname in ("GET_ITER", "GET_AITER"))
        moved[first.offset] = [("load_const", None)]
    for raw in raws:
        if isinstance(raw.argval, CodeType) and raw.argval.co_name == _GENERATOR_EXPRESSION:
            moved |= {offset: [("get_iter", 0), ("call", 0)] for offset in _calls_of(raw, raws)}
    return moved


def _calls_of(load: dis.Instruction, raws: list[dis.Instruction]) -> list[int]:
    """Of the generator expression whose code that loads. Each branch may have its own."""

    def is_the_call(raw: dis.Instruction, height: int) -> bool:
        return raw.opname == "CALL" and height == 2

    # Any closure is on the stack already.
    heights = stack_heights(raws, [(load.offset, bool(load.argval.co_freevars))], is_the_call)
    return [raw.offset for raw in raws if is_the_call(raw, heights.get(raw.offset, 0))]


def _without_those_of_with(
    steps: list[Instruction], handlers: dict[int, Handler]
) -> dict[int, Handler]:
    """The only manager that compiles, `np.errstate`, is left by being dropped from the stack."""
    of_with = {i - 1 for i, step in enumerate(steps) if step[:2] == _EXIT_WITH_AN_EXCEPTION}

    def next_handler(handler: Handler | None) -> Handler | None:
        while handler and handler.target in of_with:
            tidying = handlers[handler.target]
            handler = handlers.get(tidying.target)
        return handler

    return {index: found for index, each in handlers.items() if (found := next_handler(each))}


def _with_cells_told_apart(
    steps: list[Instruction], handlers: dict[int, Handler], shared: set[str]
) -> list[Instruction]:
    """From 3.12 a comprehension is inlined, and borrows the name of a variable that may be shared.

    Its own gets another name. And from 3.13, loading a cell is spelled like loading a local.
    """
    borrowed = shared & {arg for op, arg, _ in steps if op == "save_local"}
    steps = [
        step._replace(arg=_own_name(steps, handlers, index))
        if step.op in _OF_VARIABLES and step.arg in borrowed
        else step
        for index, step in enumerate(steps)
    ]
    cells = shared | {arg for op, arg, _ in steps if op == "store_cell"}
    return [
        step._replace(op=_ON_A_CELL[step.op])
        if step.op in _ON_A_CELL and step.arg in cells
        else step
        for step in steps
    ]


def _own_name(steps: list[Instruction], handlers: dict[int, Handler], index: int) -> str:
    """A comprehension is known by its handler, which does nothing but restore its variables."""
    name: str = steps[index].arg
    for target in enclosing(handlers, index):
        tidying = itertools.takewhile(lambda step: step.op in _RESTORING, steps[target:])
        if any(step.op == "store_local" and step.arg == name for step in tidying):
            return f"{name}@{target}"
    return name


def enclosing(handlers: dict[int, Handler], index: int) -> Iterator[int]:
    """The handlers that an exception there would reach, the nearest first."""
    while index in handlers:
        index = handlers[index].target
        yield index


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


JUMPS = frozenset({"jump", "jump_if_true", "jump_if_false", "for_iter", "send"})
_OF_VARIABLES = frozenset(
    {"load_local", "store_local", "save_local", "load_cell", "store_cell", "load_closure"}
)
# Nothing need be set aside, or restored, for a variable that has been given another name.
_ON_A_CELL = {"load_local": "load_closure", "save_local": "push_null", "store_local": "pop"}
_RESTORING = frozenset({"swap", "pop", "store_local"})
_AS_DISPLAYS = {
    "build_list": "build_display",
    "build_map": "build_keywords",
    "build_named_map": "build_named_keywords",
}

# What is on the stack, in the iterator's place, at the target of an instruction that found its end.
SLOTS_AT_THE_END = {"for_iter": 0, "send": 1} if VERSION == (3, 11) else {"for_iter": 2, "send": 2}

# Python 3.15 keeps an index beside each iterator. Here that slot is empty, and lies under it.
_SLOTS_UNDER_AN_ITERATOR = int(VERSION >= (3, 15))
_GENERATOR_EXPRESSION = "<genexpr>"

_POP = ("pop", None)
_NULL = ("push_null", None)
_EXIT_WITH_AN_EXCEPTION = ("unsupported", "WITH_EXCEPT_START")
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
    "STORE_GLOBAL": "store_global",
    "LOAD_CLOSURE": "load_closure",
    "LOAD_FAST_AND_CLEAR": "save_local",
    "BUILD_LIST": "build_list",
    "LIST_APPEND": "list_append",
    "BUILD_SLICE": "build_slice",
    "YIELD_VALUE": "yield",
    "COPY": "copy",
    "SWAP": "swap",
    "COMPARE_OP": "compare",
    "IS_OP": "is",
    "JUMP": "jump",
    "JUMP_NO_INTERRUPT": "jump",
    "POP_JUMP_IF_TRUE": "jump_if_true",
    "POP_JUMP_IF_FALSE": "jump_if_false",
    "FOR_ITER": "for_iter",
    "BUILD_TUPLE": "build_tuple",
    "UNPACK_SEQUENCE": "unpack",
    "CALL": "call",
    "RETURN_VALUE": "return",
    "RAISE_VARARGS": "raise",
    "RERAISE": "reraise",
    "PUSH_EXC_INFO": "start_handling",
    "POP_EXCEPT": "stop_handling",
    "CHECK_EXC_MATCH": "match_exception",
    "BUILD_MAP": "build_map",
    "BUILD_CONST_KEY_MAP": "build_named_map",
    "BUILD_SET": "build_set",
    "BUILD_STRING": "build_string",
    "DICT_MERGE": "merge_keywords",
    "MATCH_CLASS": "match_class",
    "MATCH_KEYS": "match_keys",
    "MATCH_MAPPING": "match_mapping",
    "MATCH_SEQUENCE": "match_sequence",
    "IMPORT_NAME": "import",
}

_FIXED: dict[str, Steps] = {
    "POP_TOP": [_POP],
    "GET_ITER": [("get_iter", _SLOTS_UNDER_AN_ITERATOR)],
    "GET_YIELD_FROM_ITER": [("get_iter", 0)],
    "POP_ITER": [_POP] * (1 + _SLOTS_UNDER_AN_ITERATOR),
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
    "DELETE_SUBSCR": [("delete_subscript", None), _POP],
    "GET_LEN": [("copy", 1), ("length", None)],
    "BEFORE_WITH": [("copy", 1), ("use_manager", None), _NULL, ("call", 0)],
    "LOAD_SPECIAL": [("use_manager", None), _NULL],
    "END_SEND": [("swap", 2), _POP] * (1 + _SLOTS_UNDER_AN_ITERATOR),
    "FORMAT_SIMPLE": [("load_const", ""), ("format", None)],
    "FORMAT_WITH_SPEC": [("format", None)],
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


def _load_super_attribute(raw: dis.Instruction) -> Steps:
    """`super`, the class and the instance are on the stack."""
    return [("make_super", None), ("load_attribute", raw.argval)] + [_NULL] * ((raw.arg or 0) & 1)


def _unpack_starred(raw: dis.Instruction) -> Steps:
    after, before = divmod(raw.argval, 256)
    return [("split_starred", (before, after)), ("unpack", before + 1 + after)]


def _convert(raw: dis.Instruction) -> Steps:
    function = (None, str, repr, ascii)[(raw.arg or 0) & 3]
    return [("convert", function)] if function else []


def _format(raw: dis.Instruction) -> Steps:
    """Before 3.13 one instruction converts, and then applies any specification."""
    if (raw.arg or 0) & 4:
        return [("swap", 2), *_convert(raw), ("swap", 2), ("format", None)]
    return _convert(raw) + _FIXED["FORMAT_SIMPLE"]


def _load_common_constant(raw: dis.Instruction) -> Steps:
    """Built-ins such as `all` are loaded only to choose a shortcut, which None turns down."""
    constant = dis._common_constants[raw.arg]  # type: ignore[attr-defined]
    return [("load_const", None if constant in (tuple, list, set, all, any) else constant)]


def _adding(method: str, count: int) -> Callable[[dis.Instruction], Steps]:
    return lambda raw: [("add_to_display", (method, count, raw.arg)), _POP]


def _extend(raw: dis.Instruction) -> Steps:
    """From 3.15 a comprehension may unpack, and then its list lies under its iterators."""
    return [("list_extend", None)] if raw.arg == 1 else _adding("extend", 1)(raw)


def _pair(first: str, second: str) -> Callable[[dis.Instruction], Steps]:
    return lambda raw: [(first, raw.argval[0]), (second, raw.argval[1])]


_EXPANDED: dict[str, Callable[[dis.Instruction], Steps]] = {
    "LOAD_GLOBAL": _load_global,
    "LOAD_ATTR": _load_attribute,
    "LOAD_METHOD": _load_attribute,
    "BINARY_OP": _binary,
    "MAKE_FUNCTION": _make_function,
    "SET_FUNCTION_ATTRIBUTE": lambda raw: [("set_function_attribute", raw.arg)],
    "CALL_FUNCTION_EX": lambda raw: [("call_starred", has_keyword_slot(raw))],
    "LOAD_SUPER_ATTR": _load_super_attribute,
    "STORE_ATTR": lambda raw: [("store_attribute", raw.argval), _POP],
    "IMPORT_FROM": lambda raw: [("copy", 1), ("load_attribute", raw.argval)],
    "CONTAINS_OP": lambda raw: [("contains", None), ("unary", "not" if raw.arg else "bool")],
    "UNPACK_EX": _unpack_starred,
    "FORMAT_VALUE": _format,
    "CONVERT_VALUE": _convert,
    "SEND": lambda raw: [_POP, ("send", raw.argval)],
    "LIST_EXTEND": _extend,
    "SET_ADD": _adding("add", 1),
    "SET_UPDATE": _adding("update", 1),
    "MAP_ADD": _adding("__setitem__", 2),
    "DICT_UPDATE": lambda raw: [("update_map", raw.arg), _POP],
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
    "LOAD_COMMON_CONSTANT": _load_common_constant,
}
