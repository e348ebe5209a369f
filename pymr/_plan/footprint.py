"""A quick record of all that a function can reach, made without importing anything.

It errs toward saying that something may have happened. `_guard` is thorough, but takes longer to
import than a small job takes to run.
"""

import array
import dis
import functools
import gc
import operator
import types
from collections import defaultdict, deque
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from pymr._columns.rows import RowColumn
from pymr._io.chunks import Chunk
from pymr._native import pool

# Past these it gives up, after a few milliseconds.
_MOST_OBJECTS = 4000
_MOST_VALUES = 200_000
_BYTES_IN_A_VALUE = 128
# What a byte of code counts for, and one of code that has to be searched for its handlers.
_CODE_BYTE, _HANDLING_BYTE = 4, 30

ATOMS = frozenset({int, float, bool, complex, str, bytes, range, type(None)})
# The collector sees all that these hold.
_TRANSPARENT = ATOMS | {
    *(object, list, tuple, dict, set, frozenset, deque, defaultdict, slice, functools.partial),
    *(property, staticmethod, classmethod, types.CellType, types.MethodType, types.SimpleNamespace),
}
_BUFFERS = (np.ndarray, bytearray, array.array, memoryview)
_INERT = (np.number, np.bool_, types.MemberDescriptorType, types.GetSetDescriptorType)
_HARMLESS_MODULES = {
    *("builtins", "math", "cmath", "itertools", "collections", "functools", "numpy"),
    *("_operator", "_functools", "_heapq", "_bisect"),
}
# `pd.isna` and its like keep no state, but their code leads to most of pandas.
_STATELESS_MODULES = ("pandas.core.dtypes.missing",)
_RANDOM_MODULES = ("_random", "numpy.random")
# The names that lead out of those modules, or to what no name shows.
_DOORS = frozenset({
    "print", "open", "input", "eval", "exec", "breakpoint", "getattr", "setattr", "delattr",
    "globals", "vars", "__import__", "__globals__", "__builtins__", "__dict__", "__subclasses__",
    "tofile", "fromfile", "dump", "ctypes", "base", "obj", "gi_frame", "tb_frame", "__del__",
})  # fmt: skip
# A class's machinery, which compiled code never calls.
_CLERICAL = frozenset({
    "__module__", "__annotations__", "__annotate_func__", "__dataclass_fields__",
    "__dataclass_params__", "__repr__", "__replace__", "__getstate__", "__setstate__",
})  # fmt: skip
_IMMUTABLE_TYPE = 1 << 8


class _Code(NamedTuple):
    """Of a function, with those that are defined in it."""

    names: frozenset[str]
    has_loops: bool
    has_doors: bool
    catches_everything: bool


@functools.lru_cache(maxsize=1024)
def _read(code: CodeType) -> _Code:
    inner = [_read(each) for each in code.co_consts if type(each) is CodeType]
    opnames = " ".join(dis.opname[op] for op in set(code.co_code[::2]))
    return _Code(
        frozenset(code.co_names).union(*(each.names for each in inner)),
        "BACKWARD" in opnames or bool(inner),
        "IMPORT" in opnames
        or not _DOORS.isdisjoint(code.co_names)
        or any(each.has_doors for each in inner),
        ("PUSH_EXC_INFO" in opnames and _catches_everything(code))
        or any(each.catches_everything for each in inner),
    )


