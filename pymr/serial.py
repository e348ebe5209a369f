"""Single-threaded baselines: plain loops, and the core's serial C functions.

Each takes the arguments of its parallel form. It checks `workers`, `chunksize` and `engine`, and
ignores them.
"""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

from pymr._functions import check_signature, checked_function, is_pointer_map, map_in_c
from pymr._job import note_position
from pymr._native.pointers import CFunction, map_pointers
from pymr._options import How, OnError, Options, keeps_errors
from pymr._packing import like
from pymr._sources.objects import read_whole

__all__ = ["map"]


def map(
    f: Callable[..., Any],
    xs: Iterable[Any],
    *more: Iterable[Any],
    on_error: OnError = "raise",
    **how: Unpack[How],
) -> Any:
    """`pymr.map` as a plain loop.

    >>> import pymr
    >>> pymr.serial.map(abs, [-1, 2])
    [1, 2]
    """
    Options(**how)
    f = checked_function(f)
    keep = keeps_errors(on_error)
    if isinstance(f, CFunction) and is_pointer_map(f, (xs, *more)):
        return map_pointers(f, xs, None)
    chunk, failure = read_whole((xs, *more))
    if isinstance(f, CFunction):
        check_signature(f, chunk)
        mapped = None if failure else map_in_c(f, xs, chunk, None)
        if mapped is not None:
            return mapped
    results: list[Any] = []
    for args in zip(*chunk.snapshot().iterators(), strict=False):
        try:
            results.append(f(*args))
        except Exception as error:
            if not keep:
                note_position(error, len(results))
                raise
            results.append(error)
    if failure:
        raise failure
    return like(xs, [results])
