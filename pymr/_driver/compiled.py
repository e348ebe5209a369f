"""One step of a kernel: its items in batches, so that their copies stay small.

While the pool computes a long batch, the caller boxes its first results and copies in the next.
Results that are dear to box wait for the next batch, however short that is.
"""

from typing import TYPE_CHECKING

from pymr._driver.progress import Report
from pymr._driver.repairs import Repair, Repairs
from pymr._io.chunks import Chunk
from pymr._jobs import alarm
from pymr._jobs.job import Outcome
from pymr._native.log import BYTES_FOR_A_THREAD
from pymr._native.pool import Threads
from pymr._plan.planner import Planner
from pymr._plan.stalls import Stalls
from pymr._plan.step import RunKernel

if TYPE_CHECKING:
    from pymr._compiler.runtime.batch import Batch

# Sizes, as the seconds that a batch takes to copy in and to box. The first fits in cache.
_SMALL_BATCH, _LARGE_BATCH = 0.003, 0.015
# Threads wait for each other at the end of a batch, so each has at least this many items.
_FEWEST_FOR_A_THREAD = 64
# Computing that takes this many times as long as the boundary is worth overlapping with it.
_WORTH_OVERLAPPING = 2.5
_MEASURED_ITEMS = 64
# Boxing a number takes about this long.
_LEAST_BOUNDARY = 10e-9
_LOGGED_FOR_AN_ITEM = 16
# An item that seeds a shared generator leaves 5 KB with its batch.
_SEEDINGS_FOR_A_THREAD = 512
# Where results are used as they come, a batch is sized to give this much in arrays. The first
# items may give smaller ones than the rest, so it grows by steps.
_ARRAY_BYTES_FOR_A_THREAD, _ARRAY_GROWTH = 16 << 20, 8


