"""A function to call on each item, and what comes of calling it on a chunk."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from time import perf_counter
from types import FunctionType, MethodType
from typing import Any, Protocol, Self

import numpy as np

from pymr._base.errors import EarlyStop, note_position
from pymr._columns.access import pick
from pymr._columns.packing import as_list, truth_mask
from pymr._io.chunks import Abandoned, Chunk
from pymr._jobs.history import Record, record_for
from pymr._native._lists import Paced, drain


class Outcome:
    """The results for the first `done` items of `chunk`. `error` is from the item after them."""

    __slots__ = ("chunk", "done", "error", "failed", "native", "results")

    def __init__(
        self, chunk: Chunk, done: int, results: Any, error: BaseException | None = None
    ) -> None:
        self.chunk = chunk
        self.done = done
        self.results = results
        self.error = error
        # How many of the items a kernel finished, and how many have an exception for a result.
        self.native = self.failed = 0


class Seeder(Protocol):
    """Gives each item its own random numbers."""

    seed: int

    def generators(self) -> list[Any]:
        """Those that it seeds, in the order of their streams."""

    def borrowed(self) -> AbstractContextManager[None]: ...

    def before_each(self, items: Iterator[Any], chunk: Chunk) -> Iterator[Any]: ...


class Job:
    """`f` on each item, or with `star` on each item's values, and then `convert` on the result.

    It does not change once it is made. A subclass says how it differs by these attributes.
    """

    # Whether `interpret` is array code already, which compiling could not improve.
    is_vectorized = False
    # Whether no item matters after the first for which `f` is true.
    ends_at_truth = False
    # Whether workers could do anything but add the cost of moving the items.
    is_worth_moving = True
    # Whether a chunk has one result in all, which grows far more slowly than the chunk.
    combines = False
    # How many items a lazy job computes at a time: at first, and at most.
    window = (128, 1 << 16)
    # A chunk should keep a worker busy for about this long.
    chunk_seconds = 0.02
    # What each item still costs after a kernel has computed it.
    seconds_to_finish = 0.0
    # Another of the user's functions that workers will call.
    also_calls: object = None
    # What a kernel logs in place of a result: "pairs", or only their "keys".
    gathers = ""

    def __init__(
        self,
        f: Callable[..., Any],
        keeps_errors: bool = False,
        star: bool = False,
        *,
        convert: Callable[[Any], Any] | None = None,
        selects: bool = False,
        wants_objects: bool = False,
        is_thread_safe: bool = False,
        seeder: Seeder | None = None,
        may_continue: Callable[[], bool] | None = None,
        record: Record | None = None,
    ) -> None:
        self.f = f
        self.keeps_errors = keeps_errors
        self.star = star
        self.convert = convert
        # Whether the results are the items for which `f` is true.
        self.selects = selects
        # Whether the results will be wanted as Python objects.
        self.wants_objects = wants_objects
        self.is_thread_safe = is_thread_safe or self.is_vectorized
        # Thread-safe code draws nothing from Python's generators.
        self.seeder = None if self.is_thread_safe else seeder
        # Asked before each item; false ends the job there.
        self.may_continue = may_continue
        self.record = record or record_for(f)

    @property
    def allows_effects(self) -> bool:
        """Whether a kernel may log them. It does not `convert`, which might end the job."""
        return self.convert in (None, operator.truth) or self.ends_at_truth

    @property
    def tests_truth(self) -> bool:
        """Whether nothing else of a result is used."""
        return self.ends_at_truth or self.selects or self.convert is operator.truth

    def as_long_as(self, may_continue: Callable[[], bool]) -> Self:
        """A copy that asks this before each item."""
        job = object.__new__(type(self))
        vars(job).update(vars(self), may_continue=may_continue)
        return job

    def __getstate__(self) -> dict[str, Any]:
        # Kernels and timings belong to one process.
        return vars(self) | {"record": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, record=record_for(state["f"]))

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        """Call the function on each item, until the chunk or the time runs out.

        An item that takes less than `credit` seconds uses none of the time.
        """
        is_plain = not (self.star or self.selects or self.may_continue or self.seeder)
        is_python = type(self.f) in (FunctionType, MethodType)
        is_quicker = is_python if chunk.is_loaded else not self.convert
        if is_plain and len(chunk.columns) == 1 and is_quicker:
            return self._call_on_one(chunk, seconds, credit)
        arguments = chunk.iterators()
        if self.may_continue:
            arguments[0] = _while(self.may_continue, arguments[0])
        if self.seeder is None:
            return self._call_each(chunk, arguments, seconds, credit)
        arguments[0] = self.seeder.before_each(arguments[0], chunk)
        with self.seeder.borrowed():
            return self._call_each(chunk, arguments, seconds, credit)

    def _call_each(
        self, chunk: Chunk, arguments: list[Iterator[Any]], seconds: float, credit: float
    ) -> Outcome:
        calls: Iterator[Any] = (itertools.starmap if self.star else map)(self.f, *arguments)
        if self.convert:
            calls = map(self.convert, calls)
        items = chunk.items() if self.selects else None
        results: list[Any] = []
        outcome, deadline = Outcome(chunk, 0, results), perf_counter() + seconds
        while seconds > 0 or not outcome.done:
            left = len(chunk) - outcome.done
            taken, has_ended, error = drain(calls, results, left, seconds, credit, items)
            outcome.done += taken
            if has_ended:
                chunk.ran_out(None)
            if error is None or not self._goes_on(outcome, error):
                break
            seconds = deadline - perf_counter()
        return outcome

    def _call_on_one(self, chunk: Chunk, seconds: float, credit: float) -> Outcome:
        """The same for the commonest job. Python calls Python faster than C does."""
        f, items = self.f, Paced(chunk.unkept_items(), len(chunk), seconds, credit)
        results: list[Any] = []
        outcome = Outcome(chunk, 0, results)
        while True:
            try:
                if convert := self.convert:
                    for item in items:
                        results.append(convert(f(item)))
                else:
                    for item in items:
                        results.append(f(item))
            except BaseException as error:
                outcome.done = len(results)
                if items.taken == outcome.done:
                    # A signal handler raised it, between two items.
                    raise
                if self._goes_on(outcome, error):
                    continue
                return outcome
            outcome.done = len(results)
            if items.has_ended:
                chunk.ran_out(items.take_error())
            return outcome

    def _goes_on(self, outcome: Outcome, error: BaseException) -> bool:
        """Take in what the next item has raised."""
        if isinstance(error, Abandoned):
            return False
        if isinstance(error, Exception) and self.keeps_errors:
            outcome.results.append(error)
            outcome.done += 1
            outcome.failed += 1
            return True
        if isinstance(error, Exception) and outcome.done < len(outcome.chunk):
            note_position(error, outcome.chunk.position(outcome.done))
        outcome.error = error
        return False

    def finish(self, outcome: Outcome) -> Outcome:
        """Bring a kernel's results, one for each item, into the form that `interpret` gives."""
        if self.selects:
            chunk = outcome.chunk
            kept = np.flatnonzero(truth_mask(outcome.results)) + chunk.start
            outcome.results = as_list(pick(chunk.columns[0], kept))  # type: ignore[arg-type]
        return outcome

    def for_repairs(self) -> "Job":
        """A job that gives one result for each item, as a kernel does."""
        return Job(
            self.f,
            self.keeps_errors,
            self.star,
            convert=operator.truth if self.selects else self.convert,
            is_thread_safe=self.is_thread_safe,
            seeder=self.seeder,
            may_continue=self.may_continue,
            record=self.record,
        )


def stop_if_true(result: object) -> bool:
    """The `convert` of a job that ends at truth."""
    if result:
        raise EarlyStop
    return False


def _while(may_continue: Callable[[], bool], items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        if not may_continue():
            raise Abandoned
        yield item
