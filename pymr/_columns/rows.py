"""Items that are rows of named columns. Compiled code reads the columns, and makes no row."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._columns.texts import PackedTexts
from pymr._columns.times import TimeColumn

Positions: TypeAlias = "range | NDArray[np.intp]"

# The field that holds each row's own label.
NAME = -1


class Field(NamedTuple):
    """The cells of one column, as a function finds them."""

    values: "list[Any] | NDArray[Any] | PackedTexts | TimeColumn"
    # Where numbers are missing, and what stands for them.
    missing: NDArray[np.bool_] | None = None
    null: Any = None
    # The class of the numbers, if they are NumPy's scalars.
    numpy_type: type | None = None

    def at(self, positions: Positions) -> "Field":
        index: Any = positions
        if isinstance(positions, range):
            index = slice(positions.start, positions.stop)
        values = self.values
        if isinstance(values, PackedTexts | TimeColumn):
            values = values.selected(index)
        elif isinstance(values, list) and not isinstance(index, slice):
            values = list(map(values.__getitem__, index.tolist()))
        else:
            values = values[index]
        missing = None if self.missing is None else self.missing[index]
        return self._replace(values=values, missing=missing)


class Header(NamedTuple):
    """What compiled code knows of a row before it reads a cell."""

    kind: type
    # None unless a label is found by plain equality, as an int or a str.
    labels: tuple[int | str, ...] | None


class RowStore(ABC):
    """Makes rows and fields only when they are asked for."""

    def __init__(self) -> None:
        self._fields: dict[int, Field | None] = {}

    @property
    @abstractmethod
    def header(self) -> Header: ...

    @abstractmethod
    def rows(self, positions: Positions) -> Iterator[Any]: ...

    @abstractmethod
    def lasting_objects(self, positions: Positions) -> list[Any]:
        """What a function can reach through those rows that is still there afterwards."""

    @abstractmethod
    def _read(self, place: int) -> Field | None: ...

    def field(self, place: int) -> Field | None:
        """None if only a row can say what the cells are."""
        if place not in self._fields:
            self._fields[place] = self._read(place)
        return self._fields[place]


class RowColumn:
    def __init__(self, store: RowStore, positions: Positions) -> None:
        self.store = store
        self._positions = positions

    def __len__(self) -> int:
        return len(self._positions)

    def __iter__(self) -> Iterator[Any]:
        return self.store.rows(self._positions)

    def __getitem__(self, index: Any) -> Any:
        picked = range(len(self))[index]
        if isinstance(picked, int):
            return next(iter(self[picked : picked + 1]))
        if picked.step != 1:
            return self.take(np.arange(picked.start, picked.stop, picked.step))
        return RowColumn(self.store, self._positions[index])

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.tolist(),)

    def tolist(self) -> list[Any]:
        return list(self)

    def take(self, indices: NDArray[np.intp]) -> "RowColumn":
        own = self._positions
        return RowColumn(
            self.store, indices + own.start if isinstance(own, range) else own[indices]
        )

    def field(self, place: int) -> Field:
        """For one that the store has."""
        whole = self.store.field(place)
        assert whole
        return whole.at(self._positions)

    def lasting_objects(self) -> list[Any]:
        return self.store.lasting_objects(self._positions)
