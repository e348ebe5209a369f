"""Runs a kernel on a few items, to see what becomes of them. The results are thrown away."""

from time import perf_counter
from typing import TYPE_CHECKING, NamedTuple

from pymr._io.chunks import Chunk

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel

_MOST_ITEMS = 64
_LONG_ITEMS = 4


class Fates(NamedTuple):
    finished: int
    bailed: int
    # Of those that bailed out, the ones that the kernel never took.
    strays: int
    # Still running at the limit, or not begun.
    unfinished: int


def has_effects(bound: "BoundKernel") -> bool:
    """A C function must not be run for nothing."""
    return bound.program.calls_c


def sample(bound: "BoundKernel", chunk: Chunk, seconds: float) -> Fates:
    """Of items spread over the chunk, which share the time."""
    count = min(len(chunk), _MOST_ITEMS)
    # Uneven steps, so as not to fall in with a pattern among the items.
    places = [int((i + i * 0.618 % 1) * len(chunk) / count) for i in range(count)]
    batches = (bound.batch(chunk.after(place).first(1)) for place in places)
    finished = bailed = strays = 0
    bound.kernel.compile()
    deadline = perf_counter() + seconds
    for batch in batches:
        # No one item may use up the time of the others.
        limit = min(deadline, perf_counter() + seconds / min(count, _LONG_ITEMS))
        if batch.try_out(limit):
            finished += not batch.has_bailed
            bailed += batch.has_bailed
            strays += batch.has_strays
        if perf_counter() > deadline:
            break
    return Fates(finished, bailed, strays, count - finished - bailed)
