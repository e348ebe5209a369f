"""`a, b = value` and `a, *rest = value`."""

from collections import deque
from typing import Any

from pymr._compiler.ir.nodes import constant
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Sequence,
    Tuple,
    Value,
    number,
)
from pymr._compiler.types import iterators
from pymr._compiler.types.protocols import is_in_python, spread_tuple, throw
from pymr._compiler.types.sequences import resolved


def unpack(path: Path, value: Value, count: int) -> None:
    is_plain = path.method(value.python_type, "__iter__") == path.method(tuple, "__iter__")
    items = spread_tuple(path, value) if is_plain or value.python_type is list else None
    if items is None:
        path.again_with(as_tuple, value, Tuple((NONE,) * count), Known(ValueError))
    elif len(items) != count:
        raise RaisesError(ValueError)
    else:
        path.push(*reversed(items))


@primitive
def is_indexable(path: Path, value: Value, /) -> Value:
    """Whether looping over it would only read its items by their positions."""
    kind = value.python_type
    has_own_way = kind is deque or is_in_python(path.method(kind, "__iter__"))
    return number(not has_own_way and isinstance(value.resolved(path), Sequence))


def as_tuple(iterable: Any, positions: Any, error: type) -> Any:
    """With as many items as the tuple `positions` has."""
    result: Any = ()
    if is_indexable(iterable):
        if len(iterable) != len(positions):
            throw(error)
        return items_at(iterable, positions)
    # It takes one more than it needs, and no more.
    iterator = iterators.cursor(iterable)
    for _ in positions:
        stepped = iterators.advance(iterator)
        if stepped is None:
            throw(error)
        iterator, result = stepped[0], result + stepped[1:]
    for _ in iterator:
        throw(error)
    return result


@primitive
def items_at(path: Path, container: Value, positions: Tuple, /) -> None:
    items = resolved(path, container)

    def read(path: Path, *found: Value) -> None:
        if len(found) == len(positions.items):
            path.give(Tuple(found))
        else:
            items.read(path, constant(len(found)), lambda case, item: read(case, *found, item))

    read(path)


def split_starred(path: Path, value: Value, before: int, after: int) -> None:
    """Gives a tuple with a value for each name of `a, *rest, z = value`."""
    if isinstance(value, Tuple) and value.kind is tuple and len(value.items) >= before + after:
        items, end = value.items, len(value.items) - after
        path.delegate(_with_a_list, *map(Tuple, (items[:before], items[before:end], items[end:])))
    else:
        positions = (Tuple((NONE,) * count) for count in (before, after))
        path.delegate(_split, value, *positions)


def _with_a_list(first: Any, middle: Any, last: Any) -> Any:
    return first + (list(middle),) + last  # noqa: RUF005


def _split(iterable: Any, before: Any, after: Any) -> Any:
    items = list(iterable)
    end = len(items) - len(after)
    if end < len(before):
        throw(ValueError)
    last = items_at(items[end:], after) if after else ()
    return items_at(items, before) + (items[len(before) : end],) + last  # noqa: RUF005
