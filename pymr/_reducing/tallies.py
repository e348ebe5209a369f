"""Values by key, for keys and values of any type."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pymr._base.errors import note_position
from pymr._columns.packing import as_list
from pymr._io.chunks import Chunk
from pymr._jobs.job import Job, Outcome
from pymr._native._lists import pair_filer
from pymr._reducing import shortcuts
from pymr._reducing.groups import one_nan
from pymr._reducing.names import Named
from pymr._reducing.summary import Summary

# Each key has its total while that is an int, or else a list of values and of summaries of runs.
Table = dict[Any, Any]

# A list longer than this is worth replacing by its summary.
_LONG = 128
# When no more values will come, so is one that takes more bytes than a summary.
_SUMMARY_SIZE = 48


def may_hold_nan(table: Table) -> bool:
    return not {float, np.datetime64, np.timedelta64}.isdisjoint(map(type, table))


class Tally:
    """How `op` shortens and finishes a table."""

    def __init__(self, op: Any, associative: bool) -> None:
        self.op = op
        self.named = op if isinstance(op, Named) else None
        self._associative = associative
        self._only = self.named.names[0] if self.named and not self.named.is_tuple else ""
        self._keeps_values = self.named is not None and "list" in self.named.names

    @property
    def only_counts(self) -> bool:
        return self._only == "count"

    @property
    def keeps_totals(self) -> bool:
        """Whether a table holds an int total in place of a list of ints."""
        return self._only in ("sum", "count")

    def filer(self, table: Table) -> Callable[[Any], int]:
        mode = {"sum": "s", "count": "c"}.get(self._only, "a")
        return pair_filer(table, one_nan, mode)

    def counted(self, keys: Iterable[Any]) -> Table:
        """For "count": one table for all the keys, so that nothing is merged."""
        table: Table = {}
        read = itertools.count()
        try:
            self.filer(table)(zip(keys, read, strict=False))
        except Exception as error:
            if next(read) > (filed := sum(table.values())):
                note_position(error, filed)
            raise
        return table

    def merge(self, table: Table, later: Table) -> None:
        pair_filer(table, one_nan, "m")(later.items())

    def shorten(self, table: Table, is_from_the_start: bool, is_final: bool = False) -> None:
        """A table that starts at the first item may be folded, whatever `op` is."""
        if self._keeps_values or not (self.named or self._associative or is_from_the_start):
            return
        longest = 1 if not self.named else _SUMMARY_SIZE if is_final else _LONG
        for values in table.values():
            if type(values) is list and len(values) > longest:
                if not self.named:
                    values[:] = [functools.reduce(self.op, values)]
                elif is_from_the_start:
                    values[:] = [self._summary(values)]
                else:
                    values[:] = [Summary.of(list(values), self.named.wanted)]

    def answers(self, table: Table) -> Table:
        """For a named reducer. The table is reused."""
        if self._only != "list":
            for key, values in table.items():
                if type(values) is list:
                    table[key] = self._answer(values)
        return table

    def _answer(self, values: list[Any]) -> Any:
        assert self.named
        if (answer := shortcuts.of_list(self._only, values)) is not None:
            return answer
        return self.named.answer(self._summary(values), values=values)

    def _summary(self, values: list[Any]) -> Summary:
        assert self.named
        total = Summary(self.named.wanted)
        if Summary not in set(map(type, values)):
            total.absorb(Summary.of(values, total.wanted))
            return total
        for is_summary, run in itertools.groupby(values, lambda value: type(value) is Summary):
            for summary in run if is_summary else [Summary.of(list(run), total.wanted)]:
                total.absorb(summary)
        return total


class Tallied:
    """A chunk's table, and the number of pairs that went into it."""

    def __init__(self, table: Table, pairs: int) -> None:
        self.table = table
        self.pairs = pairs


class MapperJob(Job):
    """Pairs go into a table as the mapper yields them, so that they never pile up."""

    window = (1 << 18, 1 << 18)
    # Long chunks repeat more keys, and so leave less to send and merge.
    chunk_seconds = 0.1
    seconds_to_finish = 1e-6

    def __init__(self, mapper: Callable[[Any], Any], tally: Tally) -> None:
        super().__init__(mapper)
        self._tally = tally
        self.also_calls = None if tally.named else tally.op

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        table: Table = {}
        job = super().for_repairs()
        job.convert = self._tally.filer(table)
        outcome = job.interpret(chunk, seconds, credit)
        return self._tallied(outcome, table, sum(outcome.results))

    def finish(self, outcome: Outcome) -> Outcome:
        table: Table = {}
        job = Job(self._tally.filer(table))
        results = as_list(outcome.results)
        positions = outcome.chunk.first(len(results)).trimmed().positions
        filed = job.interpret(Chunk((results,), 0, len(results), positions))
        outcome.error = filed.error or outcome.error
        return self._tallied(outcome, table, sum(filed.results))

    def _tallied(self, outcome: Outcome, table: Table, pairs: int) -> Outcome:
        try:
            self._tally.shorten(table, is_from_the_start=False)
        except Exception as error:
            outcome.error = outcome.error or error
        outcome.results = Tallied(table, pairs)
        return outcome


class PairsJob(MapperJob):
    """The same for a column of keys and one of values, with no function to call."""

    is_vectorized = is_thread_safe = True
    is_worth_moving = False

    def __init__(self, tally: Tally) -> None:
        super().__init__(_as_pairs, tally)

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        if not chunk.is_loaded:
            return super().interpret(chunk, seconds, credit)
        chunk = chunk.first(self.window[1])
        keys, *values = chunk.iterators()
        pairs = zip(keys, values[0] if values else itertools.repeat(None), strict=False)
        table: Table = {}
        try:
            self._tally.filer(table)(itertools.islice(pairs, len(chunk)))
        except Exception:
            # Item by item, the error gets its index.
            return super().interpret(chunk)
        return self._tallied(Outcome(chunk, len(chunk), None), table, len(chunk))


def _as_pairs(key: object, value: object = None) -> tuple[tuple[object, object]]:
    return ((key, value),)
