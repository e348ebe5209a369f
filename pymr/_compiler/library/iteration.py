"""Built-ins that make or consume iterators."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

_NOTHING: Any = object


def each_item(items: Any) -> Iterator[Any]:
    # A list may change its length on the way.
    index = 0
    while index < len(items):
        yield item_at(items, index)
        index += 1


def item_at(items: Any, index: int) -> Any:
    """`items[index]`, for an index that is known to be in range. It has a rule of its own."""
    return items[index]


def is_unrolled(items: Any) -> bool:
    """Whether the length is known while compiling. It has a rule of its own."""
    raise NotImplementedError


def _enumerate(iterable: Any, start: Any = 0) -> Any:
    return _numbered(iter(iterable), range(start, 0).start)


def _numbered(iterator: Any, count: int) -> Iterator[Any]:
    for item in iterator:
        yield count, item
        count += 1


def _reversed(items: Any, /) -> Any:
    return iter(items[::-1]) if is_unrolled(items) else _backward(items, len(items) - 1)


def _backward(items: Any, index: int) -> Iterator[Any]:
    while 0 <= index < len(items):
        yield item_at(items, index)
        index -= 1


def _zip(*columns: Any, strict: Any = False) -> Any:
    for column in columns:
        if len(column) != len(columns[0]) and strict:
            raise ValueError
    if not columns:
        raise ValueError
    for column in columns:
        if not is_unrolled(column):
            return _zip_by_index(columns, strict)
    return _zip_unrolled(columns)


def _zip_unrolled(columns: Any) -> Iterator[Any]:
    while True:
        row: Any = ()
        rests: Any = ()
        for column in columns:
            if not column:
                return
            row += (column[0],)
            rests += (column[1:],)
        yield row
        columns = rests


def _zip_by_index(columns: Any, strict: Any) -> Iterator[Any]:
    index = 0
    while True:
        row: Any = ()
        for column in columns:
            if strict and len(column) != len(columns[0]):
                raise ValueError
        for column in columns:
            if index >= len(column):
                return
            row += (item_at(column, index),)
        yield row
        index += 1


def _map(function: Any, iterable: Any, /, *more: Any) -> Any:
    return _starred(function, _zip(iterable, *more)) if more else _mapped(function, iter(iterable))


def _mapped(function: Any, iterator: Any) -> Iterator[Any]:
    for item in iterator:
        yield function(item)


def _starred(function: Any, rows: Any) -> Iterator[Any]:
    for row in rows:
        yield function(*row)


def _filter(function: Any, iterable: Any, /) -> Any:
    return _kept(bool if function is None else function, iter(iterable))


def _kept(function: Any, iterator: Any) -> Iterator[Any]:
    for item in iterator:
        if function(item):
            yield item


def _any(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if item:
            return True
    return False


def _all(iterable: Any, /) -> bool:
    for item in iterable:  # noqa: SIM110
        if not item:
            return False
    return True


def _extreme(is_max: bool, first: Any, others: Any, key: Any, default: Any) -> Any:
    if others and default is not _NOTHING:
        raise TypeError
    best = best_rank = _NOTHING
    for item in (first, *others) if others else first:
        rank = item if key is None else key(item)
        if best is _NOTHING or (rank > best_rank if is_max else rank < best_rank):
            best, best_rank = item, rank
    if best is _NOTHING and default is _NOTHING:
        raise ValueError
    return default if best is _NOTHING else best


def _min(first: Any, /, *others: Any, key: Any = None, default: Any = _NOTHING) -> Any:
    if len(others) == 1 and key is None and default is _NOTHING:
        return others[0] if others[0] < first else first
    return _extreme(False, first, others, key, default)


def _max(first: Any, /, *others: Any, key: Any = None, default: Any = _NOTHING) -> Any:
    if len(others) == 1 and key is None and default is _NOTHING:
        return others[0] if others[0] > first else first
    return _extreme(True, first, others, key, default)


def _next(iterator: Any, default: Any = _NOTHING, /) -> Any:
    for item in only_iterator(iterator):
        return item
    if default is _NOTHING:
        raise StopIteration
    return default


def only_iterator(iterator: Any) -> Any:
    """The argument, which must be a generator. It has a rule of its own."""
    raise NotImplementedError


def _reduce(function: Any, iterable: Any, total: Any = _NOTHING, /) -> Any:
    for item in iterable:
        total = item if total is _NOTHING else function(total, item)
    if total is _NOTHING:
        raise TypeError
    return total


REPLACES: dict[Any, Callable[..., Any]] = {
    enumerate: _enumerate,
    reversed: _reversed,
    zip: _zip,
    map: _map,
    filter: _filter,
    any: _any,
    all: _all,
    min: _min,
    max: _max,
    next: _next,
    functools.reduce: _reduce,
}
