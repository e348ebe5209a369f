"""A fresh worker process, from within: what it shares with the caller, and when it stops."""

import math
import mmap
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import reduction
from typing import Any

import loky

from pymr._engines.journal import Journal

RUNNING, FINISHING, INTERRUPTING = range(3)


class Board:
    """The first byte is the job's stage. The byte at a worker's pid is set while it is busy."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.stage = mmap.mmap(descriptor, 1)

    def mark(self, is_busy: bool) -> None:
        os.pwrite(self._descriptor, bytes([is_busy]), os.getpid())

    def is_busy(self, pid: int) -> bool:
        return os.pread(self._descriptor, 1, pid) == b"\1"


class Inherited:
    """Arrives in a worker that is starting as `make(descriptor)`."""

    def __init__(self, make: Callable[[int], object], descriptor: int) -> None:
        self._make = make
        self._descriptor = descriptor

    def __reduce__(self) -> tuple[Any, ...]:
        return _inherit, (self._make, reduction.DupFd(self._descriptor))


def _inherit(make: Callable[[int], object], descriptor: Any) -> object:
    return make(descriptor.detach())


class Worker:
    def __init__(self, board: Board, journal: Journal | None) -> None:
        self._board = board
        self.journal = journal
        self._may_interrupt = False

    def may_continue(self) -> bool:
        return self._board.stage[0] == RUNNING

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
        if self._may_interrupt and self._board.stage[0] == INTERRUPTING:
            self._may_interrupt = False
            raise KeyboardInterrupt


_worker: Worker


def enlist(caller: int, board: Board, journal: Journal | None) -> None:
    global _worker
    _worker = Worker(board, journal)
    # loky would take a function's growing cache for a leak, and replace its worker with a warning.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    threading.Thread(target=_exit_when_orphaned, args=(caller,), daemon=True).start()
    signal.signal(signal.SIGINT, _worker.on_sigint)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def _exit_when_orphaned(caller: int) -> None:
    while os.getppid() == caller:
        time.sleep(0.5)
    os._exit(1)


def call(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args, _worker)
