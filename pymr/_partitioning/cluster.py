"""`Partitions` whose parts are on a cluster. The client routes queries and joins the answers."""

import functools
from collections.abc import Callable, Iterable, Mapping
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.base import Cells, Positions
from pymr._columns.records import cells_of, check_column, concatenated, snapshot
from pymr._jobs.arguments import Inclusive, Method, check_method
from pymr._native.pool import Threads
from pymr._partitioning.copies import Copies
from pymr._partitioning.planning import Map, PlannedParts
from pymr._partitioning.queries import Partitions
from pymr._partitioning.strategies import Hash, Positional, Range, Strategy
from pymr._searching.matches import MISS, Match, Matches

Query = Callable[["_Part"], Any]


class _Part(Partitions):
    """Some of the records, with their `positions` among all, and their `keys` if computed."""

    def __init__(
        self, records: Any, positions: Positions, keys: Cells | None, threads: Threads
    ) -> None:
        whole = Positional("block", 1, None)
        super().__init__(records, whole, None, map, threads)
        self.positions, self._keys = positions.astype(np.int64), keys
        # Another part may have a column that this one lacks.
        self._records.is_whole = False
        if keys is not None:
            self._split_by_key(whole, keys, map)

    def names(self) -> list[Any]:
        return self._records.names()

    def contents(self) -> tuple[Positions, Any, Cells | None]:
        return self.positions, self[0], self._keys

    def placed(self, query: Query) -> Any:
        """The query's answer, with positions among all the records."""
        answer = query(self)
        if isinstance(answer, Matches):
            return answer._replace(positions=self.positions[answer.positions])
        if isinstance(answer, Match) and answer:
            return answer._replace(position=self.positions.item(answer.position))
        if isinstance(answer, np.ndarray):
            return np.where(answer < 0, -1, self.positions[answer])
        return answer


class _Cutter(Partitions):
    """The local split, which lasts only until the parts are sent."""

    _keys: Cells

    def _split_by_key(self, strategy: Strategy, cells: Any, mapper: Map) -> None:
        self._keys = cells
        super()._split_by_key(strategy, cells, mapper)

    def cut(self, begin: int, end: int, has_keys: bool) -> _Part:
        slots = np.arange(begin, end)
        rows = self._layout.rows[slots]
        keys = _cells_at(self._keys, rows) if has_keys else None
        # Dask runs a task on each of a worker's threads, so a query keeps to one.
        return _Part(self._take(slots), rows, keys, Threads(1))


def _cells_at(cells: Cells, places: Positions) -> Cells:
    if isinstance(cells, np.ndarray):
        return cells[places]
    return list(map(cells.__getitem__, places.tolist()))


def _answer(queries: Mapping[int, Query], parts: Mapping[int, _Part]) -> dict[int, Any]:
    return {number: parts[number].placed(query) for number, query in queries.items()}


