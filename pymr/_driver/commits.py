"""Commits a batch's logged effects in item order, between those of the items that are repaired."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pymr._base.errors import note_position
from pymr._io.chunks import Chunk
from pymr._jobs.failures import Failures
from pymr._jobs.job import Job, Outcome

if TYPE_CHECKING:
    from pymr._checkpoints.checkpoint import Checkpoint
    from pymr._compiler.runtime.batch import Batch


class Commits:
    """An effect that raises is its item's error, and nothing is committed after that."""

    def __init__(self, job: Job, batch: "Batch", items: Chunk) -> None:
        assert batch.effects
        self._job = job
        self._batch, self._log = batch, batch.effects
        self._items = items
        self.error: Exception | None = None
        self.failures = Failures()

    def up_to(self, stop: int) -> int:
        """Gives `stop`, or the index of the item that has failed."""
        log = self._log
        while self.error is None and log.committed < stop:
            try:
                log.commit(stop)
            except Exception as error:
                index = min(log.committed, stop - 1)
                policy = self._job.policy
                if policy.goes_on:
                    self._batch.patch(np.array([index]), [] if policy.skips else [error])
                    self.failures.add(self._items.position(index), error)
                else:
                    self.error = error
                    note_position(error, self._items.position(index))
                log.skip_to(index + policy.goes_on)
        return stop if self.error is None else log.committed

    def repaired(
        self,
        job: Job,
        items: Chunk,
        indices: NDArray[np.intp],
        anywhere: Callable[[], Outcome],
        checkpoint: "Checkpoint | None",
    ) -> Outcome:
        """`anywhere` repairs them all at once, which is right if nothing is logged among them."""
        log, outer, upcoming = self._log, job.may_continue, iter(indices.tolist())
        first, last = int(indices[0]), int(indices[-1])

        def has_its_turn() -> bool:
            index = next(upcoming)
            if (outer and not outer()) or self.up_to(index) < index:
                return False
            log.skip_to(index + 1)
            return True

        if self.up_to(first) < first or log.has_entries(first, last):
            interpret = job.as_long_as(has_its_turn).interpret
            return checkpoint.in_slices(interpret, items) if checkpoint else interpret(items)
        log.skip_to(last + 1)
        return anywhere()
