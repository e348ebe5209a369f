"""Named columns, each a list or an array, as a DataFrame."""

from typing import Any

import numpy as np

from pymr._columns.packing import pack
from pymr._columns.polars_series import PolarsSeries
from pymr._columns.values import is_absent
from pymr._native._lists import types_of

_POLARS_TIMES = {"M8[D]", *(f"{kind}8[{unit}]" for kind in "mM" for unit in ("ms", "us", "ns"))}


def pandas_frame(index: dict[str, Any], columns: dict[str, Any]) -> Any:
    import pandas as pd

    def series(column: Any) -> Any:
        if isinstance(column, np.ndarray):
            # An index cannot hold float16.
            return pd.Series(column, dtype="f4" if column.dtype == "f2" else None, copy=True)
        # pandas would round large integers that have a None or a float among them.
        present = pack([item for item in column if item is not None])
        if present.ndim == 1 and present.dtype.kind in "biuf":
            has_none = len(present) < len(column)
            nullable = {"b": "boolean", "i": "Int64", "u": "UInt64"}.get(present.dtype.kind, float)
            return pd.Series(column, dtype=nullable) if has_none else pd.Series(present)
        is_one_kind = len(types_of(column) - {type(None)}) == 1 and present.dtype == object
        return pd.Series(
            column, dtype=None if is_one_kind and type(present[0]) is not int else object
        )

    frame = pd.DataFrame({name: series(column) for name, column in (index | columns).items()})
    return frame.set_index(list(index))


def polars_frame(keys: dict[str, Any], columns: dict[str, Any]) -> Any:
    import polars as pl

    def series(name: str, column: Any) -> Any:
        if not isinstance(column, np.ndarray) or column.dtype.kind not in "biufmM":
            items = column.tolist() if isinstance(column, np.ndarray) else list(column)
            if not {float, type(None)}.issuperset(map(type, items)):
                items = [None if is_absent(item) else item for item in items]
            empty = pl.Series(name, [])
            return PolarsSeries(empty).from_results([items]) if items else empty
        is_coarse = column.dtype.kind in "mM" and column.dtype.str[1:] not in _POLARS_TIMES
        return pl.Series(name, column.astype(f"{column.dtype.kind}8[ms]") if is_coarse else column)

    return pl.DataFrame([series(name, column) for name, column in (keys | columns).items()])
