"""The journal of stores into arrays, which `csrc/arrays/journal.h` describes."""

import mmap
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pymr._native import objects
from pymr._native._core import ffi, lib

BLOCK_BYTES: int = lib.PYMR_BLOCK_BYTES
RECENT_BLOCKS: int = lib.PYMR_RECENT_BLOCKS

# In records for each thread. The largest holds copies of 1 GB. Memory is taken only as it is used.
_FIRST_CAPACITY, _LARGEST_CAPACITY = 1 << 15, 1 << 21


class Journal:
    def __init__(self, threads: int) -> None:
        self._journal = ffi.new("pymr_journal *")
        self._arrays: dict[str, Any] = {}
        self.address = objects.address(self._journal)
        self.threads = self._journal.writer_count = threads
        self._allocate("writers", "pymr_journal_writer", threads)
        self._reserve(_FIRST_CAPACITY)

    def _allocate(self, field: str, c_type: str, count: int) -> None:
        memory = mmap.mmap(-1, count * objects.size(c_type), mmap.MAP_PRIVATE)
        self._arrays[field] = array = ffi.from_buffer(f"{c_type}[]", memory)
        setattr(self._journal, field, array)

    def _reserve(self, capacity: int) -> None:
        count = capacity * self.threads
        self._allocate("records", "pymr_block_record", 1 + count)
        self._allocate("links", "pymr_block_link", 1 + count)
        self._allocate("buckets", "uint32_t", buckets := 1 << count.bit_length())
        self._journal.capacity, self._journal.bucket_count = capacity, buckets

    @property
    def capacity(self) -> int:
        return int(self._journal.capacity)

    @property
    def used(self) -> int:
        return int(lib.pymr_journal_used(self._journal))

    @property
    def is_full(self) -> bool:
        return bool(self._journal.is_full)

    @property
    def has_clash(self) -> bool:
        return bool(lib.pymr_journal_has_clash(self._journal))

    def grow(self) -> bool:
        """While it is empty. False if it cannot."""
        if self.capacity >= _LARGEST_CAPACITY:
            return False
        try:
            self._reserve(4 * self.capacity)
        except OSError:
            return False
        return True

    def keep(self) -> None:
        lib.pymr_journal_end(self._journal, False)

    def undo(self) -> None:
        lib.pymr_journal_end(self._journal, True)


# Faulting in a new one takes as long as a short job.
_spare: deque[Journal] = deque(maxlen=1)


@contextmanager
def opened(threads: int) -> Iterator[Journal]:
    """Whatever has not been kept is undone at the end."""
    try:
        journal = _spare.pop()
    except IndexError:
        journal = Journal(threads)
    if journal.threads < threads:
        journal = Journal(threads)
    try:
        yield journal
    finally:
        journal.undo()
    if journal.capacity == _FIRST_CAPACITY:
        _spare.append(journal)
