"""Says how a function would run, without calling it."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from pymr._io.chunks import Chunk
from pymr._io.opening import open_source
from pymr._jobs.functions import checked_function, is_pointer_map
from pymr._ops.jobs import make_job
from pymr._plan.binding import bind, why_items_leave, why_not_compiled
from pymr._plan.turns import IN_ORDER

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel

_SAMPLING_SECONDS = 0.2
_STAND_INS = range(64)


class Explanation(NamedTuple):
    """Whether a function compiles, whether it can use every core, and why. Prints as a sentence."""

    name: str
    compiled: bool
    parallel: bool
    reason: str

    def __repr__(self) -> str:
        verdict = "compiles to native code" if self.compiled else "does not compile"
        return f"{self.name} {verdict}: {self.reason}."


def explain(f: Callable[..., Any], xs: Iterable[Any], *more: Iterable[Any]) -> Explanation:
    """Say how `map(f, xs, *more)` will run, and which line stops it from compiling.

    >>> import pymr
    >>> pymr.explain(lambda x: x * x, range(10)).compiled
    True
    >>> pymr.explain(open, ["a.txt"]).compiled
    False

    `f` is not called, though its compiled code is tried on a few items. An iterator is not
    advanced, and is taken to give integers. A generator function is taken for the mapper of
    `map_reduce`.
    """
    function = checked_function(f)
    name = getattr(f, "__qualname__", None) or getattr(f, "__name__", None) or repr(function)
    if is_pointer_map(function, (xs, *more)):
        return Explanation(name, True, True, "it is a C function, and runs on the thread pool")
    job, chunk = make_job(function, None), _sample((xs, *more))
    if job.is_vectorized:
        return Explanation(name, False, True, "it is a ufunc, and runs in blocks on threads")
    if inspect.isgeneratorfunction(function) and not more:
        job.gathers = "pairs"
    bound = bind(job, chunk)
    if bound and bound.program.compiles:
        is_native, reason = _try_out(bound, chunk)
        if is_native:
            return Explanation(name, True, not _keeps_order(bound), reason)
    else:
        reason = why_not_compiled(bound, chunk)

    from pymr._plan.safety import obstacle_in_sight

    obstacle = None if job.is_thread_safe else obstacle_in_sight(job, chunk.first(1))
    place = (
        f"It stays in the caller, because {obstacle}"
        if obstacle
        else "It moves to workers if the first items show that this is safe and pays"
    )
    return Explanation(name, False, not obstacle, f"{reason}. {place}")


def _keeps_order(bound: "BoundKernel") -> bool:
    return bool(bound.program.generators) and not bound.program.seeds_generators


def _try_out(bound: "BoundKernel", chunk: Chunk) -> tuple[bool, str]:
    """Whether items run natively, and what more there is to say."""
    from pymr._compiler.runtime import sampling

    reason = "it runs on every core, unless the job is too small to repay compiling"
    reason = IN_ORDER if _keeps_order(bound) else reason
    if len(chunk) and not sampling.has_effects(bound):
        fates = sampling.sample(bound, chunk, _SAMPLING_SECONDS)
        why = why_items_leave(bound, fates.bailed, fates.strays)
        if not fates.finished and not fates.unfinished:
            return False, f"every sampled item leaves compiled code: {why}"
        if not fates.finished:
            reason = (
                f"no sampled item finished within {_SAMPLING_SECONDS} s, so those that were still "
                "running natively may yet need the interpreter"
            )
        if fates.bailed:
            share = f"{fates.bailed} of {fates.bailed + fates.finished + fates.unfinished}"
            return True, f"{reason}; the interpreter takes {share} sampled items: {why}"
    if bound.program.stops:
        reason += f"; the interpreter takes an item at {why_not_compiled(bound, chunk)}"
    return True, reason


def _sample(iterables: tuple[Iterable[Any], ...]) -> Chunk:
    whole = open_source(
        [xs for xs in iterables if not isinstance(xs, Iterator)] or [_STAND_INS]
    ).peek()
    columns = iter(whole.columns)
    stand_in = range(len(whole))
    return Chunk.whole(
        tuple(stand_in if isinstance(xs, Iterator) else next(columns) for xs in iterables)
    )
