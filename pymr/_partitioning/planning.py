"""Which parts a query visits, here or on a cluster."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from pymr._columns.values import canonical
from pymr._jobs.arguments import Inclusive, Method, check_method, included_ends
from pymr._partitioning.parts import Parts
from pymr._partitioning.strategies import Strategy

Map = Callable[[Any, Any], Any]

_POINT: Any = object()


class PlannedParts(Parts):
    def __init__(self, strategy: Strategy, key: Any, sizes: list[int]) -> None:
        super().__init__(strategy.name, key, sizes)
        self._strategy = strategy

    @abstractmethod
    def _column(self, name: Any) -> Any:
        """Raises if there is no such column."""

    def plan(
        self,
        low: Any,
        high: Any = _POINT,
        inclusive: Inclusive = "both",
        *,
        column: Any = None,
        method: Method = "auto",
    ) -> list[int]:
        """The parts that `find(low)`, or `between(low, high)`, would visit.

        >>> import pymr
        >>> parts = pymr.partition(range(100), by="range", bounds=[40, 80])
        >>> parts.plan(40), parts.plan(30, 45)
        ([1], [0, 1])
        """
        check_method(method)
        if not self._is_key(column):
            self._column(column)
        if high is _POINT:
            return list(self._plan_point(low, column))
        return list(self._plan_span(low, high, inclusive, column))

    def _plan_point(self, value: Any, column: Any) -> range:
        if (value := canonical(value)) is None:
            return range(0)
        return self._strategy.plan_point(value) if self._is_key(column) else range(len(self))

    def _plan_span(self, low: Any, high: Any, inclusive: Inclusive, column: Any) -> range:
        low, high, (_, has_high) = canonical(low), canonical(high), included_ends(inclusive)
        if low is None or high is None:
            return range(0)
        if not self._is_key(column):
            return range(len(self))
        return self._strategy.plan_span(low, high, has_high)
