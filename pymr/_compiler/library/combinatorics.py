"""The products, permutations and combinations of `itertools`. Each steps a list of positions."""

from collections.abc import Iterator
from typing import Any

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces, replaces_starred
from pymr._compiler.symbolic.values import NONE, Number, Tuple, Value, constant_number
from pymr._compiler.types.lists import add, blank, put_at
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import throw
from pymr._compiler.types.sequences import item_at

_LONGEST_FIXED_ROW = 6


@primitive
def _row_form(path: Path, width: Value, /) -> Value:
    """A tuple of that many, if the number is small and known while compiling. Else the number."""
    fixed = constant_number(width)
    if type(fixed) is int and 0 <= fixed <= _LONGEST_FIXED_ROW:
        return Tuple((NONE,) * fixed)
    return Number(as_index(path, width))


def _width(form: Any) -> int:
    width = len(form) if type(form) is tuple else form
    if width < 0:
        throw(ValueError)
    return width


def _picked(pool: Any, positions: Any, form: Any) -> Any:
    if type(form) is tuple:
        row: Any = ()
        for _ in form:
            row += (item_at(pool, item_at(positions, len(row))),)
        return row
    row = blank(tuple)
    for index in range(form):
        add(row, item_at(pool, item_at(positions, index)))
    return row


@replaces("itertools.combinations")
def _combinations(iterable: Any, r: Any) -> Any:
    pool, form = list(iterable), _row_form(r)
    return _ascending(pool, list(range(_width(form))), form, 1)


@replaces("itertools.combinations_with_replacement")
def _multisets(iterable: Any, r: Any) -> Any:
    pool, form = list(iterable), _row_form(r)
    return _ascending(pool, [0] * _width(form), form, 0)


def _ascending(pool: Any, positions: Any, form: Any, gap: int) -> Iterator[Any]:
    """Each position is at least `gap` beyond the one before."""
    last = len(positions) - 1
    index = -1 if last >= 0 and item_at(positions, last) >= len(pool) else 0
    while index >= 0:
        yield _picked(pool, positions, form)
        index = last
        while index >= 0 and item_at(positions, index) == len(pool) - 1 - gap * (last - index):
            index -= 1
        if index >= 0:
            position = item_at(positions, index) + 1
            for later in range(index, last + 1):
                put_at(positions, later, position)
                position += gap


@replaces("itertools.permutations")
def _permutations(iterable: Any, r: Any = None) -> Any:
    pool = list(iterable)
    form = _row_form(len(pool) if r is None else r)
    return _arrangements(pool, list(range(len(pool))), form, _width(form))


def _arrangements(pool: Any, positions: Any, form: Any, width: int) -> Iterator[Any]:
    """In dictionary order. With the unused positions turned round, the next one starts anew."""
    last = len(pool) - 1
    pivot = 0 if width <= len(pool) else -1
    while pivot >= 0:
        yield _picked(pool, positions, form)
        _turn_round(positions, width, last)
        pivot = last - 1
        while pivot >= 0 and item_at(positions, pivot) > item_at(positions, pivot + 1):
            pivot -= 1
        if pivot >= 0:
            lower, other = item_at(positions, pivot), last
            while item_at(positions, other) < lower:
                other -= 1
            put_at(positions, pivot, item_at(positions, other))
            put_at(positions, other, lower)
            _turn_round(positions, pivot + 1, last)


def _turn_round(positions: Any, low: int, high: int) -> None:
    while low < high:
        first = item_at(positions, low)
        put_at(positions, low, item_at(positions, high))
        put_at(positions, high, first)
        low, high = low + 1, high - 1


def _pool(iterable: Any) -> Any:
    return iterable if type(iterable) is range else list(iterable)


@replaces("itertools.product")
def _product(*iterables: Any, repeat: Any = 1) -> Any:
    form = _row_form(repeat)
    if type(form) is not tuple:
        return _product_of_any(iterables, repeat)
    pools: Any = ()
    for iterable in iterables if form else ():
        pools += (_pool(iterable),)
    rows: Any = iter(((),))
    for _ in form:
        for pool in pools:
            rows = _each_extended(rows, pool)
    return rows


def _each_extended(rows: Any, pool: Any) -> Iterator[Any]:
    for row in rows:
        for item in pool:
            yield row + (item,)  # noqa: RUF005


@replaces_starred("itertools.product")
def _product_of_any(iterables: Any, /, repeat: Any = 1) -> Any:
    iterables = list(iterables)
    if repeat < 0:
        throw(ValueError)
    return _odometer([list(iterable) for iterable in iterables if repeat] * repeat)


def _odometer(pools: Any) -> Iterator[Any]:
    positions = [0] * len(pools)
    index = 0 if all(pools) else -1
    while index >= 0:
        row = blank(tuple)
        for column in range(len(pools)):
            add(row, item_at(item_at(pools, column), item_at(positions, column)))
        yield row
        index = len(pools) - 1
        while index >= 0 and item_at(positions, index) == len(item_at(pools, index)) - 1:
            put_at(positions, index, 0)
            index -= 1
        if index >= 0:
            put_at(positions, index, item_at(positions, index) + 1)
