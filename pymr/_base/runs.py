"""What each thread's latest call did."""

import functools
import threading
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple, TypeVar

from pymr._base.errors import warn, whereabouts

F = TypeVar("F", bound=Callable[..., Any])

_PLACES = {
    "serial": "in the caller",
    "native": "in native code on {} thread{}",
    "threads": "on {} thread{}",
    "fork": "in {} forked worker{}",
    "processes": "in {} worker process{}",
    "executor": "on {} worker{} of an executor",
    "cluster": "on {} thread{} of a cluster",
}


class Run(NamedTuple):
    """One call: where its items ran, and what held it back. Prints as a sentence."""

    items: int
    native: int
    failed: int
    engine: str
    workers: int
    seconds: float
    reason: str

    def __repr__(self) -> str:
        plural = "" if self.workers == 1 else "es" if self.engine == "processes" else "s"
        place = _PLACES[self.engine].format(self.workers, plural)
        notes = [f"{self.failed:,} failed"] * bool(self.failed)
        notes += [f"{self.native:,} native"] * (self.native not in (0, self.items))
        count = f"{self.items:,} item{'s' * (self.items != 1)}"
        count += f" ({', '.join(notes)})" if notes else ""
        time = f"{self.seconds:.2f} s" if self.seconds >= 0.1 else f"{1e3 * self.seconds:.2f} ms"
        return f"{count} took {time} {place}. {self.reason}".rstrip()


class RunLog:
    """A call in progress, as the parts of pymr that work on it report."""

    items: int | None = None
    native = failed = 0
    # From a checkpoint. They are not among `items`.
    restored = 0
    seconds = 0.0
    # Whether the driver has run the user's function.
    is_driven = False
    threads_in_the_core = 0
    seconds_interpreted = seconds_in_workers = 0.0
    engine: str | None = None
    workers = 1
    not_compiled = not_parallel = one_thread = advice = ""
    has_warned = False
    # It has the text and the place of that item's error.
    first_skipped: BaseException | None = None

    def count(self, items: int, native: int = 0, failed: int = 0) -> None:
        self.items = (self.items or 0) + items
        self.native += native
        self.failed += failed

    def warn_of_skipped(self) -> None:
        if (first := self.first_skipped) is not None:
            items = f"{self.failed:,} of {(self.items or 0) + self.restored:,} items"
            warn(
                f"pymr skipped {items}. The first, {whereabouts(first)}, raised {first}",
                RuntimeWarning,
            )

    def summary(self) -> Run:
        items, native = self.items or 0, self.native
        if not self.is_driven and self.threads_in_the_core and not self.engine:
            native = items
        reasons = []
        if self.engine and self.seconds_in_workers >= self.seconds_interpreted:
            engine, workers = self.engine, self.workers
            reasons.append(self.advice)
        elif native and 2 * native >= items:
            engine, workers = "native", max(1, self.threads_in_the_core)
            reasons.append(self.one_thread)
        else:
            engine, workers = "serial", 1
            reasons.append(self.not_parallel)
        reasons += [self.not_compiled] * (native < items)
        reason = " ".join(f"{each[0].upper()}{each[1:]}." for each in reasons if each)
        return Run(items, native, self.failed, engine, workers, self.seconds, reason)


class _Logs(threading.local):
    current: RunLog | None = None
    latest: RunLog | None = None


_logs = _Logs()


def current() -> RunLog:
    """Outside any call, a log that nobody will read."""
    return _logs.current or RunLog()


@contextmanager
def apart() -> Iterator[RunLog]:
    """For part of a call that runs elsewhere, and sends its counts back."""
    outer, _logs.current = _logs.current, RunLog()
    try:
        yield _logs.current
    finally:
        _logs.current = outer


def recorded(input_at: int | None) -> Callable[[F], F]:
    """Makes each call the latest run. Unless it says otherwise, its items are that argument's."""

    def decorate(operation: Any) -> Any:
        name = operation.__code__.co_varnames[input_at or 0]

        @functools.wraps(operation)
        def call(*args: Any, **keywords: Any) -> Any:
            outer, started = _logs.current, perf_counter()
            log = _logs.current = RunLog()
            try:
                result = operation(*args, **keywords)
                if log.items is None and input_at is not None:
                    xs = args[input_at] if input_at < len(args) else keywords[name]
                    log.items = len(xs) if isinstance(xs, Sized) else None
                log.warn_of_skipped()
                return result
            finally:
                log.seconds = perf_counter() - started
                _logs.current, _logs.latest = outer, log

        return call

    return decorate


def as_a_step(operation: F) -> F:
    """For an operation that calls another, and is itself the call that `last_run` reports."""
    return vars(operation)["__wrapped__"]  # type: ignore[no-any-return]


def last_run() -> Run | None:
    """Say how this thread's latest call ran, and what would make it faster. None before any.

    >>> import pymr
    >>> pymr.map(str.upper, ["a", "b"])
    ['A', 'B']
    >>> run = pymr.last_run()
    >>> run.items, run.native, run.engine
    (2, 0, 'serial')

    For `imap`, it counts the work so far. See also `explain`.
    """
    return _logs.latest.summary() if _logs.latest else None
