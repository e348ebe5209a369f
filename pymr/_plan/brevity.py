"""Jobs that are known to end in little more time than a plan for them would take."""

from typing import TYPE_CHECKING, NamedTuple

from pymr._base.errors import OutOfTime
from pymr._io.source import Source
from pymr._jobs.failures import STRICT
from pymr._jobs.history import Record
from pymr._jobs.job import Job, Outcome
from pymr._jobs.options import Options
from pymr._plan.binding import bind_to, signature_for
from pymr._plan.compile_costs import STARTING_A_KERNEL, doubt_a_close_call
from pymr._plan.step import RunKernel

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel, Kernel

_BRIEF_KERNEL_SECONDS = 0.001
# The time of fewer is mostly that of the step.
_TELLING_ITEMS = 32


class Proven(NamedTuple):
    """A kernel that has finished every item of its last step, and leaves nothing but results."""

    kernel: "Kernel"
    seconds_per_item: float


def may_go_unplanned(job: Job, source: Source, options: Options) -> bool:
    """Whether nothing but its length stands between the job and a single step."""
    is_usual = job.policy is STRICT and options.engine == "auto" and not options.progress
    return is_usual and source.whole is not None and len(source.rest) > 0


def is_brief_to_interpret(job: Job, items: int, is_awaited: bool) -> bool:
    """If so, the planner too would begin by interpreting every item, with nothing watching."""
    record, least = job.record, STARTING_A_KERNEL + job.seconds_to_finish_a_batch
    if record.seconds_per_item is None or record.seconds_per_item * items > least:
        return False
    # A consumer may stop early, or share a generator with the items.
    if is_awaited and (record.reads_outside or items > job.window[0]):
        return False
    return record.was_bounded or not record.may_loop


def note_cost(record: Record, outcome: Outcome, seconds: float) -> None:
    """Of a brief job's step in the interpreter."""
    record.seconds_interpreted += seconds
    cost = seconds / max(1, outcome.done)
    if outcome.done < len(outcome.chunk) and outcome.error is None:
        record.seconds_per_item = cost
    elif outcome.done >= _TELLING_ITEMS:
        # One step may have been held up.
        record.seconds_per_item = min(cost, 2 * (record.seconds_per_item or cost))


def brief_kernel(job: Job, source: Source) -> "BoundKernel | None":
    proven, chunk = job.record.proven, source.rest
    if not proven or proven.seconds_per_item * len(chunk) > _BRIEF_KERNEL_SECONDS:
        return None
    if job.ends_at_truth or job.is_vectorized or not (signature := signature_for(job, chunk)):
        return None
    try:
        bound = bind_to(job, signature, chunk, go_on=bool)
    except OutOfTime:
        return None
    if not bound.program.has_loops:
        doubt_a_close_call(job.record, len(chunk))
    return bound if bound.kernel is proven.kernel else None


def proof_from(step: RunKernel, seconds: float, rival: float | None) -> Proven | None:
    """`rival` is the interpreter's time for an item."""
    account, program = step.account, step.bound.program
    if not account.settled or account.interpreted or account.is_dropped:
        return None
    each = seconds / account.settled
    has_won = program.has_loops or rival is None or each < rival
    is_safe = program.is_repeatable and not program.gives_arrays
    return Proven(step.bound.kernel, each) if has_won and is_safe else None
