"""Where `auto` runs items that have a time limit, or may crash: in workers, from the first.

Only a process can be stopped whatever it is doing, so no item is tried in the caller first. The
workers check each chunk as ever, and what they hand back runs in the caller, under an alarm. If
they have held back an effect, it takes the usual trial to show whether they may have it.
"""

import math

from pymr._guard import obstacles, watch
from pymr._guard.obstacles import Obstacle
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._jobs import alarm
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._plan import placement
from pymr._plan.clock import Clock
from pymr._plan.leaving import LeavePolicy
from pymr._plan.step import Interpret, Retreat, Speculate, Step

# A function may set itself up this often, and once more for so many items that workers finish.
_RETREATS, _ITEMS_TO_A_RETREAT = 3, 50


class IsolationPolicy:
    def __init__(
        self, job: Job, options: Options, is_lazy: bool, source: Source, clock: Clock
    ) -> None:
        self._job = job
        self._workers = options.workers
        self._source = source
        self._clock = clock
        self._obstacle: Obstacle | None = None
        self._retreats = self._returned = 0
        self._trial = LeavePolicy(job, options, is_lazy, source, clock, isolates=True)
        self._is_on_trial = False

    @property
    def reason(self) -> str:
        """Why the job is in the caller."""
        return self._trial.reason if self._is_on_trial else str(self._obstacle or "")

    def next_step(self, chunk: Chunk, items: int, suspected_cost: float | None) -> Step | None:
        if self._is_on_trial:
            return self._trial.next_step(chunk, items, None)
        if self._source.obstacle and not self._obstacle:
            self._stay(Obstacle(str(self._source.obstacle)))
        step = None if self._returned or self._obstacle else self._to_forks(chunk, items)
        return Interpret(items=self._returned) if self._returned else step

    def _to_forks(self, chunk: Chunk, items: int) -> Speculate | None:
        # Importing changes the process, so it comes before any snapshot.
        import pymr._engines.fork.guarded_caller  # noqa: F401
        from pymr._plan.safety import SafetyCheck

        check = SafetyCheck(self._job, chunk.first(1), math.inf, False, self._clock)
        if check.obstacle:
            self._stay(check.obstacle)
            return None
        may_return = alarm.is_possible() or not self._job.policy.timeout
        clearance = check.untried_clearance(chunk.position(0), items, may_return)
        forks = placement.guarded_forks(self._workers, clearance, check.check_seconds, False)
        return Speculate(forks)

    def observe(self, step: Interpret, outcome: Outcome, seconds: float) -> None:
        if self._is_on_trial:
            self._trial.observe(step, outcome, seconds)
        self._returned = max(0, self._returned - outcome.done)

    def came_back(self, retreat: Retreat) -> None:
        setback = retreat.setback
        if self._is_on_trial:
            self._trial.came_back(retreat)
            return
        if setback == obstacles.NEEDS_EVERY_CORE:
            self._workers = 1
            return
        if self._job.policy.timeout:
            alarm.check_possible(setback.reason)
        self._retreats += 1
        # A lazy job may have paused here, for results that are saved.
        done = rest.position(0) if len(rest := self._source.peek()) else 0
        if setback.is_final or self._retreats > _RETREATS + done // _ITEMS_TO_A_RETREAT:
            self._stay(setback)
        elif setback.is_effect:
            self._check_stoppable(setback)
            self._is_on_trial = True
        else:
            self._returned = retreat.items

    def _stay(self, obstacle: Obstacle) -> None:
        self._check_stoppable(obstacle)
        self._obstacle = obstacle

    def _check_stoppable(self, obstacle: Obstacle) -> None:
        if not self._job.policy.timeout:
            return
        alarm.check_possible(obstacle.reason)
        if watch.may_ignore_signals(watch.of_function(self._job, defers_large=True)):
            raise RuntimeError(
                f"timeout= cannot be kept: the function runs in the caller, because "
                f"{obstacle.reason}, and may wait there in C code that cannot be interrupted. Pass "
                'engine="fork" or "processes", or engine="serial" for a limit on Python code alone.'
            )
