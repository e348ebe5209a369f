"""Turns an operation's iterables into a source."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pymr._columns.access import Column, iterate
from pymr._columns.containers import ready_column
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._io.stream import source_of_rows


def open_source(iterables: Sequence[Any]) -> Source:
    if len(iterables) == 1 and (column := ready_column(iterables[0])) is not None:
        return Source(Chunk.whole((column,)))
    return opener(iterables, is_lazy=False)()


def opener(iterables: Sequence[Any], is_lazy: bool) -> Callable[[], Source]:
    """Checks the iterables now, and reads nothing from an iterator until it is called.

    An iterable that knows a better way to be read has a method `_open_source() -> Source`.
    """
    if len(iterables) == 1 and hasattr(type(iterables[0]), "_open_source"):
        return iterables[0]._open_source  # type: ignore[no-any-return]
    if len(iterables) == 1 and (column := ready_column(iterables[0])) is not None:
        return functools.partial(Source, Chunk.whole((column,)))
    shares_table = getattr(iterables[0], "_shares_table", None) if iterables else None
    if shares_table and all(map(shares_table, iterables)):
        return functools.partial(iterables[0]._open_source, *iterables[1:])
    columns = list(map(ready_column, iterables))
    ready = [column for column in columns if column is not None]
    if len(set(map(len, ready))) > 1:
        lengths = ", ".join(str(len(column)) for column in ready)
        raise ValueError(f"the iterables have unequal lengths: {lengths}")
    if len(ready) == len(columns):
        return functools.partial(Source, Chunk.whole(tuple(ready)))
    iterators = [_iterator(xs, column) for xs, column in zip(iterables, columns, strict=True)]
    rows = iterators[0] if len(iterators) == 1 else zip(*iterators, strict=True)
    return functools.partial(source_of_rows, rows, len(iterators), not is_lazy)


def _iterator(xs: Any, column: "Column | None") -> Iterator[Any]:
    return iter(xs) if column is None else iterate(column, 0, len(column))
