"""Any iterable, as a column with the items that the plain loop would see."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from pymr._sources.chunks import Chunk, Column


def is_series(xs: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(xs, pandas.Series)


def ready_column(xs: Any) -> "Column | None":
    """`xs` as a column, if that takes no iteration that could fail or never end."""
    kind = type(xs)
    if kind is list or kind is range or kind is tuple:
        return xs  # type: ignore[no-any-return]
    if isinstance(xs, np.ndarray):
        if xs.ndim == 0:
            raise TypeError("a 0-d array has no items")
        is_numeric = xs.ndim == 1 and xs.dtype.kind in "biufc"
        if kind is np.ndarray or kind is np.memmap:
            return xs if is_numeric or xs.ndim > 1 else list(xs)
        return list(xs.tolist() if is_numeric else xs)
    if is_series(xs):
        is_numeric = isinstance(xs.dtype, np.dtype) and xs.dtype.kind in "biufc"
        return xs.to_numpy() if is_numeric else list(xs)
    return None


def read_whole(iterables: Sequence[Any]) -> tuple[Chunk, Exception | None]:
    """All the items, or those before an iterator failed, and its exception."""
    columns: list[Column] = []
    failures: list[tuple[int, int, Exception]] = []
    for xs in iterables:
        column = ready_column(xs)
        if column is None:
            iterator, column = iter(xs), []
            try:
                column.extend(iterator)
            except Exception as error:
                failures.append((len(column), len(columns), error))
        columns.append(column)
    if failures:
        shortest = min(map(len, columns))
        count, _, failure = min(failures)
        if count == shortest:
            return Chunk(tuple(columns), 0, count, range(count)), failure
    if len(columns) > 1 and len(set(map(len, columns))) > 1:
        lengths = ", ".join(str(len(column)) for column in columns)
        raise ValueError(f"the iterables have unequal lengths: {lengths}")
    return Chunk.whole(tuple(columns)), None
