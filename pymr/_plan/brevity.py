"""Jobs that are known to end before a plan for them could be made."""

from pymr._io.source import Source
from pymr._jobs.failures import STRICT
from pymr._jobs.job import Job
from pymr._jobs.options import Options
from pymr._plan.compile_costs import STARTING_A_KERNEL


def is_brief(job: Job, source: Source, options: Options, is_awaited: bool) -> bool:
    """If so, the planner too would begin by interpreting every item, with nothing watching."""
    record, items = job.record, len(source.rest)
    if record.seconds_per_item is None or record.seconds_per_item * items > STARTING_A_KERNEL:
        return False
    # An item may run long, or draw from a generator that a consumer shares.
    if (record.may_loop and not record.was_bounded) or (is_awaited and record.reads_outside):
        return False
    is_plain = job.policy is STRICT and options.engine == "auto" and not options.progress
    return is_plain and source.whole is not None and 0 < items <= job.window[0]
