"""Compiled code takes a `memmap` for a plain array, so it must never show an array's class.

What is made from a memory map is one too, or is not, as each of NumPy's functions likes.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pymr._compiler.symbolic.descriptions import ARRAY_CODES, within
from pymr._compiler.symbolic.heap import own_slots
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Known, Shape, Value

T = TypeVar("T")

_ARRAYS = (*ARRAY_CODES, "ELEMENTS")


def check_array_classes(path: Path, given: Shape) -> None:
    """For a value that leaves compiled code."""
    heap = path.translation.heap

    def is_refused() -> bool:
        shapes = within([given], own_slots)
        return heap.reads_a_memory_map and any(each.code in _ARRAYS for each in shapes)

    if any(each.holder or each.code in _ARRAYS for each in within([given], lambda _: [])):
        path.refuse_if(is_refused, "gives out an array, and reads a `memmap`")


def ask_class(path: Path, x: Value, question: Callable[[type], T]) -> T:
    """The answer for the class of `x`. It bails out if that of a `memmap` may be the true one."""
    heap, answer = path.translation.heap, question(x.python_type)
    if x.python_type is np.ndarray and not isinstance(x, Known) and question(np.memmap) != answer:
        path.refuse_if(
            lambda: heap.reads_a_memory_map, "asks for an array's class, and reads a `memmap`"
        )
    return answer
