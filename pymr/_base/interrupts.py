"""Keeps signals from being lost in, or from spoiling, pymr's own steps."""

import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def uninterrupted() -> Iterator[None]:
    # Blocking the signal would not do: another thread would take it, and Python still act on it.
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    presses: list[FrameType | None] = []
    signal.signal(signal.SIGINT, lambda _, frame: presses.append(frame))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if presses:
            handler(signal.SIGINT, presses.pop())


def pass_on_if_signalled(error: BaseException) -> None:
    """Raise it again if it came from a signal handler, as a deadline does."""
    handlers = map(signal.getsignal, signal.valid_signals())
    codes = {getattr(getattr(each, "func", each), "__code__", None) for each in handlers}
    if any(frame.f_code in codes for frame, _ in traceback.walk_tb(error.__traceback__)):
        raise error
