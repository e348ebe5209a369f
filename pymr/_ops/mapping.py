"""Operations that give one result for each item, in order."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

from pymr import _driver
from pymr._functions import check_signature, checked_function, is_pointer_map, map_in_c
from pymr._job import Job
from pymr._native.pointers import CFunction, map_pointers
from pymr._options import How, OnError, Options, keeps_errors
from pymr._packing import like
from pymr._sources.objects import read_whole


def map(
    f: Callable[..., Any],
    xs: Iterable[Any],
    *more: Iterable[Any],
    on_error: OnError = "raise",
    **how: Unpack[How],
) -> Any:
    """Return `[f(*args) for args in zip(xs, *more, strict=True)]`, compiled and in parallel.

    >>> import pymr
    >>> pymr.map(lambda x, y: x * y, range(4), [10, 20, 30, 40])
    [0, 20, 60, 120]

    An array gives an array. See also `explain` and `serial.map`.
    """
    options = Options(**how)
    job = Job(checked_function(f), keeps_errors(on_error))
    function = job.f
    if isinstance(function, CFunction) and is_pointer_map(function, (xs, *more)):
        return map_pointers(function, xs, options.team)
    chunk, failure = read_whole((xs, *more))
    if isinstance(function, CFunction):
        check_signature(function, chunk)
        results = None if failure else map_in_c(function, xs, chunk, options.team)
        if results is not None:
            return results
    parts = _driver.run(job, chunk, options)
    if failure:
        raise failure
    return like(xs, parts)
