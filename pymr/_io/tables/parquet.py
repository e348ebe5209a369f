"""Reads a Parquet file a slice at a time."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import polars as pl

from pymr._base.errors import InputError
from pymr._io.tables import times
from pymr._io.tables.errors import polars_errors
from pymr._io.tables.parquet_footer import MAGIC, read_footer, with_schema
from pymr._io.tables.scratch import scratch_file

_SLICE_ROWS = 1 << 19


class Slice(NamedTuple):
    source: "Parquet"
    start: int
    rows: int

    def read(self, positions: list[int]) -> list[pl.Series]:
        with self.source.scan() as rows:
            frame = rows.select(pl.nth(positions)).slice(self.start, self.rows).collect()
            if len(frame) != self.rows:
                raise InputError(f"{self.source.name}: it has fewer rows than its footer counts")
            return [self._checked(column) for column in frame]

    def place(self, row: int) -> str:
        return f"{self.source.name}: row {self.start + row + 1}"

    def _checked(self, column: pl.Series) -> pl.Series:
        times.check_years(column, self.place)
        zone = self.source.footer.zones.get(column.name)
        return times.at_offset(column, zone, self.source.name) if zone else column


class Parquet:
    can_reread = True

    def __init__(self, path: str) -> None:
        self.name = path
        self._stamp = _stamp(path)
        self.footer = read_footer(path)
        self._path = os.path.abspath(path)
        if self.footer.mended:
            self._copy_with(self.footer.mended)
        self._options: dict[str, Any] = {"glob": False, "hive_partitioning": False}
        with self.scan() as rows:
            self.schema = dict(rows.collect_schema())
        if self.footer.int96:
            self._widen_int96()
        self.names = list(self.schema)

    def blocks(self) -> Iterator[Slice]:
        if _stamp(self.name) != self._stamp:
            return self._reopened().blocks()
        count = self.footer.rows
        return (
            Slice(self, at, min(_SLICE_ROWS, count - at)) for at in range(0, count, _SLICE_ROWS)
        )

    @contextmanager
    def scan(self) -> Iterator[pl.LazyFrame]:
        if os.path.getsize(self.name) < self._stamp[0]:
            raise InputError(f"{self.name}: the file shrank while it was being read")
        with polars_errors(self.name, "cannot be read as Parquet"):
            try:
                yield pl.scan_parquet(self._path, **self._options)
            except OSError as error:  # As from a page that cannot be decompressed.
                raise InputError(f"{self.name}: cannot be read as Parquet: {error}") from None

    def _widen_int96(self) -> None:
        """As nanoseconds, they would reach only from 1677 to 2262."""
        wider = {name: times.in_microseconds(self.schema[name]) for name in self.footer.int96}
        self.schema |= wider
        with self.scan():
            try:
                pl.scan_parquet(self._path, schema=self.schema, **self._options).head(1).collect()
                self._options["schema"] = self.schema
            except pl.exceptions.SchemaError:
                # An older Polars takes the unit only from the file, and wraps round in silence.
                self._copy_with(with_schema(self._path, self.footer.start, self.schema))

    def _copy_with(self, footer: bytes) -> None:
        """Polars takes a footer only from the file itself."""
        self._path = shutil.copyfile(self.name, scratch_file(self))
        os.truncate(self._path, self.footer.start)
        with open(self._path, "ab") as copy:
            copy.write(footer + len(footer).to_bytes(4, "little") + MAGIC)

    def _reopened(self) -> "Parquet":
        with self.scan():
            if (now := Parquet(self.name)).schema != self.schema:
                raise InputError(f"{self.name}: its columns changed after the table was opened")
        return now


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
