"""What pymr needs of a library's container. Each kind answers in a module of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import Column
from pymr._columns.packing import Part
from pymr._columns.texts import TextColumn
from pymr._columns.times import TimeColumn
from pymr._columns.values import canonical

Mask: TypeAlias = NDArray[np.bool_]
Positions: TypeAlias = NDArray[np.integer[Any]]
# Values to compare: a 1-D array that holds no objects, or a list.
Cells: TypeAlias = NDArray[Any] | list[Any]


class NotACategoryError(TypeError):
    """A value has no place among ordered categories."""


class Container(ABC):
    """Wraps `data`. A method that makes a container gives the library's own, unwrapped."""

    holds_objects = True
    # Whether named reducers skip its `missing` items.
    marks_missing = True

    def __init__(self, data: Any) -> None:
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data,)

    @abstractmethod
    def items(self) -> Column:
        """As a function receives them. The column holds none of the library's own containers."""

    def texts(self) -> TextColumn | None:
        """The same items, if they are text whose bytes can be had without making them."""
        return None

    def times(self) -> TimeColumn | None:
        """The same for dates and datetimes."""
        return None

    @abstractmethod
    def item(self, position: int) -> Any: ...

    @abstractmethod
    def cells(self) -> Cells:
        """For comparing: a missing item is None, NA, NaN or NaT, and a time keeps every digit."""

    def cell(self, position: int) -> Any:
        return self.sliced(position, position + 1).cells()[0]

    @abstractmethod
    def view(self) -> NDArray[Any] | None:
        """The items as a 1-D array, if that takes no pass over them."""

    def bare_array(self) -> NDArray[Any] | None:
        """An array from which `from_array` would make the same container again."""
        return None

    @abstractmethod
    def missing(self) -> Mask | None:
        """The items that are marked as missing, or None if none is. A NaN is not such a mark."""

    def present(self) -> Self:
        missing = self.missing()
        return self if missing is None else type(self)(self.filter(~missing))

    def codes(self) -> NDArray[Any] | None:
        """Numbers that are equal where the items are, if they come quicker than the items."""
        return None

    @property
    def has_finer_codes(self) -> bool:
        """Whether items with different codes may yet be equal in Python."""
        return False

    def categories(self) -> list[Any] | None:
        """The possible items in their order, if the container has declared one."""
        return None

    def sort_keys(self) -> Cells:
        """Values that order as the items do, of which none is marked as missing."""
        return self.cells()

    def comparable(self) -> Callable[[Any], Any]:
        """Takes a cell, or a value to seek, to one that orders as `sort` has it; or to None."""
        if (categories := self.categories()) is None:
            return canonical
        ranks = {canonical(each): rank for rank, each in enumerate(categories)} | {None: None}

        def rank_of(value: Any) -> int | None:
            try:
                return ranks[canonical(value)]
            except KeyError:
                raise NotACategoryError(f"{value!r} is not one of the ordered categories") from None

        return rank_of

    def sliced(self, start: int, stop: int) -> Self:
        return type(self)(self.data[start:stop])

    def take(self, positions: Positions) -> Any:
        return self.data[positions]

    def filter(self, mask: Mask) -> Any:
        # NumPy takes twice as long to index with an irregular mask.
        return self.take(np.flatnonzero(mask))

    def copy(self) -> Any:
        """It shares no memory, even with an array that the container was made from."""
        return self.take(np.arange(len(self.data)))

    @abstractmethod
    def followed_by(self, others: Sequence[Any]) -> Any: ...

    @abstractmethod
    def from_array(self, array: NDArray[Any]) -> Any:
        """One of this kind, with these labels or this name, that has a number for each item."""

    @abstractmethod
    def from_results(self, parts: list[Part]) -> Any:
        """The same, for results of any type. No value is changed to make it fit."""
