"""The core's scan of delimited text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native._core import ffi, lib


def scan_rows(text: memoryview, separator: str, width: int) -> tuple[int, int, bool]:
    """Of the whole rows at the start: their bytes, their lines, and whether all are well formed."""
    found = ffi.new("pymr_rows *")
    lib.pymr_scan_rows(ffi.from_buffer(text), len(text), separator.encode(), width, found)
    return found.size, found.lines, bool(found.is_regular)


class Fields:
    """The cells of at most `lines` rows that `scan_rows` found well formed."""

    def __init__(self, text: bytes, separator: str, width: int, lines: int) -> None:
        self._text, self._separator, self._width = ffi.from_buffer(text), separator.encode(), width
        self._starts = ffi.from_buffer("uint32_t[]", np.empty(lines * width + 1, np.uint32))
        fields = lib.pymr_field_starts(self._text, len(text), self._separator, self._starts)
        self._rows = fields // width

    def numbers(self, position: int, is_real: bool) -> tuple[NDArray[Any], NDArray[Any]] | None:
        """The values and which cells are empty, or None if any is not a plain number."""
        values = np.empty(self._rows, np.float64 if is_real else np.int64)
        is_empty = np.empty(self._rows, bool)
        is_plain = lib.pymr_parse_cells(
            self._column(position),
            ffi.NULL if is_real else ffi.from_buffer("int64_t[]", values),
            ffi.from_buffer("double[]", values) if is_real else ffi.NULL,
            ffi.from_buffer("bool[]", is_empty),
        )
        return (values, is_empty) if is_plain else None

    def listed(self, position: int) -> tuple[bytes, NDArray[np.uint32]]:
        """Rows whose second field is a cell, with few repeats, and the row that each cell is in."""
        listed = np.empty(len(self._text) + self._rows, np.uint8)
        codes = np.empty(self._rows, np.uint32)
        size = lib.pymr_list_cells(
            self._column(position),
            self._separator,
            ffi.new("pymr_cell_slot[]", lib.PYMR_CELL_SLOTS),
            ffi.from_buffer(listed),
            ffi.from_buffer("uint32_t[]", codes),
        )
        return listed[:size].tobytes(), codes

    def _column(self, position: int) -> Any:
        cells = (self._text, self._starts + position, self._width, self._rows)
        return ffi.new("pymr_cells *", cells)
