"""Batches of a table, as chunks that hold no Polars objects, and so are safe in a forked worker."""

from collections.abc import Iterator

import polars as pl

from pymr._sources.chunks import Chunk, Column
from pymr._sources.source import Source


def as_column(cells: pl.Series) -> Column:
    is_plain = cells.dtype in (pl.Int64, pl.Int32, pl.Float64) and not cells.has_nulls()
    return cells.to_numpy() if is_plain else cells.to_list()


class BatchSource(Source):
    def __init__(self, batches: Iterator[tuple[Column, ...]], width: int) -> None:
        super().__init__(Chunk.whole(([],) * width))
        self.whole = None
        self._batches = batches
        self._items_read = 0

    def peek(self) -> Chunk:
        try:
            while not len(self.rest) and (columns := next(self._batches, None)):
                self.rest = Chunk.whole(columns, self._items_read)
                self._items_read += len(self.rest)
        except Exception as error:
            self.failure = error
        return self.rest

    @property
    def expected_items(self) -> int:
        return len(self.rest) + self._items_read
