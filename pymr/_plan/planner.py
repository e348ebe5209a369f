"""Decides each step of a job from what the steps before it have shown."""

from types import FunctionType, MethodDescriptorType
from typing import TYPE_CHECKING

from pymr._base.runs import RunLog
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._io.stream import Stream
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._plan.advice import LONG_JOB_SECONDS, TOO_CHEAP, TOO_SHORT, warn_once
from pymr._plan.compiling import CompilePolicy
from pymr._plan.reading import ReadingPolicy
from pymr._plan.step import Retreat, Step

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
_MEMORY = 0.7
_LONG_OVERRUN = 0.005
_FIRST_PASS = 64
# Below this many items, copying the input is cheaper than checking whether that is needed.
_CHEAP_TO_COPY = 200_000


class Planner:
    def __init__(
        self,
        job: Job,
        options: Options,
        log: RunLog,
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
        self.log = log
        self.is_lazy = is_lazy
        self.record = job.record
        self.slice = FIRST_SLICE
        self.reading: ReadingPolicy | None = None
        self._window = job.window[0]
        self._is_named = not options.is_local
        self.may_leave = may_leave and options.engine == "auto" and job.is_worth_moving
        self._has_measured = False
        # The seconds and the items of the latest short steps.
        self._recent = 0.0, 0.0
        self._suspected_cost: float | None = None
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

    def items_to_pass_through(self, stream: Stream) -> int:
        """How many may be computed as a consumer asks for them, before another is timed."""
        is_idle = stream.is_lockstep and not stream.probation and not stream.items_in_hand
        if not (is_idle and self._has_measured and self.reading and self.reading.is_cheap):
            return 0
        self._has_measured = False
        return 0 if self.job.seeder or self.options.progress else _FIRST_PASS + stream.items_read

    def _best_step(self, source: Source, chunk: Chunk) -> Step:
        holds_iterators = isinstance(source, Stream) and source.holds_iterators
        if self._is_named and not holds_iterators:
            from pymr._plan.placement import named

            return Step(placement=named(self.options, self.is_lazy))
        trial, is_deciding = None, False
        if chunk.is_loaded and not holds_iterators:
            items = source.expected_items
            may_leave = self.may_leave and not source.is_lockstep
            if compiling := self._compiling:
                if step := compiling.next_step(chunk, items, may_leave and self._is_few(items)):
                    return step
                if compiling.may_yet_compile:
                    may_leave, is_deciding = False, compiling.is_deciding
                trial = compiling.trial()
            if may_leave and (step := self._step_toward_workers(source, chunk, items)):
                return step
        if self.log.seconds_interpreted > LONG_JOB_SECONDS:
            self.report(source)
        seconds = self.slice
        self.slice = min(2 * seconds, max(seconds, LONGEST_SLICE))
        # Items too quick for any other plan need not report back, which saves joining their lists.
        runs_on = seconds > FIRST_SLICE and not self.options.progress and not self.is_lazy
        credit = _TOO_QUICK_TO_MOVE if runs_on and not is_deciding else 0.0
        return Step(seconds, credit=credit, trial=trial)

    def _is_few(self, items: int) -> bool:
        """Whether workers could take the job only if its very first item is watched."""
        is_new = self.record.seconds_per_item is None and self.record.may_loop
        return is_new and 2 < items <= FEW_ITEMS and self.options.workers > 1

    def _step_toward_workers(self, source: Source, chunk: Chunk, items: int) -> Step | None:
        if self._leaving is None:
            cost = self._suspected_cost or self.record.seconds_per_item
            if cost is None and not self._is_few(items):
                return None
            if cost is not None and cost * items < WORTH_CONSIDERING:
                return None
            if self.options.workers == 1:
                self.may_leave = False
                return None
            from pymr._plan.leaving import LeavePolicy

            self._leaving = LeavePolicy(
                self.job, self.options, self.is_lazy, source.whole is not None
            )
        return self._leaving.next_step(chunk, items, self._suspected_cost)

    def observe(self, step: Step, outcome: Outcome, seconds: float) -> None:
        if seconds < LONGEST_SLICE / 2:
            self._window = min(2 * self._window, self.job.window[1])
        if self._compiling and self.is_lazy:
            self._compiling.let_go()
        if self._compiling and step.kernel:
            self._compiling.observe(step)
        elif outcome.done and not (step.trial and step.trial.has_abandoned):
            self._note_cost(step, outcome.done, seconds)
        if self._leaving and not step.kernel and outcome.error is None:
            self._leaving.observe(step, outcome, seconds)

    def _note_cost(self, step: Step, done: int, seconds: float) -> None:
        cost, known = seconds / done, self.record.seconds_per_item
        mean = cost
        if done < FEW_ITEMS and known is not None:
            # Items differ, so a few are averaged with the few before them.
            self._recent = self._recent[0] * _MEMORY + seconds, self._recent[1] * _MEMORY + done
            mean = self._recent[0] / self._recent[1]
        else:
            self._recent = 0.0, 0.0
        # Watching slows items down, and starts them on caches that its snapshot has emptied.
        is_noise = seconds < _MOSTLY_OVERHEAD if done < FEW_ITEMS else step.observation is not None
        overrun = seconds - step.seconds - done * step.credit
        # The last item took that long, or else a garbage collection did.
        self._suspected_cost = overrun if overrun > max(_LONG_OVERRUN, 2 * cost) else None
        self.record.seconds_per_item = min(mean, known) if known and is_noise else mean
        self.record.seconds_interpreted += seconds
        self.log.seconds_interpreted += seconds
        self._has_measured = True

    def came_back(self, retreat: Retreat) -> None:
        assert self._leaving
        self._leaving.came_back(retreat)

    def report(self, source: Source) -> None:
        """Say why the job is no faster, and warn if it is a long one on one core."""
        log = self.log
        if self._compiling and self._compiling.reason and not self.tried:
            log.not_compiled = self._compiling.reason
        if not self.job.is_worth_moving or not log.seconds_interpreted:
            return
        log.not_parallel = self._why_in_the_caller(source)
        is_long = log.seconds_interpreted > max(LONG_JOB_SECONDS, log.seconds_in_workers)
        if is_long and self.may_leave and self.options.workers > 1:
            warn_once(log, f"this job stays on one core: {log.not_parallel}.")

    def _why_in_the_caller(self, source: Source) -> str:
        if not self.may_leave:
            return ""
        if isinstance(source, Stream) and source.obstacle:
            return f"it takes items one at a time, because {source.obstacle}"
        if self._leaving:
            return self._leaving.reason
        is_cheap = self.log.seconds_interpreted > 0.1 and (self.log.items or 0) > FEW_ITEMS
        return TOO_CHEAP if is_cheap else TOO_SHORT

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
