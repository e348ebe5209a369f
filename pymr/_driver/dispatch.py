"""Keeps an engine's workers busy, and puts what they return back in order."""

from collections.abc import Generator
from time import perf_counter

from pymr._driver import recovery
from pymr._driver.progress import Report
from pymr._engines.base import Engine, Reply, Task
from pymr._engines.transcript import Player
from pymr._guard.reseeding import take_up
from pymr._io.chunks import Chunk
from pymr._jobs.failures import Failures
from pymr._jobs.job import Outcome
from pymr._plan import advice
from pymr._plan.chunk_sizes import ChunkSizes
from pymr._plan.placement import Placement
from pymr._plan.planner import Planner
from pymr._plan.step import Retreat

_WAIT_SECONDS = 0.05


class Slot:
    """A chunk that is waiting, running, or has its reply."""

    def __init__(self, chunk: Chunk, tries: int | None = None) -> None:
        self.chunk = chunk
        # As for `Engine.submit`.
        self.tries = tries
        self.is_started = self.is_the_callers = False
        self.reply: Reply | None = None

    @property
    def is_in_the_way(self) -> bool:
        """Whether it failed or was handed back, so that nothing after it is worth starting."""
        return self.reply is not None and (self.reply.error is not None or not self.reply.done)


class Dispatch:
    def __init__(self, task: Task, placement: Placement, planner: Planner, report: Report) -> None:
        self._task = task
        self._source = planner.source
        self._record = task.job.record
        self._placement = placement
        self._share = placement.share()
        self._sizes = ChunkSizes(placement, task.job, planner.options, planner.is_lazy)
        if checkpoint := planner.checkpoint:
            self._sizes.most_seconds = checkpoint.slice_seconds
        self._planner = planner
        self._report = report
        self._player = Player()
        # In item order, from the first chunk that has not been yielded.
        self._slots: list[Slot] = []
        self._running: dict[int, Slot] = {}
        self._seconds_per_item = None if placement.may_compile else self._record.seconds_per_item
        self._items_done = 0
        # The workers' time on the chunks that have been yielded, and how much of it they computed.
        self._seconds = self._busy_seconds = 0.0
        # The caller's own time here, without a lazy job's consumer.
        self._elapsed = 0.0
        self._takes_new_items = True
        # Whether any slot may be unstarted or in the way. There can be too many to look each time.
        self._has_gaps = False

    def outcomes(self, ordered: bool) -> Generator[Outcome, None, Retreat | None]:
        """It ends after an error, with the items, or by putting the unfinished ones back."""
        resumed = perf_counter()
        log, placement = self._planner.log, self._placement
        log.engine, log.workers = placement.name, placement.workers
        try:
            engine = placement.start(self._task, self._source, placement.workers, self._share)
        except OSError as error:
            return self._on_failure_to_start(error)
        try:
            self._on_start(engine)
            self._fill(engine)
            while self._slots:
                slot = self._take_finished(ordered)
                if slot is None:
                    self._collect(engine, _WAIT_SECONDS)
                    self._fill(engine)
                elif outcome := self._outcome(slot):
                    if outcome.error is not None:
                        engine.close()
                    self._elapsed += perf_counter() - resumed
                    yield outcome
                    if outcome.error is not None:
                        return None
                    resumed = perf_counter()
                    if not self._running:
                        self._fill(engine)
            # Here too, so that a Ctrl-C on the way into one `close` leaves the other.
            engine.close()
            self._elapsed += perf_counter() - resumed
            return self._retreat()
        finally:
            engine.close()

    def _on_failure_to_start(self, error: OSError) -> Retreat:
        raise error

    def _on_start(self, engine: Engine) -> None:
        """Before any chunk is submitted."""

    def _retreat(self) -> Retreat | None:
        return None

    def _collect(self, engine: Engine, timeout: float) -> None:
        for chunk, reply in engine.collect(timeout):
            self._accept(self._running.pop(id(chunk)), reply)
        if checkpoint := self._planner.checkpoint:
            checkpoint.keep_up()

    def _keep(self, slot: Slot, reply: Reply) -> None:
        """A checkpoint has it at once, since its turn may be long in coming."""
        slot.is_started, slot.reply = True, reply
        self._sizes.has_effects |= reply.left_trace
        self._report(reply.done)
        if checkpoint := self._planner.checkpoint:
            outcome = Outcome(slot.chunk, reply.done, reply.results)
            outcome.failures = reply.failures or Failures()
            checkpoint.record(outcome, may_be_taken_back=True)

    def _fill(self, engine: Engine) -> None:
        while len(self._running) < engine.workers and (slot := self._next_to_start()):
            self._submit(engine, slot, self._sizes.time_limit(self._seconds))

    def _submit(self, engine: Engine, slot: Slot, seconds: float) -> None:
        slot.is_started = True
        self._running[id(slot.chunk)] = slot
        engine.submit(slot.chunk, seconds, slot.tries)

    def _chunk_size(self, items_left: int) -> int:
        return self._sizes.next(self._seconds_per_item, items_left, self._items_done, self._seconds)

    def _next_to_start(self) -> Slot | None:
        left = self._source.expected_items
        for index, slot in enumerate(self._slots if self._has_gaps else ()):
            if slot.is_in_the_way:
                return None
            if not slot.is_started:
                self._split(index, self._chunk_size(left + len(slot.chunk)))
                return slot
        self._has_gaps = False
        is_full = len(self._slots) >= self._sizes.read_ahead or not self._takes_new_items
        if is_full or (self._slots and not self._source.is_ready):
            return None
        if not len(rest := self._source.peek()):
            return None
        chunk = rest.first(self._chunk_size(max(left, len(rest))))
        self._source.advance(len(chunk))
        self._slots.append(Slot(chunk))
        return self._slots[-1]

    def _split(self, index: int, count: int) -> None:
        slot = self._slots[index]
        if count < len(slot.chunk):
            self._slots.insert(index + 1, Slot(slot.chunk.after(count), slot.tries and 0))
            slot.chunk = slot.chunk.first(count)

    def _accept(self, slot: Slot, reply: Reply) -> None:
        loss = reply.loss
        # Workers that keep dying before any item has begun would go on doing so.
        if loss and (slot.tries is None or loss.entries or loss.position is not None):
            self._recover(slot, reply)
            return
        is_short = reply.done < len(slot.chunk)
        self._has_gaps |= is_short or reply.error is not None
        if not (reply.done or reply.error is not None or reply.setback):
            # It was stopped before its first item.
            slot.is_started = False
            return
        self._keep(slot, reply)
        if reply.done and reply.error is None:
            if is_short:
                self._split(self._slots.index(slot), reply.done)
            self._items_done += reply.done
            self._seconds_per_item = reply.seconds / reply.done
            if not self._placement.may_compile:
                self._record.seconds_per_item = self._seconds_per_item

    def _recover(self, lost: Slot, reply: Reply) -> None:
        slots = []
        for piece in recovery.pieces(self._task.job, lost.chunk, reply, lost.tries):
            slots.append(slot := Slot(piece.chunk, piece.tries))
            if piece.reply:
                self._keep(slot, piece.reply)
        index = self._slots.index(lost)
        self._slots[index : index + 1], self._has_gaps = slots, True

    def _take_finished(self, ordered: bool) -> Slot | None:
        for index, slot in enumerate(self._slots):
            if slot.reply is not None and (index == 0 or not slot.is_in_the_way):
                return self._slots.pop(index)
            if ordered or slot.is_in_the_way:
                break
        return None

    def _outcome(self, slot: Slot) -> Outcome | None:
        reply = slot.reply
        assert reply is not None
        self._player.replay(reply.events)
        take_up(reply.generator_states)
        self._note_time(reply)
        outcome = Outcome(slot.chunk, reply.done, reply.results, reply.error)
        outcome.native, outcome.failures = reply.native, reply.failures or Failures()
        return outcome

    def _note_time(self, reply: Reply) -> None:
        log, workers = self._planner.log, self._placement.workers
        log.seconds_in_workers += reply.seconds
        self._record.seconds_in_workers += reply.seconds
        self._seconds += reply.seconds
        self._busy_seconds += reply.busy_seconds
        has_more_items = self._items_done + self._source.expected_items > 2 * workers
        if self._placement.can_overlap_waits and has_more_items:
            log.advice = advice.on_waiting(workers, self._seconds, self._busy_seconds)
            is_long = self._seconds > workers * advice.LONG_JOB_SECONDS
            if log.advice and is_long and self._planner.options.given_workers is None:
                advice.warn_once(log, f"this job mostly waits: {log.advice}.")
