"""The core's hashes of values, its split of a column into parts, and its hash index."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._native._core import ffi, lib
from pymr._native.columns import pointer, typed
from pymr._native.pool import Threads
from pymr._native.spans import Spans

hash_integer = lib.pymr_hash_integer
hash_float = lib.pymr_hash_float
part_of_hash = lib.pymr_part_of_hash

_C_NUMBERS = {"b": "uint8_t", "i": "int{}_t", "u": "uint{}_t"}


def hash_strings(strings: list[bytes]) -> list[int]:
    sizes = np.fromiter(map(len, strings), np.uintp, len(strings))
    hashes = np.empty(len(strings), np.uint64)
    lib.pymr_hash_strings(b"".join(strings), pointer(sizes), len(strings), pointer(hashes))
    return hashes.tolist()


def text_code(text: str) -> int:
    """A number whose hash is the text's. Different texts seldom share one."""
    data = text.encode("utf-8", "surrogatepass")
    return lib.pymr_text_code(data, len(data))  # type: ignore[no-any-return]


def text_codes(texts: Spans, threads: Threads) -> NDArray[np.uint64]:
    codes = np.empty(len(texts.spans), np.uint64)
    threads.call(lib.pymr_text_codes, _as_texts(texts), len(codes), pointer(codes))
    return codes


def confirmed(keys: Spans, wanted: Spans, rows: NDArray[np.int64], threads: Threads) -> bool:
    """Whether each row that was found by a code has the text. A missing text's becomes -1."""
    texts = _as_texts(keys), _as_texts(wanted)
    threads.call(lib.pymr_confirm_texts, *texts, len(rows), pointer(rows))
    return bool(rows.min(initial=0) != lib.PYMR_OTHER_TEXT)


def _as_texts(texts: Spans) -> Any:
    return ffi.new("pymr_texts *", (pointer(texts.data), pointer(texts.spans)))


class HashOf(NamedTuple):
    """Stands for the part numbers that these numbers hash to, which are never stored."""

    numbers: NDArray[Any]


class Split(NamedTuple):
    """Part p fills the slots `offsets[p]:offsets[p + 1]`, where its row numbers ascend."""

    offsets: NDArray[np.intp]
    rows: NDArray[np.uint32]


def split(
    parts: NDArray[np.uint32] | HashOf, count: int, keys: NDArray[Any] | None, threads: Threads
) -> tuple[Split, NDArray[Any] | None]:
    """The rows by part, and a copy of the keys in the same order. The keys are `typed` already."""
    if isinstance(parts, HashOf):
        column, kind = typed(parts.numbers)
        classify, context = "hash", ffi.new("pymr_hashed *", (pointer(column), kind, count))
    else:
        column = parts
        classify, context = "column", pointer(column)
    offsets, rows = np.empty(count + 1, np.intp), np.empty(len(column), np.uint32)
    moves, moved = [(ffi.NULL, pointer(rows), rows.itemsize)], None
    if keys is not None:
        moved = np.empty(len(keys), keys.dtype)
        moves.append((pointer(keys), pointer(moved), keys.itemsize))
    function = ffi.addressof(lib, f"pymr_classify_by_{classify}")
    layout = (len(rows), count, moves, len(moves), pointer(offsets))
    threads.call(lib.pymr_scatter, function, context, *layout)
    return Split(offsets, rows), moved


class HashIndex:
    """Over keys that `split` placed by their own hash; or, as one part, in any order."""

    def __init__(self, keys: NDArray[Any], layout: Split, threads: Threads) -> None:
        keys, kind = typed(keys)
        parts = len(layout.offsets) - 1
        cells = np.empty(lib.pymr_index_cells(len(keys), parts), np.uint32)
        self._kept_alive = (keys, layout, cells)
        fields = (
            (pointer(keys), kind, parts),
            pointer(layout.rows),
            pointer(layout.offsets),
            pointer(cells),
        )
        self._index = ffi.new("pymr_index *", fields)
        real = "double" if keys.itemsize == 8 else "float"
        name = _C_NUMBERS.get(keys.dtype.kind, real).format(8 * keys.itemsize)
        self._key_type = ffi.typeof(f"{name} *")
        threads.call(lib.pymr_index_build, self._index)

    def slot(self, key: float) -> int:
        """Of the first row with this key, which fits the keys' dtype; or -1."""
        return lib.pymr_index_slot(self._index, ffi.new(self._key_type, key))  # type: ignore[no-any-return]

    def rows(self, keys: NDArray[Any], threads: Threads) -> NDArray[np.int64]:
        """The first row for each of these keys, which have the keys' dtype; or -1."""
        keys, found = typed(keys)[0], np.empty(len(keys), np.int64)
        threads.call(lib.pymr_index_find, self._index, pointer(keys), len(keys), pointer(found))
        return found
