"""Texts as spans of one buffer, which kernels read in place. See `csrc/runtime/str.h`."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._native._core import ffi, lib
from pymr._native.pool import Threads

Bytes = NDArray[np.uint8]

WIDE: int = 1 << lib.PYMR_WIDE_BIT
MOST_BYTES = WIDE - 1
# The span of a missing item.
NULL = -1
PADDING: int = max(lib.PYMR_SLACK, lib.PYMR_LINES_PADDING)

_CACHE_LINE = 64
_BYTES_TO_A_COUNT = 64
# The characters of a shorter text are found by scanning it. It is a power of two.
_LONG_TEXT = 512


class Spans(NamedTuple):
    """`data` has `PADDING` bytes after the last span. Nothing changes it."""

    data: Bytes
    spans: NDArray[np.int64]

    def narrowed(self) -> "Spans":
        """With only the part of `data` that they need."""
        data, spans = self
        is_present = spans != NULL
        present = spans[is_present]
        if not len(present):
            return Spans(data[:PADDING], spans)
        start, stop = int(present.min()) >> 32, int(((present >> 32) + present % WIDE).max())
        return Spans(data[start : stop + PADDING], spans - is_present * (start << 32))

    def shared(self) -> tuple[Any, "Spans", Any]:
        """A pymr_buffer, the spans in it, and more that must live as long as it is used."""
        texts, counts, buffer = self, ffi.NULL, ffi.new("pymr_buffer *")
        if self._has_long_wide_text():
            texts = self.narrowed()
            counts = ffi.new("uint32_t[]", len(texts.data) // _BYTES_TO_A_COUNT + 1)
        data = texts.data
        lib.pymr_buffer_share(buffer, ffi.from_buffer(data), len(data) - PADDING, counts)
        return buffer, texts, counts

    def _has_long_wide_text(self) -> bool:
        spans = self.spans
        if not np.bitwise_or.reduce(spans) & (WIDE - _LONG_TEXT):
            return False
        return bool((((spans & (2 * WIDE - 1)) >= WIDE + _LONG_TEXT) & (spans != NULL)).any())


def _room(size: int) -> Bytes:
    """For that many bytes and their padding."""
    # malloc hands back the last that was freed, whose pages are mapped and may be in cache.
    memory = np.empty(size + PADDING + _CACHE_LINE, np.uint8)
    start = -int(ffi.cast("intptr_t", ffi.from_buffer(memory))) % _CACHE_LINE
    return memory[start : start + size + PADDING]


def _padded(pieces: Sequence[Any]) -> Bytes:
    arrays = [np.frombuffer(piece, np.uint8) for piece in (*pieces, bytes(PADDING))]
    return np.concatenate(arrays, out=_room(sum(map(len, pieces))))


def packed(pieces: Sequence[Any], sizes: NDArray[Any], kind: type) -> Spans | None:
    """Texts of these sizes, end to end in `pieces`. None if one buffer cannot hold them."""
    if sum(map(len, pieces)) > MOST_BYTES:
        return None
    data, spans = _padded(pieces), np.cumsum(sizes, dtype=np.int64)
    spans -= sizes
    may_be_wide = issubclass(kind, str) and data.max() >= 0x80
    is_wide = np.maximum.reduceat(data, spans) >= 0x80 if may_be_wide else None
    spans <<= 32
    spans += sizes
    if is_wide is not None:
        np.add(spans, WIDE, out=spans, where=is_wide)
    return Spans(data, spans)


def words_of(text: bytes) -> Spans:
    """As `str.split` finds them, in valid text."""
    data = _padded([text])
    spans = np.empty(lib.pymr_list_words(text, len(text), ffi.NULL), np.int64)
    lib.pymr_list_words(text, len(text), ffi.from_buffer("uint64_t[]", spans))
    return Spans(data, spans)


class FoundLines(NamedTuple):
    lines: Spans
    # The bytes that they take, with their ends.
    size: int
    # Whether the next line is not UTF-8.
    is_invalid: bool


def read_lines(file: int, offset: int, size: int, is_last: bool, threads: int) -> FoundLines:
    """The whole lines in those bytes of a file. EOFError if it is too short."""
    fields = {"file": file, "offset": offset, "is_last": is_last, "validates": True}
    return _find_lines(_room(size), fields, threads)


def lines_of(text: bytes, threads: int) -> Spans:
    """For text that is known to be valid."""
    return _find_lines(_padded([text]), {"file": -1, "is_last": True}, threads).lines


def _find_lines(data: Bytes, fields: dict[str, Any], threads: int) -> FoundLines:
    size, pool = len(data) - PADDING, Threads(threads, 1)
    scratch = ffi.from_buffer(_room(lib.pymr_lines_scratch(size)))
    block = ffi.new("pymr_lines *", fields)
    block.text, block.size, block.scratch = ffi.from_buffer(data), size, scratch
    pool.call(lib.pymr_find_lines, block, is_logged=False)
    if block.error:
        raise EOFError if block.error < 0 else OSError(block.error, os.strerror(block.error))
    spans = np.empty(block.lines, np.int64)
    pool.call(lib.pymr_list_lines, block, ffi.from_buffer("uint64_t[]", spans), is_logged=False)
    return FoundLines(Spans(data, spans), block.used, block.is_invalid)
