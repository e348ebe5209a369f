"""Drives a job that has a checkpoint: saved results take their places among the new ones."""

import math
from collections.abc import Callable, Generator
from contextlib import closing, nullcontext
from typing import TYPE_CHECKING, cast

import numpy as np

from pymr._checkpoints.checkpoint import Checkpoint, neighbours
from pymr._checkpoints.source import Unsaved
from pymr._driver import progress
from pymr._driver.progress import Report
from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._jobs.job import Outcome
from pymr._jobs.saving import Saving
from pymr._plan.planner import Planner

if TYPE_CHECKING:
    from pymr._compiler.runtime.batch import Batch

Outcomes = Generator[Outcome, None, None]


def resumed(planner: Planner, saving: Saving, drive: Callable[[Report], Outcomes]) -> Outcomes:
    options, source = planner.options, planner.source
    is_here = options.is_local or options.shares_memory or source.holds_iterators
    with (
        Checkpoint(saving, planner.job, is_here) as checkpoint,
        progress.bar_for(source) if options.progress else nullcontext(int) as report,
    ):
        unsaved = Unsaved(source, checkpoint, planner.is_lazy)
        planner.source, planner.checkpoint = cast(Source, unsaved), checkpoint
        planner.log.count(0)
        if planner.job.policy.outlives_workers and checkpoint.count_saved_from(0):
            planner.job = planner.job.varied(may_crash=True)

        def restored(before: float = math.inf) -> Outcomes:
            while unsaved.passed and unsaved.passed[0].start < before:
                # A consumer must not have a result that an item before it would have altered.
                checkpoint.look(is_forced=planner.is_lazy)
                span = unsaved.passed.popleft()
                report(len(span))
                planner.log.restored += len(span)
                yield Outcome(Chunk.whole((span,), span.start), len(span), checkpoint.restore(span))

        while True:
            while unsaved.pass_over():
                yield from restored()
            unsaved.has_paused = False
            with closing(drive(report)) as outcomes:
                for outcome in outcomes:
                    checkpoint.record(outcome)
                    checkpoint.keep_up()
                    start = outcome.chunk.position(0) if len(outcome.chunk) else math.inf
                    if unsaved.passed:
                        yield from restored(before=start)
                    yield outcome
                    if outcome.error is not None:
                        return
                    if outcome.done:
                        checkpoint.ledger.forget(int(start), int(start) + outcome.done)
                    if unsaved.passed and unsaved.passed[0].start == start + outcome.done:
                        yield from restored(before=start + outcome.done + 1)
            yield from restored()
            if not unsaved.has_paused:
                return


def save_finished(batch: "Batch", items: Chunk, settled: int, checkpoint: Checkpoint) -> None:
    """What a kernel has done so far. Items that leave nothing to others count out of turn too."""
    if not (count := len(batch) if batch.has_independent_items else settled):
        return
    positions = np.asarray(items.positions[items.start : items.start + count])
    fresh = np.flatnonzero(batch.are_finished(count) & ~checkpoint.ledger.are_saved(positions))
    runs = (fresh[run.start : run.stop] for run in neighbours(fresh))
    results = [x for run in runs for x in batch.finished(int(run[0]), int(run[-1]) + 1)]
    checkpoint.save(positions[fresh], results)
    checkpoint.keep_up()
