"""What the named reducers need to know about a run of items.

Numbers are summed exactly, so where a run was split cannot change a bit of the result. Anything
whose order matters is kept as it is, and folded when runs are merged in order.
"""

import copy
import functools
import itertools
import math
import operator
from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns import keys
from pymr._native import columns
from pymr._native._lists import types_of
from pymr._native.pool import Threads
from pymr._native.summaries import EXTREMES, NONZERO, SCALE, SQUARES, SUM, Measured, measure

# What a reducer may need: the core's measures, and more. ORDER says that the values' order matters.
MEASURES = SUM | SQUARES | EXTREMES | NONZERO
PRODUCT, LOW, HIGH, KEPT, DISTINCT, ORDER = (1 << bit for bit in range(8, 14))

Items = list[Any] | NDArray[Any]

_NUMBERS = frozenset({int, float, bool})
_CONTAINERS = frozenset({str, bytes, list, tuple, Counter})
_SEARCH_BLOCK = 1 << 14
_ALONE = Threads(1)


class Summary:
    def __init__(self, wanted: int, threads: Threads = _ALONE) -> None:
        self.wanted = wanted
        self.threads = threads
        self.size = self.nonzero = 0
        # Of the numbers, in units of 2**-SCALE.
        self.total = 0
        self.squares: int | Fraction = 0
        # The sum of the infinities and NaNs.
        self.special = 0.0
        self.has_floats = self.has_numbers = False
        # Candidates, other objects to add, and runs to multiply: all in order.
        self.lows: list[Any] = []
        self.highs: list[Any] = []
        self.others: list[Any] = []
        self.factors: list[Items] = []
        # Runs of all the values, and runs that each have no value twice.
        self.kept: list[Items] = []
        self.distinct: list[Items] = []

    @classmethod
    def of(
        cls,
        items: Items,
        wanted: int,
        threads: Threads = _ALONE,
        mask: NDArray[np.bool_] | None = None,
    ) -> "Summary":
        """`mask` picks from an array of numbers."""
        summary = cls(wanted, threads)
        if wanted & (PRODUCT | KEPT | DISTINCT):
            items, mask = picked(items, mask), None
            if len(items):
                items = keys.numbers_or_list(items)
                summary.factors = [items] if wanted & PRODUCT else []
                summary.kept = [items] if wanted & KEPT else []
                summary.distinct = [keys.distinct(items, threads)] if wanted & DISTINCT else []
        if not wanted & MEASURES:
            summary.size = len(items) if mask is None else int(np.count_nonzero(mask))
        elif isinstance(items, np.ndarray):
            summary._take_array(items, mask)
        elif items:
            summary._take_list(items)
        return summary

    @classmethod
    def of_measured(cls, found: Measured, wanted: int, has_floats: bool) -> "Summary":
        summary = cls(wanted)
        summary._take_measured(found, has_floats)
        return summary

    @classmethod
    def merged(cls, values: list[Any], wanted: int, is_from_the_start: bool = True) -> "Summary":
        """Of values that may have summaries of runs among them."""
        total = cls(wanted)
        runs: Any = [(False, values)]
        # The usual case: the summary so far, and then numbers of one type.
        ahead = int(bool(values) and type(values[0]) is cls)
        if len(values) > ahead and (array := keys.numbers(values[ahead:])) is not None:
            runs = [(True, [*values[:ahead], cls.of(array, wanted)])]
        elif cls in types_of(values):
            runs = itertools.groupby(values, lambda value: type(value) is cls)
        for is_summary, run in runs:
            for summary in run if is_summary else [cls.of(list(run), wanted)]:
                total.merge(summary, is_from_the_start)
        return total

    def _take_measured(self, found: Measured, has_floats: bool) -> None:
        self.size, self.nonzero, self.total, self.squares, self.special = found[:5]
        self.has_floats, self.has_numbers = has_floats, True
        if self.wanted & EXTREMES and found.size:
            self.lows, self.highs = [found.low], [found.high]

    def _take_array(self, array: NDArray[Any], mask: NDArray[np.bool_] | None) -> None:
        found = measure(array, mask, self.wanted & MEASURES, self.threads)
        self._take_measured(found, array.dtype.kind == "f")
        for extremes in (self.lows, self.highs):
            if self.has_floats and extremes == [0]:
                extremes[0] = _first_zero(picked(array, mask))

    def _take_list(self, items: list[Any]) -> None:
        if (array := keys.numbers(items)) is not None:
            self._take_array(array, None)
            return
        self.size = len(items)
        if self.wanted & NONZERO:
            self.nonzero = len(items) if all(items) else sum(map(bool, items))
        kinds = types_of(items) if self.wanted & MEASURES & ~NONZERO else set()
        if any(map(_is_numpy_number, kinds)):
            self._take_list(python_numbers(items, kinds))
            return
        if self.wanted & EXTREMES:
            is_ordered = kinds <= _NUMBERS or kinds == {str}
            if self.wanted & LOW:
                self.lows = [extreme(min, items)] if is_ordered else items
            if self.wanted & HIGH:
                self.highs = [extreme(max, items)] if is_ordered else items
        if self.wanted & (SUM | SQUARES):
            self._add_mixed(items, kinds)

    def _add_mixed(self, items: list[Any], kinds: set[type]) -> None:
        if kinds.isdisjoint(_NUMBERS) and not self.wanted & SQUARES:
            self.others = items
            return
        integers = [item for item in items if type(item) is int or type(item) is bool]
        floats = [item for item in items if type(item) is float]
        if len(integers) + len(floats) < len(items):
            self.others = [item for item in items if type(item) not in _NUMBERS]
        if floats:
            found = measure(np.array(floats), None, self.wanted & (SUM | SQUARES), self.threads)
            self.total, self.squares, self.special = found.total, found.squares, found.special
        self.has_floats, self.has_numbers = bool(floats), bool(floats or integers)
        self.total += sum(integers) << SCALE
        if self.wanted & SQUARES:
            self.squares += sum(map(operator.mul, integers, integers)) << SCALE
            self.squares += sum(exact(other) ** 2 for other in self.others) * (1 << SCALE)

    def merge(self, later: "Summary", is_from_the_start: bool) -> None:
        """Take in the next run. What depends on order is folded only from the first item on."""
        self.size += later.size
        self.nonzero += later.nonzero
        self.total += later.total
        self.squares += later.squares
        self.special += later.special
        self.has_floats |= later.has_floats
        self.has_numbers |= later.has_numbers
        self.lows = self.lows + later.lows
        self.highs = self.highs + later.highs
        self._take_others(later.others, is_from_the_start)
        self.kept += later.kept
        self.distinct += later.distinct
        if self.distinct and sum(map(len, self.distinct[1:])) > len(self.distinct[0]):
            self.distinct_values()
        if not is_from_the_start:
            self.factors += later.factors
            return
        self.lows = self.lows and [extreme(min, self.lows)]
        self.highs = self.highs and [extreme(max, self.highs)]
        for run in later.factors:
            self.factors = [[_product(self.factors[0] if self.factors else [], run)]]

    def _take_others(self, later: list[Any], is_from_the_start: bool) -> None:
        first = (self.others or later or [None])[0]
        # Each sum copies the total, so a large container waits for as many items as it has.
        waits = type(first) in _CONTAINERS and len(self.others) + len(later) < len(first)
        self.others += map(copy.copy, later) if waits else later
        if is_from_the_start and not waits:
            self.added_others()

    def added_others(self) -> Any:
        self.others = self.others and [_added(self.others)]
        return self.others[0] if self.others else None

    def distinct_values(self) -> Items:
        if len(self.distinct) > 1:
            self.distinct = [keys.distinct(keys.concatenate(self.distinct), self.threads)]
        return self.distinct[0] if self.distinct else []


