"""Everything outside its arguments that a compiled function reads.

Each capture is a step from an earlier one, starting at the function itself. Before a kernel is
used again the steps are retraced, and it serves only if each still finds what it was built for.
"""

import enum
from collections.abc import Callable, Hashable
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic.fetching import (
    MISSING,
    Elements,
    Literal,
    fetch_keys,
    fetch_layout,
    fetch_length,
    fetch_literal,
)
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    UnsupportedError,
    Value,
    as_number,
    literal,
)

Fetch = Callable[[Any, Any], object]
Route = tuple[tuple[Fetch, Hashable], ...]

# What these give is always a constant.
_DECIDE_THE_CODE = (fetch_length, fetch_keys, fetch_literal)


def _fetch_itself(function: object, _: None) -> object:
    return function


def is_singular(target: Any) -> bool:
    """Whether compiled code may rely on this very object being the one that it reads."""
    if type(target) is BuiltinFunctionType:
        return type(target.__self__) is ModuleType
    kinds = type | enum.Enum | np.ufunc | MethodDescriptorType
    return target is None or issubclass(type(target), kinds)


def _essence(target: Any) -> object:
    """All that compiled code can have assumed about `target`. It keeps no large object alive."""
    kind = type(target)
    if kind is int or kind is bool or kind is str:
        return kind, target
    if kind is FunctionType:
        return kind, target.__code__
    if kind is float or kind is complex or kind is range or issubclass(kind, np.number | np.bool_):
        return kind, repr(target)
    if kind is Elements:
        return target.form
    # The object itself is there to keep its id from being reused.
    return (kind, id(target), [target]) if is_singular(target) else (kind, target is MISSING)


def _machine_type(target: object) -> object:
    found = as_number(target)
    return found and (found.node.kind, found.numpy_type)


class Capture(NamedTuple):
    parent: int
    fetch: Fetch
    key: Hashable
    summarize: Callable[[Any], object]
    expected: object
    # An earlier capture that this must be the very same object as.
    twin: int | None = None


def retrace(captures: list[Capture], function: object) -> list[Any] | None:
    """The objects that `captures` lead to now, or None if one is not as it was."""
    found: list[Any] = []
    for parent, fetch, key, summarize, expected, twin in captures:
        target = fetch(found[parent] if found else function, key)
        if summarize(target) != expected or (twin is not None and target is not found[twin]):
            return None
        found.append(target)
    return found


class Recorder:
    """Collects the captures of one translation.

    A captured number is compiled in as a constant, unless `history` shows that it had another
    value before. Then it becomes a variable, so that a parameter sweep compiles only twice.
    """

    def __init__(self, function: object, history: dict[Route, object]) -> None:
        self.captures = [Capture(0, _fetch_itself, None, _essence, _essence(function))]
        self.captured = [function]
        self.root = Known(function, 0)
        self._history = history
        self._routes: list[Route] = [()]
        self._values: dict[Route, Value] = {}
        self._literals: dict[int, Literal] = {}

    def read(self, owner: Known, fetch: Fetch, key: Hashable, what: str) -> Value:
        value = self.find(owner, fetch, key)
        if value is None:
            raise UnsupportedError(f"needs {what}, which compiled code cannot read")
        return value

    def find(self, owner: Known, fetch: Fetch, key: Hashable) -> Value | None:
        if owner.place is None:
            value = literal(fetch(owner.target, key))
        else:
            route = (*self._routes[owner.place], (fetch, key))
            if route not in self._values:
                self._values[route] = self._record(owner.place, route, fetch(owner.target, key))
            value = self._values[route]
        return None if isinstance(value, Known) and value.target is MISSING else value

    def unified(self, later: Known, earlier: Known) -> Known:
        """`earlier`, if both are one object: recursion reaches a function by endless routes."""
        if later.target is not earlier.target or later.place is None or earlier.place is None:
            return later
        first, second = sorted((earlier.place, later.place))
        if first != second:
            if self.captures[second].twin not in (None, first):
                return later
            self.captures[second] = self.captures[second]._replace(twin=first)
        return earlier

    def adopted(self, value: Known) -> Known:
        """`value` with a place, which a literal lacks."""
        if value.place is not None:
            return value
        key = self._literals.setdefault(id(value.target), Literal(value.target))
        adopted = self.read(self.root, fetch_literal, key, "a literal")
        assert isinstance(adopted, Known)
        return adopted

    def _record(self, parent: int, route: Route, target: object) -> Value:
        place = len(self.captures)
        fixed = as_number(target)
        varies = fixed is not None and self._has_varied(route, target)
        summarize = _machine_type if varies else _essence
        self.captures.append(Capture(parent, *route[-1], summarize, summarize(target)))
        self.captured.append(target)
        self._routes.append(route)
        if fixed and varies:
            return Number(Node("variable", fixed.node.kind, detail=place), fixed.numpy_type)
        return literal(target, place)

    def _has_varied(self, route: Route, target: object) -> bool:
        if route[-1][0] is fetch_layout:
            return True
        if any(step[0] in _DECIDE_THE_CODE for step in route):
            return False
        if self._history.setdefault(route, _essence(target)) == _essence(target):
            return False
        self._history[route] = None
        return True
