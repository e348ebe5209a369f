"""Finds which task killed a worker. Dask blames all that the worker had, even those in its queue.

A task sets a mark on the scheduler while it runs. If Dask runs it again and the mark is still
there, then it was running at a death, and it says so and kills no other worker.
"""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import distributed

# It has no annotations.
Event: Any = distributed.Event


class DiedRunningError(Exception):
    """Its argument is the task's mark."""


_turnstile = threading.Lock()
_changed = threading.Condition()
_running: list[str] = []


def new() -> str:
    return f"pymr-{uuid.uuid4().hex}"


def run_marked(mark: str, is_alone: bool, function: Callable[..., Any], *arguments: Any) -> Any:
    """If it `is_alone`, the worker's other threads run no marked task meanwhile."""
    event = Event(mark)
    if event.is_set():
        raise DiedRunningError(mark)
    with _alone() if is_alone else _beside_others(mark):
        event.set()
        try:
            return function(*arguments)
        finally:
            event.clear()


async def erase(mark: str, client: Any) -> None:
    await Event(mark, client).clear()


@contextmanager
def _beside_others(mark: str) -> Iterator[None]:
    with _turnstile, _changed:
        _running.append(mark)
    try:
        yield
    finally:
        with _changed:
            _running.remove(mark)
            _changed.notify_all()


@contextmanager
def _alone() -> Iterator[None]:
    with _turnstile:
        with _changed:
            _changed.wait_for(lambda: not _running)
        yield
