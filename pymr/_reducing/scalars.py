"""Ints, floats, bools and None in one column, as a log has them: a word and a tag for each.

Where they are mixed, the core works on doubles. A few rows of each group, its witnesses, then
give the answers their types.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._native import log, totals
from pymr._native.log import TAGS
from pymr._native.pool import Threads
from pymr._native.summaries import NONZERO

_TYPES = {tag: kind for kind, tag in TAGS.items()}
_NONE = TAGS[type(None)]


class Rows(NamedTuple):
    groups: NDArray[np.uint32]
    words: NDArray[Any]
    tags: NDArray[np.uint8]

    @classmethod
    def of(cls, groups: NDArray[np.uint32], values: list[Any]) -> "Rows | None":
        """None unless every value has a word."""
        kinds = list(map(type, values))
        if not TAGS.keys() >= set(kinds):
            return None
        tags = np.fromiter(map(TAGS.__getitem__, kinds), np.uint8, len(values))
        objects, words = np.array(values, object), np.zeros(len(values), np.int64)
        is_float = tags == TAGS[float]
        is_whole = ~is_float & (tags != _NONE)
        words.view(np.float64)[is_float] = objects[is_float]
        try:
            words[is_whole] = objects[is_whole]
        except OverflowError:
            return None
        return cls(groups, words, tags)

    @property
    def size(self) -> int:
        return len(self.groups)

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        return self

    @property
    def are_none(self) -> NDArray[np.bool_]:
        return np.equal(self.tags, _NONE)

    def picked(self, which: Any) -> "Rows":
        return Rows(*(column[which] for column in self.columns))

    def followed_by(self, later: "Rows") -> "Rows":
        return Rows(*map(np.concatenate, zip(self.columns, later.columns, strict=True)))

    def uniform(self) -> NDArray[Any] | None:
        """The values, if they are numbers of one type."""
        tag = int(self.tags.min())
        return _typed(self.words, tag) if tag == self.tags.max() and tag != _NONE else None


def _typed(words: NDArray[Any], tag: int) -> NDArray[Any]:
    return words.astype(bool) if _TYPES[tag] is bool else words.view(_TYPES[tag])


def kinds(tags: NDArray[np.uint8]) -> NDArray[Any]:
    """Numbers below 4."""
    numbers = np.zeros(256, np.uint8)
    numbers[list(_TYPES)] = range(len(_TYPES))
    return numbers[tags]


def boxed(words: NDArray[Any], tags: NDArray[np.uint8]) -> list[Any]:
    objects = np.full(len(words), None)
    for tag in _TYPES.keys() - {_NONE}:
        rows = np.flatnonzero(tags == tag)
        objects[rows] = _typed(words[rows], tag)
    return objects.tolist()  # type: ignore[no-any-return]


class Survey:
    """Of rows in `count` groups."""

    def __init__(self, rows: Rows, count: int) -> None:
        self._rows = rows
        # None counts as 0.0. There are none if some int is too long for a double.
        self.doubles, self._found = log.survey(*rows, count)

    @property
    def has_floats(self) -> NDArray[np.bool_]:
        return self._found["float_row"].astype(bool)

    def lows(self) -> list[Any]:
        return self._values("low_row")

    def highs(self) -> list[Any]:
        return self._values("high_row")

    def _values(self, field: str) -> list[Any]:
        _, words, tags = self._rows.picked(self._found[field].astype(np.intp) - 1)
        return boxed(words, tags)

    def witnesses(self) -> Rows:
        """The few rows whose survey is the same."""
        is_witness = np.zeros(1 + self._rows.size, bool)
        for field in ("low_row", "high_row", "float_row"):
            is_witness[self._found[field]] = True
        return self._rows.picked(np.flatnonzero(is_witness[1:]))


class Folded(NamedTuple):
    totals: totals.Totals
    # Unless every value has the type of the totals.
    witnesses: Rows | None

    def moved(self, places: NDArray[np.uint32], count: int, threads: Threads) -> "Folded":
        """Group i becomes group `places[i]` of `count`."""
        rows = self.witnesses and self.witnesses._replace(groups=places[self.witnesses.groups])
        return Folded(totals.merge([self.totals], [places], count, threads), rows)

    def followed_by(self, later: "Folded", threads: Threads) -> "Folded":
        """Both number their groups alike, and one was folded `like` the other."""
        parts = [self.totals, later.totals]
        count = max(map(len, parts))
        places = [np.arange(len(part), dtype=np.uint32) for part in parts]
        merged = totals.merge(parts, places, count, threads)
        if self.witnesses and later.witnesses:
            rows = self.witnesses.followed_by(later.witnesses)
            return Folded(merged, Survey(rows, count).witnesses())
        return Folded(merged, None)


def fold(
    rows: Rows, count: int, measures: int, threads: Threads, like: Folded | None
) -> Folded | None:
    """None if totals would not give the answers, or could not be merged with `like`."""
    column, witnesses = None if like and like.witnesses else rows.uniform(), None
    if like and not like.witnesses and (column is None or column.dtype != like.totals.dtype):
        return None
    if column is None:
        survey = Survey(rows, count)
        if survey.doubles is None or (measures & ~NONZERO and rows.are_none.any()):
            return None
        column, witnesses = survey.doubles, survey.witnesses()
    return Folded(totals.of_numbered(measures, rows.groups, count, column, threads), witnesses)
