"""The protocol of inputs that are read from files. A new kind of input is one subclass."""

import enum
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from pymr._io.source import Source
from pymr._io.stream import source_of_rows


class Use(enum.IntEnum):
    """What an input is read for, which may allow a quicker form than its items. Those always do.

    A column of the first four is `Nullable` where cells are missing. Each serves those before it.
    """

    PRESENCE = enum.auto()  # only whether each item is there
    LABEL = enum.auto()  # only which items are equal
    VALUE = enum.auto()
    NUMBER = enum.auto()  # anything else is an error
    ITEM = enum.auto()  # as a function receives it
    KEY = enum.auto()  # to group by
    CODED_KEY = enum.auto()  # the same, and it may be `Encoded`
    FREQUENCY = enum.auto()  # a key with no values, so equal ones may come together, as `Repeated`


class Dataset:
    """It supplies chunks and never reduces. Only `__iter__` must be defined."""

    # Whether named reducers skip its None.
    marks_missing = False
    # Whether it has one type of number, though a chunk with no fractions may come as integers.
    widens = False

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError

    def items(self, use: Use) -> Iterator[Any]:
        """One by one, with None for what is missing."""
        return iter(self)

    def with_keys(self, keys: Callable[[], set[str] | None]) -> Self:
        """If its items are dicts, they may leave out all but these keys. None stands for all."""
        return self

    def is_beside(self, other: object) -> bool:
        """Whether one pass can read both, as for two columns of a table."""
        return False

    def open(self, others: Sequence[Self], uses: Sequence[Use], threads: int) -> Source:
        """A column of its own items, and one for each of the others, which are beside it."""
        skips = self.marks_missing and uses[0] < Use.ITEM
        items = self.items(uses[0])
        return source_of_rows((x for x in items if x is not None) if skips else items, 1, False)

    def divided(self, count: int) -> Sequence[Self] | None:
        """About `count` parts that other machines can read, or None if only this one can."""
        return None

    def located(self, error: BaseException) -> BaseException:
        """An error from one of those parts, with its place in the whole."""
        return error
