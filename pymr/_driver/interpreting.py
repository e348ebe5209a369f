"""One step of the interpreter, in the caller or in a worker."""

import math
from contextlib import nullcontext

from pymr._driver.progress import Report
from pymr._io.chunks import Chunk
from pymr._jobs.job import Outcome
from pymr._plan.planner import Planner
from pymr._plan.step import Interpret

_UNWATCHED = nullcontext()


def interpreted(planner: Planner, step: Interpret, chunk: Chunk, report: Report) -> Outcome:
    if step.items < len(chunk):
        chunk = chunk.first(step.items)
    watchdog, now = step.watchdog, planner.clock.wall
    items = watchdog.counting(chunk) if watchdog else chunk
    # An observer needs to see the items' own results.
    interpret = (step.observation is None and planner.in_turn) or planner.job.interpret
    with watchdog or step.observation or step.meter or _UNWATCHED:
        started = now()
        if planner.checkpoint and step.seconds == math.inf:
            outcome = planner.checkpoint.in_slices(planner.job.interpret, items)
        else:
            outcome = interpret(items, step.seconds, step.credit)
        seconds = now() - started - (watchdog.seconds_aside if watchdog else 0.0)
    outcome.chunk = chunk if outcome.chunk is items else outcome.chunk
    report(outcome.done)
    planner.after_interpreting(step, outcome, seconds)
    return outcome
