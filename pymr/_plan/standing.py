"""Whether a kernel is beating the interpreter, and for how long one that was not is left aside."""

from typing import TYPE_CHECKING

from pymr._io.chunks import Chunk
from pymr._jobs.history import Record
from pymr._plan.binding import why_items_leave
from pymr._plan.clock import Clock

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel

# Less than this is mostly the cost of a call, which the interpreter has too.
_TELLING_SECONDS = 300e-6
_TELLING_ITEMS = 32
_SHORT_SECONDS = 0.005
# Of the interpreter's time: what a kernel may take, and what it may if most items leave it.
_SLOWER, _NO_BETTER_THAN_WORKERS = 1.1, 0.6
# One slow batch may have met a garbage collection.
_STRIKES = 2
# The first batches are small and cold, so a kernel gets this share of a long job to prove itself.
_TRIAL_SHARE = 0.03
_SAMPLING_SECONDS = 0.02
# The time that a kernel has lost is made up this many times over before it is tried again.
_PENANCE = 20
_SHORTEST_REST = 0.02
_MOST_DOUBLINGS = 5


class Standing:
    """Of one function's kernels for one kind of item."""

    def __init__(self, record: Record) -> None:
        self.reason = ""
        self.strikes = 0
        # What an item takes to copy in and to box, once a batch has shown it.
        self.boundary_seconds: float | None = None
        self.computes_long = False
        # For an item, in the last batch.
        self.logged_bytes = 0.0
        # For an item, to merge what a batch has given: the less of the last two, and the last.
        self.merging = self._last_merging = 0.0
        self._record = record
        self._drops = 0
        self._rests_until = self._cost = 0.0

    @property
    def is_resting(self) -> bool:
        """Items that have become far dearer than they were with the kernel end its rest early."""
        if not self.reason:
            return False
        record = self._record
        is_due = record.seconds_uncompiled >= self._rests_until
        return not is_due and (record.seconds_per_item or 0.0) < 3 * self._cost

    def drop(self, reason: str, cost: float, seconds_lost: float) -> None:
        rest = max(_SHORTEST_REST, _PENANCE * seconds_lost) * 2**self._drops
        self._rests_until = self._record.seconds_uncompiled + rest
        self._drops = min(self._drops + 1, _MOST_DOUBLINGS)
        self.reason, self._cost = reason, cost

    def note_merging(self, seconds: float, items: int) -> None:
        self.merging, self._last_merging = min(self._last_merging, seconds / items), seconds / items

    def has_won(self) -> None:
        self.strikes = self._drops = 0


class Account:
    """One step of a kernel. The driver enters what it does, and asks whether to go on."""

    def __init__(
        self,
        bound: "BoundKernel",
        record: Record,
        standing: Standing,
        binding: float,
        items: int,
        clock: Clock,
    ) -> None:
        self.standing = standing
        self.settled = self.interpreted = self.strays = self.failed = 0
        # Whether an interpreted item changed what the kernel was built from, or may have changed
        # an item that it had read.
        self.is_spoiled = self.is_stale = False
        self.is_dropped = False
        # Whether items share a generator, and so take turns; and whether one has then bailed out.
        self.keeps_order = self.has_lost_its_draws = False
        # Whether the interpreter would have more to do than when it was timed.
        self.has_no_rival = False
        self._bound = bound
        self._record = record
        self._binding = binding
        self._rival = record.seconds_per_item
        self._next_sampling = 0
        # The items and the seconds until then. The next strike must be earned afresh.
        self._last_strike = 0, 0.0
        self._repairing = 0.0
        self._is_judged = not bound.is_forced and not bound.program.calls_c
        self._tuner = bound.kernel.compile()
        # The caller works as long as the pool does, and other programs cannot add to its own time.
        # But that clock is slow to read, so a short step uses it only to confirm a doubt.
        is_short = items * (self._rival or 0.0) < _SHORT_SECONDS and not standing.strikes
        self._wall, self._clock = clock.wall, clock.wall if is_short else clock.cpu
        self._started = self._own_clock()

    def _own_clock(self) -> float:
        return self._clock() - self._tuner.seconds_aside

    def before_repairs(self) -> None:
        self._started -= self._own_clock()
        self._repairing -= self._wall() - self._record.seconds_compiling

    def after_repairs(self) -> None:
        self._started += self._own_clock()
        self._repairing += self._wall() - self._record.seconds_compiling

    def close(self) -> None:
        # The items that bail out are not typical of the rest.
        self._record.seconds_per_item = self._rival or self._record.seconds_per_item

    @property
    def is_retired(self) -> bool:
        """Whether a kernel that covers more takes over."""
        return self._bound.kernel.is_retired

    @property
    def why_items_left(self) -> str:
        return why_items_leave(self._bound, self.interpreted, self.strays, self.failed)

    def judge_bailing(self, computed: int, rest: Chunk) -> None:
        """The kernel has `computed` so many items, and `rest` has those not yet settled."""
        is_many = self.interpreted >= _TELLING_ITEMS or self._repairing > _SAMPLING_SECONDS
        is_telling = is_many or not len(rest)
        if not (self._is_judged and is_telling and 2 * self.interpreted > self.settled):
            return
        cost, lost = self._cost(computed, rest)
        if cost < _NO_BETTER_THAN_WORKERS * (self._rival or 0.0):
            return
        if len(rest):
            from pymr._compiler.runtime.sampling import sample

            if self.settled < self._next_sampling:
                return
            # The items that bail out may all be at the front.
            self._next_sampling = 2 * self.settled
            fates = sample(self._bound, rest, _SAMPLING_SECONDS)
            if fates.bailed <= fates.finished:
                return
        self._drop(f"most items leave compiled code: {self.why_items_left}", cost, lost)

    def judge_speed(self, computed: int, rest: Chunk) -> None:
        if self.is_dropped or self.has_no_rival:
            return
        if not (self._is_judged and self._rival and self.settled):
            return
        cost, lost = self._cost(computed, rest)
        struck_at, spent_then = self._last_strike
        spent, count = cost * self.settled - spent_then, self.settled - struck_at
        is_telling = spent > max(_TELLING_SECONDS, _TRIAL_SHARE * self._rival * len(rest))
        if spent < _SLOWER * self._rival * count:
            self.standing.has_won()
        elif is_telling and 2 * self.interpreted <= self.settled:
            self.standing.strikes += 1
            self._last_strike = self.settled, cost * self.settled
            if self.standing.strikes >= _STRIKES:
                reason = "compiled code was slower, with the copying of items and results"
                self._drop(reason, cost, min(lost, (cost - self._rival) * self.settled))

    def _cost(self, computed: int, rest: Chunk) -> tuple[float, float]:
        """The seconds for an item, all told, and those that the kernel has taken in all."""
        own = self._own_clock() - self._started
        served = self.settled + (0 if self.is_stale else len(rest))
        cost = self._binding / served + own / max(1, computed) + self._repairing / self.settled
        return cost + self.standing.merging, own + self._binding

    def _drop(self, reason: str, cost: float, seconds_lost: float) -> None:
        self.is_dropped = True
        self.standing.drop(reason, cost, seconds_lost)
