"""The arrays that a function captures, which it reads where they lie."""

import numpy as np

from pymr._compiler.arrays.looping import MOST_UNROLLED, Extent
from pymr._compiler.arrays.values import borrowed
from pymr._compiler.symbolic.fetching import Elements
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import forms
from pymr._compiler.symbolic.values import Known, Value, constant_number
from pymr._compiler.types.buffers import elements_of, layout, strides_of


def _fetch_small_extent(elements: Elements, axis: int) -> int:
    extent: int = elements.numbers.shape[axis]
    return extent if extent <= MOST_UNROLLED else -1


def _extent(path: Path, elements: Known, axis: int) -> Extent:
    """Like any captured number, a small one is built into the code until it changes."""
    found = path.translation.recorder.read(elements, _fetch_small_extent, axis, "a shape")
    fixed: int | None = constant_number(found)
    return layout(path, elements, "shape", axis) if fixed is None or fixed < 0 else fixed


@forms(np.ndarray)
def _form(path: Path, known: Known, is_to_be_read: bool) -> Value:
    elements = elements_of(path, known)
    if elements is None:
        return known
    path.translation.heap.reads_a_memory_map |= known.python_type is np.memmap
    numbers = elements.target.numbers
    extents = tuple(_extent(path, elements, axis) for axis in range(numbers.ndim))
    owner, start = layout(path, elements, "owner"), layout(path, elements, "address")
    return borrowed(path, owner, start, extents, strides_of(path, elements), numbers.dtype)
