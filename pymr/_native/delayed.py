"""The stores that a batch has left in its results, which are committed as a log's entries are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native import objects
from pymr._native._core import ffi, lib

_STORE_BYTES = objects.size("pymr_delayed_store")


class DelayedStores:
    def __init__(self, results: NDArray[np.uint8], size: int, dtypes: list[np.dtype[Any]]) -> None:
        """`size` is that of one item's result."""
        self._results, self._size = ffi.from_buffer(results), size
        self._first = size - _STORE_BYTES * len(dtypes)
        self._sizes = bytes(ord("f") if each == np.float32 else each.itemsize for each in dtypes)
        # The items below this have had their stores made.
        self.committed = 0

    def has_entries(self, start: int, stop: int) -> bool:
        return start < stop

    def skip_to(self, index: int) -> None:
        self.committed = index

    def commit(self, stop: int) -> None:
        stores = self._results + self._first + self._size * self.committed
        lib.pymr_make_stores(stores, self._size, stop - self.committed, self._sizes)
        self.committed = stop
