"""Chunks on threads of this process."""

import contextlib
import contextvars
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import Any

from pymr._engines import libraries
from pymr._engines.base import Reply, Task, perform
from pymr._options import worker_share
from pymr._sources.chunks import Chunk

# At the end of a job that failed, how long the items in progress are given to finish.
_GRACE_SECONDS = 0.1


def finished(running: dict["Future[Any]", Any], timeout: float) -> set["Future[Any]"]:
    return wait(running, timeout, FIRST_COMPLETED).done


class Threads:
    """Without an executor, it has threads of its own."""

    def __init__(self, task: Task, workers: int, share: int, executor: Executor | None) -> None:
        self.workers = workers
        self._task = task
        self._share = share
        self._running: dict[Future[Reply], Chunk] = {}
        self._is_open = True
        self._cleanup = contextlib.ExitStack()
        self._is_own = executor is None
        self._executor = executor or ThreadPoolExecutor(workers, "pymr")
        if not task.job.is_thread_safe:
            self._cleanup.enter_context(libraries.threads_limited(share))
        task.job.may_continue = lambda: self._is_open

    def submit(self, chunk: Chunk, seconds: float) -> None:
        # The context carries the caller's `decimal` and `np.errstate` settings.
        future = self._executor.submit(contextvars.copy_context().run, self._run, chunk, seconds)
        self._running[future] = chunk

    def _run(self, chunk: Chunk, seconds: float) -> Reply:
        worker_share.set(self._share)
        if self._is_own and not self._task.job.is_thread_safe:
            libraries.limit(self._share, only="openmp")
        return perform(self._task, chunk, seconds)

    def collect(self, timeout: float) -> list[tuple[Chunk, Reply]]:
        return [(self._running.pop(f), f.result()) for f in finished(self._running, timeout)]

    def close(self) -> None:
        if not self._is_open:
            return
        self._is_open = False
        with self._cleanup:
            unstoppable = [future for future in self._running if not future.cancel()]
            still_busy = wait(unstoppable, _GRACE_SECONDS).not_done
            if self._is_own:
                self._executor.shutdown(wait=not still_busy)
