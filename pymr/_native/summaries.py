"""The core's one-pass statistics of an array."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._native import columns, pool
from pymr._native._core import ffi, lib

SUM: int = lib.PYMR_SUM
SQUARES: int = lib.PYMR_SQUARES
EXTREMES: int = lib.PYMR_EXTREMES
NONZERO: int = lib.PYMR_NONZERO
# Exact sums are integers, in units of 2**-SCALE.
SCALE: int = lib.PYMR_EXACT_SCALE

_SUMMARY = ffi.typeof("pymr_summary *")


class Measured(NamedTuple):
    size: int
    nonzero: int
    total: int
    squares: int
    special: float
    low: Any
    high: Any


def measure(
    array: NDArray[Any], mask: NDArray[np.bool_] | None, wanted: int, threads: pool.Threads
) -> Measured:
    array, kind = columns.typed(array)
    found = ffi.new(_SUMMARY)
    column = columns.pointer(array), kind, len(array), columns.pointer(mask)
    threads.call(lib.pymr_summarize, *column, wanted, found)
    return measured(found, wanted, array.dtype)


def measured(found: Any, wanted: int, dtype: np.dtype[Any]) -> Measured:
    """Reads a `pymr_summary`."""
    total = _exact(found.sum) if wanted & (SUM | SQUARES) else 0
    squares = _exact(found.squares) if wanted & SQUARES else 0
    low, high = _extremes(found, dtype) if wanted & EXTREMES else (None, None)
    return Measured(found.count, found.nonzero, total, squares, found.special, low, high)


def _exact(digits: Any) -> int:
    return int.from_bytes(ffi.buffer(digits), "little", signed=True)


def _extremes(found: Any, dtype: np.dtype[Any]) -> tuple[Any, Any]:
    if dtype.kind == "f":
        low, high = found.low.as_float, found.high.as_float
        return (math.nan, math.nan) if low != low or high != high else (low, high)
    if dtype.kind == "u":
        return found.low.as_unsigned, found.high.as_unsigned
    kind = bool if dtype.kind == "b" else int
    return kind(found.low.as_int), kind(found.high.as_int)
