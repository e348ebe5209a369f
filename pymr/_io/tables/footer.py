"""A row of totals at the foot of a file, which would count every number twice."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import polars as pl

from pymr._base.errors import InputError
from pymr._io.tables.block import LINE_END, Block
from pymr._io.tables.rows import Row

_LABEL = re.compile(r"\W*(grand )?(totals?|sum)\W*", re.IGNORECASE)
_MAY_BE_LABELLED = re.compile(rb"total|sum", re.IGNORECASE)
# Totals are often rounded to two decimals.
_ROUNDING = 0.0051


def without_footer(
    blocks: Iterator[Block], footer: bool | None, reread: Callable[[], Iterable[Block]] | None
) -> Iterator[Block]:
    """Drops the last row if `footer` is True. If it is None, refuses a last row of totals."""
    last, count = None, 0
    try:
        for block in blocks:
            if re.search(b"[^%s]" % re.escape(_blanks(block)), block.data) or any(block.rows()):
                if last:
                    yield last
                last, count = block, count + 1
    except InputError:
        if last:
            yield last
        raise
    if last is None:
        return
    if footer or (footer is None and _MAY_BE_LABELLED.search(_last_line(last))):
        row = max(last.rows(), default=None)
        if row and footer:
            ends = (end.end() for end in LINE_END.finditer(last.data))
            size = max(itertools.islice(ends, row.line - last.first_line), default=0)
            last = last._replace(data=last.data[:size])
        elif row and any(map(_LABEL.fullmatch, row.cells)):
            every = [last] if count == 1 else reread() if reread else None
            # What cannot be read again is judged by its label alone.
            if every is None or _holds_a_total(row, last, every):
                raise InputError(
                    f"{last.file}:{row.line}: the last row seems to total the rows above. "
                    "Pass footer=True to leave it out, or footer=False if it is data."
                )
    yield last


def _blanks(block: Block) -> bytes:
    return b' \t\r\n"' + block.layout.dialect.separator.encode()


def _last_line(block: Block) -> bytes:
    data = block.data.rstrip(_blanks(block))
    start = data.rfind(b"\n") + 1
    return data[max(start, data.rfind(b"\r", start)) :]


def _holds_a_total(row: Row, last: Block, blocks: Iterable[Block]) -> bool:
    def total(column: pl.Series, position: int) -> float:
        with suppress(InputError):
            return float(
                last.layout.formats[position].numbers(column, str, {}).cast(pl.Float64).sum()
            )
        return math.nan

    written = enumerate(row.cells[: len(last.layout.names)])
    stated = {i: total(pl.Series([cell]), i) for i, cell in written if re.search(r"\d", cell)}
    if not stated:
        return False
    above = {i: -number for i, number in stated.items()}
    for block in blocks:
        columns, _ = block.read(dict.fromkeys(stated, pl.String))
        for i, column in zip(stated, columns, strict=True):
            above[i] += total(column, i)
    return any(above[i] and math.isclose(above[i], stated[i], abs_tol=_ROUNDING) for i in stated)
