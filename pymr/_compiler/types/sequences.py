"""What all sequences do alike: indexing, slices, searching and comparing."""

import array
import operator
import sys
from collections import deque
from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Kind, Node, constant
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import methods, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Library,
    Number,
    Sequence,
    Slice,
    Tuple,
    UnsupportedError,
    Value,
    is_kind,
    number,
    unsupported,
)
from pymr._compiler.types import iterators, operators
from pymr._compiler.types.operators import as_index, as_int
from pymr._compiler.types.protocols import same, throw

BUFFERS = (bytearray, memoryview, array.array)
COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def resolved(path: Path, value: Value) -> Sequence:
    form = value.resolved(path)
    if not isinstance(form, Sequence):
        raise UnsupportedError(f"reads the items of this {value.describe()}")
    return form


def checked_index(path: Path, index: Value, count: Node) -> Node:
    if index == NONE or is_kind(index, Kind.FLOAT):
        raise RaisesError(TypeError)
    position = as_index(path, index)
    if not position.is_constant:
        position = path.select(
            path.emit("<", position, 0), path.emit("add", position, count), position
        )
    elif position.detail < 0:
        is_fixed = count.is_constant
        position = (
            constant(position.detail + count.detail)
            if is_fixed
            else path.emit("add", position, count)
        )
    path.check(path.is_below(position, count), IndexError)
    return position


def index_into(path: Path, items: Sequence, index: Value) -> None:
    position = checked_index(path, index, items.length(path))
    if position.is_constant and position.detail < 0:
        path.has_ended = True
    else:
        items.read(path, position, Path.give)


@primitive
def item_at(path: Path, container: Value, index: Value, /) -> None:
    """`container[index]`, for an index that should be in range, and not negative."""
    items, position = resolved(path, container), as_int(path, index)
    path.guard(path.is_below(position, items.length(path)))
    items.read(path, position, Path.give)


@rule(*methods("__iter__", tuple, bytes, bytearray, array.array))
def _iter(path: Path, items: Value, /) -> Value:
    return iterators.over(resolved(path, items))


@primitive
def backward(path: Path, container: Value, /) -> Value:
    items = resolved(path, container)
    if isinstance(items, Tuple):
        return iterators.Unrolled(items.items[::-1])
    return iterators.Walk(items, path.emit("sub", items.length(path), 1), -1)


# ---- Slices ----


def _bound(path: Path, bound: Value, default: Node, count: Node, lowest: Node) -> Node:
    if bound == NONE:
        return default
    index, highest = as_index(path, bound), path.emit("add", count, lowest)
    from_the_end = path.emit("add", index, count)
    from_the_end = path.select(path.emit("<", from_the_end, lowest), lowest, from_the_end)
    clipped = path.select(path.emit("<", index, highest), index, highest)
    return path.select(path.emit("<", index, 0), from_the_end, clipped)


def span_of(path: Path, part: Slice, count: Node) -> tuple[Node, Node]:
    """The start and the stop, in order, of a slice that has no step."""
    zero = constant(0)
    start = _bound(path, part.bounds[0], zero, count, zero)
    stop = _bound(path, part.bounds[1], count, count, zero)
    return start, path.select(path.emit("<", stop, start), start, stop)


def bounds_of(path: Path, part: Slice, count: Node, step: Node) -> tuple[Node, Node]:
    """The start and the stop that `part.indices(count)` gives."""
    is_backward = path.emit("<", step, 0)
    lowest, last = path.select(is_backward, -1, 0), path.emit("sub", count, 1)
    start = _bound(path, part.bounds[0], path.select(is_backward, last, 0), count, lowest)
    return start, _bound(path, part.bounds[1], path.select(is_backward, -1, count), count, lowest)


@primitive
def indices(path: Path, part: Slice, length: Value, /) -> None:
    """`range(*part.indices(length))`."""
    step = number(1) if part.bounds[2] == NONE else part.bounds[2]
    start, stop = bounds_of(path, part, as_int(path, length), as_index(path, step))
    path.delegate(range, Number(start), Number(stop), step)


