"""Grouping in the core. Each key has a numeric code, and only distinct keys become objects."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pymr._columns import keys
from pymr._columns.missing import Nullable
from pymr._driver.merging import Fold
from pymr._io.chunks import Chunk
from pymr._io.dataset import Dataset, Use
from pymr._io.opening import marks_missing
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._native import group
from pymr._native._lists import types_of
from pymr._native.pool import Threads
from pymr._reducing import accumulators, shortcuts
from pymr._reducing.accumulators import Accumulator, Finished, Merge, Numbering
from pymr._reducing.reducers import Reducer
from pymr._reducing.runs import Runs, lists
from pymr._reducing.summary import DISTINCT, KEPT, ORDER, PRODUCT, Summary

# A reducer, and which of the inputs has its values. The keys are input 0, and only counted.
Aggregate = tuple[Reducer, int]

# Parts wait until they outweigh this, and also what has been merged.
_WAITING_SIZE = 1 << 18


class Part(NamedTuple):
    """Some rows' distinct keys, in order of first appearance, and each accumulator's state."""

    keys: keys.Keys
    states: list[Any]
    size: int


class ByCodes(Fold[list[Part]]):
    def __init__(self, aggregates: Sequence[Aggregate], inputs: Sequence[Any], options: Options):
        uses = [[each.use for each, at in aggregates if at == i] for i in range(1, len(inputs))]
        self.uses = (Use.CODED_KEY if uses else Use.FREQUENCY, *map(max, uses))
        self._aggregates = aggregates
        self._threads = Threads(1) if options.is_cluster else options.threads
        skips = [
            u < Use.ITEM and marks_missing(xs) for xs, u in zip(inputs, self.uses, strict=True)
        ]
        widens = [isinstance(xs, Dataset) and xs.widens for xs in inputs]
        needs: dict[tuple[int, type[Accumulator]], int] = {}
        for reducer, at in aggregates:
            key = at, _kind(reducer)
            needs[key] = needs.get(key, 0) | reducer.needs
        # In this order, the first pass over the keys also numbers and counts them.
        in_turn = sorted(needs, key=lambda key: _KINDS.index(key[1]))
        self._accumulators = {
            (at, kind): kind(needs[at, kind], skips[at], widens[at]) for at, kind in in_turn
        }
        self.job = _CodingJob(self._accumulators, skips, self._threads)

    def start(self, is_from_the_start: bool) -> list[Part]:
        return []

    def merge(self, total: list[Part], later: list[Part], is_from_the_start: bool) -> list[Part]:
        total += later
        if total and sum(part.size for part in total[1:]) > max(total[0].size, _WAITING_SIZE):
            return self.packed(total, is_from_the_start)
        return total

    def packed(self, total: list[Part], is_from_the_start: bool) -> list[Part]:
        return [self._merged(total, is_from_the_start)] if len(total) > 1 else total

    def shares(self, total: list[Part], piece: int, count: int) -> list[list[Part]]:
        for part in total:
            keys.check_they_travel(part.keys)
        return [total]

    def columns(self, total: list[Part], options: Options) -> tuple[Any, list[Any]]:
        """The keys, and a column of answers for each aggregate."""
        if not total:
            return [], [[] for _ in self._aggregates]
        (part,) = self.packed(total, True)
        if isinstance(part.keys, keys.Encoded):
            part = part._replace(keys=part.keys.decoded())
            # A table's lists and structs have no hash, and are distinct already.
            with contextlib.suppress(TypeError):
                part = self._merged([part], True)
        finished = {
            key: accumulator.finished(state, len(part.keys), options.threads)
            for (key, accumulator), state in zip(
                self._accumulators.items(), part.states, strict=True
            )
        }
        # Selection leaves the values out of order, so it comes last.
        in_turn = sorted(enumerate(self._aggregates), key=lambda each: not _is_ordered(each[1][0]))
        found = {i: read_groups(each, finished[at, _kind(each)]) for i, (each, at) in in_turn}
        return part.keys, [found[i] for i in range(len(found))]

    def _merged(self, parts: list[Part], is_from_the_start: bool) -> Part:
        every = keys.concatenate([part.keys for part in parts])
        first_rows, places = group.number(keys.codes_of(every), self._threads)
        if len(parts) == 1 and len(first_rows) == len(every):
            return parts[0]
        bounds = np.cumsum([len(part.keys) for part in parts[:-1]], dtype=np.intp)
        merge = Merge(np.split(places, bounds), len(first_rows), self._threads, is_from_the_start)
        states = [
            accumulator.merged([part.states[i] for part in parts], merge)
            for i, accumulator in enumerate(self._accumulators.values())
        ]
        return _part(keys.take(every, first_rows), states)


_KINDS = (
    accumulators.Totalling,
    accumulators.Keeping,
    accumulators.Deduplicating,
    accumulators.Counting,
)


def _kind(reducer: Reducer) -> type[Accumulator]:
    if reducer.of_groups is None or reducer.needs & (KEPT | PRODUCT):
        return accumulators.Keeping
    if reducer.needs & DISTINCT:
        return accumulators.Deduplicating
    return accumulators.Totalling if reducer.needs else accumulators.Counting


def reads_totals(reducer: Reducer) -> bool:
    return _kind(reducer) in (accumulators.Totalling, accumulators.Counting)


def of_runs(reducers: Sequence[Reducer], runs: Runs, options: Options) -> list[Any]:
    """A column of answers for each reducer, from runs of numbers."""
    inputs = np.repeat(np.arange(len(runs.counts), dtype=np.uint32), runs.counts), runs.values
    grouping = ByCodes([(each, 1) for each in reducers], inputs, options)
    return grouping.columns(grouping.job.interpret(Chunk.whole(inputs)).results, options)[1]


def _is_ordered(reducer: Reducer) -> bool:
    return bool(reducer.needs & ORDER) or reducer.of_groups is None


def _part(distinct: keys.Keys, states: list[Any]) -> Part:
    return Part(distinct, states, len(distinct) + sum(map(accumulators.rows_held, states)))


def read_groups(reducer: Reducer, finished: Finished) -> Any:
    counts, groups = finished
    if counts is not None and not counts.any():
        return [reducer.of_missing() for _ in counts]
    holds_objects = isinstance(groups, Runs) and not isinstance(groups.values, np.ndarray)
    if reducer.of_groups and not (holds_objects and reducer.of_summary):
        found = reducer.of_groups(groups)
    else:
        found = [read_group(reducer, run) for run in lists(groups)]
    if counts is None or counts.all():
        return found
    found = found if isinstance(groups, Runs) else found[counts > 0]
    filled = iter(found.tolist() if isinstance(found, np.ndarray) else found)
    return [next(filled) if count else reducer.of_missing() for count in counts.tolist()]


def read_group(reducer: Reducer, values: list[Any]) -> Any:
    """For one group's values, which may have summaries among them."""
    assert reducer.of_summary
    answer = shortcuts.of_list(reducer, values)
    return reducer.of_summary(Summary.merged(values, reducer.needs)) if answer is None else answer


