"""Chunks on threads of this process."""

import atexit
import contextlib
import contextvars
import os
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import Any

from pymr._engines import daemons, libraries
from pymr._engines.base import Finished, Reply, Task, perform
from pymr._engines.deaths import as_worker_error
from pymr._io.chunks import Chunk
from pymr._native.cores import worker_share

# At the end of a job that failed, how long the items in progress are given to finish.
_GRACE_SECONDS = 0.1
# When the program ends, how much longer they are given.
_EXIT_SECONDS = 1.0


def finished(running: dict["Future[Any]", Any], timeout: float) -> set["Future[Any]"]:
    return wait(running, timeout, FIRST_COMPLETED).done


class ThreadWorkers:
    """Without an executor, it has threads of its own."""

    def __init__(self, task: Task, workers: int, share: int, executor: Executor | None) -> None:
        self.workers = workers
        self._task = task
        self._share = share
        self._running: dict[Future[Reply], Chunk] = {}
        self._is_open = True
        self._cleanup = contextlib.ExitStack()
        self._is_own = executor is None
        self._executor = executor or daemons.Daemons(workers)
        if not task.job.is_thread_safe:
            self._cleanup.enter_context(libraries.process_limited(share))
        _open.add(self)

    def submit(self, chunk: Chunk, seconds: float, tries: int | None = None) -> None:
        # The context carries the caller's `decimal` and `np.errstate` settings.
        context = contextvars.copy_context()
        try:
            future = self._executor.submit(context.run, self._run, chunk, seconds)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        self._running[future] = chunk

    def _run(self, chunk: Chunk, seconds: float) -> Reply:
        worker_share.set(self._share)
        is_safe = self._task.job.is_thread_safe
        with contextlib.nullcontext() if is_safe else libraries.this_thread_limited(self._share):
            return perform(self._task, chunk, seconds, lambda: self._is_open)

    def collect(self, timeout: float) -> list[Finished]:
        done = finished(self._running, timeout)
        if not self._is_open:
            raise RuntimeError("the job was stopped because the program is ending")
        return [Finished(self._running.pop(future), _reply(future)) for future in done]

    def close(self) -> None:
        if not self._is_open:
            return
        self._is_open = False
        _open.discard(self)
        is_idle = False
        with self._cleanup:
            try:
                unstoppable = [future for future in list(self._running) if not future.cancel()]
                is_idle = not wait(unstoppable, _GRACE_SECONDS).not_done
            finally:
                if self._is_own:
                    self._executor.shutdown(wait=is_idle)


def _reply(future: "Future[Reply]") -> Reply:
    if isinstance(error := future.exception(), BrokenExecutor):
        return Reply.failure(as_worker_error(error))
    return future.result()


_open: set[ThreadWorkers] = set()
os.register_at_fork(after_in_child=_open.clear)


@atexit.register
def _close_all() -> None:
    for threads in list(_open):
        threads.close()
    daemons.join_all(_EXIT_SECONDS)
