"""The digest of each item that is in hand, and whether its result has been saved."""

import numpy as np
from numpy.typing import NDArray

from pymr._checkpoints.file import DIGEST_SIZE


class Ledger:
    """It forgets the items whose results have been given out, so an endless job stays small."""

    def __init__(self) -> None:
        self._first = 0
        # One past the last item that has been entered.
        self.end = 0
        self._digests, self._is_saved = bytearray(), bytearray()
        # The stop for each start, of runs that were given out of turn.
        self._given: dict[int, int] = {}

    def enter(self, digests: bytes) -> None:
        """The next items."""
        count = len(digests) // DIGEST_SIZE
        self._digests += digests
        self._is_saved += bytes(count)
        self.end += count

    def digests(self, start: int, stop: int) -> bytes:
        first = self._first
        return bytes(self._digests[(start - first) * DIGEST_SIZE : (stop - first) * DIGEST_SIZE])

    def count_saved(self, span: range) -> int:
        return self._is_saved.count(1, span.start - self._first, span.stop - self._first)

    def are_saved(self, positions: NDArray[np.intp]) -> NDArray[np.bool_]:
        """For positions in order."""
        start, stop = int(positions[0]), int(positions[-1]) + 1
        flags = np.frombuffer(self._is_saved[start - self._first : stop - self._first], bool)
        return flags[positions - start]

    def mark(self, start: int, stop: int, is_saved: bool) -> None:
        first = self._first
        self._is_saved[start - first : stop - first] = bytes([is_saved]) * (stop - start)

    def forget(self, start: int, stop: int) -> None:
        self._given[start] = stop
        while self._first in self._given:
            count = self._given.pop(self._first) - self._first
            del self._digests[: count * DIGEST_SIZE], self._is_saved[:count]
            self._first += count
