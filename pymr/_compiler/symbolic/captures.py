"""Everything outside its arguments that a compiled function reads.

Each capture is a step from an earlier one, starting at the function itself. Before a kernel is
used again the steps are retraced, and it serves only if each still finds what it was built for.
"""

import enum
from collections.abc import Callable, Hashable
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    ModuleType,
)
from typing import Any, NamedTuple

import numpy as np

from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic.fetching import (
    MISSING,
    MOST_KEYS,
    Elements,
    Literal,
    fetch_identity,
    fetch_in_class,
    fetch_layout,
    fetch_literal,
    fetch_position,
    fetch_short_length,
)
from pymr._compiler.symbolic.rules import DESCRIPTORS, is_built_in, is_cython_function, key_of
from pymr._compiler.symbolic.values import (
    Captured,
    Known,
    Library,
    Number,
    UnsupportedError,
    Value,
    Varying,
    as_number,
    by_value,
    constant_string,
    literal,
)

Fetch = Callable[[Any, Any], object]
Route = tuple[tuple[Fetch, Hashable], ...]

# A longer captured str or bytes is not built into the code.
_LONGEST_CONSTANT = 256

# The class of most of NumPy's functions.
DISPATCHER = type(np._core.multiarray.concatenate)  # type: ignore[attr-defined]

_SINGULAR = (
    DISPATCHER,
    type,
    enum.Enum,
    np.ufunc,
    type(None),
    type(NotImplemented),
    type(...),
    GetSetDescriptorType,
    MemberDescriptorType,
    *DESCRIPTORS,
)


def _fetch_itself(function: object, _: None) -> object:
    return function


def _as_it_is(fact: object) -> object:
    return fact


def is_singular(target: Any) -> bool:
    """Whether compiled code may rely on this very object being the one that it reads."""
    if type(target) is BuiltinFunctionType:
        return issubclass(type(target.__self__), ModuleType | type | None)
    return issubclass(type(target), _SINGULAR) or is_cython_function(type(target))


