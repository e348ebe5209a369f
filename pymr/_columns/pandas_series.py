"""pandas Series."""

import datetime
import sys
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import Column
from pymr._columns.arrow_arrays import ArrowArray, string_array
from pymr._columns.base import Cells, Container, Mask, Positions
from pymr._columns.numpy_arrays import NumpyArray
from pymr._columns.packing import Part, joined, pack_parts
from pymr._columns.text_results import utf8_results
from pymr._columns.texts import PackedTexts
from pymr._columns.time_results import time_results
from pymr._columns.times import TimeColumn, TimeType
from pymr._columns.values import plain


class PandasSeries(Container):
    def __init__(self, data: Any) -> None:
        self.data = data
        # A NaT is a value, as it is in NumPy.
        plain = np.dtype | sys.modules["pandas"].DatetimeTZDtype
        self.marks_missing = not isinstance(data.dtype, plain)

    def items(self) -> Column:
        xs, view = self.data, self.view()
        if view is None and xs.dtype.kind in "biuf" and not xs.hasnans:
            view = xs.to_numpy()
        # Iterating a nullable column would give NumPy integers, which wrap.
        return view if view is not None and view.dtype.kind in "biufc" else xs.tolist()

    def texts(self) -> PackedTexts | None:
        dtype = self.data.dtype
        if getattr(dtype, "storage", None) != "pyarrow":
            return None
        return ArrowArray(self.data.array.__arrow_array__()).texts(dtype.na_value)

    def times(self) -> TimeColumn | None:
        dtype, pandas = self.data.dtype, sys.modules["pandas"]
        is_utc = isinstance(dtype, pandas.DatetimeTZDtype) and dtype.tz is datetime.UTC
        if not (is_utc or (isinstance(dtype, np.dtype) and dtype.kind == "M")):
            return None
        # The copy is out of reach of a function that changes its input.
        times = self.data.to_numpy(f"M8[{self.data.array.unit}]", copy=True)
        return TimeColumn.of(times, TimeType(pandas.Timestamp, is_utc), pandas.NaT)

    def item(self, position: int) -> Any:
        return plain(self.data.array[position])

    cell = item

    def cells(self) -> Cells:
        if self.view() is not None or (self.data.dtype.kind in "biuf" and not self.data.hasnans):
            return NumpyArray(self.data.to_numpy()).cells()
        is_text = isinstance(self.data.dtype, sys.modules["pandas"].StringDtype)
        cells: list[Any] = (np.asarray(self.data.array) if is_text else self.data).tolist()
        return cells

    def view(self) -> NDArray[Any] | None:
        return self.data.values if isinstance(self.data.dtype, np.dtype) else None

    def missing(self) -> Mask | None:
        if self.view() is not None or not self.data.hasnans:
            return None
        return np.asarray(self.data.array.isna())

    def codes(self) -> NDArray[Any] | None:
        xs = self.data
        if xs.dtype == "category":
            return np.asarray(xs.cat.codes)
        # Arrow tells 0.0 from -0.0.
        is_arrow = getattr(xs.dtype, "storage", None) == "pyarrow" and xs.dtype.kind != "f"
        is_quick = xs.dtype.kind in "mM" or is_arrow
        return xs.factorize(use_na_sentinel=False)[0] if is_quick else None

    def categories(self) -> list[Any] | None:
        dtype = self.data.dtype
        return dtype.categories.tolist() if getattr(dtype, "ordered", False) else None

    def sort_keys(self) -> Cells:
        dtype = self.data.dtype
        if getattr(dtype, "ordered", False):
            return np.asarray(self.data.cat.codes)
        unit = f"datetime64[{dtype.unit}]" if getattr(dtype, "tz", None) else None
        return NumpyArray(self.data.to_numpy(unit)).cells()

    def sliced(self, start: int, stop: int) -> Self:
        return type(self)(self.data.iloc[start:stop])

    def take(self, positions: Positions) -> Any:
        return self.data.take(positions)

    def copy(self) -> Any:
        return self.data.copy()

    def followed_by(self, others: Sequence[Any]) -> Any:
        return sys.modules["pandas"].concat([self.data, *others])

    def from_array(self, array: NDArray[Any]) -> Any:
        xs = self.data
        return sys.modules["pandas"].Series(array, index=xs.index, name=xs.name, copy=False)

    def from_results(self, parts: list[Part]) -> Any:
        if (inferred := texts_or_times(parts)) is not None:
            return self.from_array(inferred)
        array = pack_parts(parts)
        # A Series has one dimension, so it holds the tuples themselves.
        return self.from_array(array if array.ndim == 1 else np.fromiter(joined(parts), object))


def texts_or_times(parts: list[Part]) -> Any:
    """What pandas would make of results that are datetimes, or text that it holds in Arrow."""
    if (texts := utf8_results(parts)) is None:
        return time_results(parts, datetime.datetime)
    dtype = sys.modules["pandas"].Series(np.array(["a"], object)).dtype
    is_arrow = getattr(dtype, "storage", None) == "pyarrow"
    return dtype.__from_arrow__(string_array(texts)) if is_arrow else None
