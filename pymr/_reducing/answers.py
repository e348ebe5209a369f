"""How the reducers that take more than a line read their answers from a summary."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from pymr._columns.access import iterate
from pymr._native.summaries import SCALE
from pymr._reducing.summary import Summary, exact

_UNIT = 1 << SCALE


def _rounded(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def total(summary: Summary) -> Any:
    if summary.special:
        numbers: Any = summary.special if summary.special == summary.special else math.nan
    else:
        numbers = _rounded(summary.total, _UNIT) if summary.has_floats else summary.total >> SCALE
    if not summary.others:
        return numbers
    return numbers + summary.added_others() if summary.has_numbers else summary.added_others()


def mean(summary: Summary) -> Any:
    found = total(summary)
    if type(found) is float and math.isinf(found) and not summary.special and not summary.others:
        return _rounded(summary.total, _UNIT * summary.size)
    return found / summary.size


def _exact_variance(summary: Summary, ddof: int) -> tuple[int, int]:
    """As a numerator and a denominator."""
    if summary.size <= ddof:
        raise ValueError(f"a variance with ddof={ddof} needs more than {summary.size} items")
    added = summary.total + (exact(summary.others[0]) * _UNIT if summary.others else 0)
    spread = summary.squares * _UNIT * summary.size - added * added
    divisor = Fraction(summary.size - ddof) if type(ddof) is float else summary.size - ddof
    numerator = max(0, spread.numerator) * divisor.denominator
    return numerator, (spread.denominator * summary.size * divisor.numerator) << 2 * SCALE


def variance(summary: Summary, ddof: int = 0) -> Any:
    numerator, denominator = _exact_variance(summary, ddof)
    if summary.others and not summary.has_floats and type(summary.others[0]) in (Fraction, Decimal):
        return type(summary.others[0])(numerator) / denominator
    return math.nan if summary.special else _rounded(numerator, denominator)


def deviation(summary: Summary, ddof: int = 0) -> Any:
    numerator, denominator = _exact_variance(summary, ddof)
    if summary.others and type(summary.others[0]) is Decimal:
        return (Decimal(numerator) / denominator).sqrt()
    # In integers, since the variance can overflow a float where its root does not.
    root = math.isqrt((numerator << 2 * 1150) // denominator)
    return math.nan if summary.special else _rounded(root, 1 << 1150)


def product(summary: Summary) -> Any:
    return summary.factors[0][0] if summary.factors else 1.0 if summary.has_floats else 1


def listed(summary: Summary) -> list[Any]:
    return [value for run in summary.kept for value in iterate(run, 0, len(run))]
