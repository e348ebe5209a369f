"""Whether an item that has run long may be abandoned: only if it has had no effect.

A translation that is made after the item began is no proof, since the item may have changed what
the translation reads. So there are three grounds:

- The function can reach nothing outside its `Footprint`, and that is as it was.
- Its footprint is as it was, and its program has no path with an effect.
- Its footprint is as it was, and its kernel finishes this very item with no effect.

Where the footprint is too large, a translation from before the item stands in for it.

Random draws are no obstacle if they can be taken back, as those of a step's first item can.
"""

import math
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

from pymr._io.chunks import Chunk
from pymr._jobs.job import Job
from pymr._plan.footprint import Footprint, is_immutable
from pymr._plan.watchdog import Watchdog

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel, Kernel
    from pymr._plan.draws import Draws


class LongItems:
    def __init__(self, job: Job, chunk: Chunk) -> None:
        self._job = job
        self._first = chunk.position(0)
        self._footprint = Footprint.of_first_item(job.f, chunk)
        self._kernel: Kernel | None = None
        # The position of an item that must run to its end.
        self._refused = -1
        self._is_watchable = Watchdog.is_possible()
        # The generators as they were before the step in progress, and its first item's position.
        self._draws: Draws | None = None
        self._step_start = -1

    @property
    def are_possible(self) -> bool:
        return self._footprint.may_loop

    @property
    def _is_enough(self) -> bool:
        return self._is_watchable and self._footprint.is_complete

    def need_a_translation(self, is_wanted_by_workers: bool) -> bool:
        """Before the first item."""
        return not self._is_enough or (is_wanted_by_workers and not self._footprint.is_closed)

    def rely_on(self, bound: "BoundKernel") -> bool:
        """Whether, with this translation, an item could be abandoned."""
        if not self._is_enough and self._is_watchable and bound.program.is_pure:
            self._kernel = bound.kernel
        return self._is_enough or self._kernel is not None

    def watchdog(self, abandons: Callable[[Chunk, float], bool], chunk: Chunk) -> Watchdog | None:
        """For a step that begins with `chunk`."""
        if not (self._is_enough or self._kernel is not None):
            return None
        if generators := self._footprint.generators:
            from pymr._plan.draws import Draws, without

            seeded = self._job.seeder.generators() if self._job.seeder else []
            self._draws, self._step_start = Draws(without(generators, seeded)), chunk.position(0)
        return Watchdog(self._job.record.code, abandons)

    def has_left_no_sign(self, rest: Chunk) -> bool:
        """For the first of `rest`."""
        position = rest.position(0)
        if position == self._refused:
            return False
        # Only the job's first item is in the footprint.
        items = map(next, rest.first(1).iterators())
        is_known = position == self._first or all(map(is_immutable, items))
        if self._draws and position != self._step_start and self._draws.have_moved_on():
            is_known = False
        if is_known and (self._kernel is not None or self._footprint.is_unchanged()):
            return True
        self._refused = position
        return False

    def may_abandon(self, rest: Chunk, bound: "BoundKernel | None") -> bool:
        """For an item that has left no sign. If so, its draws have been taken back."""
        midway = self._draws and self._draws.take_back()
        try:
            if may := self._has_no_other_effect(rest, bound):
                midway = None
        finally:
            if midway:
                midway.take_back()
        return may

    def _has_no_other_effect(self, rest: Chunk, bound: "BoundKernel | None") -> bool:
        is_closed = self._is_enough and self._footprint.is_closed
        self._refused = rest.position(0)
        if bound is None or self._kernel not in (None, bound.kernel):
            return is_closed
        batch = bound.batch(rest.first(1))
        if batch.has_strays:
            return is_closed
        # A harmless item is tried only until the first poll, in case it would come straight back.
        is_harmless = is_closed or (bound.program.is_foreseen and not bound.program.has_effects)
        if batch.lending and not (self._draws and self._draws.has_all(batch.lending.generators)):
            return False
        bound.kernel.compile()
        batch.try_out(perf_counter() if is_harmless else math.inf)
        has_effects = bound.program.has_effects and batch.log and batch.log.has_entries(0, 1)
        return not (batch.has_bailed or has_effects)
