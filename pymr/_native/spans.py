"""Texts as spans of one buffer, which kernels read in place. See `csrc/runtime/str.h`."""

import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._native._core import ffi, lib
from pymr._native.pool import Threads

Bytes = NDArray[np.uint8]

WIDE: int = 1 << lib.PYMR_WIDE_BIT
# The span of a missing item.
NULL = -1
PADDING: int = max(lib.PYMR_SLACK, lib.PYMR_LINES_PADDING)

_CACHE_LINE = 64
_BYTES_TO_A_COUNT = 64
# The characters of a shorter text are found by scanning it. It is a power of two.
_LONG_TEXT = 512


class Spans(NamedTuple):
    """`data` ends with `PADDING` bytes that no span has. Nothing changes it."""

    data: Bytes
    spans: NDArray[np.int64]

    def trimmed(self) -> "Spans":
        """With a copy of only their own bytes. They must be in order, and none missing."""
        data, spans = self
        start, last = (int(spans[0]) >> 32, int(spans[-1])) if len(spans) else (0, 0)
        return Spans(padded(data[start : (last >> 32) + last % WIDE]), spans - (start << 32))

    def shared(self) -> tuple[Any, ...]:
        """A pymr_buffer for these spans, followed by all that must live as long as it is used."""
        data, spans = self
        counts, size = ffi.NULL, len(data) - PADDING
        if np.bitwise_or.reduce(spans) & (WIDE - _LONG_TEXT):
            long_and_wide = spans[(spans & (2 * WIDE - 1)) >= WIDE + _LONG_TEXT]
            if (long_and_wide != NULL).any():
                counts = ffi.new("uint32_t[]", size // _BYTES_TO_A_COUNT + 1)
        buffer = ffi.new("pymr_buffer *")
        lib.pymr_buffer_share(buffer, ffi.from_buffer(data), size, counts)
        return buffer, counts, self


def room(size: int) -> Bytes:
    """For that many bytes and their padding."""
    # malloc hands back the last that was freed, whose pages are mapped and may be in cache.
    memory = np.empty(size + PADDING + _CACHE_LINE, np.uint8)
    start = -int(ffi.cast("intptr_t", ffi.from_buffer(memory))) % _CACHE_LINE
    return memory[start : start + size + PADDING]


def padded(text: Any) -> Bytes:
    """A copy of any buffer of bytes."""
    data = room(len(text))
    data[: len(text)] = np.frombuffer(text, np.uint8)
    return data


class FoundLines(NamedTuple):
    lines: Spans
    # The bytes that they take, with their ends.
    size: int
    # Whether the next line is not UTF-8.
    is_invalid: bool


def read_lines(file: int, offset: int, size: int, is_last: bool, threads: int) -> FoundLines:
    """The whole lines in those bytes of a file. EOFError if it is too short."""
    fields = {"file": file, "offset": offset, "is_last": is_last, "validates": True}
    return _find_lines(room(size), fields, threads)


def lines_of(text: bytes, threads: int) -> Spans:
    """For text that is known to be valid."""
    return _find_lines(padded(text), {"file": -1, "is_last": True}, threads).lines


def _find_lines(data: Bytes, fields: dict[str, Any], threads: int) -> FoundLines:
    size, pool = len(data) - PADDING, Threads(threads, 1)
    scratch = ffi.from_buffer(room(lib.pymr_lines_scratch(size)))
    block = ffi.new("pymr_lines *", fields)
    block.text, block.size, block.scratch = ffi.from_buffer(data), size, scratch
    pool.call(lib.pymr_find_lines, block, is_logged=False)
    if block.error:
        raise EOFError if block.error < 0 else OSError(block.error, os.strerror(block.error))
    spans = np.empty(block.lines, np.int64)
    pool.call(lib.pymr_list_lines, block, ffi.from_buffer("uint64_t[]", spans), is_logged=False)
    return FoundLines(Spans(data, spans), block.used, block.is_invalid)
