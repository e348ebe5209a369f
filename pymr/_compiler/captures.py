"""Everything outside its arguments that a compiled function reads.

Each capture is a step from an earlier one, starting at the function itself. Before a kernel is
used again the steps are retraced, and it serves only if each still finds what it was built for.
"""

from collections.abc import Callable, Hashable
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NamedTuple

from pymr._compiler.ir import Kind, Node
from pymr._compiler.values import (
    Known,
    Number,
    UnsupportedError,
    Value,
    is_machine_number,
    literal,
)
from pymr._native import pool

Fetch = Callable[[Any, Any], object]
Route = tuple[tuple[Fetch, Hashable], ...]

MISSING = object()


def fetch_global(function: Any, name: str) -> object:
    if type(function.__globals__) is not dict:
        return MISSING
    found = function.__globals__.get(name, MISSING)
    return function.__builtins__.get(name, MISSING) if found is MISSING else found


def fetch_cell(function: Any, index: int) -> object:
    try:
        return function.__closure__[index].cell_contents
    except ValueError:
        return MISSING


def fetch_default(function: FunctionType, key: int | str) -> object:
    """A positional default, counted from the end, or a keyword-only one by name."""
    if isinstance(key, str):
        return (function.__kwdefaults__ or {}).get(key, MISSING)
    defaults = function.__defaults__ or ()
    return defaults[key] if -key <= len(defaults) else MISSING


def fetch_item(items: tuple[object, ...], index: int) -> object:
    return items[index]


def fetch_attribute(owner: object, name: str) -> object:
    return vars(owner).get(name, MISSING) if type(owner) is ModuleType else MISSING


def fetch_buffer_part(view: memoryview, part: str) -> object:
    if view.ndim != 1 or not view.contiguous:
        return MISSING
    return (
        pool.address(view) if part == "address" else len(view) if part == "length" else view.format
    )


def _fetch_itself(function: object, _: None) -> object:
    return function


def _essence(target: Any) -> object:
    """All that compiled code can have assumed about `target`. It keeps no large object alive."""
    kind = type(target)
    if kind is int or kind is bool or kind is str:
        return kind, target
    if kind is float:
        return kind, target.hex()
    if kind is FunctionType:
        return kind, target.__code__
    if kind is tuple:
        return kind, len(target)
    if kind is type or (kind is BuiltinFunctionType and type(target.__self__) is ModuleType):
        return kind, target
    return kind, target is MISSING


def _machine_type(target: object) -> object:
    return is_machine_number(target) and type(target)


class Capture(NamedTuple):
    parent: int
    fetch: Fetch
    key: Hashable
    summarize: Callable[[Any], object]
    expected: object


def retrace(captures: list[Capture], function: object) -> list[Any] | None:
    """The objects that `captures` lead to now, or None if one is not as it was."""
    found: list[Any] = []
    for parent, fetch, key, summarize, expected in captures:
        target = fetch(found[parent] if found else function, key)
        if summarize(target) != expected:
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

    def read(self, owner: Known, fetch: Fetch, key: Hashable, what: str) -> Value:
        target = fetch(owner.target, key)
        if owner.place is None:
            value = literal(target)
        else:
            route = (*self._routes[owner.place], (fetch, key))
            if route not in self._values:
                self._values[route] = self._record(owner.place, route, target)
            value = self._values[route]
        if target is MISSING:
            raise UnsupportedError(f"needs {what}, which compiled code cannot read")
        return value

    def _record(self, parent: int, route: Route, target: object) -> Value:
        place = len(self.captures)
        varies = is_machine_number(target) and self._has_varied(route, target)
        summarize = _machine_type if varies else _essence
        self.captures.append(Capture(parent, *route[-1], summarize, summarize(target)))
        self.captured.append(target)
        self._routes.append(route)
        if varies:
            return Number(Node("variable", Kind(type(target)), detail=place))
        return literal(target, place)

    def _has_varied(self, route: Route, target: object) -> bool:
        if route[-1][0] is fetch_buffer_part:
            return True
        if self._history.setdefault(route, _essence(target)) == _essence(target):
            return False
        self._history[route] = None
        return True
