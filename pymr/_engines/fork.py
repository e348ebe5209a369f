"""Workers forked for one job. They inherit the function, its state and the input."""

import contextlib
import functools
import multiprocessing
import os
import pickle
import random
import sys
import threading
import warnings
from multiprocessing.connection import wait
from time import monotonic
from typing import Any

from pymr._engines import libraries, procfs, transport
from pymr._engines.base import Reply, Task
from pymr._engines.forked import VERIFY, ForkedWorker
from pymr._errors import SideEffectError, WorkerError
from pymr._guard import watch
from pymr._guard.snapshot import Snapshot
from pymr._interrupts import uninterrupted
from pymr._sources.chunks import Chunk

_HEALTH_CHECK_SECONDS = 0.5

# Forks take turns, so that a worker never inherits the far end of another's pipe.
_forking = threading.RLock()


def _reset_lock() -> None:
    global _forking
    _forking = threading.RLock()


os.register_at_fork(after_in_child=_reset_lock)


class _Worker:
    def __init__(self, process: Any, connection: Any) -> None:
        self.process = process
        self.connection = connection
        self.chunk: Chunk | None = None
        # The chunk's objects, where it was pickled.
        self.sent: list[Any] | None = None
        self.times_stuck = 0

    def receive(self) -> bytes | WorkerError | None:
        """Its next message, if that has come, or the reason that none ever will."""
        with contextlib.suppress(EOFError, OSError):
            if self.connection.poll():
                self.times_stuck = 0
                return self.connection.recv_bytes()  # type: ignore[no-any-return]
            if self.process.is_alive():
                return self._deadlock()
        self.process.join(1)
        return WorkerError(f"a worker process died with exit code {self.process.exitcode}")

    def _deadlock(self) -> WorkerError | None:
        self.times_stuck = (self.times_stuck + 1) * procfs.is_waiting_forever(self.process.pid)
        if self.times_stuck < 3:
            return None
        return WorkerError(
            "a forked worker is deadlocked: it waits for a thread that only the caller has. "
            'Pass engine="processes" or "threads".'
        )


class Fork:
    """With `is_guarded`, a side effect in a worker is an error."""

    def __init__(
        self, task: Task, whole: Chunk | None, workers: int, share: int, state: Snapshot | None
    ) -> None:
        self.workers = workers
        self._is_guarded = state is not None
        self._state = state or watch.of_function(task.job)
        self._whole = whole
        self._child = ForkedWorker(task, whole, share, self._state, self._is_guarded)
        self._pool: list[_Worker] = []
        self._refused: list[tuple[Chunk, Reply]] = []
        self._health_checked = monotonic()
        self._owner = os.getpid()
        if self._state.reaches_libraries:
            libraries.find()

    def submit(self, chunk: Chunk, seconds: float) -> None:
        try:
            request, sent = self._request(chunk, seconds)
            worker = next((w for w in self._pool if w.chunk is None), None) or self._start_worker()
        except (pickle.PicklingError, OSError) as error:
            self._refused.append((chunk, Reply(0, [], None if self._is_guarded else error)))
            return
        worker.chunk, worker.sent = chunk, sent
        # A worker that has died is found when its reply is due.
        with contextlib.suppress(OSError):
            worker.connection.send(request)

    def _request(self, chunk: Chunk, seconds: float) -> tuple[object, list[Any] | None]:
        if self._whole is not None:
            return ((chunk.start, chunk.stop), seconds), None
        data, objects = transport.dump_chunk(chunk, self._state.objects)
        return (data, seconds), objects

    @uninterrupted()
    def _start_worker(self) -> _Worker:
        context = multiprocessing.get_context("fork")
        with _forking, contextlib.ExitStack() as stack:
            ours, theirs = context.Pipe()
            stack.callback(theirs.close)
            # `random` reseeds itself in a child.
            args = theirs, random.getstate()
            worker = _Worker(context.Process(target=self._child.serve, args=args), ours)
            self._pool.append(worker)
            if sys.version_info >= (3, 12):
                # It warns of any other thread, even an idle one in pymr's own pool.
                stack.enter_context(warnings.catch_warnings())
                warnings.filterwarnings("ignore", "This process .* is multi-threaded")
            try:
                worker.process.start()
            except OSError:
                self._pool.pop().connection.close()
                raise
        return worker

    def collect(self, timeout: float) -> list[tuple[Chunk, Reply]]:
        finished, self._refused = self._refused, []
        busy = [worker for worker in self._pool if worker.chunk is not None]
        for worker, message in self._messages(busy, 0 if finished else timeout):
            assert worker.chunk is not None
            finished.append((worker.chunk, self._read(message, worker.chunk, worker.sent)))
            worker.chunk = worker.sent = None
            if isinstance(message, WorkerError):
                self._stop([worker])
        return finished

    def _messages(self, workers: list[_Worker], timeout: float) -> list[tuple[_Worker, Any]]:
        ready = wait([worker.connection for worker in workers], timeout)
        if monotonic() - self._health_checked > _HEALTH_CHECK_SECONDS:
            self._health_checked = monotonic()
        else:
            workers = [worker for worker in workers if worker.connection in ready]
        return [(worker, message) for worker in workers if (message := worker.receive())]

    def _read(self, message: bytes | WorkerError, chunk: Chunk, sent: list[Any] | None) -> Reply:
        if isinstance(message, WorkerError):
            first, last = chunk.position(0), chunk.position(len(chunk) - 1)
            message.add_note(f"pymr: it was running the items from index {first} to {last}")
            return Reply(0, [], message)
        ids, data = pickle.loads(message)
        captured = self._state.objects

        @functools.cache
        def items() -> transport.Shared:
            if sent is None:
                return watch.of_items(chunk).objects
            return dict(zip(ids, sent, strict=True))

        return transport.load_reply(
            data, chunk, lambda key: captured[key] if key in captured else items()[key]
        )

    def verify(self) -> None:
        waiting = [worker for worker in self._pool if worker.chunk is None and self._is_guarded]
        for worker in waiting:
            with contextlib.suppress(OSError):
                worker.connection.send(VERIFY)
        while waiting:
            for worker, message in self._messages(waiting, _HEALTH_CHECK_SECONDS):
                waiting.remove(worker)
                error: SideEffectError | WorkerError | None
                error = message if isinstance(message, WorkerError) else pickle.loads(message)
                if error:
                    raise error

    def close(self) -> None:
        # A lazy job's generator can be collected in a process that has inherited it.
        if self._pool and os.getpid() == self._owner:
            self._stop(list(self._pool))

    @uninterrupted()
    def _stop(self, workers: list[_Worker]) -> None:
        started = [worker.process for worker in workers if worker.process.pid is not None]
        for process in started:
            process.kill()
        # Starting a process reaps any that have ended, which would take the status from `join`.
        with _forking:
            for process in started:
                process.join()
                process.close()
        for worker in workers:
            worker.connection.close()
            self._pool.remove(worker)
