"""Objects kept on a Dask cluster's workers, in copies, and calls that outlive a worker."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from pymr._base.errors import WorkerError

_SECONDS_BETWEEN_CHECKS = 0.5


@dataclass(eq=False)
class _Copy:
    future: Any
    address: str


@dataclass(eq=False)
class _Sealed:
    """Dask would look inside a list, tuple or dict, and take some items for keys or tasks."""

    content: Any


def _call_held(function: _Sealed, held: _Sealed) -> _Sealed:
    return _Sealed(function.content(held.content))


class Copies:
    """The objects are numbered in the order that they were added."""

    def __init__(self, client: Any, addresses: list[str], count: int) -> None:
        self._client, self._addresses, self._count = client, addresses, count
        self._held: list[list[_Copy]] = []

    def add(self, content: Any) -> None:
        copies: list[_Copy] = []
        self._held.append(copies)
        for turn in range(len(self._held) - 1, len(self._held) - 1 + self._count):
            address = self._addresses[turn % len(self._addresses)]
            # Each gets a key of its own: Dask's memory manager drops the replicas of one key.
            future = self._client.scatter(_Sealed(content), workers=[address], hash=False)
            copies.append(_Copy(future, address))

    def free(self) -> None:
        for copies in self._held:
            while copies:
                copies.pop().future.release()

    def call(self, functions: Mapping[int, Callable[[Any], Any]]) -> list[Any]:
        """Each function's result for the object of that number, from where a copy is."""
        from distributed import KilledWorker

        started = {number: self._start(number, f) for number, f in functions.items()}
        results = []
        for number, (copy, task) in started.items():
            while True:
                try:
                    self._wait(task, copy.address)
                    results.append(task.result().content)
                    break
                except (CancelledError, KilledWorker):
                    task.release()
                    self._relocate(number, copy)
                    copy, task = self._start(number, functions[number])
        return results

    def _start(self, number: int, function: Callable[[Any], Any]) -> tuple[_Copy, Any]:
        for copy in list(self._held[number]):
            if copy.future.status == "finished":
                # Pinned, or an idle worker could steal the task, and the copy with it.
                arguments = _Sealed(function), copy.future
                task = self._client.submit(
                    _call_held, *arguments, workers=[copy.address], pure=False
                )
                return copy, task
        raise WorkerError(
            f"every copy of a part was lost with its worker (copies={self._count}): "
            "partition the data again, with more copies"
        )

    def _wait(self, task: Any, address: str) -> None:
        """Dask would keep a task waiting for ever for a worker that has retired."""
        done = threading.Event()
        task.add_done_callback(lambda _: done.set())
        while not done.wait(_SECONDS_BETWEEN_CHECKS):
            if address not in self._client.nthreads():
                raise CancelledError

    def _holders(self, copy: _Copy) -> list[str]:
        try:
            return list(self._client.who_has([copy.future]).get(copy.future.key, ()))
        except CancelledError:  # Dask has forgotten the key
            return []

    def _relocate(self, number: int, copy: _Copy) -> None:
        """A worker that retires hands its copies to others. One that dies does not."""
        holders = self._holders(copy)
        if others := [address for address in holders if address != copy.address]:
            copy.address = others[0]
        elif not holders:
            self._held[number] = [other for other in self._held[number] if other is not copy]
        else:
            # Its worker is there, so the task was cancelled on purpose.
            raise WorkerError(f"the query was cancelled on the worker at {copy.address}")
