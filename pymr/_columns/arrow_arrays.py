"""Arrow arrays and chunked arrays.

Numbers go through their buffers, because pyarrow's own conversions import pandas.
"""

import contextlib
import datetime
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import Column
from pymr._columns.base import Cells, Container, Mask, Positions
from pymr._columns.exact_types import NoExactTypeError, exactly_typed, typed_numbers
from pymr._columns.packing import Part, joined
from pymr._columns.text_results import Utf8, utf8_results
from pymr._columns.texts import PackedTexts
from pymr._columns.time_results import UNITS, time_results
from pymr._columns.times import TimeColumn, TimeType

# How NumPy reads a buffer of each type.
_STORED_AS = {
    **{f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "bool": "?",
    "halffloat": "f2",
    "float": "f4",
    "double": "f8",
    "date32[day]": "i4",
    "date64[ms]": "M8[ms]",
    **{f"timestamp[{unit}]": f"M8[{unit}]" for unit in ("s", "ms", "us", "ns")},
    **{f"duration[{unit}]": f"m8[{unit}]" for unit in ("s", "ms", "us", "ns")},
}
# The items of each type of text, and its offsets.
_TEXTS = {
    "string": (str, "i4"),
    "large_string": (str, "i8"),
    "binary": (bytes, "i4"),
    "large_binary": (bytes, "i8"),
}
# In nanoseconds, the items are pandas' if that is installed.
_TIMES: dict[str, type] = {
    "date32[day]": datetime.date,
    **{f"timestamp[{unit}]": datetime.datetime for unit in ("s", "ms", "us")},
}


class ArrowArray(Container):
    holds_objects = False

    def __init__(self, data: Any) -> None:
        self.data = data
        self._arrow = arrow = sys.modules["pyarrow"]
        self._is_chunked = isinstance(data, arrow.ChunkedArray)
        self._chunks = data.chunks if self._is_chunked else [data]
        self._stored_as = _STORED_AS.get(str(data.type))
        self._is_time = arrow.types.is_temporal(data.type)

    def items(self) -> Column:
        array = self.bare_array()
        return self.data.to_pylist() if array is None else array

    def texts(self, null: Any = None) -> PackedTexts | None:
        if (found := _TEXTS.get(str(self.data.type))) is None:
            return None
        try:
            # An array that was made from buffers may hold anything.
            self.data.validate(full=True)
        except self._arrow.ArrowInvalid:
            return None
        kind, offset_type = found
        pieces, sizes = [], [np.empty(0, offset_type)]
        for chunk in filter(len, self._chunks):
            _, offsets, data = chunk.buffers()
            bounds = np.frombuffer(offsets, offset_type, chunk.offset + len(chunk) + 1)
            pieces.append(memoryview(data or b"")[bounds[chunk.offset] : bounds[-1]])
            sizes.append(np.diff(bounds[chunk.offset :]))
        missing = self.missing() if self.data.null_count else None
        return PackedTexts.of(pieces, np.concatenate(sizes), kind, missing, null)

    def times(self) -> TimeColumn | None:
        kind = _TIMES.get(str(self.data.type))
        return TimeColumn.of(np.asarray(self.cells()), TimeType(kind)) if kind else None

    def item(self, position: int) -> Any:
        return self.data[position].as_py()

    def cells(self) -> Cells:
        if not (self._stored_as and self._is_time):
            return self.items()  # type: ignore[return-value]
        times = _read(self._chunks, self._stored_as)
        times = times.astype("M8[D]") if self._stored_as == "i4" else times
        missing = self.missing()
        return times if missing is None else np.where(missing, np.array("NaT", times.dtype), times)

    def view(self) -> NDArray[Any] | None:
        is_whole = len(self._chunks) == 1 and not self.data.null_count
        if not is_whole or self._stored_as in (None, "?", "i4"):
            return None
        return _read(self._chunks, self._stored_as)

    def bare_array(self) -> NDArray[Any] | None:
        is_numeric = self._stored_as and not self._is_time and not self.data.null_count
        return _read(self._chunks, self._stored_as) if is_numeric else None

    def missing(self) -> Mask | None:
        if self._stored_as and not self.data.null_count:
            return None
        # The count leaves out the nulls that are in a dictionary, a union or a run.
        mask = _read([chunk.is_null() for chunk in self._chunks], "?")
        return mask if mask.any() else None

    def codes(self) -> NDArray[Any] | None:
        xs, types = self.data, self._arrow.types
        tests = (types.is_string, types.is_large_string, types.is_binary, types.is_date)
        if not (self.has_finer_codes or any(test(xs.type) for test in tests)):
            return None
        whole = xs.combine_chunks() if self._is_chunked else xs
        indices = ArrowArray((whole if self.has_finer_codes else whole.dictionary_encode()).indices)
        codes, missing = _read(indices._chunks, indices._stored_as), indices.missing()
        return codes if missing is None else np.where(missing, -1, codes.astype(np.int64))

    @property
    def has_finer_codes(self) -> bool:
        # A dictionary may hold a value twice.
        return bool(self._arrow.types.is_dictionary(self.data.type))

    def categories(self) -> list[Any] | None:
        if not getattr(self.data.type, "ordered", False):
            return None
        cells = (cell for chunk in self._chunks for cell in chunk.dictionary.to_pylist())
        return list(dict.fromkeys(cells))

    def sort_keys(self) -> Cells:
        xs, arrow = self.data, self._arrow
        if self.categories() is not None:
            unified = arrow.chunked_array(self._chunks, xs.type).unify_dictionaries()
            return _read([chunk.indices for chunk in unified.chunks], str(xs.type.index_type))
        if arrow.types.is_timestamp(xs.type) or arrow.types.is_time64(xs.type):
            return _read(self._chunks, "i8")
        if xs.type in (arrow.string(), arrow.large_string()):
            from pyarrow.compute import rank

            return ArrowArray(rank(xs, tiebreaker="dense")).cells()
        return self.cells()

    def take(self, positions: Positions) -> Any:
        try:
            return self.data.take(self._wrapped(positions))
        except self._arrow.ArrowNotImplementedError:  # for views and runs
            items = [self.item(position) for position in positions.tolist()]
            return self._in_kind(self._arrow.array(items, self.data.type))

    def followed_by(self, others: Sequence[Any]) -> Any:
        chunks = [chunk for piece in (self.data, *others) for chunk in ArrowArray(piece)._chunks]
        if self._is_chunked:
            return self._arrow.chunked_array(chunks, self.data.type)
        return self._arrow.concat_arrays(chunks)

    def from_array(self, array: NDArray[Any]) -> Any:
        return self._in_kind(self._wrapped(array))

    def from_results(self, parts: list[Part]) -> Any:
        if (array := typed_numbers(parts)) is not None:
            return self.from_array(array)
        if texts := utf8_results(parts):
            return self._in_kind(string_array(texts))
        for kind in UNITS:
            if (times := time_results(parts, kind)) is not None:
                return self._in_kind(_time_array(times))
        arrow, own_type, results = self._arrow, self.data.type, joined(parts)
        try:
            return self._in_kind(arrow.array(*exactly_typed(results, self._type)))
        except NoExactTypeError as error:
            # Values alone never call for a map or an extension type.
            if own_type.num_fields or isinstance(own_type, arrow.BaseExtensionType):
                with contextlib.suppress(
                    arrow.ArrowException, TypeError, ValueError, OverflowError
                ):
                    if (same := arrow.array(results, own_type)).to_pylist() == results:
                        return self._in_kind(same)
            raise TypeError(
                f"no Arrow type holds the results exactly: {error}. "
                "Convert them in the function, or pass xs.to_pylist() to get a list"
            ) from None

    def _type(self, *description: Any) -> Any:
        arrow = self._arrow
        match description:
            case "decimal", digits, scale:
                decimal = arrow.decimal128 if digits <= 38 else arrow.decimal256
                return decimal(38 if digits <= 38 else 76, scale) if digits <= 76 else None
            case "list", inner:
                return arrow.list_(inner)
            case (name,):
                return arrow.type_for_alias(name)
        return getattr(arrow, description[0])(*description[1:])

    def _wrapped(self, array: NDArray[Any]) -> Any:
        arrow = self._arrow
        stored = np.packbits(array, bitorder="little") if array.dtype == bool else array
        buffers = [None, arrow.py_buffer(np.ascontiguousarray(stored))]
        return arrow.Array.from_buffers(arrow.from_numpy_dtype(array.dtype), len(array), buffers)

    def _in_kind(self, array: Any) -> Any:
        is_ready = not self._is_chunked or isinstance(array, self._arrow.ChunkedArray)
        return array if is_ready else self._arrow.chunked_array([array])


def string_array(texts: Utf8) -> Any:
    arrow, offsets = sys.modules["pyarrow"], np.zeros(len(texts.sizes) + 1, np.int32)
    np.cumsum(texts.sizes, out=offsets[1:])
    present = np.packbits(~texts.missing, bitorder="little") if texts.missing.any() else None
    buffers = [None if x is None else arrow.py_buffer(x) for x in (present, offsets, texts.data)]
    return arrow.Array.from_buffers(arrow.string(), len(texts.sizes), buffers)


def _time_array(times: NDArray[Any]) -> Any:
    arrow, is_days = sys.modules["pyarrow"], times.dtype == "M8[D]"
    present = np.packbits(~np.isnat(times), bitorder="little")
    buffers = map(
        arrow.py_buffer, (present, times.view(np.int64).astype("i4" if is_days else "i8"))
    )
    kind = arrow.date32() if is_days else arrow.timestamp("us")
    return arrow.Array.from_buffers(kind, len(times), list(buffers))


def _read(chunks: list[Any], dtype: Any) -> NDArray[Any]:
    """The values, with anything in place of a null. One chunk of numbers is not copied."""
    arrays = []
    for chunk in filter(len, chunks):
        buffer, start, stop = chunk.buffers()[1], chunk.offset, chunk.offset + len(chunk)
        if dtype == "?":
            octets = np.frombuffer(buffer, np.uint8)[start // 8 : (stop + 7) // 8]
            bits = np.unpackbits(octets, bitorder="little").view(bool)
            arrays.append(bits[start % 8 :][: len(chunk)])
        else:
            arrays.append(np.frombuffer(memoryview(buffer).toreadonly(), dtype, stop)[start:])
    return arrays[0] if len(arrays) == 1 else np.concatenate([np.empty(0, dtype), *arrays])
