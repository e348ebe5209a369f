"""Dispatch for a short job, where the caller does a worker's share and so saves a fork.

What the caller does cannot be taken back, so it only ever runs the first unfinished item, as the
loop would. Workers take the far end of what is left. Their results stand if, when the caller comes
to them, its own items have changed nothing and had no effect.
"""

import contextlib
import itertools
import threading
from collections.abc import Generator
from time import perf_counter
from typing import Any

from pymr._base.interrupts import pass_on_if_signalled
from pymr._driver.dispatch import Slot
from pymr._driver.speculation import SpeculativeDispatch
from pymr._engines import libraries
from pymr._engines.base import Engine, Reply
from pymr._guard import effects, obstacles, watch
from pymr._guard.effects import HARMLESS, Effect
from pymr._guard.obstacles import Obstacle
from pymr._guard.reach import Reach
from pymr._guard.snapshot import first_change
from pymr._jobs.job import Outcome
from pymr._native.cores import worker_share
from pymr._plan.step import Retreat

# The caller sees to its workers after each slice of its own work.
_SLICE_SECONDS = 0.002
_LONGEST_SLICE_SECONDS = 0.04
# A new worker starts this much later than the caller, and should end sooner, as exiting is slow.
_HEAD_START_SECONDS = 0.015
_WORTH_A_CHUNK_SECONDS = 0.003
_CHECK_SPACING = 8


class SharedDispatch(SpeculativeDispatch):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # The items that the caller has taken on since it last checked, and where they end.
        self._items: Reach | None = None
        self._watched_until = 0
        self._spoiler: Obstacle | None = None
        self._has_forked = False
        self._next_check = 0.0

    def outcomes(self, ordered: bool) -> Generator[Outcome, None, Retreat | None]:
        with contextlib.ExitStack() as self._limits:
            return (yield from super().outcomes(ordered))

    def _on_start(self, engine: Engine) -> None:
        super()._on_start(engine)
        rest = self._source.peek()
        self._source.advance(len(rest))
        self._slots.append(Slot(rest))
        if watch.uses_libraries(self._engine.state.own):
            self._limits.enter_context(libraries.threads_limited(self._share))

    def _wants_checksums(self, seconds: float) -> bool:
        return True

    def _fill(self, engine: Engine) -> None:
        while (idle := engine.workers - len(self._running)) and (slot := self._far_end(idle)):
            self._submit(engine, slot, seconds=float("inf"))
        self._has_forked = True
        if not self._running:
            self._engine.dismiss()
        self._pass_the_turn()

    def _far_end(self, idle: int) -> Slot | None:
        """A fair share of the longest run of items that nobody has started."""
        in_time = itertools.takewhile(lambda slot: not slot.is_in_the_way, self._slots)
        waiting = [slot for slot in in_time if not slot.is_started]
        if not (waiting and self._takes_new_items):
            return None
        slot, cost = max(waiting, key=lambda each: len(each.chunk)), self._seconds_per_item or 1.0
        if slot is not self._slots[0]:
            count = -(-len(slot.chunk) // idle)
        else:
            ahead = 0 if self._has_forked else _HEAD_START_SECONDS / cost
            count = round((len(slot.chunk) - ahead) / (idle + 1) - 0.01)
            if count * cost < _WORTH_A_CHUNK_SECONDS:
                return None
        index = self._slots.index(slot)
        if count < len(slot.chunk):
            self._split(index, len(slot.chunk) - count)
            return self._slots[index + 1]
        return slot

    def _collect(self, engine: Engine, timeout: float) -> None:
        first = self._slots[0]
        if first.is_started:
            # The caller has caught up, and can go on once this worker has ended its item.
            with self._engine.cutting_short(first.chunk.position(0)):
                super()._collect(engine, timeout)
        elif self._spoiler:
            self._split(0, 1)
            first.is_started, first.reply = True, Reply.handed_back(self._spoiler)
        else:
            self._run_slice(first)
            self._look_for_spoilers()
            super()._collect(engine, 0.0)

    def _run_slice(self, slot: Slot) -> None:
        self._watch_items(slot)
        token = worker_share.set(self._share)
        started = perf_counter()
        try:
            with effects.listening(self._on_effect, threading.get_ident(), hears_reads=False):
                outcome = self._task.job.interpret(slot.chunk, self._slice_for(slot))
        finally:
            worker_share.reset(token)
        seconds = perf_counter() - started
        slot.is_started = slot.is_the_callers = True
        reply = Reply(outcome.done, outcome.results, outcome.error, (), seconds, seconds)
        self._accept(slot, reply._replace(failures=outcome.failures))

    def _slice_for(self, slot: Slot) -> float:
        """Workers should end at about the same time as the caller, so it looks more often then."""
        left = (self._seconds_per_item or 0.0) * len(slot.chunk)
        return max(_SLICE_SECONDS, min(left / 5, self._seconds, _LONGEST_SLICE_SECONDS))

    def _watch_items(self, slot: Slot) -> None:
        """Later items may share parts with them."""
        self._items = self._items or Reach()
        if slot.chunk.stop <= self._watched_until:
            return
        self._watched_until = slot.chunk.stop
        try:
            watch.add_items(self._items, slot.chunk)
        except Exception as error:
            pass_on_if_signalled(error)
            self._spoiler = obstacles.uninspectable(error)._replace(spoils_later=True)

    def _on_effect(self, effect: Effect) -> None:
        if effect.act not in HARMLESS:
            self._spoiler = obstacles.effect("it has an effect that workers would miss")

    def _look_for_spoilers(self) -> None:
        """Early and then seldom, so that workers do not go on for long in vain."""
        if self._seconds >= self._next_check:
            self._next_check = _CHECK_SPACING * (self._seconds + _SLICE_SECONDS)
            self._note(self._engine.state.own.changed())

    def _note(self, changed: str | None) -> None:
        if changed and not self._spoiler:
            self._spoiler = obstacles.change(changed)

    def _outcome(self, slot: Slot) -> Outcome | None:
        assert slot.reply
        if slot.is_the_callers:
            return super()._outcome(slot)
        if self._items:
            changed = first_change(self._items, self._large) or self._engine.state.changed()
            self._note(changed)
            self._items, self._watched_until = None, 0
        if self._spoiler:
            self._report(-slot.reply.done)
            slot.reply = Reply.handed_back(self._spoiler, slot.reply.left_trace)
        return super()._outcome(slot)
