"""Any column of keys as numbers, its codes, and any query as the codes that it matches."""

import bisect
import datetime
import itertools
import math
import operator
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._base.forks import cached_property
from pymr._base.limits import EXACT_IN_FLOAT
from pymr._columns import keys as source_keys
from pymr._columns.base import Cells, Mask
from pymr._columns.values import Date, Duration, canonical, sorted_keys, tick_length
from pymr._jobs.arguments import Inclusive, included_ends
from pymr._native._lists import types_of
from pymr._native.columns import is_typed, typed
from pymr._native.index import HashOf, part_of_hash
from pymr._partitioning.hashing import stable_hashes
from pymr._searching.bounds import closed_interval, least_above

Codes = NDArray[Any]

_NO_TIME = -(2**63)


class Coding(ABC):
    """Codes are equal where keys are. Their ranks also order as the keys do."""

    dtype: np.dtype[Any]  # of the codes
    are_codes_ranks = True

    @abstractmethod
    def code(self, value: Any) -> Any:
        """None if no key can equal the value."""

    def codes(self, values: Cells) -> tuple[Codes, Mask]:
        """A code for each value, and whether it stands for that value."""
        codes = list(map(self.code, values))
        is_exact = np.array([code is not None for code in codes], bool)
        return np.array([code or 0 for code in codes], self.dtype), is_exact

    def ranks(self, codes: Codes) -> Codes:
        return codes

    @abstractmethod
    def span(self, low: Any, high: Any, inclusive: Inclusive) -> tuple[Any, Any] | None:
        """The least and greatest rank that can match. Neither value is missing."""

    @abstractmethod
    def least_rank_from(self, value: Any) -> Any:
        """None if every key is below the value."""

    @abstractmethod
    def missing(self, codes: Codes) -> Mask: ...

    @abstractmethod
    def hash_parts(self, codes: Codes, count: int) -> NDArray[np.uint32] | HashOf:
        """The parts that `stable_hash` chooses."""


class Numbers(Coding):
    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = self._key_dtype = dtype
        # Python numbers of this type, in this span, are their own codes.
        self._plain: tuple[Any, Any, Any] = (None, 0, 0)
        if dtype.kind in "iu":
            least = -(2 ** (8 * dtype.itemsize - 1)) if dtype.kind == "i" else 0
            self._plain = (int, least, least + 2 ** (8 * dtype.itemsize) - 1)
        elif dtype == np.float64:
            self._plain = (float, -math.inf, math.inf)

    def code(self, value: Any) -> Any:
        kind, least, greatest = self._plain
        if type(value) is not kind and isinstance(value, np.number) and value.dtype.kind != "m":
            value = value.item()
        if type(value) is kind:
            return value if least <= value <= greatest else None
        if isinstance(value, complex) and not value.imag:
            value = value.real
        try:
            span = None if canonical(value) is None else self.span(value, value, "both")
        except TypeError:  # as in Python, values that have no order are simply unequal
            return None
        return None if span is None else span[0]

    def codes(self, values: Cells) -> tuple[Codes, Mask]:
        array = source_keys.numbers(values) if len(values) else None
        if array is None:
            return super().codes(values)
        with np.errstate(invalid="ignore", over="ignore"):
            codes = array.astype(self.dtype, copy=False)
        if codes is array:
            return codes, array == array
        is_exact = codes == array
        if (array.dtype.kind == "f") != (self.dtype.kind == "f"):
            # NumPy rounds large integers to compare them with floats.
            large = np.flatnonzero(is_exact & (np.abs(array, dtype=float) >= EXACT_IN_FLOAT))
            codes[large], is_exact[large] = super().codes(array[large])
        return codes, is_exact

    def span(self, low: Any, high: Any, inclusive: Inclusive) -> tuple[Any, Any] | None:
        span = closed_interval(self._key_dtype, low, high, inclusive)
        return None if span is None else (self._as_code(span[0]), self._as_code(span[1]))

    def least_rank_from(self, value: Any) -> Any:
        least = least_above(self._key_dtype, value, True)
        return None if least is None else self._as_code(least)

    def _as_code(self, key: np.generic) -> Any:
        return key.view(self.dtype).item()

    def missing(self, codes: Codes) -> Mask:
        return np.isnan(codes)

    def hash_parts(self, codes: Codes, count: int) -> NDArray[np.uint32] | HashOf:
        return HashOf(codes)


class Times(Numbers):
    def __init__(self, dtype: np.dtype[Any]) -> None:
        super().__init__(dtype)
        self.dtype = np.dtype(np.int64)
        self._kind, self._tick = Date if dtype.kind == "M" else Duration, tick_length(dtype)

    def code(self, value: Any) -> Any:
        if self._tick is None:
            return super().code(value)
        if type(time := canonical(value)) is not self._kind:
            return None
        ticks, rest = divmod(time.attoseconds, self._tick)
        return ticks if not rest and _NO_TIME < ticks < -_NO_TIME else None

    def codes(self, values: Cells) -> tuple[Codes, Mask]:
        if isinstance(values, list) and (dates := _as_times(values)) is not None:
            values = dates
        if not isinstance(values, np.ndarray) or values.dtype.kind != self._key_dtype.kind:
            return Coding.codes(self, values)
        times = values.astype(self._key_dtype, copy=False)
        return times.view(np.int64), times.astype(values.dtype, copy=False) == values

    def missing(self, codes: Codes) -> Mask:
        return np.equal(codes, _NO_TIME)

    def hash_parts(self, codes: Codes, count: int) -> NDArray[np.uint32] | HashOf:
        unit, has_gaps = f"{self._key_dtype.kind}8[us]", codes.min(initial=0) == _NO_TIME
        if self._key_dtype == unit and not has_gaps:
            return HashOf(codes)
        times = codes.view(self._key_dtype).astype(unit).view(np.int64)
        if has_gaps:
            times[self.missing(codes)] = 0
        return HashOf(times)


