"""Runs work that releases the GIL, as NumPy's and the core's does, on threads."""

import _thread
import contextlib
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD_PER_THREAD = 2


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Equivalent to `map(work, items)`, on up to `threads` threads, of which the caller is one.

    The caller takes the items, a bounded way ahead. An error, from `work` or from `items`, comes
    after the earlier results. No work is running once this has ended, failed or been closed.
    """
    if threads == 1:
        yield from map(work, items)
        return
    unread, failure = iter(items), None
    pending: deque[_Task] = deque()
    with contextlib.closing(_Helpers()) as helpers:
        while True:
            try:
                pending.append(_Task(work, next(unread)))
            except StopIteration:
                break
            except Exception as error:
                failure = error
                break
            helpers.offer(pending[-1], wanted=min(threads, len(pending)) - 1)
            if len(pending) >= threads * _AHEAD_PER_THREAD:
                yield helpers.result_of(pending.popleft())
        while pending:
            yield helpers.result_of(pending.popleft())
    if failure is not None:
        raise failure


class _Task:
    def __init__(self, work: Callable[[Any], Any], item: Any) -> None:
        self._work, self._item = work, item
        self.result: Any = None
        self.error: BaseException | None = None
        self.unfinished = _thread.allocate_lock()
        self.unfinished.acquire()

    def run(self, deferring: type[BaseException]) -> None:
        try:
            self.result = self._work(self._item)
        except deferring as error:
            self.error = error
        self._item = None
        self.unfinished.release()


class _Helpers:
    """Threads that share the caller's tasks. The caller alone can finish them all."""

    def __init__(self) -> None:
        self._waiting: SimpleQueue[_Task | None] = SimpleQueue()
        # Re-entrant, because the garbage collector may call `close` on a helper.
        self._busy: list[threading.RLock] = []
        self._process = os.getpid()

    def offer(self, task: _Task, wanted: int) -> None:
        self._waiting.put(task)
        if len(self._busy) < wanted:
            self._busy.append(threading.RLock())
            # Not `threading`: its `start` waits for ever on a thread that has no memory to begin.
            with contextlib.suppress(RuntimeError):
                _thread.start_new_thread(self._help, (self._busy[-1],))

    def _help(self, busy: "threading.RLock") -> None:
        with busy:
            while task := self._waiting.get():
                task.run(deferring=BaseException)

    def result_of(self, task: _Task) -> Any:
        while task.unfinished.locked() and (other := self._take()):
            other.run(deferring=Exception)
        task.unfinished.acquire()
        if task.error is not None:
            raise task.error
        return task.result

    def _take(self) -> _Task | None:
        try:
            return self._waiting.get_nowait()
        except Empty:
            return None

    def close(self) -> None:
        while self._take():
            pass
        for _ in self._busy:
            self._waiting.put(None)
        # At exit, and in a forked child, the helpers will never run again.
        if os.getpid() == self._process and not sys.is_finalizing():
            for busy in self._busy:
                with busy:
                    pass
