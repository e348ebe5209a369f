"""What `Partitions` and its serial twin share: the parts as a sequence, and the plans."""

import operator
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

from pymr._jobs.functions import checked_function
from pymr._partitioning.index import Method
from pymr._partitioning.records import Cells, Records, cells_of
from pymr._partitioning.strategies import Strategy
from pymr._partitioning.values import Inclusive, canonical
from pymr._searching.bounds import included_ends

METHODS = ("auto", "linear", "binary")

Map = Callable[[Any, Any], Any]

_POINT: Any = object()
_SIZES_SHOWN = 16


def check_method(method: Method) -> None:
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")


def check_no_callbacks(compare: Any, hash: Any) -> None:
    if compare is not None or hash is not None:
        raise TypeError("compare= and hash= are for a cffi void *[]: pass key=")


def key_cells(records: Records, key: Any, mapper: Map) -> Cells:
    if key is None:
        return records.cells()
    if not callable(key):
        return records.column(key)
    keys = mapper(checked_function(key, "key"), records.items())
    # From an array, `map` stacks tuples of numbers as rows.
    return list(map(tuple, keys.tolist())) if getattr(keys, "ndim", 1) > 1 else cells_of(keys)


class Parts(Sequence[Any]):
    """A sequence of parts whose sizes are known."""

    closed = False
    _sizes: list[int]

    @abstractmethod
    def _part(self, number: int) -> Any: ...

    def __len__(self) -> int:
        return len(self._sizes)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._part(number) for number in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"no part {index}: there are {len(self)}")
        return self._part(index % len(self))

    @property
    def sizes(self) -> list[int]:
        """The number of records in each part."""
        return list(self._sizes)

    @property
    def skew(self) -> float:
        """The largest size over the mean size: 1.0 is even."""
        total = sum(self._sizes)
        return max(self._sizes) * len(self) / total if total else 1.0

    def close(self) -> None:
        """Free the parts that a cluster holds, as `with` does. Local parts are only marked.

        >>> import pymr
        >>> with pymr.partition([55, 30], 2) as parts:
        ...     parts.closed
        False
        >>> parts.closed
        True
        """
        self.closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Parted(Parts):
    def __init__(self, strategy: Strategy, key: Any, sizes: list[int]) -> None:
        self._strategy, self._sizes = strategy, sizes
        self._key_name = None if callable(key) else key

    @abstractmethod
    def _column(self, name: Any) -> Any:
        """Raises if there is no such column."""

    def __repr__(self) -> str:
        shown = [*map(str, self._sizes[:_SIZES_SHOWN]), *["..."] * (len(self) > _SIZES_SHOWN)]
        key = "" if self._key_name is None else f", key={self._key_name!r}"
        sizes = f"sizes=[{', '.join(shown)}], skew={self.skew:.2f}"
        return f"Partitions(by={self._strategy.name!r}{key}, {sizes})"

    def plan(
        self,
        low: Any,
        high: Any = _POINT,
        inclusive: Inclusive = "both",
        *,
        column: Any = None,
        method: Method = "auto",
    ) -> list[int]:
        """The parts that `find(low)`, or `between(low, high)`, would visit.

        >>> import pymr
        >>> parts = pymr.partition(range(100), by="range", bounds=[40, 80])
        >>> parts.plan(40), parts.plan(30, 45)
        ([1], [0, 1])
        """
        check_method(method)
        if not self._is_key(column):
            self._column(column)
        if high is _POINT:
            return list(self._plan_point(low, column))
        return list(self._plan_span(low, high, inclusive, column))

    def _is_key(self, column: Any) -> bool:
        return column is None or bool(column == self._key_name)

    def _plan_point(self, value: Any, column: Any) -> range:
        if (value := canonical(value)) is None:
            return range(0)
        return self._strategy.plan_point(value) if self._is_key(column) else range(len(self))

    def _plan_span(self, low: Any, high: Any, inclusive: Inclusive, column: Any) -> range:
        low, high, (_, has_high) = canonical(low), canonical(high), included_ends(inclusive)
        if low is None or high is None:
            return range(0)
        if not self._is_key(column):
            return range(len(self))
        return self._strategy.plan_span(low, high, has_high)
