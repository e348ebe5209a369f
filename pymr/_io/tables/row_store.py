"""Some rows of a table, as dicts."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from pymr._columns.polars_series import PolarsSeries
from pymr._columns.rows import Field, Header, Positions, RowStore
from pymr._io.tables.errors import polars_errors

_MADE_AT_ONCE = 1024


class TableRows(RowStore):
    """A row is made once, so a filter keeps the one that it tested, and a fork needs no Polars."""

    def __init__(self, frame: pl.DataFrame, file: str, with_gaps: set[int]) -> None:
        """`with_gaps` has the columns that have had any, so that one kernel serves from then on."""
        super().__init__()
        self._frame = frame
        self._file = file
        self._with_gaps = with_gaps
        self._made: dict[int, dict[str, Any]] = {}
        # Python may have no such date or time, which must be said before any row is used.
        if not all(map(_is_sure_to_convert, frame)):
            self._block(range(len(frame)))

    @property
    def header(self) -> Header:
        return Header(dict, tuple(self._frame.columns))

    def rows(self, positions: Positions) -> Iterator[Any]:
        starts = range(0, len(positions), _MADE_AT_ONCE)
        blocks = (positions[start : start + _MADE_AT_ONCE] for start in starts)
        return itertools.chain.from_iterable(map(self._block, blocks))

    def _block(self, positions: Positions) -> list[Any]:
        made, wanted = self._made, positions if isinstance(positions, range) else positions.tolist()
        if new := list(itertools.filterfalse(made.__contains__, wanted)):
            is_a_run = new[-1] - new[0] == len(new) - 1 and isinstance(positions, range)
            with polars_errors(self._file):
                part = self._frame.slice(new[0], len(new)) if is_a_run else self._frame[new]
                made.update(zip(new, part.to_dicts(), strict=True))
        return list(map(made.__getitem__, wanted))

    def lasting_objects(self, positions: Positions) -> list[Any]:
        return self._block(positions)

    def _read(self, place: int) -> Field:
        cells = self._frame.to_series(place)
        if cells.null_count():
            self._with_gaps.add(place)
        column, has_gaps = PolarsSeries(cells), place in self._with_gaps
        if lazy := column.texts() or column.times():
            lazy.nulls = (None,) * has_gaps
            return Field(lazy)
        if PolarsSeries(cells.clear()).bare_array() is None:
            return Field(cells.to_list())
        numbers = cells.fill_null(strategy="zero").to_numpy()
        return Field(numbers, np.asarray(cells.is_null().to_numpy()) if has_gaps else None)


def _is_sure_to_convert(cells: pl.Series) -> bool:
    is_plain = cells.dtype.is_numeric() or cells.dtype in (pl.String, pl.Boolean, pl.Null)
    return is_plain or PolarsSeries(cells).times() is not None