class CompiledStep:
    def __init__(self, planner: Planner, step: RunKernel, repair: Repair, report: Report) -> None:
        self._planner = planner
        self._now = planner.clock.wall
        self._step = step
        self._report = report
        self._bound, self._account = step.bound, step.account
        self._repairs = Repairs(planner, step, repair, report)
        job = planner.job
        self._boxes = job.wants_objects and not job.selects
        self._size = 0
        self._next: Batch | None = None
        self._boundary = 0.0
        # For an item. Where they overlap a batch, they are those of its neighbours.
        self._loading = self._boxing = 0.0
        self._unboxed: tuple[Outcome, list[Outcome]] | None = None

    def outcomes(self, chunk: Chunk, in_batches: bool) -> list[Outcome]:
        started = self._now()
        if self._step.items < len(chunk):
            chunk = chunk.first(self._step.items)
        try:
            if not in_batches:
                chunk = chunk.first(self._fitting_in_memory(self._fitting_arrays(len(chunk))))
            self._size = self._first_size(chunk) if in_batches else len(chunk)
            stalls = self._planner.stalls
            finished = self._run_in_time(chunk, stalls) if stalls else self._run(chunk)
        finally:
            self._account.close()
            self._bound.release()
        self._planner.after_a_kernel(self._step, self._now() - started)
        return finished

    def _run_in_time(self, chunk: Chunk, stalls: Stalls) -> list[Outcome]:
        if not stalls.has_a_suspect and len(chunk) > 1:
            finished = self._run(chunk)
            stalls.has_a_suspect = self._repairs.has_stalled
            if finished[0].done or not stalls.has_a_suspect:
                return finished
        job, item = self._planner.job, chunk.first(1)
        with stalls.timing_one_item():
            for _ in range(1 + job.policy.retries):
                finished = self._run(item)
                if not self._repairs.has_stalled:
                    return finished
        self._report(1)
        return [job.replay(item, [(None, alarm.overran(stalls.timeout))])]

    def _run(self, rest: Chunk) -> list[Outcome]:
        self._next = None
        finished: list[Outcome] = []
        while True:
            started, self._boundary = self._now(), 0.0
            batch, self._next = self._next or self._loaded(rest), None
            if self._planner.stalls:
                self._planner.stalls.start()
            count, interpreted = len(batch), self._repairs.unforeseen
            outcome, rest = self._repairs.run(batch, rest, self._while_computing)
            if batch.log:
                self._account.standing.logged_bytes = batch.log.size / max(1, outcome.done)
            if self._bound.program.gives_arrays:
                self._note_arrays(batch.kept_bytes / max(1, outcome.done), count)
            if self._repairs.unforeseen != interpreted:
                self._next = None
            self._keep(outcome, finished)
            self._account.judge_speed(self._account.settled, rest)
            is_over = outcome.done < count or outcome.error is not None or not len(rest)
            if is_over or self._repairs.is_cut_short or self._account.is_dropped:
                self._box_the_last()
                return finished
            self._resize(count, self._now() - started)

    def _loaded(self, rest: Chunk) -> "Batch":
        started = self._now()
        size = self._fitting_in_memory(self._size)
        # A short remnant would leave threads idle.
        batch = self._bound.batch(rest if len(rest) < 1.5 * size else rest.first(size))
        self._boundary += (seconds := self._now() - started)
        self._loading = seconds / max(1, len(batch))
        return batch

    def _fitting_in_memory(self, count: int) -> int:
        if self._bound.keeps_seeded_states and not self._account.keeps_order:
            count = min(count, _SEEDINGS_FOR_A_THREAD * self._repairs.threads.count)
        program = self._bound.program
        if program.log_constants is None and not program.delayed_stores:
            return count
        threads, logged = self._repairs.threads.count, self._account.standing.logged_bytes
        logged = program.result_size if program.delayed_stores else logged
        fitting = max(threads, int(threads * BYTES_FOR_A_THREAD / (logged + _LOGGED_FOR_AN_ITEM)))
        return count if count < 1.5 * fitting else fitting

    def _fitting_arrays(self, count: int) -> int:
        if not (self._bound.program.gives_arrays and self._planner.is_lazy):
            return count
        return min(count, max(self._planner.arrays_at_once, self._repairs.threads.count))

    def _note_arrays(self, bytes_each: float, count: int) -> None:
        fitting = self._repairs.threads.count * _ARRAY_BYTES_FOR_A_THREAD / (bytes_each + 1)
        most = max(_ARRAY_GROWTH * count, self._planner.arrays_at_once)
        self._planner.arrays_at_once = int(min(fitting, most))

    def _while_computing(self, batch: "Batch", settled: int, onward: Chunk) -> None:
        if self._repairs.threads.count == 1:
            return
        self._box_the_last()
        may_load = not (self._next or self._repairs.unforeseen or batch.lending)
        if may_load and len(onward) > len(batch):
            self._next = self._loaded(onward.after(len(batch)))
        if self._boxes:
            started = self._now()
            batch.box_up_to(settled)
            self._boundary += self._now() - started

    def _keep(self, outcome: Outcome, finished: list[Outcome]) -> None:
        if not self._boxes:
            finished.append(outcome)
            return
        self._box_the_last()
        self._unboxed = outcome, finished
        if not self._repairs.threads.polls_at_once:
            self._box_the_last()

    def _box_the_last(self) -> None:
        if self._unboxed is None:
            return
        (outcome, finished), self._unboxed = self._unboxed, None
        started, count = self._now(), max(1, outcome.done)
        if finished:
            whole = finished[0]
            outcome.results.box_onto(whole.results)
            whole.done += outcome.done
            whole.native += outcome.native
            whole.failures.extend(outcome.failures)
            whole.error = outcome.error
            start, stop = whole.chunk.start, outcome.chunk.stop
            whole.chunk = Chunk(outcome.chunk.columns, start, stop, outcome.chunk.positions)
        else:
            outcome.results = outcome.results.tolist()
            finished.append(outcome)
        self._boundary += (seconds := self._now() - started)
        self._boxing = seconds / count

    def _first_size(self, chunk: Chunk) -> int:
        count = len(chunk)
        if count <= _FEWEST_FOR_A_THREAD * self._repairs.threads.count:
            return count
        # A buffer of numbers is smaller than their list, and joining lists has a cost.
        layouts = self._bound.program.layouts
        is_bulky = self._boxes and any(layout.stored is None or layout.width for layout in layouts)
        if is_bulky or self._bound.program.copied_inputs:
            threads = self._repairs.threads
            self._repairs.threads = Threads(threads.count, threads.chunk, threads.count > 1)
        if not (is_bulky or any(isinstance(c, list | tuple) for c in chunk.columns)):
            return count
        standing = self._account.standing
        if standing.boundary_seconds is None:
            started = self._now()
            self._bound.batch(chunk.first(_MEASURED_ITEMS))
            standing.boundary_seconds = (self._now() - started) / _MEASURED_ITEMS
        return self._best_size()

    def _resize(self, count: int, seconds: float) -> None:
        standing = self._account.standing
        if self._repairs.threads.polls_at_once:
            if self._unboxed and not self._boxing:
                self._box_the_last()
            standing.boundary_seconds = self._loading + self._boxing
        else:
            standing.boundary_seconds = self._boundary / count
        standing.computes_long = seconds - self._boundary > _WORTH_OVERLAPPING * self._boundary
        self._size = self._best_size()

    def _best_size(self) -> int:
        standing = self._account.standing
        boundary = max(standing.boundary_seconds or 0.0, _LEAST_BOUNDARY)
        # Bare numbers gain less from the cache than more batches cost.
        is_large = standing.computes_long or (boundary == _LEAST_BOUNDARY and not self._boxes)
        seconds = _LARGE_BATCH if is_large else _SMALL_BATCH
        return max(_FEWEST_FOR_A_THREAD * self._repairs.threads.count, int(seconds / boundary))
