"""The values at a few ranks, with no sort: a sample brackets each, and one pass looks inside."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._native.order import Brackets, decode, encode
from pymr._native.pool import Threads

_MOST_BRACKETS = 16
_MARGIN = 2.25  # times the root of the sample's size: 4.5 standard deviations or more
_PIECE = 1 << 18  # items converted at once
_LEAST_CODE, _GREATEST_CODE = -(2**63), 2**63 - 1


def select(values: NDArray[Any], ranks: list[int], threads: Threads) -> NDArray[Any] | None:
    """None if the ranks are so many that a sort is quicker, or if the sample misled."""
    dtype = values.dtype.newbyteorder("=")
    # NaT has the least code, so the first rank shows whether there is one.
    wanted = sorted({*ranks, 0} if dtype.kind in "mM" else {*ranks})
    spans = _spans_around(values, wanted) if len(wanted) <= 2 * _MOST_BRACKETS + 1 else None
    if spans is None:
        return None
    pieces = (values[begin : begin + _PIECE] for begin in range(0, len(values), _PIECE))
    is_ready = values.flags.c_contiguous and values.dtype == dtype != np.float16
    brackets = Brackets(spans, [values] if is_ready else pieces, threads)
    if brackets.has_nan:
        return np.full(len(ranks), np.nan, dtype)
    codes = {rank: brackets.code_at(rank) for rank in wanted}
    if None in codes.values():
        return None
    if dtype.kind in "mM" and codes[0] == _LEAST_CODE:
        return np.full(len(ranks), "NaT", dtype)
    return decode(np.array([codes[rank] for rank in ranks], np.int64), dtype)


def _spans_around(values: NDArray[Any], ranks: list[int]) -> list[tuple[int, int, int]] | None:
    """Pairs of codes that very probably enclose the ranks, each with room for what lies between."""
    n = len(values)
    stride = round(2 * n ** (1 / 3))
    size = n // stride
    # One item from each stride, at an offset that follows no period that the data might have.
    offsets = (np.arange(size) ** 2 * 0.6180339887498949).astype(np.int64) % stride
    sample = np.sort(encode(values[np.arange(size) * stride + offsets]))
    margin = math.ceil(_MARGIN * math.sqrt(size))
    windows: list[list[int]] = []
    for place in (rank * size // n for rank in ranks):
        if windows and place - margin <= windows[-1][1]:
            windows[-1][1] = place + margin
        else:
            windows.append([place - margin, place + margin])
    if sum(last - first for first, last in windows) > size // 3:
        return None
    return [
        (
            int(sample[first]) if first >= 0 else _LEAST_CODE,
            int(sample[last]) if last < size else _GREATEST_CODE,
            (last - first + margin) * stride,
        )
        for first, last in windows
    ]
