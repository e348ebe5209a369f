"""Chooses a kernel's form by timing the forms on the job's own items."""

import math
import os
from time import perf_counter, thread_time
from typing import Protocol

from pymr._compiler.ir.context import Signature
from pymr._compiler.runtime.forms import Form, Spans, vector_forms
from pymr._compiler.symbolic.program import Program

# A larger program starts as a draft.
LARGEST_UNDRAFTED = 120
_OPTIMIZING_A_NODE = 0.00016
# A second job optimises a draft that has run for this share of what that costs.
_WORTH_A_SECOND_LOOK = 0.02
# A vector form takes about this many times as long to compile as the scalar one.
_COMPILING_A_VECTOR_FORM = 2
# The time left is judged from the first items, which are slow, and only part of it can be saved.
_TRUST_IN_WHAT_IS_LEFT = 0.5
_SAMPLE_SECONDS = 0.001
_FEWEST_SAMPLED = 64
_SAMPLED_BLOCKS = 4
_BLOCK = 512
# The forms are timed again each time that the kernel has run this many times as long.
_BACK_OFF = 4
# Timing takes at most this share of the kernel's time.
_TIMING_SHARE = 0.15


class Sample(Protocol):
    def input_spans(self) -> Spans: ...

    def time(self, form: Form, blocks: list[range], limit: float) -> float: ...


class Tuner:
    def __init__(self, program: Program, signature: Signature) -> None:
        self._program = program
        self._signature = signature
        is_draft = program.size > LARGEST_UNDRAFTED and not os.environ.get("PYMR_FORM")
        self.form = self.scalar = Form("scalar", program, signature, {}, is_draft)
        # Another thread may still be in the code of one that has been replaced.
        self._scalars = [self.scalar]
        self._jobs = 0
        self._forms = {"scalar": self.scalar}
        self._untried: list[str] | None = None
        self._spans: Spans | None = None
        self._seconds_run = self._seconds_invested = self._next_timing = 0.0
        self._is_forced = False
        # The calling thread's time on compiling vector forms, and on timing them.
        self.seconds_aside = 0.0

    def start(self, sample: Sample, is_a_new_job: bool) -> None:
        """PYMR_FORM names a form to use wherever it is possible, for tests and measurements."""
        self._jobs += is_a_new_job or not self._jobs
        # A function that is used twice will most likely be used often.
        if (
            self.scalar.is_draft
            and self._jobs > 1
            and self._seconds_run > _WORTH_A_SECOND_LOOK * self._cost_of_optimizing
        ):
            self._optimize()
        name = os.environ.get("PYMR_FORM")
        self._is_forced = bool(name)
        if name and (name in self._forms or name in vector_forms(self._program)):
            self.form = self._forms.get(name) or self._compile(name, sample)

    def has_run(self, seconds: float) -> None:
        self._seconds_run += seconds

    def has_failed_often(self, sample: Sample) -> None:
        """Many lanes have failed, perhaps because these inputs are larger than those before."""
        self._next_timing = 0.0
        if self._spans is not None and not self._is_forced:
            spans = sample.input_spans()
            wider = {
                n: (min(s[0], spans[n][0]), max(s[1], spans[n][1])) for n, s in self._spans.items()
            }
            if wider != self._spans:
                self._spans, self._untried = wider, None

    def reconsider(
        self, sample: Sample, finished: int, per_item: float, seconds_left: float
    ) -> None:
        """`finished` items are known to end, and took `per_item` seconds each on one thread."""
        if self._is_forced:
            return
        at_stake = self._seconds_run + _TRUST_IN_WHAT_IS_LEFT * seconds_left
        if self.scalar.is_draft:
            # A draft takes about twice as long as it need. A change of form restarts an item.
            if at_stake / 2 > self._cost_of_optimizing:
                self._optimize()
            return
        cost = _COMPILING_A_VECTOR_FORM * self.scalar.seconds_to_compile
        repays = at_stake > self._seconds_invested + cost
        if self._untried is None and repays:
            self._untried = vector_forms(self._program)
        if finished < _FEWEST_SAMPLED:
            # Too few to time. A search loop that runs this long is worth skipping through.
            if repays and self._untried and self._untried[0] == "skipping":
                self.form = self._compile(self._untried.pop(0), sample)
            return
        count = min(finished, max(_FEWEST_SAMPLED, int(_SAMPLE_SECONDS / per_item)))
        if count * per_item * (len(self._forms) + 1) > _TIMING_SHARE * at_stake:
            return
        if self._untried and repays:
            self._compile(self._untried.pop(0), sample)
        elif len(self._forms) == 1 or self._seconds_run < self._next_timing:
            return
        self._next_timing = _BACK_OFF * self._seconds_run
        started = thread_time()
        self._choose(sample, _spread(count, finished))
        self.seconds_aside += thread_time() - started

    @property
    def _cost_of_optimizing(self) -> float:
        return _OPTIMIZING_A_NODE * self._program.size

    def _optimize(self) -> None:
        started = thread_time()
        self._scalars.append(form := self._scalars[0].optimized())
        self.form = self.scalar = self._forms["scalar"] = form
        self.seconds_aside += thread_time() - started

    def _compile(self, name: str, sample: Sample) -> Form:
        self._spans = sample.input_spans() if self._spans is None else self._spans
        started, busy = perf_counter(), thread_time()
        form = self._forms[name] = Form(name, self._program, self._signature, self._spans)
        self._seconds_invested += perf_counter() - started
        self.seconds_aside += thread_time() - busy
        return form

    def _choose(self, sample: Sample, blocks: list[range]) -> None:
        times = dict.fromkeys(self._forms.values(), math.inf)
        # A second look costs little where the sample is quick, and noise is then the larger.
        for _ in range(2):
            for form in reversed(times):
                times[form] = min(times[form], sample.time(form, blocks, min(times.values())))
            if min(times.values()) > 4 * _SAMPLE_SECONDS:
                break
        self.form = min(times, key=times.__getitem__)


def _spread(count: int, finished: int) -> list[range]:
    """Runs of items, `count` in all, from the middle of equal shares of the finished ones."""
    runs = max(1, min(_SAMPLED_BLOCKS, count // _BLOCK))
    size, share = count // runs // _FEWEST_SAMPLED * _FEWEST_SAMPLED, finished // runs
    starts = (index * share + (share - size) // 2 for index in range(runs))
    return [range(start, start + size) for start in starts]
