"""When a function is worth compiling.

The costs come in turn: importing the compiler, translating, loading LLVM and generating code. None
is begun until the job, with the function's earlier calls, can bear all that are known to be left.
Until then it is interpreted, under a `Watchdog` if one item could take long.
"""

import math
import sys
from typing import TYPE_CHECKING

from pymr._base.collector import without_collections
from pymr._base.errors import OutOfTime
from pymr._io.chunks import Chunk
from pymr._jobs.job import Job
from pymr._plan import compile_costs as costs
from pymr._plan.binding import (
    bind_to,
    first_stop,
    has_lost_its_loops,
    signature_for,
    why_not_compiled,
)
from pymr._plan.clock import Clock
from pymr._plan.compile_costs import STARTING_A_KERNEL, Stake
from pymr._plan.standing import Account, Standing
from pymr._plan.step import RunKernel
from pymr._plan.turns import Turns

if TYPE_CHECKING:
    from pymr._compiler.ir.context import Signature
    from pymr._compiler.runtime.kernel import BoundKernel
    from pymr._plan.long_items import LongItems
    from pymr._plan.watchdog import Watchdog

_DEAR_TO_BIND = 500e-6
# Items are timed for this share of the cost of compiling, since the first few are the slowest.
_TIMING_SHARE = 0.03
# An item that runs long is taken to speak for this many.
_ITEMS_ALIKE = 4
# With fewer items than this left, a step that was slow says too much to be doubted.
_MANY_ITEMS = 64
_SHORTEST_RESTART = 64
# Code that hardly any item is likely to finish may take this share of the job.
_DOUBTFUL_SHARE = 0.05
_UNLIMITED = Stake(math.inf)
_CANNOT_REPAY = "it is too short to repay compiling"


