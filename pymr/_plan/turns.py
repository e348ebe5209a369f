"""Who must take turns at a random generator: items with each other, and with their consumer."""

from typing import TYPE_CHECKING

from pymr._jobs.job import Job
from pymr._plan.standing import Account

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel

# What it costs to start a kernel again, and to lend it the generators.
_STEP_SECONDS = 300e-6
_FEW_STEPS = 16


class Turns:
    """With `is_awaited`, a consumer may draw, or stop, after any result."""

    def __init__(self, job: Job, is_in_a_worker: bool, is_awaited: bool) -> None:
        self._job = job
        self._is_awaited = is_awaited
        self.is_in_a_worker = is_in_a_worker
        # Items start out in parallel, until two need one generator. A worker has no second try.
        self.keeps_order = is_in_a_worker
        self.is_one_at_a_time = False
        self._interrupted = self._native = 0

    def observe(self, account: Account) -> None:
        """After a step of a kernel."""
        self.keeps_order = account.keeps_order
        self._interrupted += account.has_lost_its_draws
        self._native += account.settled - account.interpreted

    def objection_to(self, bound: "BoundKernel", is_forced: bool) -> str:
        """Why this kernel should not run, if its generators are the reason."""
        if not bound.program.borrows_generators:
            return ""
        if self.is_in_a_worker and self._job.seeder is None:
            return "it draws from a generator that belongs to the caller"
        self.is_one_at_a_time |= self._is_awaited and bound.shares_generators
        cost = self._job.record.seconds_per_item
        if is_forced or cost is None:
            return ""
        if self.is_one_at_a_time and cost < _STEP_SECONDS:
            return "it takes items one at a time, since its consumer may draw between them"
        if (self._interrupted - _FEW_STEPS) * _STEP_SECONDS > self._native * cost:
            return "too many items leave compiled code while they share a random generator"
        return ""
