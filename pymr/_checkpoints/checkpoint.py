"""One call's use of a checkpoint: it gives back saved results, and saves new ones."""

import atexit
import bisect
import math
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from time import monotonic
from typing import Any, Self

import numpy as np

from pymr._base.interrupts import pass_on_if_signalled, uninterrupted
from pymr._checkpoints.file import DIGEST_SIZE, Block, CheckpointFile
from pymr._checkpoints.identity import Identity
from pymr._checkpoints.inputs import Inputs
from pymr._checkpoints.ledger import Ledger
from pymr._checkpoints.results import Pickles, sliced
from pymr._checkpoints.writer import Addition, Writer
from pymr._columns.packing import Part, as_list, portable
from pymr._io.chunks import Chunk
from pymr._jobs.job import Job, Outcome
from pymr._jobs.saving import Saving


class Checkpoint:
    """A context, which saves what is left however it ends. `is_here` is as for `Identity`."""

    # Work is saved when it ends, so it is cut this short, in the caller and in a worker.
    slice_seconds = 0.25

    def __init__(self, saving: Saving, job: Job, is_here: bool) -> None:
        self._file = file = CheckpointFile(saving.path)
        try:
            self._identity = identity = Identity(file, job, saving.key, is_here)
            self._pickles = Pickles()
            self._pickles.learn(identity.fingerprint.named)
            self._writer = Writer(file, identity.description)
        except BaseException:
            file.lock.release()
            raise
        self.ledger = Ledger()
        self.inputs = Inputs(file, identity, self.ledger, self._pickles)
        self._skips = job.policy.skips
        self._stops = [span.stop for span in file.spans]
        self._saved_before = [0, *np.cumsum([len(span) for span in file.spans]).tolist()]
        self._block: Block | None = None
        self._loaded: tuple[int, Part] | None = None
        # These wait until it is known whether their items have changed anything.
        self._held: deque[Addition | range] = deque()
        self._is_unlooked = False
        self._next_turn = -math.inf
        atexit.register(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self.close(has_failed=isinstance(error, Exception))
        except Exception as second:
            if error is None or isinstance(error, GeneratorExit):
                raise
            if str(second) != str(error):
                error.add_note(f"pymr: {second}")

    @uninterrupted()
    def close(self, has_failed: bool = False) -> None:
        # A lazy job's generator can be collected in a process that has inherited it.
        if not self._file.lock.is_held:
            return
        atexit.unregister(self.close)
        try:
            try:
                self.look(is_forced=True)
            finally:
                # A call that is refused leaves the file as it was.
                self._writer.job = job = self._identity.description
                is_news = self._file.job not in (None, job) and not has_failed
                self._writer.close(saves_the_job=is_news or self._identity.has_learnt)
        finally:
            self._file.lock.release()

    def next_saved(self, position: int) -> range:
        """The first run of saved items from here on. It is empty, and far off, if there is none."""
        index = bisect.bisect_right(self._stops, position)
        if index == len(self._stops):
            return range(sys.maxsize, sys.maxsize)
        return range(max(position, self._file.spans[index].start), self._stops[index])

    def count_saved_from(self, position: int) -> int:
        index = bisect.bisect_right(self._stops, position)
        later = self._saved_before[min(index + 1, len(self._stops))]
        return int(self._saved_before[-1] - later + len(self.next_saved(position)))

    def _block_at(self, position: int) -> Block:
        if not (self._block and self._block.start <= position < self._block.stop):
            span = self._file.spans[bisect.bisect_right(self._stops, position)]
            self._block = self._file.read(span.start)
        return self._block

    def verify(self, span: range) -> None:
        """That these items, which are in the ledger and in one saved run, are the same."""
        block, now = self._block_at(span.start), self.ledger.digests(span.start, span.stop)
        offset = (span.start - block.start) * DIGEST_SIZE
        if (then := block.items[offset : offset + len(now)]) != now:
            differs = np.frombuffer(then, np.uint64) != np.frombuffer(now, np.uint64)
            raise self._file.refusal(
                f"is for other items: the one at index {span[differs.argmax()]} has changed",
                "Pass the same items in the same order, with any new ones at the end.",
            )

    def restore(self, span: range) -> Part:
        """The results of items that have been verified, to be given out."""
        block = self._block_at(span.start)
        if not (self._loaded and self._loaded[0] == block.start):
            try:
                self._loaded = block.start, self._pickles.loads(block.results)
            except Exception as cause:
                pass_on_if_signalled(cause)
                raise self._file.refusal(
                    f"has results, from index {block.start}, that cannot be unpickled ({cause})",
                    "Make their classes available under the names that they had.",
                ) from cause
        self.ledger.forget(span.start, span.stop)
        return sliced(self._loaded[1], span.start - block.start, span.stop - block.start)

    def record(self, outcome: Outcome, may_be_taken_back: bool = False) -> None:
        """Its finished items, unless they have failed or are saved already."""
        chunk, failed = outcome.chunk, outcome.failures.positions
        positions = chunk.positions[chunk.start : chunk.start + outcome.done]
        if outcome.done and isinstance(positions, range) and not may_be_taken_back:
            self.inputs.check(chunk, outcome.done)
        self.save(positions, outcome.results, failed, may_be_taken_back)

    def in_slices(self, interpret: Callable[[Chunk, float], Outcome], chunk: Chunk) -> Outcome:
        """`interpret` of a whole chunk, which is saved as it goes."""
        whole, is_moving = Outcome(chunk, 0, []), True
        while is_moving and whole.done < len(chunk):
            started = monotonic()
            outcome = interpret(chunk.after(whole.done), self.slice_seconds)
            # If it ends early, then the job has told it to.
            is_moving = outcome.done > 0 and monotonic() - started >= self.slice_seconds / 2
            is_moving &= outcome.error is None
            self.record(outcome)
            whole.done, whole.error = whole.done + outcome.done, outcome.error
            whole.results += as_list(outcome.results)
            whole.failures.extend(outcome.failures)
        return whole

    def save(
        self,
        positions: Any,
        results: Part,
        failed: Sequence[int] = (),
        may_be_taken_back: bool = False,
    ) -> None:
        """The same, for results that are as an `Outcome` has them. It never waits for the disk."""
        self._is_unlooked = True
        saved = self.ledger.count_saved(positions) if isinstance(positions, range) else None
        if len(positions) > (saved or 0):
            results = portable(results)
            is_whole = saved == 0 and not failed
            runs = [(positions[0], results)] if is_whole else self._runs(positions, results, failed)
            for start, part in runs:
                self._hold(start, part, may_be_taken_back)
        self.look()

    def _runs(
        self, positions: Any, results: Part, failed: Sequence[int]
    ) -> Iterator[tuple[int, Part]]:
        """Each run of neighbours that is to be saved: its first position, and its results."""
        positions = np.asarray(positions)
        is_good = ~np.isin(positions, failed)
        indices = np.cumsum(is_good) - 1 if self._skips else np.arange(len(positions))
        is_wanted = is_good & ~self.ledger.are_saved(positions)
        positions, indices = positions[is_wanted], indices[is_wanted]
        for run in neighbours(positions):
            first = int(indices[run.start])
            yield int(positions[run.start]), sliced(results, first, first + len(run))

    def _hold(self, start: int, results: Part, may_be_taken_back: bool) -> None:
        stop = start + len(results)
        try:
            data = self._pickles.dumps(results)
        except Exception as cause:
            pass_on_if_signalled(cause)
            if len(results) == 1:
                raise self._file.error(
                    f"cannot hold the result at index {start}, which does not survive pickling "
                    f"({cause}). Return plain data, or instances of classes that can be imported."
                ) from cause
            for index, result in enumerate(as_list(results)):
                self._hold(start + index, [result], may_be_taken_back)
            return
        block = Block(start, stop, self.ledger.digests(start, stop), data)
        self._held.append(Addition(block, may_be_taken_back))
        self.ledger.mark(start, stop, is_saved=True)

    def take_back(self, span: range) -> None:
        """Results from workers, which have turned out not to be the loop's."""
        if self.ledger.count_saved(span):
            self.ledger.mark(span.start, span.stop, is_saved=False)
            self._held.append(span)
            self._is_unlooked = True

    def look(self, is_forced: bool = False) -> None:
        """At what the latest items have changed, if there is time, and pass their results on."""
        if self._is_unlooked and self._identity.look(is_forced):
            self._writer.job = self._identity.description
            while self._held:
                self._writer.add(self._held.popleft())
            self._is_unlooked = False

    def keep_up(self) -> None:
        """Between items. It raises if saving has failed, and waits for the disk if that lags."""
        self.look()
        self._writer.keep_up()

    def is_due(self) -> bool:
        """True once in each `slice_seconds`, for those who must go and fetch finished results."""
        if is_due := (now := monotonic()) > self._next_turn:
            self._next_turn = now + self.slice_seconds
        return is_due


def neighbours(numbers: Any) -> list[range]:
    """The indices of each run of consecutive numbers in an array."""
    starts = (np.flatnonzero(np.diff(numbers) != 1) + 1).tolist()
    return [range(a, b) for a, b in zip([0, *starts], [*starts, len(numbers)], strict=True) if b]
