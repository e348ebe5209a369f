"""A source without the items whose results are saved."""

import itertools
from collections import deque
from collections.abc import Iterator
from typing import Any

from pymr._checkpoints.checkpoint import Checkpoint
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._io.stream import Stream

# Digests are taken this far ahead. A lazy job starts with fewer.
_WINDOW, _FIRST_WINDOW = 1 << 16, 1 << 8
_NOTHING = Chunk.whole(([],))


class Unsaved:
    """It passes for a `Source`. No chunk spans a saved item, so positions stay as they were."""

    def __init__(self, source: Source, checkpoint: Checkpoint, is_lazy: bool) -> None:
        self._source = source
        self._checkpoint = checkpoint
        self._is_lazy = is_lazy
        # The runs that have been passed over, and whose results have yet to be given out.
        self.passed: deque[range] = deque()
        # Whether it has seemed to end, so that saved results can be given out one at a time.
        self.has_paused = False
        if isinstance(source, Stream):
            source.tap = self._tapped

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)

    @property
    def expected_items(self) -> int:
        rest, expected = self._source.rest, self._source.expected_items
        if not len(rest) or (self._source.whole is None and not self._source.knows_size):
            return expected
        saved = self._checkpoint.count_saved_from(rest.position(0))
        # The input may be shorter than it was.
        return max(expected - saved, min(len(rest), self._unsaved_from(rest.position(0))))

    def _unsaved_from(self, position: int) -> int:
        return self._checkpoint.next_saved(position).start - position

    def peek(self) -> Chunk:
        source = self._source
        while len(chunk := source.peek()):
            if count := self._unsaved_from(chunk.position(0)):
                return self._entered(chunk).first(count)
            # The next item may not come until the consumer has had this one's result.
            may_wait = source.is_lockstep or getattr(source, "readiness", None)
            if self._is_lazy and may_wait:
                self.has_paused = True
                return _NOTHING
            self.pass_over()
        return chunk

    def pass_over(self) -> bool:
        """The next items, if they are saved."""
        source = self._source
        start = source.rest.position(0) if len(source.rest) else self._checkpoint.ledger.end
        saved = self._checkpoint.next_saved(start)
        if saved.start != start or not len(chunk := source.peek()):
            return False
        chunk = self._entered(chunk).first(len(saved))
        span = range(start, start + (len(chunk) if chunk.is_loaded else _drained(chunk)))
        self._checkpoint.verify(span)
        source.advance(len(span))
        self.passed += [span] * bool(span)
        return True

    def _entered(self, chunk: Chunk) -> Chunk:
        """Its first items, whose digests are in the ledger or will be as they are read."""
        if not chunk.is_loaded:
            return chunk
        ledger, start = self._checkpoint.ledger, chunk.position(0)
        window = min(_WINDOW, _FIRST_WINDOW + start) if self._is_lazy else _WINDOW
        if (known := ledger.end - start) < min(window // 2, len(chunk)):
            self._checkpoint.inputs.enter(chunk.after(known).first(window))
        return chunk.first(ledger.end - start)

    def _tapped(self, rows: Iterator[Any], width: int) -> Iterator[Any]:
        inputs = self._checkpoint.inputs
        for row in rows:
            inputs.enter_row(row if width > 1 else (row,))
            yield row
            inputs.check_row()

    def put_back(self, chunks: list[Chunk]) -> None:
        for chunk in filter(len, chunks):
            self._checkpoint.take_back(range(chunk.position(0), chunk.position(0) + len(chunk)))
        self._source.put_back(chunks)


def _drained(chunk: Chunk) -> int:
    """Reads the items of one that is not loaded, and counts them."""
    count = 0
    try:
        for _ in itertools.islice(chunk.unkept_items(), len(chunk)):
            count += 1
    except Exception as error:
        chunk.ran_out(error)
    else:
        if count < len(chunk):
            chunk.ran_out(None)
    return count
