"""Watches a few items run in the caller, to learn whether the rest may run in forked workers."""

import sys
from time import perf_counter

from pymr._engines import procfs
from pymr._guard import watch
from pymr._guard.snapshot import Snapshot, TooDearError
from pymr._job import Job, Outcome
from pymr._modules import loaded
from pymr._sources.chunks import Chunk

# Their thread pools hang in a forked child, and a small item may not wake them in the caller.
_FORK_UNSAFE = frozenset({"duckdb", "jax", "jaxlib", "polars", "tensorflow", "torch"})
# The share of an audition's time that other native threads may use without being suspected.
_BACKGROUND_SHARE = 0.02

_KEEP_IT_PURE = (
    'Return values in place of changing them, or pass engine="threads" if it is thread-safe'
)
_SEED_IT = "Pass seed= to give each item its own stream"
_OTHER_ENGINES = 'Pass engine="processes" or engine="threads"'


class Audition:
    """`obstacle` says why the job must stay, and `is_final` whether that could not change."""

    def __init__(self, job: Job, sample: Chunk, deadline: float) -> None:
        self.obstacle = _platform_obstacle()
        self.is_final = True
        self.state = self._items = Snapshot()
        # Seconds for each item to check it and to carry its result back.
        self.shipping = 0.0
        self._job = job
        self._sample = sample
        self._had_numpy_random = "numpy.random" in sys.modules
        if self.obstacle is None:
            try:
                self.obstacle = self._inspect(job, deadline)
            except TooDearError:
                self.is_final = False
                self.obstacle = (
                    "checking what it reaches for side effects would take longer than workers "
                    'could save. Pass engine="fork" if it changes nothing'
                )
            except Exception as error:
                self.obstacle = f"it holds something that cannot be inspected ({error!r})"
        self._threads = self._native_thread_seconds()

    def _native_thread_seconds(self) -> dict[int, float]:
        # BLAS threads spin for a while after any use, which must not count against plain Python.
        may_use_them = self.state.reaches_libraries or self._items.reaches_libraries
        return procfs.native_thread_seconds() if may_use_them and not self.obstacle else {}

    def _inspect(self, job: Job, deadline: float) -> str | None:
        self.state = watch.of_function(job, deadline)
        self._items = watch.of_items(self._sample, deadline)
        if unsafe := _FORK_UNSAFE & (self.state.packages | self._items.packages):
            return f"it uses {min(unsafe)}, whose threads do not survive a fork. {_OTHER_ENGINES}"
        found = watch.hazard(job, self.state, self._sample) or self._items.resource
        return found and _with_way_out(found)

    def judge(self, outcome: Outcome, seconds: float) -> None:
        threads = self._native_thread_seconds()
        background = sum(used - self._threads.get(thread, 0.0) for thread, used in threads.items())
        if change := self._items.changed() or self.state.changed():
            self.obstacle = _with_way_out(f"it changes {change}")
        elif background > _BACKGROUND_SHARE * seconds:
            self.is_final = False
            self.obstacle = f"it drives threads that a fork would lose. {_OTHER_ENGINES}"
        elif ("numpy.random" in sys.modules) != self._had_numpy_random:
            self.is_final = False
            self.obstacle = _with_way_out("it may draw random numbers")
        elif self.state.has_empty_cache and not watch.of_function(self._job).has_empty_cache:
            self.is_final = False
            self.obstacle = "it is still filling its caches"
        else:
            self._try_shipping(outcome)

    def _try_shipping(self, outcome: Outcome) -> None:
        from pymr._engines import transport

        shared = self.state.objects | self._items.objects
        started = perf_counter()
        try:
            transport.loads(transport.dumps(outcome.results, shared), shared.__getitem__)
        except Exception as error:
            self.obstacle = f'its results cannot be pickled ({error}). Pass engine="threads"'
        # A combined result grows far more slowly than its chunk, so a small sample says nothing.
        seconds = perf_counter() - started if isinstance(outcome.results, list) else 0.0
        self.shipping = seconds / max(1, outcome.done) + 2 * self._items.seconds / len(self._sample)


def _with_way_out(obstacle: str) -> str:
    return f"{obstacle}. {_SEED_IT if 'random' in obstacle else _KEEP_IT_PURE}"


def _platform_obstacle() -> str | None:
    processes = loaded("multiprocessing")
    if processes and processes.current_process().daemon:
        return f"a daemon process cannot fork workers. {_OTHER_ENGINES}"
    return None if sys.platform == "linux" else f"fork is unsafe on this system. {_OTHER_ENGINES}"
