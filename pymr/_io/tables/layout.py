"""Finds the separator, the header and each column's number format from the start of a file."""

import itertools
from collections import Counter
from typing import NamedTuple

import polars as pl

from pymr._base.errors import InputError
from pymr._io.tables import headers, numerals
from pymr._io.tables.cells import Format
from pymr._io.tables.rows import Dialect, Row, split_rows

_SEPARATORS = ",;\t|"
_SAMPLED_ROWS = 1000


class Settings(NamedTuple):
    separator: str | None = None
    decimal: str | None = None
    header: bool | int | None = None
    encoding: str | None = None
    errors: str | None = None
    footer: bool | None = None
    missing: tuple[str, ...] | None = None
    quote: bool | None = None
    skip: frozenset[int] = frozenset()


class Layout(NamedTuple):
    dialect: Dialect
    names: list[str]
    # The header as it is written, if a row that repeats it is not data.
    header: list[str] | None
    lines_before_data: int
    formats: list[Format]


def find_layout(name: str, text: str, settings: Settings) -> Layout:
    dialect = Dialect(settings.separator or _separator(name, text, settings), settings.quote)
    if not (rows := _sample(text, dialect, settings)):
        raise InputError(f"{name}: there is no header, and there are no rows")
    header = _header(rows, settings)
    if headers.is_padded(header.cells):
        dialect = dialect._replace(is_padded=True)
        rows = _sample(text, dialect, settings)
        header = _header(rows, settings)
    below = [row.cells for row in rows if row.line > header.line]
    if below and all(len(cells) == len(header.cells) + 1 and not cells[-1] for cells in below):
        # A separator ends each row but the header.
        header = header._replace(cells=[*header.cells, ""])
    width = len(header.cells)
    body = [cells for cells in below if len(cells) == width]
    if settings.header is None and headers.looks_like_data(header.cells, body):
        raise InputError(
            f"{name}:{header.line}: the first row looks like the rows below it. "
            "Pass header=False if it is data, or header=True if it names the columns, or else "
            "the number of the line that does."
        )
    if settings.header is False:
        names, body = headers.names([""] * width), [header.cells, *body]
        return Layout(
            dialect, names, None, header.line - 1, _formats(body, width, dialect, settings)
        )
    repeated = header.cells if width > 1 or settings.header is None else None
    formats = _formats(body, width, dialect, settings)
    return Layout(dialect, headers.names(header.cells), repeated, header.last_line, formats)


def _formats(
    body: list[list[str]], width: int, dialect: Dialect, settings: Settings
) -> list[Format]:
    columns = list(zip(*body, strict=True)) or [()] * width
    marked = [
        [c for c in column if ("." in c or "," in c) and headers.is_number(c)] for column in columns
    ]
    texts = (numerals.bare(pl.Series(cells))[0] if cells else None for cells in marked)
    marks = [None if t is None else numerals.clear_mark(t, dialect.separator) for t in texts]
    shown = set(filter(None, marks))
    return [
        Format(dialect.separator, settings.decimal or mark, shown, settings.missing, bool(cells))
        for mark, cells in zip(marks, marked, strict=True)
    ]


def _sample(text: str, dialect: Dialect, settings: Settings) -> list[Row]:
    first = settings.header if type(settings.header) is int else 1
    rows = (row for row in split_rows(text, dialect) if row.line >= first)
    return list(itertools.islice(rows, _SAMPLED_ROWS))


def _header(rows: list[Row], settings: Settings) -> Row:
    return rows[0 if type(settings.header) is int else headers.count_titles(rows, _width(rows)[0])]


def _width(rows: list[Row]) -> tuple[int, float]:
    """The usual number of fields, and the share of rows that have it."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths or (
        len(rows[0].cells) == len(rows[-1].cells) == 1 and 2 * widths.total() < len(rows)
    ):
        return 1, 0.0
    # Of two that are as common, the first may be that of the titles.
    width = max(widths, key=lambda width: (widths[width], width))
    return width, widths[width] / len(rows)


def _separator(name: str, text: str, settings: Settings) -> str:
    fits = {}
    for separator in filter(text.__contains__, _SEPARATORS):
        rows = _sample(text, Dialect(separator, settings.quote), settings)
        width, share = _width(rows)
        if width > 1 and len(header := _header(rows, settings).cells) > 1:
            # A comma between digits may be a decimal mark, so it splits names or nothing.
            has_names = not any(map(headers.is_number, header))
            fits[separator] = share, separator == "\t", has_names, width
    best = [separator for separator, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise InputError(
            f"{name}:1: both {best[0]!r} and {best[1]!r} could separate the columns. "
            "Pass separator= to say which."
        )
    # With one column, a separator that the text lacks leaves every cell whole.
    unused = (each for each in ",|\t" if each not in text)
    return best[0] if best else next(unused, ",")
