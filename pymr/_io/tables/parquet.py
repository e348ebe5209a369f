"""Reads a Parquet file a slice at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import polars as pl

from pymr._base.errors import InputError

_SLICE_ROWS = 1 << 19


class Slice(NamedTuple):
    source: "Parquet"
    start: int

    def read(self, positions: list[int]) -> list[pl.Series]:
        with self.source.scan() as rows:
            return (
                rows.select(pl.nth(positions))
                .slice(self.start, _SLICE_ROWS)
                .collect()
                .get_columns()
            )

    def place(self, row: int) -> str:
        return f"{self.source.name}: row {self.start + row + 1}"


class Parquet:
    can_reread = True

    def __init__(self, path: str) -> None:
        self.name = path
        self._size = os.path.getsize(path)
        with self.scan() as rows:
            self.schema = rows.collect_schema()
        self.names = self.schema.names()

    def blocks(self) -> Iterator[Slice]:
        with self.scan() as rows:
            count = rows.select(pl.len()).collect().item()
        return (Slice(self, start) for start in range(0, count, _SLICE_ROWS))

    @contextmanager
    def scan(self) -> Iterator[pl.LazyFrame]:
        if os.path.getsize(self.name) < self._size:
            raise InputError(f"{self.name}: the file shrank while it was being read")
        try:
            yield pl.scan_parquet(os.path.abspath(self.name), glob=False, hive_partitioning=False)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{self.name}: cannot be read as Parquet: {error}") from None
