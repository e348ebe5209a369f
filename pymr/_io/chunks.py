"""A run of items, as a view on one column for each argument of the function."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import Column, iterate, pick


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

    def each_position(self) -> Iterator[int]:
        return iterate(self.positions, self.start, self.stop)

    def indices_of(self, positions: list[int]) -> NDArray[np.intp]:
        """Of the items that stood there."""
        own = self.positions[self.start : self.stop]
        if isinstance(own, range):
            return (np.array(positions, np.intp) - own.start) // own.step
        return np.searchsorted(np.asarray(own), positions)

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
        raise RuntimeError("the input shrank during the call") if error is None else error

    def iterators(self) -> list[Iterator[Any]]:
        """One for each column. They may run on past `stop`."""
        return [iterate(column, self.start, self.stop) for column in self.columns]


def _is_replaceable(column: Column) -> bool:
    return type(column) is list or (isinstance(column, np.ndarray) and column.ndim == 1)
