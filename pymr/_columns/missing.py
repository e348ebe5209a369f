"""The items that named reducers skip: those that their container marks as missing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import Column, iterate
from pymr._columns.containers import container_of


class Nullable:
    """A column whose items are `values` where `present` is true, and elsewhere None."""

    def __init__(self, values: Column, present: NDArray[np.bool_]) -> None:
        self.values = values
        self.present = present

    @classmethod
    def of(cls, items: list[Any]) -> "Nullable":
        present = np.array([item is not None for item in items], bool)
        return cls([item for item in items if item is not None], present)

    def __len__(self) -> int:
        return len(self.present)

    def __getitem__(self, window: slice) -> "Nullable":
        first, present = np.count_nonzero(self.present[: window.start or 0]), self.present[window]
        return Nullable(self.values[first : first + np.count_nonzero(present)], present)

    def __iter__(self) -> Iterator[Any]:
        values = iterate(self.values, 0, len(self.values))
        return (next(values) if is_present else None for is_present in self.present)


def present_values(column: Any) -> Any:
    return column.values if isinstance(column, Nullable) else column


def marks_missing(xs: Any) -> bool:
    """A None in a list is a value."""
    return (container := container_of(xs)) is not None and container.marks_missing


def split_missing(xs: Any) -> tuple[Any, NDArray[np.bool_] | None]:
    """A container of the items that are present, and unless that is all of them, which they are."""
    container = container_of(xs)
    if container is None or not container.marks_missing or (missing := container.missing()) is None:
        return xs, None
    return container.filter(~missing), ~missing