class CompilePolicy:
    def __init__(
        self, job: Job, is_forced: bool, tried: tuple[object, ...], clock: Clock, turns: Turns
    ) -> None:
        self._job = job
        self._record = job.record
        self._clock = clock
        self._is_forced = is_forced
        self._tried = tried
        self._is_hopeless = False
        # Whether an item has been abandoned for a kernel, or none could be if it ran long.
        self._is_urgent = False
        self._is_few = False
        self._turns = turns
        self._items = 0
        self._restart = sys.maxsize
        self._binding = 0.0
        self._last_cost: float | None = None
        self._standing: Standing | None = None
        self._long_items: LongItems | None = None
        # Whether the next step's time will settle the matter.
        self.is_deciding = False
        # What keeps the function, or some of its items, from running natively.
        self.reason = ""

    @property
    def may_yet_compile(self) -> bool:
        """Workers never compile, so they must not take a job whose items could grow far longer."""
        return self.is_deciding or (self._may_run_long and not self._is_resting)

    @property
    def _may_run_long(self) -> bool:
        record = self._record
        if not record.may_loop or self._is_hopeless or record.was_bounded:
            return False
        # Watching over a function that reads a long list would cost more than a short job does.
        is_new = self._long_items is not None or record.seconds_per_item is None
        return is_new or record.seconds_to_bind < _DEAR_TO_BIND

    @property
    def _is_resting(self) -> bool:
        return self._standing is not None and self._standing.is_resting and not self._is_forced

    def next_step(self, chunk: Chunk, items: int, is_few: bool) -> RunKernel | None:
        """With `is_few`, workers would want the first item to be watched."""
        self.is_deciding, self._items, self._is_few = False, items, is_few
        if self._is_hopeless:
            return None
        if self._is_resting:
            return self._prepare_for_long_items(chunk)
        if self._is_forced or self._is_urgent:
            self._is_urgent = False
            return self._step(self._bind(chunk, _UNLIMITED))
        record = self._record
        expected = (self._steady_cost(items) - self._job.seconds_to_finish) * items
        expected -= self._job.seconds_to_finish_a_batch
        pays = expected > STARTING_A_KERNEL + record.seconds_to_bind
        if not (pays or self._may_run_long):
            return None
        # Time already spent counts too, so that many small calls end up compiled.
        stake = Stake(max(0.0, expected) + self._seconds_unanswered)
        if record.has_native_code or self._is_worth_translating(stake):
            bound = self._bind(chunk, stake)
            if bound and (pays or self._may_run_long) and self._can_have_code(bound, stake):
                if not self._may_run_long:
                    costs.doubt_a_close_call(record, items)
                return self._step(bound)
        return self._prepare_for_long_items(chunk)

    def untimed_step(self, chunk: Chunk, items: int) -> RunKernel | None:
        """A kernel, whatever it costs to make, unless it is known to do no good."""
        self._items = items
        bound = None if self._is_hopeless or self._is_resting else self._bind(chunk, _UNLIMITED)
        if bound and not self._is_forced and has_lost_its_loops(bound):
            self.reason, self._is_hopeless = f"it does not compile: {first_stop(bound)}", True
            return None
        return self._step(bound)

    def _steady_cost(self, items: int) -> float:
        """Of an item. One step may have been held up, as by collecting a translation's garbage."""
        earlier, cost = self._last_cost, self._record.seconds_per_item
        self._last_cost = cost
        return min(earlier, cost) if earlier and cost and items > _MANY_ITEMS else cost or 0.0

    def watchdog(self, chunk: Chunk) -> "Watchdog | None":
        """For a step of the interpreter."""
        if self._long_items and self._may_run_long:
            return self._long_items.watchdog(self._abandons, chunk)
        return None

    def let_go(self) -> None:
        """Of all that the function reaches, before a consumer has its turn."""
        self._long_items = None

    def observe(self, account: Account) -> None:
        """After a step of a kernel."""
        # If the function changes what its kernel was built from, a new one would not last.
        self._is_hopeless = account.is_spoiled
        self._turns.after_a_kernel(account)
        # What was read beyond an item that may have changed it is wasted, so less is read next.
        reach = account.settled if account.is_stale else self._restart
        self._restart = min(sys.maxsize, max(_SHORTEST_RESTART, 2 * reach))
        if account.is_dropped:
            self.reason = account.standing.reason
        elif account.is_spoiled:
            self.reason = "it left compiled code, since an item may change what that was built from"
        elif account.interpreted and not (self.reason or self._tried or account.is_retired):
            self.reason = f"some items are interpreted: {account.why_items_left}"

    @property
    def _seconds_unanswered(self) -> float:
        return self._record.seconds_uncompiled - self._record.seconds_answered

    def _is_worth_translating(self, stake: Stake) -> bool:
        record = self._record
        cost = costs.seconds_to_import() + record.seconds_to_translate
        cost += costs.seconds_to_generate(record.size)
        if not stake.covers(cost):
            return False
        self.is_deciding = not stake.is_a_guess and record.seconds_uncompiled < _TIMING_SHARE * cost
        return not self.is_deciding

    def _can_have_code(self, bound: "BoundKernel", stake: Stake) -> bool:
        if bound.kernel.is_compiled:
            return True
        cost = costs.seconds_to_generate(bound.program.size)
        if has_lost_its_loops(bound) and cost > _DOUBTFUL_SHARE * stake.seconds:
            self.reason = f"it does not compile: {first_stop(bound)}"
            self._is_hopeless = True
            return False
        if stake.covers(cost):
            return True
        self._record.size = bound.program.size
        self.reason = _CANNOT_REPAY
        return False

    def _step(self, bound: "BoundKernel | None") -> RunKernel | None:
        if bound is None:
            return None
        assert self._standing
        record = self._record
        if not bound.kernel.is_compiled:
            started = self._clock.wall()
            with without_collections():
                bound.kernel.compile()
            record.seconds_compiling += self._clock.wall() - started
            record.seconds_answered, record.size = record.seconds_uncompiled, 0
        if self.reason in (_CANNOT_REPAY, self._standing.reason):
            self.reason = ""
        record.has_native_code, bound.is_forced, self._long_items = True, self._is_forced, None
        account = Account(bound, record, self._standing, self._binding, self._items, self._clock)
        account.keeps_order = self._turns.keeps_order
        account.has_no_rival = self._job.policy.timeout is not None
        return RunKernel(bound, account, self._restart)

    def _prepare_for_long_items(self, chunk: Chunk) -> RunKernel | None:
        """Compiles now, if the first item could be neither abandoned nor foreseen."""
        if self._long_items or not self._may_run_long:
            return None
        from pymr._plan.long_items import LongItems

        record, started = self._record, self._clock.wall()
        long_items = self._long_items = LongItems(self._job, chunk)
        record.seconds_answered -= self._clock.wall() - started
        if not long_items.are_possible:
            record.was_bounded = True
            return None
        if not long_items.need_a_translation(self._is_few) or self._is_resting:
            return None
        bound = self._bind(chunk, _UNLIMITED)
        if bound is None or not bound.program.has_loops or long_items.rely_on(bound):
            return None
        return self._step(bound)

    def _abandons(self, rest: Chunk, seconds: float) -> bool:
        """Asked from inside the first of `rest`, which has run that long."""
        record, long_items = self._record, self._long_items
        assert long_items
        alike = min(self._items, len(rest), _ITEMS_ALIKE)
        stake = Stake(seconds * alike + self._seconds_unanswered, is_a_guess=True)
        if self._is_hopeless or not self._is_worth_translating(stake):
            return False
        if not long_items.has_left_no_sign(rest):
            return False
        known = record.seconds_per_item
        # So that a kernel that is resting is weighed against this item.
        record.seconds_per_item = max(known or 0.0, seconds)
        bound = self._bind(rest, stake)
        record.seconds_per_item = known
        if bound and bound.program.has_loops and self._can_have_code(bound, stake):
            self._is_urgent = long_items.may_abandon(rest, bound)
            if self._is_urgent:
                record.seconds_per_item = max(known or 0.0, seconds)
            return self._is_urgent
        # The first of a few items starts again, to be watched for workers.
        is_wanted = self._is_few and not self._may_run_long
        return is_wanted and long_items.may_abandon(rest, None)

    def _bind(self, chunk: Chunk, stake: Stake) -> "BoundKernel | None":
        """None unless it has a kernel worth running, or could have."""
        record, signature = self._record, signature_for(self._job, chunk)
        bound = None
        if signature is not None:
            if (standing := record.standings.get(signature)) is None:
                standing = record.standings[signature] = Standing(record)
            self._standing = standing
            if standing.is_resting and not self._is_forced:
                self.reason = standing.reason
                return None
            if (bound := self._bind_in_time(signature, chunk, stake)) is None:
                self.reason = _CANNOT_REPAY
                return None
        if bound and bound.kernel.calls_off and not self._is_forced:
            bound.kernel.calls_off -= 1
        elif bound and self._job.policy.timeout and bound.program.calls_c:
            self.reason = "it calls C, which only a worker can be stopped in"
        elif bound and (objection := self._turns.objection_to(bound, self._is_forced)):
            self.reason = objection
        elif bound and bound.program.compiles and bound.kernel not in self._tried:
            record.was_bounded = not bound.program.has_loops
            return bound
        elif not self._tried:
            reason = why_not_compiled(bound, chunk)
            if self._is_forced:
                raise TypeError(f'engine="native" needs a function that compiles: {reason}')
            self.reason = f"it does not compile: {reason}"
        self._is_hopeless = True
        if not self._tried:
            record.was_bounded = True
        return None

    def _bind_in_time(
        self, signature: "Signature", chunk: Chunk, stake: Stake
    ) -> "BoundKernel | None":
        record, allowed = self._record, stake.seconds_to_translate
        began: float | None = None

        def go_on() -> bool:
            nonlocal began
            began = self._clock.cpu() if began is None else began
            return max(record.seconds_to_translate, self._clock.cpu() - began) <= allowed

        started = self._clock.wall()
        try:
            with without_collections():
                bound = bind_to(self._job, signature, chunk, go_on)
        except OutOfTime:
            assert began is not None
            record.seconds_to_translate = max(
                record.seconds_to_translate, 2 * (self._clock.cpu() - began)
            )
            return None
        seconds = self._clock.wall() - started
        if began is None:
            # The quicker of the last two, since one may have been held up.
            self._binding = min(seconds, record.last_binding)
            record.last_binding = seconds
        else:
            record.seconds_compiling += seconds
            record.seconds_to_translate = self._binding = 0.0
        record.seconds_to_bind = max(self._binding, costs.READING_A_LIST_ITEM * bound.list_items)
        return bound
