"""The items of a job, handed out in order."""

import functools
import itertools
import math
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pymr._native._lists import drain
from pymr._sources.chunks import Abandoned, Chunk, Column, iterate
from pymr._sources.objects import ready_column

# A lazy source reads more at a time as it goes, while that stays quick.
_FIRST_READ = 128
LONGEST_READ = 1 << 16
_READ_SECONDS = 0.01


class Source:
    """Items that are all in memory. `failure` is to be raised after the last of them."""

    failure: Exception | None = None
    # Whether the items are out of reach of the function.
    is_detached = False
    # Whether each item must be used before the next is read.
    is_lockstep = False
    # Whether `place` may be called.
    knows_places = False

    def __init__(self, chunk: Chunk) -> None:
        self.rest = chunk
        self.whole: Chunk | None = chunk

    def peek(self) -> Chunk:
        """The next items, without taking them. It is empty at the end."""
        return self.rest

    def advance(self, count: int) -> None:
        self.rest = self.rest.after(count)

    @property
    def expected_items(self) -> int:
        """How many are left, or a guess."""
        return len(self.rest)

    def place(self, chunk: Chunk, index: int) -> str:
        """The "file:line" of an item in a chunk that was handed out."""
        column: Any = chunk.columns[0]
        return str(column.place(chunk.start + index))

    def detach(self) -> None:
        """Copy the items out of reach of a function that changes its input."""
        if self.whole is not None:
            self.whole = self.rest = self.rest.snapshot()


class Stream(Source):
    """Items that are read from iterators as they are needed."""

    def __init__(self, first: list[Any], rows: Iterator[Any], width: int) -> None:
        super().__init__(Chunk.whole(([],) * width))
        self.whole = None
        self._first = first
        self._rows = rows
        self._width = width
        self._items_read = 0
        self._has_ended = False

    def peek(self) -> Chunk:
        if not len(self.rest) and not self._has_ended:
            # The first item is served alone, in case the next is slow to come.
            count = 0 if self._first else min(LONGEST_READ, _FIRST_READ + 4 * self._items_read)
            self.rest = self.read(count, _READ_SECONDS)
        return self.rest

    def read(self, count: int, seconds: float) -> Chunk:
        rows, self._first = self._first, []
        _, self._has_ended, error = drain(self._rows, rows, count, seconds)
        if isinstance(error, StopIteration):
            self._has_ended = True
        elif isinstance(error, Exception):
            self._has_ended, self.failure = True, error
        elif error is not None:
            raise error
        fields = (list(map(operator.itemgetter(i), rows)) for i in range(self._width))
        chunk = Chunk.whole((rows,) if self._width == 1 else tuple(fields), self._items_read)
        self._items_read += len(rows)
        return chunk

    @property
    def expected_items(self) -> int:
        # With no better guess, a stream is as likely to be before its middle as after it.
        unread = 0 if self._has_ended else max(operator.length_hint(self._rows), self._items_read)
        return len(self.rest) + unread


class Lockstep(Source):
    """Items that hold iterators, such as `itertools.groupby`'s: reading ahead would spoil them."""

    is_lockstep = True

    def __init__(self, rows: Iterator[Any], width: int) -> None:
        super().__init__(Chunk.whole(([],) * width))
        self.whole = None
        self._rows = rows if width > 1 else zip(rows, strict=True)
        self._position = 0
        self._has_ended = False

    def peek(self) -> Chunk:
        size = 0 if self._has_ended else min(LONGEST_READ, _FIRST_READ + self._position)
        columns = tuple([] for _ in self.rest.columns)  # type: ignore[var-annotated]
        chunk = _LiveChunk(columns, 0, size, range(self._position, sys.maxsize))
        chunk.first_column = self._pull(columns)
        return chunk

    def advance(self, count: int) -> None:
        self._position += count

    def _pull(self, columns: tuple[list[Any], ...]) -> Iterator[Any]:
        try:
            for row in self._rows:
                for column, item in zip(columns, row, strict=True):
                    column.append(item)
                yield row[0]
        except Exception as error:
            self.failure = error
        self._has_ended = True
        raise Abandoned


class _LiveChunk(Chunk):
    """Its columns fill up as the first one is iterated."""

    __slots__ = ("first_column",)
    first_column: Iterator[Any]
    is_loaded = False

    def first(self, count: int) -> Chunk:
        self.stop = min(self.stop, count)
        return self

    def items(self) -> Iterator[Any]:
        return iter(self.columns[0])

    def iterators(self) -> list[Iterator[Any]]:
        return [self.first_column, *map(iter, self.columns[1:])]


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
    return functools.partial(_source_of_rows, rows, len(iterators), is_lazy)


def _iterator(xs: Any, column: "Column | None") -> Iterator[Any]:
    return iter(xs) if column is None else iterate(column, 0, len(column))


def _source_of_rows(rows: Iterator[Any], width: int, is_lazy: bool) -> Source:
    try:
        first = list(itertools.islice(rows, 1))
    except Exception as error:
        source = Source(Chunk.whole(([],) * width))
        source.failure = error
        return source
    if not first:
        return Source(Chunk.whole(([],) * width))
    if _holds_iterator(first[0]):
        return Lockstep(itertools.chain(first, rows), width)
    stream = Stream(first, rows, width)
    if is_lazy:
        return stream
    source = Source(stream.read(sys.maxsize, math.inf))
    source.failure, source.is_detached = stream.failure, True
    return source


def _holds_iterator(item: Any, depth: int = 3) -> bool:
    if isinstance(item, tuple | list | dict):
        parts = itertools.islice(item.values() if isinstance(item, dict) else item, 16)
        return depth > 0 and any(_holds_iterator(part, depth - 1) for part in parts)
    return hasattr(type(item), "__next__")
