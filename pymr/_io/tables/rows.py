"""Splits delimited text into rows, for the blocks that are not plain enough for the core."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_ROW = 64 << 20


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]


class Dialect(NamedTuple):
    separator: str
    # None reads quotes as True does, but refuses those that may not be meant so.
    quote: bool | None = None
    # Whether spaces stand round the separators.
    is_padded: bool = False


def split_rows(text: str, dialect: Dialect, first_line: int = 1) -> Iterator[Row]:
    """Those that are not blank."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_ROW))
    lines = io.StringIO(text, newline="")
    reader = csv.reader(
        lines,
        delimiter=dialect.separator,
        skipinitialspace=dialect.is_padded,
        quoting=csv.QUOTE_NONE if dialect.quote is False else csv.QUOTE_MINIMAL,
        strict=True,
    )
    line, start = first_line, 0
    while start < len(text):
        read = reader.line_num
        try:
            cells, count = next(reader), 0
        except csv.Error:
            cells, count, stop = _with_stray_quotes(text, start, dialect)
            lines.seek(stop)
        following = line + (count or reader.line_num - read)
        if "".join(cells).strip(" \t"):
            yield Row(
                line, following - 1, [c.strip(" ") for c in cells] if dialect.is_padded else cells
            )
        line, start = following, lines.tell()


def _with_stray_quotes(text: str, start: int, dialect: Dialect) -> tuple[list[str], int, int]:
    """A row's cells, its lines and its end. A cell that goes on after its quotes keeps them."""
    separator, spaces = re.escape(dialect.separator), " *" * dialect.is_padded
    field = re.compile(
        rf'({spaces}(?:"((?:[^"]|"")*+)")?([^{separator}\r\n]*))(\r\n|.|$)', re.DOTALL
    )
    cells, stop = [], start
    while found := field.match(text, stop):
        whole, inside, after, end = found.groups()
        cells.append(whole if inside is None or after.strip(" ") else inside.replace('""', '"'))
        stop = found.end()
        if end != dialect.separator:
            break
    return cells, max(1, len(re.findall(r"\r\n?|\n", text[start:stop]))), stop
