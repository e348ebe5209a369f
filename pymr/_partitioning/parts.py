"""What `partition` returns, in any form: a sequence of parts."""

import operator
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

_SIZES_SHOWN = 16


class Parts(Sequence[Any]):
    """A sequence of parts whose sizes are known."""

    closed = False

    def __init__(self, by: str, key: Any, sizes: list[int]) -> None:
        self._by, self._sizes = by, sizes
        self._key_name = None if callable(key) else key

    @abstractmethod
    def _part(self, number: int) -> Any: ...

    def __repr__(self) -> str:
        shown = [*map(str, self._sizes[:_SIZES_SHOWN]), *["..."] * (len(self) > _SIZES_SHOWN)]
        key = "" if self._key_name is None else f", key={self._key_name!r}"
        sizes = f"sizes=[{', '.join(shown)}], skew={self.skew:.2f}"
        return f"Partitions(by={self._by!r}{key}, {sizes})"

    def _is_key(self, column: Any) -> bool:
        return column is None or bool(column == self._key_name)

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
