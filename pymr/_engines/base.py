"""What the driver asks of an engine, and what every worker does with a chunk."""

import resource
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple, Protocol

from pymr._base.errors import lost_effect
from pymr._engines import transcript
from pymr._engines.journal import Loss, Writer
from pymr._guard.obstacles import Obstacle
from pymr._guard.traces import seconds_blocked
from pymr._io.chunks import Chunk
from pymr._jobs.failures import Failures
from pymr._jobs.job import Job, Outcome


class Task(Protocol):
    """Computes a chunk's first items, for about the given number of seconds."""

    job: Job

    def __call__(
        self,
        chunk: Chunk,
        seconds: float,
        may_continue: Callable[[], bool] | None,
        witness: Writer | None,
    ) -> Outcome: ...


class Reply(NamedTuple):
    """A worker's outcome."""

    done: int
    results: Any
    error: BaseException | None = None
    events: tuple[transcript.Event, ...] = ()
    seconds: float = 0.0
    busy_seconds: float = 0.0
    native: int = 0
    failures: Failures | None = None
    # The time that went on checking it and on carrying it back.
    overhead: float = 0.0
    setback: Obstacle | None = None
    # Whether it did something outside its process, and so cannot run again.
    left_trace: bool = False
    # Of the shared generators that its items have seeded.
    generator_states: tuple[tuple[int, Any], ...] = ()
    # Set where `error` says that the worker has been lost, and the engine can go on.
    loss: Loss | None = None

    @classmethod
    def stopped(cls) -> "Reply":
        """The chunk was stopped before its first item, and may be sent again."""
        return cls(0, [])

    @classmethod
    def failure(cls, error: BaseException, left_trace: bool = False) -> "Reply":
        """The fault is the engine's, and not an item's."""
        return cls(0, [], error, left_trace=left_trace)

    @classmethod
    def lost(cls, error: Exception, chunk: Chunk, loss: Loss | None) -> "Reply":
        if loss is None or loss.position is None:
            first, last = chunk.position(0), chunk.position(len(chunk) - 1)
            error.add_note(f"pymr: it was running the items from index {first} to {last}")
        return cls(0, [], error, left_trace=True, loss=loss)

    @classmethod
    def handed_back(cls, setback: Obstacle, left_trace: bool = False) -> "Reply":
        """The caller must run the chunk, which is an error if it has left a trace."""
        error = lost_effect(setback.reason) if left_trace else None
        return cls(0, [], error, setback=setback, left_trace=left_trace)


class Finished(NamedTuple):
    chunk: Chunk
    reply: Reply


class Engine(Protocol):
    """It is given at most `workers` chunks at a time."""

    workers: int

    def submit(self, chunk: Chunk, seconds: float, tries: int | None = None) -> None:
        """If the chunk has lost a worker, `tries` is how many its first item has had."""

    def collect(self, timeout: float) -> list[Finished]:
        """The chunks that have finished, or else those that finish first within `timeout`."""

    def close(self) -> None:
        """Stop the workers, giving the items in progress only a short time to end."""


def _busy_seconds() -> float:
    """A clock that stops while neither this thread nor a subprocess has work for a core."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return perf_counter() - seconds_blocked() + children.ru_utime + children.ru_stime


def perform(
    task: Task,
    chunk: Chunk,
    seconds: float,
    may_continue: Callable[[], bool] | None,
    writer: Writer | None = None,
) -> Reply:
    """`may_continue` is asked before each item."""
    started, busy = perf_counter(), _busy_seconds()
    with transcript.recording() as events:
        if writer:
            writer.events, may_continue = events, writer.while_it_has_room(may_continue)
        outcome = task(chunk, seconds, may_continue, writer)
    return Reply(
        outcome.done,
        outcome.results,
        outcome.error,
        tuple(events),
        seconds=perf_counter() - started,
        busy_seconds=_busy_seconds() - busy,
        native=outcome.native,
        failures=outcome.failures or None,
    )
