"""Polars Series."""

import datetime
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import Column
from pymr._columns.base import Cells, Container, Mask
from pymr._columns.exact_types import NoExactTypeError, exactly_typed, typed_numbers
from pymr._columns.packing import Part, joined
from pymr._columns.text_results import Utf8, utf8_results
from pymr._columns.texts import PackedTexts
from pymr._columns.time_results import UNITS, time_results
from pymr._columns.times import TimeColumn, TimeType
from pymr._native import group
from pymr._native.pool import Threads
from pymr._native.spans import MOST_BYTES

_NAMES = {
    "null": "Null",
    "bool": "Boolean",
    "int64": "Int64",
    "uint64": "UInt64",
    "float64": "Float64",
    "string": "String",
    "binary": "Binary",
    "date32": "Date",
    "time64[us]": "Time",
}


class PolarsSeries(Container):
    def __init__(self, data: Any) -> None:
        self.data, dtype = data, data.dtype
        self._polars = polars = sys.modules["polars"]
        is_number = dtype.is_integer() or dtype.is_float() or dtype == polars.Boolean
        self._is_number = is_number and "128" not in str(dtype)
        is_time = dtype in (polars.Date, polars.Datetime, polars.Duration)
        self._is_naive_time = is_time and not getattr(dtype, "time_zone", None)

    def items(self) -> Column:
        array = self.bare_array()
        return self.data.to_list() if array is None else array

    def texts(self) -> PackedTexts | None:
        xs, polars = self.data, self._polars
        if xs.dtype != polars.String:
            return None
        sizes = xs.str.len_bytes().fill_null(0).to_numpy()
        if sizes.sum(dtype=np.int64) > MOST_BYTES:
            return None
        whole = xs.str.join("", ignore_nulls=True).cast(polars.Binary).item()
        return PackedTexts.of([whole], sizes, str, self.missing())

    def times(self) -> TimeColumn | None:
        dtype, polars = self.data.dtype, self._polars
        if not self._is_naive_time or dtype == polars.Duration:
            return None
        kind = datetime.date if dtype == polars.Date else datetime.datetime
        return TimeColumn.of(self.data.to_numpy(), TimeType(kind))

    def item(self, position: int) -> Any:
        # Indexing would give a Series for a list.
        return self.data.slice(position, 1).to_list()[0]

    def cells(self) -> Cells:
        # Their nulls become NaT and NaN.
        is_array = self._is_naive_time or self.data.dtype.is_float()
        cells: Cells = self.data.to_numpy() if is_array else self.items()  # type: ignore[assignment]
        return cells

    def view(self) -> NDArray[Any] | None:
        xs, polars = self.data, self._polars
        is_whole = xs.n_chunks() == 1 and not xs.null_count()
        is_narrower = xs.dtype in (polars.Boolean, polars.Date)  # than in NumPy
        fits = is_whole and not is_narrower and (self._is_number or self._is_naive_time)
        return xs.to_numpy() if fits else None

    def bare_array(self) -> NDArray[Any] | None:
        return self.data.to_numpy() if self._is_number and not self.data.null_count() else None

    def missing(self) -> Mask | None:
        return self.data.is_null().to_numpy() if self.data.null_count() else None

    def codes(self) -> NDArray[Any] | None:
        xs, polars = self.data, self._polars
        if xs.dtype.is_nested() or xs.dtype.is_object() or self.bare_array() is not None:
            return None
        if xs.dtype == polars.Null:
            return np.zeros(len(xs), np.uint32)
        codes = (xs.cast(polars.Categorical) if xs.dtype == polars.String else xs).to_physical()
        if xs.dtype == polars.Boolean or not PolarsSeries(codes)._is_number:
            codes = xs.rank("dense")
        if not codes.null_count():
            return np.asarray(codes.to_numpy())
        _, places = group.number(codes.fill_null(0).to_numpy(), Threads(1))
        return np.asarray((places + 1) * codes.is_not_null().to_numpy())

    @property
    def has_finer_codes(self) -> bool:
        # Python has no nanoseconds, and takes the times of an hour that repeats for equal.
        dtype = self.data.dtype
        is_finer = dtype == self._polars.Time or getattr(dtype, "time_unit", None) == "ns"
        return is_finer or bool(getattr(dtype, "time_zone", None))

    def categories(self) -> list[Any] | None:
        dtype = self.data.dtype
        return dtype.categories.to_list() if dtype == self._polars.Enum else None

    def sort_keys(self) -> Cells:
        xs, polars = self.data, self._polars
        if xs.dtype.is_temporal() or xs.dtype == polars.Enum:
            return np.asarray(xs.to_physical().to_numpy())
        if xs.dtype in (polars.String, polars.Categorical):
            return np.asarray(xs.cast(polars.String).rank("dense").to_numpy())
        return self.cells()

    def filter(self, mask: Mask) -> Any:
        return self.data.filter(self.from_array(mask))

    def copy(self) -> Any:
        if (view := self.view()) is not None:
            return self.from_array(view.copy())
        # No array can share its memory with strings.
        return self.data.clone() if self.data.dtype == self._polars.String else super().copy()

    def followed_by(self, others: Sequence[Any]) -> Any:
        return self._polars.concat([self.data, *others])

    def from_array(self, array: NDArray[Any]) -> Any:
        return self._polars.Series(self.data.name, array)

    def from_results(self, parts: list[Part]) -> Any:
        if (array := typed_numbers(parts)) is not None:
            return self.from_array(array)
        if (texts := utf8_results(parts, b"\0")) and (series := self._split(texts)) is not None:
            return series
        for kind in UNITS:
            if (times := time_results(parts, kind)) is not None:
                return self.from_array(times)
        name, polars, results = self.data.name, self._polars, joined(parts)
        try:
            return polars.Series(name, *exactly_typed(results, self._dtype))
        except NoExactTypeError:
            return polars.Series(name, results, polars.Object)

    def _split(self, texts: Utf8) -> Any:
        """Polars has no public way to take buffers. None if a text has a NUL of its own."""
        polars, count = self._polars, len(texts.sizes)
        whole = polars.Series(self.data.name, [texts.data]).cast(polars.String)
        pieces = whole.str.split("\0")[0].alias(self.data.name)
        if len(pieces) != count + 1:
            return None
        nulls = np.flatnonzero(texts.missing)
        return pieces.head(count).scatter(nulls, None) if len(nulls) else pieces.head(count)

    def _dtype(self, *description: Any) -> Any:
        polars = self._polars
        match description:
            case "timestamp", "us", zone:
                key = "UTC" if zone is datetime.UTC else getattr(zone, "key", None)
                return polars.Datetime("us", key) if key or zone is None else None
            case "duration", "us":
                return polars.Duration("us")
            case "decimal", digits, scale:
                return polars.Decimal(38, scale) if digits <= 38 else None
            case "list", inner:
                return polars.List(inner)
            case "struct", fields:
                return polars.Struct(fields)
            case (name,):
                return getattr(polars, _NAMES[name])
        return None
