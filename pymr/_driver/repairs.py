"""Runs a batch, and has the interpreter repair the items that bail out, in index order.

Repairs start while the kernel is still running. Otherwise an item that should raise would wait for
a later one that never ends. A repair that may have an effect is checked, since the kernel has run
ahead of it: the batch ends there if it has changed what the kernel was built from, or a later item.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from pymr._driver.commits import Commits
from pymr._driver.detaching import detached
from pymr._driver.progress import Report
from pymr._io.chunks import Chunk
from pymr._jobs.failures import Failures
from pymr._jobs.job import Job, Outcome
from pymr._native.pool import Threads
from pymr._plan.planner import Planner
from pymr._plan.step import RunKernel

if TYPE_CHECKING:
    from pymr._compiler.runtime.batch import Batch
    from pymr._compiler.runtime.kernel import Kernel
    from pymr._plan.footprint import Footprint

Repair = Callable[[Job, Chunk, Planner, "Kernel", bool], Outcome]
# Given a batch, how many of its items are settled, and its items with those that follow.
Pastime = Callable[["Batch", int, Chunk], None]

# While the kernel runs, the caller repairs at most this many items at a time.
_REPAIRS_AT_ONCE = 4096
# Where most items bail out, the kernel is judged after this many.
_FIRST_REPAIRS = 512
# It is quicker to check this many strays than to translate the function for them.
_FEW_STRAYS = 32
# Repairs that are checked one at a time are slow, so the kernel is judged after this many.
_WARY_REPAIRS = 16
# Effects are left to the interpreter while there are this few, and one more in so many items.
_RARE_EFFECTS, _ITEMS_TO_AN_EFFECT = 8, 1000


class Repairs:
    """For the batches of one step."""

    _batch: "Batch"
    # The items of the batch, and of those to come.
    _onward: Chunk

    def __init__(self, planner: Planner, step: RunKernel, repair: Repair, report: Report) -> None:
        self._planner = planner
        self._job = job = planner.job
        self.threads = planner.options.threads
        self._bound, self._account = step.bound, step.account
        self._repair = repair
        self._report = report
        self._tests_truth = job.tests_truth
        self._harmless_shapes: dict[object, bool] = {}
        # How many repairs may have had an effect.
        self.unforeseen = 0
        self.is_cut_short = self.has_stalled = False

    def run(self, batch: "Batch", onward: Chunk, pastime: Pastime) -> tuple[Outcome, Chunk]:
        """Also gives what is left of `onward`."""
        self._batch, self._onward, account = batch, onward, self._account
        # The items below `_settled` have their results; the kernel is past those below `_finished`.
        self._settled = self._finished = self._reported = self._tested = 0
        self._error: BaseException | None = None
        self.has_stalled = False
        self._end: int | None = None
        self._commits = commits = Commits(self._job, batch, onward) if batch.effects else None
        count, interpreted, self._failures = len(batch), account.interpreted, Failures()
        # None once the interpreter has had the generators.
        self._lending = batch.lending
        threads = Threads(1) if batch.lending and account.keeps_order else self.threads
        if batch.run(threads, lambda: self._poll(pastime), onward, self._end_among):
            may_stop_short = batch.log or batch.lending
            self._finished = batch.first_pending(self._finished) if may_stop_short else count
            self._save(is_urgent=batch.has_bailed)
            self._settle_the_rest()
        if batch.lending:
            account.keeps_order |= batch.lending.has_conflict
            account.is_spoiled |= batch.lending.is_outdated
        if self._settled < count:
            batch.truncate(self._settled)
        self._report(self._settled - self._reported)
        chunk = self._onward if count == len(onward) else self._onward.first(count)
        outcome = Outcome(chunk, self._settled, batch, self._error)
        outcome.failures = self._failures
        if commits:
            outcome.failures.extend(commits.failures)
        outcome = self._job.finish(outcome)
        outcome.native = min(outcome.done, self._settled - (account.interpreted - interpreted))
        if checkpoint := self._planner.checkpoint:
            checkpoint.record(outcome)
        del self._batch, self._commits, self._lending
        return outcome, self._onward.after(self._settled)

    def _save(self, is_urgent: bool = False) -> None:
        """What the kernel has finished, since the batch or its repairs may take long."""
        if (checkpoint := self._planner.checkpoint) and (checkpoint.is_due() or is_urgent):
            from pymr._driver.resuming import save_finished

            save_finished(self._batch, self._onward, self._settled, checkpoint)

    def _poll(self, pastime: Pastime) -> bool:
        self._save()
        self._finished = self._batch.first_pending(self._finished)
        is_stalled = self._planner.stalls and self._planner.stalls.is_stalled(self._finished)
        stop = self._needed(self._finished)
        indices = self._batch.bailed(self._settled, stop, _REPAIRS_AT_ONCE)
        self._settle(indices, int(indices[-1]) + 1 if len(indices) else stop)
        self._report(self._settled - self._reported)
        self._reported = self._settled
        if self._bound.program.calls_numpy and self._error is None:
            self._judge(self._account.judge_speed)
        may_continue = self._job.may_continue
        if self.is_cut_short or self._settled == self._end or (may_continue and not may_continue()):
            return True
        if is_stalled and self._settled == self._finished:
            self.has_stalled = True
            return True
        if self._lending and self._lending.end == self._settled < len(self._batch):
            return True
        pastime(self._batch, self._settled, self._onward)
        return False

    def _settle_the_rest(self) -> None:
        batch, finished = self._batch, self._finished
        if self._tests_truth and self._end is None and not batch.has_bailed:
            batch.hand_back_unclear_truths(self._tested, finished)
        if not batch.has_bailed:
            has_effects = self._commits or self._lending
            self._advance(self._needed(finished) if has_effects else self._end or finished)
            return
        stop = self._needed(finished)
        indices = batch.bailed(self._settled, stop)
        if 2 * len(indices) > max(stop - self._settled, 4 * _FIRST_REPAIRS):
            first, indices = indices[:_FIRST_REPAIRS], indices[_FIRST_REPAIRS:]
            self._settle(first, int(indices[0]))
        if not self.is_cut_short:
            self._settle(indices, stop)

    def _needed(self, stop: int) -> int:
        """`stop`, or less if a result before it ends the job."""
        if self._end is None:
            self._end, self._tested = self._end_among(self._tested, stop), stop
        return stop if self._end is None else self._end

    def _end_among(self, start: int, stop: int) -> int | None:
        """One past the first of these finished items whose result ends the job."""
        if self._tests_truth:
            self._batch.hand_back_unclear_truths(start, stop)
        first = self._batch.first_true(start, stop) if self._job.ends_at_truth else stop
        return first + 1 if first < stop else None

    def _advance(self, settled: int) -> None:
        lending = self._lending if settled > self._settled else None
        # A round is checked before it is kept. After that, its items must not run again.
        if lending and not self._bound.program.keeps_a_journal and lending.check_is_outdated():
            self.is_cut_short = True
            return
        if commits := self._commits:
            settled = commits.up_to(settled)
            self._error = commits.error or self._error
            self.is_cut_short |= commits.error is not None
        if lending:
            self._batch.give_back_draws(settled)
        self._account.settled += settled - self._settled
        self._settled = settled

    def _settle(self, indices: NDArray[np.intp], stop: int) -> None:
        """Repair these, which are all that have bailed out below `stop`."""
        if not len(indices):
            self._advance(stop)
            return
        if self._lending:
            self._end_with(indices[:1])
            return
        account, kernel = self._account, self._bound.kernel
        is_common = (
            account.interpreted + len(indices)
            > _RARE_EFFECTS + (account.settled + stop) // _ITEMS_TO_AN_EFFECT
        )
        if kernel.could_log and is_common and len(indices) > 1:
            # The next step gets a kernel that logs them.
            self._settle(indices[:1], int(indices[0]) + 1)
            kernel.is_retired = self.is_cut_short = True
            return
        strays = self._batch.strays_among(indices)
        account.before_repairs()
        is_harmless = self._are_harmless(strays)
        account.after_repairs()
        if is_harmless:
            self._interpret(self._job.for_repairs(), indices, stop)
        elif kernel.retires_for(self._onward.selected(indices)):
            self._interpret_warily(indices[:1], int(indices[0]) + 1)
            self.is_cut_short = True
        else:
            self._interpret_warily(indices, stop)

    def _end_with(self, first: NDArray[np.intp]) -> None:
        """The kernel cannot know what the interpreter draws for that item."""
        self._advance(int(first[0]))
        if not self.is_cut_short:
            self._lending = None
            self._settle(first, int(first[0]) + 1)
            self._account.is_stale = self._account.has_lost_its_draws = self.is_cut_short = True

    def _are_harmless(self, strays: NDArray[np.intp]) -> bool:
        """Whether no item that has bailed out can have an effect."""
        if not self._bound.program.is_foreseen or self._batch.has_handed_back:
            return False
        if not len(strays) or self._job.is_thread_safe:
            return True
        if self._account.strays + len(strays) <= _FEW_STRAYS and not self._job.record.strays:
            return False
        from pymr._plan.strays import is_harmless, shapes_of

        shapes, known = shapes_of(self._onward.selected(strays)), self._harmless_shapes
        if shapes is None:
            return False
        known.update({shape: is_harmless(self._job, shape) for shape in shapes - known.keys()})
        return all(known[shape] for shape in shapes)

    def _interpret_warily(self, indices: NDArray[np.intp], stop: int) -> None:
        if not self.unforeseen:
            self._onward = detached(self._job, self._planner.source, self._onward)
            self._bound.remember()
        self.unforeseen += 1
        self._harmless_shapes.clear()
        outer, is_current = self._job.may_continue, self._bound.is_current
        may_continue = (lambda: outer() and is_current()) if outer else is_current
        job = self._job.for_repairs().as_long_as(may_continue)
        if not self._batch.has_changeable_items:
            self._interpret(job, indices, stop, may_continue)
            return
        from pymr._plan.footprint import Footprint

        for place, end in enumerate([*indices[1:].tolist(), stop]):
            footprint = Footprint.of_first_item(job.f, self._onward.after(int(indices[place])))
            self._interpret(job, indices[place : place + 1], end, may_continue, footprint)
            if (place + 1) % _WARY_REPAIRS == 0:
                self._judge(self._account.judge_speed)
            if self.is_cut_short:
                return

    def _interpret(
        self,
        job: Job,
        indices: NDArray[np.intp],
        stop: int,
        is_unspoiled: Callable[[], bool] | None = None,
        footprint: "Footprint | None" = None,
    ) -> None:
        account = self._account
        account.before_repairs()
        items = self._onward.selected(indices)
        # A mapper's repairs are filed one by one, which no kernel does.
        has_strays = bool(len(self._batch.strays_among(indices))) and not self._job.gathers
        repair = partial(self._repair, job, items, self._planner, self._bound.kernel, has_strays)
        repaired = (
            self._commits.repaired(job, items, indices, repair, self._planner.checkpoint)
            if self._commits
            else repair()
        )
        done, failures = repaired.done, repaired.failures
        skipped = items.indices_of(failures.positions) if failures and job.policy.skips else None
        self._batch.patch(
            indices if skipped is None else np.delete(indices, skipped), repaired.results
        )
        self._failures.extend(failures)
        self._error = repaired.error
        account.interpreted += done - repaired.native
        account.failed += len(failures)
        account.is_spoiled = is_unspoiled is not None and not is_unspoiled()
        account.is_stale = footprint is not None and not footprint.is_unchanged()
        account.strays += len(self._batch.strays_among(indices[:done]))
        account.after_repairs()
        has_changed = account.is_spoiled or account.is_stale
        self.is_cut_short = has_changed or self._error is not None or done < len(indices)
        if has_changed and done and self._error is None:
            self._advance(int(indices[done - 1]) + 1)
        else:
            self._advance(int(indices[done]) if done < len(indices) else stop)
        if self._error is None and not account.is_spoiled:
            self._judge(account.judge_bailing)
            if self._bound.program.keeps_a_journal:
                # Each item that bails out costs a round.
                self._judge(account.judge_speed)

    def _judge(self, verdict: Callable[[int, Chunk], None]) -> None:
        account = self._account
        verdict(account.settled + self._finished - self._settled, self._onward.after(self._settled))
        self.is_cut_short |= account.is_dropped
