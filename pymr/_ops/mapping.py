"""Operations that call a function on each item, and keep the order."""

import itertools
import operator
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from time import perf_counter
from typing import Any, Literal, Protocol, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from pymr._base import runs
from pymr._base.runs import recorded
from pymr._columns.base import Container
from pymr._columns.containers import container_of, in_container, result_container
from pymr._columns.packing import ArrayPart, as_list, joined, truth_mask
from pymr._driver import loop
from pymr._io.iterators import is_constant
from pymr._io.opening import open_source, opener
from pymr._io.source import Source
from pymr._io.stream import Stream
from pymr._jobs.failures import STRICT, FailurePolicy, OnError, RaiseOrSkip, checked_policy
from pymr._jobs.functions import checked_function, is_pointer_map, map_in_c
from pymr._jobs.job import Job, Outcome, with_gaps
from pymr._jobs.options import How, Options
from pymr._jobs.saving import Key, Path, Saving, checked_saving, refuse_pointers
from pymr._native.pointers import CFunction, map_pointers
from pymr._ops.jobs import as_read_by, make_job, seeder_for

T = TypeVar("T")
R = TypeVar("R")


class _Series(Protocol):
    @property
    def iloc(self) -> Any: ...

    def __iter__(self) -> Iterator[Any]: ...


class _PolarsOrArrow(Protocol):
    @property
    def null_count(self) -> Any: ...

    def __iter__(self) -> Iterator[Any]: ...


class _Mapping(How, total=False):
    timeout: float | None
    retries: int
    seed: int | None
    checkpoint: Path
    checkpoint_key: Key


class _Raising(_Mapping, total=False):
    on_error: RaiseOrSkip


class _Either(_Mapping, total=False):
    on_error: OnError


# An array is also an iterable, so the overloads overlap; the first that fits is right.
@overload
def map(  # type: ignore[overload-overlap]
    f: Callable[..., Any], xs: NDArray[Any], *more: Iterable[Any], **how: Unpack[_Either]
) -> NDArray[Any]: ...
@overload
def map(
    f: Callable[..., Any],
    xs: _Series | _PolarsOrArrow,
    *more: Iterable[Any],
    **how: Unpack[_Either],
) -> Any: ...
@overload
def map(f: Callable[[T], R], xs: Iterable[T], **how: Unpack[_Raising]) -> list[R]: ...
@overload
def map(
    f: Callable[..., R],
    xs: Iterable[Any],
    ys: Iterable[Any],
    /,
    *more: Iterable[Any],
    **how: Unpack[_Raising],
) -> list[R]: ...
@overload
def map(
    f: Callable[..., R],
    xs: Iterable[Any],
    *more: Iterable[Any],
    on_error: Literal["return"],
    **how: Unpack[_Mapping],
) -> list[R | Exception]: ...
@recorded(input_at=1)
def map(
    f: Callable[..., Any],
    xs: Iterable[Any],
    *more: Iterable[Any],
    on_error: OnError = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    checkpoint: Path = None,
    checkpoint_key: Key = None,
    **how: Unpack[How],
) -> Any:
    """Return `[f(*args) for args in zip(xs, *more, strict=True)]`, on every core.

    >>> import pymr
    >>> pymr.map(lambda x, y: x * y, range(4), [10, 20, 30, 40])
    [0, 20, 60, 120]

    A NumPy, pandas, Polars or Arrow column gives one of its kind.
    See also `imap`, `starmap` and `explain`.
    """
    options, f = Options(**how), checked_function(f)
    policy = checked_policy(on_error, timeout, retries, options)
    saving = checked_saving(checkpoint, checkpoint_key)
    if isinstance(f, CFunction) and is_pointer_map(f, (xs, *more)):
        if policy.timeout:
            raise ValueError("a function over pointers runs on threads, so timeout= cannot stop it")
        refuse_pointers(saving)
        return map_pointers(f, xs, options.threads)
    container = result_container(xs, policy.returns)
    xs = _as_needed(xs, f, saving)
    finished = mapped(f, (xs, *more), options, policy, seed, saving, wants_objects=not container)
    return _gathered(container, finished, policy)


def _as_needed(xs: Any, f: object, saving: Saving | None) -> Any:
    """A checkpoint's items must stay the same when `f` has come to read other keys."""
    return xs if saving else as_read_by(xs, f)


def mapped(
    f: Any,
    iterables: tuple[Any, ...],
    options: Options,
    policy: FailurePolicy = STRICT,
    seed: int | None = None,
    saving: Saving | None = None,
    **traits: Any,
) -> list[Outcome]:
    """`map`'s results, before they are put in a container. `traits` are for `Job`."""
    source = open_source(iterables, options.given_threads)
    job = make_job(f, source, policy, seeder=seeder_for(f, seed, options), **traits)
    f = job.f
    if isinstance(f, CFunction) and isinstance(source, Stream) and is_constant(source.first):
        source.allow_reading_ahead()
    is_all_in_hand = source.whole is not None and not source.failure
    if isinstance(f, CFunction) and is_all_in_hand and not (options.progress or job.star or saving):
        results = map_in_c(f, source.rest.columns[0], options.threads)
        if results is not None:
            return [Outcome(source.rest, len(results), ArrayPart(results))]
    return loop.run(job, source, options, saving=saving)


