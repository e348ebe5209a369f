"""dict, and the subclasses that `collections` has."""

import itertools
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable
from typing import Any

from pymr._compiler.ir.nodes import Kind, Node, RuntimeFunction, constant
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.examples import distinct
from pymr._compiler.symbolic.heap import Heap, stand_in
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import copies, methods, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Raised,
    Shape,
    Tuple,
    UnsupportedError,
    Value,
    constant_text,
    is_kind,
    value_class,
)
from pymr._compiler.types import tables
from pymr._compiler.types.iterators import NOTHING
from pymr._compiler.types.protocols import same, shared, throw
from pymr._compiler.types.tables import Entries, Table, discard, merge
from pymr._compiler.types.unpacking import as_tuple, is_indexable

KINDS = (dict, defaultdict, Counter, OrderedDict)
_END = RuntimeFunction("pymr_table_end")
_COMPACT = RuntimeFunction("pymr_table_compact")
_ROTATE = RuntimeFunction("pymr_table_rotate")


@value_class
class Dict(Table):
    header: Node
    kind: type = dict
    factory: Value = NONE

    def shape(self) -> Shape:
        if isinstance(self.factory, Known):
            return super().shape()
        return Value.shape(self)

    def attribute(self, path: Path, name: str) -> Value | None:
        is_factory = self.kind is defaultdict and name == "default_factory"
        return self.factory if is_factory else super().attribute(path, name)

    def entries(self, path: Path, part: str, direction: int = 1) -> Entries:
        # Python's own is linked, so a loop over it takes no time for keys that are gone.
        if self.kind is OrderedDict:
            path.run(_COMPACT, self.header)
        return super().entries(path, part, direction)

    def put(self, path: Path, key: Value, value: Value) -> None:
        value = path.translation.heap.storable(path, value)
        address = self.holder.address(path, self.add(path, key), "values")
        self.holder.slot("values").write(path, address, value, constant_text(key))


def _holder(heap: Heap, kind: type, factory: Value) -> Any:
    holder = heap.holder("DICT", kind, "keys", "values")
    if kind is defaultdict and isinstance(factory, Known):
        holder.factory = factory
    return holder


def make(
    path: Path, pairs: Iterable[tuple[Value, Value]] = (), kind: type = dict, factory: Value = NONE
) -> Dict:
    heap = path.translation.heap
    made = Dict(heap.new(path, _holder(heap, kind, factory)), kind, factory)
    for key, value in pairs:
        made.put(path, key, value)
    return made


def _values_by_label(heap: Heap, examples: list[Any]) -> list[tuple[str | None, list[Any]]]:
    """Dicts that are records have a type of value for each key."""
    keys = itertools.chain.from_iterable(examples)
    if max(map(len, examples)) <= fetching.MOST_KEYS and {str}.issuperset(map(type, keys)):
        labels = dict.fromkeys(itertools.chain.from_iterable(examples))
        if len(labels) <= fetching.MOST_KEYS:
            return [(key, [each[key] for each in examples if key in each]) for key in labels]
    return [(None, heap.reading.members(examples, dict.values))]


@copies(dict)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    if kind not in KINDS:
        return []
    factory = heap.values_like([examples[0].default_factory])[0] if kind is defaultdict else NONE
    if not isinstance(factory, Known):
        return []
    holder = _holder(heap, kind, factory)
    holder.mark("copied")
    holder.slot("keys").expect(lambda: [(None, heap.reading.members(examples))])
    holder.slot("values").expect(lambda: _values_by_label(heap, distinct(examples)))
    # An entry is there only if its key is.
    holder.slot("keys").mark("needed", "compared")
    return [Dict(stand_in(holder=holder), kind, factory)]


def _both(name: str) -> list[Any]:
    """An OrderedDict has methods of its own, which mean the same."""
    return methods(name, dict, OrderedDict)


rule(*_both("__contains__"))(tables.contains)
rule(*_both("clear"))(tables.clear)


@primitive
def empty(path: Path, kind: Known, factory: Value = NONE, /) -> Value:
    return make(path, (), kind.target, path.translation.heap.storable(path, factory))


