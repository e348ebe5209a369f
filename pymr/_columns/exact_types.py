"""The type that holds some results exactly, in Polars or Arrow.

Their own inference changes values: it makes `[[1], [2.5]]` whole, and a `datetime` a `date`.
"""

import datetime
import itertools
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._columns.packing import Part, pack, uniform_parts
from pymr._native._lists import types_of

# Gives the library's type for one of Arrow's names and its details, or None if it has none.
TypeMaker: TypeAlias = Callable[..., Any]

_SIMPLE = {bool: "bool", float: "float64", bytes: "binary", datetime.date: "date32"}
_LONGEST = datetime.timedelta(microseconds=2**63 - 1)


class NoExactTypeError(Exception):
    """Its message says why."""


def typed_numbers(parts: list[Part]) -> NDArray[Any] | None:
    """The results as an array, if they are real numbers of one type that both libraries have."""
    array = uniform_parts(parts)
    fits = array is not None and array.ndim == 1 and array.dtype.kind in "biuf"
    return array if array is not None and fits and array.itemsize <= 8 else None


def exactly_typed(values: list[Any], make: TypeMaker) -> tuple[list[Any], Any]:
    """Equal values that the library reads rightly, and their type. None is a null."""
    kinds = types_of(values)
    if any(issubclass(kind, np.generic | np.ndarray) for kind in kinds):
        values = list(map(_without_numpy, values))
        kinds = types_of(values)
    present = [value for value in values if value is not None] if type(None) in kinds else values
    kinds.discard(type(None))
    if kinds and kinds <= {list, tuple}:
        cells, inner = exactly_typed(list(itertools.chain.from_iterable(present)), make)
        unread = iter(cells)
        rows = [row if row is None else list(itertools.islice(unread, len(row))) for row in values]
        return rows, make("list", inner)
    if kinds == {dict}:
        return _structs(values, present, make)
    if kinds == {int, float}:
        if pack(present).dtype == object:
            raise NoExactTypeError("some are floats, and some are ints that no float equals")
        return [value if value is None else float(value) for value in values], make("float64")
    description = _description(present, kinds)
    if description is None or (found := make(*description)) is None:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise NoExactTypeError(f"it has none for these {names} values")
    return values, found


def _without_numpy(value: Any) -> Any:
    if not isinstance(value, np.generic | np.ndarray):
        return value
    if isinstance(value, np.ndarray) and value.ndim:
        return list(value)
    # A time in nanoseconds would become a bare count.
    is_count = value.dtype.kind in "mM" and isinstance(value.item(), int)
    return value if is_count else value.item()


def _structs(values: list[Any], present: list[Any], make: TypeMaker) -> tuple[list[Any], Any]:
    names = present[0].keys()
    if types_of(names) != {str} or any(row.keys() != names for row in present):
        raise NoExactTypeError("the dicts do not all have the same strings as keys")
    fields = [exactly_typed([row[name] for row in present], make) for name in names]
    rows = zip(*(cells for cells, _ in fields), strict=True)
    values = [row if row is None else dict(zip(names, next(rows), strict=True)) for row in values]
    return values, make("struct", dict(zip(names, (kind for _, kind in fields), strict=True)))


def _description(values: list[Any], kinds: set[type]) -> tuple[Any, ...] | None:
    if not kinds:
        return ("null",)
    # pandas' subclasses add nanoseconds.
    if all(kind is datetime.datetime or kind.__name__ == "Timestamp" for kind in kinds):
        zone = values[0].tzinfo
        is_one_zone = all(value.tzinfo == zone for value in values)
        return ("timestamp", _unit(values, "nanosecond"), zone) if is_one_zone else None
    if all(kind is datetime.timedelta or kind.__name__ == "Timedelta" for kind in kinds):
        fits = max(map(abs, values)) <= _LONGEST
        return ("duration", _unit(values, "nanoseconds")) if fits else None
    kind = next(iter(kinds)) if len(kinds) == 1 else object
    if kind is int:
        least, greatest = min(values), max(values)
        if least >= -(2**63) and greatest < 2**63:
            return ("int64",)
        return ("uint64",) if least >= 0 and greatest < 2**64 else None
    if kind is str:
        return (
            ("string",) if all(map(_is_utf8, itertools.filterfalse(str.isascii, values))) else None
        )
    if kind is datetime.time:
        return None if any(value.tzinfo for value in values) else ("time64[us]",)
    if kind is Decimal and all(map(Decimal.is_finite, values)):
        scale = max(0, -min(value.as_tuple().exponent for value in values))
        return "decimal", max(0, max(map(Decimal.adjusted, values)) + 1) + scale, scale
    return (_SIMPLE[kind],) if kind in _SIMPLE else None


def _unit(times: list[Any], nanoseconds: str) -> str:
    return "ns" if any(getattr(time, nanoseconds, 0) for time in times) else "us"


def _is_utf8(text: str) -> bool:
    """Whether it has no lone surrogate."""
    return text.encode(errors="ignore").decode() == text
