"""Chunks on an executor whose workers share nothing with the caller: loky's, or the user's own."""

import io
import marshal
import pickle
import threading
import uuid
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import nullcontext, suppress
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple

import cloudpickle

from pymr._engines import libraries, transport
from pymr._engines.base import Finished, Reply, Task, perform
from pymr._engines.deaths import as_worker_error
from pymr._engines.settings import Settings
from pymr._engines.threads import finished
from pymr._guard import watch
from pymr._guard.reach import Reach
from pymr._io.chunks import Chunk
from pymr._jobs.job import Job

if TYPE_CHECKING:
    from pymr._engines.fresh_worker import Worker

_JOBS_KEPT_BY_A_WORKER = 2


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle drops the file name of the code that it sends, and tracebacks need it."""

    def reducer_override(self, target: object) -> Any:
        if type(target) is CodeType:
            with suppress(ValueError):  # generated code may hold any object as a constant
                return marshal.loads, (marshal.dumps(target),)
        return super().reducer_override(target)


class Sent(NamedTuple):
    chunk: Chunk
    objects: list[Any]
    pickled_chunk: bytes
    seconds: float
    tries: int | None


class _Answer(NamedTuple):
    # Those that the job's captured objects, and then the chunk's, have in the worker.
    ids: list[int]
    pickled_reply: bytes


class _Loaded(NamedTuple):
    """A job, as a worker keeps it."""

    task: Task
    settings: Settings
    captured: transport.Shared
    state: Reach
    # The caller's id for each captured object that cannot change.
    fixed_ids: transport.Shared

    def journal_pickler(self, file: Any) -> Any:
        return transport.pickler(file, (self.fixed_ids,), Pickler)


class Remote:
    """A subclass that has its own `_start` needs no executor."""

    def __init__(self, task: Task, workers: int, share: int, executor: Executor | None) -> None:
        self.workers = workers
        self._token = uuid.uuid4().hex
        self._job, self._captured = dump_job((task, Settings(share)), task.job)
        self._running: dict[Future[Any], Sent] = {}
        self._refused: list[Finished] = []
        self._chunks_sent = 0
        self._executor: Any = executor

    def submit(self, chunk: Chunk, seconds: float, tries: int | None = None) -> None:
        try:
            data, objects = transport.dump_chunk(chunk, (self._captured,), Pickler)
        except pickle.PicklingError as error:
            self._refused.append(Finished(chunk, Reply.failure(error)))
            return
        self._chunks_sent += 1
        self._send(Sent(chunk, objects, data, seconds, tries), self._chunks_sent <= self.workers)

    def _send(self, sent: Sent, with_job: bool) -> None:
        try:
            self._running[self._start(sent, with_job)] = sent
        except BrokenExecutor as error:
            self._refused.append(Finished(sent.chunk, self._failure(error)))

    def _start(self, sent: Sent, with_job: bool) -> "Future[Any]":
        return self._executor.submit(*self._call(sent, with_job))  # type: ignore[no-any-return]

    def _call(self, sent: Sent, with_job: bool) -> tuple[Any, ...]:
        job = self._job if with_job else None
        return _answer, self._token, job, sent.pickled_chunk, sent.seconds

    def collect(self, timeout: float) -> list[Finished]:
        replies, self._refused = self._refused, []
        for future in finished(self._running, 0 if replies else timeout):
            sent = self._running.pop(future)
            if future.exception() is None and future.result() is None:
                self._send(sent, with_job=True)
            else:
                replies.append(Finished(sent.chunk, self._read(future, sent)))
        return replies

    def _read(self, future: "Future[Any]", sent: Sent) -> Reply:
        if error := future.exception():
            return self._failure(error)
        ids, data = future.result()
        shared = dict(zip(ids, [*self._captured.values(), *sent.objects], strict=True))
        return transport.load_reply(data, sent.chunk, shared.__getitem__)

    def _failure(self, error: BaseException) -> Reply:
        return Reply.failure(as_worker_error(error))

    def close(self) -> None:
        for future in self._running:
            future.cancel()


def dump_job(work: object, job: Job | None) -> tuple[bytes, transport.Shared]:
    """`work`, followed by the objects that its job captured, for items and replies to refer to."""
    state = watch.of_function(job) if job else Reach()
    file = io.BytesIO()
    # The worker has nothing yet.
    pickler = transport.pickler(file, ({},), Pickler)
    try:
        pickler.dump(work)
    except Exception as error:
        culprit = f": {state.resource}" if state.resource else ""
        raise pickle.PicklingError(
            f"the function cannot be pickled ({error}){culprit}. "
            'Pass engine="auto", "fork" or "threads".'
        ) from error
    pickled = pickler.copied()
    captured = {key: each for key, each in state.objects.items() if key in pickled}
    pickler.dump(captured)
    return file.getvalue(), captured


# ---- In the worker ----

_jobs: dict[str, _Loaded] = {}
# A worker's threads share its random generators, so seeded chunks take turns.
_generators = threading.Lock()


def load_job(data: bytes) -> tuple[Any, transport.Shared]:
    """The captured objects keep the ids that they have in the caller."""
    return transport.load_pair(io.BytesIO(data), transport.finder(()))


def _answer(
    token: str, job: bytes | None, data: bytes, seconds: float, worker: "Worker | None" = None
) -> _Answer | None:
    """None asks the caller to send the job."""
    loaded = _jobs.get(token)
    if loaded is None:
        if job is None:
            return None
        (task, settings), captured = load_job(job)
        # Only these objects count: a Dask worker itself draws from `random`, for one.
        state = Reach(watches_generators=task.job.seeder is None)
        state.add("a captured object", tuple(captured.values()))
        fixed = {id(each): key for key, each in captured.items() if transport.is_fixed(type(each))}
        loaded = _jobs[token] = _Loaded(task, settings, captured, state, fixed)
        for old in list(_jobs)[:-_JOBS_KEPT_BY_A_WORKER]:
            _jobs.pop(old, None)
    task, settings, captured, state, _ = loaded
    chunk, received = transport.load_pair(io.BytesIO(data), captured.__getitem__)
    items = watch.of_items(chunk)
    turn = nullcontext() if task.job.seeder is None else _generators
    with turn, settings.applied(), libraries.threads_limited(settings.share):
        if worker is None:
            reply = perform(task, chunk, seconds, None)
        else:
            journal = worker.journal
            writer = journal.writer(loaded.journal_pickler) if journal else None
            with worker.busy():
                reply = perform(task, chunk, seconds, worker.may_continue, writer)
    shared = [*captured.values(), *received]
    table = {id(each): each for each in shared}

    def has_changed() -> object:
        return items.changed() or state.changed()

    data = transport.dump_reply(reply, chunk, (table,), has_changed, Pickler)
    return _Answer(list(map(id, shared)), data)
