"""Arrays among the items, or inside Python's containers. Only their descriptions are copied."""

from collections import defaultdict
from typing import Any

import numpy as np

from pymr._compiler.arrays.looping import MOST_UNROLLED, Extent
from pymr._compiler.arrays.values import Array, DType, lenders
from pymr._compiler.symbolic.heap import Heap, Opaque, stand_in
from pymr._compiler.symbolic.rules import copies
from pymr._compiler.symbolic.values import Value, is_numpy_number


@copies(np.ndarray)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    if kind is not np.ndarray or is_captured:
        return []
    groups: dict[tuple[type, int], list[Any]] = defaultdict(list)
    for example in filter(_is_readable, examples):
        groups[example.dtype.type, example.ndim].append(example)
    values: list[Value] = [_like(heap, np.dtype(key[0]), group) for key, group in groups.items()]
    return values if all(map(_is_readable, examples)) else [*values, Opaque(stand_in(), kind)]


def _is_readable(array: Any) -> bool:
    """As `pymr_readable_array` has it."""
    dtype = array.dtype
    is_plain = is_numpy_number(dtype.type) and dtype.isnative and dtype.metadata is None
    return bool(is_plain and array.ndim and array.flags.aligned)


def _like(heap: Heap, dtype: DType, examples: list[Any]) -> Array:
    """The code is built for a small size, or a packed last axis, that they all have."""
    extents = tuple(map(_extent, zip(*{each.shape for each in examples}, strict=True)))
    is_packed = all(each.strides[-1] == dtype.itemsize for each in examples)
    owner, strides = stand_in(holder=lenders(heap)), tuple(stand_in() for _ in extents)
    return Array(owner, stand_in(), extents, strides, dtype, is_packed, True, False)


def _extent(sizes: tuple[int, ...]) -> Extent:
    return sizes[0] if len(set(sizes)) == 1 and 0 < sizes[0] <= MOST_UNROLLED else stand_in()
