"""Partitions of a cffi `void *[]`, built and searched by the core through C callbacks."""

import functools
import itertools
import random
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._jobs.options import Options, whole_number
from pymr._native.pointer_search import (
    STRATEGIES,
    PointerSet,
    as_pointer,
    comparison,
    pointer_array,
    query,
)
from pymr._partitioning.base import Parts, check_method
from pymr._partitioning.index import Method
from pymr._searching.bounds import included_ends
from pymr._searching.matches import MISS, Match, Matches

_SAMPLES_PER_PART = 256


def partition_pointers(
    data: Any,
    n: int | None,
    by: Any,
    key: Any,
    bounds: Iterable[Any] | None,
    compare: Any,
    hash: Any,
    options: Options,
    seed: int | None = None,
) -> "PointerPartitions":
    if by not in STRATEGIES:
        raise ValueError(f"for a void *[], by must be one of {', '.join(STRATEGIES)}, not {by!r}")
    if by == "hash" and compare is not None and hash is None:
        raise TypeError('by="hash" with compare= needs hash=, which is equal for equal keys')
    threads = None if options.engine == "serial" else options.threads
    items = PointerSet(data, threads, key=key, compare=compare, hash=hash)
    rank = functools.cmp_to_key(comparison(compare))
    parts = options.workers if n is None else whole_number("n", n)
    if bounds is None:
        limits = _even_bounds(items, parts, rank) if by == "range" else []
    else:
        limits = list(bounds)
        if by != "range":
            raise ValueError(f'bounds need by="range", not {by!r}')
        if n is not None and parts != len(limits) + 1:
            raise ValueError(f"{len(limits)} bounds make {len(limits) + 1} parts, but n is {n}")
        if any(rank(b) < rank(a) for a, b in itertools.pairwise(map(as_pointer, limits))):
            raise ValueError("bounds must be sorted in ascending order")
    if by == "range":
        parts = len(limits) + 1
    items.split(parts, by, limits, random.Random(seed).getrandbits(64))
    return PointerPartitions(items, by, rank)


def _even_bounds(items: PointerSet, parts: int, rank: Any) -> list[Any]:
    count = len(items.items)
    rows = random.Random(0).sample(range(count), min(count, parts * _SAMPLES_PER_PART))
    sample = sorted(map(items.key_at, rows), key=rank)
    return [sample[part * len(sample) // parts] for part in range(1, parts) if sample]


class PointerPartitions(Parts):
    """The queries of `Partitions`. Each part is a `void *[]`, and every method scans it."""

    def __init__(self, items: PointerSet, by: str, rank: Any) -> None:
        self._items = items
        self._by = by
        self._rank = rank
        self._sizes = [end - begin for begin, end in itertools.pairwise(items.offsets)]

    def _part(self, number: int) -> Any:
        offsets = self._items.offsets
        return self._records(self._items.positions[offsets[number] : offsets[number + 1]])

    def __repr__(self) -> str:
        return f"<Partitions by {self._by}: sizes {self.sizes}, skew {self.skew:.2f}>"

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
