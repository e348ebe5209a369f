"""Tells titles, a header and data apart, among the first rows of a file."""

import itertools
import re

from pymr._io.tables.cells import MISSING_NUMBERS
from pymr._io.tables.rows import Row

# Looser than the grammar of numbers, since it only has to tell them from names.
_NUMBER = re.compile(r"\W*[.,]?\d[\d.,'\u2019\s]*([eE][+-]?\d+)?\W*")
_DATE = re.compile(
    r"\s*(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}"
    r"|[^\W\d]{3,9} \d\d?,? \d{4}|\d\d?:\d\d)([ T:][\d:.+Z -]*([APap][Mm])?)?\s*"
)
_YEAR = re.compile(r"\s*(1[5-9]|2[01])\d\d\s*")
_MOST_TITLES = 30
# Rows such as "Account:,123".
_MOST_LABELLED_ROWS = 10


def is_number(cell: str) -> bool:
    return _kind(cell) == "number"


def _kind(cell: str) -> str | None:
    if not cell.strip() or cell.strip() in MISSING_NUMBERS:
        return None
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "text"


def _kinds_below(body: list[list[str]], position: int) -> set[str]:
    return set(filter(None, (_kind(row[position]) for row in body[:50])))


def _names_a_column(cells: list[str], body: list[list[str]]) -> bool:
    """Whether some cell stands over numbers or dates, and is not one itself."""
    for position, kind in enumerate(map(_kind, cells)):
        below = _kinds_below(body, position)
        if kind and below and not below & {kind, "text"}:
            return True
    return False


def looks_like_data(cells: list[str], body: list[list[str]]) -> bool:
    typed = [i for i, cell in enumerate(cells) if _kind(cell) in ("number", "date")]
    if not typed or _names_a_column(cells, body):
        return False
    years = [int(cells[i]) for i in typed if _YEAR.fullmatch(cells[i])]
    has_years_below = body and all(_YEAR.fullmatch(row[typed[0]]) for row in body)
    is_a_series = len(years) == len(typed) > 1 and sorted({*years}) in (years, years[::-1])
    if is_a_series and not has_years_below:
        return False
    return any(_kinds_below(body, i) != {"text"} for i in typed)


def count_titles(rows: list[Row], width: int) -> int:
    """The rows above the header. None of them could be data."""
    filled = [sum(1 for cell in row.cells if cell.strip()) for row in rows]
    fits = (i for i, row in enumerate(rows) if len(row.cells) == width and any(row.cells[1:]))
    comments = next((i for i, row in enumerate(rows) if not row.cells[0].startswith("#")), 0)
    index = next((i for i in fits if i >= comments - 1), 0)
    # A title that a spreadsheet has padded to the table's width, as in "Date:,2024-01-05,,".
    gaps = (
        i
        for i in range(index + 1, min(len(rows) - 1, _MOST_LABELLED_ROWS))
        if _follows_a_gap(rows, i)
    )
    later = next(gaps, 0)
    if later and max(filled[:later]) <= 2 < filled[later] == width and _is_header(rows, later):
        index = later
    if not index:
        return 0
    cells, body = _with_body(rows, index)
    above = [(row, count) for row, count in zip(rows[:index], filled, strict=False)][comments:]
    labelled = [row for row, count in above if count > 1]
    is_apart, is_header = _follows_a_gap(rows, index), _names_a_column(cells, body)
    if labelled:
        is_a_table = len(labelled) > _MOST_LABELLED_ROWS or {*labelled[0].cells} <= {*cells}
        is_sure = not is_a_table and (is_apart or (is_header and len(labelled) == 1))
    else:
        is_data = (
            not is_apart and any(map(is_number, cells)) and len(rows[index - 1].cells) == width
        )
        is_a_list = len(above) > _MOST_TITLES or (
            not is_apart and not is_header and len(body) < len(above)
        )
        if is_data and not is_header:
            # It is the header that has only its first name.
            return index - 1
        is_sure = not is_a_list
    # Otherwise the first row that could be a header is one, and a row that does not fit is refused.
    return index if is_sure else rows.index(labelled[0]) if labelled else min(comments, index)


def _follows_a_gap(rows: list[Row], index: int) -> bool:
    return rows[index - 1].last_line + 1 < rows[index].line


def _with_body(rows: list[Row], index: int) -> tuple[list[str], list[list[str]]]:
    cells = rows[index].cells
    return cells, [row.cells for row in rows[index + 1 :] if len(row.cells) == len(cells)]


def _is_header(rows: list[Row], index: int) -> bool:
    return _names_a_column(*_with_body(rows, index))


def is_padded(cells: list[str]) -> bool:
    """Whether a space stands beside each separator of the header."""
    pairs = itertools.pairwise(cells)
    return len(cells) > 1 and all(a.endswith(" ") or b.startswith(" ") for a, b in pairs)


def names(cells: list[str]) -> list[str]:
    wanted = [cell.strip() or f"column_{i}" for i, cell in enumerate(cells, 1)]
    found: dict[str, None] = {}
    taken = set(wanted)
    for name in wanted:
        unique, number = name, 1
        while unique in found or (number > 1 and unique in taken):
            unique = f"{name}_{(number := number + 1)}"
        found[unique] = None
    return list(found)
