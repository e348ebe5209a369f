"""Keeps an engine's workers busy, and puts what they return back in order."""

from collections.abc import Callable, Generator

from pymr._engines.base import Engine, Reply, Task
from pymr._engines.transcript import Player
from pymr._history import Record
from pymr._job import Outcome
from pymr._plan.placement import Placement
from pymr._sources.chunks import Chunk
from pymr._sources.source import Source

_WAIT_SECONDS = 0.1


class _Slot:
    """A chunk that is waiting, running, or has its reply."""

    def __init__(self, chunk: Chunk) -> None:
        self.chunk = chunk
        self.is_started = False
        self.reply: Reply | None = None

    @property
    def has_failed(self) -> bool:
        return self.reply is not None and self.reply.error is not None

    @property
    def was_refused(self) -> bool:
        return self.reply is not None and not self.reply.done and self.reply.error is None


class Dispatch:
    def __init__(
        self,
        task: Task,
        source: Source,
        placement: Placement,
        record: Record,
        report: Callable[[int], object],
    ) -> None:
        self._task = task
        self._source = source
        self._placement = placement
        self._record = record
        self._report = report
        self._player = Player()
        # In item order, from the first chunk that has not been yielded.
        self._slots: list[_Slot] = []
        self._running: dict[int, _Slot] = {}
        self._seconds_per_item = None if placement.may_compile else record.seconds_per_item

    def outcomes(self, ordered: bool) -> Generator[Outcome, None, bool]:
        """Returns whether every item succeeded."""
        engine = self._placement.start(self._task, self._source)
        try:
            self._fill(engine)
            while self._slots:
                slot = self._take_finished(ordered)
                if slot is None:
                    for chunk, reply in engine.collect(_WAIT_SECONDS):
                        self._accept(self._running.pop(id(chunk)), reply)
                    self._fill(engine)
                    continue
                outcome = self._outcome(slot)
                if outcome.error is not None:
                    engine.verify()
                    engine.close()
                    yield outcome
                    return False
                yield outcome
                if not self._running:
                    self._fill(engine)
            engine.verify()
            # Here too, so that a Ctrl-C on the way into one `close` leaves the other.
            engine.close()
            return True
        finally:
            engine.close()

    def _fill(self, engine: Engine) -> None:
        while len(self._running) < engine.workers and (slot := self._next_to_start()):
            slot.is_started = True
            self._running[id(slot.chunk)] = slot
            engine.submit(slot.chunk, self._placement.time_limit)

    def _next_to_start(self) -> _Slot | None:
        left = self._source.expected_items
        for index, slot in enumerate(self._slots):
            if slot.has_failed:
                return None
            if not slot.is_started:
                size = self._placement.chunk_size(self._seconds_per_item, left + len(slot.chunk))
                self._split(index, size)
                return slot
        if len(self._slots) >= self._placement.read_ahead or not len(rest := self._source.peek()):
            return None
        chunk = rest.first(self._placement.chunk_size(self._seconds_per_item, left))
        self._source.advance(len(chunk))
        self._slots.append(_Slot(chunk))
        return self._slots[-1]

    def _split(self, index: int, count: int) -> None:
        slot = self._slots[index]
        if count < len(slot.chunk):
            self._slots.insert(index + 1, _Slot(slot.chunk.after(count)))
            slot.chunk = slot.chunk.first(count)

    def _accept(self, slot: _Slot, reply: Reply) -> None:
        slot.reply = reply
        self._report(reply.done)
        if reply.done and reply.error is None:
            self._split(self._slots.index(slot), reply.done)
            self._seconds_per_item = reply.seconds / reply.done
            if not self._placement.may_compile:
                self._record.seconds_per_item = self._seconds_per_item

    def _take_finished(self, ordered: bool) -> _Slot | None:
        for index, slot in enumerate(self._slots):
            needs_its_turn = slot.has_failed or slot.was_refused
            if slot.reply is not None and (index == 0 or not needs_its_turn):
                return self._slots.pop(index)
            if ordered or slot.has_failed:
                break
        return None

    def _outcome(self, slot: _Slot) -> Outcome:
        if slot.was_refused:
            outcome = self._task.job.interpret(slot.chunk)
            self._report(outcome.done)
            return outcome
        assert slot.reply is not None
        done, results, error, events, _ = slot.reply
        self._player.replay(events)
        return Outcome(slot.chunk, done, results, error)
