"""One call's tasks. Dask runs again those that die with a worker, and this does the rest.

Dask never takes a task, or a result, from a worker that is paused or frozen. So each step keeps
what it is made from, and one that is stuck is made again elsewhere, under a new key.
"""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass
from typing import Any, NamedTuple

from distributed import KilledWorker

from pymr._base.errors import WorkerError
from pymr._engines.cluster import marks
from pymr._engines.cluster.watch import SECONDS_BETWEEN_CHECKS, Watch, abandon, ended, fetched
from pymr._engines.deaths import as_worker_error
from pymr._engines.threads import finished

# How often Dask may give up on a step, while no other turns out to have caused the deaths.
_MOST_BLAMES = 5


class Deferred(NamedTuple):
    """An argument that is too large to keep."""

    make: Callable[[], Any]


@dataclass(eq=False)
class Sealed:
    """Dask would look inside a list, tuple or dict, and take some items for keys or tasks."""

    content: Any


class Step:
    """A call on a worker. An argument that is a step stands for its result."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments
        self.inputs = [each for each in arguments if isinstance(each, Step)]
        self.mark = ""
        self.is_alone = False
        # Computes the result in another way, if a marked step was running at a death.
        self.instead: Callable[[], Any] | None = None
        # Its result if that `is_fetched`, and otherwise None once there is one.
        self.answer: Future[Any] = Future()
        self.is_fetched = False
        # Of its latest start. There is no future once nothing needs the result.
        self.key: Any = None
        self.future: Any = None
        self.following: Future[None] | None = None
        self.error: Exception | None = None

    def marked(self, is_alone: bool = False, instead: Callable[[], Any] | None = None) -> "Step":
        self.mark, self.is_alone, self.instead = marks.new(), is_alone, instead
        return self

    @property
    def is_finished(self) -> bool:
        future = self.future
        return future is not None and bool(future.status == "finished")


class Graph:
    """A step is kept from `add` until `release`, and after that while another waits for it."""

    def __init__(self, watch: Watch, outlives_workers: bool) -> None:
        self._watch, self._outlives_workers = watch, outlives_workers
        self._kept: set[Step] = set()
        self._started: set[Step] = set()
        self._replaceable: dict[str, Step] = {}
        self._blames: Counter[Step] = Counter()
        self._survey = watch.roster.latest
        self._has_errors = False

    def add(self, step: Step, is_fetched: bool = False) -> Step:
        step.is_fetched = is_fetched
        if step.instead:
            self._replaceable[step.mark] = step
        self._kept.add(step)
        self._start(step)
        return step

    def release(self, steps: Iterable[Step]) -> None:
        self._kept.difference_update(steps)

    def drop(self, step: Step) -> None:
        """Release it at once. No other step may need it."""
        self._kept.discard(step)
        self._stop(step)

    def close(self) -> None:
        for step in list(self._started):
            self.drop(step)

    def wait(self, steps: Iterable[Step]) -> list[Step]:
        """Those that have an answer, once any has."""
        answers = {step.answer: step for step in steps}
        while not (done := finished(answers, SECONDS_BETWEEN_CHECKS)):
            self.check()
        self.check()
        return [answers[answer] for answer in done]

    def check(self) -> None:
        """Raises if the cluster cannot go on, and otherwise sees that every step does."""
        survey = self._watch.check()
        if survey.wrong_version:
            raise WorkerError(survey.wrong_version)
        if survey is self._survey and not self._has_errors:
            return
        self._survey, self._has_errors = survey, False
        self._mend(self._failed() | {*(survey.stuck if survey.ready else ())})
        needed, found = set[Step](), list(self._kept)
        while found:
            if (step := found.pop()) not in needed:
                needed.add(step)
                found += () if step.is_finished else step.inputs
        for step in self._started - needed:
            self._stop(step)

    def _failed(self) -> set[Any]:
        """The keys of those that are worth another start. The others get their error."""
        keys = set()
        for step in list(self._started):
            error, step.error = step.error, None
            if isinstance(error, marks.DiedRunningError):
                self._blames.clear()
                if culprit := self._replaceable.get(error.args[0]):
                    self._replace(culprit)
                    keys |= {step.key, culprit.key}
                    continue
            elif isinstance(error, KilledWorker) and self._outlives_workers:
                self._blames[step] += error.task == step.key
                if max(self._blames.values()) <= _MOST_BLAMES:
                    keys |= {step.key, error.task}
                    continue
            if error is not None:
                _settle(step.answer.set_exception, as_worker_error(error))
        return keys

    def _replace(self, step: Step) -> None:
        if step.instead:
            self._erase_mark(step)
            step.function, step.arguments, step.inputs = _unsealed, (Sealed(step.instead()),), []
            step.mark, step.instead = "", None

    def _mend(self, keys: set[Any]) -> None:
        """Start again the steps with those keys, and all that wait for them."""

        @functools.cache
        def is_broken(step: Step) -> bool:
            return step.key in keys or (not step.is_finished and any(map(is_broken, step.inputs)))

        for step in list(filter(is_broken, self._started)) if keys else ():
            # If Dask has given up on it, its mark says whether it was to blame.
            self._stop(step, keeps_mark=step.future.status == "error")
        for step in list(self._kept):
            self._start(step)

    def _start(self, step: Step) -> Any:
        if step.future is None:
            function, arguments = step.function, list(map(self._argument, step.arguments))
            if step.mark:
                function, arguments[:0] = marks.run_marked, (step.mark, step.is_alone, function)
            survey, where = self._watch.roster.latest, {}
            if 0 < len(survey.ready) < len(survey.present):
                where = {"workers": list(survey.ready), "allow_other_workers": True}
            step.future = self._watch.submit(function, *arguments, **where)
            step.key = step.future.key
            step.following = self._watch.begin(self._follow(step, step.future))
            self._started.add(step)
        return step.future

    def _argument(self, given: Any) -> Any:
        if isinstance(given, Step):
            return self._start(given)
        return given.make() if isinstance(given, Deferred) else given

    async def _follow(self, step: Step, future: Any) -> None:
        try:
            _settle(step.answer.set_result, await (fetched if step.is_fetched else ended)(future))
        except Exception as error:
            if step.future is future:
                step.error, self._has_errors = error, True

    def _stop(self, step: Step, keeps_mark: bool = False) -> None:
        if step.following and step.future is not None:
            if not (step.is_finished or keeps_mark):
                self._erase_mark(step)
            self._started.discard(step)
            future, step.future, step.error = step.future, None, None
            abandon(future, step.following)

    def _erase_mark(self, step: Step) -> None:
        if step.mark and self._watch.client.status == "running":
            self._watch.begin(marks.erase(step.mark, self._watch.client))
            # The next start must not find the mark of one that is only stuck.
            step.mark = marks.new()
            if step.instead:
                self._replaceable[step.mark] = step


def _unsealed(sealed: Sealed) -> Any:
    return sealed.content


def _settle(setter: Callable[[Any], None], value: Any) -> None:
    """An earlier start may have given the answer, or its reader may have cancelled it."""
    with contextlib.suppress(InvalidStateError):
        setter(value)
