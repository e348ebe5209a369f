"""What the driver asks of an engine, and what every worker does with a chunk."""

from time import perf_counter
from typing import Any, NamedTuple, Protocol

from pymr._engines import transcript
from pymr._job import Job, Outcome
from pymr._sources.chunks import Chunk


class Task(Protocol):
    """Computes a chunk's first items, for about the given number of seconds."""

    job: Job

    def __call__(self, chunk: Chunk, seconds: float) -> Outcome: ...


class Reply(NamedTuple):
    """A worker's outcome. With nothing done and no error, the chunk must run in the caller."""

    done: int
    results: Any
    error: BaseException | None = None
    events: tuple[transcript.Event, ...] = ()
    seconds: float = 0.0


class Engine(Protocol):
    """It is given at most `workers` chunks at a time."""

    workers: int

    def submit(self, chunk: Chunk, seconds: float) -> None: ...

    def collect(self, timeout: float) -> list[tuple[Chunk, Reply]]:
        """The chunks that have finished, or else those that finish first within `timeout`."""

    def verify(self) -> None:
        """Raise if the workers have had a side effect that would be lost."""

    def close(self) -> None:
        """Stop the workers, without waiting for the chunks in progress."""


def perform(task: Task, chunk: Chunk, seconds: float) -> Reply:
    started = perf_counter()
    with transcript.recording() as events:
        outcome = task(chunk, seconds)
    elapsed = perf_counter() - started
    return Reply(outcome.done, outcome.results, outcome.error, tuple(events), elapsed)
