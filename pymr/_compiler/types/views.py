"""A dict's keys, values and items, and loops over them."""

import functools
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import methods, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    Collection,
    Known,
    Tuple,
    Value,
    literal,
    value_class,
)
from pymr._compiler.types import tables
from pymr._compiler.types.dicts import Dict
from pymr._compiler.types.iterators import NOTHING, Unrolled
from pymr._compiler.types.protocols import same

_VIEWS = {
    (kind is OrderedDict, part): type(getattr(kind(), part)())
    for kind in (dict, OrderedDict)
    for part in ("keys", "values", "items")
}
KEYS, ITEMS = _VIEWS[False, "keys"], _VIEWS[False, "items"]


@value_class
class View(Collection):
    table: Dict
    part: str
    # Its members, where a loop over them is to be unrolled.
    members: tuple[Value, ...] | None = None

    @property
    def python_type(self) -> type:
        return _VIEWS[self.table.kind is OrderedDict, self.part]

    def length(self, path: Path) -> Node:
        return self.table.length(path)


def _members(path: Path, table: Value, part: str) -> tuple[Value, ...] | None:
    heap, recorder = path.translation.heap, path.translation.recorder
    if not (heap.unrolls_loops and isinstance(table, Known) and table.python_type is dict):
        return None
    if (names := recorder.fact(table, fetching.fetch_keys)) is None:
        return None
    keys = tuple(map(literal, names))
    if part == "keys":
        return keys
    values = tuple(recorder.read(table, fetching.fetch_item, name, "a value") for name in names)
    return values if part == "values" else tuple(map(Tuple, zip(keys, values, strict=True)))


def _view(part: str, path: Path, table: Value, /) -> View:
    return View(tables.resolved(path, table), part, _members(path, table, part))


def _iterating(direction: int) -> Callable[[Path, Value], Value]:
    def iterate(path: Path, source: Value, /) -> Value:
        view = source if isinstance(source, View) else _view("keys", path, source)
        if view.members is not None:
            return Unrolled(view.members[::direction])
        return view.table.entries(path, view.part, direction)

    return iterate


for _part in ("keys", "values", "items"):
    rule(*methods(_part, dict, OrderedDict))(functools.partial(_view, _part))
rule(*methods("__iter__", dict, OrderedDict, *_VIEWS.values()))(_iterating(1))
rule(*methods("__reversed__", dict, OrderedDict, *_VIEWS.values()))(_iterating(-1))


@primitive
def viewed(path: Path, view: View, /) -> Value:
    return view.table


replaces(KEYS.__contains__)(lambda view, key, /: key in viewed(view))


@replaces(ITEMS.__contains__)
def _has_item(view: Any, pair: Any, /) -> bool:
    if not isinstance(pair, tuple) or len(pair) != 2:
        return False
    found = viewed(view).get(pair[0], NOTHING)
    return found is not NOTHING and same(found, pair[1])
