"""Gives an item its tries, each within its time limit; and stands in for items that have ended."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, Protocol

from pymr._io.chunks import Chunk
from pymr._jobs.alarm import Alarm
from pymr._jobs.failures import FailurePolicy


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
    """`reseed` gives an item its first draws again, before another try."""

    def __init__(
        self,
        f: Callable[..., Any],
        star: bool,
        policy: FailurePolicy,
        witness: Witness | None,
        reseed: Callable[[int], None] | None,
    ) -> None:
        self._f, self._star, self._witness, self._reseed = f, star, witness, reseed
        self._timeout, self._retries, self._skips = policy.timeout, policy.retries, policy.skips
        self._alarm: Alarm | None = None

    @contextmanager
    def each(self, chunk: Chunk, arguments: list[Iterator[Any]]) -> Iterator[Iterator[Any]]:
        """Each item's result."""
        announce = self._witness.due if self._witness else bool
        with Alarm(self._timeout, announce) if self._timeout else nullcontext() as self._alarm:
            yield map(self.call, chunk.each_position(), *arguments)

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
            if self._reseed:
                self._reseed(position)


def listed(mapper: Callable[[Any], Any], item: Any) -> Any:
    """A mapper's work is done as its pairs are read."""
    pairs = mapper(item)
    return list(pairs) if isinstance(pairs, Iterator) else pairs


def replayer(endings: Iterable[tuple[object, Exception | None]]) -> Callable[..., Any]:
    """A function that gives each of these results, or raises each of these errors, in turn."""
    upcoming = iter(endings)

    def replay(*_: object) -> Any:
        result, error = next(upcoming)
        if error is not None:
            raise error
        return result

    return replay