def _added(items: list[Any]) -> Any:
    """From left to right, without copying a container that grows once for each item."""
    kind = type(items[0])
    if len(items) < 3 or kind not in _CONTAINERS or len(types_of(items)) > 1:
        return functools.reduce(operator.add, items)
    if kind is not Counter:
        return kind().join(items) if kind in (str, bytes) else kind(itertools.chain(*items))
    total = items[0] + items[1]
    for counter in items[2:]:
        for key, count in counter.items():
            # As in `Counter.__add__`, only a positive count stays.
            if (count := total[key] + count if key in total else count) > 0:
                total[key] = count
            else:
                total.pop(key, None)
    return total


def picked(items: Any, mask: NDArray[np.bool_] | None) -> Any:
    return items if mask is None else items[mask]


def extreme(pick: Any, items: list[Any]) -> Any:
    """`min` or `max`, except that a NaN or NaT anywhere wins, as in NumPy."""
    found = pick(items)
    if not isinstance(found, str | tuple | bytes) and any(map(operator.ne, items, items)):
        return next(item for item in items if item != item)
    return found


def python_numbers(items: list[Any], kinds: set[type]) -> list[Any]:
    """With Python's numbers for NumPy's, which wrap."""
    numpy = set(filter(_is_numpy_number, kinds))
    if numpy and len(kinds) == 1:
        return np.fromiter(items, numpy.pop(), len(items)).tolist()  # type: ignore[no-any-return]
    return [item.item() if type(item) in numpy else item for item in items] if numpy else items


