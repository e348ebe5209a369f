"""What is kept of one column of values for each numbered group, and how the parts merge."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._columns import keys
from pymr._native import group, totals
from pymr._native.pool import Threads
from pymr._reducing.runs import Runs, lists
from pymr._reducing.summary import MEASURES, Summary

Places: TypeAlias = NDArray[np.uint32]
Mask: TypeAlias = "NDArray[np.bool_] | None"
# Runs of rows in order: the group of each row, and its value.
Rows: TypeAlias = list[tuple[Places, Any]]

# Objects are summarised once a group has this many, on average.
_OBJECTS_IN_A_GROUP = 16


class Numbering:
    """The groups of a chunk's rows. One pass of the core often gives all that is needed of it."""

    def __init__(self, codes: NDArray[Any], threads: Threads) -> None:
        self.threads = threads
        self._codes = codes
        self._first_rows: NDArray[Any] | None = None
        self._totals: totals.Totals | None = None

    @functools.cached_property
    def places(self) -> Places:
        self._first_rows, places = group.number(self._codes, self.threads)
        return places

    @property
    def first_rows(self) -> NDArray[Any]:
        if self._first_rows is None:
            self.totals(0, None, None)
        assert self._first_rows is not None
        return self._first_rows

    def places_of(self, present: Mask) -> Places:
        return self.places if present is None else self.places[present]

    def counts(self, present: Mask) -> NDArray[np.int64]:
        if present is not None:
            return np.bincount(self.places[present], minlength=len(self.first_rows))
        return (self._totals or self.totals(0, None, None)).counts

    def totals(self, wanted: int, values: NDArray[Any] | None, present: Mask) -> totals.Totals:
        if present is None:
            self._first_rows, found = totals.fold(wanted, self._codes, values, self.threads)
            self._totals = found
            return found
        places = self.places[present]
        rows, found = totals.fold(wanted, places, values, self.threads)
        return totals.merge([found], [places[rows]], len(self.first_rows), self.threads)


class Merge(NamedTuple):
    """Group j of part i becomes group `places[i][j]` of `count`."""

    places: list[Places]
    count: int  # type: ignore[assignment]
    threads: Threads
    is_from_the_start: bool


class Finished(NamedTuple):
    """How many values each group has, unless none can be missing; and what to read answers from."""

    counts: NDArray[Any] | None
    groups: Any


class Accumulator:
    """`values` are only those that are `present`. If the column `widens`, a part of it that has
    come as integers counts as floats once another part has come so."""

    def __init__(self, needs: int, has_gaps: bool, widens: bool) -> None:
        self._has_gaps = has_gaps
        self.needs = needs
        self._widens = widens

    def of(self, numbering: Numbering, values: Any, present: Mask) -> Any:
        raise NotImplementedError

    def merged(self, states: Sequence[Any], merge: Merge) -> Any:
        raise NotImplementedError

    def finished(self, state: Any, count: int, threads: Threads) -> Finished:
        raise NotImplementedError


class _Counts(NamedTuple):
    counts: NDArray[np.int64]


class Counting(Accumulator):
    def of(self, numbering: Numbering, values: Any, present: Mask) -> NDArray[np.int64]:
        return numbering.counts(present)

    def merged(self, states: Sequence[NDArray[np.int64]], merge: Merge) -> NDArray[np.int64]:
        counts = np.zeros(merge.count, np.int64)
        np.add.at(counts, np.concatenate(merge.places), np.concatenate(states))
        return counts

    def finished(self, state: NDArray[np.int64], count: int, threads: Threads) -> Finished:
        return Finished(state, _Counts(state))


