"""`map` and its relatives as plain loops."""

import copy
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, Unpack

import numpy as np

from pymr._base.errors import note_position
from pymr._columns.access import Column, iterate
from pymr._columns.containers import container_of, in_container, ready_column, result_container
from pymr._columns.packing import ArrayPart
from pymr._jobs.functions import check_signature, checked_function, is_pointer_map, map_in_c
from pymr._jobs.options import How, OnError, Options, keeps_errors
from pymr._native.pointers import CFunction, map_pointers


def seeded(f: Callable[[Any], Any], drawing: object, seed: int) -> Callable[[Any], Any]:
    """`f`, with new streams at each call for the generators that `drawing` reaches."""
    from pymr._guard.seeding import ItemSeeder

    streams, positions = ItemSeeder(drawing, seed), itertools.count()

    def call(item: Any) -> Any:
        with streams.borrowed():
            streams.start_item(next(positions))
            return f(item)

    return call


class _Caller:
    """Calls the function on one item after another."""

    def __init__(self, f: Any, on_error: OnError, seed: int | None, how: How) -> None:
        Options(**how)
        self.f = checked_function(f)
        self._keeps_errors = keeps_errors(on_error)
        self._position = -1
        self._seeded = None if seed is None else seeded(lambda args: self.f(*args), self.f, seed)

    def __call__(self, args: Iterable[Any], convert: Callable[[Any], Any] | None = None) -> Any:
        self._position += 1
        try:
            result = self._seeded(args) if self._seeded else self.f(*args)
            return convert(result) if convert else result
        except Exception as error:
            if self._keeps_errors:
                return error
            note_position(error, self._position)
            raise


def rows_of(*iterables: Any) -> Iterator[tuple[Any, ...]]:
    columns = [ready_column(xs) for xs in iterables]
    lengths = [len(column) for column in columns if column is not None]
    if len(set(lengths)) > 1:
        raise ValueError(f"the iterables have unequal lengths: {str(lengths)[1:-1]}")
    items = (
        xs if column is None else _items_of_a_copy(column)
        for xs, column in zip(iterables, columns, strict=True)
    )
    return zip(*items, strict=True)


def _items_of_a_copy(column: Column) -> Iterator[Any]:
    """The function may change the original."""
    is_flat = isinstance(column, list | np.ndarray) and getattr(column, "ndim", 1) == 1
    return iterate(copy.copy(column) if is_flat else column, 0, len(column))


def map(
    f: Callable[..., Any],
    xs: Iterable[Any],
    *more: Iterable[Any],
    on_error: OnError = "raise",
    seed: int | None = None,
    **how: Unpack[How],
) -> Any:
    """`pymr.map` as a plain loop.

    >>> import pymr
    >>> pymr.serial.map(abs, [-1, 2])
    [1, 2]
    """
    call = _Caller(f, on_error, seed, how)
    container = result_container(xs, keeps_errors(on_error))
    if isinstance(call.f, CFunction):
        if is_pointer_map(call.f, (xs, *more)):
            return map_pointers(call.f, xs, None)
        if not more and (column := ready_column(xs)) is not None:
            check_signature(call.f, (column,))
            if (results := map_in_c(call.f, column, None)) is not None:
                return in_container(container, [ArrayPart(results)])
    return in_container(container, [[call(args) for args in rows_of(xs, *more)]])


def starmap(
    f: Callable[..., Any],
    rows: Iterable[Iterable[Any]],
    *,
    on_error: OnError = "raise",
    seed: int | None = None,
    **how: Unpack[How],
) -> Any:
    """`pymr.starmap` as a plain loop.

    >>> import pymr
    >>> pymr.serial.starmap(pow, [(2, 3)])
    [8]
    """
    call = _Caller(f, on_error, seed, how)
    container = result_container(rows, keeps_errors(on_error))
    return in_container(container, [[call(row) for (row,) in rows_of(rows)]])


def imap(
    f: Callable[..., Any],
    xs: Iterable[Any],
    *more: Iterable[Any],
    ordered: bool = True,
    on_error: OnError = "raise",
    seed: int | None = None,
    **how: Unpack[How],
) -> Generator[Any, None, None]:
    """`pymr.imap` as a generator expression.

    >>> import pymr
    >>> list(pymr.serial.imap(abs, [-1, 2]))
    [1, 2]
    """
    call = _Caller(f, on_error, seed, how)
    return (call(args) for args in rows_of(xs, *more))


def filter(
    f: Callable[[Any], object] | None,
    xs: Iterable[Any],
    *,
    seed: int | None = None,
    **how: Unpack[How],
) -> Any:
    """`pymr.filter` as a plain loop.

    >>> import pymr
    >>> pymr.serial.filter(None, [0, 1, 2])
    [1, 2]
    """
    call = _Caller(bool if f is None else f, "raise", seed, how)
    if container := container_of(xs):
        return container.filter(np.array([call(args, bool) for args in rows_of(xs)], bool))
    return [args[0] for args in rows_of(xs) if call(args, bool)]
