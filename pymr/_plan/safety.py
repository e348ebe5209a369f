"""Watches a few items run in the caller, to learn on what terms the rest may run in workers."""

import functools
import gc
import math
import os
import sys
from time import perf_counter
from types import CodeType, FunctionType
from typing import Any

from pymr._base.interrupts import pass_on_if_signalled
from pymr._base.modules import loaded
from pymr._engines import libraries
from pymr._engines.fork.conduct import Terms
from pymr._engines.fork.guarded_worker import Clearance, Probe
from pymr._guard import caches, hidden, obstacles, origins, process, traces, watch
from pymr._guard.code import imports_by_name
from pymr._guard.effects import HARMLESS, Effect
from pymr._guard.obstacles import OTHER_ENGINES, Obstacle
from pymr._guard.paths import shared_path
from pymr._guard.reach import LibraryReach, Reach, code_identity
from pymr._guard.readings import is_shared_memory
from pymr._guard.snapshot import first_change
from pymr._guard.walk import TooSlowToWatch
from pymr._io.chunks import Chunk
from pymr._jobs.job import Job, Outcome
from pymr._plan import shipping
from pymr._plan.clock import REAL_CLOCK, Clock
from pymr._plan.observation import Observation

# Their thread pools hang in a forked child, and a small item may not wake them in the caller.
_FORK_UNSAFE = frozenset({"duckdb", "jax", "jaxlib", "polars", "tensorflow", "torch"})
# Writes wait their turn for this many items, where the job has four times as many.
_CAREFUL_ITEMS = 32
# On fewer threads BLAS may round otherwise, and a third of the results or so then show it.
_ITEMS_TO_SHOW_ROUNDING = 32
_LEAST_CHECK_SECONDS = 0.0005
_WORTH_TIMING_SECONDS = 0.002


class Known:
    """What outlives a safety check, for later calls of the same function."""

    def __init__(self, library: LibraryReach, codes: frozenset[int]) -> None:
        self.library = library
        # The user's code that this was learnt of. One wrapper may be put around many functions.
        self.codes = codes
        self.has_passed = False
        self.has_effects = False
        # Whether it has been through a whole job in workers, with no file shared.
        self.has_finished = False
        # The size of the arrays that it passed with. Larger ones may wake a library's threads.
        self.array_bytes = -1
        # What a probe has found with arrays of that size, and would be slow to find again.
        self.obstacle: Obstacle | None = None
        # What it costs to pass an item through a worker, as a share of that item's own `cost`.
        self.shipping = self.cost = 0.0


