"""Gives an item its tries, each within its time limit; and stands in for items that have ended."""

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, Protocol

from pymr._io.chunks import Chunk
from pymr._jobs.alarm import Alarm

if TYPE_CHECKING:
    from pymr._jobs.job import Job


class Witness(Protocol):
    """Hears of each item in a worker, so that the worker's death loses no other."""

    # Whether the chunk has lost a worker before, perhaps inside a kernel.
    is_careful: bool

    def tries_used(self, position: int) -> int:
        """By workers that have been lost."""

    def starting(self, position: int, tries: int) -> None: ...

    def due(self, deadline: float) -> None: ...

    def ended(self, position: int, result: object, error: Exception | None) -> None: ...


class Attempts:
    def __init__(self, job: "Job", alarm: Alarm | None) -> None:
        # A mapper's work is done as its pairs are read.
        self._f = functools.partial(_listed, job.f) if job.gives_iterators else job.f
        self._star, self._seeder, self._witness = job.star, job.seeder, job.witness
        self._retries, self._skips = job.policy.retries, job.policy.skips
        self._alarm = alarm

    def call(self, position: int, *args: Any) -> Any:
        witness, args = self._witness, tuple(args[0]) if self._star else args
        tries = witness.tries_used(position) if witness else 0
        while True:
            tries += 1
            if witness:
                witness.starting(position, tries)
            try:
                result = self._alarm.call(self._f, args) if self._alarm else self._f(*args)
            except Exception as error:
                if tries > self._retries:
                    if witness:
                        # A traceback is slow to note, and nobody sees a skipped item's.
                        trace = None if self._skips else error.__traceback__
                        witness.ended(position, None, error.with_traceback(trace))
                    raise
            else:
                if witness:
                    witness.ended(position, result, None)
                return result
            if self._seeder:
                self._seeder.start_item(position)


def _listed(mapper: Callable[[Any], Any], item: Any) -> Any:
    pairs = mapper(item)
    return list(pairs) if isinstance(pairs, Iterator) else pairs


@contextmanager
def attempted(job: "Job", chunk: Chunk, arguments: list[Iterator[Any]]) -> Iterator[Iterator[Any]]:
    """Each item's result."""
    timeout, announce = job.policy.timeout, job.witness.due if job.witness else bool
    with Alarm(timeout, announce) if timeout else nullcontext() as alarm:
        yield map(Attempts(job, alarm).call, chunk.each_position(), *arguments)


def replayer(endings: Iterable[tuple[object, Exception | None]]) -> Callable[..., Any]:
    """A function that gives each of these results, or raises each of these errors, in turn."""
    upcoming = iter(endings)

    def replay(*_: object) -> Any:
        result, error = next(upcoming)
        if error is not None:
            raise error
        return result

    return replay
