"""A worker of `auto`. A chunk is a transaction: it gives the loop's outcome, or is handed back."""

import errno
import os
import pickle
import sys
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

from pymr._base.modules import loaded
from pymr._engines import procfs, transcript, transport
from pymr._engines.base import Reply, Task
from pymr._engines.fork import fidelity
from pymr._engines.fork.channel import Channel
from pymr._engines.fork.conduct import Conduct, Recalled, Terms
from pymr._engines.fork.messages import Answer, Board, Receipt
from pymr._engines.fork.spool import Spool
from pymr._engines.fork.worker import ForkedWorker
from pymr._guard import (
    caches,
    effects,
    hidden,
    obstacles,
    origins,
    reseeding,
    traces,
    unaudited,
    watch,
)
from pymr._guard.descriptors import Decoys
from pymr._guard.obstacles import Obstacle
from pymr._guard.paths import Ledger
from pymr._guard.reach import Reach
from pymr._guard.watch import State
from pymr._io.chunks import Chunk
from pymr._jobs.failures import Failures
from pymr._native import cores

# From using a decoy as a file, or reading into an array that is behind a barrier.
_FORKS_ERRORS = (errno.EFAULT, errno.ESPIPE, errno.EMSGSIZE, errno.EBADF, errno.ENXIO)
_CHEAP_TO_REPEAT = 1.0
# An item that has swallowed this many refusals will not end by itself.
_MOST_REFUSALS = 20
# Checking that caches repeat themselves takes at most this share of the time.
_CHECKING_SHARE = 0.02


class Probe(NamedTuple):
    """Items that ran in the caller, for the first worker to compute again."""

    chunk: Chunk
    digests: hidden.Digests
    had_threads: bool


class Clearance(NamedTuple):
    """What a safety check passes on to the workers."""

    state: State
    terms: Terms
    probe: Probe | None
    # Whether a worker can afford to call a cached function a second time.
    checks_caches: bool
    # Whether a worker must make its own.
    lacks_a_probe: bool = False
    # Whether no item has run in the caller, to show that BLAS gives its bits on fewer threads.
    is_untried: bool = False


