"""What Linux can tell about a process: its size, its busy threads, and whether it is stuck."""

import contextlib
import os
import threading
import time
from pathlib import Path

_FUTEX_CALL = {"x86_64": "202", "aarch64": "98"}.get(os.uname().machine)
_SLEEP_CALL = {"x86_64": "230", "aarch64": "115"}.get(os.uname().machine)
_FUTEX_PRIVATE = 128


def native_thread_seconds() -> dict[int, float]:
    """CPU time so far, for each of this process's threads that Python did not start."""
    pythons = {thread.native_id for thread in threading.enumerate()} | {threading.get_native_id()}
    seconds = {}
    for thread in set(map(int, os.listdir("/proc/self/task"))) - pythons:
        with contextlib.suppress(OSError):
            # The kernel's id for a thread's CPU clock.
            seconds[thread] = time.clock_gettime(~thread << 3 | 6)
    return seconds


def resident_bytes() -> int:
    """Without mapped files, whose pages a fork need not copy. Zero on other systems."""
    with contextlib.suppress(OSError), open("/proc/self/statm", "rb", 0) as file:
        resident, mapped = map(int, file.read(200).split()[1:3])
        return (resident - mapped) * os.sysconf("SC_PAGE_SIZE")
    return 0


def is_waiting_forever(pid: int) -> bool:
    """Whether every thread waits, with no timeout, on a lock that no other process can release."""
    try:
        calls = [file.read_text().split() for file in Path(f"/proc/{pid}/task").glob("*/syscall")]
    except OSError:
        return False
    return bool(calls) and all(
        call[0] == _FUTEX_CALL and int(call[2], 16) & _FUTEX_PRIVATE and call[4] == "0x0"
        for call in calls
    )


def is_sleeping(pid: int) -> bool:
    """Whether its main thread is in `time.sleep`."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/syscall").read_text().split()[0] == _SLEEP_CALL
    return False


def has_children(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return bool(Path(f"/proc/{pid}/task/{pid}/children").read_text())
    return False


def cpu_seconds(pid: int) -> float:
    with contextlib.suppress(OSError):
        # The kernel's id for a process's CPU clock.
        return time.clock_gettime(~pid << 3 | 2)
    return 0.0
