"""Chunks on a Dask cluster. Dask schedules them, and runs them again if a worker is lost."""

import importlib.metadata
import weakref
from concurrent.futures import Executor, Future
from typing import Any

from pymr._base.errors import WorkerError
from pymr._engines.base import Task
from pymr._engines.remote import Remote

_checked: "weakref.WeakKeyDictionary[Any, set[str]]" = weakref.WeakKeyDictionary()


def checked_workers(client: Any) -> dict[str, int]:
    """Each worker's threads, by address. Every worker must have this very version of pymr."""
    threads: dict[str, int] = client.nthreads()
    if not threads:
        raise WorkerError("the cluster has no workers")
    known = _checked.setdefault(client, set())
    if new := sorted(threads.keys() - known):
        ours = importlib.metadata.version("pymr")
        found = client.run(importlib.metadata.version, "pymr", workers=new, on_error="return")
        for address, version in found.items():
            if isinstance(version, ImportError):
                raise WorkerError(f"the worker at {address} does not have pymr: install {ours}")
            if isinstance(version, str) and version != ours:
                raise WorkerError(f"the worker at {address} has pymr {version}, not {ours}")
        known.update(address for address, version in found.items() if version == ours)
    return threads


def start(task: Task, client: Any, slots: int) -> Remote:
    # Dask runs a task on each of a worker's threads, so a task keeps to one.
    return Remote(task, slots, 1, _Tasks(client))


class _Tasks(Executor):
    """Dask's own executor logs a traceback for each task that is cancelled, as after an error."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> "Future[Any]":
        task = self._client.submit(fn, *args, **kwargs, pure=False)
        answer: Future[Any] = Future()
        answer.add_done_callback(lambda _: task.release())
        self._client.loop.add_callback(_relay, task, answer)
        return answer


async def _relay(task: Any, answer: "Future[Any]") -> None:
    try:
        result = await task
    except Exception as error:
        if answer.set_running_or_notify_cancel():
            answer.set_exception(error)
    else:
        if answer.set_running_or_notify_cancel():
            answer.set_result(result)