def _gathered(container: Container | None, finished: list[Outcome], policy: FailurePolicy) -> Any:
    if container and policy.skips and (skipped := _failed(finished)):
        is_kept = with_gaps(np.ones(len(container.data) - len(skipped), bool), skipped)
        container = container_of(container.filter(is_kept))
    return in_container(container, [outcome.results for outcome in finished])


def _failed(finished: list[Outcome]) -> list[int]:
    return [position for outcome in finished for position in outcome.failures.positions]


@recorded(input_at=1)
def starmap(
    f: Callable[..., Any],
    rows: Iterable[Iterable[Any]],
    *,
    on_error: OnError = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    checkpoint: Path = None,
    checkpoint_key: Key = None,
    **how: Unpack[How],
) -> Any:
    """Return `[f(*row) for row in rows]`, on every core.

    >>> import pymr
    >>> pymr.starmap(pow, [(2, 5), (3, 2)])
    [32, 9]

    See also `map`.
    """
    options, f = Options(**how), checked_function(f)
    policy = checked_policy(on_error, timeout, retries, options)
    saving = checked_saving(checkpoint, checkpoint_key)
    container = result_container(rows, policy.returns)
    finished = mapped(
        f, (rows,), options, policy, seed, saving, star=True, wants_objects=not container
    )
    return _gathered(container, finished, policy)


@recorded(input_at=None)
def imap(
    f: Callable[..., Any],
    xs: Iterable[Any],
    *more: Iterable[Any],
    ordered: bool = True,
    on_error: OnError = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    checkpoint: Path = None,
    checkpoint_key: Key = None,
    **how: Unpack[How],
) -> "Results":
    """Yield `map`'s results as they are wanted, reading only a bounded way ahead.

    >>> import itertools, pymr
    >>> next(pymr.imap(lambda x: x + 1, itertools.count()))
    1

    With `ordered=False`, results come as they are ready. Closing the iterator stops the work.
    """
    options, f = Options(**how), checked_function(f)
    policy = checked_policy(on_error, timeout, retries, options)
    saving = checked_saving(checkpoint, checkpoint_key)
    job = make_job(f, None, policy, seeder=seeder_for(f, seed, options), wants_objects=True)
    open_lazily = opener(
        (_as_needed(xs, f, saving), *more), is_lazy=True, threads=options.given_threads
    )
    return Results.of(
        _parts(job, open_lazily, options, loop.Consumer(ordered), runs.current(), saving)
    )


class Results(itertools.chain[Any]):
    """An iterator with a generator's `close`, and none of its cost for each item."""

    _parts: Generator[Iterable[Any], None, None]

    @classmethod
    def of(cls, parts: Generator[Iterable[Any], None, None]) -> "Results":
        results: Any = cls.from_iterable(parts)
        results._parts = parts
        return results  # type: ignore[no-any-return]

    def close(self) -> None:
        self._parts.close()


def _parts(
    job: Job,
    open_lazily: Callable[[], Source],
    options: Options,
    consumer: loop.Consumer,
    log: runs.RunLog,
    saving: Saving | None,
) -> Generator[Iterable[Any], None, None]:
    resumed = perf_counter()
    outcomes = loop.outcomes(job, open_lazily(), options, True, log, consumer, saving=saving)
    # Closing it early is an end like any other.
    with suppress(GeneratorExit), closing(outcomes):
        for outcome in outcomes:
            log.seconds += perf_counter() - resumed
            if isinstance(outcome.results, Iterator):
                yield outcome.results
            else:
                part = as_list(outcome.results)
                try:
                    yield part
                finally:
                    part.clear()
            if outcome.error is not None:
                raise outcome.error
            resumed = perf_counter()
    log.warn_of_skipped()


@recorded(input_at=1)
def filter(
    f: Callable[[Any], object] | None,
    xs: Iterable[Any],
    *,
    on_error: RaiseOrSkip = "raise",
    timeout: float | None = None,
    retries: int = 0,
    seed: int | None = None,
    **how: Unpack[How],
) -> Any:
    """Return `[x for x in xs if f(x)]`, on every core. With None for `f`, the true items.

    >>> import pymr
    >>> pymr.filter(lambda x: x % 3 == 0, range(10))
    [0, 3, 6, 9]

    A NumPy, pandas, Polars or Arrow column gives a selection from itself.
    """
    options, f = Options(**how), checked_function(bool if f is None else f)
    policy = checked_policy(on_error, timeout, retries, options, can_return=False)
    source = open_source((xs,), options.given_threads)
    seeder = seeder_for(f, seed, options)
    if not (container := container_of(xs)):
        job = make_job(f, source, policy, seeder=seeder, selects=True)
        return joined([outcome.results for outcome in loop.run(job, source, options)])
    job = make_job(f, source, policy, seeder=seeder, convert=operator.truth)
    finished = loop.run(job, source, options)
    masks = [truth_mask(outcome.results) for outcome in finished]
    mask = np.concatenate(masks) if masks else np.empty(0, bool)
    return container.filter(with_gaps(mask, _failed(finished)))
