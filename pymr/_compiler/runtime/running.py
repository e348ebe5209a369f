"""Runs a kernel over a chunk, and changes its form on the way when another proves quicker."""

import math
import weakref
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from time import perf_counter
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pymr._compiler.ir import context
from pymr._compiler.ir.context import Signature
from pymr._compiler.runtime import aliases, inputs
from pymr._compiler.runtime.copying import Bindings, copy_items
from pymr._compiler.runtime.destinations import Destinations
from pymr._compiler.runtime.forms import Form, Spans
from pymr._compiler.runtime.lending import Lending
from pymr._compiler.runtime.rounds import Needed, Rounds
from pymr._compiler.runtime.tuning import Tuner
from pymr._compiler.symbolic.layouts import KEPT
from pymr._compiler.symbolic.program import Program
from pymr._io.chunks import Chunk
from pymr._native import _lists, objects, pool
from pymr._native.delayed import DelayedStores
from pymr._native.log import Log

_ALONE = pool.Threads(1)
# A loop-free kernel finishes this many items before a worker could wake.
_TOO_FEW_TO_SHARE = 4096
_UNITS_PER_THREAD = 64
_LARGEST_UNIT = 4096
# Where lanes have not finished the first pending item for this long, it is tried on its own.
_STALL_SECONDS = 0.1
_FAILING_SHARE = 0.1

# glibc keeps freed memory up to twice the largest block that it has unmapped. Without this one,
# which is never touched, each call would fault its buffers in afresh, at half a short item's cost.
np.empty(16 << 20, np.uint8)


class Runnable(Protocol):
    """What a run needs of a kernel."""

    program: Program
    signature: Signature

    @property
    def tuner(self) -> Tuner: ...

    @property
    def is_quick(self) -> bool: ...


