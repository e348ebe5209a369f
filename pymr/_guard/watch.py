"""What is watched while a job runs: the function's reach, shared state, and the items."""

import functools
import math
import os
import pickle
from collections.abc import Iterator
from time import perf_counter
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from pymr._guard import generators
from pymr._guard.snapshot import Snapshot
from pymr._guard.writes import first_write
from pymr._job import Job
from pymr._modules import loaded
from pymr._sources.chunks import Chunk

_NUMBERS = frozenset({int, float, bool})
_SECONDS_TO_COPY_AN_ITEM = 3e-9


def of_function(job: Job, deadline: float = math.inf) -> Snapshot:
    snapshot = Snapshot(deadline, watches_generators=job.streams is None)
    snapshot.watch("`os.environ`", lambda: os.environ._data.copy())  # type: ignore[attr-defined]
    snapshot.watch("the working directory", lambda: os.stat(".")[1:3])
    snapshot.watch("pyplot's figures", _figures)
    if job.streams is None:
        for name, generator in zip(("random", "np.random"), generators.shared(), strict=False):
            snapshot.watch(f"the generator behind `{name}`", functools.partial(_state, generator))
    snapshot.add("an object that it is bound to", job.f)
    snapshot.add("an object that it is bound to", job.also_calls)
    return snapshot


def of_items(chunk: Chunk, deadline: float = math.inf) -> Snapshot:
    """Its `objects` include the items themselves."""
    snapshot = Snapshot(deadline)
    for column in chunk.trimmed().columns:
        if isinstance(column, list | tuple) and not _NUMBERS.issuperset(map(type, column)):
            snapshot.add("an item", tuple(column))
            snapshot.objects.update(zip(map(id, column), column, strict=True))
        elif isinstance(column, np.ndarray) and column.ndim > 1:
            snapshot.add("an item", column)
    return snapshot


def may_reach(f: object, chunk: Chunk) -> bool:
    """Whether `f` holds one of the columns. True too where that cannot be found out quickly."""
    snapshot = Snapshot(perf_counter() + len(chunk) * _SECONDS_TO_COPY_AN_ITEM)
    try:
        snapshot.add("f", f)
    except Exception:
        return True
    arrays = [each for each in snapshot.objects.values() if isinstance(each, np.ndarray)]
    return "pandas" in snapshot.packages or any(
        id(column) in snapshot.objects
        or (isinstance(column, np.ndarray) and any(np.may_share_memory(column, a) for a in arrays))
        for column in chunk.columns
    )


def _state(generator: object) -> bytes:
    return pickle.dumps(generators.get_state(generator))


def _figures() -> list[tuple[int, int]]:
    helpers = loaded("matplotlib._pylab_helpers")
    managers = helpers.Gcf.get_all_fig_managers() if helpers else []
    return [(manager.num, len(manager.canvas.figure.findobj())) for manager in managers]


def hazard(job: Job, snapshot: Snapshot, chunk: Chunk) -> str | None:
    """Why the function must run in the caller, as far as that shows without running it."""
    root, args = _unwrapped(job.f, _first_arguments(job, chunk))
    for function in snapshot.functions:
        code = function.__code__
        names = code.co_varnames[: code.co_argcount] if function is root else ()
        arguments = dict(zip(names, args, strict=False))
        if found := first_write(function, arguments, is_seeded=job.streams is not None):
            return found
    return snapshot.resource


def _first_arguments(job: Job, chunk: Chunk) -> list[Any]:
    firsts: Iterator[list[Any]] = (list(it)[:1] for it in chunk.first(1).trimmed().iterators())
    args = [item for first in firsts for item in first]
    if job.star:
        return list(args[0]) if args and isinstance(args[0], tuple | list) else []
    return args


def _unwrapped(f: Any, args: list[Any]) -> tuple[object, list[Any]]:
    """The Python function that `f` calls, and the positional arguments that it gets."""
    if isinstance(f, functools.partial):
        return _unwrapped(f.func, [*f.args, *args])
    if isinstance(f, MethodType):
        return _unwrapped(f.__func__, [f.__self__, *args])
    if type(type(f).__call__) is FunctionType:
        return type(f).__call__, [f, *args]
    return f, args
