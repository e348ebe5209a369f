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
from pymr._io.tables.headers import is_number
from pymr._io.tables.layout import Layout
from pymr._io.tables.rows import Row, split_rows
from pymr._native.rows import Fields

LINE_END = re.compile(rb"\r\n?|\n")
_BOM = "\ufeff"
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
        if (self.data.isascii() or self._is_utf8()) and self.is_regular:
            can_cut = self.layout.dialect.quote is not False or b'"' not in self.data
            found = self._cut(dtypes) if can_cut and pl.String not in dtypes.values() else None
            columns, codes = found or (self._parsed(self.data, len(self.layout.names), dtypes), {})
            if not self._needs_a_closer_look(dict(zip(dtypes, columns, strict=True)), codes):
                return columns, codes
        if not (data := self._tidied(dtypes)):
            return [pl.Series(dtype=dtype) for dtype in dtypes.values()], {}
        return self._parsed(data, len(self.layout.names), dtypes, is_tidied=True), {}

    def place(self, row: int) -> str:
        return f"{self.file}:{next(itertools.islice(self.rows(), row, None)).line}"

    def rows(self) -> Iterator[Row]:
        """Without the header of another file that has been joined on."""
        text = decoded(self.data, self.file, self.first_line, self.is_transcoded)
        header = self.layout.header
        for row in split_rows(text, self.layout.dialect, self.first_line):
            first = row.cells[0]
            if [
                first[1:].strip('"') if first.startswith(_BOM) else first,
                *row.cells[1:],
            ] != header:
                yield row
            elif len(row.cells) == 1:
                raise InputError(
                    f"{self.file}:{row.line}: the row repeats the header. "
                    "Pass header=True if it is data, or skip= to leave out its line."
                )

    def _needs_a_closer_look(self, columns: dict[int, pl.Series], codes: Codes) -> bool:
        """Whether a row may repeat the header, or a quote may have swallowed rows."""
        position, column = next(iter(columns.items()))
        if self._doubts_quotes and len(codes.get(position, column)) < self.lines:
            return True
        if (header := self.layout.header) is None:
            return False
        if not (name := header[position]).strip():
            return max(header, key=len).replace('"', '""').encode() in self.data
        if column.dtype.is_numeric():
            # Any other name would not have been parsed.
            return is_number(name) and name.encode() in self.data
        return bool((column == name).any() or (not position and (column == _BOM + name).any()))

    @property
    def _doubts_quotes(self) -> bool:
        # Most programs that write tabs never quote.
        return self.layout.dialect.quote is None and self.layout.dialect.separator == "\t"

    def _is_utf8(self) -> bool:
        try:
            self.data.decode()
        except UnicodeDecodeError:
            return False
        return True

    def _cut(self, dtypes: dict[int, Any]) -> tuple[list[pl.Series], Codes] | None:
        """None unless every number is plain."""
        fields = Fields(
            self.data, self.layout.dialect.separator, len(self.layout.names), self.lines
        )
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

    def _parsed(
        self, data: bytes, width: int, dtypes: dict[int, Any], is_tidied: bool = False
    ) -> list[pl.Series]:
        frame = pl.read_csv(
            data,
            has_header=False,
            quote_char=None if self.layout.dialect.quote is False and not is_tidied else '"',
            separator=self.layout.dialect.separator,
            schema={str(i): dtypes.get(i, pl.String) for i in range(width)},
            columns=sorted(dtypes),
        )
        filled = (each.fill_nan(None) if each.dtype.is_float() else each for each in frame)
        columns = dict(zip(sorted(dtypes), filled, strict=True))
        return [columns[position] for position in dtypes]

    def _tidied(self, wanted: Collection[int]) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.layout.dialect.separator, quoting=csv.QUOTE_ALL)
        width = len(self.layout.names)
        for line, last_line, cells in self.rows():
            if last_line > line and self._doubts_quotes and _are_rows("\t".join(cells), width):
                raise InputError(
                    f"{self.file}:{line}: a quote opens here and closes on line {last_line}, but "
                    "each line could be a row. Pass quote=False if they are, or else quote=True."
                )
            if len(cells) != width:
                has_quotes = last_line > line or '"' in "".join(cells)
                raise InputError(
                    f"{self.file}:{line}: expected {width} fields, as in the header, but found "
                    f"{len(cells)}. Pass header={line} if this row names the columns, or "
                    f"skip={line} to leave it out; or else separator={' or quote=' * has_quotes}."
                )
            if self.is_transcoded and any(_SURROGATE.search(cells[i]) for i in wanted):
                raise InputError(
                    f"{self.file}:{line}: a table's cells cannot hold lone surrogates. "
                    'Pass encoding=, or errors="backslashreplace".'
                )
            writer.writerow(cells)
        # Any surrogates that remain are in columns that are not read.
        return text.getvalue().encode(errors="replace")


def _are_rows(text: str, width: int) -> bool:
    return all(line.count("\t") == width - 1 for line in re.split(r"[\r\n]+", text))


def decoded(data: bytes, name: str, first_line: int, is_transcoded: bool) -> str:
    try:
        return text_blocks.decoded(data) if is_transcoded else data.decode()
    except UnicodeDecodeError as error:
        line = first_line + text_blocks.count_line_ends(data[: error.start])
        raise InputError(f"{name}:{line}: {text_blocks.undecodable(error, 'utf-8')}") from None
