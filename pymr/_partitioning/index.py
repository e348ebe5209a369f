"""One column's codes, stored part by part. It sorts or indexes itself on first need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._jobs.arguments import Method
from pymr._native import scans
from pymr._native.index import HashIndex, Split
from pymr._native.pool import Threads
from pymr._ordering.samplesort import stable_argsort

Slots = NDArray[np.integer[Any]]

# Sorting a part costs about as much as scanning it this often.
_SCANS_WORTH_A_SORT = 100


class Store:
    """A slot is a place in `codes`. Searches take a range of parts and closed bounds."""

    def __init__(
        self, codes: NDArray[Any], layout: Split, threads: Threads, is_hashed: bool
    ) -> None:
        self.codes, self._rows, self._threads = codes, layout.rows, threads
        self._offsets: list[int] = layout.offsets.tolist()
        ends = layout.offsets if is_hashed else layout.offsets[[0, -1]]
        self._index_layout = Split(ends, layout.rows)
        self._index: HashIndex | None = None
        self._sorted: dict[int, tuple[NDArray[Any], Slots]] = {}
        self._scans: dict[range, int] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_index": None}

    def index(self) -> HashIndex:
        if self._index is None:
            self._index = HashIndex(self.codes, self._index_layout, self._threads)
        return self._index

    def first(self, parts: range, code: Any, method: Method) -> int:
        """The slot of the lowest row that has the code, or -1."""
        best, is_binary = -1, self._is_binary(parts, method)
        for part in parts:
            begin, end = self._offsets[part : part + 2]
            if is_binary:
                slot = next(iter(self._bisect(part, code, code)[:1].tolist()), -1)
            else:
                if best >= 0:  # later rows cannot win
                    end = begin + int(self._rows[begin:end].searchsorted(self._rows[best]))
                place = scans.first_between(self.codes[begin:end], code, code, self._threads)
                slot = begin + place if place >= 0 else -1
            if slot >= 0 and (best < 0 or self._rows[slot] < self._rows[best]):
                best = slot
        return best

    def between(self, parts: range, low: Any, high: Any, method: Method) -> Slots:
        """The slots that match, in the order of their rows."""
        if not parts:
            return np.empty(0, np.intp)
        if self._is_binary(parts, method):
            slots = np.concatenate([self._bisect(part, low, high) for part in parts])
        else:
            # Neighbouring parts make one scan, which the threads share whatever the parts' sizes.
            begin, end = self._offsets[parts.start], self._offsets[parts.stop]
            slots = scans.all_between(self.codes[begin:end], low, high, self._threads) + begin
            if len(parts) == 1:
                return slots
        return slots[stable_argsort(self._rows[slots], False, self._threads)]

    def bisect_many(self, codes: NDArray[Any], routes: Split | None) -> NDArray[np.int64]:
        """The first row for each code, or -1. Without `routes`, every part is asked for each."""
        found, everyone = np.full(len(codes), -1, np.int64), np.arange(len(codes))
        for part in range(len(self._offsets) - 1):
            asked: Slots = everyone
            if routes is not None:
                asked = routes.rows[routes.offsets[part] : routes.offsets[part + 1]]
            if not len(asked) or self._offsets[part] == self._offsets[part + 1]:
                continue
            (ordered, slots), wanted = self._in_order(part), codes[asked]
            places = scans.searchsorted(ordered, wanted, "left", self._threads)
            is_hit = ordered.take(places, mode="clip") == wanted
            asked, rows = asked[is_hit], self._rows[slots[places[is_hit]]]
            earlier = found[asked]
            found[asked] = np.where((earlier < 0) | (rows < earlier), rows, earlier)
        return found

    def _is_binary(self, parts: range, method: Method) -> bool:
        if method != "auto":
            return method == "binary"
        self._scans[parts] = self._scans.get(parts, 0) + 1
        return self._scans[parts] > _SCANS_WORTH_A_SORT

    def _in_order(self, part: int) -> tuple[NDArray[Any], Slots]:
        """A part's codes in stable order, and their slots."""
        if part not in self._sorted:
            begin, end = self._offsets[part : part + 2]
            order = stable_argsort(self.codes[begin:end], False, self._threads) + begin
            self._sorted[part] = self.codes[order], order.astype(np.uint32)
        return self._sorted[part]

    def _bisect(self, part: int, low: Any, high: Any) -> Slots:
        ordered, slots = self._in_order(part)
        exact = ordered.dtype.type
        return slots[ordered.searchsorted(exact(low)) : ordered.searchsorted(exact(high), "right")]
