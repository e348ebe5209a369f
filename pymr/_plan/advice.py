"""Tells the user when a long job could be faster."""

import functools
import sys

from pymr._base import versions
from pymr._base.errors import PerformanceWarning, warn
from pymr._base.runs import RunLog

LONG_JOB_SECONDS = 1.0
# A job mostly waits if its workers compute for less than this share of their time.
_BUSY_SHARE = 0.3
_MOST_WORKERS_ADVISED = 32

TOO_CHEAP = (
    "its items take less time to compute than to pass through another process. "
    "Give each item more work, or pass workers=1"
)
TOO_SHORT = "it has too little work to share among workers"


def on_waiting(workers: int, seconds: float, busy_seconds: float) -> str:
    """The advice for workers that have been busy for only so much of their time, if any."""
    if busy_seconds >= _BUSY_SHARE * seconds or workers >= _MOST_WORKERS_ADVISED:
        return ""
    wanted = min(_MOST_WORKERS_ADVISED, int(workers * seconds / max(busy_seconds, 1e-9)))
    share = 1 - busy_seconds / seconds
    return f"its items wait {share:.0%} of the time. Pass workers={wanted} to overlap more of them"


@functools.cache
def warn_of_an_unknown_python() -> None:
    """Once in a process."""
    name = f"{sys.implementation.name} {'.'.join(map(str, versions.VERSION))}"
    warn(f"this release of pymr compiles nothing on {name}. Upgrade pymr.", PerformanceWarning)


def warn_once(log: RunLog, message: str) -> None:
    if log.has_warned:
        return
    log.has_warned = True
    warn(message, PerformanceWarning)
