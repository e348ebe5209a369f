"""Signs, read afterwards, that something was done outside the process or left running."""

import contextlib
import functools
import operator
import os
import resource
import threading
from collections.abc import Callable
from time import perf_counter, thread_time
from typing import Any, NamedTuple

from pymr._guard import origins
from pymr._guard.origins import Origin

# The least that C code could wait for in opening a connection, using it and closing it.
_SECONDS_TO_CONNECT = 0.001


class _Sleep(threading.local):
    seconds = 0.0
    waits = 0


_sleep = _Sleep()


def discounted(sleep: Callable[..., None]) -> Callable[..., None]:
    """A `time.sleep` whose time is not taken for a wait on a server."""

    @functools.wraps(sleep)
    def counted(*args: Any) -> None:
        before = Counters.now()
        try:
            sleep(*args)
        finally:
            spent = Counters.now().since(before)
            _sleep.seconds += spent.seconds_blocked
            _sleep.waits += spent.waits

    return counted


class Counters(NamedTuple):
    """What the kernel counts of this thread, C code included."""

    bytes_written: int
    waits: int
    blocks_read: int
    seconds_blocked: float

    @classmethod
    def now(cls) -> "Counters":
        usage = resource.getrusage(resource.RUSAGE_THREAD)
        blocked = seconds_blocked() - _sleep.seconds
        return cls(bytes_written(), usage.ru_nvcsw - _sleep.waits, usage.ru_inblock, blocked)

    def since(self, earlier: "Counters") -> "Counters":
        return Counters(*map(operator.sub, self, earlier))

    @property
    def suggest_a_connection(self) -> bool:
        """For a difference. Locks and page faults cause short waits, and the disk long ones."""
        return (
            self.waits > 0 and self.seconds_blocked > _SECONDS_TO_CONNECT and not self.blocks_read
        )


def bytes_written() -> int:
    return _statistic("io", 3)


def seconds_blocked() -> float:
    """A clock that runs only while this thread neither computes nor is ready to."""
    queued = _statistic("schedstat", 1) / 1e9
    return perf_counter() - thread_time() - queued


def _statistic(name: str, field: int) -> int:
    """Zero where the kernel does not keep it."""
    try:
        with open(f"/proc/thread-self/{name}", "rb", 0) as file:
            return int(file.read(200).split()[field])
    except (FileNotFoundError, PermissionError, IndexError):
        return 0


def leaves_a_thread(before: list[threading.Thread]) -> bool:
    """Whether work goes on in one that has started since. A library's housekeeping is no work."""
    started = (thread for thread in threading.enumerate() if thread not in before)
    return any(not t.daemon or origins.of_class(type(t)) is not Origin.INSTALLED for t in started)


def signature(path: str) -> object:
    """It changes when the file does. SQLite may write only to its log."""
    found = []
    for name in (path, f"{path}-wal"):
        with contextlib.suppress(OSError, ValueError):
            status = os.stat(name)
            found.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return found
