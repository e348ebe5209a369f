"""Prints a result as an aligned table, as CSV or as JSON."""

import csv
import datetime
import io
import itertools
import json
import math
import re
import tempfile
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

Row: TypeAlias = Sequence[Any]

# Nothing is printed before this many rows are ready, so that most failures print no rows at all.
ROWS_AT_ONCE = 10_000
_SPOOLED_IN_MEMORY = 16 << 20
# A longer cell is printed whole, but the other rows are not padded to match it.
_WIDEST_COLUMN = 120


class Numeral(str):
    """A cell of a column of numbers, as it was written."""


_NUMBERS = (int, float, Decimal, Numeral)
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# What any reader of JSON takes in whole, and tells from its neighbours.
is_numeral = re.compile(r"0|-?[1-9][0-9]{0,14}").fullmatch
_FORMULA = re.compile(r"[\t\r]|\s*[-+=@\uff0b\uff0d\uff1d\uff20]")
_SIGNED_NUMERAL = re.compile(r"\s*[-+][^-+=@*/&|!(A-Za-z]*([eE][-+]?[0-9]+)?\s*")
_NEGATIVE_NUMBER = re.compile(r"-[0-9.,]*[0-9]([eE][-+]?[0-9]+)?")
# Control characters, line separators, overrides of the writing direction and lone surrogates.
_HARMFUL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Result(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Row]


def harmless(text: str) -> str:
    """The text on one line, with escapes in place of what a terminal would obey."""
    return _HARMFUL.sub(lambda found: ascii(found[0])[1:-1], text)


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _text(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool | list | dict):
        return _json(cell)
    if isinstance(cell, bytes):
        return cell.hex()
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _for_reading(cell: Any) -> str:
    if isinstance(cell, float):
        # The 16th and 17th digits are mostly rounding noise. CSV and JSON keep them.
        return repr(float(f"{cell:.15g}"))
    return harmless(_text(cell))


def _for_spreadsheets(cell: Any) -> str:
    text = _text(cell)
    # Among numbers, `missing` may have let any text through.
    is_number = type(cell) in _NUMBERS and (
        type(cell) is not Numeral or _SIGNED_NUMERAL.fullmatch(text)
    )
    if is_number or not _FORMULA.match(text) or _NEGATIVE_NUMBER.fullmatch(text):
        return text
    return "'" + text


def _json(cell: Any) -> str:
    if cell is None:
        return "null"
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, Numeral):
        return cell if _JSON_NUMBER.fullmatch(cell) else _quoted(cell)
    if isinstance(cell, int | float | Decimal):
        return str(cell) if isinstance(cell, int) or math.isfinite(cell) else "null"
    if isinstance(cell, list):
        return f"[{', '.join(map(_json, cell))}]"
    if isinstance(cell, dict):
        return f"{{{', '.join(f'{_quoted(key)}: {_json(each)}' for key, each in cell.items())}}}"
    return _quoted(_text(cell))


_quoted = json.JSONEncoder(ensure_ascii=False).encode


def _blocks(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Lists of rows, the last of them short and perhaps empty."""
    rest = iter(rows)
    while len(block := list(itertools.islice(rest, ROWS_AT_ONCE))) == ROWS_AT_ONCE:
        yield block
    yield block


def _as_table(result: Result) -> Iterator[str]:
    header = [harmless(name) for name in result.header]
    widths = [_width(name) for name in header]
    kinds: list[set[type]] = [set() for _ in header]

    def line(cells: Iterable[str]) -> str:
        padded = []
        for cell, width, is_number in zip(cells, widths, are_numbers, strict=True):
            padding = " " * (width - _width(cell))
            padded.append(padding + cell if is_number else cell + padding)
        return "  ".join(padded).rstrip(" ") + "\n"

    # The widths depend on the last row, so a long result waits on disk.
    with tempfile.SpooledTemporaryFile(_SPOOLED_IN_MEMORY, "w+", encoding="utf-8") as spool:
        for block in _blocks(result.rows):
            columns = []
            for i, cells in enumerate(zip(*block, strict=True)):
                columns.append(list(map(_for_reading, cells)))
                widths[i] = max(widths[i], min(max(map(_width, columns[i])), _WIDEST_COLUMN))
                kinds[i].update(map(type, cells))
            spool.write("".join("\t".join(row) + "\n" for row in zip(*columns, strict=True)))
        are_numbers = [bool(kind) and kind <= {*_NUMBERS, type(None)} for kind in kinds]
        yield line(header) + line("-" * width for width in widths)
        spool.seek(0)
        while saved := spool.readlines(1 << 20):
            yield "".join(line(row[:-1].split("\t")) for row in saved)


def _as_csv(result: Result) -> Iterator[str]:
    for block in _blocks(itertools.chain([result.header], result.rows)):
        text = io.StringIO()
        csv.writer(text).writerows(map(_for_spreadsheets, row) for row in block)
        yield text.getvalue()


def _as_json(result: Result) -> Iterator[str]:
    opening = "[\n"
    for block in filter(None, _blocks(result.rows)):
        objects = (_json(dict(zip(result.header, row, strict=True))) for row in block)
        yield opening + ",\n".join(objects)
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


FORMATS: dict[str, Callable[[Result], Iterator[str]]] = {
    "table": _as_table,
    "csv": _as_csv,
    "json": _as_json,
}
