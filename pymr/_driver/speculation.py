"""Dispatch for `auto`'s forked workers, whose work is kept only where it is the loop's.

A worker hands back a chunk that it could not do as the loop would. When that chunk's turn comes,
the chunks after it are dropped too, and the job goes on in the caller. That is not possible past
a chunk that has left a trace. Then the caller runs only the one that was handed back, and it is an
error if that would have made a difference to the others.
"""

import math
from time import perf_counter
from typing import Any, cast

from pymr._base.errors import lost_effect
from pymr._base.interrupts import pass_on_if_signalled
from pymr._driver.dispatch import Dispatch, Slot
from pymr._engines.base import Engine, Reply
from pymr._engines.fork.guarded_caller import GuardedFork
from pymr._guard import obstacles, process
from pymr._guard.obstacles import Obstacle
from pymr._guard.snapshot import Snapshot, first_change
from pymr._jobs.job import Outcome
from pymr._plan import advice
from pymr._plan.step import Retreat

# The caller looks at its own state this often, or at this many times the cost of looking.
_LOOK_SECONDS = 0.1
_LOOK_SPACING = 50
# After the caller's state has changed, a chunk this late may be waiting to see that.
_OVERDUE_SECONDS = 0.2
_OVERDUE_ITEMS = 10
_ASLEEP_FOR_GOOD_SECONDS = 5.0


class SpeculativeDispatch(Dispatch):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._setback: Obstacle | None = None
        self._items_returned = self._replies = 0
        # Of the replies so far: the least share of shipping, with the cost of an item there.
        self._lightest = math.inf, 0.0
        self._next_look = perf_counter() + _LOOK_SECONDS
        self._large = Snapshot()
        self._changed_at: float | None = None

    def _on_failure_to_start(self, error: OSError) -> Retreat:
        pass_on_if_signalled(error)
        return Retreat(Obstacle(f"workers could not start ({error})", is_final=True), 0, 0.0)

    def _on_start(self, engine: Engine) -> None:
        self._engine = cast(GuardedFork, engine)
        own = self._engine.state.own
        if self._wants_checksums(own.seconds_to_read_large):
            self._large = own.checksums_of_large()

    def _wants_checksums(self, seconds: float) -> bool:
        """Of the large arrays, which takes this long."""
        expected = (self._seconds_per_item or 0.0) * self._source.expected_items
        return self._engine.may_change and seconds * _LOOK_SPACING < expected

    def _fill(self, engine: Engine) -> None:
        super()._fill(engine)
        # Reading the next may change what it is to see, so that one needs a new worker.
        self._takes_new_items &= not self._source.is_lockstep
        self._pass_the_turn()

    def _pass_the_turn(self) -> None:
        unfinished = (s for s in self._slots if s.reply is None or s.is_in_the_way)
        if slot := next(unfinished, None):
            self._engine.advance(slot.chunk.position(0))

    def _accept(self, slot: Slot, reply: Reply) -> None:
        super()._accept(slot, reply)
        if self._task.job.policy.timeout:
            # However little they gain, only workers can be stopped for certain.
            if reply.setback == obstacles.NEEDS_EVERY_CORE:
                self._wind_down(reply.setback)
            return
        if reply.setback and reply.done:
            self._wind_down(reply.setback)
        if reply.done and not slot.is_the_callers:
            self._weigh(reply)

    def _weigh(self, reply: Reply) -> None:
        """The safety check's estimate of what shipping costs rests on a few items."""
        # The least of several, since a worker's start or a garbage collection can add to any one.
        overhead = max(0.0, reply.overhead - 2 * self._placement.overhead)
        self._lightest = min(self._lightest, (overhead / reply.seconds, reply.seconds / reply.done))
        self._replies += 1
        if self._replies > self._engine.workers:
            known = self._record.known
            known.shipping, known.cost = self._lightest
            if known.shipping > self._placement.workers - 1:
                self._wind_down(Obstacle(advice.TOO_CHEAP, advice=""))

    def _wind_down(self, setback: Obstacle) -> None:
        self._takes_new_items = False
        self._setback = self._setback or setback

    def _take_finished(self, ordered: bool) -> Slot | None:
        # The first chunk carries the probe, which may yet show that no result will do.
        return super()._take_finished(ordered or not self._seconds)

    def _collect(self, engine: Engine, timeout: float) -> None:
        super()._collect(engine, timeout)
        if self._changed_at is not None:
            self._free_stuck_workers(perf_counter() - self._changed_at)
        elif (started := perf_counter()) > self._next_look:
            self._engine.may_change |= process.can_change_by_itself()
            changed = self._engine.may_change and first_change(self._engine.state.own, self._large)
            self._next_look = started + max(
                _LOOK_SECONDS, _LOOK_SPACING * (perf_counter() - started)
            )
            if changed:
                self._changed_at = started
                self._wind_down(
                    Obstacle(f"something else keeps changing {changed}, which it reads")
                )

    def _free_stuck_workers(self, seconds: float) -> None:
        overdue = _OVERDUE_SECONDS + _OVERDUE_ITEMS * (self._seconds_per_item or 0.0)
        if seconds < overdue or not self._running:
            return
        self._recall(after=-1)
        if (
            self._running
            and seconds > overdue + _ASLEEP_FOR_GOOD_SECONDS
            and self._engine.is_asleep()
        ):
            assert self._setback
            raise lost_effect(self._setback.reason)

    def _recall(self, after: int) -> None:
        for chunk, reply in self._engine.recall(after):
            self._accept(self._running.pop(id(chunk)), reply)

    def _outcome(self, slot: Slot) -> Outcome | None:
        reply = slot.reply
        assert reply is not None
        if reply.done or reply.error is not None or reply.setback is None:
            return super()._outcome(slot)
        self._recall(after=slot.chunk.position(0))
        if any(map(_cannot_go_back, self._slots)):
            return self._run_here(slot, reply.setback)
        self._report(-sum(later.reply.done for later in self._slots if later.reply))
        self._source.put_back([each.chunk for each in (slot, *self._slots)])
        self._slots.clear()
        self._setback, self._items_returned = reply.setback, len(slot.chunk)
        self._takes_new_items = False
        return None

    def _run_here(self, slot: Slot, setback: Obstacle) -> Outcome:
        if setback.spoils_later:
            return Outcome(slot.chunk, 0, [], lost_effect(setback.reason))
        was_changed = self._engine.state.own.changed()
        outcome = self._task.job.interpret(slot.chunk)
        self._report(outcome.done)
        self._pass_the_turn()
        is_unexplained = outcome.error is None and not was_changed
        if is_unexplained and (changed := self._engine.state.own.changed()):
            outcome.error = lost_effect(f"it changes {changed}")
        return outcome

    def _retreat(self) -> Retreat | None:
        known = self._record.known
        if self._task.job.policy.timeout:
            # No item was watched in the caller, so later calls have nothing to go by.
            return self._setback and Retreat(self._setback, self._items_returned, 0.0)
        known.has_effects |= self._engine.has_traces
        if self._setback is None:
            known.has_finished = True
            return None
        return Retreat(self._setback, self._items_returned, self._seconds - self._elapsed)


def _cannot_go_back(slot: Slot) -> bool:
    return slot.reply.left_trace if slot.reply else slot.is_started or bool(slot.tries)
