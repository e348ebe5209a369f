"""A run of items, as a view on one column for each argument of the function."""

import itertools
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# An array here is numeric and 1-D, and gives Python numbers, or has more dimensions and gives rows.
Column: TypeAlias = "list[Any] | tuple[Any, ...] | range | NDArray[Any]"

_NUMBERS_BOXED_AT_ONCE = 2048


class Chunk:
    """Items `start` to `stop` of `columns`. `positions[i]` is where item i stood in the input."""

    __slots__ = ("columns", "positions", "start", "stop")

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

    def snapshot(self) -> "Chunk":
        """The same items, out of reach of a function that changes its input."""
        columns = [c.copy() if _is_replaceable(c) else c for c in self.columns]  # type: ignore[union-attr]
        return Chunk((*columns,), self.start, self.stop, self.positions)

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
    if isinstance(items, range) or items.ndim > 1:
        return iter(items)
    size = _NUMBERS_BOXED_AT_ONCE
    if len(items) <= size:
        return iter(items.tolist())  # type: ignore[no-any-return]
    blocks = (items[begin : begin + size].tolist() for begin in range(0, len(items), size))
    return itertools.chain.from_iterable(blocks)


def pick(column: Column, indices: NDArray[np.intp]) -> Column:
    if isinstance(column, np.ndarray) and column.ndim == 1:
        return column[indices]
    if (
        isinstance(column, range)
        and max(map(abs, (column.start, column.stop, column.step))) < 2**62
    ):
        return indices * column.step + column.start
    return list(map(column.__getitem__, indices.tolist()))
