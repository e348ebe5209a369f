"""Grouping the pairs of a mapper: by codes where a kernel has logged them, and else in a dict."""

import itertools
import operator
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.collector import without_collections
from pymr._base.errors import note_position
from pymr._columns import keys
from pymr._columns.packing import as_list
from pymr._io.chunks import Chunk
from pymr._io.dataset import Use
from pymr._jobs.failures import Failures
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._native._lists import pair_filer
from pymr._native.pool import Threads
from pymr._reducing import by_codes
from pymr._reducing.by_function import fold_segments
from pymr._reducing.by_objects import ByObjects, Combiner, Entries, MapperJob, Part
from pymr._reducing.reducers import Reducers, reducers_for
from pymr._reducing.summary import DISTINCT, KEPT, ORDER
from pymr._reducing.tallied import Answers, Tallied
from pymr._reducing.tally import Logged, Tally

_BUILT_AT_ONCE = 256
# Measured seconds for a worker to send, and the caller to merge: a key with its total, a key with
# a list, and one value.
_SENDING_A_TOTAL, _SENDING_A_LIST, _SENDING_A_VALUE = 0.6e-6, 1.5e-6, 0.1e-6


class _Total(Part):
    """The pairs in `tally` come after those in `entries`."""

    tally: Tally | None = None
    # How many items have been interpreted onto it.
    items = 0


class _FailedPart(Part):
    """The reducer has raised while a worker was packing it."""

    def __init__(self, error: Exception) -> None:
        super().__init__({})
        self.error = error


class _LoggedPart(Part):
    def __init__(self, logged: Logged, combiner: Combiner) -> None:
        super().__init__({})
        self.logged = logged
        self._combiner = combiner

    def __reduce__(self) -> tuple[Any, ...]:
        grouping = ByMapper(self._combiner, None, Threads(1))
        try:
            total = grouping.packed(grouping.merge(grouping.start(False), self, False), False)
        except Exception as error:
            return _FailedPart, (error,)
        return Part, (total.entries, total.pairs)


class ByMapper(ByObjects):
    job: "_LoggingJob"

    def __init__(self, combiner: Combiner, mapper: Any, threads: Threads) -> None:
        super().__init__(combiner, job=_LoggingJob(mapper, combiner))
        self.uses = (Use.ITEM,)
        self._threads = threads
        # A count is a sum of ones, as it is in the entries.
        op = self._op = reducers_for("sum") if combiner.adds else combiner.op
        is_totalled = isinstance(op, Reducers) and all(map(by_codes.reads_totals, op.records))
        needs, names = (op.needs, op.names) if isinstance(op, Reducers) else (0, ())
        self._needs = needs if is_totalled or names == ("nunique",) else None
        self._keeps_values = bool(needs & KEPT)
        self._sends_values = bool(needs & (KEPT | DISTINCT | ORDER)) or not (
            names or combiner.associative
        )

    def start(self, is_from_the_start: bool) -> Part:
        return _Total({})

    def interpret_onto(
        self, total: Part, is_from_the_start: bool, chunk: Chunk, seconds: float, credit: float
    ) -> Outcome:
        assert isinstance(total, _Total)
        if total.tally or (self.job.also_calls and self._combiner.associative):
            # A tally's pairs come first. An associative function shortens each part.
            return self.job.interpret(chunk, seconds, credit)
        started = perf_counter()
        outcome = self.job.file(total.entries, chunk, seconds, credit)
        outcome.results = Part({}, sum(outcome.results))
        if outcome.done:
            self._weigh_workers(total, outcome, perf_counter() - started)
        return outcome

    def _weigh_workers(self, total: _Total, outcome: Outcome, seconds: float) -> None:
        """Each of their chunks would send its keys anew, however few values those have."""
        total.items += outcome.done
        in_a_chunk = outcome.done * self.job.chunk_seconds / max(seconds, 1e-9)
        pairs = outcome.results.pairs / outcome.done
        distinct = min(pairs, len(total.entries) / min(total.items, in_a_chunk))
        has_lists = type(next(reversed(total.entries.values()), 0)) is list
        self.job.record.seconds_to_combine = (
            distinct * (_SENDING_A_LIST if has_lists else _SENDING_A_TOTAL)
            + pairs * self._sends_values * _SENDING_A_VALUE
        )

    def merge(self, total: Part, later: Part, is_from_the_start: bool) -> Part:
        if isinstance(later, _FailedPart):
            raise later.error
        if not isinstance(later, _LoggedPart):
            if later.entries or later.ranks is not None:
                self._empty_tally(total, is_from_the_start)
            return super().merge(total, later, is_from_the_start)
        assert isinstance(total, _Total)
        logged = later.logged
        if not (total.tally and total.tally.add(logged)):
            self._empty_tally(total, is_from_the_start)
            for is_coded in (False, True):
                total.tally = Tally(is_coded, self._needs, self._threads)
                if total.tally.add(logged):
                    break
        assert total.tally
        if total.tally.is_full or (total.tally.is_long and not self._keeps_values):
            self._empty_tally(total, is_from_the_start)
        return total

    def packed(self, total: Part, is_from_the_start: bool) -> Part:
        self._empty_tally(total, is_from_the_start)
        return super().packed(total, is_from_the_start)

    def columns(self, total: Part, options: Options) -> tuple[list[Any], list[Any]]:
        """The core answers for the groups that it can, and the rest are read from entries."""
        op = self._op
        if total.entries and (not isinstance(op, Reducers) or op.names == ("list",)):
            # Lists are quicker to join than to move, and a function must see whole groups.
            self._empty_tally(total, True)
        if not (tally := _taken_tally(total)):
            return super().columns(total, options)
        tally.fold()
        groups, earlier_keys = tally.finished(), list(total.entries)
        is_left = _move_entries(total.entries, groups)
        answers = self._answers(groups, options)
        is_left |= answers.is_left if answers else True
        if answers and not (earlier_keys or is_left.any()):
            return groups.keys, answers.columns
        self._file(groups, is_left, total, True)
        found = super().columns(total, options)
        if not (answers or earlier_keys):
            return found
        tables = [(groups.keys, answers.columns), found] if answers else [found]
        return _joined(dict.fromkeys(itertools.chain(earlier_keys, groups.keys)), tables)

    def _answers(self, groups: Tallied, options: Options) -> Answers | None:
        if isinstance(self._op, Reducers):
            return groups.answers(self._op.names, options)
        if not (runs := groups.numbers()):
            return None
        folds = fold_segments(self._op, runs.values, runs.offsets, options)
        return Answers([folds], np.zeros(len(groups.keys), bool))

    def _empty_tally(self, total: Part, is_from_the_start: bool) -> None:
        if tally := _taken_tally(total):
            # A summary for each key is slower than a few values, but a total of ints is not.
            if tally.has_folded or (self._combiner.adds and tally.has_only_ints):
                tally.fold()
            groups = tally.finished()
            self._file(groups, np.ones(len(groups.keys), bool), total, is_from_the_start)

    def _file(
        self, groups: Tallied, is_wanted: NDArray[np.bool_], total: Part, is_from_the_start: bool
    ) -> None:
        if is_wanted.any():
            wanted = itertools.compress(groups.keys, is_wanted.tolist())
            entries = zip(wanted, groups.entries(is_wanted, self._combiner.adds), strict=True)
            super().merge(total, Part(dict(entries), groups.size), is_from_the_start)


