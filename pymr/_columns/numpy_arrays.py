"""NumPy arrays, of any subclass and shape."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import Column
from pymr._columns.base import Cells, Container, Mask
from pymr._columns.packing import Part, pack_parts
from pymr._columns.texts import PackedTexts
from pymr._columns.values import plain
from pymr._native.spans import MOST_BYTES, packed

_PLAIN_TYPES = (np.ndarray, np.memmap)


class NumpyArray(Container):
    marks_missing = False

    def __init__(self, data: Any) -> None:
        if not data.ndim:
            raise TypeError("a 0-d array has no items")
        self.data = data
        self._is_numeric = data.ndim == 1 and data.dtype.kind in "biufc"

    def items(self) -> Column:
        xs = self.data
        if type(xs) in _PLAIN_TYPES:
            return xs if self._is_numeric or xs.ndim > 1 else list(xs)
        return list(xs.tolist() if self._is_numeric else xs)

    def texts(self) -> PackedTexts | None:
        xs = self.data
        is_text = type(xs) in _PLAIN_TYPES and xs.ndim == 1 and xs.dtype.kind in "SU"
        if not (is_text and 0 < xs.nbytes <= MOST_BYTES):
            return None
        is_str = xs.dtype.kind == "U"
        xs = np.ascontiguousarray(xs, xs.dtype.newbyteorder("<"))
        codes = xs.view("<u4" if is_str else "u1").reshape(len(xs), -1)
        data: Any = codes.ravel()
        rooms = np.full(len(xs), codes.shape[1])
        # Each is followed by NULs, up to the array's width.
        padding = rooms - np.char.str_len(xs)
        if is_str and codes.max() < 0x80:
            data = data.astype(np.uint8)
        elif is_str:
            try:
                data = str(data, "utf-32-le", "surrogatepass").encode("utf-8", "surrogatepass")
            except UnicodeDecodeError:
                return None
            wide = np.flatnonzero(codes >= 0x80)
            more = np.searchsorted([0x80, 0x800, 0x10000], codes.ravel()[wide], "right")
            np.add.at(rooms, wide // codes.shape[1], more)
        texts = packed([data], rooms, xs.dtype.type)
        if texts is None:
            return None
        return PackedTexts(texts._replace(spans=texts.spans - padding), xs.dtype.type)

    def item(self, position: int) -> Any:
        if self._is_numeric and type(self.data) is np.ndarray:
            return self.data.item(position)
        return plain(self.data[[position]][0])  # which copies a row

    def cells(self) -> Cells:
        array = np.asarray(self.data)
        return array.tolist() if array.dtype.kind in "OT" else array

    def cell(self, position: int) -> Any:
        return self.data[position]

    def view(self) -> NDArray[Any] | None:
        return self.data if type(self.data) in _PLAIN_TYPES and self.data.ndim == 1 else None

    def bare_array(self) -> NDArray[Any] | None:
        return self.data if type(self.data) is np.ndarray else None

    def missing(self) -> Mask | None:
        return None

    def copy(self) -> Any:
        return self.data.copy()

    def followed_by(self, others: Sequence[Any]) -> Any:
        pieces = [self.data, *others]
        shape = (sum(map(len, pieces)), *self.data.shape[1:])
        return np.concatenate(pieces, out=np.empty_like(self.data, shape=shape))

    def from_array(self, array: NDArray[Any]) -> Any:
        return array

    def from_results(self, parts: list[Part]) -> Any:
        return pack_parts(parts)


class MaskedArray(NumpyArray):
    cell = Container.cell

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.marks_missing = data.ndim == 1

    def items(self) -> Column:
        return self.data.data if self._is_numeric and self.missing() is None else super().items()

    def cells(self) -> Cells:
        if (missing := self.missing()) is None:
            return super().cells()
        pairs = zip(self.data.data, missing.tolist(), strict=True)
        return [None if is_missing else plain(cell) for cell, is_missing in pairs]

    def missing(self) -> Mask | None:
        is_masked = not self.data.dtype.names and np.ma.is_masked(self.data)
        return self.data.mask if is_masked else None

    def present(self) -> Self:
        return self if self.missing() is None else type(self)(np.ma.array(self.data.compressed()))

    def followed_by(self, others: Sequence[Any]) -> Any:
        first = self.data
        mask = np.concatenate([np.ma.getmaskarray(piece) for piece in (first, *others)])
        cells = NumpyArray(first.data).followed_by([piece.data for piece in others])
        mask = np.ma.nomask if first.mask is np.ma.nomask else mask
        return np.ma.array(cells, mask=mask, fill_value=first.fill_value)
