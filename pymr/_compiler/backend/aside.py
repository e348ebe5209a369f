"""Runs a call that cannot be interrupted on a thread of its own, so that Ctrl-C is still heard."""

import atexit
import os
import sys
import threading
from collections.abc import Callable

from pymr._base.interrupts import uninterrupted

# A signal that another thread takes does not end a wait.
_LISTENING_SECONDS = 0.05

# A lock for each call in progress, held until it ends.
_unfinished: "set[threading.Lock]" = set()
os.register_at_fork(after_in_child=_unfinished.clear)


def run_aside(work: Callable[[], None]) -> None:
    """After a Ctrl-C, `work` runs on to its end unheeded."""
    if threading.current_thread() is not threading.main_thread():
        work()
        return
    errors: list[BaseException] = []
    running = threading.Lock()

    def attempt() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)
        finally:
            _unfinished.discard(running)
            running.release()

    thread = threading.Thread(target=attempt, name="pymr compiler", daemon=True)
    with uninterrupted():
        running.acquire()
        _unfinished.add(running)
        try:
            thread.start()
        except RuntimeError:
            # The process has no thread to spare, or is ending.
            attempt()
    while not running.acquire(timeout=_LISTENING_SECONDS):
        pass
    if thread.ident is not None:
        # A fork may come next, and should find no other thread.
        thread.join()
    if errors:
        raise errors.pop()


@atexit.register
def _wait_for_the_rest() -> None:
    """C's `exit` would destroy LLVM's globals under them. A death by Ctrl-C does not call it."""
    is_dying = type(getattr(sys, "last_value", None)) is KeyboardInterrupt
    if not is_dying or hasattr(sys, "ps1"):
        for running in list(_unfinished):
            running.acquire()
