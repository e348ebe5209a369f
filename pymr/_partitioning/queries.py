"""`Partitions`: the records, their columns by part, and the queries on them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.forks import cached_property
from pymr._columns.records import cells_of, key_cells, records_of, snapshot, texts_of
from pymr._jobs.arguments import METHODS, Inclusive, Method, check_method
from pymr._jobs.functions import checked_function
from pymr._native.group import MOST_ROWS
from pymr._native.index import HashOf, Split, split
from pymr._native.pool import Threads
from pymr._ordering.samplesort import stable_argsort
from pymr._partitioning import keys
from pymr._partitioning.index import Slots, Store
from pymr._partitioning.planning import Map, PlannedParts
from pymr._partitioning.strategies import Custom, Hash, Positional, Range, Strategy
from pymr._partitioning.texts import HashedTexts
from pymr._searching.matches import MISS, Match, Matches


class _Searchable:
    """The codes of one column, laid out by part."""

    def __init__(
        self,
        coding: keys.Coding,
        codes: keys.Codes,
        layout: Split,
        threads: Threads,
        is_hashed: bool,
    ) -> None:
        self.coding, self._layout, self._threads = coding, layout, threads
        self.by_code = Store(codes, layout, threads, is_hashed)

    @cached_property
    def by_rank(self) -> Store:
        if self.coding.are_codes_ranks:
            return self.by_code
        return Store(self.coding.ranks(self.by_code.codes), self._layout, self._threads, False)


class Partitions(PlannedParts):
    """A sequence of parts, which `partition` makes, and searches that visit few of them.

    >>> import pymr
    >>> parts = pymr.partition([55, 30, 68, 39, 90], by="range", bounds=[40, 80])
    >>> parts
    Partitions(by='range', sizes=[2, 2, 1], skew=1.20)
    >>> list(parts)
    [[30, 39], [55, 68], [90]]

    Every query takes `column=`, to search another column than the key in every part, and
    `method=`: "linear" scans a part, "binary" sorts it once and bisects, and "auto" chooses.
    """

    def __init__(
        self, data: Any, strategy: Strategy, key: Any, mapper: Map, threads: Threads
    ) -> None:
        # An array that is its own key is copied once, by the split, and its records go by slot.
        is_array = type(data) in (np.ndarray, np.memmap) and data.ndim == 1 and len(data)
        self._is_by_slot = bool(is_array and key is None and keys.is_own_code(data.dtype))
        self._records = records_of(np.asarray(data)) if self._is_by_slot else snapshot(data)
        if len(self._records) > MOST_ROWS:
            raise ValueError(f"at most {MOST_ROWS} records can be partitioned")
        self._threads, self._is_hashed = threads, isinstance(strategy, Hash)
        self._columns: dict[Any, _Searchable] = {}
        self._texts: HashedTexts | None = None
        if self._is_hashed and not callable(key) and (texts := self._records.texts(key)):
            self._texts = HashedTexts(texts, strategy.count, threads)
            self._layout = self._texts.layout
        elif isinstance(strategy, Positional) and key is None and not self._is_by_slot:
            # Such records need no key until one is asked for.
            self._layout, _ = split(
                strategy.deal(len(self._records)), strategy.count, None, threads
            )
        else:
            key = checked_function(key, "key") if callable(key) else key
            self._split_by_key(strategy, key_cells(self._records, key, mapper), mapper)
        if self._is_by_slot:
            self._records = records_of(self._columns[None].by_code.codes.view(data.dtype))
        ends = self._layout.offsets
        super().__init__(strategy, key, (ends[1:] - ends[:-1]).tolist())

    def _split_by_key(self, strategy: Strategy, cells: Any, mapper: Map) -> None:
        coding, codes = keys.encode(cells)
        parts: NDArray[np.uint32] | HashOf
        if isinstance(strategy, Range):
            strategy.fit(cells)
        if isinstance(strategy, Hash | Range):
            parts = strategy.assign(coding, codes, self._threads)
        elif isinstance(strategy, Custom):
            parts = strategy.checked(mapper(strategy.choose, cells))
        else:
            assert isinstance(strategy, Positional)
            parts = strategy.deal(len(codes))
        self._layout, moved = split(parts, strategy.count, codes, self._threads)
        assert moved is not None
        is_hashed = isinstance(parts, HashOf) and parts.numbers is codes
        self._columns[None] = _Searchable(coding, moved, self._layout, self._threads, is_hashed)

    def find(self, value: Any, *, column: Any = None, method: Method = "auto") -> Match:
        """The first record whose key equals `value`. Only a miss is false.

        >>> import pymr
        >>> pymr.partition(["b", "a", "a"], 2).find("a")
        Match(position=1, record='a')
        """
        if method not in METHODS:
            check_method(method)
        by_hash = self._texts_for(column, method) if type(value) is str else None
        if by_hash and (row := by_hash.row(value)) is not None:
            return Match(row, self._records.record(row)) if row >= 0 else MISS
        searched = self._columns.get(column) or self._column(column)
        if (code := searched.coding.code(value)) is None:
            return MISS
        if method == "auto" and self._is_hashed and (column is None or self._is_key(column)):
            slot = searched.by_code.index().slot(code)
        else:
            slot = searched.by_code.first(self._plan_point(value, column), code, method)
        if slot < 0:
            return MISS
        position = self._layout.rows.item(slot)
        return Match(position, self._records.record(slot if self._is_by_slot else position))

    def find_all(self, value: Any, *, column: Any = None, method: Method = "auto") -> Matches:
        """Every record whose key equals `value`, in original order.

        >>> import pymr
        >>> pymr.partition([7, 3, 7.0], 2).find_all(7).records
        [7, 7.0]
        """
        check_method(method)
        searched = self._column(column)
        code = searched.coding.code(value)
        parts = range(0) if code is None else self._plan_point(value, column)
        return self._matches(searched.by_code.between(parts, code, code, method))

    def between(
        self,
        low: Any,
        high: Any,
        inclusive: Inclusive = "both",
        *,
        column: Any = None,
        method: Method = "auto",
    ) -> Matches:
        """Every record with a key from `low` to `high`, in original order.

        >>> import pymr
        >>> pymr.partition([55, 30, 40, 39], 2, by="range").between(30, 40, "left").records
        [30, 39]
        """
        check_method(method)
        searched, parts = self._column(column), self._plan_span(low, high, inclusive, column)
        span = searched.coding.span(low, high, inclusive) if parts else None
        if span is None:
            return self._matches(np.empty(0, np.intp))
        return self._matches(searched.by_rank.between(parts, *span, method))

    def find_many(
        self, values: Iterable[Any], *, column: Any = None, method: Method = "auto"
    ) -> NDArray[np.int64]:
        """The first position of each value, or -1.

        >>> import pymr
        >>> pymr.partition([55, 30, 68], 2).find_many([68, 1, 55]).tolist()
        [2, -1, 0]
        """
        check_method(method)
        texts = texts_of(values) if (by_hash := self._texts_for(column, method)) else None
        if by_hash and texts and (rows := by_hash.rows(texts)) is not None:
            return rows
        searched, cells = self._column(column), cells_of(values)
        if method == "linear":
            matches = (self.find(value, column=column, method=method) for value in cells)
            return np.array([match.position for match in matches], np.int64)
        codes, is_exact = searched.coding.codes(cells)
        if method == "auto":
            found = searched.by_code.index().rows(codes, self._threads)
        else:
            routes = None
            if self._is_key(column) and isinstance(self._strategy, Hash | Range):
                parts = self._strategy.assign(searched.coding, codes, self._threads)
                routes, _ = split(parts, len(self), None, self._threads)
            found = searched.by_code.bisect_many(codes, routes)
        found[~is_exact] = -1
        return found

    def sorted(self, *, column: Any = None, method: Method = "auto") -> Any:
        """The records in stable order of their keys, with the missing ones last.

        >>> import pymr
        >>> pymr.partition([55, None, 30], 2).sorted()
        [30, 55, None]
        """
        check_method(method)
        searched, rows = self._column(column), self._layout.rows
        slots = np.empty_like(rows)
        slots[rows] = np.arange(len(rows), dtype=rows.dtype)
        ranks = searched.by_rank.codes[slots]
        is_missing = searched.coding.missing(ranks)
        order = stable_argsort(ranks[~is_missing], False, self._threads)
        return self._take(np.concatenate([slots[~is_missing][order], slots[is_missing]]))

    def _texts_for(self, column: Any, method: Method) -> HashedTexts | None:
        return self._texts if method == "auto" and self._is_key(column) else None

    def _column(self, name: Any) -> _Searchable:
        name = None if self._is_key(name) else name
        if name not in self._columns:
            records, label = self._records, self._key_name if name is None else name
            cells = records.cells() if label is None else records.column(label)
            coding, codes = keys.encode(cells)
            by_part = codes[self._layout.rows]
            self._columns[name] = _Searchable(coding, by_part, self._layout, self._threads, False)
        return self._columns[name]

    def _part(self, number: int) -> Any:
        return self._take(np.arange(*self._layout.offsets[number : number + 2]))

    def _take(self, slots: Slots) -> Any:
        return self._records.take(slots if self._is_by_slot else self._layout.rows[slots])

    def _matches(self, slots: Slots) -> Matches:
        return Matches(self._layout.rows[slots].astype(np.int64), self._take(slots))
