"""NumPy arrays as the core's typed columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native._core import ffi, lib

_TYPES = {
    np.dtype(name): getattr(lib, f"PYMR_{name.upper()}")
    for name in (
        "bool",
        "float32",
        "float64",
        *(f"{u}int{8 << n}" for u in ("", "u") for n in range(4)),
    )
}


def is_typed(dtype: np.dtype[Any]) -> bool:
    """Whether `typed` can take an array of this dtype."""
    return dtype.kind in "biuf" and dtype.itemsize <= 8


def typed(array: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """The array as the core can read it, copied only if need be, and its `pymr_type`."""
    if array.dtype not in _TYPES:
        array = array.astype(np.float32 if array.dtype.char == "e" else array.dtype.newbyteorder())
    elif not (array.flags.c_contiguous and array.flags.aligned):
        array = array.copy()
    return array, _TYPES[array.dtype]


def type_of(dtype: np.dtype[Any]) -> int:
    """The `pymr_type` that `typed` gives for this dtype."""
    return typed(np.empty(0, dtype))[1]


def adopted(memory: Any, count: int, kind: type[np.generic]) -> NDArray[Any]:
    """An array of memory that the core allocated, which is freed with it."""
    size = count * np.dtype(kind).itemsize
    return np.frombuffer(ffi.buffer(ffi.gc(memory, lib.pymr_free), size), kind)


def pointer(array: NDArray[Any] | None) -> Any:
    """To a contiguous array, which the caller must keep alive. It converts to any pointer type."""
    if array is None:
        return ffi.NULL
    return ffi.cast(
        "void *", ffi.from_buffer(array.view(np.int64) if array.dtype.kind in "mM" else array)
    )
