"""The real planner and driver, on a clock that moves only by what a test says that items cost."""

import math

from pymr._base.runs import RunLog
from pymr._columns.packing import joined
from pymr._driver.loop import drive
from pymr._io.opening import open_source
from pymr._jobs.job import Job
from pymr._jobs.options import Options
from pymr._plan.planner import Planner
from pymr._plan.step import ToWorkers


class FakeClock:
    """With `tick`, that much processor time passes between any two readings of it."""

    def __init__(self, tick=0.0):
        self.now, self.tick = 0.0, tick

    def wall(self):
        return self.now

    def cpu(self):
        self.now += self.tick
        return self.now


class _PricedJob(Job):
    def __init__(self, f, clock, cost, native_cost, **traits):
        super().__init__(f, **traits)
        self._clock, self._cost, self._native_cost = clock, cost, native_cost

    def interpret(self, chunk, seconds=math.inf, credit=0.0):
        started = self._clock.now

        def pay():
            if self._cost > credit and self._clock.now - started >= seconds:
                return False
            self._clock.now += self._cost
            return True

        return Job.interpret(self.as_long_as(pay), chunk)

    def finish(self, outcome):
        self._clock.now += self._native_cost * outcome.done
        return outcome

    def for_repairs(self):
        return _PricedJob(self.f, self._clock, self._cost, self._native_cost)


class _LeavingError(Exception):
    pass


class Simulation(Planner):
    """One call of `f`, whose items `cost` so many seconds, or `native_cost` in a kernel.

    It ends at a step that would start workers, and `departure` is then that step.
    """

    def __init__(self, f, xs, cost, native_cost=0.0, *, tick=0.0, traits=None, how=None, **terms):
        clock, options = FakeClock(tick), Options(**{"workers": 1} | (how or {}))
        job = _PricedJob(f, clock, cost, native_cost, **traits or {})
        source = open_source([xs])
        super().__init__(job, source, options, RunLog(), clock=clock, **terms)
        self.steps, self.outcomes, self.departure = [], [], None
        try:
            self.outcomes.extend(drive(self))
        except _LeavingError:
            self.departure = self.steps[-1]
        results = joined([outcome.results for outcome in self.outcomes])
        assert results == list(map(f, xs[: len(results)] if self.departure else xs))
        self.sizes = [outcome.done for outcome in self.outcomes]
        self.native = self.log.native

    def next_step(self, chunk):
        self.steps.append(step := super().next_step(chunk))
        if isinstance(step, ToWorkers):
            raise _LeavingError
        return step
