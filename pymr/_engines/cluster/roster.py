"""Which of a cluster's workers can take work, as its scheduler tells a few times a second."""

import asyncio
import contextlib
import importlib.metadata
import time
import weakref
from collections.abc import Coroutine, Mapping
from typing import Any, NamedTuple, Protocol

import psutil
from distributed.scheduler import heartbeat_interval

_SECONDS_BETWEEN_SURVEYS = 0.25
# A worker is silent once it has missed this many heartbeats: 3 s, with up to ten workers.
_MISSED_HEARTBEATS = 6
_SECONDS_FOR_A_NANNY = 5


class Survey(NamedTuple):
    """A worker that is neither ready nor busy is paused, frozen, leaving or of no use."""

    # When it began, by `time.monotonic`.
    taken: float
    present: frozenset[str] = frozenset()
    # Each one's threads, by address.
    ready: Mapping[str, int] = {}
    # They should get on with the tasks that they have, but are to be given no more.
    busy: frozenset[str] = frozenset()
    # Whether some worker has yet to say which version of pymr it has.
    is_partial: bool = False
    wrong_version: str = ""
    # The keys of the tasks that wait on a stalled worker, and of the results on a frozen one.
    stuck: frozenset[Any] = frozenset()

    def is_working(self, address: str) -> bool:
        return address in self.ready or address in self.busy


class Listener(Protocol):
    async def surveyed(self, survey: Survey) -> None:
        """On the client's event loop, before anyone else sees the survey."""


class Roster:
    """It keeps itself up to date, on the client's event loop, until nothing refers to it."""

    def __init__(self, client: Any) -> None:
        self.latest = Survey(-1.0)
        self.listeners: weakref.WeakSet[Listener] = weakref.WeakSet()
        self._client = client
        self._checked = _checked.setdefault(client, set())
        # Questions to workers and their nannies. A survey does not wait long for the answers.
        self._versions: dict[str, asyncio.Task[Any]] = {}
        self._nannies: dict[str, asyncio.Task[bool]] = {}
        self._frozen: set[str] = set()
        # Each worker's latest heartbeat by the scheduler's clock, and when it was seen by ours.
        self._heard: dict[str, tuple[float, float]] = {}
        self._paused_since: dict[str, float] = {}
        self._is_wanted = asyncio.Event()
        client.loop.add_callback(_keep_up, weakref.ref(self), self._is_wanted)

    def hurry(self) -> None:
        self._client.loop.add_callback(self._is_wanted.set)

    async def update(self) -> bool:
        """False once there can be no more surveys."""
        if self._client.status == "running":
            # Whoever waits for a survey reports a scheduler that gives none.
            with contextlib.suppress(Exception):
                survey = await self._survey()
                await asyncio.gather(*[each.surveyed(survey) for each in self.listeners])
                self.latest = survey
        return self._client.status not in ("closing", "closed")

    async def _survey(self) -> Survey:
        taken, scheduler = time.monotonic(), self._client.scheduler
        workers = (await scheduler.identity(n_workers=-1))["workers"]
        limit = _MISSED_HEARTBEATS * heartbeat_interval(len(workers))
        silent = self._silent(workers, taken, limit)
        frozen = self._frozen_among({each for each in silent if workers[each]["nanny"]})
        paused = {each for each in workers.keys() - silent if workers[each]["status"] == "paused"}
        stalled = frozen | self._long_idle({each: workers[each] for each in paused}, taken, limit)
        running = {each for each in workers.keys() - silent if workers[each]["status"] == "running"}
        wrong_version = await self._check_versions(running)
        stuck = [await scheduler.processing(workers=list(stalled))] if stalled else []
        stuck += [await scheduler.has_what(workers=list(frozen))] if frozen else []
        return Survey(
            taken,
            frozenset(workers),
            {each: workers[each]["nthreads"] for each in sorted(running & self._checked)},
            frozenset((silent | paused) - stalled),
            bool(self._versions),
            wrong_version,
            frozenset(key for by_worker in stuck for keys in by_worker.values() for key in keys),
        )

    def _silent(self, workers: dict[str, Any], now: float, limit: float) -> set[str]:
        beats = {address: worker["last_seen"] for address, worker in workers.items()}
        newest, before = max(beats.values(), default=0.0), self._heard
        self._heard = {
            address: before[address] if before.get(address, (None,))[0] == beat else (beat, now)
            for address, beat in beats.items()
        }
        heard = self._heard.items()
        return {each for each, (beat, seen) in heard if max(newest - beat, now - seen) > limit}

    def _long_idle(self, paused: dict[str, Any], now: float, limit: float) -> set[str]:
        """A paused worker finishes the tasks that it has begun, and may then have room again."""
        self._paused_since = {
            address: self._paused_since.get(address, now)
            for address, worker in paused.items()
            if not worker["metrics"]["task_counts"].get("executing")
        }
        return {each for each, since in self._paused_since.items() if now - since > limit}

    def _frozen_among(self, silent: set[str]) -> set[str]:
        """A task that holds the GIL silences its worker too, and only the nanny can tell."""
        for address, answer in list(self._nannies.items()):
            if answer.done():
                del self._nannies[address]
                (self._frozen.add if answer.result() else self._frozen.discard)(address)
        for address in silent - self._nannies.keys():
            self._nannies[address] = asyncio.create_task(_is_frozen(self._client, address))
        self._frozen &= silent
        return set(self._frozen)

    async def _check_versions(self, running: set[str]) -> str:
        """What is wrong with some worker's, if anything."""
        asked = self._versions = {
            address: self._versions.get(address)
            or asyncio.create_task(_run(self._client, address, importlib.metadata.version, "pymr"))
            for address in sorted(running - self._checked)
        }
        if not asked:
            return ""
        await asyncio.wait(asked.values(), timeout=_SECONDS_BETWEEN_SURVEYS)
        ours, wrong = importlib.metadata.version("pymr"), ""
        for address in [address for address in asked if asked[address].done()]:
            version = asked.pop(address).result()
            if version == ours:
                self._checked.add(address)
            elif isinstance(version, ImportError):
                wrong = f"the worker at {address} does not have pymr: install {ours}"
            elif isinstance(version, str):
                wrong = f"the worker at {address} has pymr {version}, not {ours}"
        return wrong


