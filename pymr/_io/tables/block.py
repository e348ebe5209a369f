"""Parses the wanted columns of some whole rows: plain cells in the core, and the rest in Polars."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pymr._base.errors import InputError
from pymr._io import text_blocks
from pymr._io.tables.layout import Layout, Row, split_rows
from pymr._native.rows import Fields

LINE_END = re.compile(rb"\r\n?|\n")
_SURROGATE = re.compile("[\ud800-\udfff]")

# For a column that is given as a list with few repeats: where in the list each row's cell is.
Codes = dict[int, NDArray[np.uint32]]


class Block(NamedTuple):
    file: str
    layout: Layout
    first_line: int
    lines: int
    data: bytes
    is_regular: bool
    is_transcoded: bool

    def read(self, dtypes: dict[int, Any]) -> tuple[list[pl.Series], Codes]:
        """The columns at these positions. Only a `Categorical` one can have codes."""
        is_plain = (self.data.isascii() or self._is_utf8()) and self.is_regular
        data = self.data if is_plain else self._tidied(dtypes)
        if not data:
            return [pl.Series(dtype=dtype) for dtype in dtypes.values()], {}
        if is_plain and pl.String not in dtypes.values() and (found := self._cut(dtypes)):
            return found
        return self._parsed(data, len(self.layout.names), dtypes), {}

    def place(self, row: int) -> str:
        return f"{self.file}:{next(itertools.islice(self.rows(), row, None)).line}"

    def rows(self) -> Iterator[Row]:
        text = decoded(self.data, self.file, self.first_line, self.is_transcoded)
        return split_rows(text, self.layout.separator, self.first_line, self.layout.is_padded)

    def _is_utf8(self) -> bool:
        try:
            self.data.decode()
        except UnicodeDecodeError:
            return False
        return True

    def _cut(self, dtypes: dict[int, Any]) -> tuple[list[pl.Series], Codes] | None:
        """None unless every number is plain."""
        fields = Fields(self.data, self.layout.separator, len(self.layout.names), self.lines)
        columns, codes = {}, {}
        for position in sorted(dtypes, key=lambda each: dtypes[each] == pl.Categorical):
            if dtypes[position] == pl.Categorical:
                listed, codes[position] = fields.listed(position)
                columns[position] = self._parsed(listed, 2, {1: pl.Categorical})[0]
            elif found := fields.numbers(position, dtypes[position] == pl.Float64):
                column, empty = pl.Series(found[0]), np.flatnonzero(found[1])
                columns[position] = column.scatter(empty, None) if len(empty) else column
            else:
                return None
        return [columns[position] for position in dtypes], codes

    def _parsed(self, data: bytes, width: int, dtypes: dict[int, Any]) -> list[pl.Series]:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=self.layout.separator,
            schema={str(i): dtypes.get(i, pl.String) for i in range(width)},
            columns=sorted(dtypes),
        )
        filled = (each.fill_nan(None) if each.dtype.is_float() else each for each in frame)
        columns = dict(zip(sorted(dtypes), filled, strict=True))
        return [columns[position] for position in dtypes]

    def _tidied(self, wanted: Collection[int]) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.layout.separator, quoting=csv.QUOTE_ALL)
        width = len(self.layout.names)
        for line, _, cells in self.rows():
            if len(cells) != width:
                raise InputError(
                    f"{self.file}:{line}: expected {width} fields, as in the header, but found "
                    f"{len(cells)}. If the row is right, pass separator= or header=."
                )
            if self.is_transcoded and any(_SURROGATE.search(cells[i]) for i in wanted):
                raise InputError(
                    f"{self.file}:{line}: a table's cells cannot hold lone surrogates. "
                    'Pass encoding=, or errors="backslashreplace".'
                )
            writer.writerow(cells)
        # Any surrogates that remain are in columns that are not read.
        return text.getvalue().encode(errors="replace")


def decoded(data: bytes, name: str, first_line: int, is_transcoded: bool) -> str:
    try:
        return text_blocks.decoded(data) if is_transcoded else data.decode()
    except UnicodeDecodeError as error:
        line = first_line + text_blocks.count_line_ends(data[: error.start])
        raise InputError(f"{name}:{line}: {text_blocks.undecodable(error, 'utf-8')}") from None
