"""Keeps a checkpoint to one call at a time, and its database out of forked processes."""

import contextlib
import fcntl
import os
import threading
import time
from collections.abc import Iterator

# A child of a killed caller holds the lock for a moment, if it had only just been forked.
_PATIENCE_SECONDS = 0.25
_POLL_SECONDS = 0.01

_fork_lock = threading.RLock()
_held: set["FileLock"] = set()


@contextlib.contextmanager
def no_forks() -> Iterator[None]:
    """SQLite's connections and mutexes must not cross a fork."""
    with _fork_lock:
        yield


def _disown_locks() -> None:
    global _fork_lock
    _fork_lock = threading.RLock()
    while _held:
        os.close(_held.pop().descriptor)


os.register_at_fork(
    before=lambda: _fork_lock.acquire(),
    after_in_parent=lambda: _fork_lock.release(),
    after_in_child=_disown_locks,
)


class FileLock:
    """On a file of its own, since some systems make `flock` collide with SQLite's locks.

    Raises BlockingIOError if another call has it.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._try():
            if time.monotonic() > deadline:
                raise BlockingIOError
            time.sleep(_POLL_SECONDS)

    def _try(self) -> bool:
        with no_forks():
            self.descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
            try:
                with contextlib.suppress(BlockingIOError, FileNotFoundError):
                    fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    # Its last holder may have removed it since it was opened.
                    if os.path.samestat(os.fstat(self.descriptor), os.stat(self._path)):
                        _held.add(self)
            finally:
                if not self.is_held:
                    os.close(self.descriptor)
        return self.is_held

    @property
    def is_held(self) -> bool:
        """Never in a forked child."""
        return self in _held

    def release(self) -> None:
        with no_forks():
            if self.is_held:
                _held.remove(self)
                with contextlib.suppress(OSError):
                    # One with contents is someone else's file of that name.
                    if not os.fstat(self.descriptor).st_size:
                        os.unlink(self._path)
                os.close(self.descriptor)