@rule(slice)
def _slice(path: Path, first: Value, stop: Value | None = None, step: Value = NONE, /) -> Value:
    return Slice((NONE, first, NONE) if stop is None else (first, stop, step))


# ---- Searching ----


@replaces(*methods("__contains__", list, tuple, deque))
def contains(items: Any, wanted: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if same(item, wanted):
            return True
    return False


def _searched(count: int, start: Any, stop: Any = sys.maxsize) -> Any:
    return indices(slice(range(start).stop, range(stop).stop), count)


@replaces(*methods("index", list, tuple, deque))
def _index(items: Any, wanted: Any, /, *bounds: Any) -> Any:
    for index in _searched(len(items), *bounds) if bounds else range(len(items)):
        if same(item_at(items, index), wanted):
            return index
    return throw(ValueError)


@replaces(*methods("count", list, tuple, deque))
def _count(items: Any, wanted: Any, /) -> int:
    count = 0
    for item in items:
        count += same(item, wanted)
    return count


# ---- Comparing ----


def _are_equal(left: Any, right: Any) -> bool:
    count = len(left)
    if count != len(right):
        # Tuples compare their items first.
        if not isinstance(left, tuple):
            return False
        count = min(count, len(right))
    for index in range(count):
        if not same(item_at(left, index), item_at(right, index)):
            return False
    return len(left) == len(right)


def _are_unequal(left: Any, right: Any) -> bool:
    return not _are_equal(left, right)


def _by_first_difference(test: Any, left: Any, right: Any) -> Any:
    for index in range(min(len(left), len(right))):
        a, b = item_at(left, index), item_at(right, index)
        if not same(a, b):
            return test(a, b)
    return test(len(left), len(right))


def _by_pairs(test: Any, pairs: Any, otherwise: bool) -> Any:
    for a, b in pairs:
        if not same(a, b):
            return test(a, b)
    return otherwise


_AT_A_DIFFERENCE: dict[str, Callable[[Any, Any], Any]] = {
    "==": lambda a, b: False,
    "!=": lambda a, b: True,
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    ">": lambda a, b: a > b,
    ">=": lambda a, b: a >= b,
}


def _is_plain(value: Value) -> bool:
    return isinstance(value, Number) and not value.numpy_type


def _without_branches(
    path: Path, symbol: str, pairs: list[tuple[Value, Value]], otherwise: bool
) -> Node:
    result = constant(otherwise)
    for a, b in reversed(pairs):
        equal = same(path, a, b).node
        differing = (
            constant(symbol == "!=")
            if symbol in ("==", "!=")
            else operators.compare(path, symbol, a, b).node
        )
        result = path.select(equal, result, differing)
    return result


def compare(path: Path, symbol: str, left: Value, right: Value) -> Value | None:
    test = Library(_AT_A_DIFFERENCE[symbol])
    forms = resolved(path, left), resolved(path, right)
    if isinstance(forms[0], Tuple) and isinstance(forms[1], Tuple):
        pairs = list(zip(forms[0].items, forms[1].items, strict=False))
        otherwise = getattr(operator, COMPARISONS[symbol])(len(forms[0].items), len(forms[1].items))
        if all(_is_plain(a) and _is_plain(b) for a, b in pairs):
            return Number(_without_branches(path, symbol, pairs, otherwise))
        path.delegate(_by_pairs, test, Tuple(tuple(map(Tuple, pairs))), number(otherwise))
    elif symbol in ("==", "!="):
        path.delegate(_are_equal if symbol == "==" else _are_unequal, left, right)
    else:
        path.delegate(_by_first_difference, test, left, right)
    return None


def _comparing(symbol: str) -> Callable[..., Value | None]:
    def compare_them(path: Path, left: Value, right: Value, /) -> Value | None:
        if not any(
            issubclass(left.python_type, k) and issubclass(right.python_type, k) for k in _ORDERED
        ):
            raise unsupported(symbol, left, right)
        return compare(path, symbol, left, right)

    return compare_them


_ORDERED = (list, tuple, deque)
for _symbol, _name in COMPARISONS.items():
    rule(*methods(f"__{_name}__", *_ORDERED))(_comparing(_symbol))