class Keeping(Accumulator):
    """Every value."""

    def of(self, numbering: Numbering, values: Any, present: Mask) -> Any:
        return [(numbering.places_of(present), keys.numbers_or_list(values))] if len(values) else []

    def merged(self, states: Sequence[Any], merge: Merge) -> Any:
        rows: Rows = []
        for state, moves in zip(states, merge.places, strict=True):
            # The first part's groups mostly stay where they are.
            stays = bool(len(moves)) and moves[-1] == len(moves) - 1 and _is_rising(moves)
            rows += state if stays else [(moves[places], values) for places, values in state]
        return rows

    def finished(self, state: Any, count: int, threads: Threads) -> Finished:
        return _without_empty(_runs(*self._joined(state), count, threads))

    def _joined(self, rows: Rows) -> tuple[Places, Any]:
        if len(rows) < 2:
            return rows[0] if rows else (np.empty(0, np.uint32), [])
        places, values = zip(*rows, strict=True)
        is_widened = self._widens and all(isinstance(each, np.ndarray) for each in values)
        return np.concatenate(places), (np.concatenate if is_widened else keys.concatenate)(values)


class Deduplicating(Keeping):
    """Each group's distinct values."""

    def merged(self, states: Sequence[Any], merge: Merge) -> Any:
        places, values = self._joined(super().merged(states, merge))
        if not len(places):
            return []
        first_rows, labels = group.number(keys.codes_of(values), merge.threads)
        offsets, labels = _unique(places, labels, merge.count, merge.threads)
        return [(_places_of_runs(offsets), keys.take(values, first_rows[labels]))]

    def finished(self, state: Any, count: int, threads: Threads) -> Finished:
        places, values = self._joined(state)
        if not len(places):
            return super().finished(state, count, threads)
        return _without_empty(
            Runs(*_unique(places, keys.codes_of(values), count, threads), threads)
        )


class Totalling(Keeping):
    """The core's totals of numbers. Other values are kept, among the summaries of earlier ones."""

    def of(self, numbering: Numbering, values: Any, present: Mask) -> Any:
        if not len(values) or (array := keys.numbers(values)) is None:
            return super().of(numbering, values, present)
        return numbering.totals(self.needs & MEASURES, array, present)

    def merged(self, states: Sequence[Any], merge: Merge) -> Any:
        filled = [pair for pair in zip(states, merge.places, strict=True) if len(pair[0])]
        kinds = {"O" if type(state) is list else state.dtype.kind for state, _ in filled}
        if kinds and "O" not in kinds and (self._widens or len(kinds) == 1):
            parts, places = zip(*filled, strict=True)
            return totals.merge(parts, places, merge.count, merge.threads)
        rows = super().merged(list(map(self._as_rows, states)), merge)
        if rows_held(rows) < _OBJECTS_IN_A_GROUP * merge.count:
            return rows
        counts, runs = super().finished(rows, merge.count, merge.threads)
        summaries = [
            Summary.merged(run, self.needs, merge.is_from_the_start) for run in lists(runs)
        ]
        assert counts is not None
        return [(np.flatnonzero(counts).astype(np.uint32), summaries)]

    def finished(self, state: Any, count: int, threads: Threads) -> Finished:
        if type(state) is totals.Totals:
            return Finished(state.counts if self._has_gaps else None, state)
        return super().finished(state, count, threads)

    def _as_rows(self, state: Any) -> Any:
        if type(state) is list:
            return state
        measured = (each for each in state.measured() if each.size)
        summaries = [
            Summary.of_measured(each, self.needs, state.dtype.kind == "f") for each in measured
        ]
        return [(np.flatnonzero(state.counts).astype(np.uint32), summaries)]


def rows_held(state: Any) -> int:
    return sum(len(places) for places, _ in state) if type(state) is list else 0


def _is_rising(moves: Places) -> bool:
    return bool((moves[1:] > moves[:-1]).all())


def _runs(places: Places, values: Any, count: int, threads: Threads) -> Runs:
    if isinstance(values, np.ndarray):
        return Runs(*group.scatter(places, count, values, threads), threads)
    offsets, order = group.scatter(places, count, None, threads)
    return Runs(offsets, keys.take(values, order), threads)


def _unique(
    places: Places, values: NDArray[Any], count: int, threads: Threads
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    return group.unique(*group.scatter(places, count, values, threads), threads)


def _places_of_runs(offsets: NDArray[np.intp]) -> Places:
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.uint32), np.diff(offsets))


def _without_empty(runs: Runs) -> Finished:
    counts = runs.counts
    filled = np.concatenate([[True], counts > 0])
    return Finished(counts, runs if filled.all() else runs._replace(offsets=runs.offsets[filled]))