class _CodingJob(Job):
    """Its results are a list of one `Part`."""

    is_vectorized = True
    is_worth_moving = False

    def __init__(
        self,
        accumulating: dict[tuple[int, Any], Accumulator],
        skips_missing: list[bool],
        threads: Threads,
    ) -> None:
        super().__init__(_row)
        self._accumulators = accumulating
        self._skips_missing = skips_missing
        self._threads = threads

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        if not chunk.is_loaded:
            outcome = super().interpret(chunk, seconds, credit)
            outcome.results = [self._part(list(zip(*outcome.results, strict=True)))]
            return outcome
        chunk = chunk.first(group.MOST_ROWS)
        is_whole = len(chunk) == len(chunk.columns[0])
        try:
            part = self._part((chunk if is_whole else chunk.trimmed()).columns)
        except TypeError:
            # Item by item, a key that has no hash gets its index.
            failed = super().interpret(chunk)
            if failed.error is None:
                raise
            return Outcome(chunk, failed.done, [], failed.error)
        return Outcome(chunk, len(chunk), [part])

    def _part(self, columns: Sequence[Any]) -> Part:
        if isinstance(columns[0], keys.Repeated):
            return _part(columns[0].keys, [columns[0].counts])
        numbering = Numbering(keys.codes_of(columns[0]), self._threads)
        states = [
            accumulator.of(numbering, *self._present(columns[at], at))
            for (at, _), accumulator in self._accumulators.items()
        ]
        return _part(keys.take(columns[0], numbering.first_rows), states)

    def _present(self, column: Any, at: int) -> tuple[Any, accumulators.Mask]:
        is_listed = self._skips_missing[at] and type(column) in (list, tuple)
        if is_listed and type(None) in types_of(column):
            column = Nullable.of(column)
        return (column.values, column.present) if type(column) is Nullable else (column, None)


def _row(key: object, *values: object) -> tuple[object, ...]:
    hash(key)
    return key, *values
