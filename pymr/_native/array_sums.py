"""The sums of csrc/arrays/reductions.h, so that they can be compared with NumPy's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native import columns, pool
from pymr._native._core import ffi, lib


def float_sum(array: NDArray[Any], how: int) -> float:
    data = ffi.cast("char *", pool.address(array))
    described = ffi.new("pymr_array *", (data, array.ndim, array.shape, array.strides))
    found = lib.pymr_array_sum(ffi.NULL, described, columns.type_of(array.dtype), how, 0)
    return float(np.uint64(found.word).view(np.float64))
