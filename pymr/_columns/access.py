"""The columns that chunks are made of, and how their items are read."""

import itertools
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._columns.rows import RowColumn
from pymr._columns.texts import TextColumn
from pymr._columns.times import TimeColumn
from pymr._native._lists import unbox

# These make an object only for an item that is asked for.
LazyColumn: TypeAlias = TextColumn | TimeColumn | RowColumn
# An array here is numeric and 1-D, and gives Python numbers, or has more dimensions and gives rows.
Column: TypeAlias = "list[Any] | tuple[Any, ...] | range | NDArray[Any] | LazyColumn"

_NUMBERS_BOXED_AT_ONCE = 2048


def iterate(column: Column, start: int, stop: int) -> Iterator[Any]:
    if isinstance(column, list | tuple):
        iterator: Any = iter(column)
        iterator.__setstate__(start)
        return iterator  # type: ignore[no-any-return]
    items = column[start:stop]
    if not isinstance(items, np.ndarray) or items.ndim > 1:
        return iter(items)
    size = _NUMBERS_BOXED_AT_ONCE
    if len(items) <= size:
        return iter(items.tolist())  # type: ignore[no-any-return]
    blocks = (items[begin : begin + size].tolist() for begin in range(0, len(items), size))
    return itertools.chain.from_iterable(blocks)


def _is_well_within_int64(span: range) -> bool:
    return max(map(abs, (span.start, span.stop, span.step))) < 2**62


def pick(column: Column, indices: NDArray[np.intp]) -> Column:
    if isinstance(column, np.ndarray) and column.ndim == 1:
        return column[indices]
    if isinstance(column, LazyColumn):
        return column.take(indices)
    if isinstance(column, range) and _is_well_within_int64(column):
        return indices * column.step + column.start
    return list(map(column.__getitem__, indices.tolist()))


def as_array(column: Column, dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """The items as bool, int64 or float64, or None unless every one of them is such a number."""
    if isinstance(column, np.ndarray):
        fits = column.ndim == 1 and np.can_cast(column.dtype, dtype)
        return column.astype(dtype, copy=False) if fits else None
    if isinstance(column, range):
        if dtype.kind == "b" or not _is_well_within_int64(column):
            return None
        # arange finds its length in floating point, which a huge step would upset.
        numbers = np.arange(len(column))
        numbers *= column.step
        numbers += column.start
        return numbers.astype(dtype, copy=False)
    if isinstance(column, LazyColumn):
        return None
    numbers, misfits = np.empty(len(column), dtype), np.zeros(len(column), np.uint8)
    unbox(column, 0, dtype.kind, numbers, misfits)
    return None if misfits.any() else numbers