@primitive
def empty_like(path: Path, model: Value, /) -> Value:
    table = tables.resolved(path, model)
    return make(path, (), table.kind, table.factory)


def _check_key(path: Path, is_present: Node, key: Value) -> None:
    """Each type of key needs its own copy of the handler, so it is kept only if it may be read."""
    if path.may_catch and any("args" in frame.listing.code.co_names for frame in path.frames):
        path.note_branch()
        path.when(path.negate(is_present), Path.throw, Raised(KeyError, Tuple((key,))))
    else:
        path.check(is_present, KeyError)


def _built_in_value(path: Path, table: Value, key: Value) -> bool:
    """Gives the value, if a captured dict's entries can be built into the code."""
    if not isinstance(table, Known) or table.python_type is not dict:
        return False
    find = path.translation.recorder.find
    if (text := constant_text(key)) is not None:
        path.give(value := find(table, fetching.fetch_item, text))
        return value is not None
    keys = tables.small_keys(path, table) if is_kind(key, Kind.INT) else None
    if not keys or not {int, float}.issuperset(map(type, (*keys, *table.target.values()))):
        return False
    assert isinstance(key, Number)
    position = constant(-1)
    for index, each in enumerate(keys):
        position = path.select(path.emit("==", key.node, constant(int(each))), index, position)
    _check_key(path, path.emit(">=", position, 0), key)
    path.choose(
        position, [find(table, fetching.fetch_item, each) or NONE for each in keys], Path.give
    )
    return True


@rule(dict.__getitem__)
def _getitem(path: Path, container: Value, key: Value, /) -> None:
    if _built_in_value(path, container, key):
        return
    table, key = tables.searched(path, container, key), key.shared(path)
    entry, is_present = table.find(path, key)
    if table.kind in (defaultdict, Counter):
        path.either(path.negate(is_present), Path.call_method, table, "__missing__", key)
    else:
        _check_key(path, is_present, key)
    table.read(path, entry, "values", Path.give, key)


@rule(dict.get)
def _get(path: Path, container: Value, key: Value, default: Value = NONE, /) -> Value | None:
    if (
        (text := constant_text(key)) is not None
        and isinstance(container, Known)
        and container.python_type is dict
    ):
        return path.translation.recorder.find(container, fetching.fetch_item, text) or default
    table = tables.searched(path, container, key)
    entry, is_present = table.find(path, key)
    path.either(path.negate(is_present), Path.give, default)
    table.read(path, entry, "values", Path.give, key)
    return None


@rule(*_both("__setitem__"))
def _setitem(path: Path, container: Value, key: Value, value: Value, /) -> Value:
    tables.own(path, container).put(path, key, value)
    return NONE


@replaces(*_both("__delitem__"))
def _delitem(table: Any, key: Any, /) -> None:
    if not discard(table, key):
        throw(KeyError)


@rule(*_both("pop"))
def _pop(path: Path, container: Value, key: Value, default: Value | None = None, /) -> None:
    table = tables.own(path, container)
    entry, is_present = table.find(path, key)
    if default is None:
        _check_key(path, is_present, key)
    else:
        path.either(path.negate(is_present), Path.give, default)
    path.run(tables.REMOVE, table.header, entry)
    table.read(path, entry, "values", Path.give, key)


@rule(dict.popitem)
def _popitem(path: Path, container: Value, /) -> None:
    pop_end(path, container, Number(constant(True)))


@rule(OrderedDict.popitem)
@primitive
def pop_end(path: Path, container: Value, /, last: Value = Number(constant(True))) -> None:  # noqa: B008
    table = tables.own(path, container)
    if not is_kind(last, Kind.BOOL):
        raise UnsupportedError("calls `popitem` with this argument")
    path.check(path.emit("!=", table.length(path), 0), KeyError)
    entry = path.run(_END, table.header, path.emit("to_int", *last.nodes()))
    path.run(tables.REMOVE, table.header, entry)
    table.read(path, entry, "items", Path.give)


