"""set and frozenset.

Where a program could see a set's order, the runtime keeps CPython's. That order depends on how the
set was built, so each operation here adds the same keys, in the same way, as CPython's does.
"""

import sys
from typing import Any

from pymr._compiler.ir.nodes import Node, RuntimeFunction
from pymr._compiler.symbolic.heap import Heap, stand_in
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import (
    copies,
    methods,
    primitive,
    replaces,
    replaces_starred,
    rule,
)
from pymr._compiler.symbolic.values import NONE, Known, Number, Value, number, value_class
from pymr._compiler.types import tables
from pymr._compiler.types.protocols import same_object, throw
from pymr._compiler.types.tables import Table, discard, merge
from pymr._native import objects

KINDS = (set, frozenset)
_ISSUBSET_STOPS_EARLY = sys.version_info >= (3, 12)

_POP = RuntimeFunction("pymr_set_pop")
_TIDY = RuntimeFunction("pymr_set_tidy")
_SWAP = RuntimeFunction("pymr_set_swap")
_YES = objects.constant("PYMR_YES")


@value_class
class Set(Table):
    header: Node
    kind: type = set


def make(path: Path, *members: Value, kind: type = set) -> Set:
    heap = path.translation.heap
    made = Set(heap.new(path, heap.holder(kind.__name__.upper(), kind, "keys")), kind)
    for member in members:
        made.add(path, member)
    return made


@copies(*KINDS)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    if kind not in KINDS:
        return []
    holder = heap.holder(kind.__name__.upper(), kind, "keys")
    holder.mark("copied")
    holder.slot("keys").expect(lambda: [(None, heap.reading.members(examples))])
    holder.slot("keys").mark("needed", "compared")
    return [Set(stand_in(holder=holder), kind)]


def _both(name: str) -> list[Any]:
    return methods(name, *KINDS)


rule(set.clear)(tables.clear)
rule(*_both("__contains__"))(tables.contains)


@rule(*_both("__iter__"))
def _iter(path: Path, members: Value, /) -> Value:
    table = tables.resolved(path, members)
    table.keys.mark("ordered")
    return table.entries(path, "keys")  # type: ignore[no-any-return]


@primitive
def in_any_order(path: Path, iterable: Value, /) -> Value:
    """For a loop whose outcome does not depend on a set's order."""
    if iterable.python_type not in KINDS:
        return iterable
    return tables.resolved(path, iterable).entries(path, "keys")  # type: ignore[no-any-return]


@primitive
def _empty(path: Path, kind: Known, /) -> Value:
    return make(path, kind=kind.target)


@rule(set.add)
@primitive
def _add(path: Path, members: Value, key: Value, /) -> Value:
    tables.own(path, members).add(path, key)
    return NONE


@rule(set.pop)
def _pop(path: Path, members: Value, /) -> None:
    table = tables.own(path, members)
    table.keys.mark("ordered")
    path.check(path.emit("!=", table.length(path), 0), KeyError)
    entry = path.run(_POP, table.header)
    path.run(tables.REMOVE, table.header, entry)
    table.read(path, entry, "keys", Path.give)


@primitive
def _tidy(path: Path, members: Value, /) -> Value:
    path.run(_TIDY, tables.own(path, members).header)
    return NONE


@primitive
def swap(path: Path, members: Value, other: Set, /) -> Value:
    table = tables.own(path, members)
    table.holder.unite(other.holder)
    path.run(_SWAP, table.header, other.header)
    return NONE


@primitive
def _are_one(path: Path, a: Value, b: Value, /) -> Value:
    if a.python_type is not b.python_type:
        return number(False)
    return Number(same_object(path, tables.resolved(path, a), tables.resolved(path, b)))


# ---- Two tables, which the runtime combines ----


def _run_on(path: Path, function: RuntimeFunction, *operands: Table) -> Node:
    """They come to share one slot for keys, and with it the need to keep an order."""
    for table in operands[1:]:
        operands[0].keys.unite(table.keys)
    path.translation.heap.will_compare(path, operands[0].keys)
    answer = path.run(function, *(table.header for table in operands))
    path.emit("spend", path.emit("add", *(table.length(path) for table in operands[-2:])))
    return answer


@primitive
def _combined(path: Path, function: Known, members: Value, other: Value, /) -> Value:
    operands = tables.resolved(path, members), tables.resolved(path, other)
    result = make(path, kind=members.python_type)
    _run_on(path, RuntimeFunction(function.target), result, *operands)
    return result


@primitive
def _changed(path: Path, function: Known, members: Value, other: Value, /) -> Value:
    operands = tables.own(path, members), tables.resolved(path, other)
    _run_on(path, RuntimeFunction(function.target), *operands)
    return members


