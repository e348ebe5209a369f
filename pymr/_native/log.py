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
_WITNESSES = np.dtype(
    [("low", "f8"), ("high", "f8"), ("low_row", "u4"), ("high_row", "u4"), ("float_row", "u4")],
    align=True,
)


def _tag(name: str) -> int:
    return objects.constant(f"PYMR_PACKED_{name}")


def _bit(name: str) -> int:
    return 1 << (_tag(name) - _tag("STR"))


_SCALARS = {"INT": int, "FLOAT": float, "BOOL": bool, "NONE": type(None)}
_SCALAR_BITS = sum(map(_bit, _SCALARS))
_ONLY_TAGS = {_bit(name): _tag(name) for name in _SCALARS}
# Of the types whose values are a word at most.
TAGS: dict[type, int] = {kind: _tag(name) for name, kind in _SCALARS.items()}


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

    def forget(self, start: int, stop: int, assured: int) -> None:
        """These items will run again, and those below `assured` however full it then is."""
        self._items[start:stop] = 0
        self._log.assured = max(self._log.assured, assured)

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
    def has_only_scalars(self) -> bool:
        """Whether every pair's value has one of `TAGS`."""
        return not self._log.in_values & ~_SCALAR_BITS

    def count_pairs(self, count: int) -> int:
        return int(lib.pymr_count_pairs(self._log.items, count))

    def pair_counts(self, count: int) -> NDArray[np.uint32]:
        return self._items["pairs"][:count]

    def pairs(self, start: int, stop: int) -> list[Any]:
        """Those of these items, in order."""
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
        self,
        log: Log,
        count: int,
        codes: NDArray[np.uint32],
        threads: Threads,
        words: Any = None,
        tags: Any = None,
    ) -> None:
        """Fill a row for each pair of the first `count` items, and that of its scalar value."""
        if tags is not None and (only := _ONLY_TAGS.get(log._log.in_values)):
            tags[:], tags = only, None
        items, columns = log._log.items, map(pointer, (codes, words, tags))
        threads.call(lib.pymr_encode_pairs, self._book, items, count, self._of_values, *columns)

    def decoded(self) -> list[Any]:
        return _lists.decode_all(objects.address(self._book))


def survey(
    groups: NDArray[np.uint32], words: NDArray[Any], tags: NDArray[np.uint8], count: int
) -> tuple[NDArray[np.float64] | None, NDArray[Any]]:
    """The scalars as doubles, if those are exact, and the `pymr_witnesses` of `count` groups."""
    doubles, found = np.empty(len(words)), np.zeros(count, _WITNESSES)
    columns = map(pointer, (groups, words, tags))
    is_exact = lib.pymr_survey(*columns, len(words), pointer(doubles), pointer(found))
    return doubles if is_exact else None, found
