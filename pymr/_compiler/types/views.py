"""A dict's keys, values and items, and loops over them."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import methods, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    Collection,
    Value,
    value_class,
)
from pymr._compiler.types import tables
from pymr._compiler.types.dicts import Dict
from pymr._compiler.types.iterators import NOTHING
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

    @property
    def python_type(self) -> type:
        return _VIEWS[self.table.kind is OrderedDict, self.part]

    def length(self, path: Path) -> Node:
        return self.table.length(path)


def _viewing(part: str) -> Callable[[Path, Value], Value]:
    return lambda path, table, /: View(tables.resolved(path, table), part)


def _iterating(direction: int) -> Callable[[Path, Value], Value]:
    def iterate(path: Path, source: Value, /) -> Value:
        view = source if isinstance(source, View) else View(tables.resolved(path, source), "keys")
        return view.table.entries(path, view.part, direction)

    return iterate


for _part in ("keys", "values", "items"):
    rule(*methods(_part, dict, OrderedDict))(_viewing(_part))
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
