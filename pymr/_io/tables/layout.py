"""Finds the separator, the header and the decimal mark from the start of a file."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pymr._base.errors import InputError

LONGEST_ROW = 64 << 20

_SEPARATORS = ",;\t|"
_SAMPLED_ROWS = 1000
_NUMBER = re.compile(r"\s*[+-]?[.,]?\d[\d.,]*\s*")
# Either a thousand and more, or a number with three decimals.
AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_SHOWS_MARK = {
    ".": re.compile(r"[+-]?(\d*\.\d+([eE][+-]?\d+)?|\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,})"),
    ",": re.compile(r"[+-]?(\d*,\d+([eE][+-]?\d+)?|\d{1,3}(\.\d{3})+,\d+)"),
}


class Settings(NamedTuple):
    separator: str | None
    decimal: str | None
    header: bool | int | None
    encoding: str | None
    errors: str | None
    footer: bool | None


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]


class Layout(NamedTuple):
    separator: str
    # None until some cell shows it.
    decimal: str | None
    names: list[str]
    lines_before_data: int
    # Whether a space follows each separator.
    is_padded: bool
    sample: list[list[str]]


def split_rows(
    text: str, separator: str, first_line: int = 1, is_padded: bool = False
) -> Iterator[Row]:
    """Those that are not blank."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_ROW))
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_padded)
    line = first_line
    for cells in reader:
        following = first_line + reader.line_num
        if "".join(cells).strip(" \t"):
            yield Row(line, following - 1, list(map(str.strip, cells)) if is_padded else cells)
        line = following


def find_layout(name: str, text: str, settings: Settings) -> Layout:
    separator = settings.separator or _separator(name, text, settings.header)
    rows = _sample(text, separator, settings.header)
    if not rows:
        raise InputError(f"{name}: there is no header, and there are no rows")
    header = rows[0] if type(settings.header) is int else _header(rows)
    cells, skipped = header.cells, header.last_line
    is_padded = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
    if settings.header is False:
        cells, skipped = [""] * len(cells), header.line - 1
    elif settings.header is None and all(map(_NUMBER.fullmatch, cells)):
        raise InputError(
            f"{name}:{header.line}: the first row holds only numbers. "
            "Pass header=False if it is data, or header=True if it names the columns."
        )
    names = [cell.strip().strip('"') or f"column_{i}" for i, cell in enumerate(cells, 1)]
    sample = [row.cells for row in rows if row.line > skipped and len(row.cells) == len(names)]
    decimal = settings.decimal or decimal_mark(itertools.chain(*sample[:200]), separator)
    return Layout(separator, decimal, names, skipped, is_padded, sample)


def usual_mark(separator: str) -> str:
    return "," if separator == ";" else "."


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that some cell shows beyond doubt."""
    clear = [cell for cell in map(str.strip, cells) if not re.match(AMBIGUOUS, cell)]
    marks = sorted(_SHOWS_MARK, key=lambda mark: mark != usual_mark(separator))
    return next((mark for mark in marks if any(map(_SHOWS_MARK[mark].fullmatch, clear))), None)


def _sample(text: str, separator: str, header: bool | int | None) -> list[Row]:
    first = header if type(header) is int else 1
    rows = (row for row in split_rows(text, separator) if row.line >= first)
    return list(itertools.islice(rows, _SAMPLED_ROWS))


def _width(rows: list[Row]) -> tuple[int, float]:
    """The usual number of fields, and the share of rows that have it."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths or (
        len(rows[0].cells) == len(rows[-1].cells) == 1 and 2 * widths.total() < len(rows)
    ):
        return 1, 0.0
    width, count = widths.most_common(1)[0]
    return width, count / len(rows)


def _separator(name: str, text: str, header: bool | int | None) -> str:
    fits = {}
    for separator in filter(text.__contains__, _SEPARATORS):
        rows = _sample(text, separator, header)
        width, share = _width(rows)
        if width > 1:
            # A comma between digits may be a decimal mark, so it splits names or nothing.
            has_names = not any(_NUMBER.fullmatch(cell) for cell in _header(rows).cells)
            fits[separator] = share, separator == "\t", has_names, width
    best = [separator for separator, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise InputError(
            f"{name}:1: both {best[0]!r} and {best[1]!r} could separate the columns. "
            "Pass separator= to say which."
        )
    return best[0] if best else ","


def _header(rows: list[Row]) -> Row:
    """The first row that is not a title."""
    width, _ = _width(rows)
    full = (i for i, row in enumerate(rows) if len(row.cells) == width and any(row.cells[1:]))
    index = next(full, 0)
    if index:
        above, numbers = rows[index - 1], list(map(_NUMBER.fullmatch, rows[index].cells))
        is_adjacent = above.last_line + 1 == rows[index].line
        # Then the row is data, and it is the header that has the wrong width.
        if is_adjacent and (all(numbers) or (any(numbers) and any(above.cells[1:]))):
            return above
    return rows[index]