def _catches_everything(code: CodeType) -> bool:
    """Whether it has a `finally`, a `with`, or an `except` that is not for named errors."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    clauses = [step.offset + 1 for step in steps if step.opname == "PUSH_EXC_INFO"]
    for index, step in enumerate(steps):
        if step.opname == "CHECK_EXC_MATCH":
            clauses.append(steps[index + 1].argval)
    for start in clauses:
        body = [step.opname for step in steps if step.offset >= start]
        test = next(name for name in body if not name.startswith(("LOAD_", "BUILD_TUPLE")))
        if test not in ("CHECK_EXC_MATCH", "RERAISE"):
            return True
    return "BaseException" in code.co_names


def has_loops(code: CodeType) -> bool:
    return _read(code).has_loops


def is_immutable(item: Any) -> bool:
    return type(item) in ATOMS or (type(item) is tuple and all(map(is_immutable, item)))


def _is_a_generator(kind: type) -> bool:
    if not any(str(base.__module__).startswith(_RANDOM_MODULES) for base in kind.__mro__):
        return False
    from pymr._guard.generators import is_generator_type

    return is_generator_type(kind)


class Footprint:
    def __init__(self, *roots: object) -> None:
        # Whether it holds everything, short of what C code keeps to itself.
        self.is_complete = True
        # Whether, besides, the function has no way to do anything that it would not show.
        self.is_closed = True
        # A handler that could catch the abandonment of an item ends the walk.
        self.may_loop = self.catches_everything = False
        # Of random numbers. A draw does not show as a change.
        self.generators: list[Any] = []
        self._roots = roots
        self._values: list[object] = []
        self._measures: list[object] = []
        self._values_left = _MOST_VALUES
        self._pending = list(roots)
        self._seen: set[int] = set()
        self._names: set[str] = set()
        self._functions = 0
        # Of modules and classes, with the names that have been followed in each.
        self._namespaces: list[tuple[Any, set[str]]] = []
        self._walk()

    @classmethod
    def of_first_item(cls, f: object, chunk: Chunk) -> "Footprint":
        """A row that is made afresh for each call counts only for what it holds."""
        roots, kinds = [f], []
        for column, items in zip(chunk.columns, chunk.first(1).iterators(), strict=True):
            if isinstance(column, RowColumn):
                roots += column[chunk.start : chunk.start + 1].lasting_objects()
                kinds.append(column.store.header.kind)
            else:
                roots.append(next(items))
        footprint = cls(*roots)
        footprint.is_closed &= _TRANSPARENT.issuperset(kinds)
        return footprint

    def is_unchanged(self) -> bool:
        if not self.is_complete:
            return False
        now = Footprint(*self._roots)
        is_alike = now.is_complete and now._measures == self._measures
        return is_alike and all(map(operator.is_, now._values, self._values))

    def _walk(self) -> None:
        while self._pending:
            target = self._pending.pop()
            self._functions += type(target) is FunctionType
            if id(target) not in self._seen:
                self._seen.add(id(target))
                self._visit(target)
            if self._values_left < 0 or len(self._seen) > _MOST_OBJECTS or self.catches_everything:
                self.is_complete = self.is_closed = False
                self._pending, self._values = [], []
            elif not self._pending:
                self._follow_names()
        # One function that reaches another may recurse.
        self.may_loop |= self._functions > 1 or not self.is_complete

    def _follow_names(self) -> None:
        for namespace, followed in self._namespaces:
            names = sorted(self._names - followed)
            followed.update(names)
            self._hold([namespace[name] for name in names if name in namespace])

    def _hold(self, values: list[Any]) -> None:
        self._values += values
        self._measures.append(len(values))
        self._values_left -= len(values)
        if not ATOMS.issuperset(map(type, values)):
            self._pending += [value for value in values if type(value) not in ATOMS]

    def _visit(self, target: Any) -> None:
        kind = type(target)
        if kind is FunctionType:
            self._visit_function(target)
        elif kind is ModuleType:
            self._namespaces.append((vars(target), set()))
            self.is_closed &= "__getattr__" not in vars(target) or target is np
        elif kind is BuiltinFunctionType:
            owner = target.__self__
            is_harmless = type(owner) is ModuleType and owner.__name__ in _HARMLESS_MODULES
            self.is_closed &= is_harmless and target.__name__ not in _DOORS
            self._hold([] if type(owner) is ModuleType else [owner])
        elif kind is np.ufunc:
            self.is_closed &= vars(np).get(target.__name__) is target
        elif issubclass(kind, type):
            self._visit_class(target)
        elif kind in _BUFFERS:
            self._visit_buffer(target)
        elif not issubclass(kind, _INERT) and kind.__name__ != "_tuplegetter":
            self._visit_instance(target)

    def _visit_function(self, function: FunctionType) -> None:
        if function.__globals__.get("__name__") in _STATELESS_MODULES:
            self.is_closed = False
            self._functions -= 1
            return
        weight = _HANDLING_BYTE if function.__code__.co_exceptiontable else _CODE_BYTE
        self._values_left -= weight * len(function.__code__.co_code)
        if self._values_left < 0:
            return
        code = _read(function.__code__)
        self.may_loop |= code.has_loops
        self.is_closed &= not code.has_doors
        self.catches_everything |= code.catches_everything
        self._names |= code.names
        self._values.append(function.__code__)
        for outside in (function.__globals__, function.__builtins__):  # type: ignore[attr-defined,unused-ignore]
            self._hold([outside[name] for name in code.names if name in outside])
        self._hold([function.__defaults__, function.__kwdefaults__, function.__closure__])
        self._hold([*vars(function).values()])

    def _visit_class(self, kind: type) -> None:
        if kind.__flags__ & _IMMUTABLE_TYPE:
            self.is_closed &= kind.__module__ in _HARMLESS_MODULES
            return
        members = vars(kind)
        special = [name for name in members if name[:2] == "__" and name not in _CLERICAL]
        self.is_closed &= "__del__" not in members
        self._hold([members[name] for name in special if name != "__new__"])
        # A dataclass's and a named tuple's are generated, and so are known to be harmless.
        if "_fields" not in members:
            self._hold([members.get("__new__")])
        if "__dataclass_fields__" not in members and "_fields" not in members:
            self._hold([members.get("__repr__")])
        self._hold([*kind.__bases__, type(kind)])
        self._namespaces.append((members, set()))

    def _visit_buffer(self, target: Any) -> None:
        values = np.asarray(target) if type(target) is not np.ndarray else target
        self._measures.append((values.shape, values.dtype))
        self._values_left -= values.nbytes // _BYTES_IN_A_VALUE * values.flags.writeable
        if values.dtype.kind not in "biufc":
            self._values_left = -1
        elif values.flags.writeable and self._values_left >= 0:
            self._measures.append(pool.checksum(np.ascontiguousarray(values)))

    def _visit_instance(self, target: Any) -> None:
        kind = type(target)
        native = (b for b in kind.__mro__ if b.__flags__ & _IMMUTABLE_TYPE)
        if kind not in _TRANSPARENT:
            if _is_a_generator(kind):
                self.generators.append(target)
                self.is_closed = False
            if not _TRANSPARENT.issuperset(native):
                self.is_closed = False
                self._values_left = -1 if issubclass(kind, _BUFFERS) else self._values_left
                return
            if kind.__dictoffset__:
                # Python makes the dict when it is first asked for, which would look like a change.
                object.__getattribute__(target, "__dict__")
        elif kind in (list, tuple, dict, set, frozenset) and len(target) > self._values_left:
            self._values_left = -1
            return
        self._hold(gc.get_referents(target))
        if issubclass(kind, dict):
            self._hold([*dict.keys(target)])