_rosters: "weakref.WeakValueDictionary[str, Roster]" = weakref.WeakValueDictionary()
# The workers that have this very version of pymr.
_checked: "weakref.WeakKeyDictionary[Any, set[str]]" = weakref.WeakKeyDictionary()


def roster_of(client: Any) -> Roster:
    return _rosters.get(client.id) or _rosters.setdefault(client.id, Roster(client))


async def _keep_up(reference: "weakref.ref[Roster]", is_wanted: asyncio.Event) -> None:
    def update() -> Coroutine[Any, Any, bool] | None:
        roster = reference()
        return roster.update() if roster else None

    while (updating := update()) and await updating:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(is_wanted.wait(), _SECONDS_BETWEEN_SURVEYS)
        is_wanted.clear()


async def _run(client: Any, address: str, *call: Any, nanny: bool = False) -> Any:
    """The result, or the exception."""
    try:
        return (await client.run(*call, workers=[address], nanny=nanny))[address]
    except Exception as error:
        return error


async def _is_frozen(client: Any, address: str) -> bool:
    try:
        question = _run(client, address, _status_of_its_worker, nanny=True)
        status = await asyncio.wait_for(question, _SECONDS_FOR_A_NANNY)
    except TimeoutError:
        return True
    stopped = psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP
    return isinstance(status, OSError) or status in stopped


def _status_of_its_worker(dask_worker: Any) -> Any:
    """Dask passes the nanny by that name."""
    return psutil.Process(dask_worker.pid).status()