class Speculator(ForkedWorker):
    def __init__(
        self,
        task: Task,
        share: int,
        clearance: Clearance,
        board: Board,
        ledger: Ledger,
    ) -> None:
        super().__init__(task, share, clearance.state.own, board)
        self._state, self._terms, self.probe = clearance.state, clearance.terms, clearance.probe
        self._checks_caches, self.lacks_a_probe = clearance.checks_caches, clearance.lacks_a_probe
        if clearance.is_untried:
            self._library_threads = sys.maxsize
        self._may_crowd = clearance.is_untried and share < cores.usable()
        self._ledger = ledger
        self._next_cache_check = 0.0
        self.tables = self._state.tables
        # Set by the caller before each fork.
        self.spool: Spool
        self.may_be_stale = False

    def serve(self, channel: Channel, kept: list[int]) -> None:
        self._channel = channel
        with effects.listening(self._on_effect, None, self._terms.expects_effects):
            super().serve(channel, kept)

    def _set_up(self, kept: list[int]) -> None:
        self._ledger.reopen()
        kept += [self._ledger.descriptor, *self.spool.files.values()]
        self._decoys = Decoys(kept, lambda: self._on_effect(effects.Effect(effects.Act.PROMPT)))
        self.spool.redirect()
        transcript.interleave(self.spool.take)
        self._conduct = Conduct(self._terms, self._board, self._ledger, self.spool, self._decoys)
        if self.may_be_stale:
            self._state.refresh()
        elif loaded("numba"):
            # It reseeds itself in a fork.
            self._state.settings.refresh()
        unaudited.start_hearing(of_files=self._terms.expects_effects)
        if self._terms.expects_effects:
            unaudited.forgive_racing_folders(
                lambda path: self._conduct.refuse(obstacles.sharing(path))
            )
        self._may_start_item = self._conduct.may_start_item
        self._growth = caches.Growth(self._state.caches)
        own = self._state.own
        own.put_barriers_on(own.large + self._state.library.large)

    def _on_effect(self, effect: effects.Effect) -> None:
        if not self._is_in_a_chunk:
            return
        if self._conduct.refusals > _MOST_REFUSALS:
            assert self._conduct.refusal
            answer = _handed_back(self._conduct.refusal, self._conduct.has_left_trace())
            self._channel.send(Receipt([], answer.left_trace), answer.pickled_reply)
            os._exit(0)
        self._conduct.on_effect(effect)

    def _on_interrupt(self, *_: object) -> None:
        if self._board.is_ending:
            super()._on_interrupt()
        elif self._is_in_a_chunk and self._is_to_stop():
            if self._conduct.has_left_trace():
                self._board.keep_going(self.seat)
            else:
                self._conduct.refuse(Obstacle("it waits for something that only the caller sees"))

    def _answer(self, chunk: Chunk, seconds: float, received: list[Any]) -> Answer:
        is_inherited = self.inherited is not None
        items = watch.of_any_items(chunk, defers_large=is_inherited)
        if items.resource:
            return _handed_back(Obstacle(items.resource), left_trace=False)
        if self._own.unwatched_generators and any(
            reseeding.may_draw_for_its_seed(self.task.job, each) for each in (self._own, items)
        ):
            return _handed_back(Obstacle("it may draw to make its seed"), left_trace=False)
        items.put_barriers_on(items.large)
        modules = len(sys.modules)
        self._conduct.start(chunk.position(0))
        reply = self._perform(chunk, seconds, items)
        reply = reply._replace(events=(*reply.events, *self.spool.take()))
        left_trace = self._conduct.has_left_trace()
        grown = self._growth.grown()
        setback = self._conduct.refusal or self._fault(items, left_trace, modules)
        if setback and self._has_written_shared_memory(items):
            left_trace = True
        if not (setback or left_trace):
            self._make_a_probe(chunk, reply)
            has_barriers = bool(items.large or self._state.own.large)
            setback = _suspect_error(reply, has_barriers) or self._rehearse(grown)
        self.spool.empty()
        if setback:
            return _handed_back(setback, left_trace)
        reply = reply._replace(
            setback=self._crowding() or self._conduct.contention(), left_trace=left_trace
        )
        return Answer(
            self._dump(reply, chunk, self._tables_for(items, received), grown), left_trace
        )

    def _crowding(self) -> Obstacle | None:
        has_threads = self._may_crowd and self._is_limited and procfs.native_thread_seconds()
        return obstacles.NEEDS_EVERY_CORE if has_threads else None

    def _journal_pickler(self, file: Any, items: Reach) -> Any:
        """Here, what both sides have stays as it was."""
        return transport.pickler(file, self._tables_for(items, []))

    def _fault(self, items: Reach, left_trace: bool, modules: int) -> Obstacle | None:
        """Why the chunk's outcome is not the loop's."""
        state = self._state
        imported = list(sys.modules)[modules:] if len(sys.modules) > modules else []
        if self._decoys.was_used:
            return Obstacle("it uses a connection or a file that the caller has open")
        if self._decoys.was_input_read and not self._conduct.has_launched:
            return obstacles.STANDARD_INPUT
        if traces.leaves_a_thread(self._conduct.threads):
            return obstacles.LINGERING_THREAD
        changed = items.changed() or state.changed()
        is_strict = not (left_trace or self._terms.expects_effects)
        if changed and not is_strict:
            changed = items.changed() or state.changed_beyond_set_up(bool(imported))
            if not changed:
                state.refresh()
        if changed:
            return obstacles.change(changed)
        if is_strict and (path := self._decoys.file_read_from()):
            return Obstacle(f"it reads {path}, which the caller has open", spoils_later=True)
        own = list(filter(origins.is_own_source, imported))
        return Obstacle(f"it imports `{own[0]}`", spoils_later=True) if own and is_strict else None

    def _has_written_shared_memory(self, items: Reach) -> bool:
        return items.has_changed_shared_memory() or self._state.own.has_changed_shared_memory()

    def _make_a_probe(self, chunk: Chunk, reply: Reply) -> None:
        if self.lacks_a_probe and reply.done and reply.error is None and not reply.failures:
            self.lacks_a_probe = False
            if reply.seconds < _CHEAP_TO_REPEAT:
                self.probe = Probe(chunk.first(reply.done), hidden.digests(reply.results), False)

    def _rehearse(self, grown: list[Any]) -> Obstacle | None:
        """Checks that compute something a second time."""
        probe, self.probe = self.probe, None
        if probe and (reason := self._quietly(lambda: self._difference(probe))):
            return Obstacle(reason, spoils_later=True, is_final=True, is_lasting=probe.had_threads)
        started = perf_counter()
        if not self._checks_caches or started < self._next_cache_check:
            return None
        for cache in grown:
            if self._quietly(lambda: not caches.is_repeatable(cache)):  # noqa: B023
                reason = f"what `{cache.__name__}` has cached is more than a cache"
                return Obstacle(reason, spoils_later=True, is_final=True)
            self._next_cache_check = started + (perf_counter() - started) / _CHECKING_SHARE
        return None

    def _difference(self, probe: Probe) -> str | None:
        def run() -> object:
            self._is_in_a_chunk = True
            try:
                return self.task.job.as_long_as(self._may_start_item).interpret(probe.chunk).results
            finally:
                self._is_in_a_chunk = False

        self._is_in_a_chunk = False
        return hidden.difference(run, probe.digests, probe.had_threads)

    def _quietly(self, check: Callable[[], Any]) -> Any:
        """With no effect and no output. A check that cannot be made counts as passed."""
        self._is_in_a_chunk = self._conduct.is_rehearsal = True
        try:
            with transcript.recording():
                return check()
        except (Exception, Recalled, KeyboardInterrupt):
            return None
        finally:
            self._is_in_a_chunk = False
            self.spool.take()

    def _dump(
        self, reply: Reply, chunk: Chunk, tables: transport.Tables, grown: list[Any]
    ) -> bytes:
        unique = {id(each) for cache in grown for each in caches.one_of_a_kind(cache)}
        try:
            return fidelity.dumps(reply, tables, unique)
        except Exception as error:
            setback = obstacles.untravelled(error)
        if reply.left_trace:
            return transport.dump_reply(reply, chunk, tables, None, fidelity.Faithful)
        return pickle.dumps(Reply.handed_back(setback))


def _handed_back(setback: Obstacle, left_trace: bool) -> Answer:
    return Answer(transport.dumps(Reply.handed_back(setback, left_trace), ()), left_trace)


def _suspect_error(reply: Reply, has_barriers: bool) -> Obstacle | None:
    """One that the fork may have caused. A library reports a failed call in its own terms."""
    ending, others = Failures(), reply.failures or Failures()
    if reply.error is not None:
        ending.add(reply.done, reply.error)
    # The job goes on past the others, and repeating them all would leave workers nothing to do.
    doubted = ending.kinds | others.kinds if has_barriers else ending.kinds
    is_a_librarys = any(origins.of_module(name) is origins.Origin.INSTALLED for name, _ in doubted)
    is_the_forks = any(number in _FORKS_ERRORS for _, number in ending.kinds | others.kinds)
    if (is_a_librarys and reply.seconds < _CHEAP_TO_REPEAT) or is_the_forks:
        return Obstacle("an item failed in a worker, perhaps for being in one")
    return None
