"""Which workers take a job that leaves the caller, and how large their chunks are."""

import math
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pymr._io.source import Source
from pymr._jobs.options import Options
from pymr._native import cores
from pymr._native.cores import worker_share

if TYPE_CHECKING:
    from pymr._engines.base import Engine, Task
    from pymr._engines.fork.guarded_worker import Clearance

# A chunk that takes this many times as long as it should is cut short.
_OVERRUN = 5
_DISTANT_SECONDS = 0.5
_FIRST_DISTANT_CHUNK = 1 << 14
# The last chunks are no shorter than this part of the usual one.
_SHORTEST_CHUNK = 20
_LONGEST_SECONDS = 0.1
# What checking a chunk may add to the usual one, and how many checks the shortest must be worth.
_OVERHEAD_SHARE = 0.03
_LEAST_OVERHEADS = 8
# Where chunks start small, each is at most this part of what has been done.
_GROWTH = 16


class Placement:
    """`start(task, source, workers, share)` makes the engine."""

    def __init__(
        self,
        name: str,
        start: Callable[["Task", Source, int, int], "Engine"],
        workers: int,
        options: Options,
        is_lazy: bool,
        may_compile: bool = False,
    ) -> None:
        self.name = name
        self._start = start
        self.workers = workers
        self._chunksize = options.chunksize
        self._seconds = 0.0
        self._longest = sys.maxsize
        self._is_lazy = is_lazy
        self._longest_seconds = 0.0 if is_lazy or options.progress else _LONGEST_SECONDS
        self.may_compile = may_compile
        # Whether a chunk costs milliseconds to send, so that small ones are not worth it.
        self.is_distant = False
        # Whether its engine is a `GuardedFork`, which can give the job back.
        self.is_guarded = False
        self.includes_the_caller = False
        # The seconds that a worker spends on checking each chunk.
        self.overhead = 0.0
        # Whether chunks start small, so that items which share a file meet in good order.
        self.starts_small = False
        self.share = max(1, (worker_share.get() or cores.usable()) // workers)
        # How many chunks may be started or finished and not yet consumed.
        self.read_ahead = 4 * workers if is_lazy else sys.maxsize

    def start(self, task: "Task", source: Source) -> "Engine":
        self._seconds = _DISTANT_SECONDS if self.is_distant else task.job.chunk_seconds
        self._seconds = max(self._seconds, self.overhead / _OVERHEAD_SHARE)
        self._longest = task.job.window[1] if self._is_lazy else sys.maxsize
        return self._start(task, source, self.workers, self.share)

    @property
    def can_overlap_waits(self) -> bool:
        """Whether asking for more workers would give more."""
        return self.name in ("fork", "threads", "processes")

    def time_limit(self, seconds_done: float) -> float:
        limit = max(_OVERRUN * self._seconds, 2 * self._usual_seconds(seconds_done))
        return math.inf if self._chunksize else limit

    def _usual_seconds(self, seconds_done: float) -> float:
        """Each chunk has a cost, so they grow while nobody is waiting for one."""
        return max(self._seconds, min(seconds_done, self._longest_seconds))

    def chunk_size(
        self, seconds_per_item: float | None, items_left: int, items_done: int, seconds_done: float
    ) -> int:
        if self._chunksize:
            return self._chunksize
        if not seconds_per_item:
            first = min(_FIRST_DISTANT_CHUNK, items_left // (8 * self.workers))
            return max(1, first) if self.is_distant else 1
        # Chunks shrink toward the end, so that the workers finish together.
        shortest = max(self._seconds / _SHORTEST_CHUNK, _LEAST_OVERHEADS * self.overhead)
        fair = max(items_left / (2 * self.workers), shortest / seconds_per_item)
        usual = self._usual_seconds(seconds_done) / seconds_per_item
        longest = items_done // _GROWTH if self.starts_small else self._longest
        return max(1, int(min(usual, fair, longest, self._longest)))


def threads(options: Options, is_lazy: bool, executor: Any = None) -> Placement:
    from pymr._engines.threads import ThreadWorkers

    def start(task: "Task", source: Source, workers: int, share: int) -> "Engine":
        return ThreadWorkers(task, workers, share, executor)

    workers = _workers(options, executor)
    return Placement("threads", start, workers, options, is_lazy, options.engine != "auto")


def _forks(options: Options, is_lazy: bool) -> Placement:
    from pymr._engines.fork.caller import Fork

    return Placement("fork", Fork.for_task, options.workers, options, is_lazy, may_compile=True)


def guarded_forks(
    options: Options, is_lazy: bool, items: int, clearance: "Clearance", with_the_caller: bool
) -> Placement:
    from pymr._engines.fork.guarded_caller import GuardedFork

    def start(task: "Task", source: Source, workers: int, share: int) -> "Engine":
        return GuardedFork(task, source, workers - with_the_caller, share, clearance)

    workers = options.workers
    # Three items end sooner by sharing two cores than by taking two rounds.
    if options.is_using_every_core and workers < items < 2 * workers and not is_lazy:
        workers = items
    placement = Placement("fork", start, workers, options, is_lazy)
    placement.is_guarded, placement.includes_the_caller = True, with_the_caller
    placement.starts_small = clearance.terms.careful_until > 0
    return placement


def _remote(options: Options, is_lazy: bool, executor: Any = None) -> Placement:
    from pymr._engines.remote import Remote

    def start(task: "Task", source: Source, workers: int, share: int) -> "Engine":
        return Remote(task, workers, share, executor)

    name = "executor" if executor else "processes"
    return Placement(name, start, _workers(options, executor), options, is_lazy, may_compile=True)


def _cluster(options: Options, is_lazy: bool) -> Placement:
    from pymr._engines import cluster

    def start(task: "Task", source: Source, workers: int, share: int) -> "Engine":
        return cluster.start(task, options.engine, workers)

    # A second chunk for each thread hides the trip through the scheduler.
    slots = options.given_workers or 2 * sum(cluster.checked_workers(options.engine).values())
    placement = Placement("cluster", start, slots, options, is_lazy, may_compile=True)
    placement.share, placement.is_distant = 1, True
    return placement


def _workers(options: Options, executor: object) -> int:
    return options.given_workers or getattr(executor, "_max_workers", 0) or options.workers


_BY_NAME: dict[str, Callable[[Options, bool], Placement]] = {
    "threads": threads,
    "fork": _forks,
    "processes": _remote,
}


def named(options: Options, is_lazy: bool) -> Placement:
    engine = options.engine
    if options.is_cluster:
        return _cluster(options, is_lazy)
    if isinstance(engine, str):
        return _BY_NAME[engine](options, is_lazy)
    return (threads if options.shares_memory else _remote)(options, is_lazy, engine)
