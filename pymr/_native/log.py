"""A batch's log of effects, and the codes of the keys and values in it."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native import _lists, objects
from pymr._native._core import ffi, lib
from pymr._native.columns import pointer
from pymr._native.pool import Threads

MOST_CODES: int = lib.PYMR_MOST_CODES
# A batch is sized to log this much for each thread, and is cut short well beyond that.
BYTES_FOR_A_THREAD = 4 << 20
_OVERRUN = 6

_ITEM = np.dtype([("entries", "u8"), ("size", "u4"), ("pairs", "u4")])


def _bit(name: str) -> int:
    return 1 << (objects.constant(f"PYMR_PACKED_{name}") - objects.constant("PYMR_PACKED_STR"))


_NUMBERS = {_bit("INT"): int, _bit("FLOAT"): float, _bit("BOOL"): bool}


class Log:
    """It refers to its batch's objects, so it is read only while the batch is alive."""

    def __init__(
        self, count: int, constants: tuple[object, ...], places: tuple[int, int], has_effects: bool
    ) -> None:
        """`places` are those of `tuple` and None among the constants."""
        self._items = np.zeros(count, _ITEM)
        self._constants = constants
        self._log = ffi.new("pymr_log *", (pointer(self._items), *places, has_effects))
        weakref.finalize(self, lib.pymr_log_free, self._log).atexit = False
        self.address = objects.address(self._log)
        self._cursor = np.zeros(1, np.int64)
        self.share_among(1)

    def share_among(self, threads: int) -> None:
        self._log.budget, self._log.assured = _OVERRUN * BYTES_FOR_A_THREAD * threads, threads

    @property
    def size(self) -> int:
        return int(self._log.bytes)

    @property
    def is_plain(self) -> bool:
        """Whether every pair can be given codes."""
        return bool(self._log.in_keys | self._log.in_values < _bit("CONSTANT"))

    @property
    def has_other_spellings(self) -> bool:
        """Whether keys with different codes may be equal, as 1 and 1.0 are."""
        return bool(self._log.in_keys & (_bit("FLOAT") | _bit("BOOL") | _bit("ZONED")))

    @property
    def value_type(self) -> type | None:
        """The type of number that every pair has, or `object`. None if there are no pairs."""
        return _NUMBERS.get(self._log.in_values, object) if self._log.in_values else None

    def count_pairs(self, count: int) -> int:
        return int(lib.pymr_count_pairs(self._log.items, count))

    def pair_counts(self, count: int) -> NDArray[np.uint32]:
        return self._items["pairs"][:count]

    def pairs(self, start: int, stop: int) -> list[Any]:
        """A list for each item."""
        return _lists.logged_pairs(objects.address(self._log.items), start, stop, self._constants)

    def has_entries(self, start: int, stop: int) -> bool:
        return bool(self._items["size"][start:stop].any())

    @property
    def committed(self) -> int:
        """The items below this have had their effects."""
        return int(self._cursor[0])

    def skip_to(self, index: int) -> None:
        self._cursor[0] = index

    def commit(self, stop: int) -> None:
        """If an effect raises, `committed` is left at its item."""
        _lists.commit_effects(objects.address(self._log.items), self._cursor, stop, self._constants)


class Codebook:
    """Numbers the keys, or the values, of one log after another, as they first appear."""

    def __init__(self, of_values: bool) -> None:
        self._of_values = of_values
        self._book = ffi.gc(ffi.new("pymr_codebook *"), lib.pymr_codebook_free)

    def __len__(self) -> int:
        return int(self._book.count)

    def encode(
        self, log: Log, count: int, codes: NDArray[np.uint32], numbers: Any, threads: Threads
    ) -> None:
        """Fill a row for each pair of the first `count` items. `numbers` may be None."""
        items, columns = log._log.items, (pointer(codes), pointer(numbers))
        threads.call(lib.pymr_encode_pairs, self._book, items, count, self._of_values, *columns)

    def decoded(self) -> list[Any]:
        return _lists.decode_all(objects.address(self._book))
