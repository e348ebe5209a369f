"""The items of a job, handed out in order."""

from typing import Any

from pymr._io.chunks import Chunk


class Source:
    """Items that are all in memory. `failure` is to be raised after the last of them."""

    failure: Exception | None = None
    # Whether the items are out of reach of the function.
    is_detached = False
    # Whether each item must be used before the next is read.
    is_lockstep = False
    # Why it must stay so, once that is known.
    obstacle: str | None = None
    # Whether an item holds an iterator, which only the caller can read.
    holds_iterators = False
    # Whether all the items will be in memory at once, if they are not yet.
    is_eager = False
    # Whether `peek` may be called while earlier items are unfinished or their results unclaimed.
    is_ready = True
    # Whether `expected_items` rests on a size, though the items are not all in memory.
    knows_size = False
    # Whether `place` may be called.
    knows_places = False

    # What follows `rest`, after some items have been put back.
    _queued: tuple[Chunk, ...] = ()

    def __init__(self, chunk: Chunk) -> None:
        self.rest = chunk
        self.whole: Chunk | None = chunk

    def peek(self) -> Chunk:
        """The next items, without taking them. It is empty at the end."""
        return self.rest

    def advance(self, count: int) -> None:
        self.rest = self.rest.after(count)
        if self._queued and not len(self.rest):
            self.rest, self._queued = self._queued[0], self._queued[1:]

    def put_back(self, chunks: list[Chunk]) -> None:
        """These were taken, in this order, and are to be handed out again."""
        runs: list[Chunk] = []
        for chunk in filter(len, [*chunks, self.rest, *self._queued]):
            if runs and runs[-1].columns is chunk.columns and runs[-1].stop == chunk.start:
                chunk = Chunk(chunk.columns, runs.pop().start, chunk.stop, chunk.positions)
            runs.append(chunk)
        if runs:
            self.rest, self._queued = runs[0], tuple(runs[1:])

    @property
    def items_in_hand(self) -> int:
        return len(self.rest) + sum(map(len, self._queued))

    @property
    def expected_items(self) -> int:
        """How many are left, or a guess."""
        return self.items_in_hand

    def place(self, chunk: Chunk, index: int) -> str:
        """The "file:line" of an item in a chunk that was handed out."""
        column: Any = chunk.columns[0]
        return str(column.place(chunk.start + index))

    def detach(self) -> None:
        """Copy the items out of reach of a function that changes its input."""
        if self.whole is not None:
            self.whole = self.rest = self.rest.snapshot()
