"""Batches of a table, as chunks that hold no Polars objects, and so are safe in a forked worker."""

from collections import deque
from collections.abc import Iterator

import polars as pl

from pymr._columns.access import Column
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._io.tables.cells import Place

# The place of a row holds its block in memory.
_PLACES_KEPT = 6


def as_column(cells: pl.Series) -> Column:
    is_plain = cells.dtype in (pl.Int64, pl.Int32, pl.Float64) and not cells.has_nulls()
    return cells.to_numpy() if is_plain else cells.to_list()


class BatchSource(Source):
    """Each run of items comes with the place of a row, and the number of its first row."""

    knows_places = True

    def __init__(self, runs: Iterator[tuple[tuple[Column, ...], Place, int]], width: int) -> None:
        super().__init__(Chunk.whole(([],) * width))
        self.whole = None
        self._runs = runs
        self._items_read = 0
        self._places: deque[tuple[int, Place]] = deque(maxlen=_PLACES_KEPT)

    def peek(self) -> Chunk:
        try:
            while not len(self.rest) and (run := next(self._runs, None)):
                columns, place, first_row = run
                if not first_row:
                    self._places.appendleft((self._items_read, place))
                self.rest = Chunk.whole(columns, self._items_read)
                self._items_read += len(self.rest)
        except Exception as error:
            self.failure = error
        return self.rest

    def place(self, chunk: Chunk, index: int) -> str:
        position = chunk.position(index)
        found = (place(position - start) for start, place in self._places if start <= position)
        return next(found, f"row {position + 1} of the table")

    @property
    def expected_items(self) -> int:
        return self.items_in_hand + self._items_read