def _first_zero(array: NDArray[Any]) -> float:
    """`min` and `max` give the first of equal values, which matters for 0.0 and -0.0."""
    blocks = (array[i : i + _SEARCH_BLOCK] for i in range(0, len(array), _SEARCH_BLOCK))
    return next(float(zeros[0]) for block in blocks if len(zeros := block[block == 0]))


def _is_numpy_number(kind: type) -> bool:
    return issubclass(kind, np.generic) and columns.is_typed(np.dtype(kind))


def exact(number: Any) -> Fraction:
    if not hasattr(number, "as_integer_ratio"):
        raise TypeError(f"a variance needs real numbers, not {type(number).__name__}")
    return Fraction(*number.as_integer_ratio())


def _product(before: Any, run: Items) -> Any:
    """`before` is empty, or holds the product so far."""
    if isinstance(run, np.ndarray) and (not before or type(before[0]) in _NUMBERS):
        start = before[0] if before else 1
        if run.dtype.kind == "f":
            return _float_product(float(start), run)
        if type(start) is not float:
            sign = -1 if run.dtype.kind == "i" and np.count_nonzero(run == -1) % 2 else 1
            rest = run[(run > 1) | (run < -1)] if run.dtype.kind == "i" else run[run > 1]
            return start * sign * _balanced_product(rest.tolist()) if start and run.all() else 0
    items = run.tolist() if isinstance(run, np.ndarray) else run
    items = [*before, *python_numbers(items, types_of(items))]
    if {int, bool}.issuperset(map(type, items)):
        return _balanced_product(items) if all(items) else 0
    return math.prod(items[1:], start=items[0])


def _float_product(product: float, run: NDArray[Any]) -> float:
    with np.errstate(all="ignore"):
        for begin in range(0, len(run), _SEARCH_BLOCK):
            block = np.concatenate([[product], run[begin : begin + _SEARCH_BLOCK]])
            product = float(np.multiply.accumulate(block)[-1])
    return product


def _balanced_product(integers: list[int]) -> int:
    """Halves of equal size keep a huge product from taking quadratic time."""
    if len(integers) <= 32:
        return math.prod(integers)
    middle = len(integers) // 2
    return _balanced_product(integers[:middle]) * _balanced_product(integers[middle:])
