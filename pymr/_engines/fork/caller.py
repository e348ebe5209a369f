"""The caller's side: it starts workers, sends them chunks, and ends them."""

import atexit
import contextlib
import functools
import os
import pickle
import select
import signal
import sys
import weakref
from time import monotonic
from typing import Any, BinaryIO, NamedTuple

from pymr._base import subprocesses
from pymr._base.errors import WorkerError
from pymr._base.interrupts import pass_on_if_signalled, uninterrupted
from pymr._engines import libraries, procfs, transport
from pymr._engines.base import Finished, Reply, Task
from pymr._engines.fork.children import Child
from pymr._engines.fork.messages import Board, Receipt, Request
from pymr._engines.fork.worker import ForkedWorker
from pymr._engines.journal import Journal
from pymr._guard import watch
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._jobs import alarm

_HEALTH_CHECK_SECONDS = 0.5


class Grace(NamedTuple):
    """When a job ends early, the seconds that an item in progress is given."""

    to_finish: float
    # Then it is interrupted, and its `finally` blocks run.
    to_unwind: float


_GRACE = Grace(to_finish=0.25, to_unwind=1.0)

_open: "weakref.WeakSet[Fork]" = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    """A program can end with a lazy job unfinished."""
    for engine in list(_open):
        engine.close()


class Worker:
    def __init__(self, made_from: ForkedWorker) -> None:
        self.child = Child(made_from.serve)
        self.inherited = made_from.inherited
        self.seat = made_from.seat
        self.journal = made_from.journal
        self.chunk: Chunk | None = None
        # The chunk's objects, where it was pickled.
        self.sent: list[Any] | None = None
        self.times_stuck = 0
        self.is_dismissed = False

    def can_take(self, chunk: Chunk) -> bool:
        """Not if the items are to be inherited, and were read after it was forked."""
        has_items = self.inherited is None or self.inherited.columns is chunk.columns
        return has_items and not self.is_dismissed


