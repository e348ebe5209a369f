"""Decides each step of a job from what the steps before it have shown."""

from types import FunctionType, MethodDescriptorType
from typing import TYPE_CHECKING

from pymr._job import Job, Outcome
from pymr._options import Options
from pymr._plan.compiling import CompilePolicy
from pymr._plan.step import Step
from pymr._sources.chunks import Chunk
from pymr._sources.source import Source

if TYPE_CHECKING:
    from pymr._plan.leaving import LeavePolicy

# The interpreter reports back after this long at first, and after twice as long each time.
FIRST_SLICE = 0.0005
LONGEST_SLICE = 0.05

# Below this much work in seconds, no worker could repay its start.
WORTH_CONSIDERING = 0.001
# With this few items, one that runs unwatched in the caller is a large share of the job.
FEW_ITEMS = 32
_TOO_QUICK_TO_MOVE = 0.5e-6
# A step of few items that is shorter than this says little about what an item costs.
_MOSTLY_OVERHEAD = 100e-6
# Below this many items, copying the input is cheaper than checking whether that is needed.
_CHEAP_TO_COPY = 200_000


class Planner:
    def __init__(
        self,
        job: Job,
        options: Options,
        *,
        is_lazy: bool = False,
        may_compile: bool = True,
        may_leave: bool = True,
        tried: tuple[object, ...] = (),
    ) -> None:
        """`tried` has the kernels that these items have bailed out of."""
        self.job = job
        self.tried = tried
        self.options = options
        self.is_lazy = is_lazy
        self.record = job.record
        self.slice = FIRST_SLICE
        self._window = job.window[0]
        self._is_named = not options.is_local
        self.may_leave = may_leave and options.engine == "auto" and job.is_worth_moving
        self._leaving: LeavePolicy | None = None
        self._compiling: CompilePolicy | None = None
        if may_compile and options.engine != "serial" and not job.is_vectorized:
            self._compiling = CompilePolicy(
                job, self.record, options.engine == "native" and not tried, tried
            )

    def next_step(self, source: Source, chunk: Chunk) -> Step:
        step = self._best_step(source, chunk)
        if self.is_lazy and min(step.items, len(chunk)) > self._window:
            return step._replace(items=self._window)
        return step

    def _best_step(self, source: Source, chunk: Chunk) -> Step:
        if source.is_lockstep:
            return Step(LONGEST_SLICE)
        if self._is_named:
            from pymr._plan.placement import named

            return Step(placement=named(self.options, self.is_lazy))
        items = source.expected_items
        if self._compiling and (step := self._compiling.next_step(chunk, items)):
            return step
        if self.may_leave and (step := self._step_toward_workers(chunk, items)):
            return step
        seconds = self.slice
        self.slice = min(2 * seconds, max(seconds, LONGEST_SLICE))
        # Items too quick for any other plan need not report back, which saves joining their lists.
        runs_on = seconds > FIRST_SLICE and not self.options.progress and not self.is_lazy
        return Step(seconds, credit=_TOO_QUICK_TO_MOVE if runs_on else 0.0)

    def _step_toward_workers(self, chunk: Chunk, items: int) -> Step | None:
        if self._leaving is None:
            cost = self.record.seconds_per_item
            if cost is None and not (self.record.may_loop and 2 < items <= FEW_ITEMS):
                return None
            if cost is not None and cost * items < WORTH_CONSIDERING:
                return None
            if self.options.workers == 1:
                self.may_leave = False
                return None
            from pymr._plan.leaving import LeavePolicy

            self._leaving = LeavePolicy(self.job, self.record, self.options, self.is_lazy)
        return self._leaving.next_step(chunk, items)

    def observe(self, step: Step, outcome: Outcome, seconds: float) -> None:
        if seconds < LONGEST_SLICE / 2:
            self._window = min(2 * self._window, self.job.window[1])
        if self._compiling and (step.kernel or step.trial):
            self._compiling.observe(step)
        elif outcome.done:
            cost, known = seconds / outcome.done, self.record.seconds_per_item
            is_few = outcome.done < FEW_ITEMS
            # An audition starts on caches that its snapshot has emptied.
            is_noise = seconds < _MOSTLY_OVERHEAD if is_few else step.audition is not None
            self.record.seconds_per_item = min(cost, known) if known and is_noise else cost
            self.record.seconds_interpreted += seconds
        if self._leaving and not step.kernel and outcome.error is None:
            self._leaving.observe(step, outcome, seconds)

    def may_change_input(self, chunk: Chunk) -> bool:
        """Whether the function could reach the list or array that it is being mapped over."""
        f = self.job.f
        if self.job.is_thread_safe:
            return False
        if type(f) is FunctionType:
            if not (self.record.reads_outside or f.__defaults__ or f.__kwdefaults__):
                return False
        elif type(f) is MethodDescriptorType or getattr(f, "__module__", "") == "builtins":
            return False
        if len(chunk) < _CHEAP_TO_COPY:
            return True
        from pymr._guard.watch import may_reach

        return may_reach(f, chunk)