class Dictionary(Coding):
    """A key's code is its place among the distinct keys. A missing key's is -1."""

    dtype = np.dtype(np.int32)
    are_codes_ranks = False

    def __init__(self, distinct: list[Any]) -> None:
        self._distinct = distinct

    @cached_property
    def _code_of(self) -> dict[Any, int]:
        return dict(zip(self._distinct, itertools.count()))

    @cached_property
    def _order(self) -> tuple[list[Any], Codes]:
        """The keys in order, and each code's rank."""
        order = sorted_keys(range(len(self._distinct)), self._distinct.__getitem__)
        ordered = list(map(self._distinct.__getitem__, order))
        for key, following in itertools.pairwise(ordered):
            if not key < following:
                raise TypeError(f"the keys cannot be compared: {key!r} and {following!r}")
        ranks = np.full(len(order) + 1, -1, self.dtype)
        ranks[order] = np.arange(len(order))
        return ordered, ranks

    def code(self, value: Any) -> Any:
        value = canonical(value)
        try:
            return self._code_of.get(value)
        except TypeError:  # the keys or the value cannot be hashed
            return self._distinct.index(value) if value in self._distinct else None

    def ranks(self, codes: Codes) -> Codes:
        return self._order[1][codes]

    def span(self, low: Any, high: Any, inclusive: Inclusive) -> tuple[Any, Any] | None:
        ordered, (has_low, has_high) = self._order[0], included_ends(inclusive)
        begin = (bisect.bisect_left if has_low else bisect.bisect_right)(ordered, canonical(low))
        end = (bisect.bisect_right if has_high else bisect.bisect_left)(ordered, canonical(high))
        return (begin, end - 1) if begin < end else None

    def least_rank_from(self, value: Any) -> Any:
        return bisect.bisect_left(self._order[0], canonical(value))

    def missing(self, codes: Codes) -> Mask:
        return codes < 0

    def hash_parts(self, codes: Codes, count: int) -> NDArray[np.uint32] | HashOf:
        hashes = stable_hashes(self._distinct)
        parts = [*map(part_of_hash, hashes, itertools.repeat(count)), 0]
        return np.array(parts, np.uint32)[codes]


class _Unhashable(Dictionary):
    """The distinct keys are in order."""

    def code(self, value: Any) -> Any:
        try:
            span = self.span(value, value, "both")
        except TypeError:
            return None
        return None if span is None else span[0]


def is_own_code(dtype: np.dtype[Any]) -> bool:
    """Whether the codes of such an array, viewed as its dtype, are the array."""
    return dtype.isnative and dtype.char != "e" and (is_typed(dtype) or dtype.kind in "mM")


def encode(cells: Cells) -> tuple[Coding, Codes]:
    """The codes may share memory with `cells`."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "mM":
        times = cells.astype(cells.dtype.newbyteorder("="), copy=False)
        return Times(times.dtype), typed(times.view(np.int64))[0]
    if not len(cells):
        return Dictionary([]), np.empty(0, Dictionary.dtype)
    if (numbers := source_keys.numbers(cells)) is not None:
        numbers = typed(numbers)[0]
        return Numbers(numbers.dtype), numbers
    if strings := source_keys.number_strings(cells):
        return Dictionary(strings[0]), strings[1].view(Dictionary.dtype)
    if (dates := _as_times(cells)) is not None:
        return encode(dates)
    return _encode_objects(list(map(canonical, cells)))


def _as_times(cells: Cells) -> NDArray[Any] | None:
    """None unless the cells are all dates, or all datetimes with no time zone."""
    kinds, epoch = types_of(cells), datetime.datetime(1970, 1, 1)
    if kinds == {datetime.date}:
        days = np.fromiter(map(datetime.date.toordinal, cells), np.int64) - epoch.toordinal()
        return np.asarray(days).view("M8[D]")
    if kinds != {datetime.datetime} or any(map(operator.attrgetter("tzinfo"), cells)):
        return None
    tick = datetime.timedelta(microseconds=1)
    return np.array([(cell - epoch) // tick for cell in cells], np.int64).view("M8[us]")


def _encode_objects(keys: list[Any]) -> tuple[Coding, Codes]:
    try:
        distinct = [key for key in dict.fromkeys(keys) if key is not None]
    except TypeError:
        try:
            ordered = sorted(key for key in keys if key is not None)
        except TypeError as error:
            raise TypeError(f"the keys cannot be hashed or compared ({error}): pass key=") from None
        distinct = [key for key, _ in itertools.groupby(ordered)]
        places = [-1 if key is None else bisect.bisect_left(distinct, key) for key in keys]
        return _Unhashable(distinct), np.array(places, Dictionary.dtype)
    code_of = {None: -1} | dict(zip(distinct, itertools.count()))
    codes = np.fromiter(map(code_of.__getitem__, keys), Dictionary.dtype, len(keys))
    return Dictionary(distinct), codes
