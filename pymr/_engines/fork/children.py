"""Forked processes that end with the caller, and leave nothing behind."""

import contextlib
import fcntl
import gc
import os
import random
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from typing import NoReturn

from pymr._engines.fork.channel import Channel

# Forks take turns, so that a child never inherits the far end of another's channel.
_forking = threading.RLock()
_children: set["Child"] = set()


def _disown_children() -> None:
    """In any fork, the user's own too: a copy of a lifeline would keep its child alive."""
    global _forking
    _forking = threading.RLock()
    for child in list(_children):
        child.release()


os.register_at_fork(after_in_child=_disown_children)


class Child:
    """It runs `main(channel, descriptors)`. The descriptors are those that it must keep."""

    def __init__(self, main: Callable[[Channel, list[int]], None]) -> None:
        self.exit_code: int | None = None
        self.has_ended = False
        flush_streams()
        # `random` reseeds itself in a child.
        random_state = random.getstate()
        with _forking, contextlib.ExitStack() as theirs, contextlib.ExitStack() as on_failure:
            self.channel, channel = Channel.pair()
            on_failure.callback(self.channel.close)
            theirs.callback(channel.close)
            lifeline, self._lifeline = os.pipe()
            theirs.callback(os.close, lifeline)
            on_failure.pop_all()
            on_failure.callback(self.release)
            _children.add(self)
            self.pid = _fork()
            if not self.pid:
                random.setstate(random_state)
                _live(main, channel, lifeline)
            on_failure.pop_all()

    def signal(self, number: int) -> None:
        if self.is_running():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def is_running(self) -> bool:
        self._wait(os.WNOHANG)
        return not self.has_ended

    def join(self) -> None:
        self._wait(0)
        self.release()

    def _wait(self, flags: int) -> None:
        if self.has_ended:
            return
        try:
            pid, status = os.waitpid(self.pid, flags)
        except ChildProcessError:
            # The program ignores SIGCHLD, or reaps children itself.
            self.has_ended = True
        else:
            if pid:
                self.has_ended, self.exit_code = True, os.waitstatus_to_exitcode(status)

    def release(self) -> None:
        with _forking:
            if self in _children:
                _children.remove(self)
                self.channel.close()
                os.close(self._lifeline)


def _fork() -> int:
    if sys.version_info < (3, 12):
        return os.fork()
    with warnings.catch_warnings():
        # It warns of any other thread, even an idle one in pymr's own pool.
        warnings.filterwarnings("ignore", "This process .* is multi-threaded")
        return os.fork()


def _live(main: Callable[[Channel, list[int]], None], channel: Channel, lifeline: int) -> NoReturn:
    try:
        # Collecting the caller's objects would copy their pages, and run their finalizers twice.
        gc.freeze()
        _die_with_the_caller(lifeline)
        _leave_signals_to_the_caller()
        main(channel, [channel.fileno(), lifeline])
    except (ConnectionError, KeyboardInterrupt):
        pass
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(1)


def _die_with_the_caller(lifeline: int) -> None:
    """The kernel signals when the caller's end of this pipe closes, however busy the child is."""
    signal.signal(signal.SIGIO, lambda *_: os._exit(1))
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    if sys.platform == "linux":
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        os.read(lifeline, 1)
        os._exit(1)


def _leave_signals_to_the_caller() -> None:
    """These often go to the whole process group, and the program's handler must run only once."""
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if callable(signal.getsignal(number)):
            signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()  # type: ignore[union-attr]
