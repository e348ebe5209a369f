"""Turns an operation's iterables into a source."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pymr._columns import missing
from pymr._columns.access import iterate
from pymr._columns.containers import argument_column, ready_column
from pymr._io.chunks import Chunk
from pymr._io.dataset import Dataset, Use
from pymr._io.source import Source
from pymr._io.stream import source_of_rows
from pymr._native.cores import default_workers


def open_source(iterables: Sequence[Any], threads: int | None = None) -> Source:
    if len(iterables) == 1 and (column := argument_column(iterables[0])) is not None:
        return Source(Chunk.whole((column,)))
    return opener(iterables, is_lazy=False, threads=threads)()


def opener(
    iterables: Sequence[Any], is_lazy: bool, uses: Sequence[Use] = (), threads: int | None = None
) -> Callable[[], Source]:
    """Checks the iterables now, and reads nothing from an iterator until it is called."""
    first, *others = iterables
    uses = uses or [Use.ITEM] * len(iterables)
    if isinstance(first, Dataset) and all(map(first.is_beside, others)):
        return functools.partial(first.open, others, uses, threads or default_workers())
    columns = list(map(_column, iterables, uses))
    ready = [column for column in columns if column is not None]
    if len(set(map(len, ready))) > 1:
        lengths = ", ".join(str(len(column)) for column in ready)
        raise ValueError(f"the iterables have unequal lengths: {lengths}")
    if len(ready) == len(columns):
        return functools.partial(Source, Chunk.whole(tuple(ready)))
    if uses[0] > Use.KEY and columns[0] is not None:
        columns[0] = ready_column(first)
    iterators = list(map(_iterator, iterables, columns, uses))
    rows = iterators[0] if len(iterators) == 1 else zip(*iterators, strict=True)
    return functools.partial(source_of_rows, rows, len(iterators), not is_lazy)


def marks_missing(xs: Any) -> bool:
    """Whether named reducers skip some of its items."""
    return xs.marks_missing if isinstance(xs, Dataset) else missing.marks_missing(xs)


def _column(xs: Any, use: Use) -> Any:
    if use is Use.ITEM:
        return argument_column(xs)
    if use is Use.KEY or type(xs) in (list, tuple, range):
        return ready_column(xs)
    from pymr._columns import keys

    if use > Use.KEY:
        return keys.key_column(xs)
    values, present = missing.split_missing(xs)
    column = ready_column(values) if use >= Use.VALUE else keys.label_column(values)
    return column if column is None or present is None else missing.Nullable(column, present)


def _iterator(xs: Any, column: Any, use: Use) -> Iterator[Any]:
    if isinstance(xs, Dataset):
        return xs.items(min(use, Use.KEY))
    return iter(xs) if column is None else iterate(column, 0, len(column))
