"""The only place that chooses how the next items are computed."""

import math
from types import FunctionType, MethodDescriptorType
from typing import TYPE_CHECKING, NamedTuple

from pymr import _history
from pymr._job import Job
from pymr._options import Options
from pymr._sources.chunks import Chunk

if TYPE_CHECKING:
    from pymr._compiler.kernel import BoundKernel
    from pymr._compiler.trial import Trial

# Measured costs, in seconds. A step is taken only when it saves more than it costs.
LOADING_LLVM = 0.06
COMPILING = 0.015
STARTING_A_KERNEL = 25e-6

# A function with loops is compiled once the interpreter has run this many of its lines.
TRIAL_LINES = 100_000

# The interpreter reports back after this long at first, and after twice as long each time.
FIRST_SLICE = 0.0005
LONGEST_SLICE = 0.05


class Step(NamedTuple):
    """Run `kernel`, or else interpret for `seconds`, under `trial` if there is one."""

    seconds: float = math.inf
    kernel: "BoundKernel | None" = None
    trial: "Trial | None" = None


class Planner:
    def __init__(self, job: Job, options: Options, may_compile: bool = True) -> None:
        self.job = job
        self.options = options
        self.record = _history.record_for(job.f)
        self._may_compile = may_compile and options.engine != "serial"
        self._may_try = True
        self._slice = FIRST_SLICE

    def next_step(self, rest: Chunk) -> Step:
        if self._may_compile and (step := self._compiled_step(rest)):
            return step
        seconds, self._slice = self._slice, min(2 * self._slice, LONGEST_SLICE)
        return Step(seconds)

    def observe(self, step: Step, done: int, seconds: float) -> None:
        record = self.record
        if step.kernel:
            # The function changes what its kernel was built from, so a new one would not last.
            self._may_compile = step.kernel.program.is_pure or step.kernel.is_current()
        elif step.trial:
            record.lines_traced += TRIAL_LINES if step.trial.ran_out else step.trial.lines_run
            self._may_try = not step.trial.left_compiled_code
        elif done:
            record.seconds_per_item = seconds / done
            record.seconds_interpreted += seconds

    def may_change_input(self, step: Step) -> bool:
        """Whether the function could reach the list or array that it is being mapped over."""
        if step.kernel:
            return not step.kernel.program.is_pure
        f = self.job.f
        if type(f) is FunctionType:
            return self.record.reads_outside or bool(f.__defaults__ or f.__kwdefaults__)
        return type(f) is not MethodDescriptorType and getattr(f, "__module__", "") != "builtins"

    def _compiled_step(self, rest: Chunk) -> Step | None:
        record = self.record
        is_forced = self.options.engine == "native"
        expected = (record.seconds_per_item or 0.0) * len(rest)
        if record.has_native_code:
            pays = expected > STARTING_A_KERNEL
        else:
            pays = self._repays_compiling(expected)
        if not (pays or is_forced or record.may_loop):
            return None

        bound = self._bind(rest)
        if bound is None:
            self._may_compile = False
            return None
        if not is_forced and not bound.program.has_loops and not pays:
            return None
        if not is_forced and not bound.kernel.is_compiled:
            if trial := self._trial(bound, len(rest)):
                return Step(trial=trial)
            is_proven = bound.program.has_loops and self._may_try
            if not is_proven and not self._repays_compiling(expected):
                return None
        record.has_native_code = True
        return Step(kernel=bound)

    def _repays_compiling(self, expected: float) -> bool:
        # Time already spent counts too, so that many small calls end up compiled.
        cost = COMPILING + (0 if _history.llvm_is_loaded() else LOADING_LLVM)
        return expected > 0 and expected + self.record.seconds_interpreted > cost

    def _bind(self, rest: Chunk) -> "BoundKernel | None":
        from pymr._compiler import inputs

        sources = inputs.describe_all(rest.columns)
        bound = self.record.catalog.bind(self.job.f, sources) if sources else None
        if bound and bound.program.compiles:
            return bound
        if self.options.engine == "native":
            reason = why_not_compiled(bound, rest)
            raise TypeError(f'engine="native" needs a function that compiles: {reason}')
        return None

    def _trial(self, bound: "BoundKernel", items: int) -> "Trial | None":
        from pymr._compiler.trial import Trial

        lines = TRIAL_LINES - self.record.lines_traced
        is_due = bound.program.has_loops and self._may_try and lines > 0
        return (
            Trial(bound.program, lines, items)
            if is_due and Trial.is_possible(bound.program)
            else None
        )


def why_not_compiled(bound: "BoundKernel | None", chunk: Chunk) -> str:
    from pymr._compiler import inputs

    if bound is None:
        return f"its items are {inputs.name_of_items(chunk.columns)}"
    stops = bound.program.stops
    blockers = [stop for stop in stops if not stop.reason.startswith("raises")] or stops
    return str(min(blockers, key=lambda stop: stop.line)) if blockers else "it never returns"
