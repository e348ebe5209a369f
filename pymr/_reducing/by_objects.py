"""Grouping in a dict, for keys and values of any type, and for the pairs that a mapper yields."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns import keys
from pymr._driver.merging import Fold
from pymr._io.chunks import Chunk
from pymr._io.dataset import Use
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._native._lists import pair_filer
from pymr._reducing import by_codes
from pymr._reducing.by_function import Op, fold_segments, may_draw
from pymr._reducing.reducers import Reducers
from pymr._reducing.runs import Runs
from pymr._reducing.summary import KEPT, Summary

# Each key has its total while that is an int, or else a list of values and of summaries of runs.
Entries = dict[Any, Any]

# A list longer than this is worth replacing by its summary.
_LONG = 128
# When no more values will come, so is one that takes more bytes than a summary.
_SUMMARY_SIZE = 48
# The merged entries are shortened after this many pairs, or after a few for each key.
_PAIRS_BETWEEN_SHORTENINGS = 1 << 17
_KEYS_IN_A_PIECE = 1 << 40
# With fewer keys, a summary for each is quicker than a call of the core.
_MANY_KEYS = 16


class Combiner:
    """How values are filed under their keys, and shortened there."""

    def __init__(self, op: Reducers | Op, associative: bool) -> None:
        self.op = op
        self.associative = associative
        only = op.names[0] if isinstance(op, Reducers) and not op.is_tuple else ""
        self._mode = {"sum": "s", "count": "c"}.get(only, "a")
        # Whether a key's entry is its total, while that is an int.
        self.adds = self._mode != "a"
        self.reads_values = only != "count"

    def file_all(self, entries: Entries, pairs: Any) -> None:
        pair_filer(entries, keys.one_nan, self._mode)(pairs)

    def filer(self, entries: Entries) -> Callable[[Any], int]:
        """For one item at a time. One that fails, or is abandoned, adds none of its pairs."""
        return pair_filer(entries, keys.one_nan, self._mode, self._shorten_midway)

    def filed(self, pairs: Any) -> Entries:
        entries: Entries = {}
        self.filer(entries)(pairs)
        return entries

    def _shorten_midway(self, entries: Entries) -> None:
        self.shorten(entries, is_from_the_start=False)

    def shorten(self, entries: Entries, is_from_the_start: bool, longest: int = _LONG) -> None:
        op = self.op
        if not isinstance(op, Reducers):
            may_fold = self.associative or (is_from_the_start and not may_draw(op))
            for values in entries.values() if may_fold else ():
                if len(values) > 1:
                    values[:] = [functools.reduce(op, values)]
        elif not op.needs & KEPT:
            for values in entries.values():
                if type(values) is list and len(values) > longest:
                    values[:] = [Summary.merged(list(values), op.needs, is_from_the_start)]


class Part:
    """On a cluster, `ranks` has a number for each key that orders it by first appearance."""

    def __init__(self, entries: Entries, pairs: int = 0, ranks: NDArray[Any] | None = None):
        self.entries = entries
        # How many have been filed since it was shortened.
        self.pairs = pairs
        self.ranks = ranks


class ByObjects(Fold[Part]):
    """The inputs are keys and perhaps values."""

    is_shared_out = True

    def __init__(self, combiner: Combiner, width: int = 1, job: Job | None = None) -> None:
        self._combiner = combiner
        self.job = job or _PairsJob(combiner)
        self.uses = (Use.KEY, Use.ITEM)[:width]

    def start(self, is_from_the_start: bool) -> Part:
        return Part({})

    def merge(self, total: Part, later: Part, is_from_the_start: bool) -> Part:
        entries = total.entries
        # After pickling, a NaN key is another object until it is merged.
        has_nan = (not entries or later.ranks is not None) and keys.may_be_nan(later.entries)
        if later.ranks is not None:
            arriving = map(keys.one_nan, later.entries) if has_nan else later.entries
            is_known = np.fromiter(map(entries.__contains__, arriving), bool, len(later.ranks))
            earlier = later.ranks[:0] if total.ranks is None else total.ranks
            total.ranks = np.concatenate([earlier, later.ranks[~is_known]])
        if entries or has_nan:
            pair_filer(entries, keys.one_nan, "m")(later.entries.items())
        else:
            total.entries = later.entries
        total.pairs += later.pairs
        if total.pairs > max(_PAIRS_BETWEEN_SHORTENINGS, 4 * len(total.entries)):
            self._combiner.shorten(total.entries, is_from_the_start)
            total.pairs = 0
        return total

    def packed(self, total: Part, is_from_the_start: bool) -> Part:
        longest = _SUMMARY_SIZE if is_from_the_start else _LONG
        self._combiner.shorten(total.entries, is_from_the_start, longest)
        return total

    def shares(self, total: Part, piece: int, count: int) -> list[Part]:
        from pymr._partitioning.hashing import shares_of

        keys.check_they_travel(list(total.entries))
        pairs, homes = list(total.entries.items()), shares_of(list(total.entries), count)
        picks = [np.flatnonzero(homes == share) for share in range(count)]
        first = piece * _KEYS_IN_A_PIECE
        return [
            Part(dict(map(pairs.__getitem__, each.tolist())), 0, first + each) for each in picks
        ]

    def joined(self, shares: list[Part]) -> Part:
        pairs = [pair for share in shares for pair in share.entries.items()]
        ranks = np.concatenate([[] if each.ranks is None else each.ranks for each in shares])
        ordered = dict(map(pairs.__getitem__, np.argsort(ranks, kind="stable").tolist()))
        return self.merge(Part({}), Part(ordered), True)

    def columns(self, total: Part, options: Options) -> tuple[list[Any], list[Any]]:
        """The keys, and a column of answers for each reducer."""
        op, entries = self._combiner.op, list(total.entries.values())
        if isinstance(op, Reducers):
            return list(total.entries), _read_entries(op, entries, options)
        values = list(itertools.chain.from_iterable(entries))
        if len(values) > len(entries):
            values = fold_segments(op, values, np.cumsum([0, *map(len, entries)]), options)
        return list(total.entries), [values]


def _read_entries(reducers: Reducers, entries: list[Any], options: Options) -> list[Any]:
    if reducers.names == ("list",):
        return [entries]
    lists = [entry for entry in entries if type(entry) is list]
    plain = [entry for entry in lists if Summary not in map(type, entry)]
    columns = _in_the_core(reducers, plain, options) if len(plain) >= _MANY_KEYS else None
    if columns and len(plain) == len(entries):
        return columns
    in_the_core = set(map(id, plain)) if columns else set()

    def column(index: int) -> list[Any]:
        reducer, ready = reducers.records[index], columns[index] if columns else []
        rest = iter(ready.tolist() if isinstance(ready, np.ndarray) else ready)
        answer = functools.partial(by_codes.read_group, reducer)
        return [
            each
            if type(each) is not list
            else next(rest)
            if id(each) in in_the_core
            else answer(each)
            for each in entries
        ]

    return [column(index) if lists else entries for index in range(len(reducers.records))]


def _in_the_core(reducers: Reducers, lists: list[Any], options: Options) -> list[Any] | None:
    values = keys.numbers(list(itertools.chain.from_iterable(lists)))
    if values is None:
        return None
    runs = Runs(np.cumsum([0, *map(len, lists)]), values, options.threads)
    return by_codes.of_runs(reducers.records, runs, options)


class MapperJob(Job):
    """Pairs are filed as the mapper yields them, so that they never pile up."""

    combines = gives_iterators = True
    window = (1 << 18, 1 << 18)
    # Long chunks repeat more keys, and so leave less to send and merge.
    chunk_seconds = 0.1

    def __init__(self, mapper: Callable[[Any], Any], combiner: Combiner) -> None:
        super().__init__(mapper)
        self._combiner = combiner
        self.also_calls = None if isinstance(combiner.op, Reducers) else combiner.op

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        entries: Entries = {}
        outcome = self.file(entries, chunk, seconds, credit)
        return self._combined(outcome, entries, sum(outcome.results))

    def file(self, entries: Entries, chunk: Chunk, seconds: float, credit: float) -> Outcome:
        """The results are each item's number of pairs."""
        return self._plain(self._combiner.filer(entries)).interpret(chunk, seconds, credit)

    def _combined(self, outcome: Outcome, entries: Entries, pairs: int) -> Outcome:
        try:
            self._combiner.shorten(entries, is_from_the_start=False)
        except Exception as error:
            outcome.error = outcome.error or error
        outcome.results = Part(entries, pairs)
        return outcome


class _PairsJob(MapperJob):
    """The same for a column of keys and one of values, with no function to call."""

    is_vectorized = True
    is_worth_moving = False

    def __init__(self, combiner: Combiner) -> None:
        super().__init__(_as_pairs, combiner)

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        if not chunk.is_loaded:
            return super().interpret(chunk, seconds, credit)
        chunk = chunk.first(self.window[1])
        items, *values = chunk.iterators()
        pairs = zip(items, values[0] if values else itertools.repeat(None), strict=False)
        entries: Entries = {}
        try:
            self._combiner.file_all(entries, itertools.islice(pairs, len(chunk)))
        except Exception:
            # Item by item, the error gets its index.
            return super().interpret(chunk)
        return self._combined(Outcome(chunk, len(chunk), None), entries, len(chunk))


def _as_pairs(key: object, value: object = None) -> tuple[tuple[object, object]]:
    return ((key, value),)
