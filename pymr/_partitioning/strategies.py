"""Which part gets a record, and which parts a query must visit. No strategy holds any records."""

import bisect
import itertools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._jobs.options import Options, whole_number
from pymr._native import scans
from pymr._native.index import MOST_ROWS, HashOf, part_of_hash
from pymr._native.pool import Threads
from pymr._partitioning.hashing import stable_hash
from pymr._partitioning.keys import Codes, Coding
from pymr._partitioning.records import Cells
from pymr._partitioning.values import canonical, in_order

Parts = NDArray[np.uint32]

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

    def deal(self, rows: int) -> Parts:
        return _DEALS[self.name](rows, self.count, self._seed)


def _round_robin(rows: int, count: int, seed: int | None) -> Parts:
    return np.tile(np.arange(count, dtype=np.uint32), rows // count + 1)[:rows]


def _block(rows: int, count: int, seed: int | None) -> Parts:
    parts = np.arange(count, dtype=np.uint32)
    return parts.repeat(rows // count + (parts < rows % count).astype(np.intp))


def _random(rows: int, count: int, seed: int | None) -> Parts:
    return np.random.default_rng(seed).integers(count, size=rows, dtype=np.uint32)


_DEALS = {"round_robin": _round_robin, "block": _block, "random": _random}


class Custom(Strategy):
    def __init__(self, choose: Callable[[Any], Any], count: int) -> None:
        super().__init__(count)
        self.name, self.choose = getattr(choose, "__name__", type(choose).__name__), choose

    def checked(self, answers: Any) -> Parts:
        """What `choose` returned for each key, as part numbers."""
        is_packed = isinstance(answers, np.ndarray) and answers.ndim == 1
        if is_packed and answers.dtype.kind in "biu":
            suspects = np.flatnonzero((answers < 0) | (answers >= self.count))[:1].tolist()
        else:
            suspects = range(len(answers))
        for row in suspects:
            part = answers[row]
            if not (isinstance(part, int | np.integer | np.bool) and 0 <= part < self.count):
                raise ValueError(
                    f"by= must return a part number from 0 to {self.count - 1}, "
                    f"but returned {canonical(part) or part!r} for record {row}"
                )
        return np.array(answers, np.uint32)


class Hash(Strategy):
    name = "hash"

    def part_of(self, key: Any) -> int:
        return int(part_of_hash(stable_hash(key), self.count))

    def assign(self, coding: Coding, codes: Codes, threads: Threads) -> Parts | HashOf:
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
        sample = in_order((cell for cell in drawn if canonical(cell) is not None), canonical)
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

    def assign(self, coding: Coding, codes: Codes, threads: Threads) -> Parts | HashOf:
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


_NAMED: dict[str, Callable[[int, Any, int | None], Strategy]] = {
    "round_robin": lambda count, bounds, seed: Positional("round_robin", count, seed),
    "block": lambda count, bounds, seed: Positional("block", count, seed),
    "hash": lambda count, bounds, seed: Hash(count),
    "range": lambda count, bounds, seed: Range(count, bounds),
    "random": lambda count, bounds, seed: Positional("random", count, seed),
}


def choose(by: Any, n: Any, bounds: Any, seed: Any, copies: Any, options: Options) -> Strategy:
    """Check the arguments of `partition`."""
    if not callable(by) and not (isinstance(by, str) and by in _NAMED):
        raise ValueError(f"by must be one of {', '.join(_NAMED)} or a function, not {by!r}")
    check_copies(copies)
    seed = None if seed is None else whole_number("seed", seed, least=0)
    count = None if n is None else whole_number("n", n)
    if bounds is not None:
        if by != "range":
            raise ValueError('bounds need by="range"')
        bounds = _checked_bounds(bounds)
        if count not in (None, len(bounds) + 1):
            raise ValueError(f"{len(bounds)} bounds make {len(bounds) + 1} parts, but n is {n}")
        count = len(bounds) + 1
    count = count or options.workers
    if count > MOST_ROWS:
        raise ValueError(f"n must be at most {MOST_ROWS}, not {count}")
    return Custom(by, count) if callable(by) else _NAMED[by](count, bounds, seed)


def check_copies(copies: Any) -> None:
    if whole_number("copies", copies) != 1:
        raise ValueError("copies other than 1 need a cluster: on one machine there is one copy")


def _checked_bounds(bounds: Any) -> list[Any]:
    if not isinstance(bounds, Iterable):
        raise TypeError(f"bounds must be a sequence, not {type(bounds).__name__}")
    given = list(bounds)
    limits = list(map(canonical, given))
    if any(limit is None for limit in limits):
        raise ValueError(f"bounds must not be missing or NaN: {given}")
    try:
        if any(following < limit for limit, following in itertools.pairwise(limits)):
            raise ValueError(f"bounds must be sorted in ascending order, not {given}")
    except TypeError as error:
        raise TypeError(f"the bounds cannot be compared: {error}") from None
    return given
