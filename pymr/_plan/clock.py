"""The time that plans are based on. A test supplies its own."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Clock(NamedTuple):
    wall: Callable[[], float]
    # This thread's processor time. Other programs cannot add to it, but it is slow to read.
    cpu: Callable[[], float]


REAL_CLOCK = Clock(time.perf_counter, time.thread_time)
