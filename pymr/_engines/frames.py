"""A traceback as plain data, and stand-in frames that debuggers and IPython can read."""

import functools
import inspect
import itertools
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, TracebackType
from typing import Any, NamedTuple

import numpy as np

# How much of a local variable travels.
_MOST_CHARACTERS = 200
_MOST_BITS = 512
_MOST_ITEMS = 20
_MOST_LEVELS = 2

_NUMPY_NUMBERS = {np.dtype(code).type for code in "?efdFD" + np.typecodes["AllInteger"]}
_ALWAYS_SMALL = frozenset({type(None), bool, float, complex, *_NUMPY_NUMBERS})
_CONTAINERS = frozenset({list, tuple, set, frozenset, dict})

# The form of a line table's entry that has every field: see Objects/locations.md in CPython.
_LONG_ENTRY = 0x80 | 14 << 3


class Site(NamedTuple):
    """Where a frame had got to."""

    filename: str
    name: str
    qualname: str
    first_line: int
    parameters: tuple[str, ...]
    line: int
    end_line: int
    column: int | None
    end_column: int | None


# A site's fields, the name of its module, and its local variables.
Frame = tuple[tuple[Any, ...], str | None, dict[str, Any]]


class Omitted:
    """Stands for a local variable that was too large, or not plain enough, to travel."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __repr__(self) -> str:
        return f"<{self._kind} left in the worker>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _omitted, (self._kind,)


@functools.lru_cache(maxsize=256)
def _omitted(kind: str) -> Omitted:
    return Omitted(kind)


def describe(trace: TracebackType | None) -> list[Frame]:
    frames = []
    while trace is not None:
        frame = trace.tb_frame
        # The locals of a module or a class body are its whole namespace.
        variables = frame.f_locals if frame.f_code.co_flags & inspect.CO_OPTIMIZED else {}
        shown = {name: _shown(value, _MOST_LEVELS) for name, value in list(variables.items())}
        module = frame.f_globals.get("__name__")
        frames.append((_site(trace, shown), module if type(module) is str else None, shown))
        trace = trace.tb_next
    return frames


def _site(trace: TracebackType, variables: dict[str, Any]) -> tuple[Any, ...]:
    code = trace.tb_frame.f_code
    line = max(trace.tb_lineno or 0, 0) or code.co_firstlineno
    positions = itertools.islice(code.co_positions(), max(trace.tb_lasti, 0) // 2, None)
    start, end, column, end_column = next(positions, (None,) * 4)
    # Template engines forge tracebacks, whose lines are not those of their instructions.
    if start != line or end is None or end < line:
        end, column, end_column = line, None, None
    declared = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    parameters = tuple(name for name in declared if name in variables)
    names = code.co_filename, code.co_name, code.co_qualname
    return *names, code.co_firstlineno, parameters, line, end, column, end_column


def _shown(value: Any, levels: int) -> Any:
    """A copy of a small plain value. Types must match exactly, so that no user code runs."""
    kind = type(value)
    if kind is Omitted or (type(kind) is type and kind in _ALWAYS_SMALL):
        return value
    if kind is int and value.bit_length() <= _MOST_BITS:
        return value
    if (kind is str or kind is bytes) and len(value) <= _MOST_CHARACTERS:
        return value
    if type(kind) is type and kind in _CONTAINERS and levels and len(value) <= _MOST_ITEMS:
        parts = [_shown(each, levels - 1) for each in tuple(value)]
        if kind is dict:
            values = [_shown(each, levels - 1) for each in tuple(value.values())]
            parts = list(zip(parts, values, strict=False))
        # Placeholders of one type are equal, so in a set or as keys they would hide entries.
        if len(copy := kind(parts)) == len(value):
            return copy
    return _omitted(kind.__name__)


def rebuild(frames: list[Frame]) -> TracebackType | None:
    trace = None
    for fields, module, variables in reversed(frames):
        site = Site(*fields)
        function = FunctionType(_code_at(site), _globals_of(module))
        frame = function(*(variables[name] for name in site.parameters)).gi_frame
        frame.f_locals.update(variables)
        trace = TracebackType(trace, frame, 0, site.line)
    return trace


def _globals_of(name: str | None) -> dict[str, Any]:
    namespace = getattr(sys.modules.get(name or ""), "__dict__", None)
    return namespace if type(namespace) is dict else {"__name__": name or "<unknown>"}


def _stand_in() -> Iterator[None]:
    """A generator, because one that has not started is a frame with no caller to keep alive."""
    yield


@functools.lru_cache(maxsize=1024)
def _code_at(site: Site) -> CodeType:
    code = _stand_in.__code__
    return code.replace(
        co_filename=site.filename,
        co_name=site.name,
        co_qualname=site.qualname,
        co_firstlineno=site.first_line,
        co_varnames=site.parameters,
        co_argcount=len(site.parameters),
        co_nlocals=len(site.parameters),
        co_linetable=_line_table(site, len(code.co_code) // 2),
    )


def _line_table(site: Site, instructions: int) -> bytes:
    """Puts every instruction at the site. Each entry's line is relative to the one before."""
    columns = [0 if column is None else column + 1 for column in (site.column, site.end_column)]
    extent = b"".join(map(_varint, [site.end_line - site.line, *columns]))
    steps = [site.line - site.first_line] + [0] * (instructions - 1)
    return b"".join(
        bytes([_LONG_ENTRY]) + _varint(abs(step) << 1 | (step < 0)) + extent for step in steps
    )


def _varint(number: int) -> bytes:
    low, rest = number & 63, number >> 6
    return bytes([low | 64]) + _varint(rest) if rest else bytes([low])
