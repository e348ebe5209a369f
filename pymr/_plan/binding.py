"""Finds a job's kernel, and says what keeps items out of it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from pymr._io.chunks import Chunk
from pymr._jobs.job import Job

if TYPE_CHECKING:
    from pymr._compiler.ir.context import Signature
    from pymr._compiler.runtime.kernel import BoundKernel

_STOPS_NAMED = 3
# A kernel does not tell where an item left it.
_UNTOLD = (
    "something raises or needs the interpreter, as when a number outgrows 64 bits,"
    " or NaNs, sets or objects are sorted"
)


def signature_for(job: Job, chunk: Chunk) -> "Signature | None":
    from pymr._compiler.runtime.inputs import signature_of

    uses = {"allows_effects": job.allows_effects, "tests_truth": job.tests_truth}
    return signature_of(chunk.columns, job.star, gathers=job.gathers, **uses)


def bind(job: Job, chunk: Chunk) -> "BoundKernel | None":
    signature = signature_for(job, chunk)
    return None if signature is None else bind_to(job, signature, chunk)


def bind_to(
    job: Job, signature: "Signature", chunk: Chunk, go_on: Callable[[], bool] | None = None
) -> "BoundKernel":
    """`OutOfTime` if it needs translating, and `go_on` says no."""
    if job.record.catalog is None:
        from pymr._compiler.runtime.catalog import Catalog

        job.record.catalog = Catalog()
    bound: BoundKernel = job.record.catalog.bind(job.f, signature, chunk, go_on)
    bound.seeder = job.seeder
    return bound


def has_lost_its_loops(bound: "BoundKernel") -> bool:
    """Whether stops have cut every loop, so that only an item that makes no trip can finish."""
    from pymr._plan.footprint import has_loops

    codes = (stop.code for stop in bound.program.stops if not stop.reason.startswith("raises"))
    return not bound.program.has_loops and any(code and has_loops(code) for code in codes)


def why_not_compiled(bound: "BoundKernel | None", chunk: Chunk) -> str:
    from pymr._compiler.runtime.inputs import name_of_items

    if bound is None:
        return f"its items are {name_of_items(chunk.columns)}"
    return first_stop(bound)


def first_stop(bound: "BoundKernel") -> str:
    stops = _blockers(bound) or [str(stop) for stop in bound.program.stops]
    return stops[0] if stops else f"no item can finish: it never ends, or {_UNTOLD}"


def why_items_leave(bound: "BoundKernel", left: int, strays: int, raised: int = 0) -> str:
    """Of the items that `left` a kernel, it never took the `strays`, and some have `raised`."""
    if 2 * strays > left:
        return "they differ in type or shape from the rest, or are beyond 64 bits"
    if 2 * raised > left:
        return "they raise"
    stops = "; or ".join(_blockers(bound)[:_STOPS_NAMED])
    return f"{stops}; or else {_UNTOLD}" if stops else _UNTOLD


def _blockers(bound: "BoundKernel") -> list[str]:
    stops = sorted(bound.program.stops, key=lambda stop: stop.line)
    return list(dict.fromkeys(str(stop) for stop in stops if not stop.reason.startswith("raises")))
