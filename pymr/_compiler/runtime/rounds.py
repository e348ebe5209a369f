"""Runs a kernel that stores into Python's arrays, a round of items at a time.

A round is kept only if its threads did not clash, and if the plain loop would have run each of its
items to the end. Any other is undone, and tried again: on one thread, or up to the item at fault.
So between rounds the arrays are as the loop would have them, and the interpreter may take a turn.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._compiler.ir import context
from pymr._native import pool
from pymr._native.generators import LoanTable
from pymr._native.journal import Journal, opened
from pymr._native.log import Log

Poll = Callable[[], bool]
Launch = Callable[[range, pool.Threads, Poll], bool]
# Given a range of finished items: where the job ends, if among them. It may tag some as bailed out.
Needed = Callable[[int, int], int | None]

# The copies that a round makes should stay in the cache, and undoing it should lose little time.
_RECORDS_FOR_A_THREAD = 1 << 13
_ROUND_SECONDS = 0.2
# Threads wait for each other at the end of a round, so each has this many items if they fit.
_ITEMS_FOR_A_THREAD = 64
_FIRST_QUICK_ITEMS = 4096
# Neighbouring items tend to share blocks. Where a record serves for less work than this, each
# thread takes only a few long runs of them.
_LITTLE_WORK, _RUNS_FOR_A_THREAD = 1e-6, 2
_GROWTH, _WARY_GROWTH = 16, 2


class Pace:
    """What one step's rounds have shown."""

    def __init__(self, is_quick: bool) -> None:
        # Whether the items must run on one thread.
        self.is_in_order = False
        self.items_for_a_thread: float = _FIRST_QUICK_ITEMS if is_quick else _ITEMS_FOR_A_THREAD
        self._growth = _GROWTH
        self._mostly_stores = False

    def team(self, threads: pool.Threads) -> pool.Threads:
        return pool.Threads(1) if self.is_in_order else threads

    def dividing(self, items: int, threads: pool.Threads) -> pool.Threads:
        if threads.chunk or not self._mostly_stores:
            return threads
        return pool.Threads(threads.count, -(-items // (_RUNS_FOR_A_THREAD * threads.count)))

    def has_kept(self, items: int, threads: int, seconds: float, journal: Journal) -> None:
        records = max(1, journal.used) / items
        self._mostly_stores = seconds * threads < _LITTLE_WORK * journal.used
        at_ease = min(_RECORDS_FOR_A_THREAD / records, _ROUND_SECONDS * items / seconds / threads)
        fitting = journal.capacity / 2 / records
        best = max(at_ease, min(_ITEMS_FOR_A_THREAD, fitting), 1)
        self.items_for_a_thread = min(best, self._growth * self.items_for_a_thread)

    def has_failed_after(self, items: int, threads: int) -> None:
        self.items_for_a_thread, self._growth = max(1, items) / threads, _WARY_GROWTH


class Rounds:
    """For one batch."""

    def __init__(
        self,
        tags: NDArray[np.uint8],
        words: Any,
        log: Log | None,
        loans: LoanTable | None,
        pace: Pace,
    ) -> None:
        self._tags, self._context, self._pace = tags, words, pace
        self._log, self._loans = log, loans
        # The items below this have made their stores for good, or are the interpreter's.
        self.kept = 0
        # Whether the kernel leaves the next item for another batch.
        self._is_stuck = False

    @contextmanager
    def undoing(self, threads: int) -> Iterator[Journal]:
        """The kernel may run meanwhile. What it has stored is undone at the end, unless kept."""
        with opened(threads) as journal:
            self._context[context.JOURNAL_WORD] = journal.address
            yield journal

    def run(self, launch: Launch, threads: pool.Threads, poll: Poll, needed: Needed) -> bool:
        """False if `poll` stopped it. That must repair every item below `kept` that bailed out."""
        with self.undoing(threads.count) as journal:
            return self._run(journal, launch, threads, poll, needed)

    def _run(
        self, journal: Journal, launch: Launch, threads: pool.Threads, poll: Poll, needed: Needed
    ) -> bool:
        count, pace = len(self._tags), self._pace
        while self.kept < count and not self._is_stuck:
            start = self.kept
            team = pace.team(threads)
            stop = start + max(1, round(pace.items_for_a_thread * team.count))
            stop = self._first(context.BAILED, start, min(stop, count))
            if stop == start:
                self.kept += 1
            elif not self._round(journal, launch, range(start, stop), team, poll, needed):
                return False
            if start < self.kept < count and poll():
                return False
        return True

    def _round(
        self,
        journal: Journal,
        launch: Launch,
        items: range,
        threads: pool.Threads,
        poll: Poll,
        needed: Needed,
    ) -> bool:
        start, stop, pace = items.start, items.stop, self._pace
        is_stopped = False

        def watch() -> bool:
            # An item that has seen what the loop would not have shown it may never end.
            nonlocal is_stopped
            is_stopped = poll()
            return is_stopped or journal.has_clash or self._end(items, needed) < stop

        undo_draws = self._loans and self._loans.checkpoint()
        started = perf_counter()
        is_done = launch(items, pace.dividing(len(items), threads), watch)
        has_clash, is_full = journal.has_clash, journal.is_full
        end = self._end(items, needed)
        if is_done:
            end = self._first(context.PENDING, start, end)
        self._is_stuck = self._loans is not None and self._loans.check_is_outdated()
        if is_done and end == stop and not (has_clash or self._is_stuck):
            pace.has_kept(len(items), threads.count, perf_counter() - started, journal)
            journal.keep()
            self.kept = stop
            return True
        journal.undo()
        has_bailed = end < stop and self._tags[end] == context.BAILED
        self._tags[start:stop] = context.PENDING
        if undo_draws:
            undo_draws()
        if self._log:
            self._log.forget(start, stop, 0 if has_clash else end)
        if has_clash:
            pace.is_in_order = True
        elif is_full and len(items) > threads.count:
            pace.has_failed_after(max(threads.count, len(items) // 4), threads.count)
        elif is_full and journal.grow():
            pass
        elif end < stop:
            self._is_stuck |= end == start and not has_bailed
            self._tags[end] = context.BAILED if has_bailed else context.PENDING
            pace.has_failed_after(end - start, threads.count)
        return not is_stopped

    def _end(self, items: range, needed: Needed) -> int:
        """The first of them that the kernel should not have run, as far as is known yet."""
        finished = self._first(context.PENDING, items.start, items.stop)
        return self._first(context.BAILED, items.start, needed(items.start, finished) or items.stop)

    def _first(self, tag: int, start: int, stop: int) -> int:
        return pool.find_tag(self._context, tag, start, stop)
