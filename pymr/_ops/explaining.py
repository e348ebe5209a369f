"""Says how a function would run, without running it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from pymr._functions import checked_function, is_pointer_map
from pymr._ops.jobs import make_job
from pymr._plan.compiling import bind, why_not_compiled
from pymr._sources.chunks import Chunk
from pymr._sources.opening import open_source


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
    >>> pymr.explain(str.upper, ["a"]).compiled
    False

    `f` is not called. An iterator is not advanced, and is taken to give integers.
    """
    function = checked_function(f)
    name = getattr(f, "__qualname__", None) or getattr(f, "__name__", None) or repr(function)
    if is_pointer_map(function, (xs, *more)):
        return Explanation(name, True, True, "it is a C function, and runs on the thread pool")
    job, chunk = make_job(function, None), _sample((xs, *more))
    if job.is_vectorized:
        return Explanation(name, False, True, "it is a ufunc, and runs in blocks on threads")
    bound = bind(job, chunk)
    if bound and bound.program.compiles:
        reason = "it runs on every core, unless the job is too small to repay compiling"
        if bound.program.stops:
            reason += f"; the interpreter takes an item at {why_not_compiled(bound, chunk)}"
        return Explanation(name, True, True, reason)

    from pymr._plan.audition import obstacle_in_sight

    obstacle = None if job.is_thread_safe else obstacle_in_sight(job, chunk.first(1))
    place = (
        f"It stays in the caller, because {obstacle}"
        if obstacle
        else "It moves to workers if the first items show that this is safe and pays"
    )
    return Explanation(name, False, not obstacle, f"{why_not_compiled(bound, chunk)}. {place}")


def _sample(iterables: tuple[Iterable[Any], ...]) -> Chunk:
    whole = open_source(
        [xs for xs in iterables if not isinstance(xs, Iterator)] or [range(1)]
    ).peek()
    columns = iter(whole.columns)
    stand_in = range(len(whole))
    return Chunk.whole(
        tuple(stand_in if isinstance(xs, Iterator) else next(columns) for xs in iterables)
    )
