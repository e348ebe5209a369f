"""NumPy's sorting routines, and trials of the C in csrc/arrays that must agree with NumPy."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native import objects, pool
from pymr._native._core import ffi, lib
from pymr._native.numpy_loops import Loop, capsule_contents

# Places in the tables of NumPy 2's C API, which are part of its binary interface.
_GET_ARRFUNCS = 365
_SORTS, _ARGSORTS, _STABLE = 33, 36, 2


def _entry(table: int, index: int) -> int:
    return int(ffi.cast("uintptr_t *", table)[index])


def _pointer(array: NDArray[Any]) -> Any:
    return ffi.cast("void *", pool.address(array))


def _described(vector: NDArray[Any]) -> Any:
    return ffi.new("pymr_array *", (_pointer(vector), 1, vector.shape, vector.strides))


class Sorter:
    """A `pymr_sorter`, which lasts as long as this does."""

    def __init__(self, dtype: np.dtype[Any], is_stable: bool) -> None:
        api = capsule_contents(np._core.multiarray._ARRAY_API, None)  # type: ignore[attr-defined]
        table = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(_entry(api, _GET_ARRFUNCS))(
            dtype
        )
        routines = [_entry(table, first + _STABLE * is_stable) for first in (_SORTS, _ARGSORTS)]
        self.exists = all(routines)
        pointers = (ffi.cast("void *", routine) for routine in routines)
        self._sorter = ffi.new("pymr_sorter *", (*pointers, dtype.itemsize))
        self.address = objects.address(self._sorter)

    def sorted(self, vector: NDArray[Any]) -> NDArray[Any]:
        copy = vector.copy()
        lib.pymr_array_sort(objects.NULL, self._sorter, _described(copy))
        return copy

    def order(self, vector: NDArray[Any]) -> NDArray[np.intp]:
        copy, order = vector.copy(), np.zeros(len(vector), np.intp)
        lib.pymr_array_argsort(objects.NULL, self._sorter, _described(copy), _described(order))
        return order


def correlated(matmul: Loop, a: NDArray[Any], v: NDArray[Any]) -> NDArray[Any]:
    """In the mode "full", of packed vectors."""
    out = np.zeros(len(a) + len(v) - 1, a.dtype)
    loop, kind = ffi.cast("pymr_loop *", matmul.address), ord(a.dtype.kind)
    operands = _pointer(a), len(a), _pointer(v), len(v)
    lib.pymr_correlate(
        objects.NULL, loop, kind, a.itemsize, *operands, lib.PYMR_CORRELATE_FULL, 0, _pointer(out)
    )
    return out


def interpolated(x: NDArray[Any], xp: NDArray[Any], fp: NDArray[Any]) -> NDArray[Any]:
    """Of packed vectors of doubles."""
    out, ends = x.copy(), fp[[0, -1]]
    lib.pymr_interpolate(
        objects.NULL, _pointer(out), len(x), _pointer(xp), _pointer(fp), len(xp), _pointer(ends)
    )
    return out
