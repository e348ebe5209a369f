"""Items from iterators. Until reading ahead is known to be safe, they come one at a time."""

import itertools
import math
import operator
import sys
from collections.abc import Callable, Generator, Iterator
from typing import Any, Protocol

from pymr._io import iterators
from pymr._io.chunks import Abandoned, Chunk
from pymr._io.source import Source
from pymr._native._lists import Paced, drain

# A lazy source reads more at a time as it goes, while that stays quick.
_FIRST_READ = 128
_LONGEST_READ = 1 << 16
_READ_SECONDS = 0.01


class Probation(Protocol):
    """It watches a few reads, to learn whether they disturb the items before them."""

    def before_reading(self, used: Chunk) -> None: ...

    def obstacle(self) -> str | None: ...

    @property
    def has_seen_enough(self) -> bool: ...


class Stream(Source):
    """`first` has been taken from `rows` already. With `is_eager`, all will be wanted at once."""

    def __init__(self, first: Any, rows: Iterator[Any], width: int, is_eager: bool) -> None:
        super().__init__(_chunk_of([first], width, 0))
        self.whole = None
        self.rows = rows
        self.first = first
        self.is_eager = is_eager
        self.holds_iterators = iterators.holds_iterator(first)
        self.is_lockstep = True
        self.obstacle = "its items hold iterators" if self.holds_iterators else None
        self.probation: Probation | None = None
        # Whether an item in lockstep may be read in the midst of a chunk, just as it is wanted.
        self.is_live = True
        # A stream that someone is waiting on starts slowly, and asks these before it reads ahead.
        self.readiness: list[Callable[[], object]] | None = None
        # Given the rows and their width, it passes on each that is read in the midst of a chunk.
        self.tap: Callable[[Iterator[Any], int], Iterator[Any]] | None = None
        self.items_read = 1
        self._width = width
        self._last: Chunk | None = self.rest
        self._has_ended = False
        if not self.holds_iterators and iterators.is_plain(rows):
            self.allow_reading_ahead()

    def allow_reading_ahead(self) -> None:
        self.is_lockstep, self.probation, self._last = False, None, None
        if self.is_eager and self.whole is None:
            rows = [
                *(
                    zip(*self.rest.iterators(), strict=True)
                    if self._width > 1
                    else self.rest.items()
                )
            ]
            self.whole = self.rest = self._read(sys.maxsize, math.inf, rows)
            self.is_detached = True

    def peek(self) -> Chunk:
        if len(self.rest) or self._has_ended:
            return self.rest
        if self.probation:
            self._read_on_probation(self.probation)
        elif not self.is_lockstep:
            self.rest = self._read_ahead()
        elif self.is_live:
            self._last = None
            return self._live_chunk()
        else:
            self.rest = self._last = self._read(1)
        return self.rest

    def advance(self, count: int) -> None:
        if len(self.rest):
            super().advance(count)
        else:
            self.items_read += count

    @property
    def is_ready(self) -> bool:  # type: ignore[override]
        is_free = not self.is_lockstep and all(test() for test in self.readiness or ())
        return is_free or bool(len(self.rest))

    @property
    def expected_items(self) -> int:
        # With no better guess, a stream is as likely to be before its middle as after it.
        unread = 0 if self._has_ended else max(operator.length_hint(self.rows), self.items_read)
        return self.items_in_hand + unread

    def _read_on_probation(self, probation: Probation) -> None:
        used = self._last
        if used:
            probation.before_reading(used)
        self.rest = self._last = self._read(1)
        if used and len(self.rest):
            self.obstacle = probation.obstacle()
            if self.obstacle:
                self.probation = None
            elif probation.has_seen_enough:
                self.allow_reading_ahead()

    def _read_ahead(self) -> Chunk:
        if self.readiness is None:
            return self._read(min(_LONGEST_READ, _FIRST_READ + 4 * self.items_read), _READ_SECONDS)
        count = min(_LONGEST_READ, 1 + self.items_read // 4)
        if not self.readiness:
            return self._read(count, _READ_SECONDS)
        rows: list[Any] = []
        self._take(rows, 1, math.inf)
        while len(rows) < count and not self._has_ended and self.is_ready:
            self._take(rows, 1, math.inf)
        return self._read(0, rows=rows)

    def _read(self, count: int, seconds: float = math.inf, rows: list[Any] | None = None) -> Chunk:
        """`rows` are the last that were taken, to go first."""
        rows = rows or []
        if count and not self._has_ended:
            self._take(rows, count, seconds)
        return _chunk_of(rows, self._width, self.items_read - len(rows))

    def _take(self, rows: list[Any], count: int, seconds: float) -> None:
        taken, has_ended, error = drain(self.rows, rows, count, seconds)
        self.items_read += taken
        if has_ended or error is not None:
            self.end(None if isinstance(error, StopIteration) else error)

    def end(self, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, Exception):
            raise error
        self._has_ended, self.failure = True, error

    def _live_chunk(self) -> Chunk:
        columns = tuple([] for _ in range(self._width))  # type: ignore[var-annotated]
        chunk = _LiveChunk(columns, 0, _LONGEST_READ, range(self.items_read, sys.maxsize))
        chunk.stream = self
        return chunk

    def live_rows(self) -> Iterator[Any]:
        return self.tap(self.rows, self._width) if self.tap else self.rows

    def pull(self, columns: tuple[Any, ...]) -> Iterator[Any]:
        try:
            for row in self.live_rows():
                if self._width == 1:
                    columns[0].append(row)
                    yield row
                    continue
                for column, item in zip(columns, row, strict=True):
                    column.append(item)
                yield row[0]
        except Exception as error:
            self.end(error)
        else:
            self.end(None)
        raise Abandoned

    def pass_through(
        self, f: Callable[..., Any], count: int, on_error: Callable[[Exception, int], Any]
    ) -> Generator[Any, None, None]:
        """`f` of the next items, each read only when its result is wanted.

        An exception from `f` is replaced by `on_error(exception, position)`.
        """
        self._last = None
        call: Any = f if self._width == 1 else lambda row: f(*row)
        rows = Paced(self.rows, count, math.inf, 0.0)
        try:
            for row in rows:
                try:
                    result = call(row)
                except Exception as error:
                    result = on_error(error, self.items_read + rows.taken - 1)
                yield result
        finally:
            self.items_read += rows.taken
        if rows.has_ended:
            self.end(rows.take_error())


class _LiveChunk(Chunk):
    """Its columns fill up as the first one is iterated."""

    __slots__ = ("stream",)
    stream: Stream
    is_loaded = False

    def first(self, count: int) -> Chunk:
        self.stop = min(self.stop, count)
        return self

    def items(self) -> Iterator[Any]:
        return iter(self.columns[0])

    def unkept_items(self) -> Iterator[Any]:
        return self.stream.live_rows()

    def ran_out(self, error: BaseException | None) -> None:
        self.stream.end(error)

    def iterators(self) -> list[Iterator[Any]]:
        return [self.stream.pull(self.columns), *map(iter, self.columns[1:])]


def _chunk_of(rows: list[Any], width: int, first_position: int) -> Chunk:
    fields = (list(map(operator.itemgetter(index), rows)) for index in range(width))
    return Chunk.whole((rows,) if width == 1 else tuple(fields), first_position)


def source_of_rows(rows: Iterator[Any], width: int, is_eager: bool) -> Source:
    empty = Source(Chunk.whole(([],) * width))
    try:
        first = list(itertools.islice(rows, 1))
    except Exception as error:
        empty.failure = error
        return empty
    return Stream(first[0], rows, width, is_eager) if first else empty
