"""Who must take turns at a random generator: items with each other, and with their consumer."""

import sys
from typing import TYPE_CHECKING, Any

from pymr._jobs.job import Job
from pymr._plan.standing import Account

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel
    from pymr._plan.draws import Draws

IN_ORDER = (
    "its items draw from one generator, so they run in order on one core;"
    " pass seed= to give each item its own stream"
)
ONE_AT_A_TIME = (
    "it takes items one at a time, since its consumer may draw between them;"
    " pass seed= to give each item its own stream"
)
# What it costs to start a kernel again, and to lend it the generators.
_STEP_SECONDS = 300e-6
_FEW_STEPS = 16


def _shared_generators() -> list[Any]:
    from pymr._guard.generators import shared

    return shared()


class Turns:
    """With `is_awaited`, a consumer may draw, or stop, after any result."""

    def __init__(self, job: Job, is_in_a_worker: bool, is_awaited: bool) -> None:
        self._job = job
        self._is_awaited = is_awaited and job.seeder is None
        self.is_in_a_worker = is_in_a_worker
        # Items start out in parallel, until two need one generator. A worker has no second try.
        self.keeps_order = is_in_a_worker
        self.is_one_at_a_time = False
        self._interrupted = self._native = 0
        # Those that the consumer may share with interpreted items, which are watched for draws.
        self._watched: list[Any] = []
        self._before: Draws | None = None
        self._window = 1
        if self._is_awaited and job.record.reads_outside:
            from pymr._plan.footprint import Footprint

            footprint = Footprint(job.f)
            self._watched = footprint.generators + (
                [] if footprint.is_complete else _shared_generators()
            )
        if self._watched:
            from pymr._guard.reseeding import seeded_first

            # Workers would take such items before any was seen to draw.
            self.is_one_at_a_time = bool(seeded_first(job))

    @property
    def needs_the_interpreter(self) -> bool:
        """Whether items go one at a time, and are too short to start a kernel for each."""
        cost = self._job.record.seconds_per_item
        return self.is_one_at_a_time and cost is not None and cost < _STEP_SECONDS

    def before_interpreting(self) -> int:
        """How many items the step may take."""
        if self.is_one_at_a_time or not self._watched:
            return 1 if self.is_one_at_a_time else sys.maxsize
        from pymr._plan.draws import Draws

        self._before = Draws(self._watched)
        return self._window

    def after_interpreting(self) -> None:
        if self._before:
            self.is_one_at_a_time |= self._before.have_moved_on()
            self._before, self._window = None, min(2 * self._window, sys.maxsize)

    def after_a_kernel(self, account: Account) -> None:
        self.keeps_order = account.keeps_order
        self._interrupted += account.has_lost_its_draws
        self._native += account.settled - account.interpreted

    def objection_to(self, bound: "BoundKernel", is_forced: bool) -> str:
        """Why this kernel should not run, if its generators are the reason."""
        if not bound.program.borrows_generators:
            return ""
        if self.is_in_a_worker and self._job.seeder is None:
            return "it draws from a generator that belongs to the caller"
        if self._is_awaited and bound.shared_generators:
            self.is_one_at_a_time = True
        cost = self._job.record.seconds_per_item
        if is_forced or cost is None:
            return ""
        if self.needs_the_interpreter:
            return ONE_AT_A_TIME
        if (self._interrupted - _FEW_STEPS) * _STEP_SECONDS > self._native * cost:
            return "too many items leave compiled code while they share a random generator"
        return ""
