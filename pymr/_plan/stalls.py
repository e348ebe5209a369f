"""Finds the compiled item that is past its time limit.

A batch shows only which item is the first unfinished. That one may be waiting for another, as in
the lanes of one vector. So a batch that stands still is stopped, and the item is timed on its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

# Of the limit: how long a batch may stand still, until an item shows that some do take that long.
_FIRST_PATIENCE = 0.5
# Polls come every 10 ms. A longer gap was spent on something else, such as compiling.
_LONGEST_GAP = 0.025


class Stalls:
    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        # Whether the next item has held up a batch.
        self.has_a_suspect = False
        self._patience = _FIRST_PATIENCE * timeout
        self.start()

    def start(self) -> None:
        """Before each batch."""
        self._pending, self._seconds, self._polled = 0, 0.0, perf_counter()

    def is_stalled(self, first_pending: int) -> bool:
        earlier, self._polled = self._polled, perf_counter()
        if first_pending != self._pending:
            self._pending, self._seconds = first_pending, 0.0
        else:
            self._seconds += min(self._polled - earlier, _LONGEST_GAP)
        return self._seconds > self._patience

    @contextmanager
    def timing_one_item(self) -> Iterator[None]:
        patience, self._patience, self.has_a_suspect = self._patience, self.timeout, False
        yield
        if not patience < self._seconds <= self.timeout:
            self._patience = patience
