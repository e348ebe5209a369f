"""A run of items, as a view on one column for each argument of the function."""

import itertools
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._native._lists import unbox

# An array here is numeric and 1-D, and gives Python numbers, or has more dimensions and gives rows.
Column: TypeAlias = "list[Any] | tuple[Any, ...] | range | NDArray[Any]"

_NUMBERS_BOXED_AT_ONCE = 2048


class Abandoned(BaseException):
    """Ends a chunk early. The item in hand has had no effect."""


class Chunk:
    """Items `start` to `stop` of `columns`. `positions[i]` is where item i stood in the input."""

    __slots__ = ("columns", "positions", "start", "stop")

    # False where the columns fill up only as they are iterated.
    is_loaded = True

    def __init__(self, columns: tuple[Column, ...], start: int, stop: int, positions: Column):
        self.columns = columns
        self.start = start
        self.stop = stop
        self.positions = positions

    @classmethod
    def whole(cls, columns: tuple[Column, ...], first_position: int = 0) -> "Chunk":
        count = len(columns[0])
        return cls(columns, 0, count, range(first_position, first_position + count))

    def __len__(self) -> int:
        return self.stop - self.start

    def first(self, count: int) -> "Chunk":
        return Chunk(self.columns, self.start, min(self.stop, self.start + count), self.positions)

    def after(self, count: int) -> "Chunk":
        return Chunk(self.columns, min(self.stop, self.start + count), self.stop, self.positions)

    def position(self, index: int) -> int:
        return int(self.positions[self.start + index])

    def selected(self, indices: NDArray[np.intp]) -> "Chunk":
        picks = indices + self.start
        columns = tuple(pick(column, picks) for column in self.columns)
        return Chunk(columns, 0, len(picks), pick(self.positions, picks))

    def trimmed(self) -> "Chunk":
        """With columns that hold only this chunk's items."""
        window = slice(self.start, self.stop)
        columns = tuple(column[window] for column in self.columns)
        return Chunk(columns, 0, len(self), self.positions[window])

    def snapshot(self) -> "Chunk":
        """The same items, out of reach of a function that changes its input."""
        columns = [c.copy() if _is_replaceable(c) else c for c in self.columns]  # type: ignore[union-attr]
        return Chunk((*columns,), self.start, self.stop, self.positions)

    def items(self) -> Iterator[Any]:
        """Those of the first column. It may run on past `stop`."""
        return iterate(self.columns[0], self.start, self.stop)

    def unkept_items(self) -> Iterator[Any]:
        """The same, for a reader that will not ask for them again."""
        return self.items()

    def ran_out(self, error: BaseException | None) -> None:
        """Its items have ended before `stop`, with this exception if any."""
        raise error or RuntimeError("the input shrank during the call")

    def iterators(self) -> list[Iterator[Any]]:
        """One for each column. They may run on past `stop`."""
        return [iterate(column, self.start, self.stop) for column in self.columns]


def _is_replaceable(column: Column) -> bool:
    return type(column) is list or (isinstance(column, np.ndarray) and column.ndim == 1)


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
    numbers, misfits = np.empty(len(column), dtype), np.zeros(len(column), np.uint8)
    unbox(column, 0, dtype.kind, numbers, misfits)
    return None if misfits.any() else numbers
