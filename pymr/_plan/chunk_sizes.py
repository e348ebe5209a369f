"""How many items a worker is given at a time, and for how long."""

import math
import sys

from pymr._jobs.job import Job
from pymr._jobs.options import Options
from pymr._plan.placement import Placement

# A chunk that takes this many times as long as it should is cut short.
_OVERRUN = 5
_DISTANT_SECONDS = 0.5
_FIRST_DISTANT_CHUNK = 1 << 14
# The last chunks are no shorter than this part of the usual one.
_SHORTEST_CHUNK = 20
_LONGEST_SECONDS = 0.1
# What checking a chunk may add to the usual one, and how many checks the shortest must be worth.
_OVERHEAD_SHARE = 0.03
_LEAST_OVERHEADS = 8
# Where chunks start small and have effects, each is at most this part of what has been done.
_GROWTH = 16


class ChunkSizes:
    # No chunk runs for longer, whatever its size, but for the item that it is on.
    most_seconds = math.inf
    # Whether any chunk has left a trace outside its worker.
    has_effects = False

    def __init__(self, placement: Placement, job: Job, options: Options, is_lazy: bool) -> None:
        self._placement = placement
        self._chunksize = options.chunksize
        seconds = _DISTANT_SECONDS if placement.is_distant else job.chunk_seconds
        self._seconds = max(seconds, placement.overhead / _OVERHEAD_SHARE)
        self._longest = job.window[1] if is_lazy else sys.maxsize
        self._longest_seconds = 0.0 if is_lazy or options.progress else _LONGEST_SECONDS
        # How many chunks may be started or finished and not yet consumed.
        self.read_ahead = 4 * placement.workers if is_lazy else sys.maxsize

    def time_limit(self, seconds_done: float) -> float:
        limit = max(_OVERRUN * self._seconds, 2 * self._usual_seconds(seconds_done))
        return min(self.most_seconds, math.inf if self._chunksize else limit)

    def _usual_seconds(self, seconds_done: float) -> float:
        """Each chunk has a cost, so they grow while nobody is waiting for one."""
        return max(self._seconds, min(seconds_done, self._longest_seconds))

    def next(
        self, seconds_per_item: float | None, items_left: int, items_done: int, seconds_done: float
    ) -> int:
        placement = self._placement
        if self._chunksize:
            return self._chunksize
        if not seconds_per_item:
            first = min(_FIRST_DISTANT_CHUNK, items_left // (8 * placement.workers))
            return max(1, first) if placement.is_distant else 1
        # Chunks shrink toward the end, so that the workers finish together.
        shortest = max(self._seconds / _SHORTEST_CHUNK, _LEAST_OVERHEADS * placement.overhead)
        fair = max(items_left / (2 * placement.workers), shortest / seconds_per_item)
        usual = self._usual_seconds(seconds_done) / seconds_per_item
        growth = _GROWTH if self.has_effects else 1
        longest = items_done // growth if placement.starts_small else self._longest
        return max(1, int(min(usual, fair, longest, self._longest)))
