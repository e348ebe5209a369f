"""Grouping the pairs of a mapper: by codes where a kernel has logged them, and else in a dict."""

import functools
import itertools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._columns import keys
from pymr._io.chunks import Chunk
from pymr._io.dataset import Use
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._native._lists import pair_filer
from pymr._native.pool import Threads
from pymr._native.totals import Totals
from pymr._reducing import by_codes
from pymr._reducing.by_function import fold_segments
from pymr._reducing.by_objects import ByObjects, Combiner, Entries, MapperJob, Part
from pymr._reducing.reducers import REDUCERS, Reducers
from pymr._reducing.runs import Runs
from pymr._reducing.summary import KEPT
from pymr._reducing.tally import Logged, Tally

_BUILT_AT_ONCE = 256


class _Total(Part):
    """The pairs in `tally` come after those in `entries`."""

    tally: Tally | None = None
    # Whether a tally has met values of another type.
    is_mixed = False


class _LoggedPart(Part):
    def __init__(self, logged: Logged, combiner: Combiner) -> None:
        super().__init__({})
        self.logged = logged
        self._combiner = combiner

    def __reduce__(self) -> tuple[Any, ...]:
        grouping = ByMapper(self._combiner, None, Threads(1))
        total = grouping.packed(grouping.merge(grouping.start(False), self, False), False)
        return Part, (total.entries, total.pairs)


class ByMapper(ByObjects):
    def __init__(self, combiner: Combiner, mapper: Any, threads: Threads) -> None:
        super().__init__(combiner)
        self.job = _LoggingJob(mapper, combiner)
        self.uses = (Use.ITEM,)
        self._threads = threads
        op = combiner.op
        # A count is a sum of ones, as it is in the entries.
        self._records = [REDUCERS["sum"]] if combiner.adds else getattr(op, "records", [])
        is_totalled = isinstance(op, Reducers) and all(map(by_codes.reads_totals, self._records))
        needs = functools.reduce(operator.or_, [each.needs for each in self._records], 0)
        self._measures = needs if is_totalled else None
        self._keeps_values = bool(needs & KEPT)

    def start(self, is_from_the_start: bool) -> Part:
        return _Total({})

    def merge(self, total: Part, later: Part, is_from_the_start: bool) -> Part:
        if not isinstance(later, _LoggedPart):
            if later.entries or later.ranks is not None:
                self._empty_tally(total, is_from_the_start)
            return super().merge(total, later, is_from_the_start)
        assert isinstance(total, _Total)
        logged = later.logged
        if not (total.tally and total.tally.add(logged)):
            total.is_mixed |= total.tally is not None
            self._empty_tally(total, is_from_the_start)
            for value_type in (logged.log.value_type or int, object):
                # Totals that end up in entries need a summary each, which is slow, or else an int.
                stays = is_from_the_start and not total.is_mixed
                is_totalled = stays or (self._combiner.adds and value_type is int)
                measures = self._measures if is_totalled else None
                total.tally = Tally(value_type, measures, self._threads)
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
        tally, op = getattr(total, "tally", None), self._combiner.op
        is_list = isinstance(op, Reducers) and op.names == ("list",)
        is_direct = tally and (is_list or tally.value_type is not object)
        if not (tally and tally.has_pairs and is_direct and (self._records or not total.entries)):
            self._empty_tally(total, True)
            return super().columns(total, options)
        distinct, groups = tally.finished()
        if not total.entries:
            return distinct, self._answers(tally, groups, is_list, options)
        # The interpreter's values go to the core if they can, and else the core's go to them.
        earlier = total.entries
        is_known = np.fromiter(map(earlier.__contains__, distinct), bool, len(distinct))
        rows, known = dict.fromkeys(earlier, 0), np.flatnonzero(is_known).tolist()
        if isinstance(groups, Totals):
            taken = {i: earlier.pop(distinct[i]) for i in known if tally.fits(earlier[distinct[i]])}
            groups, known = tally.with_earlier(groups, taken), [i for i in known if i not in taken]
        later = self._entries(tally, groups, np.array(known, np.intp))
        pair_filer(earlier, keys.one_nan, "m")(
            zip([distinct[i] for i in known], later, strict=True)
        )
        found, columns = super().columns(total, options)
        rows.update(zip(distinct, itertools.count()))
        rows.update(zip(found, itertools.count(len(distinct))))
        answers, picks = self._answers(tally, groups, is_list, options), list(rows.values())
        joined = ([*_as_list(a), *_as_list(b)] for a, b in zip(answers, columns, strict=True))
        return list(rows), [list(map(column.__getitem__, picks)) for column in joined]

    def _answers(
        self, tally: Tally, groups: Totals | Runs, is_list: bool, options: Options
    ) -> list[Any]:
        op = self._combiner.op
        if isinstance(groups, Totals):
            return [each.of_groups(groups) for each in self._records]  # type: ignore[misc]
        if not isinstance(op, Reducers):
            return [fold_segments(op, groups.values, groups.offsets, options)]
        return (
            [tally.lists(groups)] if is_list else by_codes.of_runs(self._records, groups, options)
        )

    def _entries(self, tally: Tally, groups: Totals | Runs, wanted: Any) -> list[Any]:
        if isinstance(groups, Runs):
            return tally.lists(groups.selected(wanted))
        if self._combiner.adds and tally.value_type is int:
            return groups.sums()[wanted].tolist()  # type: ignore[no-any-return]
        return [[summary] for summary in tally.summaries(groups, wanted)]

    def _empty_tally(self, total: Part, is_from_the_start: bool) -> None:
        if not isinstance(total, _Total) or total.tally is None:
            return
        tally, total.tally = total.tally, None
        if tally.has_pairs:
            if not (self._combiner.adds and tally.value_type is int):
                tally.keep_rows()
            distinct, groups = tally.finished()
            entries = self._entries(tally, groups, np.arange(len(distinct)))
            pairs = len(groups.values) if isinstance(groups, Runs) else len(distinct)
            later = Part(dict(zip(distinct, entries, strict=True)), pairs)
            super().merge(total, later, is_from_the_start)


