"""When a function is worth compiling."""

from typing import TYPE_CHECKING, Any

from pymr import _history
from pymr._job import Job
from pymr._plan.step import Step
from pymr._sources.chunks import Chunk

if TYPE_CHECKING:
    from pymr._compiler.runtime.kernel import BoundKernel

# Measured costs, in seconds. A step is taken only when it saves more than it costs.
LOADING_LLVM = 0.06
COMPILING = 0.015
STARTING_A_KERNEL = 50e-6
READING_A_LIST_ITEM = 10e-9
_CLOSE_CALL = 5 * STARTING_A_KERNEL
_DEAR_TO_BIND = 200e-6

# A function with loops is compiled once the interpreter has run this many of its lines.
TRIAL_LINES = 100_000
_TRIAL_ITEMS = 1000


class CompilePolicy:
    def __init__(
        self, job: Job, record: _history.Record, is_forced: bool, tried: tuple[object, ...]
    ) -> None:
        self._job = job
        self._record = record
        self._is_forced = is_forced
        self._tried = tried
        self._is_hopeless = False
        self._may_try = True
        # What stops the function, or some of its items, from running natively.
        self.reason = ""

    def next_step(self, chunk: Chunk, items: int) -> Step | None:
        record = self._record
        expected = ((record.seconds_per_item or 0.0) - self._job.seconds_to_finish) * items
        pays = (
            expected > STARTING_A_KERNEL + record.seconds_to_bind
            if record.has_native_code
            else self._repays(expected)
        )
        if self._is_hopeless or not (pays or self._is_forced or record.may_loop):
            return None
        if not pays and not self._is_forced and record.was_bounded:
            return None
        bound = self._bind(chunk)
        # Reading a long captured list costs more than a short job does.
        is_timed = (
            bound is None or not bound.program.has_loops or record.seconds_to_bind > _DEAR_TO_BIND
        )
        record.was_bounded = is_timed
        if bound is None:
            self._is_hopeless = True
            return None
        if not self._is_forced and is_timed and not pays:
            return None
        if not self._is_forced and not bound.kernel.is_compiled:
            if step := self._trial(bound, chunk, items):
                return step
            has_passed_trial = bound.program.has_loops and self._may_try
            if not has_passed_trial and not self._repays(expected):
                return None
        if is_timed and record.seconds_per_item and expected < _CLOSE_CALL:
            # Let the estimate fade, so that the interpreter gets to correct it now and then.
            record.seconds_per_item *= 0.9
        record.has_native_code = True
        bound.is_forced = self._is_forced
        return Step(kernel=bound)

    def observe(self, step: Step) -> None:
        if step.kernel:
            # If the function changes what its kernel was built from, a new one would not last.
            self._is_hopeless = not (step.kernel.program.is_pure or step.kernel.is_current())
        elif step.trial:
            self._record.lines_traced += TRIAL_LINES if step.trial.ran_out else step.trial.lines_run
            self._may_try = not step.trial.left_compiled_code

    def _repays(self, expected: float) -> bool:
        # Time already spent counts too, so that many small calls end up compiled.
        cost = COMPILING + (0 if _history.llvm_is_loaded() else LOADING_LLVM)
        return expected > STARTING_A_KERNEL and expected + self._record.seconds_interpreted > cost

    def _bind(self, chunk: Chunk) -> "BoundKernel | None":
        bound = bind(self._job, chunk)
        self._record.seconds_to_bind = READING_A_LIST_ITEM * bound.list_items if bound else 0.0
        if bound and bound.kernel.calls_off and not self._is_forced:
            bound.kernel.calls_off -= 1
        elif bound and bound.program.compiles and bound.kernel not in self._tried:
            return bound
        if bound and bound.kernel in self._tried and not _blockers(bound):
            self.reason = "they raise, or a number outgrows what compiled code holds"
        elif not (bound and bound.kernel.calls_off):
            self.reason = why_not_compiled(bound, chunk)
        if self._is_forced:
            reason = why_not_compiled(bound, chunk)
            raise TypeError(f'engine="native" needs a function that compiles: {reason}')
        return None

    def _trial(self, bound: "BoundKernel", chunk: Chunk, items: int) -> Step | None:
        from pymr._compiler.runtime.trial import Trial

        program, lines = bound.program, TRIAL_LINES - self._record.lines_traced
        if self._may_try and items > lines:
            return None
        if not (program.has_loops and self._may_try and lines > 0 and Trial.is_possible(program)):
            return None
        count = Trial.plain_items(chunk, _TRIAL_ITEMS)
        return Step(items=count, trial=Trial(program, lines, items)) if count else None


def bind(job: Job, chunk: Chunk) -> "BoundKernel | None":
    from pymr._compiler.runtime.inputs import signature_of

    signature = signature_of(chunk.columns, job.star)
    if signature is None:
        return None
    if job.record.catalog is None:
        from pymr._compiler.runtime.catalog import Catalog

        job.record.catalog = Catalog()
    bound: BoundKernel = job.record.catalog.bind(job.f, signature)
    return bound


def why_not_compiled(bound: "BoundKernel | None", chunk: Chunk) -> str:
    from pymr._compiler.runtime.inputs import name_of_items

    if bound is None:
        return f"its items are {name_of_items(chunk.columns)}"
    blockers = _blockers(bound) or bound.program.stops
    return str(min(blockers, key=lambda stop: stop.line)) if blockers else "it never returns"


def _blockers(bound: "BoundKernel") -> list[Any]:
    return [stop for stop in bound.program.stops if not stop.reason.startswith("raises")]
