"""When `auto` hands an interpreted job to workers: only where that is safe, and pays."""

import math
from typing import TYPE_CHECKING

from pymr._columns.texts import TextColumn
from pymr._guard.obstacles import Obstacle
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._plan import placement
from pymr._plan.advice import TOO_CHEAP, TOO_SHORT
from pymr._plan.clock import Clock
from pymr._plan.payoff import MARGIN, Payoff
from pymr._plan.step import HandOver, Interpret, Retreat, Share, Speculate, Step

if TYPE_CHECKING:
    from pymr._plan.codecs import GilMeter
    from pymr._plan.safety import SafetyCheck

STARTING_THREADS = 0.0005

_CHECK_SECONDS = 0.0005
# The share of the remaining work that may go on taking a snapshot of the function's state.
_SNAPSHOT_SHARE = 0.1
# An item is dear if it is more than this share of the job.
_DEAR_SHARE = 0.03
# Time lost on a failed attempt is made up this many times over before the next.
_PENANCE = 20
_EXCUSABLE_SECONDS = 0.1
# A function may need this many tries to set itself up.
_TRIES = 3
# Items that were handed back are watched for at most this long.
_LONGEST_WATCH_SECONDS = 0.25
# The caller takes a share of a job that is this short, where workers are this few.
_SHORT_JOB_SECONDS = 3.0
_FEW_WORKERS = 4


