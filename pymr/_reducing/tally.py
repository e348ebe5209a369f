"""The pairs of a compiled mapper, batch after batch, with no object for any of them."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._columns import keys
from pymr._columns.access import as_array, pick
from pymr._native import group, totals
from pymr._native._lists import decode_runs
from pymr._native.log import MOST_CODES, Codebook, Log
from pymr._native.pool import Threads
from pymr._reducing import runs
from pymr._reducing.runs import Runs
from pymr._reducing.summary import MEASURES, Summary

# Rows are folded once there are this many, and this many for each key.
_FEWEST_ROWS, _ROWS_FOR_A_KEY = 1 << 20, 8
_STORED: dict[type, str] = {int: "i8", bool: "i8", float: "f8", object: "u4"}


class Logged(NamedTuple):
    """The pairs of a batch's first `count` items. Those that were interpreted are filed already."""

    # It owns the log, and all that the log refers to.
    batch: Any
    count: int  # type: ignore[assignment]
    indices: list[int]
    filed: list[dict[Any, Any]]

    @property
    def log(self) -> Log:
        log: Log = self.batch.log
        return log


class Tally:
    """Rows of a key's code and a value, which is a number of `value_type` or else a code too.

    With `measures`, numbers are folded into the core's totals as they come.
    """

    def __init__(self, value_type: type, measures: int | None, threads: Threads) -> None:
        self.value_type = value_type
        self._is_coded = value_type is object
        self._measures = None if self._is_coded else measures
        self._threads = threads
        self._keys, self._values = Codebook(of_values=False), Codebook(of_values=True)
        # Those of interpreted items. Their codes count from MOST_CODES.
        self._other_keys: dict[Any, int] = {}
        self._other_values: list[Any] = []
        self._has_other_spellings = False
        self._codes = np.empty(0, np.uint32)
        self._column = np.empty(0, _STORED[value_type])
        self._rows = 0
        self._totals: totals.Totals | None = None
        # The code of each of their groups.
        self._totalled = np.empty(0, np.uint32)

    @property
    def has_pairs(self) -> bool:
        return bool(len(self._keys) or self._other_keys)

    @property
    def is_long(self) -> bool:
        """Whether its rows take far more memory than a summary for each key would."""
        distinct = len(self._keys) + len(self._other_keys)
        return self._rows > max(_FEWEST_ROWS, _ROWS_FOR_A_KEY * distinct)

    @property
    def is_full(self) -> bool:
        return self._rows > MOST_CODES // 2

    def add(self, logged: Logged) -> bool:
        """False, with no change, if some value is not of its type."""
        log, count = logged.log, logged.count
        if not self._is_coded and log.value_type not in (None, self.value_type):
            return False
        pairs = [(k, v if type(v) is list else [v]) for e in logged.filed for k, v in e.items()]
        others = self._as_column(list(itertools.chain.from_iterable(v for _, v in pairs)))
        if others is None:
            return False
        native = log.count_pairs(count)
        codes, column = self._extended(native + len(others))
        self._keys.encode(log, count, codes, None if self._is_coded else column, self._threads)
        if self._is_coded:
            self._values.encode(log, count, column, None, self._threads)
        if pairs:
            known = self._other_keys
            other_codes = [known.setdefault(key, MOST_CODES + len(known)) for key, _ in pairs]
            places = np.cumsum(log.pair_counts(count), dtype=np.intp)[logged.indices]
            lengths = [len(values) for _, values in pairs]
            places = places.repeat(list(map(len, logged.filed))).repeat(lengths)
            codes[:] = np.insert(codes[:native], places, np.repeat(other_codes, lengths))
            column[:] = np.insert(column[:native], places, others)
        self._has_other_spellings |= log.has_other_spellings or bool(pairs)
        if self._measures is not None and self.is_long:
            self._fold()
        return True

    def _as_column(self, values: list[Any]) -> NDArray[Any] | None:
        if not values:
            return self._column[:0]
        if not self._is_coded:
            is_alike = set(map(type, values)) == {self.value_type}
            return as_array(values, np.dtype(self.value_type)) if is_alike else None
        self._other_values += values
        stop = MOST_CODES + len(self._other_values)
        return np.arange(stop - len(values), stop)

    def _extended(self, more: int) -> tuple[NDArray[np.uint32], NDArray[Any]]:
        start, stop = self._rows, self._rows + more
        if stop > len(self._codes):
            # Pages that are never written cost nothing.
            room = 4 * stop if stop < _FEWEST_ROWS // 64 else max(2 * stop, 4 * _FEWEST_ROWS)
            self._codes, self._column = (
                _with_room(each[:start], room) for each in (self._codes, self._column)
            )
        self._rows = stop
        return self._codes[start:stop], self._column[start:stop]

    def _taken(self) -> tuple[NDArray[np.uint32], NDArray[Any]]:
        rows, self._rows = self._rows, 0
        column = self._column[:rows]
        return self._codes[:rows], column.astype(bool) if self.value_type is bool else column

    def _fold(self) -> None:
        assert self._measures is not None
        (codes, column), threads = self._taken(), self._threads
        wanted, earlier = self._measures & MEASURES, self._totalled
        if self._other_keys:
            first_rows, later = totals.fold(wanted, codes, column, threads)
            every = np.concatenate([earlier, codes[first_rows]])
            first_rows, places = group.number(every, threads)
            self._totalled, moves = every[first_rows], np.split(places, [len(earlier)])
        else:
            later = totals.of_numbered(wanted, codes, len(self._keys), column, threads)
            self._totalled = np.arange(len(later), dtype=np.uint32)
            moves = [earlier, self._totalled]
        if self._totals is not None:
            later = totals.merge([self._totals, later], moves, len(self._totalled), threads)
        self._totals = later

    def keep_rows(self) -> None:
        """Unless some have been folded already."""
        if self._totals is None:
            self._measures = None

    def fits(self, entry: Any) -> bool:
        """Whether it is a list of values that could be rows."""
        if type(entry) is not list or set(map(type, entry)) != {self.value_type}:
            return False
        return self.value_type is not int or -(2**63) <= min(entry) <= max(entry) < 2**63

    def with_earlier(self, groups: totals.Totals, lists: dict[int, list[Any]]) -> totals.Totals:
        """Each list fits, and goes before the values of the group that it is under."""
        if not lists:
            return groups
        assert self._measures is not None
        values: NDArray[Any] = np.array(
            list(itertools.chain.from_iterable(lists.values())), self.value_type
        )
        places = np.array(list(lists), np.uint32).repeat(list(map(len, lists.values())))
        count, threads = len(groups), self._threads
        earlier = totals.of_numbered(self._measures & MEASURES, places, count, values, threads)
        return totals.merge(
            [earlier, groups], [np.arange(count, dtype=np.uint32)] * 2, count, threads
        )

    def finished(self) -> tuple[list[Any], "totals.Totals | Runs"]:
        """The distinct keys, and their groups. Values that have codes are still those."""
        threads, distinct = self._threads, self._keys.decoded()
        if self._measures is not None and self._rows:
            self._fold()
        codes, column = self._taken()
        codes = codes if self._totals is None else self._totalled
        if self._has_other_spellings and len(codes):
            codes, distinct = _joined(codes, distinct, list(self._other_keys))
            first_rows, places = group.number(keys.codes_of(distinct)[codes], threads)
            distinct = list(pick(distinct, codes[first_rows].astype(np.intp)))
            if keys.may_be_nan(distinct):
                distinct = list(map(keys.one_nan, distinct))
            codes = places
            if self._totals is not None:
                self._totals = totals.merge([self._totals], [codes], len(distinct), threads)
        if self._totals is not None:
            return distinct, self._totals
        return distinct, Runs(*group.scatter(codes, len(distinct), column, threads), threads)

    def lists(self, groups: Runs) -> list[Any]:
        if not self._is_coded:
            return runs.lists(groups)
        codes, objects = _joined(groups.values, self._values.decoded(), self._other_values)
        return decode_runs(objects, codes, groups.offsets)

    def summaries(self, groups: totals.Totals, wanted: NDArray[np.intp]) -> list[Summary]:
        assert self._measures is not None
        measures, has_floats = self._measures, self.value_type is float
        measured = groups.measured(wanted.tolist())
        return [Summary.of_measured(each, measures, has_floats) for each in measured]


def _with_room(array: NDArray[Any], room: int) -> NDArray[Any]:
    grown = np.empty(room, array.dtype)
    grown[: len(array)] = array
    return grown


def _joined(
    codes: NDArray[np.uint32], decoded: list[Any], others: list[Any]
) -> tuple[NDArray[np.uint32], list[Any]]:
    """Codes that index one list."""
    if not others:
        return codes, decoded
    gap = np.uint32(MOST_CODES - len(decoded))
    return np.where(codes >= MOST_CODES, codes - gap, codes), decoded + others
