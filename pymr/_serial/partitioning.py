"""`partition` and its queries as plain loops."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from pymr._jobs.options import How, Options
from pymr._native.pointers import is_pointer_array
from pymr._partitioning import strategies
from pymr._partitioning.base import Parted, check_method, check_no_callbacks, key_cells
from pymr._partitioning.index import Method
from pymr._partitioning.records import cells_of, snapshot
from pymr._partitioning.values import Inclusive, canonical, in_order
from pymr._searching.bounds import included_ends
from pymr._searching.matches import MISS, Match, Matches
from pymr._serial import mapping


def partition(
    data: Any,
    n: int | None = None,
    *,
    by: str | Callable[[Any], int] = "hash",
    key: Any = None,
    bounds: Iterable[Any] | None = None,
    seed: int | None = None,
    copies: int = 1,
    compare: Any = None,
    hash: Any = None,
    **how: Unpack[How],
) -> "SerialPartitions":
    """`pymr.partition` on one thread. The parts are the same, and a query reads every record.

    >>> import pymr
    >>> pymr.serial.partition([55, 30, 68], 2).find(68)
    Match(position=2, record=68)
    """
    options = Options(**how)
    if is_pointer_array(data):
        from pymr._partitioning.pointers import partition_pointers

        strategies.check_copies(copies)
        alone = Options(engine="serial")
        count = options.workers if n is None and bounds is None else n
        parts = partition_pointers(data, count, by, key, bounds, compare, hash, alone, seed)
        return cast(SerialPartitions, parts)
    check_no_callbacks(compare, hash)
    strategy = strategies.choose(by, n, bounds, seed, copies, options)
    return SerialPartitions(data, strategy, key)


class SerialPartitions(Parted):
    """Has the methods of `pymr.Partitions`. They check `method`, and ignore it."""

    def __init__(self, data: Any, strategy: strategies.Strategy, key: Any) -> None:
        self._records = snapshot(data)
        self._columns: dict[Any, list[Any]] = {}
        if key is not None or not isinstance(strategy, strategies.Positional):
            cells = key_cells(self._records, key, mapping.map)
            self._columns[None] = list(map(canonical, cells))
        if isinstance(strategy, strategies.Range):
            strategy.fit(cells)
        if isinstance(strategy, strategies.Hash | strategies.Range):
            homes = list(map(strategy.part_of, self._columns[None]))
        elif isinstance(strategy, strategies.Custom):
            homes = strategy.checked(mapping.map(strategy.choose, cells)).tolist()
        else:
            assert isinstance(strategy, strategies.Positional)
            homes = strategy.deal(len(self._records)).tolist()
        self._parts: list[list[int]] = [[] for _ in range(strategy.count)]
        for position, home in enumerate(homes):
            self._parts[home].append(position)
        super().__init__(strategy, key, list(map(len, self._parts)))

    def find(self, value: Any, *, column: Any = None, method: Method = "auto") -> Match:
        for position in self._equal_to(value, column, method):
            return Match(position, self._records.record(position))
        return MISS

    def find_all(self, value: Any, *, column: Any = None, method: Method = "auto") -> Matches:
        return self._matches(self._equal_to(value, column, method))

    def between(
        self,
        low: Any,
        high: Any,
        inclusive: Inclusive = "both",
        *,
        column: Any = None,
        method: Method = "auto",
    ) -> Matches:
        left, right = (
            operator.le if closed else operator.lt for closed in included_ends(inclusive)
        )
        low, high, present = canonical(low), canonical(high), self._present(column, method)
        if low is None or high is None:
            return self._matches([])
        return self._matches(at for at, key in present if left(low, key) and right(key, high))

    def find_many(
        self, values: Iterable[Any], *, column: Any = None, method: Method = "auto"
    ) -> NDArray[np.int64]:
        self._present(column, method)
        firsts = [next(self._equal_to(value, column, method), -1) for value in cells_of(values)]
        return np.array(firsts, np.int64)

    def sorted(self, *, column: Any = None, method: Method = "auto") -> Any:
        ordered = in_order(self._present(column, method), operator.itemgetter(1))
        missing = [at for at, key in enumerate(self._column(column)) if key is None]
        return self._matches([at for at, _ in ordered] + missing).records

    def _column(self, name: Any) -> list[Any]:
        name = None if self._is_key(name) else name
        if name not in self._columns:
            cells = self._records.cells() if name is None else self._records.column(name)
            self._columns[name] = list(map(canonical, cells))
        return self._columns[name]

    def _present(self, column: Any, method: Method) -> Iterator[tuple[int, Any]]:
        check_method(method)
        return ((at, key) for at, key in enumerate(self._column(column)) if key is not None)

    def _equal_to(self, value: Any, column: Any, method: Method) -> Iterator[int]:
        value = canonical(value)
        return (at for at, key in self._present(column, method) if key == value)

    def _part(self, number: int) -> Any:
        return self._matches(self._parts[number]).records

    def _matches(self, positions: Iterable[int]) -> Matches:
        found = np.fromiter(positions, np.int64)
        return Matches(found, self._records.take(found))
