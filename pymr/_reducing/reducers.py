"""One record for each named reducer."""

import functools
import math
import operator
import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from pymr._columns.keys import concatenate
from pymr._io.dataset import Use
from pymr._native.summaries import EXTREMES, NONZERO, SQUARES, SUM
from pymr._native.totals import Totals
from pymr._reducing import answers, runs
from pymr._reducing.summary import DISTINCT, HIGH, KEPT, LOW, ORDER, PRODUCT, Summary, extreme

_PERCENTILE = re.compile(r"p(100(\.0+)?|[0-9]{1,2}(\.[0-9]+)?)")


class Reducer(NamedTuple):
    # The flags of a `Summary`.
    needs: int
    of_summary: Callable[[Summary], Any] | None
    # The same for many groups of numbers at once: from their `Totals` if those have what it needs,
    # and otherwise from their `Runs`. Without it, each group gets a summary.
    of_groups: Callable[[Any], Any] | None = None
    use: Use = Use.NUMBER
    # Whether it has an answer for no items.
    needs_items: bool = True
    takes_initial: bool = False
    # For a group whose values are all missing.
    of_missing: Callable[[], Any] = type(None)
    takes_ddof: bool = False
    # The same answer without a summary's cost, from a list whose items are all of one type.
    shortcuts: Mapping[type, Callable[[Any], Any]] = {}


def _from_runs(of_groups: Callable[[runs.Runs], Any]) -> Reducer:
    def of_summary(summary: Summary) -> Any:
        return of_groups(runs.Runs.single(concatenate(summary.kept), summary.threads)).item()

    return Reducer(KEPT, of_summary, of_groups)


def _extreme(pick: Any, side: int, of_summary: Any, of_groups: Any) -> Reducer:
    shortcuts = dict.fromkeys((int, str, tuple, datetime, date), pick)
    shortcuts[float] = functools.partial(extreme, pick)
    needs = EXTREMES | side
    return Reducer(needs, of_summary, of_groups, Use.VALUE, takes_initial=True, shortcuts=shortcuts)


_SUMS: dict[type, Any] = {
    int: sum,
    float: math.fsum,
    Decimal: functools.partial(functools.reduce, operator.add),
}
_MEANS: dict[type, Any] = {
    int: lambda xs: sum(xs) / len(xs),
    float: lambda xs: math.fsum(xs) / len(xs),
}

_counts = operator.attrgetter("counts")
_operator = functools.partial(Reducer, needs_items=False, takes_initial=True)
_counter = functools.partial(Reducer, of_groups=_counts, needs_items=False, of_missing=int)

REDUCERS = {
    "sum": _operator(SUM, answers.total, Totals.sums, shortcuts=_SUMS),
    "prod": _operator(PRODUCT | ORDER, answers.product, runs.products),
    "min": _extreme(min, LOW, lambda s: s.lows[0], Totals.lows),
    "max": _extreme(max, HIGH, lambda s: s.highs[0], Totals.highs),
    "any": _operator(NONZERO, lambda s: s.nonzero > 0, lambda t: t.nonzero() > 0, Use.VALUE),
    "all": _operator(
        NONZERO, lambda s: s.nonzero == s.size, lambda t: t.nonzero() == t.counts, Use.VALUE
    ),
    "count": _counter(0, lambda s: s.size, use=Use.PRESENCE),
    "nunique": _counter(DISTINCT, lambda s: len(s.distinct_values()), use=Use.LABEL),
    "mean": Reducer(SUM, answers.mean, Totals.means, shortcuts=_MEANS),
    "var": Reducer(SQUARES, answers.variance, Totals.variances, takes_ddof=True),
    "std": Reducer(SQUARES, answers.deviation, Totals.deviations, takes_ddof=True),
    "median": _from_runs(runs.medians),
    "list": Reducer(KEPT | ORDER, answers.listed, runs.lists, Use.VALUE, False, of_missing=list),
}


def is_named(op: object) -> bool:
    return isinstance(op, str | tuple | list)


def reducer_named(name: object, by_key: bool = True, ddof: int = 0) -> Reducer:
    if isinstance(name, str) and name in REDUCERS and (by_key or name != "list"):
        reducer = REDUCERS[name]
        if ddof and reducer.takes_ddof:
            read: Any = reducer.of_summary
            return reducer._replace(of_summary=functools.partial(read, ddof=ddof), of_groups=None)
        return reducer
    if isinstance(name, str) and _PERCENTILE.fullmatch(name):
        return _from_runs(functools.partial(runs.percentiles, float(name[1:])))
    known = ", ".join(each for each in REDUCERS if by_key or each != "list")
    raise ValueError(f"unknown reducer {name!r}: the names are {known}, and p0 to p100")


class Reducers:
    """One name, or several whose answers come as a tuple."""

    def __init__(self, op: Any, by_key: bool = False, ddof: int = 0) -> None:
        self._arguments = op, by_key, ddof
        self.is_tuple = not isinstance(op, str)
        self.names: tuple[str, ...] = tuple(op) if self.is_tuple else (op,)
        self.records = [reducer_named(name, by_key, ddof) for name in self.names or [op]]
        self.needs = functools.reduce(operator.or_, [each.needs for each in self.records])
        self.use = max(each.use for each in self.records)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reducers, self._arguments

    @property
    def stop_early(self) -> bool:
        return {"any", "all"}.issuperset(self.names)

    def check_takes_initial(self) -> None:
        for name, reducer in zip(self.names, self.records, strict=True):
            if not reducer.takes_initial:
                raise TypeError(f"{name!r} takes no initial value")

    def answer(self, summary: Summary) -> Any:
        found = []
        for name, reducer in zip(self.names, self.records, strict=True):
            if reducer.needs_items and not summary.size:
                raise ValueError(f"there is no {name} of no items")
            assert reducer.of_summary
            found.append(reducer.of_summary(summary))
        return tuple(found) if self.is_tuple else found[0]


_one_named = functools.lru_cache(maxsize=256, typed=True)(Reducers)


def reducers_for(op: Any, by_key: bool = False, ddof: int = 0) -> Reducers:
    """They never change, so those of one name are made once."""
    return (_one_named if type(op) is str and type(ddof) is int else Reducers)(op, by_key, ddof)


def keyed_op(op: Any, has_values: bool) -> Any:
    """`Reducers`, or the user's function."""
    named = reducers_for(op, by_key=True) if is_named(op) else None
    if not has_values and (named is None or named.use is not Use.PRESENCE):
        raise TypeError(f'only "count" works on keys alone: {op!r} needs values')
    return named or op
