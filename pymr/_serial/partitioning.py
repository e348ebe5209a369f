"""`partition` and its queries as plain loops."""

import bisect
import contextlib
import itertools
import operator
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn, Unpack

import numpy as np
from numpy.typing import NDArray

from pymr._columns.records import cells_of, key_cells, snapshot
from pymr._columns.values import canonical, sorted_keys
from pymr._jobs import arguments
from pymr._jobs.arguments import NO_VALUE, Inclusive, Method, Scheme, check_method, included_ends
from pymr._jobs.functions import checked_function
from pymr._jobs.options import How, Options
from pymr._native.index import part_of_hash
from pymr._native.pointer_search import PointerSet, pointer_array, query
from pymr._native.pointers import is_pointer_array
from pymr._partitioning.hashing import stable_hash
from pymr._partitioning.parts import Parts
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
    arguments.check_callbacks(data, by, compare, hash)
    arguments.check_one_copy(copies)
    rank = arguments.pointer_rank(compare) if is_pointer_array(data) else canonical
    scheme = arguments.checked_scheme(by, n, bounds, seed, options.workers, rank)
    if is_pointer_array(data):
        return _OfPointers(
            PointerSet(data, None, key=key, compare=compare, hash=hash), scheme, rank
        )
    return SerialPartitions(data, scheme, checked_function(key, "key") if callable(key) else key)


def _even_bounds(keys: list[Any], parts: int) -> list[Any]:
    """Each part takes an equal share of what is left of a sample, and all of its first key."""
    size = max(8192, 64 * parts)
    if len(keys) > size:
        keys = [keys[row] for row in np.random.default_rng(0).integers(len(keys), size=size)]
    rest, bounds = sorted_keys(key for key in keys if key is not None), []
    for parts_left in range(parts if rest else 0, 1, -1):
        rest = rest[max(len(rest) // parts_left, bisect.bisect(rest, rest[0])) :]
        if not rest:
            break
        bounds.append(rest[0])
    return bounds


class SerialPartitions(Parts):
    """Has the methods of `pymr.Partitions`. They check `method`, and ignore it."""

    _records: Any
    _rank: Callable[[Any], Any] = staticmethod(canonical)

    def __init__(self, data: Any, scheme: Scheme, key: Any) -> None:
        self._records, self._scheme = snapshot(data), scheme
        self._columns: dict[Any, list[Any]] = {}
        by, count, bounds, seed = scheme
        rows = len(self._records)
        if key is not None or callable(by) or by in ("hash", "range"):
            cells = key_cells(self._records, key, mapping.map)
            keys = self._columns[None] = list(map(canonical, cells))
        if by == "range":
            self._bounds = (
                _even_bounds(keys, count) if bounds is None else [*map(canonical, bounds)]
            )
        if callable(by):
            answers = enumerate(mapping.map(by, cells))
            homes = [arguments.checked_part(answer, row, count) for row, answer in answers]
        elif by in ("hash", "range"):
            homes = list(map(self._home, keys))
        elif by == "random":
            homes = np.random.default_rng(seed).integers(count, size=rows, dtype=np.uint32).tolist()
        else:
            turns = [row % count for row in range(rows)]
            homes = sorted(turns) if by == "block" else turns
        self._parts: list[list[int]] = [[] for _ in range(count)]
        for position, home in enumerate(homes):
            self._parts[home].append(position)
        name = getattr(by, "__name__", type(by).__name__) if callable(by) else by
        super().__init__(name, key, list(map(len, self._parts)))

    def _home(self, key: Any) -> int:
        if self._scheme.by == "hash":
            return int(part_of_hash(stable_hash(key), self._scheme.parts))
        try:
            return self._scheme.parts - 1 if key is None else bisect.bisect(self._bounds, key)
        except TypeError as error:
            raise TypeError(f"the keys cannot be compared with the bounds: {error}") from None

    def plan(
        self,
        low: Any,
        high: Any = NO_VALUE,
        inclusive: Inclusive = "both",
        *,
        column: Any = None,
        method: Method = "auto",
    ) -> list[int]:
        check_method(method)
        if not self._is_key(column):
            self._column(column)
        return self._plan(low, high, inclusive, self._scheme.by if self._is_key(column) else None)

    def _plan(self, low: Any, high: Any, inclusive: Inclusive, by: Any) -> list[int]:
        is_point, (_, has_high) = high is NO_VALUE, included_ends(inclusive)
        low, high = canonical(low), canonical(low if is_point else high)
        if low is None or high is None:
            return []
        if is_point and by in ("hash", "range"):
            with contextlib.suppress(TypeError):  # with no hash or order, it may still equal a key
                return [self._home(low)]
        elif by == "range":
            last = (bisect.bisect_right if has_high else bisect.bisect_left)(self._bounds, high)
            return [] if high < low else list(range(self._home(low), last + 1))
        return list(range(len(self)))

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
        # `low` and `high` may own what they point to, so they must outlive the loop.
        least, most, present = self._rank(low), self._rank(high), self._present(column, method)
        if least is None or most is None:
            return self._matches([])
        return self._matches(at for at, key in present if left(least, key) and right(key, most))

    def find_many(
        self, values: Iterable[Any], *, column: Any = None, method: Method = "auto"
    ) -> NDArray[np.int64]:
        self._present(column, method)
        firsts = [next(self._equal_to(value, column, method), -1) for value in cells_of(values)]
        return np.array(firsts, np.int64)

    def sorted(self, *, column: Any = None, method: Method = "auto") -> Any:
        ordered = sorted_keys(self._present(column, method), operator.itemgetter(1))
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
        value = self._rank(value)
        return (at for at, key in self._present(column, method) if key == value)

    def _part(self, number: int) -> Any:
        return self._matches(self._parts[number]).records

    def _matches(self, positions: Iterable[int]) -> Matches:
        found = np.fromiter(positions, np.int64)
        return Matches(found, self._records.take(found))


class _Pointers:
    """A `void *[]` as records."""

    def __init__(self, items: Any) -> None:
        self.record = items.__getitem__

    def take(self, positions: NDArray[np.int64]) -> Any:
        return pointer_array(map(self.record, positions.tolist()))

    def column(self, name: Any) -> NoReturn:
        raise TypeError("a void *[] has no columns")


class _OfPointers(SerialPartitions):
    """The core's serial functions split and plan. The queries are the same loops."""

    def __init__(self, items: PointerSet, scheme: Scheme, rank: Callable[[Any], Any]) -> None:
        by, count, bounds, seed = self._scheme = scheme
        keys = [items.key_at(row) for row in range(len(items.items))]
        if by == "range" and bounds is None:
            sample = sorted(random.Random(0).sample(keys, min(len(keys), 256 * count)), key=rank)
            bounds = [sample[part * len(sample) // count] for part in range(1, count) if sample]
            count = len(bounds) + 1
        items.split(count, by, bounds or [], random.Random(seed).getrandbits(64))
        self._items, self._rank, self._records = items, rank, _Pointers(items.items)
        self._columns = {None: list(map(rank, keys))}
        self._parts = [list(items.positions[a:b]) for a, b in itertools.pairwise(items.offsets)]
        Parts.__init__(self, by, None, list(map(len, self._parts)))

    def _plan(self, low: Any, high: Any, inclusive: Inclusive, by: Any) -> list[int]:
        high = low if high is NO_VALUE or high is None else high
        return list(self._items.plan(query(low, high, *included_ends(inclusive))))
