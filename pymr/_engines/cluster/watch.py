"""Waiting on a cluster: for as long as it may yet answer, and no longer."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future
from typing import Any

import dask
from dask.utils import parse_timedelta

from pymr._base.errors import WorkerError
from pymr._engines.cluster.roster import Survey, roster_of

SECONDS_BETWEEN_CHECKS = 0.05
_PATIENCE_SETTING = "distributed.scheduler.no-workers-timeout"
_PATIENCE_SECONDS = 30.0
_SECONDS_FOR_VERSIONS = 5.0
# A longer gap between checks is the caller's own: it was not waiting, or it was suspended.
_LONGEST_GAP = 1.0


class Watch:
    """One call's view of the cluster. Whatever waits must `check` as it does."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._check_connection()
        self.roster = roster_of(client)
        configured = parse_timedelta(dask.config.get(_PATIENCE_SETTING, None))
        self._patience = configured or _PATIENCE_SECONDS
        self._waits_to_scale = not configured and bool(most_workers(client))
        self._checked, self._seen = time.monotonic(), self.roster.latest
        self._seconds_unheard = self._seconds_idle = 0.0

    def check(self, lack: str | None = None) -> Survey:
        """`lack` is what holds the call up, if anything. By default any worker will do."""
        self._check_connection()
        survey, now = self.roster.latest, time.monotonic()
        gap, self._checked = min(now - self._checked, _LONGEST_GAP), now
        self._seconds_unheard = self._seconds_unheard + gap if survey is self._seen else 0.0
        self._seen = survey
        if self._seconds_unheard > self._patience:
            raise WorkerError(f"the cluster's scheduler has not answered for {self._patience:g} s")
        lack = self._lack_of_workers(survey) if lack is None else lack
        self._seconds_idle = self._seconds_idle + gap if lack else 0.0
        if self._seconds_idle > self._patience:
            raise WorkerError(
                f"for {self._patience:g} s, {lack}. To wait longer, set Dask's {_PATIENCE_SETTING}."
            )
        return survey

    def _lack_of_workers(self, survey: Survey) -> str:
        if survey.ready or survey.busy or survey.taken < 0:
            return ""
        if survey.present:
            return "every worker of the cluster has been paused, frozen or out of reach"
        return "" if self._waits_to_scale else "the cluster has had no workers"

    def _check_connection(self) -> None:
        if self.client.status != "running":
            raise WorkerError(
                f"the Dask client is {self.client.status}: it was closed, or has lost its scheduler"
            )

    def afresh(self) -> Survey:
        """One that is taken after this call."""
        now, pause = time.monotonic(), 1e-4
        self.roster.hurry()
        while (survey := self.check()).taken < now:
            time.sleep(pause := min(1.3 * pause, SECONDS_BETWEEN_CHECKS))
        return survey

    def workers(self) -> Survey:
        """Waits until some are ready. Every one must have this very version of pymr."""
        survey, demand = self.afresh(), None
        deadline = time.monotonic() + _SECONDS_FOR_VERSIONS
        while not survey.wrong_version:
            if survey.ready and not (survey.is_partial and time.monotonic() < deadline):
                return survey
            if demand is None and not survey.present:
                # A task that cannot run is what makes an adaptive cluster grow.
                demand = self.submit(int)
            time.sleep(SECONDS_BETWEEN_CHECKS)
            survey = self.check()
        raise WorkerError(survey.wrong_version)

    def submit(self, function: Callable[..., Any], *arguments: Any, **where: Any) -> Any:
        try:
            return self.client.submit(function, *arguments, pure=False, **where)
        except Exception:
            self._check_connection()
            raise

    def begin(self, coroutine: Coroutine[Any, Any, Any]) -> "Future[Any]":
        return asyncio.run_coroutine_threadsafe(coroutine, self.client.loop.asyncio_loop)


def most_workers(client: Any) -> float:
    """How far an adaptive cluster may grow. It is 0 for another, or one known only by address."""
    adaptive = getattr(client.cluster, "_adaptive", None)
    if adaptive is None or adaptive.state not in ("starting", "running"):
        return 0
    return math.inf if adaptive.maximum is None else float(adaptive.maximum)


def abandon(future: Any, following: "Future[Any]") -> None:
    """Free a Dask future, and end what was begun to wait for it."""
    future.release()
    # The client's event loop may have ended.
    with contextlib.suppress(RuntimeError):
        following.cancel()


async def fetched(future: Any) -> Any:
    """The result of a Dask future. Dask's own way joins requests, so a frozen worker stops all."""
    while True:
        await ended(future)
        try:
            response = await future.client.scheduler.gather(keys=[future.key])
        except OSError as error:
            raise WorkerError(f"the client has lost its scheduler: {error}") from error
        if response["status"] == "OK":
            return response["data"][future.key]
        # Its worker has just died.
        await asyncio.sleep(SECONDS_BETWEEN_CHECKS)


async def ended(future: Any) -> None:
    if error := await future.exception():
        raise error
    if future.cancelled():
        try:
            await future.result()
        except CancelledError as why:
            raise WorkerError(f"the cluster dropped a task: {why}") from why
