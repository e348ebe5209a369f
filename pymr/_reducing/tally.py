"""The pairs of a compiled mapper, batch after batch, with no object for any of them."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._columns import keys
from pymr._columns.access import pick
from pymr._native import group
from pymr._native.log import MOST_CODES, TAGS, Codebook, Log
from pymr._native.pool import Threads
from pymr._reducing import scalars
from pymr._reducing.scalars import Folded, Rows
from pymr._reducing.summary import DISTINCT, MEASURES
from pymr._reducing.tallied import Tallied

# Rows are folded once there are this many, and this many for each key.
_FEWEST_ROWS, _ROWS_FOR_A_KEY = 1 << 20, 8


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
    """Rows of a key's code and a value, which is a scalar or, if it `is_coded`, a code too.

    Scalars are folded as they come if `needs` are met by totals, or by the distinct values.
    """

    def __init__(self, is_coded: bool, needs: int | None, threads: Threads) -> None:
        self._is_coded = is_coded
        self._needs = None if is_coded else needs
        self._threads = threads
        self._keys, self._values = Codebook(of_values=False), Codebook(of_values=True)
        # Those of interpreted items. Their codes count from MOST_CODES.
        self._other_keys: dict[Any, int] = {}
        self._other_values: list[Any] = []
        self._has_other_spellings = False
        self._room = Rows(*(np.empty(0, kind) for kind in ("u4", "u4" if is_coded else "i8", "u1")))
        self._rows = self._distinct_rows = 0
        self._folded: Folded | None = None
        # The code of each of its groups.
        self._totalled = np.empty(0, np.uint32)

    @property
    def has_pairs(self) -> bool:
        return bool(len(self._keys) or self._other_keys)

    @property
    def is_long(self) -> bool:
        """Whether its rows take far more memory than a summary for each key would."""
        distinct = len(self._keys) + len(self._other_keys)
        return self._rows > max(_FEWEST_ROWS, _ROWS_FOR_A_KEY * max(distinct, self._distinct_rows))

    @property
    def is_full(self) -> bool:
        return self._rows > MOST_CODES // 2

    def add(self, logged: Logged) -> bool:
        """False, with no change, if some value needs a code and it has none."""
        log, count, threads = logged.log, logged.count, self._threads
        if not (self._is_coded or log.has_only_scalars):
            return False
        pairs = [(k, v if type(v) is list else [v]) for e in logged.filed for k, v in e.items()]
        others = self._other_rows(pairs) if pairs else None
        if pairs and not others:
            return False
        native = log.count_pairs(count)
        codes, words, tags = rows = self._extended(native + (others.size if others else 0))
        if self._is_coded:
            self._keys.encode(log, count, codes, threads)
            self._values.encode(log, count, words, threads)
        else:
            self._keys.encode(log, count, codes, threads, words, tags)
        if others:
            places = np.cumsum(log.pair_counts(count), dtype=np.intp)[logged.indices]
            places = places.repeat(list(map(len, logged.filed))).repeat([len(v) for _, v in pairs])
            for column, inserted in zip(rows.columns, others.columns, strict=True):
                column[:] = np.insert(column[:native], places, inserted)
        self._has_other_spellings |= log.has_other_spellings or bool(pairs)
        if self.is_long:
            if self._needs == DISTINCT:
                self._drop_repeats()
            self.fold()
        return True

    def _other_rows(self, pairs: list[tuple[Any, list[Any]]]) -> Rows | None:
        values = list(itertools.chain.from_iterable(each for _, each in pairs))
        codes = np.empty(len(values), np.uint32)
        if self._is_coded:
            first = MOST_CODES + len(self._other_values)
            self._other_values += values
            rows = Rows(codes, np.arange(first, first + len(values)), np.zeros(len(values), "u1"))
        elif scalar_rows := Rows.of(codes, values):
            rows = scalar_rows
        else:
            return None
        known = self._other_keys
        of_pairs = [known.setdefault(key, MOST_CODES + len(known)) for key, _ in pairs]
        codes[:] = np.repeat(of_pairs, [len(each) for _, each in pairs])
        return rows

    def _extended(self, more: int) -> Rows:
        start, stop = self._rows, self._rows + more
        if stop > self._room.size:
            # Pages that are never written cost nothing.
            room = 4 * stop if stop < _FEWEST_ROWS // 64 else max(2 * stop, 4 * _FEWEST_ROWS)
            self._room = Rows(*(_with_room(each[:start], room) for each in self._room))
        self._rows = stop
        return self._room.picked(slice(start, stop))

    def _drop_repeats(self) -> None:
        rows = self._room.picked(slice(self._rows))
        rows.words[rows.are_none] = 0
        # A tally is full before its labels need more than 30 bits.
        labels = group.number(rows.words, self._threads)[1] << 2 | scalars.kinds(rows.tags)
        first_rows, _ = group.number(rows.groups.astype(np.uint64) << 32 | labels, self._threads)
        self._rows = self._distinct_rows = len(first_rows)
        for column, kept in zip(rows.columns, rows.picked(first_rows).columns, strict=True):
            column[: self._rows] = kept

    def fold(self) -> None:
        """The rows stay if totals cannot stand for them."""
        if self._needs is None or self._needs & DISTINCT or not self._rows:
            return
        rows, threads, earlier = self._room.picked(slice(self._rows)), self._threads, self._folded
        codes = np.arange(len(self._keys), dtype=np.uint32)
        if self._other_keys:
            every = np.concatenate([self._totalled, rows.groups])
            first_rows, places = group.number(every, threads)
            codes, rows = every[first_rows], rows._replace(groups=places[len(self._totalled) :])
        if later := scalars.fold(rows, len(codes), self._needs & MEASURES, threads, earlier):
            self._folded = earlier.followed_by(later, threads) if earlier else later
            self._totalled, self._rows = codes, 0

    @property
    def has_folded(self) -> bool:
        return self._folded is not None

    @property
    def has_only_ints(self) -> bool:
        return not self._is_coded and bool((self._room.tags[: self._rows] == TAGS[int]).all())

    def finished(self) -> Tallied:
        threads, distinct = self._threads, self._keys.decoded()
        rows, moves, folded = self._room.picked(slice(self._rows)), self._totalled, self._folded
        if self._has_other_spellings:
            codes = np.concatenate([moves, rows.groups])
            codes, distinct = _joined(codes, distinct, list(self._other_keys))
            first_rows, places = group.number(keys.codes_of(distinct)[codes], threads)
            distinct = list(pick(distinct, codes[first_rows].astype(np.intp)))
            if keys.may_be_nan(distinct):
                distinct = list(map(keys.one_nan, distinct))
            moves, rows = places[: len(moves)], rows._replace(groups=places[len(moves) :])
        if folded and (self._has_other_spellings or rows.size):
            folded = folded.moved(moves, len(distinct), threads)
        objects = None
        if self._is_coded:
            words, objects = _joined(rows.words, self._values.decoded(), self._other_values)
            rows = rows._replace(words=words)
        return Tallied(distinct, folded, rows, objects, self._needs or 0, threads)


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
