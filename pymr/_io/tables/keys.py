"""A table's keys, which stay in Polars and as they were written until all have been seen."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pymr._base.errors import InputError
from pymr._columns.keys import Encoded, codes_of
from pymr._columns.polars_series import PolarsSeries
from pymr._io.tables.block import Codes
from pymr._io.tables.errors import polars_errors
from pymr._io.tables.reader import Reader
from pymr._native import group
from pymr._native.pool import Threads

_ALONE = Threads(1)
_FEW = 16


class TableKeys(Encoded):
    """Tuples, if there are several columns. One that is in `picks` has row i at `picks[i]`."""

    def __init__(self, columns: list[pl.Series], picks: Codes, reader: Reader) -> None:
        self._columns = columns
        self._picks = picks
        self._reader = reader

    def __len__(self) -> int:
        return len(self._picks.get(0, self._columns[0]))

    def codes(self) -> NDArray[Any]:
        first, picks = self._columns[0], self._picks.get(0)
        if len(self._columns) == 1 and picks is not None and len(first) * _FEW < len(picks):
            # The few keys that are listed twice meet when parts are merged.
            return picks
        each = map(_codes, self._columns)
        codes, *others = (c[self._picks[i]] if i in self._picks else c for i, c in enumerate(each))
        for other in others:
            high, low = (group.number(each, _ALONE)[1] for each in (codes, other))
            codes = high.astype(np.int64) << 32 | low
        return codes

    def take(self, rows: NDArray[Any]) -> "TableKeys":
        if len(self._columns) == 1 and self._picks and len(rows) == len(self._columns[0]):
            # Those are the first rows of all the listed keys.
            return TableKeys(self._columns, {}, self._reader)
        columns = [
            column.gather(self._picks[i][rows] if i in self._picks else rows)
            for i, column in enumerate(self._columns)
        ]
        return TableKeys(columns, {}, self._reader)

    def joined(self, later: Sequence[Self]) -> Self | None:
        for columns in zip(*(keys._columns for keys in (self, *later)), strict=True):
            dtypes = {column.dtype for column in columns} - {pl.Null}
            if pl.Object in dtypes or (
                len(dtypes) > 1 and not all(dtype.is_signed_integer() for dtype in dtypes)
            ):
                return None
        frames = [
            pl.DataFrame({str(i): c for i, c in enumerate(k._columns)}) for k in (self, *later)
        ]
        return type(self)(pl.concat(frames, how="vertical_relaxed").get_columns(), {}, self._reader)

    def decoded(self) -> list[Any]:
        with polars_errors(self._reader.file):
            return items_of(list(map(self._reader.typed_keys, self._columns)))


def items_of(columns: list[pl.Series]) -> list[Any]:
    """The cells of one column, or tuples of those of several."""
    lists = [column.to_list() for column in columns]
    return lists[0] if len(lists) == 1 else list(zip(*lists, strict=True))


def _codes(column: pl.Series) -> NDArray[Any]:
    series = PolarsSeries(column)
    codes = (
        series.codes()
        if not column.dtype.is_nested()
        else column.rank("dense").fill_null(0).to_numpy()
    )
    try:
        return codes_of(series.items()) if codes is None else codes
    except TypeError as error:
        raise InputError(f"column {column.name!r} cannot be a key: it has an {error}") from None
