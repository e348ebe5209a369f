"""The time that plans are based on. A test supplies its own."""

import time
from typing import Protocol


class Clock(Protocol):
    def wall(self) -> float: ...

    def cpu(self) -> float:
        """This thread's processor time. Other programs cannot add to it, but it is slow to read."""


class _RealClock:
    wall = staticmethod(time.perf_counter)
    cpu = staticmethod(time.thread_time)


REAL_CLOCK: Clock = _RealClock()
