"""Which workers take a job that leaves the caller."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from pymr._io.source import Source
from pymr._jobs.options import Options
from pymr._native import cores

if TYPE_CHECKING:
    from pymr._engines.base import Engine, Task
    from pymr._engines.fork.guarded_worker import Clearance


class Placement(NamedTuple):
    """`start(task, source, workers, share)` makes the engine."""

    name: str
    start: Callable[["Task", Source, int, int], "Engine"]
    workers: int
    may_compile: bool = True
    # Whether a chunk costs milliseconds to send, so that small ones are not worth it.
    is_distant: bool = False
    # The seconds that a worker spends on checking each chunk.
    overhead: float = 0.0
    # Whether chunks start small, so that items which share a file meet in good order.
    starts_small: bool = False

    def share(self) -> int:
        """How many cores each worker may use."""
        usable = cores.worker_share.get() or cores.usable()
        return 1 if self.is_distant else max(1, usable // self.workers)

    @property
    def can_overlap_waits(self) -> bool:
        """Whether asking for more workers would give more."""
        return self.name in ("fork", "threads", "processes")


def threads(options: Options, executor: Any = None) -> Placement:
    from pymr._engines.threads import ThreadWorkers

    def start(task: "Task", source: Source, workers: int, share: int) -> "Engine":
        return ThreadWorkers(task, workers, share, executor)

    workers = _workers(options, executor)
    return Placement("threads", start, workers, may_compile=options.engine != "auto")


def _forks(options: Options) -> Placement:
    from pymr._engines.fork.caller import Fork

    return Placement("fork", Fork.for_task, options.workers)


def guarded_forks(
    workers: int, clearance: "Clearance", overhead: float, with_the_caller: bool
) -> Placement:
    from pymr._engines.fork.guarded_caller import GuardedFork

    def start(task: "Task", source: Source, workers: int, share: int) -> "Engine":
        return GuardedFork(task, source, workers - with_the_caller, share, clearance)

    is_careful = clearance.terms.careful_until > 0
    return Placement(
        "fork", start, workers, may_compile=False, overhead=overhead, starts_small=is_careful
    )


def _processes(options: Options) -> Placement:
    from pymr._engines.processes import Processes

    def start(task: "Task", source: Source, workers: int, share: int) -> "Engine":
        return Processes(task, workers, share)

    return Placement("processes", start, options.workers)


def _remote(options: Options, executor: Any) -> Placement:
    from pymr._engines.remote import Remote

    def start(task: "Task", source: Source, workers: int, share: int) -> "Engine":
        return Remote(task, workers, share, executor)

    return Placement("executor", start, _workers(options, executor))


def _cluster(options: Options) -> Placement:
    from pymr._engines.cluster.engine import Cluster, slots
    from pymr._engines.cluster.watch import Watch

    watch = Watch(options.engine)

    def start(task: "Task", source: Source, workers: int, share: int) -> "Engine":
        return Cluster(task, watch, options.given_workers)

    count = slots(options.engine, watch.workers())
    return Placement("cluster", start, options.given_workers or count, is_distant=True)


def _workers(options: Options, executor: object) -> int:
    return options.given_workers or getattr(executor, "_max_workers", 0) or options.workers


_BY_NAME: dict[str, Callable[[Options], Placement]] = {
    "threads": threads,
    "fork": _forks,
    "processes": _processes,
}


def named(options: Options) -> Placement:
    engine = options.engine
    if options.is_cluster:
        return _cluster(options)
    if isinstance(engine, str):
        return _BY_NAME[engine](options)
    return (threads if options.shares_memory else _remote)(options, engine)
