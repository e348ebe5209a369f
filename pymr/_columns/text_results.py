"""Results that are all str or None, as the UTF-8 that Arrow and Polars hold."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._columns.packing import Part
from pymr._native._lists import types_of

_MOST_BYTES = 2**31 - 1


class Utf8(NamedTuple):
    """Each text is followed by the ending that was asked for. A missing one is empty."""

    data: bytes
    sizes: NDArray[np.int64]
    missing: NDArray[np.bool_]


def utf8_results(parts: list[Part], ending: bytes = b"") -> Utf8 | None:
    """None also where most are objects already, which the library reads more quickly itself."""
    if 2 * sum(len(part) for part in parts if hasattr(part, "utf8")) <= sum(map(len, parts)):
        return None
    pieces = []
    for part in parts:
        piece = part.utf8(ending) if hasattr(part, "utf8") else _of_objects(part, ending)
        if piece is None:
            return None
        pieces.append(piece)
    data, sizes, missing = zip(*pieces, strict=True)
    whole = Utf8(b"".join(data), np.concatenate(sizes), np.concatenate(missing))
    fits = len(whole.data) <= _MOST_BYTES and not whole.missing.all()
    return whole if fits and not _has_surrogate(whole.data) else None


def _of_objects(part: Any, ending: bytes) -> Utf8 | None:
    if not (isinstance(part, list) and types_of(part) <= {str, type(None)}):
        return None
    texts = [(text or "").encode("utf-8", "surrogatepass") for text in part]
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    return Utf8(ending.join([*texts, b""]), sizes, np.array([text is None for text in part], bool))


def _has_surrogate(data: bytes) -> bool:
    if b"\xed" not in data:
        return False
    codes = np.frombuffer(data, np.uint8)
    return bool(((codes[:-1] == 0xED) & (codes[1:] >= 0xA0)).any())
