"""Calls a function where a copy of its argument is, and elsewhere if that worker is lost."""

import functools
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NamedTuple

from pymr._base.errors import WorkerError
from pymr._engines.cluster.graph import Sealed
from pymr._engines.cluster.roster import Survey
from pymr._engines.cluster.watch import SECONDS_BETWEEN_CHECKS, Watch, abandon, fetched
from pymr._engines.deaths import as_worker_error

# Lost copies are made again, so what kills its worker could otherwise go on for ever.
MOST_DEATHS = 3


class Copy(NamedTuple):
    future: Any
    address: str


class _Attempt(NamedTuple):
    task: Any
    answer: "Future[Sealed]"


def look_up(
    watch: Watch,
    functions: Mapping[int, Callable[[Any], Any]],
    copies_of: Callable[[int], list[Copy]],
) -> list[Any]:
    lookups = [_Lookup(watch, f, functools.partial(copies_of, n)) for n, f in functions.items()]
    waiting, lack = lookups, ""
    try:
        while waiting:
            survey = watch.check(lack)
            waiting = [lookup for lookup in waiting if not lookup.has_result(survey)]
            stalled = [lookup for lookup in waiting if not lookup.goes_on()]
            lack = "every copy of a part has been on a paused or frozen worker" if stalled else ""
            answers = [each.answer for lookup in waiting for each in lookup.attempts.values()]
            if answers:
                wait(answers, SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED)
            elif waiting:
                time.sleep(SECONDS_BETWEEN_CHECKS)
    finally:
        for lookup in lookups:
            for address in list(lookup.attempts):
                lookup.abandon(address)
    return [lookup.result for lookup in lookups]


class _Lookup:
    """A worker that is silent may only be slow, so its attempt stays when another starts."""

    result: Any = None

    def __init__(
        self, watch: Watch, function: Callable[[Any], Any], copies: Callable[[], list[Copy]]
    ) -> None:
        self._watch, self._function, self._copies = watch, function, copies
        self.attempts: dict[str, _Attempt] = {}
        self._losses: list[BaseException | None] = []

    def has_result(self, survey: Survey) -> bool:
        for address, (_, answer) in list(self.attempts.items()):
            is_done = answer.done()
            error = answer.exception() if is_done else None
            if is_done and error is None:
                self.result = answer.result().content
                return True
            if error and not isinstance(as_worker_error(error), WorkerError):
                raise error
            # Dask would keep a task waiting for ever for a worker that has gone.
            if error or address not in survey.present:
                self._losses.append(error and (error.__cause__ or error))
                self.abandon(address)
                self._watch.afresh()
        return False

    def goes_on(self) -> bool:
        """Starts an attempt if one is called for. False if every copy's worker has stalled."""
        survey, cause = self._watch.roster.latest, next(filter(None, self._losses), None)
        if any(address in survey.ready for address in self.attempts):
            return True
        try:
            copies = self._copies()
        except WorkerError as error:
            raise error from cause
        if len(self._losses) > MOST_DEATHS:
            raise WorkerError("a query was lost each time that the cluster ran it") from cause
        for future, address in copies:
            if address in survey.ready:
                # Pinned, or an idle worker could steal the task, and the copy with it.
                task = self._watch.submit(_call, Sealed(self._function), future, workers=[address])
                self.attempts[address] = _Attempt(task, self._watch.begin(fetched(task)))
                return True
        return any(survey.is_working(copy.address) for copy in copies)

    def abandon(self, address: str) -> None:
        abandon(*self.attempts.pop(address))


def _call(function: Sealed, held: Sealed) -> Sealed:
    return Sealed(function.content(held.content))
