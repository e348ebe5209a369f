"""A finished tally's groups, as answers or else as the entries that an interpreted mapper has."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._base.limits import EXACT_IN_FLOAT
from pymr._jobs.options import Options
from pymr._native import group
from pymr._native._lists import decode_runs
from pymr._native.pool import Threads
from pymr._reducing import by_codes, runs, scalars
from pymr._reducing.reducers import reducer_named
from pymr._reducing.runs import Runs
from pymr._reducing.scalars import Folded, Rows, Survey
from pymr._reducing.summary import MEASURES, Summary

_TAKE_NONE = frozenset({"count", "any", "all", "list", "nunique"})


class Answers(NamedTuple):
    # One for each reducer.
    columns: list[Any]
    # The groups for which those are wrong, and whose entries must be read instead.
    is_left: NDArray[np.bool_]


class Tallied:
    """Each key's values are those in `folded`, and then those in `rows`.

    With `objects`, the rows' words are indices into that.
    """

    def __init__(
        self,
        keys: list[Any],
        folded: Folded | None,
        rows: Rows,
        objects: list[Any] | None,
        needs: int,
        threads: Threads,
    ) -> None:
        self.keys = keys
        self._folded = folded
        self._rows = rows
        self._objects = objects
        self._needs = needs
        self._threads = threads

    @property
    def size(self) -> int:
        """About how many values its entries would hold."""
        return max(self._rows.size, len(self.keys))

    def take_earlier(self, entries: dict[int, Any]) -> list[int]:
        """Put each entry before its group's values, if it can be. Gives the groups that took it."""
        if self._objects is not None:
            return []
        lists = {i: each if type(each) is list else [each] for i, each in entries.items()}
        lists = {i: each for i, each in lists.items() if type(each[0]) is not Summary}
        groups = np.array(list(lists), np.uint32).repeat(list(map(len, lists.values())))
        rows = Rows.of(groups, list(itertools.chain.from_iterable(lists.values())))
        if not (rows and rows.size):
            return []
        if later := self._folded:
            measures = self._needs & MEASURES
            if not (earlier := scalars.fold(rows, len(self.keys), measures, self._threads, later)):
                return []
            self._folded = earlier.followed_by(later, self._threads)
        else:
            self._rows = rows.followed_by(self._rows)
        return list(lists)

    def numbers(self) -> Runs | None:
        """If the values are all in rows, and are numbers of one type."""
        column = None if self._folded or self._objects is not None else self._rows.uniform()
        return None if column is None else self._runs(self._rows, column)

    def answers(self, names: Sequence[str], options: Options) -> Answers | None:
        """None if every group must be read from its entry."""
        count, rows, records = len(self.keys), self._rows, list(map(reducer_named, names))
        is_left = np.zeros(count, bool)
        if tuple(names) == ("list",):
            return Answers([self._lists(rows)], is_left)
        if self._objects is not None or (self._folded and rows.size):
            return None
        if self._folded:
            totals, witnesses = self._folded

            def of_totals(wanted: Any) -> list[Any]:
                return [each.of_groups(totals) for each in wanted]

            if witnesses is None:
                return Answers(of_totals(records), is_left)
            return self._of_mixed(names, Survey(witnesses, count), of_totals, is_left)
        if numbers := self.numbers():
            return Answers(by_codes.of_runs(records, numbers, options), is_left)
        survey = Survey(rows, count)
        # A product is exact up to its first float.
        if survey.doubles is None or "prod" in names:
            return None
        if not _TAKE_NONE.issuperset(names):
            is_left[rows.groups[rows.are_none]] = True
        doubles = self._runs(rows, survey.doubles)
        found = self._of_mixed(
            names, survey, lambda wanted: by_codes.of_runs(wanted, doubles, options), is_left
        )
        if "nunique" in names and (are_none := rows.are_none).any():
            # None has been counted as 0.0, so a group that has both is one short.
            are_zero = (survey.doubles == 0) & ~are_none
            short = np.zeros(count, np.int64)
            short[np.intersect1d(rows.groups[are_none], rows.groups[are_zero])] = 1
            for i in (i for i, name in enumerate(names) if name == "nunique"):
                found.columns[i] = found.columns[i] + short
        return found

    def _of_mixed(
        self,
        names: Sequence[str],
        survey: Survey,
        of_doubles: Callable[[Any], list[Any]],
        is_left: NDArray[np.bool_],
    ) -> Answers:
        own: dict[str, Callable[[], list[Any]]] = {
            "min": survey.lows,
            "max": survey.highs,
            "list": lambda: self._lists(self._rows),
        }
        read = [*{*names, *["sum"] * ("mean" in names)} - own.keys()]
        columns = dict(zip(read, read and of_doubles(list(map(reducer_named, read))), strict=True))
        columns |= {name: own[name]() for name in own.keys() & set(names)}
        if "sum" in columns and (is_whole := ~survey.has_floats).any():
            sums = np.asarray(columns["sum"])
            is_left |= is_whole & (np.abs(sums) >= EXACT_IN_FLOAT)
            is_whole &= ~is_left
            typed = sums.astype(object)
            typed[is_whole] = sums[is_whole].astype(np.int64)
            columns["sum"] = typed.tolist()
        return Answers([columns[name] for name in names], is_left)

    def entries(self, is_wanted: NDArray[np.bool_], adds: bool) -> list[Any]:
        """With `adds`, a total of ints stands for itself."""
        rows, wanted = self._rows, np.flatnonzero(is_wanted)
        if not is_wanted.all():
            rows = rows.picked(is_wanted[rows.groups])
        if not self._folded:
            return list(itertools.compress(self._lists(rows), is_wanted.tolist()))
        totals = self._folded.totals
        if adds and totals.dtype.kind == "i":
            heads: list[Any] = totals.sums()[wanted].tolist()
            if not rows.size:
                return heads
        else:
            heads = self._summaries(self._folded, wanted.tolist())
        tails = itertools.compress(self._lists(rows), is_wanted.tolist())
        each = zip(heads, totals.counts[wanted].tolist(), tails, strict=True)
        return [[head, *tail] if count else tail for head, count, tail in each]

    def _summaries(self, folded: Folded, wanted: list[int]) -> list[Summary]:
        totals, witnesses = folded
        has_floats = totals.dtype.kind == "f"
        found = [
            Summary.of_measured(each, self._needs, has_floats) for each in totals.measured(wanted)
        ]
        if witnesses:
            survey = Survey(witnesses, len(self.keys))
            lows, highs, floats = survey.lows(), survey.highs(), survey.has_floats.tolist()
            for i, summary in zip(wanted, found, strict=True):
                summary.has_floats = floats[i]
                if summary.lows:
                    summary.lows, summary.highs = [lows[i]], [highs[i]]
        return found

    def _runs(self, rows: Rows, column: NDArray[Any]) -> Runs:
        threads = self._threads
        return Runs(*group.scatter(rows.groups, len(self.keys), column, threads), threads)

    def _lists(self, rows: Rows) -> list[Any]:
        if not rows.size:
            return [[] for _ in self.keys]
        if self._objects is not None:
            offsets, codes, _ = self._runs(rows, rows.words)
            return decode_runs(self._objects, codes, offsets)
        if (column := rows.uniform()) is not None:
            return runs.lists(self._runs(rows, column))
        words, tags = self._runs(rows, rows.words), self._runs(rows, rows.tags)
        return runs.lists(words._replace(values=scalars.boxed(words.values, tags.values)))