class LeavePolicy:
    may_share = True

    def __init__(
        self,
        job: Job,
        options: Options,
        is_lazy: bool,
        source: Source,
        clock: Clock,
        isolates: bool = False,
    ) -> None:
        """With `isolates`, items go to workers to be stoppable, however little else they gain."""
        self._clock = clock
        self._job = job
        self._record = job.record
        self._options = options
        self._is_lazy = is_lazy
        self._has_all_items = has_all_items = source.whole is not None
        # A lazy job's items are pickled too, but a column of text travels in one piece.
        is_text = all(isinstance(column, TextColumn) for column in source.rest.columns)
        self._payoff = Payoff(job, options.workers, is_lazy and not is_text)
        self._check: SafetyCheck | None = None
        self._obstacle: Obstacle | None = None
        self._meter: GilMeter | None = None
        self._isolates = isolates
        self._may_suit_threads = has_all_items and job.policy.timeout is None
        # After a setback, nothing is tried until the job has run this long.
        self._retry_at = 0.0
        self._elapsed = 0.0
        self._wasted_budget = 0.0
        self._failures = self._retreats = self._effects_held_back = 0
        # How many items workers have just handed back, to be watched as they run.
        self._returned = 0

    @property
    def reason(self) -> str:
        """Why the job is in the caller."""
        if self._obstacle:
            return str(self._obstacle)
        return TOO_CHEAP if self._payoff.are_items_too_cheap else TOO_SHORT

    def next_step(self, chunk: Chunk, items: int, suspected_cost: float | None) -> Step | None:
        """With `suspected_cost`, items may have become far slower than their average."""
        cost = suspected_cost or self._record.seconds_per_item
        if self._job.is_thread_safe or (self._meter and self._meter.is_mostly_free):
            if items < 2 or (cost or 0.0) * items < 2 * MARGIN * STARTING_THREADS:
                return None
            return HandOver(placement.threads(self._options))
        if self._returned:
            return self._watch_returned(chunk.first(self._returned), items)
        if self._elapsed < self._retry_at:
            return None
        if not (cost is None or self._isolates or self._payoff.is_positive(cost, items)):
            return None
        if meter := self._gil_meter(chunk):
            return Interpret(_CHECK_SECONDS, meter=meter)
        sample = chunk.first(max(1, int(_CHECK_SECONDS / cost)) if cost else 1)
        check = self._check = self._check or self._start_check(sample, items)
        if check is None:
            return None
        if not check.is_ready and check.items_wanted:
            sample = chunk.first(check.items_wanted)
            return Interpret(items=len(sample), observation=check.next_round(sample))
        if not check.is_ready or suspected_cost:
            return Interpret(_CHECK_SECONDS, len(sample), observation=check.next_round(sample))
        return self._to_forks(check, chunk, cost, items)

    def _to_forks(self, check: "SafetyCheck", chunk: Chunk, cost: float | None, items: int) -> Step:
        self._obstacle, workers = None, self._options.workers
        # Three items end sooner by sharing two cores than by taking two rounds.
        if (
            self._options.is_using_every_core
            and workers < items < 2 * workers
            and not self._is_lazy
        ):
            workers = items
        clearance = check.clearance(chunk.position(0), items)
        # Where the caller may be told to stop before any item, its share might never be done.
        # And an item that crashes would take the caller with it.
        is_free = self._job.may_continue is None and not self._job.policy.outlives_workers
        joins_in = self.may_share and is_free and check.is_routine and self._is_short(cost, items)
        forks = placement.guarded_forks(workers, clearance, check.check_seconds, joins_in)
        return Share(forks) if joins_in else Speculate(forks)

    def _gil_meter(self, chunk: Chunk) -> "GilMeter | None":
        """The first time, for a function of bytes that could run on threads."""
        may_suit, self._may_suit_threads = self._may_suit_threads, False
        if not may_suit or type(chunk.columns[0][chunk.start]) is not bytes:
            return None
        from pymr._plan import codecs

        self._meter = codecs.GilMeter() if codecs.is_pure(self._job, chunk) else None
        return self._meter

    def _is_short(self, cost: float | None, items: int) -> bool:
        """Whether a fork less would show, and the caller has little else to do."""
        options = self._options
        is_free = self._has_all_items and not (self._is_lazy or options.chunksize)
        is_brief = cost is not None and cost * items < _SHORT_JOB_SECONDS
        return is_free and is_brief and options.workers <= _FEW_WORKERS

    def _start_check(self, sample: Chunk, items: int) -> "SafetyCheck | None":
        # Importing changes the process, so it comes before any snapshot.
        import pymr._engines.fork.guarded_caller  # noqa: F401
        from pymr._plan.safety import SafetyCheck

        expected = (self._record.seconds_per_item or 0.0) * items
        budget = max(0.01, _SNAPSHOT_SHARE * max(expected, self._elapsed))
        if budget < 3 * self._wasted_budget:
            return None
        check = SafetyCheck(self._job, sample, budget, _DEAR_SHARE * items < 1, self._clock)
        if check.obstacle is None:
            self._payoff.check_seconds = check.check_seconds
            return check
        self._wasted_budget = budget
        self._stay(check.obstacle, 0.0)
        return None

    def _watch_returned(self, items: Chunk, left: int) -> Step | None:
        self._check = self._start_check(items, left)
        if self._check is None:
            self._returned = 0
            return None
        return Interpret(items=len(items), observation=self._check.next_round(items))

    def _stay(self, obstacle: Obstacle, pause: float) -> None:
        self._obstacle, self._check = obstacle, None
        if self._record.known:
            self._record.known.has_passed = self._record.known.has_finished = False
        self._retry_at = (
            math.inf if obstacle.is_final else max(self._retry_at, self._elapsed + pause)
        )

    def observe(self, step: Interpret, outcome: Outcome, seconds: float) -> None:
        is_first_step = not self._elapsed
        self._elapsed += seconds
        check, was_returned, self._returned = self._check, self._returned, 0
        if check is None:
            return
        # Most functions that are watched from their first item turn out to be quick.
        is_quick = is_first_step and seconds < _CHECK_SECONDS / 10
        if step.observation is None or is_quick or not outcome.done:
            # Items that ran unwatched may have changed anything.
            self._check = None
            return
        started = self._clock.wall()
        check.judge(step.observation, outcome, seconds)
        if obstacle := check.obstacle:
            self._failures += 1
            # With effects, a change that comes and goes must not be left for a worker to find.
            is_final = obstacle.is_final or (check.has_effects and self._failures >= _TRIES)
            spent = check.seconds + self._clock.wall() - started
            pause = max(0.01, self._elapsed / 4, _PENANCE * spent) if self._failures > 1 else 0.0
            self._stay(obstacle._replace(is_final=is_final), pause)
        elif was_returned:
            self._check = None

    def came_back(self, retreat: Retreat) -> None:
        """Workers have stopped before the end of the job."""
        setback, loss = retreat.setback, max(0.0, -retreat.gain)
        self._retreats += 1
        if setback.is_lasting:
            self._record.known.obstacle = setback
        # The first is often for something that a function sets up once.
        is_excused = self._retreats == 1 and loss < _EXCUSABLE_SECONDS and retreat.items
        self._stay(setback, 0 if is_excused else _PENANCE * loss)
        cost = self._record.seconds_per_item or math.inf
        longest = max(1, int(_LONGEST_WATCH_SECONDS / cost))
        self._returned = 0 if setback.is_final else min(retreat.items, longest)
        # A rare effect is safest in the caller. One that keeps coming is worth allowing.
        self._effects_held_back += setback.is_effect and loss > 0
        if self._effects_held_back > 1:
            self._record.known.has_effects = True