class Run:
    def __init__(self, kernel: Runnable, chunk: Chunk, bindings: Bindings) -> None:
        self._kernel = kernel
        self._chunk = chunk
        self._bindings = bindings
        self.tags = np.zeros(len(chunk), np.uint8)
        self.values = np.empty(len(chunk) * kernel.program.result_size, np.uint8)
        self._inputs: list[Any] = []
        places, has_effects = kernel.program.log_constants, kernel.program.has_effects
        self.log = Log(len(chunk), bindings.constants, places, has_effects) if places else None
        log = self.log.address if self.log else 0
        words = [pool.address(self.tags), pool.address(self.values), 0, 0, log, 0, 0]
        copied = kernel.program.copied_inputs
        self._arena = arena = copied and _lists.Arena(bindings.constants, bindings.arena)
        for index, source in enumerate(kernel.signature.inputs):
            if index in copied:
                column, start = inputs.items_of(source, chunk)
                self._inputs += copy_items(arena, copied[index], column, start, self.tags)
                words += pool.address(self._inputs[-2]), 0
            else:
                words += inputs.load(source, chunk, self.tags, self._inputs)
        if bindings.appended and aliases.in_items(
            bindings.appended, kernel.signature, chunk, arena
        ):
            self.tags.fill(context.BAILED)
        self.lending = None
        if kernel.program.borrows_generators:
            self.lending = Lending(kernel.program, bindings, arena, chunk)
            words[context.LOANS_WORD] = self.lending.address
        self.context = pool.words(words + bindings.words)
        self.delayed_stores: DelayedStores | None = None
        self._rounds: Rounds | None = None
        if bindings.destinations:
            self._prepare_to_store(bindings.destinations)
        has_gaps = any(source.has_gaps for source in kernel.signature.inputs)
        # Which items the kernel does not take, if there are any.
        self.strays: NDArray[np.bool_] | None = None
        if has_gaps and pool.find_tag(self.context, context.BAILED, 0, len(chunk)) < len(chunk):
            self.strays = self.tags == context.BAILED
            self.context[context.SEEN_WORD] = context.tag_bit(context.BAILED)
        if self.log or KEPT in kernel.program.layouts:
            weakref.finalize(self, objects.free_kept, self.context, context.KEPT_WORD)
        self._finished = 0
        self._moved_at, self._patience = 0.0, _STALL_SECONDS
        self._redone = 0
        self._onward = chunk
        self._is_alone = True

    def _prepare_to_store(self, destinations: Destinations) -> None:
        program, pace = self._kernel.program, destinations.pace
        refusal, is_in_order = destinations.terms(self._kernel.signature, self._chunk, self._arena)
        if refusal or (is_in_order and program.delayed_stores):
            # Only an item that is copied can show this so late, and the kernel skips any of those.
            self.tags.fill(context.BAILED)
        if dtypes := program.delayed_stores:
            self.delayed_stores = DelayedStores(self.values, program.result_size, dtypes)
        else:
            pace.is_in_order |= is_in_order
            self._rounds = Rounds(self.tags, self.context, self.log, self.lending, pace)

    def run(
        self, threads: pool.Threads, poll: Callable[[], bool], onward: Chunk, needed: Needed
    ) -> bool:
        """False if `poll` stopped it. `onward` has its items, and those of the batches to come.

        A log that fills up leaves some items pending.
        """
        tuner, count = self._kernel.tuner, len(self.tags)
        self._onward = onward
        if count < _TOO_FEW_TO_SHARE and self._kernel.is_quick:
            threads = _ALONE
        self._is_alone = threads.count == 1
        if self.log:
            self.log.share_among(threads.count)
        tuner.start(self, is_a_new_job=self._chunk.position(0) == 0)
        is_stopped = False
        started = checked = self._moved_at = perf_counter()

        def account() -> None:
            nonlocal checked, started
            now = perf_counter()
            tuner.has_run(now - checked)
            per_item = (now - started) / max(1, self._finished)
            left = per_item * (len(onward) - self._finished) if self._finished else 0.0
            tuner.reconsider(self, self._finished, per_item * threads.count, left)
            checked = perf_counter()
            started += checked - now

        def watch() -> bool:
            nonlocal is_stopped
            is_stopped = poll()
            if not is_stopped:
                self._follow(form, tuner.scalar)
                account()
            return is_stopped or tuner.form is not form

        def launch(form: Form) -> bool:
            if self._rounds:
                return self._rounds.run(partial(self._launch, form), threads, watch, needed)
            return self._launch(form, range(self._finished, count), threads, watch)

        while not launch(form := tuner.form):
            if is_stopped:
                return False
        self._finished = self.first_pending(self._finished) if self.lending else count
        if self._redone > _FAILING_SHARE * count + _LARGEST_UNIT:
            tuner.has_failed_often(self)
        account()
        return True

    def try_out(self, deadline: float) -> bool:
        """On one thread, and with no bearing on the choice of form. False if time ran out."""
        items, scalar = range(len(self.tags)), self._kernel.tuner.scalar
        with self._rounds.undoing(1) if self._rounds else nullcontext():
            self._launch(scalar, items, _ALONE, lambda: perf_counter() > deadline)
        return pool.find_tag(self.context, context.PENDING, 0, len(items)) == len(items)

    def give_back_draws(self, stop: int) -> None:
        """Leave Python's generators as the items before `stop`, which are finished, have."""
        lending = self.lending
        assert lending
        if lending.can_settle(stop):
            lending.settle(lending.settled, stop)
        else:
            # The kernel has drawn beyond them, as when one ends a search.
            again = Run(
                self._kernel, self._chunk.first(stop).after(lending.settled), self._bindings
            )
            again.try_out(math.inf)
            again.give_back_draws(len(again.tags))
        lending.has_settled(stop)

    def first_pending(self, start: int) -> int:
        """The lowest index, from `start`, that the kernel has not finished."""
        stop = self._rounds.kept if self._rounds else len(self.tags)
        return pool.find_tag(self.context, context.PENDING, start, stop)

    def input_spans(self) -> Spans:
        sources = enumerate(self._kernel.signature.inputs)
        spans = {number: inputs.span(source, self._onward) for number, source in sources}
        return {number: span for number, span in spans.items() if span}

    def time(self, form: Form, blocks: list[range], limit: float) -> float:
        """On one thread, into buffers of its own. It gives up some time after `limit`."""
        parts = (self._chunk.after(block.start).first(len(block)) for block in blocks)
        runs = [Run(self._kernel, part, self._bindings) for part in parts]
        for run in runs:
            run.values.fill(0)
        started = perf_counter()
        for run in runs:
            whole = pool.Threads(1, len(run.tags))
            run._launch(form, range(len(run.tags)), whole, lambda: perf_counter() - started > limit)
        return perf_counter() - started

    def _launch(
        self, form: Form, items: range, threads: pool.Threads, poll: Callable[[], bool]
    ) -> bool:
        unit = 1
        if form.lanes > 1:
            fair = min(len(items) // (_UNITS_PER_THREAD * threads.count), _LARGEST_UNIT)
            unit = max(1, fair // form.lanes) * form.lanes
        scalar = self._kernel.tuner.scalar.entry
        if self.lending:
            self.lending.will_launch(self._is_alone)
        is_done, redone = threads.run_kernel(form.entry, scalar, self.context, items, unit, poll)
        self._redone += redone
        return is_done

    def _follow(self, form: Form, scalar: Form) -> None:
        """Keep the first pending item moving, even where a neighbouring lane never ends."""
        finished, now = self.first_pending(self._finished), perf_counter()
        if finished > self._finished:
            self._finished, self._moved_at, self._patience = finished, now, _STALL_SECONDS
        elif form.lanes > 1 and now - self._moved_at > self._patience:
            deadline = now + self._patience / 10
            stop = min(finished + form.lanes, len(self.tags))
            self._launch(scalar, range(finished, stop), _ALONE, lambda: perf_counter() > deadline)
            self._patience *= 2