@primitive
def _holds(path: Path, function: Known, members: Value, other: Value, /) -> Value:
    operands = tables.resolved(path, members), tables.resolved(path, other)
    answer = _run_on(path, RuntimeFunction(function.target, only_reads=True), *operands)
    return Number(path.emit("==", answer, _YES))


# ---- Methods ----


@replaces(set.discard)
def _discard(members: Any, key: Any, /) -> None:
    discard(members, key)


@replaces(set.remove)
def _remove(members: Any, key: Any, /) -> None:
    if not discard(members, key):
        throw(KeyError)


def filled(members: Any, source: Any) -> Any:
    if type(source) in KINDS or type(source) is dict:
        merge(members, source)
    else:
        for key in source:
            _add(members, key)
    return members


@replaces(set)
def _set(source: Any = (), /) -> Any:
    return filled(_empty(set), source)


@replaces(frozenset)
def _frozenset(source: Any = (), /) -> Any:
    return source if type(source) is frozenset else filled(_empty(frozenset), source)


def _duplicate(members: Any) -> Any:
    return filled(_empty(type(members)), members)


replaces(set.copy)(_duplicate)
replaces(frozenset.copy)(_frozenset)


@replaces(set.update)
def _update(members: Any, /, *sources: Any) -> None:
    for source in sources:
        filled(members, source)


@replaces(*_both("union"))
def union(members: Any, /, *sources: Any) -> Any:
    return _union_of(members, sources)


def _union_of(members: Any, sources: Any) -> Any:
    result = _duplicate(members)
    for source in sources:
        if not _are_one(members, source):
            filled(result, source)
    return result


def common(members: Any, other: Any) -> Any:
    if type(other) in KINDS:
        return _combined("pymr_set_intersection", members, other)
    result = _empty(type(members))
    for key in other:
        if key in members:
            _add(result, key)
            if len(result) >= len(members):
                break
    return result


@replaces(*_both("intersection"))
def _intersection(members: Any, /, *others: Any) -> Any:
    return _intersection_of(members, others)


def _intersection_of(members: Any, others: Any) -> Any:
    for other in others:
        members = common(members, other)
    return members if others else _duplicate(members)


def _for_any_count(combine: Any) -> Any:
    """For `set().union(*sets)` and `set.union(*sets)`."""

    def call(arguments: Any, members: Any = None, /) -> Any:
        others = list(arguments)
        if members is None:
            members = others.pop(0) if others else throw(TypeError)
        if type(members) is not set:
            raise TypeError
        return combine(members, others)

    return call


replaces_starred(set.union)(_for_any_count(_union_of))
replaces_starred(set.intersection)(_for_any_count(_intersection_of))


@replaces(set.intersection_update)
def _intersection_update(members: Any, /, *others: Any) -> None:
    swap(members, _intersection(members, *others))


def without(members: Any, other: Any) -> Any:
    if type(other) in KINDS:
        return _changed("pymr_set_subtract", members, other)
    for key in other:
        discard(members, key)
    _tidy(members)
    return members


@replaces(set.difference_update)
def _difference_update(members: Any, /, *others: Any) -> None:
    for other in others:
        without(members, other)


def difference_of_two(members: Any, other: Any) -> Any:
    if type(other) in KINDS or type(other) is dict:
        return _combined("pymr_set_difference", members, other)
    return without(_duplicate(members), other)


@replaces(*_both("difference"))
def _difference(members: Any, /, *others: Any) -> Any:
    if not others:
        return _duplicate(members)
    result = difference_of_two(members, others[0])
    for other in others[1:]:
        without(result, other)
    return result


@replaces(set.symmetric_difference_update)
def toggle(members: Any, other: Any, /) -> None:
    _changed(
        "pymr_set_toggle",
        members,
        other if type(other) in KINDS or type(other) is dict else set(other),
    )


@replaces(*_both("symmetric_difference"))
def symmetric_difference(members: Any, other: Any, /) -> Any:
    result = filled(_empty(type(members)), other)
    toggle(result, members)
    return result


@replaces(*_both("isdisjoint"))
def _isdisjoint(members: Any, other: Any, /) -> Any:
    return (
        _holds("pymr_set_is_disjoint", members, other)
        if type(other) in KINDS
        else not has_any(members, other)
    )


def has_any(members: Any, keys: Any) -> bool:
    for key in in_any_order(keys):  # noqa: SIM110
        if key in members:
            return True
    return False


@replaces(*_both("issuperset"))
def has_all(members: Any, keys: Any, /) -> Any:
    if type(members) in KINDS and type(keys) in KINDS:
        return _holds("pymr_set_is_subset", keys, members)
    for key in in_any_order(keys):  # noqa: SIM110
        if key not in members:
            return False
    return True


@replaces(*_both("issubset"))
def _issubset(members: Any, other: Any, /) -> bool:
    if type(other) not in KINDS:
        other = common(members, other) if _ISSUBSET_STOPS_EARLY else set(other)
    return len(members) <= len(other) and has_all(other, members)
