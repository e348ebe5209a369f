"""Keeps a function from changing the items that it has yet to be given."""

from types import FunctionType, MethodDescriptorType

from pymr._io.chunks import Chunk
from pymr._io.source import Source
from pymr._jobs.job import Job

# Below this many items, copying the input is cheaper than checking whether that is needed.
_CHEAP_TO_COPY = 200_000


def detached(job: Job, source: Source, chunk: Chunk) -> Chunk:
    """The same items, out of reach of the function, as the source's are from now on."""
    if source.is_detached or source.whole is None:
        return chunk
    source.is_detached = True
    if not _may_reach(job, source.rest):
        return chunk
    source.detach()
    return Chunk(source.rest.columns, chunk.start, chunk.stop, chunk.positions)


def _may_reach(job: Job, chunk: Chunk) -> bool:
    f = job.f
    if job.is_thread_safe:
        return False
    if type(f) is FunctionType:
        if not (job.record.reads_outside or f.__defaults__ or f.__kwdefaults__):
            return False
    elif type(f) is MethodDescriptorType or getattr(f, "__module__", "") == "builtins":
        return False
    if len(chunk) < _CHEAP_TO_COPY:
        return True
    from pymr._guard.watch import may_reach

    return may_reach(f, chunk)
