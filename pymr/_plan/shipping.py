"""Tries carrying a safety check's results between processes, and times it."""

from time import perf_counter
from typing import Any

from pymr._engines import transport
from pymr._engines.fork import fidelity
from pymr._guard import watch
from pymr._io.chunks import Chunk
from pymr._jobs.job import Outcome

# About what a round trip costs with no items in it.
NEGLIGIBLE_SECONDS = 100e-6
_QUICK_TO_REPEAT_BYTES = 1 << 20
_SECONDS_TO_SEND_A_BYTE = 0.7e-9
# A larger result is not unpickled, only measured.
_LARGEST_ROUND_TRIP = 1 << 24


def seconds_for(outcome: Outcome, tables: transport.Tables) -> float:
    """Raises if the results cannot make the trip."""
    seconds, size = _round_trip(outcome, tables)
    if seconds > NEGLIGIBLE_SECONDS and size < _QUICK_TO_REPEAT_BYTES:
        # The first time also fills pymr's own caches, or may meet a garbage collection.
        seconds = min(seconds, _round_trip(outcome, tables)[0])
    # A combined result grows far more slowly than its chunk, so a small sample says nothing.
    return max(0, seconds - NEGLIGIBLE_SECONDS) if isinstance(outcome.results, list) else 0.0


def _round_trip(outcome: Outcome, tables: transport.Tables) -> tuple[float, int]:
    done = outcome.chunk.first(outcome.done)
    items = watch.of_items(done, defers_large=True)
    end = min(len(done.columns[0]), done.stop + len(done))
    started, sink = perf_counter(), _Sink()
    # The next few cost what any would, now that their classes have been walked.
    watch.add_items(items, Chunk(done.columns, done.stop, end, done.positions))
    tables = *tables, items.objects
    transport.pickler(sink, tables, fidelity.Faithful).dump(outcome.results)
    if sink.size <= _LARGEST_ROUND_TRIP:
        transport.loads(b"".join(sink.parts), transport.finder(tables))
    return perf_counter() - started + sink.size * _SECONDS_TO_SEND_A_BYTE, sink.size


class _Sink:
    """A file that keeps only what is small."""

    def __init__(self) -> None:
        self.size = 0
        self.parts: list[bytes] = []

    def write(self, data: Any) -> None:
        self.size += memoryview(data).nbytes
        if self.size <= _LARGEST_ROUND_TRIP:
            self.parts.append(memoryview(data).tobytes("A"))
