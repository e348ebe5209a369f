"""An executor whose threads do not keep the program from ending."""

import functools
import os
import queue
import threading
import time
from concurrent.futures import Executor, Future
from typing import Any

_serving: set[threading.Thread] = set()
os.register_at_fork(after_in_child=_serving.clear)


class Daemons(Executor):
    """A program would wait at its end for a ThreadPoolExecutor's items, however long they take."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._threads: list[threading.Thread] = []
        self._calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> "Future[Any]":
        if not self._idle.acquire(blocking=False) and len(self._threads) < self._workers:
            name = f"pymr_{len(self._threads)}"
            self._threads.append(threading.Thread(target=self._serve, name=name, daemon=True))
            self._threads[-1].start()
        future: Future[Any] = Future()
        self._calls.put((future, functools.partial(fn, *args, **kwargs)))
        return future

    def _serve(self) -> None:
        _serving.add(threading.current_thread())
        try:
            while self._call_next():
                pass
        finally:
            _serving.discard(threading.current_thread())

    def _call_next(self) -> bool:
        future, call = self._calls.get()
        if future is not None and future.set_running_or_notify_cancel():
            try:
                result = call()
            except BaseException as error:
                future.set_exception(error)
            else:
                self._idle.release()
                future.set_result(result)
        return future is not None

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for _ in self._threads:
            self._calls.put((None, None))
        for thread in self._threads if wait else ():
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join()


def join_all(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in list(_serving):
        thread.join(max(0, deadline - time.monotonic()))