class Fork:
    def __init__(self, child: ForkedWorker, source: Source, workers: int, board: Board) -> None:
        self.workers = workers
        self._child = child
        self._policy = child.task.job.policy
        # Whether an item may have acted outside its process, and so must not run again.
        self.has_traces = True
        self._inherits_items = source.whole is not None or source.is_eager
        self._board = board
        self._pool: list[Worker] = []
        self._refused: list[Finished] = []
        self._health_checked = monotonic()
        self._owner = os.getpid()
        self._grace = _GRACE
        _open.add(self)

    @classmethod
    def for_task(cls, task: Task, source: Source, workers: int, share: int) -> "Fork":
        own, board = watch.of_function(task.job, is_for_forks=True), Board(workers)
        if watch.uses_libraries(own):
            libraries.find()
        return cls(ForkedWorker(task, share, own, board), source, workers, board)

    def submit(self, chunk: Chunk, seconds: float, tries: int | None = None) -> None:
        span, body, sent = range(chunk.start, chunk.stop), b"", None
        try:
            if not self._inherits_items:
                body, sent = self._dump_chunk(chunk)
            worker = self._worker_for(chunk)
        except (pickle.PicklingError, OSError) as error:
            pass_on_if_signalled(error)
            self._refused.append(Finished(chunk, self._failure(error, may_have_run=False)))
            return
        worker.chunk, worker.sent = chunk, sent
        if worker.journal:
            is_wanted = self.has_traces or self._policy.timeout is not None
            worker.journal.reset(chunk.position(0), is_wanted, tries)
        # A worker that has died is found when its reply is due.
        with contextlib.suppress(ConnectionError):
            worker.child.channel.send(Request(span if sent is None else None, seconds), body)

    def _worker_for(self, chunk: Chunk) -> Worker:
        self._child.inherited = chunk if self._inherits_items else None
        worker = next((each for each in self._pool if each.chunk is None), None)
        if worker and not worker.can_take(chunk):
            self._kill([worker])
            worker = None
        return worker or self._start_worker()

    def _dump_chunk(self, chunk: Chunk) -> tuple[bytes, list[Any]]:
        return transport.dump_chunk(chunk, self._child.tables)

    def _failure(self, error: Exception, may_have_run: bool) -> Reply:
        """The reply for a chunk that could not make the trip, one way or the other."""
        return Reply.failure(error, left_trace=may_have_run)

    @uninterrupted()
    def _start_worker(self) -> Worker:
        child = self._child
        child.seat = min(set(range(self.workers)) - {worker.seat for worker in self._pool})
        child.journal = Journal() if self._policy.outlives_workers else None
        self._pool.append(Worker(child))
        return self._pool[-1]

    def _busy(self) -> list[Worker]:
        return [worker for worker in self._pool if worker.chunk is not None]

    def collect(self, timeout: float) -> list[Finished]:
        finished, self._refused = self._refused, []
        busy = self._busy()
        ready = _with_messages(busy, 0 if finished else timeout)
        is_check_due = monotonic() - self._health_checked > _HEALTH_CHECK_SECONDS
        if is_check_due:
            self._health_checked = monotonic()
        for worker in busy:
            chunk = worker.chunk
            assert chunk is not None
            if worker in ready:
                finished.append(Finished(chunk, self._receive(worker, chunk)))
            elif worker.journal and worker.journal.is_overdue:
                finished.append(Finished(chunk, self._on_overrun(worker, chunk)))
            elif is_check_due and (reply := self._check_health(worker, chunk)):
                finished.append(Finished(chunk, reply))
        return finished

    def _receive(self, worker: Worker, chunk: Chunk) -> Reply:
        try:
            reply = self._read(worker, chunk, worker.child.channel.receive_head())
        except ConnectionError:
            return self._on_death(worker, chunk)
        worker.chunk = worker.sent = None
        return reply

    def _read(self, worker: Worker, chunk: Chunk, receipt: Receipt) -> Reply:
        started, load = monotonic(), functools.partial(self._load, chunk, worker.sent, receipt.ids)
        try:
            reply = worker.child.channel.receive_body(load)
        except ConnectionError:
            raise
        except Exception as cause:
            pass_on_if_signalled(cause)
            return self._failure(transport.cannot_unpickle(chunk, cause), receipt.left_trace)
        return reply._replace(overhead=monotonic() - started + receipt.seconds - reply.seconds)

    def _load(self, chunk: Chunk, sent: list[Any] | None, ids: list[int], body: BinaryIO) -> Reply:
        return transport.load(body, self._finder(chunk, sent, ids))  # type: ignore[no-any-return]

    def _finder(self, chunk: Chunk, sent: list[Any] | None, ids: list[int]) -> transport.Find:
        @functools.cache
        def items() -> dict[int, Any]:
            if sent is None:
                return watch.of_items(chunk, defers_large=True).objects
            return dict(zip(ids, sent, strict=True))

        return transport.finder(self._child.tables, items)

    def _check_health(self, worker: Worker, chunk: Chunk) -> Reply | None:
        if not worker.child.is_running():
            # A process that it started may be holding its end of the channel open.
            return None if _with_messages([worker], 0) else self._on_death(worker, chunk)
        if self._policy.timeout:
            # Its own timer will end the wait.
            return None
        worker.times_stuck = (worker.times_stuck + 1) * procfs.is_waiting_forever(worker.child.pid)
        return self._on_deadlock(worker, chunk) if worker.times_stuck >= 3 else None

    def _on_death(self, worker: Worker, chunk: Chunk) -> Reply:
        self._kill([worker])
        code = worker.child.exit_code
        message = "a worker process died" + f" with exit code {code}" * (code is not None)
        return self._lost(worker, chunk, WorkerError(message))

    def _on_deadlock(self, worker: Worker, chunk: Chunk) -> Reply:
        self._kill([worker])
        error = WorkerError(
            "a forked worker is deadlocked: it waits for a thread that only the caller has. "
            'Pass engine="processes" or "threads".'
        )
        return Reply.lost(error, chunk, None)

    def _on_overrun(self, worker: Worker, chunk: Chunk) -> Reply:
        assert self._policy.timeout
        if worker.child.is_running():
            subprocesses.kill_family(worker.child.pid)
        self._kill([worker])
        return self._lost(worker, chunk, alarm.overran(self._policy.timeout))

    def _lost(self, worker: Worker, chunk: Chunk, error: Exception) -> Reply:
        find, journal = self._finder(chunk, None, []), worker.journal
        loss = journal.loss(lambda file: transport.Unpickler(file, find)) if journal else None
        return Reply.lost(error, chunk, loss)

    def close(self) -> None:
        # A lazy job's generator can be collected in a process that has inherited it.
        if not self._pool or os.getpid() != self._owner:
            return
        try:
            self._board.end()
            is_urgent = isinstance(sys.exception(), KeyboardInterrupt)
            busy = _still_busy(self._busy(), 0 if is_urgent else self._grace.to_finish)
            for worker in busy:
                worker.child.signal(signal.SIGINT)
            _still_busy(busy, self._grace.to_unwind)
        finally:
            self._kill(list(self._pool))

    @uninterrupted()
    def _kill(self, workers: list[Worker]) -> None:
        for worker in workers:
            worker.child.signal(signal.SIGKILL)
        for worker in workers:
            worker.child.join()
            self._pool.remove(worker)


def _with_messages(workers: list[Worker], timeout: float) -> list[Worker]:
    poll = select.poll()
    for worker in workers:
        poll.register(worker.child.channel, select.POLLIN)
    ready = dict(poll.poll(1000 * timeout)) if workers else {}
    return [worker for worker in workers if worker.child.channel.fileno() in ready]


def _still_busy(workers: list[Worker], seconds: float) -> list[Worker]:
    deadline = monotonic() + seconds
    while workers and (left := deadline - monotonic()) > 0:
        ready = _with_messages(workers, left)
        workers = [worker for worker in workers if worker not in ready]
    return workers
