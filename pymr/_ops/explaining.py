"""Says how a function would run, without running it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from pymr import _history
from pymr._functions import checked_function, is_pointer_map
from pymr._plan import why_not_compiled
from pymr._sources.chunks import Chunk
from pymr._sources.objects import read_whole


class Explanation(NamedTuple):
    """Whether a function compiles, and why. It prints as a sentence."""

    name: str
    compiled: bool
    reason: str

    def __repr__(self) -> str:
        verdict = "compiles to native code" if self.compiled else "does not compile"
        return f"{self.name} {verdict}: {self.reason}."


def explain(f: Callable[..., Any], xs: Iterable[Any], *more: Iterable[Any]) -> Explanation:
    """Say whether `map(f, xs, *more)` compiles, and if not, which line stops it.

    >>> import pymr
    >>> pymr.explain(lambda x: x * x, range(10)).compiled
    True
    >>> pymr.explain(str.upper, ["a"]).reason
    'its items are str objects'

    `f` is not called. An iterator is not advanced, and is taken to give integers.
    """
    from pymr._compiler import inputs

    function = checked_function(f)
    name = getattr(f, "__qualname__", None) or repr(function)
    if is_pointer_map(function, (xs, *more)):
        return Explanation(name, True, "it is a C function, and runs on the thread pool")
    samples = [range(1) if isinstance(each, Iterator) else each for each in (xs, *more)]
    chunk = Chunk.whole(tuple(read_whole([sample])[0].columns[0] for sample in samples))
    sources = inputs.describe_all(chunk.columns)
    bound = _history.record_for(function).catalog.bind(function, sources) if sources else None
    if bound is None or not bound.program.compiles:
        return Explanation(name, False, why_not_compiled(bound, chunk))
    reason = "it runs on every core, unless the job is too small to repay compiling"
    if bound.program.stops:
        reason += f"; the interpreter takes an item that reaches {why_not_compiled(bound, chunk)}"
    return Explanation(name, True, reason)
