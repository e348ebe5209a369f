"""Chunks on a Dask cluster. One that was running at a death is narrowed down to the item."""

import functools
from concurrent.futures import Executor, Future
from typing import Any, NamedTuple

from pymr._base.errors import WorkerError
from pymr._engines.base import Finished, Reply, Task
from pymr._engines.cluster.graph import Graph, Step
from pymr._engines.cluster.marks import DiedRunningError
from pymr._engines.cluster.roster import Survey
from pymr._engines.cluster.watch import Watch, most_workers
from pymr._engines.journal import Loss
from pymr._engines.remote import Remote
from pymr._io.chunks import Chunk

# A second chunk for each thread hides the trip through the scheduler.
_CHUNKS_FOR_A_THREAD = 2
# Dask adds workers only while each thread has over 5 s of tasks waiting, and a chunk takes 0.5 s.
_CHUNKS_TO_GROW = 24
# Each round of narrowing costs a worker's death, and a task for each of this many parts.
_PARTS = 32


def slots(client: Any, survey: Survey) -> int:
    """How many chunks to keep on the cluster."""
    threads = max(1, sum(survey.ready.values()))
    # At its largest it must be shown the backlog too, or it would shrink.
    is_adaptive = most_workers(client) > 1
    return threads * (_CHUNKS_TO_GROW if is_adaptive else _CHUNKS_FOR_A_THREAD)


class _Suspects(NamedTuple):
    """Items that were running at a death."""

    positions: range
    count_at_a_time: int


class _Sent(NamedTuple):
    """A chunk, of which perhaps only the first items were sent."""

    chunk: Chunk
    tries: int
    is_alone: bool


class Cluster:
    """Without `given_slots`, it follows the cluster's size."""

    def __init__(self, task: Task, watch: Watch, given_slots: int | None) -> None:
        self._watch, self._given_slots = watch, given_slots
        self.workers = given_slots or slots(watch.client, watch.roster.latest)
        self._graph = Graph(watch, task.job.policy.outlives_workers)
        self._tasks = _Tasks(self._graph, task.job.policy.outlives_workers)
        # Dask runs a task on each of a worker's threads, so a task keeps to one.
        self._remote = Remote(task, self.workers, 1, self._tasks)
        self._sent: dict[int, _Sent] = {}
        # Each lies within any earlier one that it overlaps.
        self._suspects: list[_Suspects] = []

    def submit(self, chunk: Chunk, seconds: float, tries: int | None = None) -> None:
        first = chunk.position(0)
        counts = [each.count_at_a_time for each in self._suspects if first in each.positions]
        count = 1 if tries else min(counts, default=None)
        part = chunk.first(count) if count else chunk
        self._sent[id(part)] = _Sent(chunk, tries or 0, count == 1)
        self._tasks.are_alone |= count == 1
        self._remote.submit(part, seconds)

    def collect(self, timeout: float) -> list[Finished]:
        self._tasks.drop_the_answered()
        self._graph.check()
        self.workers = self._given_slots or slots(self._watch.client, self._watch.roster.latest)
        replies = []
        for part, reply in self._remote.collect(timeout):
            sent = self._sent.pop(id(part))
            if isinstance(reply.error, DiedRunningError):
                replies.append(Finished(sent.chunk, self._narrowed(part, sent)))
            else:
                replies.append(Finished(sent.chunk, reply))
                if self._suspects and reply.done:
                    self._clear(part.position(reply.done - 1))
        self._tasks.are_alone = any(sent.is_alone for sent in self._sent.values())
        return replies

    def _narrowed(self, part: Chunk, sent: _Sent) -> Reply:
        first, last = part.position(0), part.position(len(part) - 1)
        if not sent.is_alone:
            self._suspects.append(_Suspects(range(first, last + 1), -(-len(part) // _PARTS)))
            return Reply.stopped()
        self._suspects = [each for each in self._suspects if first not in each.positions]
        error = WorkerError("a worker of the cluster died while it ran this item and no other")
        return Reply.lost(error, part, Loss([], first, sent.tries + 1))

    def _clear(self, position: int) -> None:
        """Forget the suspects that end with this item, which has been computed."""
        self._suspects = [each for each in self._suspects if each.positions[-1] != position]

    def close(self) -> None:
        self._remote.close()
        self._graph.close()


class _Tasks(Executor):
    """Dask's own executor logs a traceback for each task that is cancelled, as after an error."""

    are_alone = False

    def __init__(self, graph: Graph, are_marked: bool) -> None:
        self._graph, self._are_marked = graph, are_marked
        self._steps: list[Step] = []

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> "Future[Any]":
        step = Step(functools.partial(fn, **kwargs) if kwargs else fn, *args)
        self._steps.append(step.marked(self.are_alone) if self._are_marked else step)
        return self._graph.add(step, is_fetched=True).answer

    def drop_the_answered(self) -> None:
        steps, self._steps = self._steps, []
        for step in steps:
            (self._graph.drop if step.answer.done() else self._steps.append)(step)