class ClusterPartitions(PlannedParts):
    """Has the methods of `pymr.Partitions`. A worker's parts travel, and are asked, together."""

    def __init__(
        self,
        data: Any,
        strategy: Strategy,
        key: Any,
        mapper: Map,
        threads: Threads,
        copies: Copies,
    ) -> None:
        local = _Cutter(data, strategy, key, mapper, threads)
        super().__init__(strategy, key, local.sizes)
        self._copies, self._threads, self._known_columns = copies, threads, set[Any]()
        # It stands for every empty part, and gives the answers' container.
        self._empty = local.cut(0, 0, callable(key))
        workers = copies.workers
        filled, ends = np.flatnonzero(self._sizes).tolist(), np.cumsum([0, *self._sizes])
        self._group_of = {part: turn % workers for turn, part in enumerate(filled)}
        try:
            for group in range(min(workers, len(filled))):
                parts = filled[group::workers]
                copies.add({p: local.cut(ends[p], ends[p + 1], callable(key)) for p in parts})
        except BaseException:
            copies.free()
            raise

    def close(self) -> None:
        super().close()
        self._copies.free()

    def find(self, value: Any, *, column: Any = None, method: Method = "auto") -> Match:
        query = methodcaller("find", value, **self._checked(column, method))
        matches = self._ask_each(self._plan_point(value, column), query)
        return min(filter(None, matches), key=lambda match: match.position, default=MISS)

    def find_all(self, value: Any, *, column: Any = None, method: Method = "auto") -> Matches:
        query = methodcaller("find_all", value, **self._checked(column, method))
        return self._merged(self._ask_each(self._plan_point(value, column), query))

    def between(
        self,
        low: Any,
        high: Any,
        inclusive: Inclusive = "both",
        *,
        column: Any = None,
        method: Method = "auto",
    ) -> Matches:
        query = methodcaller("between", low, high, inclusive, **self._checked(column, method))
        return self._merged(self._ask_each(self._plan_span(low, high, inclusive, column), query))

    def find_many(
        self, values: Iterable[Any], *, column: Any = None, method: Method = "auto"
    ) -> NDArray[np.int64]:
        how, cells = self._checked(column, method), cells_of(values)
        routes = self._routes(cells, column)
        queries = {part: methodcaller("find_many", routes[part][1], **how) for part in routes}
        found = np.full(len(cells), -1, np.int64)
        for part, rows in self._ask(queries).items():
            places = routes[part][0]
            earlier = found[places]
            found[places] = np.where((earlier < 0) | (rows >= 0) & (rows < earlier), rows, earlier)
        return found

    def sorted(self, *, column: Any = None, method: Method = "auto") -> Any:
        how = self._checked(column, method)
        # The answer is every record, so they all come here in any case.
        pieces = self._ask_each(range(len(self)), _Part.contents)
        positions, records, keys = zip(self._empty.contents(), *pieces, strict=True)
        rows, in_order = self._merged(map(Matches, positions[1:], records[1:]))
        cells = None
        if keys[0] is not None:
            cells = _cells_at(concatenated(keys), np.argsort(np.concatenate(positions)))
        return _Part(in_order, rows, cells, self._threads).sorted(**how)

    def _routes(self, cells: Cells, column: Any) -> dict[int, tuple[Positions, Cells]]:
        """The values that each part may hold, and their places in `cells`."""
        if not (self._is_key(column) and isinstance(self._strategy, Hash | Range)):
            everything = np.arange(len(cells)), cells
            return dict.fromkeys(self._group_of if len(cells) else (), everything)
        wanted: dict[int, list[int]] = {}
        for place, value in enumerate(cells):
            for part in self._plan_point(value, column):
                wanted.setdefault(part, []).append(place)
        places = {part: np.array(listed) for part, listed in wanted.items()}
        return {part: (at, _cells_at(cells, at)) for part, at in places.items()}

    def _checked(self, column: Any, method: Method) -> dict[str, Any]:
        """The arguments of a part's query. A part knows a named key as a column."""
        self._check_open()
        check_method(method)
        if not self._is_key(column):
            self._column(column)
            return {"column": column, "method": method}
        self._empty._column(self._key_name)
        return {"column": self._key_name, "method": method}

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("the partitions are closed: their parts were freed")

    def _column(self, name: Any) -> None:
        if name in self._known_columns:
            return
        if self._group_of:
            answers = self._ask_each(range(len(self)), _Part.names)
            check_column(name, list(dict.fromkeys(each for names in answers for each in names)))
        self._empty._column(name)
        self._known_columns.add(name)

    def _part(self, number: int) -> Any:
        pieces = self._ask_each([number], _Part.contents)
        return concatenated([self._empty[0], *(records for _, records, _ in pieces)])

    def _merged(self, answers: Iterable[Matches]) -> Matches:
        positions, records = zip(self._empty.contents()[:2], *answers, strict=True)
        rows = np.concatenate(positions)
        order = np.argsort(rows, kind="stable")
        return Matches(rows[order], snapshot(concatenated(records)).take(order))

    def _ask_each(self, parts: Iterable[int], query: Query) -> list[Any]:
        return list(self._ask(dict.fromkeys(parts, query)).values())

    def _ask(self, queries: Mapping[int, Query]) -> dict[int, Any]:
        """The answer of each of those parts that has records."""
        self._check_open()
        groups: dict[int, dict[int, Query]] = {}
        for part, query in queries.items():
            if part in self._group_of:
                groups.setdefault(self._group_of[part], {})[part] = query
        calls = {group: functools.partial(_answer, asked) for group, asked in groups.items()}
        replies = self._copies.call(calls)
        return {part: answer for answers in replies for part, answer in answers.items()}
