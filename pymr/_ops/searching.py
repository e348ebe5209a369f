"""Finds items by value or by a test."""

from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, Unpack

import numpy as np

from pymr._base.errors import EarlyStop
from pymr._base.runs import recorded
from pymr._columns.packing import truth_mask
from pymr._driver import loop
from pymr._io.opening import opener
from pymr._jobs.arguments import NO_VALUE, check_query, check_sorted_input
from pymr._jobs.failures import FailurePolicy
from pymr._jobs.functions import checked_function
from pymr._jobs.job import Job, Outcome, stop_if_true
from pymr._jobs.options import How, Options
from pymr._jobs.ufuncs import is_blockwise
from pymr._ops.jobs import make_job
from pymr._searching import linear, placing
from pymr._searching.matches import MISS, Match


@recorded(input_at=0)
def linear_search(
    xs: Iterable[Any],
    value: Any = NO_VALUE,
    *,
    where: Callable[[Any], object] | None = None,
    compare: Any = None,
    **how: Unpack[How],
) -> Match:
    """The first item that equals `value`, or for which `where` is true. It stops early.

    >>> import itertools, pymr
    >>> pymr.linear_search([55, 30, 68, 30], 30)
    Match(position=1, record=30)
    >>> pymr.linear_search(itertools.count(1), where=lambda n: n * n > 200)
    Match(position=14, record=15)

    See also `binary_search` and `partition`.
    """
    options = Options(**how)
    check_query(xs, value, where, compare)
    if (match := linear.first_pointer(xs, value, where, compare, options.threads)) is not None:
        return match
    if where is None:
        return linear.first_equal(xs, value, options.threads)
    return _first_where(checked_function(where, "where"), xs, options)


@recorded(input_at=0)
def binary_search(
    sorted_xs: Iterable[Any], value: Any, *, compare: Any = None, **how: Unpack[How]
) -> Match:
    """The first item that equals `value`, among items in ascending order.

    >>> import pymr
    >>> pymr.binary_search([30, 55, 55, 68], 55)
    Match(position=1, record=55)

    See also `searchsorted`, which does many searches at once.
    """
    Options(**how)
    check_sorted_input(sorted_xs, compare)
    return placing.first_in_sorted(sorted_xs, value, compare)


@recorded(input_at=1)
def searchsorted(
    sorted_xs: Iterable[Any],
    values: Any,
    side: str = "left",
    *,
    compare: Any = None,
    **how: Unpack[How],
) -> Any:
    """For each value, how many items are below it or, with `side="right"`, not above it.

    >>> import pymr
    >>> pymr.searchsorted([30, 55, 55, 68], [55, 60.5, 0])
    [1, 3, 0]
    """
    threads = Options(**how).threads
    check_sorted_input(sorted_xs, compare, side)
    return placing.places(sorted_xs, values, side, compare, threads)


class SearchJob(Job):
    window = (128, 1 << 19)
    ends_at_truth = True

    def __init__(
        self, where: Callable[[Any], object], policy: FailurePolicy, **traits: Any
    ) -> None:
        super().__init__(where, policy, convert=stop_if_true, **traits)

    def finish(self, outcome: Outcome) -> Outcome:
        first = outcome.results.first_true(0, outcome.done)
        if first < outcome.done:
            return Outcome(outcome.chunk, first, [], EarlyStop())
        return Outcome(outcome.chunk, outcome.done, [], outcome.error)


def _first_where(where: Callable[[Any], object], xs: Any, options: Options) -> Match:
    if isinstance(xs, np.ndarray) and xs.ndim == 1 and xs.dtype.kind not in "biufc":
        xs = iter(xs)
    source = opener((xs,), is_lazy=True, threads=options.given_threads)()
    job = make_job(where, None if is_blockwise(where) else source, kind=SearchJob)
    with closing(loop.outcomes(job, source, options, is_lazy=True)) as outcomes:
        for outcome in outcomes:
            if job.is_vectorized and (truths := truth_mask(outcome.results)).any():
                return _match(outcome, int(truths.argmax()))
            if isinstance(outcome.error, EarlyStop):
                return _match(outcome, outcome.done)
            if outcome.error is not None:
                raise outcome.error
    return MISS


def _match(outcome: Outcome, index: int) -> Match:
    return Match(outcome.chunk.position(index), next(outcome.chunk.after(index).first(1).items()))