def _as_list(column: Any) -> Any:
    return column.tolist() if isinstance(column, np.ndarray) else column


class _LoggingJob(MapperJob):
    seconds_to_finish = 20e-9

    def __init__(self, mapper: Callable[[Any], Any], combiner: Combiner) -> None:
        super().__init__(mapper, combiner)
        self.gathers = "pairs" if combiner.reads_values else "keys"

    def for_repairs(self) -> Job:
        """Each item's result is its own entries."""
        filed = self._combiner.filed
        job = Job(self.f, convert=filed, may_continue=self.may_continue, record=self.record)
        job.also_calls = self.also_calls
        return job

    def finish(self, outcome: Outcome) -> Outcome:
        batch = outcome.results
        indices = [index for each, _ in batch.patches for index in each.tolist()]
        filed = [entries for _, results in batch.patches for entries in results]
        logged = Logged(batch, outcome.done, indices, filed)
        if not batch.log.is_plain:
            return self._as_objects(outcome, logged)
        outcome.results = Part({}) if outcome.error else _LoggedPart(logged, self._combiner)
        return outcome

    def _as_objects(self, outcome: Outcome, logged: Logged) -> Outcome:
        entries: Entries = {}
        filing, merge = Job(self._combiner.filer(entries)), pair_filer(entries, keys.one_nan, "m")
        positions = outcome.chunk.positions[outcome.chunk.start : outcome.chunk.stop]
        repaired, start, pairs = dict(zip(logged.indices, logged.filed, strict=True)), 0, 0
        # A few items at a time, so that their objects die young.
        for stop in sorted({*repaired, *range(0, logged.count, _BUILT_AT_ONCE), logged.count}):
            items = Chunk((logged.log.pairs(start, stop),), 0, stop - start, positions[start:stop])
            filed = filing.interpret(items)
            if filed.error:
                outcome.done, outcome.error = start + filed.done, filed.error
                break
            start, pairs = stop, pairs + sum(filed.results) + merge(repaired.get(stop, {}).items())
        return self._combined(outcome, entries, pairs)
