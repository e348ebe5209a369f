"""Calls a function on one item after another, with its seeds, tries and time limit."""

from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any

from pymr._base.errors import note_position, warn
from pymr._jobs.alarm import Alarm
from pymr._jobs.failures import FailurePolicy
from pymr._jobs.job import Job

# In place of a skipped item's result.
SKIPPED = object()

Call = Callable[[Any], Any]


class Caller:
    """`drawing` holds the user's own functions, if `f` is not one."""

    def __init__(
        self, f: Callable[..., Any], policy: FailurePolicy, seed: int | None, drawing: object = None
    ) -> None:
        self._f = f
        self._policy = policy
        self._streams = None
        if seed is not None:
            from pymr._guard.seeding import ItemSeeder

            self._streams = ItemSeeder(f if drawing is None else drawing, seed)
        self._is_bare = seed is None and not policy.wraps_calls
        self._position = self.last_failed = -1
        self.skipped = 0
        self._first_skipped = ""

    def __call__(self, args: Iterable[Any], convert: Callable[[Any], Any] | None = None) -> Any:
        self._position += 1
        try:
            result = self._f(*args) if self._is_bare else self._tried(tuple(args))
            return convert(result) if convert else result
        except Exception as error:
            self.last_failed = self._position
            if self._policy.returns:
                return error
            if not self._policy.skips:
                note_position(error, self._position)
                raise
            self.skipped += 1
            if self.skipped == 1:
                raised = f"{type(error).__name__}: {error}".removesuffix(": ")
                self._first_skipped = f"at index {self._position}, raised {raised}"
            return SKIPPED

    def as_a_job(self, star: bool) -> Job:
        return Job(self._f, self._policy, star, seeder=self._streams)

    def pass_over(self) -> None:
        """An item whose result is known."""
        self._position += 1

    def each(
        self, rows: Iterable[Iterable[Any]], calling: AbstractContextManager[Call] | None = None
    ) -> Generator[Any, None, None]:
        with suppress(GeneratorExit), calling or nullcontext(self) as result_for:
            for args in rows:
                if (result := result_for(args)) is not SKIPPED:
                    yield result
        self.warn_of_skipped()

    def _tried(self, args: tuple[Any, ...]) -> Any:
        for _ in range(self._policy.retries):
            try:
                return self._once(args)
            except Exception:
                continue
        return self._once(args)

    def _once(self, args: tuple[Any, ...]) -> Any:
        with self._streams.borrowed() if self._streams else nullcontext():
            if self._streams:
                self._streams.start_item(self._position)
            if self._policy.timeout is None:
                return self._f(*args)
            with Alarm(self._policy.timeout) as alarm:
                return alarm.call(self._f, args)

    def warn_of_skipped(self) -> None:
        if self.skipped:
            items = f"{self.skipped:,} of {self._position + 1:,} items"
            warn(f"pymr skipped {items}. The first, {self._first_skipped}", RuntimeWarning)
