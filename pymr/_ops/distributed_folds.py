"""What a cluster's workers do for each kind of reduction."""

import pickle
from collections.abc import Iterator
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from pymr._columns.reals import numbers_of
from pymr._driver import loop
from pymr._driver.tree import source_of
from pymr._io.text import Words
from pymr._jobs.job import Outcome
from pymr._jobs.options import Options
from pymr._ordering.sketch import Sketch
from pymr._partitioning.hashing import shares_of
from pymr._reducing.groups import one_nan
from pymr._reducing.runs import RunJob
from pymr._reducing.summary import Summary
from pymr._reducing.tallies import MapperJob, Table, Tally, may_hold_nan
from pymr._reducing.totals import tallied

_KEYS_IN_A_PIECE = 1 << 40


def _outcomes(job: RunJob, piece: Any, options: Options) -> Iterator[Outcome]:
    return loop.outcomes(job, source_of(piece), options, is_lazy=True)


def _results(outcome: Outcome) -> Any:
    """No generator raises the error, since that would change a StopIteration's type."""
    if outcome.error is not None:
        raise outcome.error
    return outcome.results


class Summarizing(NamedTuple):
    job: RunJob
    wanted: int
    # An initial value comes before the first item.
    has_initial: bool
    is_keyed: bool = False

    def of_piece(self, piece: Any, number: int, ways: int, options: Options) -> list[Any]:
        return [self.merged([_results(o) for o in _outcomes(self.job, piece, options)], False)]

    def merged(self, parts: list[Summary], is_from_the_start: bool) -> Summary:
        total = Summary(self.wanted)
        for part in parts:
            (total.absorb if is_from_the_start and not self.has_initial else total.extend)(part)
        return total


class Sketching(NamedTuple):
    tolerance: float
    is_keyed: bool = False

    def of_piece(self, piece: Any, number: int, ways: int, options: Options) -> list[Any]:
        total = Sketch.of([], self.tolerance)
        for outcome in _outcomes(RunJob(None, None, None, options.threads), piece, options):
            numbers = numbers_of(_results(outcome), outcome.chunk.position(0))
            total = total.merge(Sketch.of(numbers, self.tolerance))
        return [total]

    def merged(self, parts: list[Sketch], is_from_the_start: bool) -> Sketch:
        total = parts[0]
        for part in parts[1:]:
            total = total.merge(part)
        return total


class Share(NamedTuple):
    """Some of the keys, each with a number that orders it by first appearance."""

    table: Table
    ranks: Any


class Tallying(NamedTuple):
    job: MapperJob
    tally: Tally
    # Whether the items are keys to count, with no mapper.
    counts_items: bool
    is_keyed: bool = True

    def of_piece(self, piece: Any, number: int, ways: int, options: Options) -> list[Any]:
        if self.counts_items and isinstance(piece, Words) and self.tally.keeps_totals:
            table = dict(zip(*piece.counts(options), strict=True))
        else:
            table = tallied(self.job, self.tally, source_of(piece), options, False)
            _check_keys_travel(table)
        pairs, homes = list(table.items()), shares_of(list(table), ways)
        picks = [np.flatnonzero(homes == way) for way in range(ways)]
        first = number * _KEYS_IN_A_PIECE
        return [Share(dict(map(pairs.__getitem__, each.tolist())), first + each) for each in picks]

    def merged(self, parts: list[Share], is_from_the_start: bool) -> Share:
        table: Table = {}
        ranks = []
        for part in parts:
            keys = _with_one_nan(part.table)
            ranks.append(part.ranks[~np.fromiter(map(table.__contains__, keys), bool, len(keys))])
            self.tally.merge(table, part.table)
        self.tally.shorten(table, is_from_the_start, is_final=is_from_the_start)
        return Share(table, np.concatenate(ranks))

    def joined(self, shares: list[Share]) -> Table:
        """In order of first appearance."""
        pairs = [pair for share in shares for pair in share.table.items()]
        order = np.argsort(np.concatenate([share.ranks for share in shares] or [[]]), kind="stable")
        table: Table = {}
        self.tally.merge(table, dict(map(pairs.__getitem__, order.tolist())))
        return table


def _check_keys_travel(table: Table) -> None:
    """A key that its own copy does not find would become a group for each piece."""
    keys = [key for key in table if type(key) not in (str, bytes, int, float)]
    for key, copy in zip(keys, pickle.loads(cloudpickle.dumps(keys)), strict=True):
        if one_nan(copy) not in table:
            raise TypeError(
                f"the key {key!r} is not equal to a copy of itself, so a cluster cannot group it. "
                "Use keys that compare by value, and None for what is missing."
            )


def _with_one_nan(table: Table) -> list[Any]:
    return list(map(one_nan, table) if may_hold_nan(table) else table)
