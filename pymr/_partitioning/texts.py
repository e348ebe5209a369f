"""Text keys, split and found by their hashes, with no Python string for each."""

import numpy as np
from numpy.typing import NDArray

from pymr._columns.texts import PackedTexts
from pymr._native.index import HashOf, confirmed, split, text_code, text_codes
from pymr._native.pool import Threads
from pymr._partitioning.index import Store


class HashedTexts:
    """Different texts may share a code. A search that meets one gives None, and proves nothing."""

    def __init__(self, keys: PackedTexts, parts: int, threads: Threads) -> None:
        self._keys, self._threads = keys, threads
        codes = text_codes(keys.spans(0, len(keys)), threads)
        self.layout, moved = split(HashOf(codes), parts, codes, threads)
        assert moved is not None
        self._store = Store(moved, self.layout, threads, is_hashed=True)

    def row(self, text: str) -> int | None:
        """The first that has it, or -1."""
        if (slot := self._store.index().slot(text_code(text))) < 0:
            return -1
        row: int = self.layout.rows.item(slot)
        key = self._keys[row]
        return row if isinstance(key, str) and key == text else None

    def rows(self, texts: PackedTexts) -> NDArray[np.int64] | None:
        keys, wanted = (each.spans(0, len(each)) for each in (self._keys, texts))
        found = self._store.index().rows(text_codes(wanted, self._threads), self._threads)
        return found if confirmed(keys, wanted, found, self._threads) else None
