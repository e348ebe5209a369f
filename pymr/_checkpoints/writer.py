"""Commits blocks on a thread, so that neither a long item nor a slow consumer holds them up."""

import threading
from collections import deque
from collections.abc import Iterator
from time import monotonic
from typing import Any, NamedTuple

from pymr._checkpoints.file import Block, CheckpointFile
from pymr._checkpoints.locking import no_forks

_PERIOD_SECONDS = 0.25
# Past either of these the thread is not keeping up, as when an item holds the GIL.
_OVERDUE_SECONDS = 1.0
_MOST_WAITING_BYTES = 1 << 26
# Neighbours are joined up to this size.
_BLOCK_BYTES = 1 << 20


class Addition(NamedTuple):
    block: Block
    # If so it keeps a row to itself.
    may_be_taken_back: bool


class Writer:
    """`job` is written with each commit, and may be replaced but not changed."""

    def __init__(self, file: CheckpointFile, job: dict[str, Any]) -> None:
        self.job = job
        self.failure: Exception | None = None
        self._file = file
        self._waiting: deque[Addition | range] = deque()
        self._bytes_added = self._bytes_written = 0
        self._written_at = monotonic()
        self._has_ended = threading.Event()
        self._thread = threading.Thread(target=self._run, name="pymr-checkpoint", daemon=True)
        self._thread.start()

    def add(self, change: Addition | range) -> None:
        """A range takes back the blocks that start in it."""
        self._waiting.append(change)
        if isinstance(change, Addition):
            self._bytes_added += len(change.block.results)

    def keep_up(self) -> None:
        if self.failure:
            raise self.failure
        is_overdue = monotonic() - self._written_at > _OVERDUE_SECONDS
        is_large = self._bytes_added - self._bytes_written > _MOST_WAITING_BYTES
        if self._waiting and (is_overdue or is_large):
            self.commit()

    def commit(self) -> None:
        with no_forks():
            added, changes = self._bytes_added, list(self._waiting)
            self._file.write(self.job, _joined(changes))
            for _ in changes:
                self._waiting.popleft()
            self._bytes_written, self._written_at = added, monotonic()

    def _run(self) -> None:
        try:
            while not self._has_ended.wait(_PERIOD_SECONDS):
                with no_forks():
                    if self._waiting and not self._has_ended.is_set():
                        self.commit()
        except Exception as error:
            self.failure = error

    def close(self, saves_the_job: bool) -> None:
        """With `saves_the_job`, it commits even if no block is waiting."""
        self._has_ended.set()
        # The garbage collector may close a lazy job on any thread, and inside any lock.
        if threading.current_thread() is not self._thread:
            self._thread.join(_OVERDUE_SECONDS)
        with no_forks():
            if self._waiting or saves_the_job:
                self.commit()


def _joined(changes: list[Addition | range]) -> Iterator[Block | range]:
    run: list[Block] = []
    size = 0
    for change in changes:
        block = None if isinstance(change, range) or change.may_be_taken_back else change.block
        if run and not (block and block.start == run[-1].stop and size < _BLOCK_BYTES):
            yield _as_one(run)
            run, size = [], 0
        if block:
            run.append(block)
            size += len(block.items) + len(block.results)
        else:
            yield change if isinstance(change, range) else change.block
    if run:
        yield _as_one(run)


def _as_one(run: list[Block]) -> Block:
    items, results = b"".join(b.items for b in run), b"".join(b.results for b in run)
    return Block(run[0].start, run[-1].stop, items, results)
