"""The core's word counter."""

import os
from collections.abc import Sequence
from typing import Any

from pymr._native._core import ffi, lib
from pymr._native.pool import Threads, check

LONGEST_ITEM: int = lib.PYMR_LONGEST_WORD

# A path, and the bytes from a start to a stop.
Range = tuple[str, int, int]

_SHORTEST_SHARE = 1 << 16


class RangeError(Exception):
    """A file could not be read, ended early, or has a word that is too long."""

    def __init__(self, path: str) -> None:
        self.path = path


class WordTable:
    """Counts on the calling thread, and makes no Python strings. `size` is the bytes so far."""

    def __init__(self) -> None:
        self.size = 0
        self.counts = _new_counts()

    def add(self, text: bytes) -> None:
        """For valid text whose words are within the limit."""
        check(lib.pymr_words_add(self.counts, text, len(text)))
        self.size += len(text)


class WordCounter:
    """`words` are the distinct ones so far, in order of first appearance."""

    def __init__(self, threads: int) -> None:
        self.words: list[str] = []
        self._threads = Threads(threads, 1)
        self._counts = _new_counts()

    def add_ranges(self, ranges: Sequence[Range], skips_bom: bool) -> None:
        """Text is valid UTF-8 if its distinct words are, so decoding those checks all of it."""
        names = {path: ffi.new("char[]", os.fsencode(path)) for path, _, _ in ranges}
        fields = [
            {"path": names[path], "start": start, "stop": stop, "skips_bom": skips_bom}
            for path, start, stop in ranges
        ]
        for (path, _, _), counted in zip(ranges, self._count(fields), strict=True):
            if counted.has_failed:
                raise RangeError(path)
        self._take_new_words("strict")

    def add_text(self, text: bytes) -> None:
        """For valid text whose words are within the limit."""
        buffer, size = ffi.from_buffer(text), len(text)
        share = max(_SHORTEST_SHARE, -(-size // self._threads.count))
        self._count(
            [
                {"text": buffer, "size": size, "start": start, "stop": min(start + share, size)}
                for start in range(0, size, share)
            ]
        )
        self._take_new_words("surrogatepass")

    def add_table(self, table: WordTable) -> None:
        check(lib.pymr_words_merge(self._counts, table.counts))
        self._take_new_words("surrogatepass")

    def counts(self) -> list[int]:
        counts = lib.pymr_words_counts(self._counts)
        return ffi.unpack(counts, len(self.words)) if self.words else []

    def _count(self, fields: list[dict[str, Any]]) -> Any:
        ranges = ffi.new("pymr_text_range[]", fields)
        self._threads.call(lib.pymr_count_words, self._counts, ranges, len(ranges))
        return ranges

    def _take_new_words(self, errors: str) -> None:
        known = len(self.words)
        listing = bytearray(lib.pymr_words_list(self._counts, known, ffi.NULL))
        lib.pymr_words_list(self._counts, known, ffi.from_buffer(listing))
        self.words += listing.decode("utf-8", errors).split("\n")[:-1]


def _new_counts() -> Any:
    counts = lib.pymr_words_new()
    if counts == ffi.NULL:
        raise MemoryError
    return ffi.gc(counts, lib.pymr_words_free)