def _taken_tally(total: Part) -> Tally | None:
    if not isinstance(total, _Total):
        return None
    tally, total.tally = total.tally, None
    return tally if tally and tally.has_pairs else None


def _move_entries(entries: Entries, groups: Tallied) -> NDArray[np.bool_]:
    """To the front of their groups, where they fit. Gives the groups that still have an entry."""
    distinct = groups.keys
    if not entries:
        return np.zeros(len(distinct), bool)
    has_entry = np.fromiter(map(entries.__contains__, distinct), bool, len(distinct))
    moved = groups.take_earlier({i: entries[distinct[i]] for i in has_entry.nonzero()[0].tolist()})
    for i in moved:
        del entries[distinct[i]]
    has_entry[moved] = False
    return has_entry


def _joined(
    rows: dict[Any, Any], tables: list[tuple[list[Any], list[Any]]]
) -> tuple[list[Any], list[Any]]:
    """The answers for the keys of `rows`, each from the last of the tables that has it."""
    rows.update(zip(itertools.chain(*(found for found, _ in tables)), itertools.count()))
    parts = zip(*(columns for _, columns in tables), strict=True)
    columns = (list(itertools.chain(*map(as_list, each))) for each in parts)
    return list(rows), [list(map(column.__getitem__, rows.values())) for column in columns]


class _LoggingJob(MapperJob):
    seconds_to_finish, seconds_to_finish_a_batch = 20e-9, 200e-6

    def __init__(self, mapper: Callable[[Any], Any], combiner: Combiner) -> None:
        super().__init__(mapper, combiner)
        self.gathers = "pairs" if combiner.reads_values else "keys"

    def for_repairs(self) -> Job:
        """Each item's result is its own entries."""
        job = self._plain(self._combiner.filed)
        job.also_calls = self.also_calls
        return job

    def finish(self, outcome: Outcome) -> Outcome:
        batch = outcome.results
        indices = [index for each, _ in batch.patches for index in each.tolist()]
        filed = [entries for _, results in batch.patches for entries in results]
        logged = Logged(batch, outcome.done, indices, filed)
        if not batch.log.is_plain:
            with without_collections():
                return self._as_objects(outcome, logged)
        outcome.results = Part({}) if outcome.error else _LoggedPart(logged, self._combiner)
        return outcome

    def _as_objects(self, outcome: Outcome, logged: Logged) -> Outcome:
        entries: Entries = {}
        log, merge = logged.log, pair_filer(entries, keys.one_nan, "m")
        repaired, start, count = dict(zip(logged.indices, logged.filed, strict=True)), 0, 0
        # A few items at a time, so that their objects die young.
        for stop in sorted({*repaired, *range(0, logged.count, _BUILT_AT_ONCE), logged.count}):
            unfiled = iter(pairs := log.pairs(start, stop))
            try:
                self._combiner.file_all(entries, unfiled)
            except Exception as error:
                if self.policy.skips:
                    return self._without_unfiled(outcome, logged)
                taken = len(pairs) - operator.length_hint(unfiled)
                outcome.done = start + int(
                    log.pair_counts(stop)[start:].cumsum().searchsorted(taken)
                )
                outcome.error = note_position(error, outcome.chunk.position(outcome.done))
                return self._combined(outcome, {}, 0)
            start, count = stop, count + len(pairs) + merge(repaired.get(stop, {}).items())
        return self._combined(outcome, entries, count)

    def _without_unfiled(self, outcome: Outcome, logged: Logged) -> Outcome:
        """An item at a time, since some have a pair that cannot be filed."""
        entries: Entries = {}
        file, merge = self._combiner.filer(entries), pair_filer(entries, keys.one_nan, "m")
        repaired, count = dict(zip(logged.indices, logged.filed, strict=True)), 0
        failures = Failures()
        for index in range(logged.count):
            try:
                count += file(logged.log.pairs(index, index + 1))
            except Exception as error:
                failures.add(outcome.chunk.position(index), error)
            count += merge(repaired.get(index, {}).items())
        outcome.failures.extend(failures)
        return self._combined(outcome, entries, count)
