"""A function to call on each item, and what comes of calling it on a chunk."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from time import perf_counter
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from pymr._base.errors import EarlyStop, note_position
from pymr._columns.access import pick
from pymr._columns.packing import as_list, truth_mask
from pymr._io.chunks import Abandoned, Chunk
from pymr._jobs.failures import STRICT, FailurePolicy, Failures
from pymr._jobs.history import Record, record_for
from pymr._native._lists import Paced, drain

if TYPE_CHECKING:
    from pymr._jobs.attempts import Attempts, Witness

_UNSEEDED = nullcontext()


class Outcome:
    """The results for the first `done` items of `chunk`. `error` is from the item after them."""

    __slots__ = ("chunk", "done", "error", "failures", "native", "results")

    def __init__(
        self, chunk: Chunk, done: int, results: Any, error: BaseException | None = None
    ) -> None:
        self.chunk = chunk
        self.done = done
        self.results = results
        self.error = error
        # How many of the items a kernel finished.
        self.native = 0
        # Each of these has an exception for its result or, if it is skipped, has none.
        self.failures = Failures()


class Seeder(Protocol):
    """Gives each item its own random numbers."""

    seed: int

    def generators(self) -> list[Any]:
        """Those that it seeds, in the order of their streams."""

    def borrowed(self) -> AbstractContextManager[None]: ...

    def start_item(self, position: int) -> None: ...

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
    # The same for a batch, however short it is.
    seconds_to_finish_a_batch = 0.0
    # Another of the user's functions that workers will call.
    also_calls: object = None
    # What a kernel logs in place of a result: "pairs", or only their "keys".
    gathers = ""
    # Whether `f` may give an iterator, which does the item's work as it is read.
    gives_iterators = False
    # Whether its items include those that an earlier call failed on, perhaps by losing a worker.
    may_crash = False
    # Set in a worker whose death the job can outlive.
    witness: "Witness | None" = None

    def __init__(
        self,
        f: Callable[..., Any],
        policy: FailurePolicy = STRICT,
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
        self.policy = policy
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
        if self.gathers and self.policy.skips:
            # An effect may fail, and its item's pairs would be in the log already.
            return False
        return self.convert in (None, operator.truth) or self.ends_at_truth

    @property
    def tests_truth(self) -> bool:
        """Whether nothing else of a result is used."""
        return self.ends_at_truth or self.selects or self.convert is operator.truth

    def varied(self, **traits: Any) -> Self:
        job = object.__new__(type(self))
        vars(job).update(vars(self), **traits)
        return job

    def as_long_as(self, may_continue: Callable[[], bool]) -> Self:
        """A copy that asks this before each item."""
        return self.varied(may_continue=may_continue)

    def replay(self, chunk: Chunk, endings: Iterable[tuple[object, Exception | None]]) -> Outcome:
        """For items that have ended elsewhere, each with a result of `f` or an error."""
        from pymr._jobs.attempts import replayer

        alone = dict.fromkeys(("seeder", "may_continue", "witness"))
        policy = FailurePolicy(self.policy.on_error)
        return self.varied(f=replayer(endings), policy=policy, star=False, **alone).interpret(chunk)

    def __getstate__(self) -> dict[str, Any]:
        # Kernels and timings belong to one process.
        return vars(self) | {"record": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, record=record_for(state["f"]))

    def interpret(self, chunk: Chunk, seconds: float = math.inf, credit: float = 0.0) -> Outcome:
        """Call the function on each item, until the chunk or the time runs out.

        An item that takes less than `credit` seconds uses none of the time.
        """
        is_wrapped = self.witness or self.policy.wraps_calls
        is_plain = not (self.star or self.may_continue or self.seeder or is_wrapped)
        is_plain &= not self.selects or (chunk.is_loaded and not self.policy.goes_on)
        is_python = type(self.f) in (FunctionType, MethodType)
        is_quicker = is_python if chunk.is_loaded else not self.convert
        if is_plain and len(chunk.columns) == 1 and is_quicker:
            return self._call_on_one(chunk, seconds, credit)
        arguments = chunk.iterators()
        if self.may_continue:
            arguments[0] = _while(self.may_continue, arguments[0])
        if self.seeder:
            arguments[0] = self.seeder.before_each(arguments[0], chunk)
        with self.seeder.borrowed() if self.seeder else _UNSEEDED:
            if is_wrapped:
                with self._attempts().each(chunk, arguments) as calls:
                    return self._call_each(chunk, calls, seconds, credit)
            calls = (itertools.starmap if self.star else map)(self.f, *arguments)
            return self._call_each(chunk, calls, seconds, credit)

    def _attempts(self) -> "Attempts":
        from pymr._jobs.attempts import Attempts, listed

        f = functools.partial(listed, self.f) if self.gives_iterators else self.f
        reseed = self.seeder.start_item if self.seeder else None
        return Attempts(f, self.star, self.policy, self.witness, reseed)

    def _call_each(
        self, chunk: Chunk, calls: Iterator[Any], seconds: float, credit: float
    ) -> Outcome:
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
            if items is not None:
                next(items)
            seconds = deadline - perf_counter()
        return outcome

    def _call_on_one(self, chunk: Chunk, seconds: float, credit: float) -> Outcome:
        """The same for the commonest job. Python calls Python faster than C does."""
        f, items = self.f, Paced(chunk.unkept_items(), len(chunk), seconds, credit)
        results: list[Any] = []
        outcome, skipped = Outcome(chunk, 0, results), 0
        while True:
            try:
                if self.selects:
                    for item in items:
                        if f(item):
                            results.append(item)
                elif convert := self.convert:
                    for item in items:
                        results.append(convert(f(item)))
                else:
                    for item in items:
                        results.append(f(item))
            except BaseException as error:
                outcome.done = max(0, items.taken - 1) if self.selects else len(results) + skipped
                if items.taken == outcome.done:
                    # A signal handler raised it, between two items.
                    raise
                if self._goes_on(outcome, error):
                    skipped = outcome.done - len(results)
                    continue
                return outcome
            outcome.done = items.taken
            if items.has_ended:
                chunk.ran_out(items.take_error())
            return outcome

    def _goes_on(self, outcome: Outcome, error: BaseException) -> bool:
        """Take in what the next item has raised."""
        if isinstance(error, Abandoned):
            return False
        is_a_failure = isinstance(error, Exception) and not isinstance(error, EarlyStop)
        if is_a_failure and self.policy.goes_on:
            if not self.policy.skips:
                outcome.results.append(error)
            outcome.failures.add(outcome.chunk.position(outcome.done), error)
            outcome.done += 1
            return True
        if isinstance(error, Exception) and outcome.done < len(outcome.chunk):
            note_position(error, outcome.chunk.position(outcome.done))
        outcome.error = error
        return False

    def finish(self, outcome: Outcome) -> Outcome:
        """Bring a kernel's results, one for each item, into the form that `interpret` gives."""
        chunk, skipped = outcome.chunk, self._leave_out_skipped(outcome)
        if self.selects:
            kept = np.flatnonzero(with_gaps(truth_mask(outcome.results), skipped)) + chunk.start
            outcome.results = as_list(pick(chunk.columns[0], kept))  # type: ignore[arg-type]
        return outcome

    def _leave_out_skipped(self, outcome: Outcome) -> Sequence[int]:
        """Gives their indices."""
        if not (outcome.failures and self.policy.skips) or isinstance(outcome.results, list):
            return ()
        indices = outcome.chunk.indices_of(outcome.failures.positions)
        outcome.results.leave_out(indices)
        return indices  # type: ignore[return-value]

    def for_repairs(self) -> "Job":
        """A job that gives one result for each item that is not skipped, as a kernel does."""
        return self._plain(operator.truth if self.selects else self.convert)

    def _plain(self, convert: Callable[[Any], Any] | None) -> "Job":
        """One that calls `f` just as this does, and has no results but what `convert` gives."""
        job = Job(
            self.f,
            self.policy,
            self.star,
            convert=convert,
            is_thread_safe=self.is_thread_safe,
            seeder=self.seeder,
            may_continue=self.may_continue,
            record=self.record,
        )
        job.witness, job.may_crash = self.witness, self.may_crash
        job.gives_iterators = self.gives_iterators
        return job


def with_gaps(mask: NDArray[np.bool_], gaps: Sequence[int]) -> NDArray[np.bool_]:
    """`mask`, stretched so that it is false at these indices."""
    return np.insert(mask, np.subtract(gaps, np.arange(len(gaps))), False) if len(gaps) else mask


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