class SafetyCheck:
    """It takes one round or more. Then it has an `obstacle`, or is ready to give a `clearance`.

    With `is_dear`, one item is a large share of the job.
    """

    def __init__(self, job: Job, sample: Chunk, budget: float, is_dear: bool, clock: Clock) -> None:
        if job.record.known is None:
            job.record.known = Known(LibraryReach(), frozenset())
        self.known: Known = job.record.known
        self.has_effects = self.is_ready = False
        self.seconds = self.check_seconds = 0.0
        # How many items the next round must have, if that matters.
        self.items_wanted = 0
        self._job = job
        self._clock = clock
        self._budget = budget
        self._is_dear = is_dear
        self._rounds = 0
        self._began_at_the_first = self._has_strays = False
        self._paths: set[Effect] = set()
        self._queried: set[str] = set()
        self._probe: Probe | None = None
        self.write: str | None = None
        self.obstacle = _platform_obstacle() or self._inspect(sample)

    def _inspect(self, sample: Chunk) -> Obstacle | None:
        started, deadline = self._clock.wall(), perf_counter() + self._budget
        try:
            own = watch.of_function(self._job, deadline, defers_large=True, is_for_forks=True)
            self._items = watch.of_items(sample, deadline, defers_large=True)
        except TooSlowToWatch:
            return obstacles.TOO_SLOW_TO_WATCH
        except Exception as error:
            pass_on_if_signalled(error)
            return obstacles.uninspectable(error)
        self.seconds = self._clock.wall() - started
        codes = frozenset([*own.codes, *map(code_identity, own.entries)])
        if not self._rounds and codes != self.known.codes:
            self.known = self._job.record.known = Known(self.known.library, codes)
        self.has_effects |= self.known.has_effects
        own.packages |= self._items.packages
        if unsafe := _FORK_UNSAFE & own.packages:
            reason = f"it uses {min(unsafe)}, whose threads do not survive a fork"
            return Obstacle(reason, OTHER_ENGINES, is_final=True)
        self._watch(own, own.entries + self._items.entries, {})
        self.write = watch.visible_write(self._job, own, sample)
        if resource := self.state.resource or self._items.resource:
            return Obstacle(resource, is_final=True)
        self.check_seconds = _LEAST_CHECK_SECONDS
        if self.seconds > _WORTH_TIMING_SECONDS:
            started = self._clock.wall()
            own.changed()
            self.check_seconds += self._clock.wall() - started
        self._array_bytes = own.array_bytes + self._items.array_bytes // max(1, len(sample))
        if self.known.obstacle and self._array_bytes >= self.known.array_bytes:
            return self.known.obstacle
        is_familiar = self.known.has_passed and self._array_bytes <= self.known.array_bytes
        # An item without effects can be taken back, so the workers can find out for themselves.
        self.is_ready = is_familiar and (self._is_dear or not self.has_effects) and not self.write
        return None

    def _watch(self, own: Reach, entries: list[FunctionType | type], ran: dict[int, Any]) -> None:
        if watch.uses_libraries(own):
            # It imports a module, so it comes before the snapshot of the process.
            libraries.find()
        # Other threads may be using the library's snapshot, so that one is never changed.
        library = self.known.library
        codes = [pair for key, pair in ran.items() if key not in library.codes]
        if codes or library.lacks(entries) or library.changed():
            library = library.copy()
            library.catch_up()
            library.extend(entries, codes)
            # What it holds may be gone by the next call.
            self.known.library = LibraryReach() if library.resource else library
        self.state = watch.State(own, library)

    @property
    def is_routine(self) -> bool:
        """Whether it has done such a job before with no effect, and is cheap to check anywhere."""
        has_large = self.state.own.seconds_to_read_large > _LEAST_CHECK_SECONDS or self._items.large
        is_repeat = self.known.has_finished and not self._rounds
        return is_repeat and not (self.has_effects or has_large)

    def next_round(self, sample: Chunk) -> Observation:
        if self._rounds:
            self._items = watch.of_any_items(sample, defers_large=True)
        own = self.state.own
        seconds = 2 * (own.seconds_to_read_large + self._items.seconds_to_read_large)
        self._has_skipped_arrays = seconds > self._budget
        holders = () if self._has_skipped_arrays else (own, self._items)
        self._large = [holder.checksums_of_large() for holder in holders]
        self._growth = caches.Growth(own.caches)
        is_new = not self.known.has_passed and watch.may_run_unknown_code(own)
        return Observation(watch.uses_libraries(own), notes_code=is_new and not self._rounds)

    def judge(self, seen: Observation, outcome: Outcome, seconds: float) -> None:
        self._rounds += 1
        uses_unknown_code = watch.may_run_unknown_code(self.state.own)
        may_have_talked = uses_unknown_code and seen.may_have_used_a_server(seconds)
        self.has_effects |= seen.has_effects or seen.has_written
        if may_have_talked and not self.has_effects and watch.calls_c(self.state.own):
            # Only computing an item twice shows state inside C, and this one might not bear that.
            self.obstacle = Obstacle("it waits inside C code, for something that cannot be seen")
            return
        self.has_effects |= may_have_talked
        is_first_item = not outcome.chunk.position(0)
        self.obstacle = (
            self._change(seen, is_first_item)
            or self._conduct(seen, seconds, is_first_item)
            or self._try_shipping(outcome, seconds)
        )
        if self.obstacle:
            return
        has_news = self._take_in(seen, outcome.chunk)
        if self.obstacle:
            return
        # What has only now come to light has not been compared yet, nor one item's files with
        # another's. With effects, the workers would find out too late.
        has_paths = any(act not in HARMLESS for act, _ in seen.paths)
        is_unsure = self.has_effects and (has_news or (has_paths and not self.known.has_finished))
        needs_second = seen.has_unseen_writes or (is_unsure and not self._is_dear)
        self.is_ready = self._rounds > 1 or not (
            needs_second or seconds < shipping.NEGLIGIBLE_SECONDS
        )
        had_threads = bool(self.items_wanted) or seen.has_driven_threads(seconds)
        if had_threads and not self.has_effects and outcome.done < _ITEMS_TO_SHOW_ROUNDING:
            self.items_wanted, self.is_ready = _ITEMS_TO_SHOW_ROUNDING, False
        else:
            self._plan_probe(outcome, had_threads)

    def _change(self, seen: Observation, is_first_item: bool) -> Obstacle | None:
        own = self.state.own
        if changed := first_change(self._items, *self._large, own):
            is_set_up = is_first_item or (changed == own.changed() and not own.changed(True))
            is_final = self.has_effects and not is_set_up
            return obstacles.writing(self.write or f"it changes {changed}", is_final)
        if not seen.has_imported and (changed := self.state.changed()):
            return obstacles.change(changed)
        return None

    def _conduct(self, seen: Observation, seconds: float, is_first_item: bool) -> Obstacle | None:
        if seen.misconduct:
            return seen.misconduct
        if path := shared_path(self._paths, seen.paths):
            return obstacles.sharing(path, is_final=not self._began_at_the_first)
        self._began_at_the_first = is_first_item
        self._paths |= seen.paths
        self._queried |= seen.queried
        shares_memory = any(is_shared_memory(array) for _, array in self.state.own.large)
        if self.write and (self.has_effects or seen.paths or shares_memory):
            return obstacles.writing(self.write, is_final=True)
        if self._has_skipped_arrays and self.has_effects:
            return obstacles.TOO_SLOW_TO_WATCH
        cannot_probe = (self.has_effects or self._is_dear) and not self.known.has_finished
        if cannot_probe and seen.has_driven_threads(seconds):
            return Obstacle("it drives threads that a fork would lose", OTHER_ENGINES)
        return None

    def _take_in(self, seen: Observation, sample: Chunk) -> bool:
        """Watch what the round has brought within reach. Says whether there was anything."""
        before = sum(map(len, self.state.tables))
        if self._growth.grown() or seen.has_imported:
            self.obstacle = self._inspect(sample)
            if self.obstacle:
                return False
        own, installed = self.state.own, {}
        for key, (code, namespace) in seen.code.items():
            origin = origins.of_file(code.co_filename)
            if origin is origins.Origin.INSTALLED:
                installed[key] = code, namespace
                own.packages.add(origins.package_of(namespace.get("__name__")))
            elif (
                origin is origins.Origin.OWN and key not in own.codes and code.co_name != "<module>"
            ):
                self._add_stray(code, namespace)
        self._watch(own, own.entries, installed)
        if resource := self.state.resource:
            self.obstacle = Obstacle(resource, is_final=True)
        return sum(map(len, self.state.tables)) > before

    def _add_stray(self, code: CodeType, namespace: dict[str, Any]) -> None:
        """The user's code, reached in a way that the walk could not follow."""
        own = self.state.own
        own.add_own_code(code, namespace)
        holders = gc.get_referrers(code) if code.co_freevars else ()
        own.add("f", tuple(each for each in holders if type(each) is FunctionType))
        self._has_strays |= (
            origins.of_file(namespace.get("__file__") or "<frozen") is origins.Origin.OWN
        )

    def _try_shipping(self, outcome: Outcome, computing: float) -> Obstacle | None:
        try:
            seconds = shipping.seconds_for(outcome, self.state.tables)
        except Exception as error:
            pass_on_if_signalled(error)
            return obstacles.untravelled(error)._replace(is_final=True)
        if computing > shipping.NEGLIGIBLE_SECONDS:
            self.known.shipping, self.known.cost = seconds / computing, computing / outcome.done
        return None

    def _plan_probe(self, outcome: Outcome, had_threads: bool) -> None:
        own = self.state.own
        is_suspect = watch.may_run_unknown_code(own) and (watch.calls_c(own) or not self._is_dear)
        if (had_threads or is_suspect) and not self.has_effects:
            items = outcome.chunk.first(outcome.done)
            self._probe = Probe(items, hidden.digests(outcome.results), had_threads)

    def clearance(self, position: int, items: int) -> Clearance:
        known, own = self.known, self.state.own
        # What these reach can differ from call to call, with nothing to show it beforehand.
        known.has_passed = not (
            self._has_strays or imports_by_name(own.names) or watch.calls_c(own)
        )
        known.has_effects = self.has_effects
        known.array_bytes = max(known.array_bytes, self._array_bytes)
        for path in self._queried:
            own.watch(f"the database {path}", functools.partial(traces.signature, path))
        is_careful = not known.has_finished and any(a not in HARMLESS for a, _ in self._paths)
        terms = Terms(
            expects_effects=self.has_effects,
            may_wait_unseen=watch.may_run_unknown_code(own),
            paths=frozenset(self._paths),
            queried=frozenset(self._queried),
            careful_until=is_careful * (position + min(_CAREFUL_ITEMS, items // 4)),
        )
        return Clearance(self.state, terms, self._probe, checks_caches=not self._is_dear)

    def untried_clearance(self, position: int, items: int, can_be_tried: bool) -> Clearance:
        """Where no item has run in the caller.

        Effects are allowed at once, unless a change of state is likely, which could not then be
        undone: the code shows a write, or it holds an object, as a session that takes cookies.
        """
        own = self.state.own
        can_be_tried &= not watch.may_ignore_signals(own)
        is_doubtful = self.write or (can_be_tried and own.has_instances)
        may_run_unknown_code = watch.may_run_unknown_code(own)
        terms = Terms(
            expects_effects=not is_doubtful,
            may_wait_unseen=may_run_unknown_code,
            careful_until=position + min(_CAREFUL_ITEMS, items // 4),
        )
        return Clearance(self.state, terms, None, True, may_run_unknown_code, is_untried=True)


def obstacle_in_sight(job: Job, sample: Chunk) -> Obstacle | None:
    """What would keep the job in the caller, as far as that shows without running it."""
    check = SafetyCheck(job, sample, math.inf, is_dear=False, clock=REAL_CLOCK)
    return check.obstacle or (obstacles.writing(check.write) if check.write else None)


def _platform_obstacle() -> Obstacle | None:
    if sys.platform != "linux":
        return Obstacle("fork is unsafe on this system", OTHER_ENGINES, is_final=True)
    if not os.path.isdir("/proc/self/fd"):
        return Obstacle("workers cannot be checked without /proc", OTHER_ENGINES, is_final=True)
    if (processes := loaded("multiprocessing")) and processes.current_process().daemon:
        return Obstacle("it is in a daemon process, as a pool's workers are", is_final=True)
    if process.is_being_traced():
        reason = "a debugger, profiler or tracer would not see into workers"
        return Obstacle(reason, 'Pass engine="fork" to use them regardless')
    return None
