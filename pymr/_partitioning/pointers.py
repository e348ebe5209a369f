"""Partitions of a cffi `void *[]`, built and searched by the core through C callbacks."""

import random
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._jobs.arguments import Method, Scheme, check_method, included_ends, pointer_rank
from pymr._native.pointer_search import PointerSet, pointer_array, query
from pymr._native.pool import Threads
from pymr._partitioning.parts import Parts
from pymr._searching.matches import MISS, Match, Matches

_SAMPLES_PER_PART = 256


def partition_pointers(
    data: Any, scheme: Scheme, key: Any, compare: Any, hash: Any, threads: Threads | None
) -> "PointerPartitions":
    items = PointerSet(data, threads, key=key, compare=compare, hash=hash)
    by, parts, bounds, seed = scheme
    rank = pointer_rank(compare)
    if by == "range":
        bounds = _even_bounds(items, parts, rank) if bounds is None else bounds
        parts = len(bounds) + 1
    items.split(parts, by, bounds or [], random.Random(seed).getrandbits(64))
    return PointerPartitions(items, by, rank)


def _even_bounds(items: PointerSet, parts: int, rank: Any) -> list[Any]:
    count = len(items.items)
    rows = random.Random(0).sample(range(count), min(count, parts * _SAMPLES_PER_PART))
    sample = sorted(map(items.key_at, rows), key=rank)
    return [sample[part * len(sample) // parts] for part in range(1, parts) if sample]


class PointerPartitions(Parts):
    """The queries of `Partitions`. Each part is a `void *[]`, and every method scans it."""

    def __init__(self, items: PointerSet, by: str, rank: Any) -> None:
        super().__init__(by, None, np.diff(list(items.offsets)).tolist())
        self._items, self._rank = items, rank

    def _part(self, number: int) -> Any:
        offsets = self._items.offsets
        return self._records(self._items.positions[offsets[number] : offsets[number + 1]])

    def find(self, value: Any, *, column: None = None, method: Method = "auto") -> Match:
        _check(column, method)
        position = self._items.find(query(value, value))
        return MISS if position < 0 else Match(position, self._items.items[position])

    def find_all(self, value: Any, *, column: None = None, method: Method = "auto") -> Matches:
        return self.between(value, value, column=column, method=method)

    def between(
        self,
        low: Any,
        high: Any,
        inclusive: str = "both",
        *,
        column: None = None,
        method: Method = "auto",
    ) -> Matches:
        _check(column, method)
        positions = self._items.find_all(query(low, high, *included_ends(inclusive)))
        return Matches(np.array(positions, np.int64), self._records(positions))

    def find_many(
        self, values: Iterable[Any], *, column: None = None, method: Method = "auto"
    ) -> NDArray[np.int64]:
        _check(column, method)
        return np.array([self._items.find(query(value, value)) for value in values], np.int64)

    def sorted(self, *, column: None = None, method: Method = "auto") -> Any:
        _check(column, method)
        rows = range(len(self._items.items))
        return self._records(sorted(rows, key=lambda row: self._rank(self._items.key_at(row))))

    def plan(
        self,
        low: Any,
        high: Any = None,
        inclusive: str = "both",
        *,
        column: None = None,
        method: Method = "auto",
    ) -> list[int]:
        _check(column, method)
        ends = included_ends(inclusive)
        return list(self._items.plan(query(low, low if high is None else high, *ends)))

    def _records(self, positions: Iterable[int]) -> Any:
        return pointer_array(self._items.items[position] for position in positions)


def _check(column: object, method: Method) -> None:
    if column is not None:
        raise TypeError("a void *[] has no columns")
    check_method(method)