@primitive
def pop_entry(path: Path, container: Value, key: Value, /) -> None:
    """The key as it was first spelled, and its value."""
    table = tables.own(path, container)
    entry, is_present = table.find(path, key)
    path.check(is_present, KeyError)
    path.run(tables.REMOVE, table.header, entry)
    table.read(path, entry, "items", Path.give)


@replaces(OrderedDict.move_to_end)
def _move_to_end(table: Any, /, key: Any, last: Any = True) -> None:
    key, value = pop_entry(table, key)
    table[key] = value
    if not last:
        _rotate(table)


@primitive
def _rotate(path: Path, container: Value, /) -> Value:
    path.run(_ROTATE, tables.own(path, container).header)
    return NONE


@replaces(*_both("setdefault"))
def _setdefault(table: Any, key: Any, default: Any = None, /) -> Any:
    found = table.get(key, NOTHING)
    if found is not NOTHING:
        return found
    table[key] = default = shared(default)
    return default


def fill(table: Any, source: Any) -> Any:
    """As `dict.update` does."""
    if source is NOTHING:
        return table
    if type(source) in KINDS:
        merge(table, source)
    elif hasattr(source, "keys"):
        raise TypeError
    else:
        for pair in source:
            key, value = as_tuple(
                pair if is_indexable(pair) else list(pair), (None, None), ValueError
            )
            table[key] = value
    return table


@primitive
def _with_keywords(path: Path, table: Dict, /, **named: Value) -> Value:
    for name, value in named.items():
        tables.own(path, table).put(path, Known(name), value)
    return table


@replaces(*_both("update"))
def _update(table: Any, source: Any = NOTHING, /, **named: Any) -> None:
    _with_keywords(fill(table, source), **named)


@replaces(dict)
def _dict(source: Any = NOTHING, /, **named: Any) -> Any:
    return _with_keywords(fill({}, source), **named)


@replaces(OrderedDict)
def _ordered_dict(source: Any = NOTHING, /, **named: Any) -> Any:
    return _with_keywords(fill(empty(OrderedDict), source), **named)


@replaces(defaultdict)
def _defaultdict(factory: Any = None, source: Any = NOTHING, /, **named: Any) -> Any:
    if factory is not None and not callable(factory):
        raise TypeError
    return _with_keywords(fill(empty(defaultdict, factory), source), **named)


@replaces(defaultdict.__missing__)
def _missing(table: Any, key: Any, /) -> Any:
    factory = table.default_factory
    if factory is None:
        throw(KeyError)
    table[key] = value = shared(factory())
    return value


replaces(dict.copy)(lambda table, /: fill({}, table))
replaces(defaultdict.copy, OrderedDict.copy)(lambda table, /: fill(empty_like(table), table))


@replaces("builtins.dict.fromkeys", "collections.OrderedDict.fromkeys")
def _fromkeys(kind: Any, keys: Any, value: Any = None, /) -> Any:
    table, value = kind(), shared(value)
    for key in keys:
        table[key] = value
    return table


def _joined(result: Any, left: Any, right: Any) -> Any:
    if type(left) not in KINDS or type(right) not in KINDS:
        raise TypeError
    return fill(fill(result, left), right)


replaces(dict.__or__)(lambda a, b, /: _joined({}, a, b))
replaces(defaultdict.__or__, OrderedDict.__or__)(lambda a, b, /: _joined(empty_like(a), a, b))
replaces(defaultdict.__ror__, OrderedDict.__ror__)(lambda b, a, /: _joined(empty_like(b), a, b))
replaces(*_both("__ior__"))(fill)


@replaces(dict.__eq__)
def _eq(left: Any, right: Any, /) -> bool:
    if type(right) not in KINDS:
        raise TypeError
    if len(left) != len(right):
        return False
    for key, value in left.items():
        other = right.get(key, NOTHING)
        if other is NOTHING or not same(value, other):
            return False
    return True


@replaces(OrderedDict.__eq__)
def _eq_in_order(left: Any, right: Any, /) -> bool:
    return _eq(left, right) and (type(right) is not OrderedDict or list(left) == list(right))


replaces(dict.__ne__)(lambda left, right, /: not _eq(left, right))
replaces(OrderedDict.__ne__)(lambda left, right, /: not _eq_in_order(left, right))
