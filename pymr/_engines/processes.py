"""Fresh worker processes for one job, from loky, and how they are brought to an end.

The caller and its workers share a small file, the `Board`. To end a job, the caller marks it as
over, so that no further item starts. Workers that are still busy after a grace period are sent
SIGINT, so that their `finally` blocks run, and soon after that every worker is killed. Only the
caller decides this: a worker ignores a SIGINT that comes from the terminal.
"""

import functools
import math
import os
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import wait
from typing import Any

import loky

from pymr._base import subprocesses
from pymr._base.errors import WorkerError
from pymr._base.interrupts import uninterrupted
from pymr._engines import fresh_worker, journal, transport
from pymr._engines.base import Finished, Reply, Task
from pymr._engines.fresh_worker import FINISHING, INTERRUPTING, Board, Inherited
from pymr._engines.journal import Journal
from pymr._engines.remote import Remote, Sent
from pymr._jobs import alarm

# How long the items in progress are given to finish, and then to clean up once interrupted.
_GRACE_SECONDS = 0.25
_CLEANUP_SECONDS = 1.0
_POLL_SECONDS = 0.002
# How long loky is given to notice a dead worker by itself.
_JAMMED_SECONDS = 0.5


class _Seat:
    """One worker. It has an executor to itself, since loky ends them all when one has died."""

    def __init__(self, board_descriptor: int, keeps_a_journal: bool) -> None:
        self.future: Future[Any] | None = None
        self.has_overrun = False
        self._died_at = math.inf
        with tempfile.TemporaryFile() as file:
            file.truncate(journal.SIZE)
            self.journal = Journal(file.fileno()) if keeps_a_journal else None
            shared = Inherited(Board, board_descriptor), Inherited(Journal, file.fileno())
            self.executor = loky.ProcessPoolExecutor(
                1,
                initializer=fresh_worker.enlist,
                initargs=(os.getpid(), shared[0], self.journal and shared[1]),
            )
            # The worker inherits the mask, which keeps Ctrl-C from it while it imports. Starting
            # the tracker would clear it.
            resource_tracker.ensure_running()
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                self.executor._ensure_executor_running()
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        (self.process,) = self.executor._processes.values()

    @property
    def is_dead(self) -> bool:
        return bool(wait([self.process.sentinel], 0))

    def check(self) -> None:
        """loky waits for ever for the rest of a reply, if a worker died while it was sending."""
        if self.journal and self.journal.is_overdue and not self.is_dead:
            self.has_overrun = True
            self.kill()
        elif time.monotonic() > self._died_at + _JAMMED_SECONDS:
            self.kill()
        elif self._died_at == math.inf and self.is_dead:
            self._died_at = time.monotonic()

    def kill(self) -> None:
        """With the last writer gone, loky stops waiting for the rest of a reply."""
        flags = self.executor._flags
        with flags.shutdown_lock:
            # From then on, loky's own thread closes it.
            if not flags.shutdown:
                self.executor._result_queue._writer.close()
        if not self.is_dead:
            subprocesses.kill_family(self.process.pid)

    def release(self) -> None:
        calls = self.executor._call_queue
        self.kill()
        self.executor.shutdown(kill_workers=True)
        # Or the thread that feeds it would wait for ever to write the rest of a large chunk.
        calls._reader.close()
        self.process.join()


class Processes(Remote):
    def __init__(self, task: Task, workers: int, share: int) -> None:
        super().__init__(task, workers, share, None)
        self._policy = task.job.policy
        self._owner = os.getpid()
        self._seats: list[_Seat] = []
        self._closing = threading.RLock()
        self._cleanup = ExitStack()
        self._file = self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._file.truncate(1)
        self._board = Board(self._file.fileno())
        self._cleanup.enter_context(self._board.stage)
        _open.add(self)

    def _start(self, sent: Sent, with_job: bool) -> "Future[Any]":
        seat = next((each for each in self._seats if each.future is None), None)
        call = self._call(sent, with_job=seat is None)
        seat = seat or self._add_seat()
        if seat.journal:
            seat.journal.reset(sent.chunk.position(0), True, sent.tries)
        try:
            seat.future = seat.executor.submit(fresh_worker.call, *call)
        except BrokenExecutor as error:
            seat.future = Future()
            seat.future.set_exception(error)
        return seat.future

    @uninterrupted()
    def _add_seat(self) -> _Seat:
        self._seats.append(_Seat(self._file.fileno(), self._policy.outlives_workers))
        _close_first_at_exit()
        return self._seats[-1]

    def collect(self, timeout: float) -> list[Finished]:
        for seat in self._seats:
            if seat.future and not seat.future.done():
                seat.check()
        return super().collect(timeout)

    def _read(self, future: "Future[Any]", sent: Sent) -> Reply:
        seat = next(each for each in self._seats if each.future is future)
        error, seat.future = future.exception(), None
        if not (isinstance(error, BrokenExecutor) or seat.has_overrun):
            return super()._read(future, sent)
        self._remove(seat)
        died: Exception = WorkerError(
            f"a worker process died with exit code {seat.process.exitcode}"
        )
        died.__cause__ = error
        if seat.has_overrun and self._policy.timeout:
            died = alarm.overran(self._policy.timeout)
        reader = functools.partial(transport.Unpickler, find=self._captured.__getitem__)
        return Reply.lost(died, sent.chunk, seat.journal.loss(reader) if seat.journal else None)

    @uninterrupted()
    def _remove(self, seat: _Seat) -> None:
        self._seats.remove(seat)
        seat.release()

    def close(self) -> None:
        # A lazy job's generator can be collected in a process that has inherited it.
        if os.getpid() != self._owner:
            return
        with self._closing:
            if self not in _open:
                return
            try:
                self._wind_down(isinstance(sys.exception(), KeyboardInterrupt))
            finally:
                self._release()

    def _wind_down(self, is_urgent: bool) -> None:
        try:
            self._board.stage[0] = FINISHING
            self._wait_until_idle(0 if is_urgent else _GRACE_SECONDS)
        finally:
            self._board.stage[0] = INTERRUPTING
            for pid in self._busy():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGINT)
            self._wait_until_idle(_CLEANUP_SECONDS)

    def _busy(self) -> list[int]:
        living = [seat.process.pid for seat in self._seats if not seat.is_dead]
        return [pid for pid in living if self._board.is_busy(pid)]

    def _wait_until_idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._busy() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)

    @uninterrupted()
    def _release(self) -> None:
        _open.discard(self)
        # They take a while to exit, and can do so together.
        for seat in self._seats:
            seat.kill()
        while self._seats:
            self._seats.pop().release()
        self._cleanup.close()


_open: set[Processes] = set()
os.register_at_fork(after_in_child=_open.clear)


def _close_first_at_exit() -> None:
    """These hooks run last to first, and loky adds one that waits for each new executor."""
    threading._register_atexit(_close_all)  # type: ignore[attr-defined]


def _close_all() -> None:
    for processes in list(_open):
        processes.close()
