"""Tells titles, a header and data apart, among the first rows of a file."""

import itertools
import re

from pymr._io.tables.cells import MISSING_NUMBERS
from pymr._io.tables.rows import Row

# It only has to tell numbers from names, so it is looser than their grammar.
_SIGN = r"(?:[A-Z]{0,2}[^\w\s<>%#.,+-]|[A-Z]{3}\b|kr\b\.?|zł|[\s-])*"
_NUMBER = re.compile(rf"\s*\+?{_SIGN}[.,]?\d[\d.,'\u2019\s]*([eE][+-]?\d+)?{_SIGN}")
_PLACEHOLDER = re.compile(r"\W*|\s*n\.a\.\s*", re.IGNORECASE)
_DATE = re.compile(
    r"\s*(\d{1,4}([-/.])\d\d?\2\d{1,4}|\d\d?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}"
    r"|[^\W\d]{3,9} \d\d?,? \d{4}|\d\d?:\d\d)([ T:][\d:.+Z -]*([APap][Mm])?)?\s*"
)
_YEAR = re.compile(r"\s*(19|20)\d\d\s*")
# Above a blank line; above a header that types give away; and otherwise.
_MOST_TITLES_APART, _MOST_TITLES, _MOST_DOUBTFUL_TITLES = 30, 10, 3


def is_number(cell: str) -> bool:
    return _kind(cell) == "number"


def _kind(cell: str) -> str | None:
    if _PLACEHOLDER.fullmatch(cell) or cell.strip() in MISSING_NUMBERS:
        return None
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "text"


def _kinds_below(body: list[list[str]], position: int) -> set[str]:
    return set(filter(None, (_kind(row[position]) for row in body[:50])))


def _is_a_header(cells: list[str], body: list[list[str]]) -> bool:
    """Whether the types of its cells show that, beside those of the cells below."""
    columns = [(cell, _kind(cell), _kinds_below(body, i)) for i, cell in enumerate(cells)]
    alike = [(cell, kind) for cell, kind, below in columns if below == {kind} != {"text"}]
    # No name is a date over dates, or a fraction over numbers.
    if any(kind == "date" or re.search(r"[.,]\d", cell) for cell, kind in alike):
        return False
    if any(kind and below and not below & {kind, "text"} for _, kind, below in columns):
        return True
    numbered = [i for i, (_, kind, _) in enumerate(columns) if kind == "number"]
    years = [int(cells[i]) for i in numbered if _YEAR.fullmatch(cells[i])]
    if len(years) == len(numbered) > 1 and sorted({*years}) in (years, years[::-1]):
        return not (body and all(_YEAR.fullmatch(row[numbered[0]]) for row in body))
    # As pandas writes a frame that has no names.
    return len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]


def looks_like_data(cells: list[str], body: list[list[str]]) -> bool:
    for position, cell in enumerate(cells):
        below = _kinds_below(body, position)
        is_missing = cell.strip() in MISSING_NUMBERS and below == {"number"}
        if is_missing or (_kind(cell) in ("number", "date") and below != {"text"}):
            return not _is_a_header(cells, body)
    return False


def count_titles(rows: list[Row], width: int) -> int:
    """The rows above the header. None of them could be data."""
    fits = [i for i, row in enumerate(rows) if len(row.cells) == width and any(row.cells[1:])]
    # A title may have as many fields as the table.
    for index in fits[1:_MOST_TITLES]:
        header, above = rows[index], rows[:index]
        is_commented = all(row.cells[0].startswith("#") for row in above)
        is_apart = _follows_a_gap(rows, index) and _is_a_header(header.cells, _body(rows, index))
        if (is_commented or is_apart) and all(_is_plainly_a_title(row, header) for row in above):
            return index
    if fits and fits[0] and _are_titles(rows, fits[0]):
        return fits[0]
    # Then the first row that could be a header is one, and any row that does not fit is refused.
    before = enumerate(rows[: fits[0] if fits else 0])
    start = next((i for i, row in before if _filled(row)[1:] and not _is_comment(row, width)), 0)
    is_apart = start > 0 and (_follows_a_gap(rows, start) or _is_comment(rows[start - 1], width))
    return start if is_apart and start <= _MOST_TITLES_APART else 0


def _are_titles(rows: list[Row], index: int) -> bool:
    header, body = rows[index], _body(rows, index)
    above = [row for row in rows[:index] if not _is_comment(row, len(header.cells))]
    is_apart, is_header = _follows_a_gap(rows, index), _is_a_header(header.cells, body)
    if doubtful := [row for row in above if not _is_plainly_a_title(row, header)]:
        # Such a row could be a header, unless it stands alone above what plainly is one.
        are_alone = all(_follows_a_gap(rows, rows.index(row) + 1) for row in doubtful)
        is_new = not {*_filled(doubtful[0])} <= {*header.cells}
        are_no_table = _are_settings(doubtful) or (are_alone and is_new)
        return is_header and are_no_table and len(above) <= _MOST_TITLES
    if not above or is_header:
        return len(above) <= (_MOST_TITLES_APART if is_apart else _MOST_TITLES)
    # With no types to go by, the next row must be able to hold names.
    if is_padded(header.cells) or not {*_filled(header)}.isdisjoint(itertools.chain(*body)):
        return is_apart and " " in above[-1].cells[0].strip()
    if is_apart:
        return len(above) <= _MOST_TITLES_APART
    is_even = 2 <= len(body) == len(rows) - index - 1
    lacks_a_name = len(above[-1].cells) == len(header.cells) == 2
    kinds = set(map(_kind, header.cells))
    # Under a narrow title, a row with numbers is refused later, as a missing header.
    is_a_row = kinds == {"text"} or (
        "text" in kinds and len(header.cells) > 2 > len(above[-1].cells)
    )
    return is_even and is_a_row and not lacks_a_name and len(above) <= _MOST_DOUBTFUL_TITLES


def _are_settings(rows: list[Row]) -> bool:
    """Such as an account and a period. A column has one kind of value, under a name."""
    if any(len(_filled(row)) != 2 for row in rows):
        return False
    first, *rest = (_kind(_filled(row)[1]) for row in rows)
    return len({*rest} - {None}) > 1 or (first in ("number", "date") and {*rest} != {first})


def _is_plainly_a_title(row: Row, header: Row) -> bool:
    filled = _filled(row)
    is_prose = is_padded(row.cells) and not is_padded(header.cells)
    return (
        len(filled) == 1
        or is_prose
        or filled[0].endswith(":")
        or _is_comment(row, len(header.cells))
    )


def _is_comment(row: Row, width: int) -> bool:
    is_a_hint = row.cells[0].startswith("sep=") and len(_filled(row)) == 1
    return is_a_hint or (row.cells[0].startswith("#") and len(row.cells) != width)


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell.strip(" \t")]


def _follows_a_gap(rows: list[Row], index: int) -> bool:
    return rows[index - 1].last_line + 1 < rows[index].line


def _body(rows: list[Row], index: int) -> list[list[str]]:
    return [row.cells for row in rows[index + 1 :] if len(row.cells) == len(rows[index].cells)]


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
