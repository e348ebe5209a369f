"""Decides each step of a job from what the steps before it have shown."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from pymr._base import versions
from pymr._base.runs import RunLog
from pymr._io.chunks import Chunk
from pymr._io.one_by_one import OneByOne
from pymr._io.source import Source
from pymr._io.stream import Stream
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._plan.advice import (
    LONG_JOB_SECONDS,
    TOO_CHEAP,
    TOO_SHORT,
    warn_of_an_unknown_python,
    warn_once,
)
from pymr._plan.brevity import proof_from
from pymr._plan.clock import REAL_CLOCK, Clock
from pymr._plan.compiling import CompilePolicy
from pymr._plan.reading import ReadingPolicy
from pymr._plan.stalls import Stalls
from pymr._plan.step import HandOver, Interpret, PassThrough, Retreat, RunKernel, Step
from pymr._plan.turns import IN_ORDER, ONE_AT_A_TIME, Turns

if TYPE_CHECKING:
    from pymr._checkpoints.checkpoint import Checkpoint
    from pymr._plan.isolating import IsolationPolicy
    from pymr._plan.leaving import LeavePolicy

# The interpreter reports back after this long at first, and after twice as long each time.
FIRST_SLICE = 0.0005
LONGEST_SLICE = 0.05
# A longer one repeats more keys, and so leaves less to merge.
_LONGEST_COMBINED_SLICE = 0.25

# Below this much work in seconds, no worker could repay its start.
WORTH_CONSIDERING = 0.001
# With this few items, one that runs unwatched in the caller is a large share of the job.
FEW_ITEMS = 32
_TOO_QUICK_TO_MOVE = 0.5e-6
# A step of few items that is shorter than this says little about what an item costs.
_MOSTLY_OVERHEAD = 100e-6
_MEMORY = 0.7
_FIRST_PASS = 64
_LONG_OVERRUN = 0.005


class Planner:
    # Where finished results are saved.
    checkpoint: "Checkpoint | None" = None

    def __init__(
        self,
        job: Job,
        source: Source,
        options: Options,
        log: RunLog,
        *,
        is_lazy: bool = False,
        is_awaited: bool = False,
        may_compile: bool = True,
        may_leave: bool = True,
        is_in_a_worker: bool = False,
        needs_isolation: bool = True,
        tried: tuple[object, ...] = (),
        first_slice: float = FIRST_SLICE,
        clock: Clock = REAL_CLOCK,
    ) -> None:
        """`tried` has the kernels that these items have bailed out of."""
        self.job = job
        self.source = source
        self.options = options
        self.log = log
        self.is_lazy = is_lazy
        self._needs_isolation = needs_isolation
        is_free = options.engine == "auto" or (self._isolates and options.engine == "native")
        self.may_leave = may_leave and is_free and job.is_worth_moving
        self.tried = tried
        self.clock = clock
        self.turns = Turns(job, is_in_a_worker, is_awaited)
        # In place of `job.interpret`, for items whose forerunners have all been given out.
        self.in_turn: Callable[[Chunk, float, float], Outcome] | None = None
        # For a kernel whose results are used as they come, and may be large arrays.
        self.arrays_at_once = 1
        self.stalls = Stalls(job.policy.timeout) if job.policy.timeout else None
        self._record = job.record
        self._slice = first_slice
        self._window = job.window[0]
        self._has_measured = False
        # The seconds and the items of the latest short steps.
        self._recent = 0.0, 0.0
        self._suspected_cost: float | None = None
        self._reading: ReadingPolicy | None = None
        self._compiling: CompilePolicy | None = None
        self._leaving: LeavePolicy | IsolationPolicy | None = None
        if isinstance(source, Stream):
            self._reading = ReadingPolicy(job, source, options, is_awaited)
        if may_compile and options.engine != "serial" and not job.is_vectorized:
            is_forced = options.engine == "native" and not tried
            self._compiling = CompilePolicy(job, is_forced, tried, clock, self.turns)

    @property
    def _isolates(self) -> bool:
        """Whether items go to workers to be stopped or outlived, even if that is slower."""
        return self._needs_isolation and (self.job.policy.timeout is not None or self.job.may_crash)

    def before_reading(self) -> PassThrough | None:
        """Settles how the next items are read. Between two passes, an item is timed."""
        if self._reading:
            self._reading.before_step()
        policy = self.job.policy
        if not self._has_measured or policy.wraps_calls or policy.skips or self.checkpoint:
            return None
        passing = (self._reading and self._reading.pass_through()) or self._one_by_one()
        self._has_measured = passing is None
        return passing

    def _one_by_one(self) -> PassThrough | None:
        source, options = self.source, self.options
        if not self.turns.needs_the_interpreter or options.progress or options.engine == "native":
            return None
        if source.knows_places or source.is_lockstep or not source.items_in_hand:
            return None
        return PassThrough(OneByOne(source), _FIRST_PASS + (self.log.items or 0))

    def next_step(self, chunk: Chunk) -> Step:
        """For the source's next items."""
        step = self._best_step(chunk)
        if not (self.is_lazy and isinstance(step, Interpret | RunKernel)):
            return step
        window = 1 if self.turns.is_one_at_a_time else self._window
        if isinstance(step, Interpret):
            window = min(window, self.turns.before_interpreting())
        is_too_long = min(step.items, len(chunk)) > window
        return step._replace(items=window) if is_too_long else step

    def _best_step(self, chunk: Chunk) -> Step:
        source = self.source
        if not (self.options.is_local or source.holds_iterators):
            from pymr._plan.placement import named

            return HandOver(named(self.options))
        watchdog, is_deciding = None, False
        if self._isolates and self.may_leave and not source.holds_iterators:
            if step := self._stoppable_step(chunk):
                return step
        elif chunk.is_loaded and not source.holds_iterators:
            items = source.expected_items
            may_leave = self.may_leave and not (source.is_lockstep or self.turns.is_one_at_a_time)
            if compiling := self._compiling:
                if kernel := compiling.next_step(chunk, items, may_leave and self._is_few(items)):
                    return kernel
                if compiling.may_yet_compile:
                    may_leave, is_deciding = False, compiling.is_deciding
                watchdog = compiling.watchdog(chunk)
            if may_leave and (step := self._step_toward_workers(chunk, items)):
                return step
        if self.log.seconds_interpreted > LONG_JOB_SECONDS:
            self.report()
        seconds = self._slice
        longest = _LONGEST_COMBINED_SLICE if self.job.combines else LONGEST_SLICE
        if seconds < longest:
            self._slice = min(2 * seconds, longest)
        # Items too quick for any other plan need not report back, which saves joining their lists.
        runs_on = seconds > FIRST_SLICE and not self.options.progress and not self.is_lazy
        credit = _TOO_QUICK_TO_MOVE if runs_on and not is_deciding else 0.0
        return Interpret(seconds, sys.maxsize, credit, watchdog)

    def _stoppable_step(self, chunk: Chunk) -> Step | None:
        """There is no trial to show what an item costs, so whatever compiles is compiled."""
        from pymr._plan.isolating import IsolationPolicy

        items = self.source.expected_items
        if self._compiling and (kernel := self._compiling.untimed_step(chunk, items)):
            return kernel
        self._leaving = self._leaving or IsolationPolicy(
            self.job, self.options, self.is_lazy, self.source, self.clock
        )
        return self._leaving.next_step(chunk, items, None)

    def _is_few(self, items: int) -> bool:
        """Whether workers could take the job only if its very first item is watched."""
        is_new = self._record.seconds_per_item is None and self._record.may_loop
        return is_new and 2 < items <= FEW_ITEMS and self.options.workers > 1

    def _step_toward_workers(self, chunk: Chunk, items: int) -> Step | None:
        if self._leaving is None:
            cost = self._suspected_cost or self._record.seconds_per_item
            if cost is None and not self._is_few(items):
                return None
            if cost is not None and cost * items < WORTH_CONSIDERING:
                return None
            if self.options.workers == 1:
                self.may_leave = False
                return None
            from pymr._plan.leaving import LeavePolicy

            self._leaving = LeavePolicy(
                self.job, self.options, self.is_lazy, self.source, self.clock
            )
            # A worker's share would come back in one piece, too late to be saved.
            self._leaving.may_share = self.checkpoint is None
        return self._leaving.next_step(chunk, items, self._suspected_cost)

    def after_interpreting(self, step: Interpret, outcome: Outcome, seconds: float) -> None:
        if self.is_lazy:
            self._after_a_window(seconds)
            self.turns.after_interpreting()
        if outcome.done and not (step.watchdog and step.watchdog.has_abandoned):
            self._note_cost(step, outcome.done, seconds)
        if self._leaving and outcome.error is None:
            self._leaving.observe(step, outcome, seconds)

    def after_a_kernel(self, step: RunKernel, seconds: float) -> None:
        assert self._compiling
        if self.is_lazy:
            self._after_a_window(seconds)
        self._compiling.observe(step.account)
        if not self.tried:
            self._record.proven = proof_from(step, seconds, self._record.seconds_per_item)
        if self.turns.keeps_order and not self.turns.is_in_a_worker:
            self.log.threads_in_the_core, self.log.one_thread = 1, IN_ORDER

    def _after_a_window(self, seconds: float) -> None:
        if seconds < LONGEST_SLICE / 2:
            self._window = min(2 * self._window, self.job.window[1])
        if self._compiling:
            self._compiling.let_go()

    def _note_cost(self, step: Interpret, done: int, seconds: float) -> None:
        cost, known = seconds / done, self._record.seconds_per_item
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
        self._suspected_cost = overrun if overrun > _LONG_OVERRUN and overrun > 2 * cost else None
        self._record.seconds_per_item = min(mean, known) if known and is_noise else mean
        self._record.seconds_interpreted += seconds
        self.log.seconds_interpreted += seconds
        self._has_measured = True

    def came_back(self, retreat: Retreat) -> None:
        assert self._leaving
        self._leaving.came_back(retreat)

    def report(self) -> None:
        """Say why the job is no faster, and warn if it is a long one on one core."""
        log = self.log
        if self._compiling and self._compiling.reason and not self.tried:
            log.not_compiled = self._compiling.reason
        is_long = log.seconds_interpreted + log.seconds_in_workers > LONG_JOB_SECONDS
        if is_long and self._compiling and not versions.IS_KNOWN_VERSION:
            warn_of_an_unknown_python()
        if not self.job.is_worth_moving or not log.seconds_interpreted:
            return
        log.not_parallel = self._why_in_the_caller()
        is_long = log.seconds_interpreted > max(LONG_JOB_SECONDS, log.seconds_in_workers)
        if is_long and self.may_leave and self.options.workers > 1:
            warn_once(log, f"this job stays on one core: {log.not_parallel}.")

    def _why_in_the_caller(self) -> str:
        if not self.may_leave:
            return ""
        if obstacle := self.source.obstacle:
            return f"it takes items one at a time, because {obstacle}"
        if self.turns.is_one_at_a_time:
            return ONE_AT_A_TIME
        if self._leaving:
            return self._leaving.reason
        is_cheap = self.log.seconds_interpreted > 0.1 and (self.log.items or 0) > FEW_ITEMS
        return TOO_CHEAP if is_cheap else TOO_SHORT
