"""Interrupts an item of this process that runs past its time limit."""

import contextlib
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from pymr._base import subprocesses

# An item that swallows the interruption gets another after this long.
_REPEAT_SECONDS = 1.0
_SOONEST = 1e-6
# The timer is set late by this share of the limit, so that quick items can share one setting.
_SLACK_SHARE, _MOST_SLACK = 0.01, 0.005

_in_use: list["Alarm"] = []


class Overdue(BaseException):
    """Not an `Exception`, so that an item's own handlers let it pass."""


def overran(seconds: float) -> TimeoutError:
    return TimeoutError(f"the item ran for longer than {seconds:g} s, and was stopped")


def is_possible() -> bool:
    return threading.current_thread() is threading.main_thread()


def check_possible(reason: str = "") -> None:
    """`reason` says why the items are in the caller."""
    if not is_possible():
        why = f", because {reason}" if reason else ""
        raise RuntimeError(
            f"timeout= cannot be kept: the function runs in the caller{why}, where only the main "
            'thread can be interrupted. Call it from there, or pass engine="fork" or "processes".'
        )


class Alarm:
    """A context for `call`. A timer that the program has set meanwhile rings as it would have.

    `announce` is told each deadline, on the monotonic clock.
    """

    def __init__(self, seconds: float, announce: Callable[[float], object] = bool) -> None:
        self._seconds = seconds
        self._announce = announce
        self._slack = min(_SLACK_SHARE * seconds, _MOST_SLACK)
        self._started = self._due = self._outer_due = self._timer_due = math.inf
        self._has_rung = False
        # A debugger's, while it is displaced.
        self._tracers: list[Any] = []

    def __enter__(self) -> "Alarm":
        check_possible()
        delay, self._outer_interval = signal.setitimer(signal.ITIMER_REAL, 0)
        self._outer_due = time.monotonic() + delay if delay else math.inf
        self._outer_handler: Any = signal.signal(signal.SIGALRM, self._on_signal)
        _in_use.append(self)
        self._set(math.inf)
        return self

    def __exit__(self, *exception: object) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        _in_use.remove(self)
        # None stands for a handler that Python did not install.
        signal.signal(signal.SIGALRM, self._outer_handler or signal.SIG_DFL)
        if self._outer_due < math.inf:
            delay = max(_SOONEST, self._outer_due - time.monotonic())
            signal.setitimer(signal.ITIMER_REAL, delay, self._outer_interval)

    def call(self, f: Callable[..., Any], args: Any) -> Any:
        """`f(*args)`, or TimeoutError, whatever it goes on to do once its time is up."""
        self._started, self._has_rung = time.monotonic(), False
        try:
            try:
                self._due = due = self._started + self._seconds
                self._announce(due)
                if not due <= self._timer_due <= due + self._slack:
                    self._set(due)
                result = f(*args)
            finally:
                self._due = math.inf
                self._announce(math.inf)
                if self._tracers:
                    sys.settrace(self._tracers.pop())
        except (Overdue, Exception) as error:
            if not self._has_rung:
                raise
            # It may have rung just as the item ended.
            self._set(math.inf)
            self._announce(math.inf)
            raise overran(self._seconds).with_traceback(error.__traceback__) from None
        if self._has_rung:
            raise overran(self._seconds)
        return result

    def _set(self, due: float) -> None:
        self._due, self._timer_due = due, due + self._slack
        first = min(self._timer_due, self._outer_due)
        delay = 0 if first == math.inf else max(_SOONEST, first - time.monotonic())
        signal.setitimer(signal.ITIMER_REAL, delay)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        now = time.monotonic()
        if now >= self._outer_due:
            self._outer_due = now + (self._outer_interval or math.inf)
            self._set(self._due)
            self._ring_outer(number, frame)
        elif now >= self._due:
            if self._has_rung:
                self._raise_in_its_handler(frame)
            self._has_rung = True
            self._set(now + _REPEAT_SECONDS)
            subprocesses.kill_started_within(now - self._started)
            raise Overdue
        else:
            self._set(self._due)

    def _raise_in_its_handler(self, frame: FrameType | None) -> None:
        """A loop with a bare `except` would swallow each interruption in turn."""

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            if event == "line":
                raise Overdue
            return trace

        while frame and frame.f_code is not Alarm.call.__code__:
            frame.f_trace, frame = trace, frame.f_back
        self._tracers = self._tracers or [sys.gettrace()]
        sys.settrace(lambda *_: None)

    def _ring_outer(self, number: int, frame: FrameType | None) -> None:
        if callable(self._outer_handler):
            self._outer_handler(number, frame)
        elif self._outer_handler == signal.SIG_DFL:
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    @contextlib.contextmanager
    def _paused(self) -> Iterator[None]:
        left = self._due - time.monotonic()
        self._set(math.inf)
        self._announce(math.inf)
        try:
            yield
        finally:
            self._announce(due := time.monotonic() + left)
            self._set(due)


def paused() -> contextlib.AbstractContextManager[None]:
    """For a wait that is pymr's doing, and not the item's."""
    return _in_use[-1]._paused() if _in_use and is_possible() else contextlib.nullcontext()
