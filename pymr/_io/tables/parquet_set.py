"""Several Parquet files as one, with the columns of them all and those of their folders."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from pymr._io.tables.errors import polars_errors
from pymr._io.tables.hive import partition_columns
from pymr._io.tables.parquet import Parquet, Slice


class SetSlice(NamedTuple):
    source: "ParquetSet"
    file: int
    part: Slice

    def read(self, positions: list[int]) -> list[pl.Series]:
        names = [self.source.names[position] for position in positions]
        held = self.source.held[self.file]
        stored = [name for name in names if name in held]
        read = self.part.read([held[name] for name in stored]) if stored else []
        columns = dict(zip(stored, read, strict=True))
        with polars_errors(self.part.source.name):
            return [
                self._widened(columns[name].alias(name) if name in held else self._constant(name))
                for name in names
            ]

    def place(self, row: int) -> str:
        return self.part.place(row)

    def _constant(self, name: str) -> pl.Series:
        if (values := self.source.partitions.get(name)) is None:
            return pl.Series(name, [None]).new_from_index(0, self.part.rows)
        return values.new_from_index(self.file, self.part.rows)

    def _widened(self, column: pl.Series) -> pl.Series:
        """In the type that the files share, if that changes no value."""
        dtypes = self.source.dtypes[column.name]
        if len(dtypes) == 1 and column.dtype in dtypes:
            return column
        if (dtype := _common(sorted(dtypes, key=str))) is not None:
            if column.null_count() == len(column):
                return pl.Series(column.name, dtype=dtype).extend_constant(None, len(column))
            widened = column.cast(dtype, strict=False)
            if widened.cast(column.dtype, strict=False).equals(column):
                return widened
        return column


class ParquetSet:
    can_reread = True

    def __init__(self, name: str, paths: list[str], root: str) -> None:
        self.name = name
        self._files = [Parquet(path) for path in paths]
        self.partitions = partition_columns(paths, root)
        self.dtypes: dict[str, set[pl.DataType]] = {}
        # For each file, where it has each column.
        self.held = [self._add(file) for file in self._files]
        for column, values in self.partitions.items():
            if not all(column in held for held in self.held):
                self.dtypes.setdefault(column, set()).add(values.dtype)
        self.names = list(self.dtypes)

    def blocks(self) -> Iterator[SetSlice]:
        for index, file in enumerate(self._files):
            yield from (SetSlice(self, index, part) for part in file.blocks())

    def _add(self, file: Parquet) -> dict[str, int]:
        spelt_otherwise = {_folded(name): name for name in self.dtypes if name not in file.schema}
        held = {}
        for position, (name, dtype) in enumerate(file.schema.items()):
            known = name if name in self.dtypes else spelt_otherwise.pop(_folded(name), name)
            self.dtypes.setdefault(known, set()).add(dtype)
            held[known] = position
        return held


def _folded(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").split())


def _common(dtypes: list[pl.DataType]) -> pl.DataType | None:
    """Polars alone would make text of numbers, and numbers of dates."""
    dtypes = [each for each in dtypes if each != pl.Null] or dtypes
    if len(dtypes) == 1:
        return dtypes[0]
    if all(each in (pl.String, pl.Categorical, pl.Enum) for each in dtypes):
        return pl.String()
    if len({_family(each) for each in dtypes}) == 1:
        with suppress(pl.exceptions.PolarsError):
            frames = [pl.DataFrame(schema={"": each}) for each in dtypes]
            common = pl.concat(frames, how="vertical_relaxed").dtypes[0]
            # Polars 1 takes Int64 with UInt64 for Float64.
            are_ints = all(each.is_integer() for each in dtypes)
            return pl.Int128() if are_ints and common.is_float() else common
    return None


def _family(dtype: object) -> object:
    if isinstance(dtype, pl.List):
        return (_family(dtype.inner),)
    if isinstance(dtype, pl.Datetime):
        return pl.Datetime, dtype.time_zone
    is_number = isinstance(dtype, pl.DataType) and (dtype.is_integer() or dtype.is_float())
    return "number" if is_number else "decimal" if dtype == pl.Decimal else dtype
