"""The life of a forked worker."""

import contextlib
import fcntl
import gc
import multiprocessing
import os
import random
import signal
import sys
from time import perf_counter
from typing import Any

from pymr._engines import libraries, transport
from pymr._engines.base import Reply, Task, perform
from pymr._errors import SideEffectError
from pymr._guard import watch
from pymr._guard.snapshot import Snapshot
from pymr._options import worker_share
from pymr._sources.chunks import Chunk

VERIFY = None

# Between chunks, a worker spends at most this share of its time comparing the function's state.
_CHECKING_SHARE = 0.03


class ForkedWorker:
    def __init__(
        self, task: Task, whole: Chunk | None, share: int, state: Snapshot, is_guarded: bool
    ) -> None:
        self._task = task
        self._whole = whole
        self._share = share
        self._state = state
        self._is_guarded = is_guarded
        self._is_limited = False
        self._next_check = 0.0

    def serve(self, connection: Any, random_state: Any) -> None:
        # Collecting the caller's objects would copy their pages, and run their finalizers twice.
        gc.freeze()
        _die_with_the_caller()
        signal.signal(signal.SIGINT, lambda *_: None)
        random.setstate(random_state)
        worker_share.set(self._share)
        self._task.job.may_continue = None
        if self._is_guarded:
            # The caller's other threads, or a lazy job's consumer, may have changed it since.
            self._state.refresh()
        self._next_check = perf_counter() + self._state.seconds / _CHECKING_SHARE
        while True:
            request = connection.recv()
            if request is VERIFY:
                connection.send(_lost_change(self._state.changed()))
            else:
                connection.send(self._answer(*request))

    def _answer(self, place: Any, seconds: float) -> tuple[list[int], bytes]:
        captured = self._state.objects
        if self._whole is None:
            chunk, received = transport.loads(place, captured.__getitem__)
        else:
            start, stop = place
            chunk, received = Chunk(self._whole.columns, start, stop, self._whole.positions), []
        try:
            items = watch.of_items(chunk)
        except Exception as error:
            items = Snapshot()
            items.resource = repr(error)
        # Not for plain Python: setting the limit starts BLAS threads, which spin for a while.
        if not self._is_limited and (self._state.reaches_libraries or items.reaches_libraries):
            self._is_limited = True
            libraries.limit(self._share)
        if self._is_guarded and items.resource:
            reply = Reply(0, [])
        else:
            reply = self._checked(perform(self._task, chunk, seconds), items)
        _flush_streams()

        ids = list(map(id, received))
        shared = dict(zip(ids, received, strict=True)) if self._whole is None else items.objects
        added = [key for key in shared if key not in captured]
        captured.update(shared)
        has_changed = None if self._is_guarded else lambda: items.changed() or self._state.changed()
        data = transport.dump_reply(reply, chunk, captured, has_changed)
        for key in added:
            del captured[key]
        return ids, data

    def _checked(self, reply: Reply, items: Snapshot) -> Reply:
        if not self._is_guarded:
            return reply
        change = items.changed()
        if not change and perf_counter() >= self._next_check:
            change = self._state.changed()
            self._next_check = perf_counter() + self._state.seconds / _CHECKING_SHARE
        return reply._replace(done=0, results=[], error=_lost_change(change)) if change else reply


def _lost_change(name: str | None) -> SideEffectError | None:
    if name is None:
        return None
    return SideEffectError(
        f"the function changed {name} in a worker, where the change would be lost.\n"
        'Return the value instead, or pass engine="serial".'
    )


def _die_with_the_caller() -> None:
    """The kernel signals when the caller's end of this pipe closes, however busy the worker is."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    signal.signal(signal.SIGIO, lambda *_: os._exit(1))
    fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
    if sys.platform == "linux":
        fcntl.fcntl(parent.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
    if not parent.is_alive():
        os._exit(1)


def _flush_streams() -> None:
    """Bytes written below the recorder would be lost when the worker is killed."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
