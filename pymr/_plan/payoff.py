"""Whether forked workers would save more time than they cost."""

import math
import sys

from pymr._engines import procfs
from pymr._jobs.job import Job

# Measured costs, in seconds.
LOADING_THE_ENGINE = 0.04
FORKING = 0.008
FORKING_A_GIGABYTE = 0.03
# To pass an item through a worker, before anything is pickled.
SHIPPING_AN_ITEM = 0.4e-6
# The same where only the result of a whole chunk comes back.
SHIPPING_A_COMBINED_ITEM = 0.1e-6

# Leaving must be expected to save this many times its fixed costs.
MARGIN = 1.5
# A job this long can afford to measure again what has been found too costly.
_WORTH_A_DOUBT_SECONDS = 0.1
_SLOW_ITEM_SECONDS = 0.005


class Payoff:
    def __init__(self, job: Job, workers: int, pickles_items: bool) -> None:
        # What one comparison of the function's state takes, once a safety check has shown it.
        self.check_seconds = 0.0
        self.are_items_too_cheap = False
        self._record = record = job.record
        self._workers = workers
        self._combines = job.combines
        self._shipping = SHIPPING_A_COMBINED_ITEM if job.combines else SHIPPING_AN_ITEM
        self._shipping += SHIPPING_AN_ITEM * pickles_items
        self._gigabytes = 0.0
        self._last_cost = math.inf
        self._is_wary = False
        self._interpreted_before = record.seconds_interpreted
        self._next_doubt = 0.0

    def is_positive(self, cost: float, items: int) -> bool:
        if self._is_wary and cost < _SLOW_ITEM_SECONDS:
            # One slow step, as with a garbage collection, must not overturn a refusal.
            cost, self._last_cost = min(cost, self._last_cost), cost
        spent = self._record.seconds_interpreted - self._interpreted_before
        if spent >= self._next_doubt and cost * items > _WORTH_A_DOUBT_SECONDS:
            self._next_doubt = max(2 * spent, _WORTH_A_DOUBT_SECONDS)
            if (known := self._record.known) and not self._pays(cost, items):
                known.shipping, known.has_passed = 0.0, False
        if not self._gigabytes and self._pays(cost, items):
            self._gigabytes = procfs.resident_bytes() / 1e9
        pays = self._pays(cost, items)
        self._is_wary |= not pays and self.check_seconds > 0
        return pays

    def _pays(self, cost: float, items: int) -> bool:
        workers, known = min(self._workers, items), self._record.known
        shipping = self._shipping + (known.shipping * min(cost, known.cost) if known else 0.0)
        shipping += self._record.seconds_to_combine * self._combines
        # The caller alone takes in every result.
        saving = cost - max((cost + shipping) / workers, shipping / 2)
        if workers > 1:
            self.are_items_too_cheap = saving < cost / 5
        if saving < cost / 5:
            return False
        forking = FORKING + FORKING_A_GIGABYTE * self._gigabytes
        fixed = forking * max(1, workers / 2) + 4 * self.check_seconds
        loading = 0 if "pymr._engines.fork.guarded_caller" in sys.modules else LOADING_THE_ENGINE
        # Time already spent counts against the cost of loading, which is paid only once.
        loading = max(0, loading - self._record.seconds_interpreted / 2)
        return saving * items > MARGIN * (fixed + loading)
