"""Which part gets a record, and which parts a query must visit. No strategy holds any records."""

import bisect
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.base import Cells
from pymr._columns.values import canonical, sorted_keys
from pymr._jobs.arguments import Scheme, checked_part
from pymr._native import scans
from pymr._native.index import HashOf, part_of_hash
from pymr._native.pool import Threads
from pymr._partitioning.hashing import stable_hash
from pymr._partitioning.keys import Codes, Coding

PartNumbers = NDArray[np.uint32]

_LEAST_SAMPLE = 8192
_SAMPLE_PER_PART = 64


class Strategy:
    """A plan is a range of part numbers. Queries come in their `canonical` form, never missing."""

    name: str

    def __init__(self, count: int) -> None:
        self.count = count

    def plan_point(self, value: Any) -> range:
        return range(self.count)

    def plan_span(self, low: Any, high: Any, has_high: bool) -> range:
        return range(self.count)


class Positional(Strategy):
    def __init__(self, name: str, count: int, seed: int | None) -> None:
        super().__init__(count)
        self.name, self._seed = name, seed

    def deal(self, rows: int) -> PartNumbers:
        return _DEALS[self.name](rows, self.count, self._seed)


def _round_robin(rows: int, count: int, seed: int | None) -> PartNumbers:
    return np.tile(np.arange(count, dtype=np.uint32), rows // count + 1)[:rows]


def _block(rows: int, count: int, seed: int | None) -> PartNumbers:
    parts = np.arange(count, dtype=np.uint32)
    return parts.repeat(rows // count + (parts < rows % count).astype(np.intp))


def _random(rows: int, count: int, seed: int | None) -> PartNumbers:
    return np.random.default_rng(seed).integers(count, size=rows, dtype=np.uint32)


_DEALS = {"round_robin": _round_robin, "block": _block, "random": _random}


class Custom(Strategy):
    def __init__(self, choose: Callable[[Any], Any], count: int) -> None:
        super().__init__(count)
        self.name, self.choose = getattr(choose, "__name__", type(choose).__name__), choose

    def checked(self, answers: Any) -> PartNumbers:
        """What `choose` returned for each key, as part numbers."""
        is_packed = isinstance(answers, np.ndarray) and answers.ndim == 1
        if is_packed and answers.dtype.kind in "biu":
            suspects = np.flatnonzero((answers < 0) | (answers >= self.count))[:1].tolist()
        else:
            suspects = range(len(answers))
        for row in suspects:
            checked_part(answers[row], row, self.count)
        return np.array(answers, np.uint32)


class Hash(Strategy):
    name = "hash"

    def part_of(self, key: Any) -> int:
        return int(part_of_hash(stable_hash(key), self.count))

    def assign(self, coding: Coding, codes: Codes, threads: Threads) -> PartNumbers | HashOf:
        return coding.hash_parts(codes, self.count)

    def plan_point(self, value: Any) -> range:
        try:
            part = self.part_of(value)
        except TypeError:  # a set, say, has no hash and yet equals a frozenset
            return range(self.count)
        return range(part, part + 1)


class Range(Strategy):
    """Missing keys go to the last part."""

    name = "range"

    def __init__(self, count: int, bounds: list[Any] | None) -> None:
        super().__init__(count)
        self._needs_sample = bounds is None
        self._set_bounds(bounds or [])

    def _set_bounds(self, bounds: list[Any]) -> None:
        self.bounds, self._limits = bounds, list(map(canonical, bounds))

    def fit(self, cells: Cells) -> None:
        """Without given bounds, choose ones that share a sample equally."""
        if not self._needs_sample:
            return
        size = max(_LEAST_SAMPLE, _SAMPLE_PER_PART * self.count)
        rows: Iterable[int] = range(len(cells))
        if len(cells) > size:
            rows = np.random.default_rng(0).integers(len(cells), size=size).tolist()
        drawn = [cells[row] for row in rows]
        sample = sorted_keys((cell for cell in drawn if canonical(cell) is not None), canonical)
        keys, bounds, at = list(map(canonical, sample)), [], 0
        for parts_left in range(self.count if keys else 0, 1, -1):
            # A hot key fills one part, and the other parts share what is left.
            at = max(at + (len(keys) - at) // parts_left, bisect.bisect_right(keys, keys[at]))
            if at == len(keys):
                break
            bounds.append(sample[at])
        self._set_bounds(bounds)

    def part_of(self, key: Any) -> int:
        try:
            return self.count - 1 if key is None else bisect.bisect_right(self._limits, key)
        except TypeError as error:
            raise _unlike_bounds(error) from None

    def assign(self, coding: Coding, codes: Codes, threads: Threads) -> PartNumbers | HashOf:
        ranks = coding.ranks(codes)
        try:
            cuts = [coding.least_rank_from(bound) for bound in self.bounds]
        except TypeError as error:
            raise _unlike_bounds(error) from None
        reachable = np.array([cut for cut in cuts if cut is not None], ranks.dtype)
        parts = scans.searchsorted(reachable, ranks, "right", threads).astype(np.uint32)
        parts[coding.missing(codes)] = self.count - 1
        return parts

    def plan_point(self, value: Any) -> range:
        try:
            return self.plan_span(value, value, True)
        except TypeError:  # it may still equal a key, as 1 + 0j does
            return range(self.count)

    def plan_span(self, low: Any, high: Any, has_high: bool) -> range:
        if high < low:
            return range(0)
        last = (bisect.bisect_right if has_high else bisect.bisect_left)(self._limits, high)
        return range(self.part_of(low), last + 1)


def _unlike_bounds(error: TypeError) -> TypeError:
    return TypeError(f"the keys cannot be compared with the bounds: {error}")


def choose(scheme: Scheme) -> Strategy:
    if callable(scheme.by):
        return Custom(scheme.by, scheme.parts)
    if scheme.by == "range":
        return Range(scheme.parts, scheme.bounds)
    return (
        Hash(scheme.parts)
        if scheme.by == "hash"
        else Positional(scheme.by, scheme.parts, scheme.seed)
    )