def _essence(target: Any) -> object:
    """All that compiled code can have assumed about `target`. It keeps no large object alive."""
    kind = type(target)
    if kind is int or kind is bool or kind is str or kind is bytes:
        return kind, target
    if kind is FunctionType:
        return kind, target.__code__
    if kind is float or kind is complex or kind is range or issubclass(kind, np.number | np.bool_):
        return kind, repr(target)
    if kind is Elements:
        return target.form
    if kind is BuiltinFunctionType:
        return kind, key_of(target), target.__name__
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

    A captured number or short text is compiled in as a constant, unless `history` shows that it had
    another value before. Then it becomes a variable, so that a parameter sweep compiles only twice.
    """

    def __init__(self, function: object, history: dict[Route, object]) -> None:
        self.captures = [Capture(0, _fetch_itself, None, _essence, _essence(function))]
        self.captured = [function]
        self.root = Captured(function, 0)
        self._history = history
        self._routes: list[Route] = [()]
        self._values: dict[Route, Value] = {}
        # Recursion reaches one object by endless routes. All but the first are its twins.
        self._firsts: dict[int, Captured] = {id(function): self.root}
        self._pinned: dict[int, Captured] = {}
        self._in_classes: dict[tuple[type, str], Value | None] = {}
        self._facts: dict[Route, Any] = {}

    def read(self, owner: Known, fetch: Fetch, key: Hashable, what: str) -> Value:
        value = self.find(owner, fetch, key)
        if value is None:
            raise UnsupportedError(f"needs {what}, which compiled code cannot read")
        return value

    def find(self, owner: Known, fetch: Fetch, key: Hashable) -> Value | None:
        if type(owner) is Library or (type(owner.target) is type and is_built_in(owner.target)):
            target = fetch(owner.target, key)
            value = by_value(target) or (Known if is_singular(target) else Library)(target)
        else:
            parent = self.pinned(owner).place
            route = (*self._routes[parent], (fetch, key))
            if route not in self._values:
                self._values[route] = self._record(parent, route, fetch(owner.target, key))
            value = self._values[route]
        return None if isinstance(value, Known) and value.target is MISSING else value

    def fact(self, owner: Known, fetch: Fetch, key: Hashable = None) -> Any:
        """A plain result that the code is built on, and that must stay equal."""
        parent = self.pinned(owner).place
        route = (*self._routes[parent], (fetch, key))
        if route not in self._facts:
            self._facts[route] = fetch(owner.target, key)
            self._add(parent, route, self._facts[route], _as_it_is)
        return self._facts[route]

    def fixed_string(self, value: Value) -> str | bytes | None:
        """A str or bytes that the code must be built for, such as a name, if that is possible."""
        if type(value) is Varying:
            return self.itself(value)  # type: ignore[no-any-return]
        return constant_string(value)

    def itself(self, value: Known) -> Any:
        """An immutable object that the code is built on, and that must stay equal."""
        return self.fact(value, _fetch_itself)

    def fixed_number(self, variable: Node) -> Any:
        """The same for a captured number that had become a variable."""
        return self.fact(Captured(self.captured[variable.detail], variable.detail), _fetch_itself)

    def items_of(self, items: Known) -> tuple[Value, ...] | None:
        """Those of a short tuple or list, with a capture for each."""
        if type(items) is not Captured:
            return tuple(map(literal, items.target)) if len(items.target) <= MOST_KEYS else None
        count = self.fact(items, fetch_short_length)
        if count is None:
            return None
        return tuple(self.read(items, fetch_position, index, "an item") for index in range(count))

    def in_class(self, kind: type, name: str) -> Value | None:
        if (kind, name) not in self._in_classes:
            self._in_classes[kind, name] = self.find(Known(kind), fetch_in_class, name)
        return self._in_classes[kind, name]

    def pinned(self, value: Known) -> Captured:
        """`value` with a place, from which what can change in it is read for each job."""
        if isinstance(value, Captured):
            return value
        if id(value.target) not in self._pinned:
            route = ((fetch_literal, Literal(value.target)),)
            place = self._add(0, route, value.target, _essence)
            self._pinned[id(value.target)] = Captured(value.target, place)
        return self._pinned[id(value.target)]

    def objects_read(self) -> list[object]:
        """Without the function itself, its literals and the facts."""
        pairs = zip(self.captures[1:], self.captured[1:], strict=True)
        return [
            x for c, x in pairs if c.summarize is not _as_it_is and c.fetch is not fetch_literal
        ]

    def let_go(self) -> None:
        """A translation waits for the collector, and a view that it held would pin a buffer."""
        self._values.clear()
        self._firsts.clear()
        self.captured = []

    def _add(self, parent: int, route: Route, target: object, summarize: Any) -> int:
        self.captures.append(Capture(parent, *route[-1], summarize, summarize(target)))
        self.captured.append(target)
        self._routes.append(route)
        return len(self.captures) - 1

    def _record(self, parent: int, route: Route, target: object) -> Value:
        if (type(target) is str or type(target) is bytes) and (
            len(target) > _LONGEST_CONSTANT or self._has_varied(route, target)
        ):
            return Varying(target, self._add(parent, route, target, type))
        fixed = as_number(target)
        varies = fixed is not None and self._has_varied(route, target)
        place = self._add(parent, route, target, _machine_type if varies else _essence)
        if fixed and varies:
            return Number(Node("variable", fixed.node.kind, detail=place), fixed.numpy_type)
        if value := by_value(target):
            return value
        if is_singular(target) or target is MISSING:
            return Known(target)
        first = self._firsts.setdefault(id(target), Captured(target, place))
        if first.place != place and type(target) not in (str, bytes, int):
            self.captures[place] = self.captures[place]._replace(twin=first.place)
        return first

    def _has_varied(self, route: Route, target: object) -> bool:
        if route[-1][0] in (fetch_layout, fetch_identity):
            return True
        if self._history.setdefault(route, _essence(target)) == _essence(target):
            return False
        self._history[route] = None
        return True
