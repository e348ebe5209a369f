"""The named reducers: what each needs from a summary, and how it reads its answer there."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from pymr._native.summaries import EXTREMES, NONZERO, SCALE, SQUARES, SUM
from pymr._reducing.summary import HIGH, LOW, PRODUCT, Summary, exact

_UNIT = 1 << SCALE


def _rounded(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def _sum(summary: Summary, ddof: int) -> Any:
    if summary.special:
        numbers: Any = summary.special if summary.special == summary.special else math.nan
    else:
        numbers = _rounded(summary.total, _UNIT) if summary.has_floats else summary.total >> SCALE
    if not summary.others:
        return numbers
    return numbers + summary.others[0] if summary.has_numbers else summary.others[0]


def _mean(summary: Summary, ddof: int) -> Any:
    total = _sum(summary, ddof)
    if type(total) is float and math.isinf(total) and not summary.special and not summary.others:
        return _rounded(summary.total, _UNIT * summary.size)
    return total / summary.size


def _exact_variance(summary: Summary, ddof: int) -> tuple[int, int]:
    """As a numerator and a denominator."""
    if summary.size <= ddof:
        raise ValueError(f"a variance with ddof={ddof} needs more than {summary.size} items")
    total = summary.total + (exact(summary.others[0]) * _UNIT if summary.others else 0)
    spread = summary.squares * _UNIT * summary.size - total * total
    divisor = Fraction(summary.size - ddof) if type(ddof) is float else summary.size - ddof
    numerator = max(0, spread.numerator) * divisor.denominator
    return numerator, (spread.denominator * summary.size * divisor.numerator) << 2 * SCALE


def _variance(summary: Summary, ddof: int) -> Any:
    numerator, denominator = _exact_variance(summary, ddof)
    if summary.others and not summary.has_floats and type(summary.others[0]) in (Fraction, Decimal):
        return type(summary.others[0])(numerator) / denominator
    return math.nan if summary.special else _rounded(numerator, denominator)


def _deviation(summary: Summary, ddof: int) -> Any:
    numerator, denominator = _exact_variance(summary, ddof)
    if summary.others and type(summary.others[0]) is Decimal:
        return (Decimal(numerator) / denominator).sqrt()
    # In integers, since the variance can overflow a float where its root does not.
    root = math.isqrt((numerator << 2 * 1150) // denominator)
    return math.nan if summary.special else _rounded(root, 1 << 1150)


def _product(summary: Summary, ddof: int) -> Any:
    return summary.factors[0][0] if summary.factors else 1.0 if summary.has_floats else 1


class Reducer(NamedTuple):
    wanted: int
    read: Callable[[Summary, int], Any]
    needs_items: bool = False


REDUCERS = {
    "sum": Reducer(SUM, _sum),
    "prod": Reducer(PRODUCT, _product),
    "min": Reducer(EXTREMES | LOW, lambda summary, _: summary.lows[0], needs_items=True),
    "max": Reducer(EXTREMES | HIGH, lambda summary, _: summary.highs[0], needs_items=True),
    "any": Reducer(NONZERO, lambda summary, _: summary.nonzero > 0),
    "all": Reducer(NONZERO, lambda summary, _: summary.nonzero == summary.size),
    "count": Reducer(0, lambda summary, _: summary.size),
    "mean": Reducer(SUM, _mean, needs_items=True),
    "var": Reducer(SQUARES, _variance, needs_items=True),
    "std": Reducer(SQUARES, _deviation, needs_items=True),
}


def is_named(op: object) -> bool:
    return isinstance(op, str | tuple | list)


class Named:
    """One name, or several whose answers come as a tuple."""

    def __init__(self, op: Any, by_key: bool = False) -> None:
        self.is_tuple = not isinstance(op, str)
        self.names: tuple[str, ...] = tuple(op) if self.is_tuple else (op,)
        known = [*REDUCERS, "list"] if by_key else REDUCERS
        self.wanted = 0
        for name in self.names or [op]:
            if not isinstance(name, str) or name not in known:
                raise ValueError(f"unknown reducer {name!r}: the names are {', '.join(known)}")
            self.wanted |= REDUCERS[name].wanted if name in REDUCERS else 0

    def check_takes_initial(self) -> None:
        for name in self.names:
            if name in ("count", "mean", "var", "std"):
                raise TypeError(f"{name!r} takes no initial value")

    @property
    def can_stop_early(self) -> bool:
        return {"any", "all"}.issuperset(self.names)

    def is_decided(self, summary: Summary) -> bool:
        """Whether no later item could change the answer."""
        has = {"any": summary.nonzero > 0, "all": summary.nonzero < summary.size}
        return self.can_stop_early and all(has[name] for name in self.names)

    def answer(self, summary: Summary, ddof: int = 0, values: object = None) -> Any:
        """`values` is the answer for "list"."""
        answers = []
        for name in self.names:
            if name != "list" and REDUCERS[name].needs_items and not summary.size:
                raise ValueError(f"there is no {name} of no items")
            answers.append(values if name == "list" else REDUCERS[name].read(summary, ddof))
        return tuple(answers) if self.is_tuple else answers[0]


def keyed_op(op: Any, has_values: bool) -> Any:
    """A `Named`, or the user's function."""
    named = Named(op, by_key=True) if is_named(op) else None
    if not has_values and (named is None or set(named.names) != {"count"}):
        raise TypeError(f'only "count" works on keys alone: {op!r} needs values')
    return named or op
