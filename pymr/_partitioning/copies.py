"""Objects kept on a Dask cluster's workers, in copies that are made again when they are lost.

Each copy has a key of its own, since Dask's memory manager drops the replicas of one key.
"""

import pickle
import uuid
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

import cloudpickle

from pymr._base.errors import WorkerError
from pymr._engines.cluster.graph import Sealed
from pymr._engines.cluster.roster import Roster, Survey
from pymr._engines.cluster.watch import SECONDS_BETWEEN_CHECKS, Watch, most_workers
from pymr._partitioning.lookups import MOST_DEATHS, Copy, look_up


class _Remake(NamedTuple):
    source: str
    copy: Copy


class _Setback(NamedTuple):
    """A copy that cannot be made, as for want of memory, is tried less and less often."""

    seconds: float = 0.25
    until: float = 0.0


class Copies:
    """The objects are numbered in the order that they were added."""

    def __init__(self, client: Any, count: int) -> None:
        watch = Watch(client)
        survey = watch.workers()
        most = max(len(survey.present), most_workers(client))
        if count > most:
            raise ValueError(f"copies={count} needs {count} workers, but the cluster has {most:g}")
        self.workers = len(survey.ready)
        self._client, self._count = client, count
        # The event loop replaces an inner list and never changes one. A dropped copy is freed.
        self._held: list[list[Copy]] = []
        self._remakes: dict[int, _Remake] = {}
        self._setbacks: dict[int, _Setback] = {}
        # What the cluster was like when nothing was last found to do.
        self._settled: object = None
        self._roster: Roster | None = watch.roster
        client.loop.add_callback(watch.roster.listeners.add, self)

    def add(self, content: Any) -> None:
        watch, deaths = Watch(self._client), 0
        copies: list[Copy] = []
        survey = watch.roster.latest
        while len(copies) < self._count:
            if not (copies or survey.ready):
                survey = watch.workers()
            if not (address := self._emptiest(survey, copies, self._load())):
                break
            if future := _scattered(watch, content, address):
                copies.append(Copy(future, address))
            elif (deaths := deaths + 1) > MOST_DEATHS:
                raise WorkerError("each worker that was sent a part died or stalled")
            survey = watch.roster.latest
        self._held.append(copies)

    def free(self) -> None:
        held, remakes = self._held, self._remakes
        self._held, self._remakes, self._roster = [], {}, None
        for copies in [*held, [remake.copy for remake in list(remakes.values())]]:
            for copy in copies:
                copy.future.release()

    def call(self, functions: Mapping[int, Callable[[Any], Any]]) -> list[Any]:
        """Each function's result for the object of that number, from where a copy is."""
        return look_up(Watch(self._client), functions, self._copies_of)

    def _copies_of(self, number: int) -> list[Copy]:
        held, is_coming = self._held, number in self._remakes
        if not held:
            raise ValueError("the partitions were closed during the query")
        if not (held[number] or is_coming):
            raise WorkerError(
                f"every copy of a part was lost with its worker (copies={self._count}): "
                "partition the data again, with more copies"
            )
        return held[number]

    def _load(self) -> Counter[str]:
        coming = [remake.copy for remake in list(self._remakes.values())]
        return Counter(copy.address for copies in [*self._held, coming] for copy in copies)

    def _emptiest(self, survey: Survey, copies: list[Copy], load: Counter[str]) -> str | None:
        """Of the ready workers that have none of these."""
        taken = {copy.address for copy in copies}
        free = [address for address in survey.ready if address not in taken]
        return min(free, key=load.__getitem__, default=None)

    async def surveyed(self, survey: Survey) -> None:
        held, remakes = self._held, self._remakes
        count = len(held)
        state = survey.present, survey.ready, count
        is_whole = all(copy.future.status == "finished" for each in held[:count] for copy in each)
        if not count or (state == self._settled and is_whole):
            return
        known = [
            [*held[number], *([remakes[number].copy] if number in remakes else ())]
            for number in range(count)
        ]
        keys = [copy.future.key for copies in known for copy in copies]
        holders = await self._client.scheduler.who_has(keys=keys)
        for number, copies in enumerate(known):
            held[number] = _located(copies, holders)
            if number in remakes and _is_over(remakes[number], survey, holders):
                seconds = 2 * self._setbacks.pop(number, _Setback()).seconds
                if not holders[remakes.pop(number).copy.future.key]:
                    self._setbacks[number] = _Setback(seconds, survey.taken + seconds)
        load, self._settled = self._load(), None if remakes else state
        for number, copies in enumerate(held[:count]):
            is_short = len(copies) < self._count and number not in remakes
            sources = [copy for copy in copies if copy.address in survey.ready]
            if is_short and sources and (target := self._emptiest(survey, copies, load)):
                self._settled = None
                if survey.taken > self._setbacks.get(number, _Setback()).until:
                    remakes[number] = self._remade(sources[0], target)
                    load[target] += 1

    def _remade(self, source: Copy, target: str) -> _Remake:
        # In one step the target would get a replica of the source, and Dask might keep only that.
        submit = self._client.submit
        parcel = submit(cloudpickle.dumps, source.future, workers=[source.address], pure=False)
        key = f"{Sealed.__name__}-{uuid.uuid4().hex}"
        future = submit(pickle.loads, parcel, workers=[target], key=key)
        return _Remake(source.address, Copy(future, target))


def _located(copies: list[Copy], holders: Mapping[Any, list[str]]) -> list[Copy]:
    """One for each worker. A worker that retires hands its copies to others, which may have one."""
    found: dict[str, Copy] = {}
    for future, address in copies:
        if places := holders[future.key]:
            place = address if address in places else places[0]
            found.setdefault(place, Copy(future, place))
    return list(found.values())


def _is_over(remake: _Remake, survey: Survey, holders: Mapping[Any, list[str]]) -> bool:
    future, target = remake.copy
    has_ended = bool(holders[future.key]) or future.status in ("error", "cancelled")
    return has_ended or not (survey.is_working(remake.source) and survey.is_working(target))


def _scattered(watch: Watch, content: Any, address: str) -> Any:
    """Its future, or None if the worker has died or stalled."""

    async def scatter() -> Any:
        return await watch.client.scatter(Sealed(content), workers=[address], hash=False)

    # It is never cancelled, so that a copy which arrives late has a future to free it.
    sending: Future[Any] = watch.begin(scatter())
    while not wait([sending], SECONDS_BETWEEN_CHECKS).done:
        if not watch.check().is_working(address):
            return None
    if isinstance(sending.exception(), OSError | KeyError) and address not in watch.afresh().ready:
        return None
    return sending.result()
