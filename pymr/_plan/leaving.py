"""When `auto` hands an interpreted job to workers: only where that is safe, and pays."""

import sys
import warnings
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from pymr import _history
from pymr._engines import procfs
from pymr._errors import PerformanceWarning
from pymr._job import Job, Outcome
from pymr._options import Options
from pymr._plan import placement
from pymr._plan.step import Step
from pymr._sources.chunks import Chunk

if TYPE_CHECKING:
    from pymr._plan.audition import Audition

# Measured costs, in seconds.
LOADING_THE_ENGINE = 0.04
FORKING = 0.004
FORKING_A_GIGABYTE = 0.03
STARTING_THREADS = 0.0005
# To pass an item through a worker, before anything is pickled.
SHIPPING_AN_ITEM = 0.4e-6

# Leaving must be expected to save this many times its fixed costs.
_MARGIN = 2
_AUDITION_SECONDS = 0.0005
# The share of the remaining work that may go on taking a snapshot of the function's state.
_SNAPSHOT_SHARE = 0.1
# A known function gets no new audition where one item is more than this share of the job.
_DEAR_AUDITION = 0.03
_LONG_JOB_SECONDS = 1.0

_TOO_CHEAP = (
    "its items take less time to compute than to pass through another process. "
    "Give each item more work, or pass workers=1"
)


class LeavePolicy:
    def __init__(self, job: Job, record: _history.Record, options: Options, is_lazy: bool) -> None:
        self._job = job
        self._record = record
        self._options = options
        self._is_lazy = is_lazy
        self._passed: Audition | None = None
        self._obstacle: str | None = None
        # After a setback, nothing is tried until the job has run this long.
        self._retry_at = 0.0
        self._elapsed = 0.0
        self._gigabytes = 0.0
        self._last_cost = float("inf")
        self._wasted_budget = 0.0
        self._has_warned = False

    def next_step(self, chunk: Chunk, items: int) -> Step | None:
        cost = self._record.seconds_per_item
        if self._job.is_thread_safe:
            if items < 2 or (cost or 0.0) * items < 2 * _MARGIN * STARTING_THREADS:
                return None
            return Step(placement=placement.threads(self._options, self._is_lazy))
        if self._elapsed < self._retry_at:
            return None
        if cost is not None:
            if self._passed:
                # One slow step, as with a garbage collection, must not overturn a refusal.
                cost, self._last_cost = min(cost, self._last_cost), cost
            if not self._gigabytes and self._pays(cost, items):
                self._gigabytes = procfs.resident_bytes() / 1e9
            if not self._pays(cost, items):
                return None
        if self._passed is None:
            sample = max(1, int(_AUDITION_SECONDS / cost)) if cost else 1
            audition = self._audition(chunk.first(sample), (cost or 0.0) * items)
            if audition is None:
                return None
            if not self._record.passed_audition or 1 / items < _DEAR_AUDITION:
                return Step(_AUDITION_SECONDS, sample, audition=audition)
            self._passed = audition
        state = self._passed.state
        return Step(placement=placement.forks(self._options, self._is_lazy, items, state))

    def _pays(self, cost: float, items: int) -> bool:
        workers = min(self._options.workers, items)
        audition = self._passed
        shipping = SHIPPING_AN_ITEM + (audition.shipping if audition else 0.0)
        if self._is_lazy:
            shipping *= 2
        # The caller alone takes in every result.
        saving = cost - max((cost + shipping) / workers, shipping / 2)
        if saving < cost / 5:
            self._obstacle = _TOO_CHEAP if workers > 1 else self._obstacle
            return False
        forking = FORKING + FORKING_A_GIGABYTE * self._gigabytes
        fixed = forking * max(1, workers / 2) + (2 * audition.state.seconds if audition else 0)
        loading = 0 if "pymr._engines.fork" in sys.modules else LOADING_THE_ENGINE
        # Time already spent counts against the cost of loading, which is paid only once.
        loading = max(0, loading - self._record.seconds_interpreted / 2)
        return saving * items > _MARGIN * (fixed + loading)

    def _audition(self, sample: Chunk, expected: float) -> "Audition | None":
        from pymr._plan.audition import Audition

        budget = max(0.01, _SNAPSHOT_SHARE * max(expected, self._elapsed))
        if budget < 3 * self._wasted_budget:
            return None
        audition = Audition(self._job, sample, perf_counter() + budget)
        if audition.obstacle is None:
            return audition
        self._wasted_budget = budget
        self._give_up(audition, 0.0)
        return None

    def _give_up(self, audition: "Audition", pause: float) -> None:
        self._obstacle = audition.obstacle
        self._record.passed_audition = False
        self._retry_at = float("inf") if audition.is_final else self._elapsed + pause

    def observe(self, step: Step, outcome: Outcome, seconds: float) -> None:
        is_first_step = not self._elapsed
        self._elapsed += seconds
        # Most functions that are watched from their first item turn out to be quick.
        if step.audition and (seconds > _AUDITION_SECONDS / 10 or not is_first_step):
            step.audition.judge(outcome, seconds)
            if step.audition.obstacle is None:
                self._passed = step.audition
                self._record.passed_audition = True
            elif not is_first_step:
                # Once is no verdict: a first item also fills caches and imports modules.
                self._give_up(
                    step.audition, max(0.01, self._elapsed / 4, 20 * step.audition.state.seconds)
                )
        if self._obstacle and self._elapsed > _LONG_JOB_SECONDS and not self._has_warned:
            self._has_warned = not self._passed or self._obstacle is _TOO_CHEAP
            if self._has_warned:
                _warn(f"this job stays on one core: {self._obstacle}.")


def _warn(message: str) -> None:
    package = str(Path(__file__).parent.parent) + "/"
    frame: Any = sys._getframe()
    level = 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PerformanceWarning, stacklevel=level)
