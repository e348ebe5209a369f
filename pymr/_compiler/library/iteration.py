"""Built-ins that make or consume iterators."""

from collections.abc import Iterator
from typing import Any

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces, replaces_starred, rule
from pymr._compiler.symbolic.values import NONE, Tuple, Value, unsupported
from pymr._compiler.types import sequences
from pymr._compiler.types.iterators import NOTHING, Unrolled, advance, cursor
from pymr._compiler.types.lists import add, blank
from pymr._compiler.types.protocols import give_up, is_in_c, require, shared, throw
from pymr._compiler.types.sequences import item_at
from pymr._compiler.types.unpacking import is_indexable


@replaces(enumerate)
def _enumerate(iterable: Any, start: Any = 0) -> Any:
    return _numbered(cursor(iterable), range(start, 0).start)


def _numbered(iterator: Any, count: int) -> Iterator[Any]:
    for item in iterator:
        yield count, item
        count += 1


@rule(reversed)
def _reversed(path: Path, items: Value, /) -> Value | None:
    kind = items.python_type
    if path.method(kind, "__reversed__"):
        path.call_method(items, "__reversed__")
        return None
    if not all(is_in_c(path.method(kind, name)) for name in ("__len__", "__getitem__")):
        raise unsupported("reversed", items)
    return sequences.backward(path, items)  # type: ignore[no-any-return]


@primitive
def _rows_if_unrolled(path: Path, iterators: Tuple, /) -> Value:
    """An iterator over the rows, if there are equally many of each. Otherwise None."""
    rests = [each.rest for each in iterators.items if isinstance(each, Unrolled)]
    if len(rests) < len(iterators.items) or len(set(map(len, rests))) > 1:
        return NONE
    return Unrolled(tuple(map(Tuple, zip(*rests, strict=True))))


def iterators_of(iterables: Any) -> Any:
    iterators: Any = ()
    for iterable in iterables:
        iterators += (cursor(iterable),)
    return iterators


@replaces(zip)
def _zip(*columns: Any, strict: Any = False) -> Any:
    iterators = iterators_of(columns)
    rows = _rows_if_unrolled(iterators)
    if rows is not None:
        return rows
    if len(columns) == 2 and strict is False:
        return _pairs(iterators[0], iterators[1])
    return _rows(iterators, strict)


def _pairs(first: Any, second: Any) -> Iterator[Any]:
    for a in first:
        stepped = advance(second)
        if stepped is None:
            return
        second, b = stepped
        yield a, b


def _rows(iterators: Any, strict: Any) -> Iterator[Any]:
    while True:
        row: Any = ()
        rests: Any = ()
        for iterator in iterators:
            stepped = advance(iterator)
            if stepped is None:
                if strict and (row or _has_more(iterators[1:])):
                    throw(ValueError)
                return
            rests, row = rests + stepped[:1], row + stepped[1:]
        iterators = rests
        yield row


def _has_more(iterators: Any) -> bool:
    for iterator in iterators:
        for _ in iterator:
            return True
    return False


@replaces_starred(zip)
def _transposed(columns: Any, /, strict: Any = False) -> Any:
    columns = list(columns)
    for column in columns:
        if not is_indexable(column):
            return _rows_by_step([cursor(each) for each in columns], strict)
    return _rows_by_index(columns, strict)


def _rows_by_step(iterators: Any, strict: Any) -> Iterator[Any]:
    while True:
        row = blank(tuple)
        for iterator in iterators:
            for item in iterator:
                add(row, item)
                break
            else:
                if strict and (row or _has_more(iterators[1:])):
                    throw(ValueError)
                return
        yield row


def _rows_by_index(columns: Any, strict: Any) -> Iterator[Any]:
    index = 0
    while columns:
        row = blank(tuple)
        for column in columns:
            if not is_indexable(column):
                give_up()
            require(not strict or len(column) == len(columns[0]))
            if index >= len(column):
                return
            add(row, item_at(column, index))
        yield row
        index += 1


@replaces(map)
def _map(function: Any, iterable: Any, /, *more: Any) -> Any:
    return starred(function, _zip(iterable, *more)) if more else _mapped(function, cursor(iterable))


def _mapped(function: Any, iterator: Any) -> Iterator[Any]:
    for item in iterator:
        yield function(item)


def starred(function: Any, iterator: Any) -> Iterator[Any]:
    for row in iterator:
        yield function(*row)


@replaces(filter)
def _filter(function: Any, iterable: Any, /) -> Any:
    return _kept(bool if function is None else function, cursor(iterable))


def _kept(function: Any, iterator: Any) -> Iterator[Any]:
    for item in iterator:
        if function(item):
            yield item


@replaces(any)
def _any(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if item:
            return True
    return False


@replaces(all)
def _all(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if not item:
            return False
    return True


def _extreme(is_max: bool, first: Any, others: Any, key: Any, default: Any) -> Any:
    if others and default is not NOTHING:
        raise TypeError
    stepped = advance(shared((first, *others)) if others else first)
    if stepped is None:
        return throw(ValueError) if default is NOTHING else default
    rest, best = stepped
    if key is None:
        for item in rest:
            if item > best if is_max else item < best:
                best = item
        return best
    best_rank = key(best)
    for item in rest:
        rank = key(item)
        if rank > best_rank if is_max else rank < best_rank:
            best, best_rank = item, rank
    return best


@replaces(min)
def _min(first: Any, /, *others: Any, key: Any = None, default: Any = NOTHING) -> Any:
    if len(others) == 1 and key is None and default is NOTHING:
        return others[0] if others[0] < first else first
    return _extreme(False, first, others, key, default)


@replaces(max)
def _max(first: Any, /, *others: Any, key: Any = None, default: Any = NOTHING) -> Any:
    if len(others) == 1 and key is None and default is NOTHING:
        return others[0] if others[0] > first else first
    return _extreme(True, first, others, key, default)


def _extreme_of_any(is_max: bool, arguments: Any, key: Any) -> Any:
    items = list(arguments)
    if len(items) < 2:
        return _extreme(is_max, items[0] if items else throw(TypeError), (), key, NOTHING)
    return _extreme(is_max, items, (), key, NOTHING)


replaces_starred(min)(lambda arguments, /, key=None: _extreme_of_any(False, arguments, key))
replaces_starred(max)(lambda arguments, /, key=None: _extreme_of_any(True, arguments, key))


@replaces("_functools.reduce")
def _reduce(function: Any, iterable: Any, total: Any = NOTHING, /) -> Any:
    for item in iterable:
        total = item if total is NOTHING else function(total, item)
    return throw(TypeError) if total is NOTHING else total
