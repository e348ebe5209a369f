"""Fresh worker processes for one job, from loky, and how they are brought to an end.

The caller and its workers share a small file, the `_Board`. To end a job, the caller marks it as
over, so that no further item starts. Workers that are still busy after a grace period are sent
SIGINT, so that their `finally` blocks run, and soon after that every worker is killed. Only the
caller decides this: a worker ignores a SIGINT that comes from the terminal.
"""

import math
import mmap
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from multiprocessing import reduction, resource_tracker
from multiprocessing.connection import wait
from typing import Any

import loky
import psutil  # type: ignore[import-untyped, unused-ignore]
from loky.process_executor import TerminatedWorkerError

from pymr._base.interrupts import uninterrupted

# How long the items in progress are given to finish, and then to clean up once interrupted.
_GRACE_SECONDS = 0.25
_CLEANUP_SECONDS = 1.0
_POLL_SECONDS = 0.002
# How long loky is given to notice a dead worker by itself.
_JAMMED_SECONDS = 0.5

_RUNNING, _FINISHING, _INTERRUPTING = range(3)


class _Board:
    """The first byte is the job's stage. The byte at a worker's pid is set while it is busy."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.stage = mmap.mmap(descriptor, 1)

    def __reduce__(self) -> tuple[Any, ...]:
        return _inherited_board, (reduction.DupFd(self._descriptor),)

    def mark(self, is_busy: bool) -> None:
        os.pwrite(self._descriptor, bytes([is_busy]), os.getpid())

    def is_busy(self, pid: int) -> bool:
        return os.pread(self._descriptor, 1, pid) == b"\1"


def _inherited_board(descriptor: Any) -> _Board:
    return _Board(descriptor.detach())


class Processes:
    def __init__(self, workers: int) -> None:
        self._owner = os.getpid()
        self._workers = workers
        self._executor: Any = None
        self._processes: list[Any] = []
        self._died_at = math.inf
        self._exit_codes: list[int | None] = []
        self._closing = threading.RLock()

    def submit(self, function: Callable[..., Any], *args: Any) -> "Future[Any]":
        """`function` is also passed its `Worker`."""
        if self._executor is None:
            self._start()
        return self._executor.submit(_call, function, *args)  # type: ignore[no-any-return]

    @uninterrupted()
    def _start(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._file.truncate(1)
        self._board = _Board(self._file.fileno())
        self._executor = loky.ProcessPoolExecutor(
            self._workers, initializer=_enlist, initargs=(self._owner, self._board)
        )
        _open.add(self)
        # Workers inherit the mask, which keeps Ctrl-C from them while they import. Starting the
        # tracker would clear it.
        resource_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._executor._ensure_executor_running()
        finally:
            self._processes = list(self._executor._processes.values())
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        # These run last to first, and loky has just added one that waits for every chunk.
        threading._register_atexit(_close_all)  # type: ignore[attr-defined]

    def check(self) -> None:
        """loky waits for ever for the rest of a reply, if a worker died while it was sending."""
        if time.monotonic() > self._died_at + _JAMMED_SECONDS:
            self._kill()
        elif self._died_at == math.inf and self._dead():
            self._died_at = time.monotonic()

    def explain(self, error: BaseException) -> str | None:
        """Which exit code lies behind one of loky's errors, if a worker's death does."""
        is_a_death = isinstance(error, TerminatedWorkerError) or self._died_at < math.inf
        if not (is_a_death and isinstance(error, BrokenExecutor)):
            return None
        self.close()
        # The other workers were ended with SIGKILL, so any other code is that of the first to die.
        code = min(self._exit_codes, key=lambda code: code in (None, -signal.SIGKILL), default=None)
        return f"a worker process died with exit code {code}"

    def _dead(self) -> list[Any]:
        ended = wait([process.sentinel for process in self._processes], 0)
        return [process for process in self._processes if process.sentinel in ended]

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
            self._board.stage[0] = _FINISHING
            self._wait_until_idle(0 if is_urgent else _GRACE_SECONDS)
        finally:
            self._board.stage[0] = _INTERRUPTING
            for pid in self._busy():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGINT)
            self._wait_until_idle(_CLEANUP_SECONDS)

    def _busy(self) -> list[int]:
        dead = self._dead()
        return [p.pid for p in self._processes if p not in dead and self._board.is_busy(p.pid)]

    def _wait_until_idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._busy() and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)

    @uninterrupted()
    def _release(self) -> None:
        _open.discard(self)
        calls = self._executor._call_queue
        self._kill()
        self._executor.shutdown(kill_workers=True)
        # Or the thread that feeds it would wait for ever to write the rest of a large chunk.
        calls._reader.close()
        for process in self._processes:
            process.join()
        self._exit_codes = [process.exitcode for process in self._processes]
        self._processes = []
        self._board.stage.close()
        self._file.close()

    def _kill(self) -> None:
        """With the last writer gone, loky stops waiting for the rest of a reply."""
        flags = self._executor._flags
        with flags.shutdown_lock:
            # From then on, loky's own thread closes it.
            if not flags.shutdown:
                self._executor._result_queue._writer.close()
        dead = self._dead()
        for pid in (process.pid for process in self._processes if process not in dead):
            with suppress(psutil.NoSuchProcess):
                worker = psutil.Process(pid)
                for process in [*worker.children(recursive=True), worker]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


_open: set[Processes] = set()
os.register_at_fork(after_in_child=_open.clear)


def _close_all() -> None:
    for processes in list(_open):
        processes.close()


# ---- In the worker ----


class Worker:
    def __init__(self, board: _Board) -> None:
        self._board = board
        self._may_interrupt = False

    def may_continue(self) -> bool:
        return self._board.stage[0] == _RUNNING

    @contextmanager
    def busy(self) -> Iterator[None]:
        """The caller waits for this block, and may interrupt it."""
        try:
            self._may_interrupt = True
            self._board.mark(True)
            yield
        finally:
            self._may_interrupt = False
            self._board.mark(False)

    def on_sigint(self, *_: object) -> None:
        # Only once, so that a second signal does not cut a `finally` block short.
        if self._may_interrupt and self._board.stage[0] == _INTERRUPTING:
            self._may_interrupt = False
            raise KeyboardInterrupt


_worker: Worker


def _enlist(caller: int, board: _Board) -> None:
    global _worker
    _worker = Worker(board)
    # loky would take a function's growing cache for a leak, and replace its worker with a warning.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    threading.Thread(target=_exit_when_orphaned, args=(caller,), daemon=True).start()
    signal.signal(signal.SIGINT, _worker.on_sigint)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def _exit_when_orphaned(caller: int) -> None:
    while os.getppid() == caller:
        time.sleep(0.5)
    os._exit(1)


def _call(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args, _worker)
