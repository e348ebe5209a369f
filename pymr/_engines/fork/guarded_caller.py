"""The caller's side of `auto`'s fork, where a chunk that has left no trace can be taken back."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from typing import Any

from pymr._engines import procfs, transport
from pymr._engines.base import Finished, Reply, Task
from pymr._engines.fork import fidelity
from pymr._engines.fork.caller import Fork, Grace, Worker
from pymr._engines.fork.guarded_worker import Clearance, Speculator
from pymr._engines.fork.messages import Board
from pymr._engines.fork.spool import Spool
from pymr._guard import process
from pymr._guard.obstacles import Obstacle
from pymr._guard.paths import Ledger
from pymr._io.chunks import Chunk
from pymr._io.source import Source

# An item that has left no trace has no `finally` block that could matter.
_GRACE_WITHOUT_EFFECTS = Grace(to_finish=0.0, to_unwind=0.1)
_RECALL_POLL_SECONDS = 0.002


class GuardedFork(Fork):
    _child: Speculator

    def __init__(
        self, task: Task, source: Source, workers: int, share: int, clearance: Clearance
    ) -> None:
        self.state = clearance.state
        self._ledger, board = Ledger(clearance.terms.paths), Board(workers)
        child = Speculator(task, share, clearance, board, self._ledger)
        super().__init__(child, source, workers, board)
        self.may_change = child.may_be_stale = process.can_change_by_itself()
        self._spools: dict[int, Spool] = {}
        self.has_traces = clearance.terms.expects_effects

    def _start_worker(self) -> Worker:
        self._child.spool = spool = Spool()
        try:
            worker = super()._start_worker()
        except BaseException:
            spool.close(shows_the_rest=False)
            raise
        self._spools[worker.seat] = spool
        self._child.probe, self._child.lacks_a_probe = None, False
        return worker

    def _dump_chunk(self, chunk: Chunk) -> tuple[bytes, list[Any]]:
        return transport.dump_chunk(chunk, self._child.tables, fidelity.Faithful)

    def _failure(self, error: Exception, may_have_run: bool) -> Reply:
        if may_have_run:
            return super()._failure(error, may_have_run)
        reason = f"an item or a result cannot travel ({error.__cause__ or error})"
        return Reply.handed_back(Obstacle(reason))

    def collect(self, timeout: float) -> list[Finished]:
        # A lazy job's consumer may run before the next fork.
        self._child.may_be_stale = True
        return super().collect(timeout)

    def _receive(self, worker: Worker, chunk: Chunk) -> Reply:
        reply = super()._receive(worker, chunk)
        self.has_traces |= reply.left_trace
        if reply.setback and not reply.done and worker in self._pool:
            # Its state may no longer be the caller's.
            self._kill([worker])
        return reply

    def _on_death(self, worker: Worker, chunk: Chunk) -> Reply:
        self._spools.pop(worker.seat).close(shows_the_rest=True)
        return super()._on_death(worker, chunk)

    def _on_deadlock(self, worker: Worker, chunk: Chunk) -> Reply:
        reply = super()._on_deadlock(worker, chunk)
        setback = Obstacle("it waits for a thread that a fork does not have", is_final=True)
        return reply if self.has_traces else Reply.handed_back(setback)

    def _kill(self, workers: list[Worker]) -> None:
        try:
            super()._kill(workers)
        finally:
            for worker in workers:
                if spool := self._spools.pop(worker.seat, None):
                    spool.close(shows_the_rest=False)

    def advance(self, position: int) -> None:
        """Everything before `position` is done, so the chunk that starts there has its turn."""
        leaders = (w for w in self._busy() if w.chunk and w.chunk.position(0) == position)
        self._board.frontier, self._board.leader = position, sum(w.child.pid for w in leaders)

    def recall(self, after: int) -> list[Finished]:
        """End the chunks past this position, but for those that have left a trace."""
        later = [w for w in self._busy() if w.chunk is not None and w.chunk.position(0) > after]
        replies = []
        with self.cutting_short(after + 1):
            for worker in later:
                self._board.keep_going(worker.seat, False)
                worker.child.signal(signal.SIGINT)
            while later:
                replies += self.collect(_RECALL_POLL_SECONDS)
                busy = self._busy()
                later = [w for w in later if w in busy and not self._board.keeps_going(w.seat)]
        return replies

    @contextlib.contextmanager
    def cutting_short(self, position: int) -> Iterator[None]:
        """The chunks from this position on reply as soon as they have ended an item."""
        self._board.stop_after = position - 1
        try:
            yield
        finally:
            self._board.stop_after = sys.maxsize

    def dismiss(self) -> None:
        """Let the idle workers start to exit, which takes a while."""
        for worker in self._pool:
            if worker.chunk is None:
                worker.is_dismissed = True
                worker.child.signal(signal.SIGKILL)

    def is_asleep(self) -> bool:
        return all(procfs.is_sleeping(worker.child.pid) for worker in self._busy())

    def close(self) -> None:
        if not self.has_traces:
            self._grace = _GRACE_WITHOUT_EFFECTS
        try:
            super().close()
        finally:
            self._ledger.close()
