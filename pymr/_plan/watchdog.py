"""Interprets items at full speed, and looks in on any that runs long.

One item can take hours, so timing the first few would be too late. A timer's signal breaks into the
item instead, and the policy may then abandon it. Only the main thread takes signals, so any other
counts lines, which is far slower.
"""

import itertools
import operator
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from time import perf_counter, thread_time
from types import CodeType, FrameType
from typing import Any

from pymr._io.chunks import Abandoned, Chunk
from pymr._jobs.alarm import Alarm
from pymr._jobs.attempts import Attempts
from pymr._jobs.job import Job

# Of processor time, so that an item that waits is left in peace.
_TICK_SECONDS = 0.01
_LINES_IN_A_TICK = 50_000
# What the compiler needs of the stack.
_SPARE_FRAMES = 250
_GENERATORS = 0x20 | 0x80 | 0x200
_CALLERS = [each.__code__ for each in (Job._call_each, Job._call_on_one, Attempts.call, Alarm.call)]

_timed: list["Watchdog"] = []


def _on_signal(number: int, frame: FrameType | None) -> None:
    if _timed and frame and not _timed[0].is_looking:
        _timed[0].look_in(frame)


def _has_timer() -> bool:
    if _timed or threading.current_thread() is not threading.main_thread():
        return False
    handler = signal.getsignal(signal.SIGVTALRM)
    if handler == signal.SIG_DFL:
        # It stays for good: a late signal with no handler would end the process.
        signal.signal(signal.SIGVTALRM, handler := _on_signal)
        signal.siginterrupt(signal.SIGVTALRM, False)
    return handler is _on_signal


class _Counted(Chunk):
    """It knows how many items have been taken."""

    __slots__ = ("tickets",)
    tickets: Iterator[bool]

    def unkept_items(self) -> Iterator[Any]:
        return itertools.compress(self.items(), self.tickets)

    def iterators(self) -> list[Iterator[Any]]:
        first, *others = super().iterators()
        return [itertools.compress(first, self.tickets), *others]


class Watchdog:
    """`abandons(rest, seconds)` is asked about the first of `rest`, which has run that long."""

    _chunk: _Counted

    def __init__(self, entry: CodeType | None, abandons: Callable[[Chunk, float], bool]) -> None:
        self._has_timer = _has_timer()
        self.has_abandoned = self.is_looking = False
        # What looking in has taken, which is no part of the items' cost.
        self.seconds_aside = 0.0
        self._entry = entry
        self._abandons = abandons
        self._index = self._lines = 0
        self._since = 0.0

    @staticmethod
    def is_possible() -> bool:
        """A debugger needs the trace hook, and takes an exception from a signal for the item's."""
        return sys.gettrace() is None

    def counting(self, chunk: Chunk) -> Chunk:
        """What to interpret in place of `chunk`."""
        self._chunk = _Counted(chunk.columns, chunk.start, chunk.stop, chunk.positions)
        self._chunk.tickets = itertools.repeat(True, len(chunk))
        return self._chunk

    def __enter__(self) -> None:
        self._since = thread_time()
        if self._has_timer:
            _timed.append(self)
            # It repeats by itself, since Python may overlook a signal that another thread takes.
            signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
        else:
            sys.settrace(self._on_event)

    def __exit__(self, *exception: object) -> None:
        if self._has_timer:
            _timed.clear()
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        else:
            sys.settrace(None)

    def _on_event(self, frame: FrameType, event: str, arg: object) -> Any:
        self._lines += 1
        if self._lines % _LINES_IN_A_TICK == 0:
            self.look_in(frame)
        return self._on_event

    def look_in(self, frame: FrameType) -> None:
        index = len(self._chunk) - operator.length_hint(self._chunk.tickets) - 1
        started, now = perf_counter(), thread_time()
        if index != self._index:
            self._index, self._since = index, now
        elif not self.has_abandoned and self._is_in_the_item(frame):
            self.is_looking = True
            self.has_abandoned = self._abandons(self._chunk.after(index), now - self._since)
            self.is_looking = False
            self._since += thread_time() - now
            self.seconds_aside += perf_counter() - started
            if self.has_abandoned:
                raise Abandoned

    def _is_in_the_item(self, innermost: FrameType) -> bool:
        """Not in what takes its result, nor in a generator whose first values have been used."""
        frames = [innermost]
        while frames[-1].f_back:
            frames.append(frames[-1].f_back)
        called = (a.f_code for a, b in itertools.pairwise(frames) if b.f_code in _CALLERS)
        code = next(called, None)
        has_room = len(frames) + _SPARE_FRAMES < sys.getrecursionlimit()
        is_entry = code is not None and code is self._entry and not code.co_flags & _GENERATORS
        return has_room and is_entry
