"""Reduces items to one value."""

import functools
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, Unpack

from pymr._base.errors import EarlyStop
from pymr._base.runs import recorded
from pymr._columns.containers import few_items, present
from pymr._driver import loop
from pymr._io.opening import opener
from pymr._jobs.functions import NO_INITIAL, checked_function, pointer_op
from pymr._jobs.options import How, Options
from pymr._native import pointers
from pymr._reducing import shortcuts
from pymr._reducing.folds import fold
from pymr._reducing.names import Named, is_named
from pymr._reducing.runs import RunJob
from pymr._reducing.summary import Summary


@recorded(input_at=1)
def reduce(
    op: Any,
    xs: Iterable[Any],
    initial: Any = NO_INITIAL,
    *,
    map: Callable[[Any], Any] | None = None,
    where: Callable[[Any], object] | None = None,
    associative: bool = False,
    ddof: int = 0,
    **how: Unpack[How],
) -> Any:
    """Reduce `map(x) for x in xs if where(x)` to one value, without building a list.

    >>> import pymr
    >>> pymr.reduce("sum", range(10), map=lambda x: x * x, where=lambda x: x % 2)
    165
    >>> pymr.reduce(("min", "mean"), [3, 1, 8])
    (1, 4.0)
    >>> pymr.reduce(lambda total, digit: 10 * total + digit, [4, 2], 0)
    42

    `op` is a name, a tuple of names, or a function as for `functools.reduce`. A function is
    regrouped, and so run in parallel, only with `associative=True`. See also `reduce_by_key`.
    """
    options = Options(**how)
    f = None if map is None else checked_function(map, "map")
    test = None if where is None else checked_function(where, "where")
    before = [] if initial is NO_INITIAL else [initial]
    is_direct = f is test is None and options.is_local and not options.progress
    if is_direct and isinstance(op, str) and not before:
        answer = shortcuts.of_container(op, xs)
        if answer is not None:
            return answer
    if is_named(op):
        named = Named(op)
        is_plain_count = named.names == Named("count").names and f is test is None and not before
        if is_plain_count and options.is_local and hasattr(type(xs), "_count_items"):
            count = xs._count_items(options)  # type: ignore[attr-defined]
            return (count,) if named.is_tuple else count
        if f is None and test is None:
            xs = present(xs, named.names)
        job = RunJob(f, test, named.wanted, options.threads)
        return _by_name(named, job, xs, before, ddof, options)
    if (function := pointer_op(op, xs, before)) and f is None and test is None:
        threads = options.threads if associative else pointers.in_one_chunk(len(xs))  # type: ignore[arg-type]
        return pointers.reduce_pointers(function, xs, before, threads)
    if is_direct and not associative and (items := few_items(xs)):
        return functools.reduce(op, items, *before)
    with closing(_outcomes(RunJob(f, test, None, options.threads), xs, options)) as outcomes:
        for outcome in outcomes:
            if len(outcome.results):
                before = [fold(op, before, outcome.results, associative, options)]
            if outcome.error is not None:
                raise outcome.error
    if not before:
        raise TypeError("reduce() of empty iterable with no initial value")
    return before[0]


def _by_name(
    named: Named, job: RunJob, xs: Any, before: list[Any], ddof: int, options: Options
) -> Any:
    total = Summary(named.wanted)
    if before:
        named.check_takes_initial()
        total.absorb(Summary.of(before, named.wanted))
    if named.can_stop_early:
        job.window = 128, job.window[1]
        if len(set(named.names)) == 1:
            job.stop_at("any" in named.names)
    if options.is_cluster and not named.can_stop_early:
        from pymr._driver import tree
        from pymr._ops.distributed_folds import Summarizing

        for part in tree.fold(Summarizing(job, named.wanted, bool(before)), (xs,), options):
            total.absorb(part)
    else:
        _absorb_outcomes(total, named, job, xs, options)
    if not total.size:
        total.has_floats = (
            job.is_vectorized and getattr(getattr(xs, "dtype", None), "kind", "") == "f"
        )
    return named.answer(total, ddof)


def _absorb_outcomes(total: Summary, named: Named, job: RunJob, xs: Any, options: Options) -> None:
    with closing(_outcomes(job, xs, options, named.can_stop_early)) as outcomes:
        for outcome in () if named.is_decided(total) else outcomes:
            if isinstance(outcome.results, Summary):
                total.absorb(outcome.results)
            if isinstance(outcome.error, EarlyStop):
                total.absorb(Summary.of(["any" in named.names], named.wanted))
            if named.is_decided(total):
                break
            if outcome.error is not None:
                raise outcome.error


def _outcomes(job: RunJob, xs: Any, options: Options, may_stop: bool = False) -> loop.Outcomes:
    # With no function to call, a whole array can go to the core at once.
    is_lazy = may_stop or options.progress or not job.is_vectorized
    return loop.outcomes(job, opener((xs,), is_lazy=True)(), options, is_lazy)
