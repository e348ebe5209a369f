"""Ends the processes that a stopped item has started, so that its work stops with it."""

import contextlib
import os
import signal
import time
from pathlib import Path

_START_TIME_FIELD = 19


def children_of_this_thread() -> set[str]:
    """There are none but on Linux."""
    with contextlib.suppress(OSError), open("/proc/thread-self/children") as listing:
        return set(listing.read().split())
    return set()


def kill_started_within(seconds: float) -> None:
    """This thread's youngest children, with theirs."""
    for pid in children_of_this_thread():
        with contextlib.suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            tick = 1 / os.sysconf("SC_CLK_TCK")
            age = time.clock_gettime(time.CLOCK_BOOTTIME) - int(fields[_START_TIME_FIELD]) * tick
            if age <= seconds + tick:
                kill_family(int(pid))


def kill_family(pid: int) -> None:
    """A process and its descendants."""
    for each in [*_descendants(pid), pid]:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(each, signal.SIGKILL)


def _descendants(pid: int) -> list[int]:
    import psutil  # type: ignore[import-untyped, unused-ignore]

    with contextlib.suppress(psutil.Error):
        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    return []
