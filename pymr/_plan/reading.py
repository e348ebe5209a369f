"""When an iterator is read ahead of the function: only where that is safe, and of some use."""

from pymr._io import iterators
from pymr._io.readiness import readiness_tests
from pymr._io.stream import Stream
from pymr._jobs.job import Job
from pymr._jobs.options import Options
from pymr._plan.step import PassThrough

_NUMBERS = frozenset({int, float, bool, complex})
_WORTH_CONSIDERING = 0.001
# Items quicker than this gain nothing from workers; on a queue or a pipe, than this.
_TOO_QUICK_TO_MOVE = 1.5e-6
_TOO_QUICK_TO_POLL = 20e-6
_FIRST_PASS = 64


class ReadingPolicy:
    """With `is_awaited`, a consumer wants each result as soon as it can be had."""

    def __init__(self, job: Job, stream: Stream, options: Options, is_awaited: bool) -> None:
        self._job = job
        self._stream = stream
        self._options = options
        self._is_awaited = is_awaited
        first = stream.first
        self._is_numeric = _NUMBERS.issuperset(
            map(type, first if type(first) is tuple else [first])
        )
        # Elsewhere, a job that is not the plain loop needs its items loaded.
        is_interpreted = options.engine in ("auto", "serial") and not job.is_vectorized
        is_interpreted &= job.policy.timeout is None or options.engine == "serial"
        stream.is_live = stream.holds_iterators or (is_interpreted and not is_awaited)
        self._is_needed = not is_interpreted or job.is_thread_safe
        if is_awaited:
            stream.readiness = readiness_tests(stream.rows)

    def pass_through(self) -> PassThrough | None:
        """For items that are better handed straight to a consumer than taken a step at a time."""
        job, stream, cost = self._job, self._stream, self._job.record.seconds_per_item
        if not self._is_awaited or self._is_needed or job.seeder or self._options.progress:
            return None
        is_idle = stream.is_lockstep and not stream.probation and not stream.items_in_hand
        is_cheap = cost is not None and cost < _TOO_QUICK_TO_POLL
        return (
            PassThrough(stream, _FIRST_PASS + stream.items_read) if is_idle and is_cheap else None
        )

    def before_step(self) -> None:
        stream = self._stream
        if not stream.is_lockstep or stream.obstacle or stream.probation or not self._pays():
            return
        # A kernel in the caller reads the function's state, as the interpreter does.
        if self._job.is_thread_safe or not self._options.is_local:
            load_when_safe(stream, self._is_awaited)
        else:
            _put_on_probation(stream, self._job, self._is_awaited)

    def _pays(self) -> bool:
        record, stream = self._job.record, self._stream
        cost = record.seconds_per_item
        if self._is_needed or self._options.engine == "serial":
            return self._is_needed
        if stream.readiness:
            return cost is not None and cost > _TOO_QUICK_TO_POLL
        # A loop may take hours for one item, unless it is compiled first.
        if self._is_numeric and record.may_loop and (cost is None or record.has_native_code):
            return True
        if cost is None or cost * stream.items_read < _WORTH_CONSIDERING:
            return False
        return self._is_numeric or cost > _TOO_QUICK_TO_MOVE


def load_when_safe(stream: Stream, is_awaited: bool = False) -> None:
    """For items that the caller's interpreter will not see: only they themselves are watched."""
    stream.is_live = False
    is_plain = iterators.is_constant(stream.first) and not iterators.has_several_yields(stream.rows)
    if stream.is_lockstep and (is_awaited or not is_plain):
        from pymr._guard.lookahead import is_out_of_reach

        if not is_out_of_reach(stream.rows, stream.rest, is_awaited):
            _put_on_probation(stream, None, is_awaited)
            return
    stream.allow_reading_ahead()


def _put_on_probation(stream: Stream, job: Job | None, is_awaited: bool) -> None:
    from pymr._guard.lookahead import Lookahead

    stream.probation = Lookahead(stream.rows, job, is_awaited)
