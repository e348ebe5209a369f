"""deque: a list that may have a greatest length, and that notices a change during a loop."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from pymr._compiler.ir.nodes import Kind, Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import copies, primitive, replaces, rule
from pymr._compiler.symbolic.values import NONE, Number, Slice, Value, number, unsupported
from pymr._compiler.types import lists
from pymr._compiler.types.lists import List
from pymr._compiler.types.operators import as_int
from pymr._compiler.types.protocols import require, throw
from pymr._compiler.types.sequences import item_at
from pymr._native import objects

_MAXLEN, _CHANGES = (objects.offset("pymr_list", field) for field in ("maxlen", "changes"))

copies(deque)(lists.copied)


def _own(path: Path, value: Value) -> List:
    target = lists.own(path, value)
    target.set_field(path, _CHANGES, path.emit("add", target.field(path, _CHANGES), 1))
    return target


def _excess(path: Path, target: List) -> Node:
    """1 if it is over its greatest length, and 0 if not. No length is over -1."""
    is_over = path.emit(
        "is_below", target.field(path, _MAXLEN), target.length(path), kind=Kind.BOOL
    )
    return path.emit("to_int", is_over)


def _field(offset: int) -> Callable[[Path, Value], Value]:
    def read(path: Path, value: Value, /) -> Value:
        items = value.resolved(path)
        if not isinstance(items, List):
            raise unsupported("a loop", value)
        return Number(items.field(path, offset))

    return read


@primitive
def _limit(path: Path, items: Value, /) -> Value:
    return _field(_MAXLEN)(path, items)


@primitive
def _changes(path: Path, items: Value, /) -> Value:
    return _field(_CHANGES)(path, items)


@primitive
def _empty(path: Path, limit: Value, /) -> Value:
    made = lists.make(path, kind=deque)
    made.set_field(path, _MAXLEN, as_int(path, limit))
    return made


@replaces(deque)
def _deque(iterable: Any = (), maxlen: Any = None) -> Any:
    if maxlen is not None and (type(maxlen) is not int or maxlen < 0):
        raise ValueError
    items = _empty(-1 if maxlen is None else maxlen)
    for item in iterable:
        items.append(item)
    return items


@replaces("collections.deque.maxlen")
def _maxlen(items: Any, /) -> Any:
    return None if _limit(items) < 0 else _limit(items)


@rule(deque.append)
def _append(path: Path, items: Value, item: Value, /) -> Value:
    target = _own(path, items)
    target.append(path, item)
    target.drop_first(path, _excess(path, target))
    return NONE


@rule(deque.appendleft)
def _appendleft(path: Path, items: Value, item: Value, /) -> Value:
    target = _own(path, items)
    lists.insert(path, target, number(0), item)
    target.set_field(
        path, lists.LENGTH, path.emit("sub", target.length(path), _excess(path, target))
    )
    return NONE


rule(deque.pop)(lambda path, items, /: lists.pop(path, _own(path, items)))
rule(deque.popleft)(lambda path, items, /: lists.pop(path, _own(path, items), number(0)))
rule(deque.clear)(lambda path, items, /: lists.clear(path, _own(path, items)))
rule(deque.reverse)(lambda path, items, /: lists.reverse(path, _own(path, items)))


def _position(index: Value) -> Value:
    if isinstance(index, Slice):
        raise unsupported("a deque's index", index)
    return index


rule(deque.__getitem__)(lambda path, items, i, /: lists.getitem(path, items, _position(i)))
rule(deque.__setitem__)(lambda path, items, i, x, /: lists.setitem(path, items, _position(i), x))
rule(deque.__delitem__)(
    lambda path, items, i, /: lists.delitem(path, _own(path, items), _position(i))
)
replaces(deque.remove)(lists.remove)


@primitive
def _insert_at(path: Path, items: Value, index: Value, item: Value, /) -> Value:
    return lists.insert(path, _own(path, items), index, item)


@replaces(deque.insert)
def _insert(items: Any, index: Any, item: Any, /) -> None:
    if len(items) == _limit(items):
        throw(IndexError)
    _insert_at(items, index, item)


def _each(items: Any, positions: range, changes: int) -> Iterator[Any]:
    for index in positions:
        require(_changes(items) == changes)
        yield item_at(items, index)
    require(_changes(items) == changes)


replaces(deque.__iter__)(lambda items, /: _each(items, range(len(items)), _changes(items)))
replaces(deque.__reversed__)(
    lambda items, /: _each(items, range(len(items) - 1, -1, -1), _changes(items))
)
replaces(deque.copy)(lambda items, /: deque(items, items.maxlen))


def _stable(iterable: Any) -> Any:
    """A deque may be extended by itself."""
    return list(iterable) if type(iterable) is deque else iterable


@replaces(deque.extend)
def _extend(items: Any, iterable: Any, /) -> None:
    for item in _stable(iterable):
        items.append(item)


@replaces(deque.__iadd__)
def _iadd(items: Any, iterable: Any, /) -> Any:
    _extend(items, iterable)
    return items


@replaces(deque.extendleft)
def _extendleft(items: Any, iterable: Any, /) -> None:
    for item in _stable(iterable):
        items.appendleft(item)


@replaces(deque.rotate)
def _rotate(items: Any, steps: Any = 1, /) -> None:
    steps = range(steps).stop
    if len(items) < 2:
        return
    steps %= len(items)
    if 2 * steps <= len(items):
        for _ in range(steps):
            items.appendleft(items.pop())
    else:
        for _ in range(len(items) - steps):
            items.append(items.popleft())
    _touch(items)


@primitive
def _touch(path: Path, items: Value, /) -> Value:
    _own(path, items)
    return NONE
