"""The function that an operation is given: its checks, and the core's own maps for a C one."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from pymr._columns.access import Column, as_array
from pymr._native import pointers, pool
from pymr._native.pointers import VOID_POINTER, CFunction

NO_INITIAL: Any = type("NoInitial", (), {"__repr__": lambda _: "<none>"})()


def checked_function(f: Any, name: str = "f") -> Callable[..., Any]:
    if type(f) is FunctionType:
        return f
    function = pointers.as_c_function(f) or f
    if not callable(function):
        raise TypeError(f"{name} must be callable, not {type(f).__name__}")
    return function


def is_pointer_map(f: object, iterables: tuple[Any, ...]) -> bool:
    """Whether this maps a C function over a `void *[]`. Raises if its signature cannot."""
    if not isinstance(f, CFunction) or len(iterables) > 1:
        return False
    if not pointers.is_pointer_array(iterables[0]):
        return False
    if f.declaration != "void * (*)(void *)":
        raise TypeError(
            f"a void *[] needs a function of type void *(*)(void *), not {f.declaration}"
        )
    return True


def pointer_op(op: Any, xs: Any, initial: list[Any]) -> CFunction | None:
    """`op`, if it is a C function that is to reduce a `void *[]`."""
    function = pointers.as_c_function(op) if pointers.is_pointer_array(xs) else None
    if function and function.declaration != "void * (*)(void *, void *)":
        raise TypeError(
            f"a void *[] needs an op of type void *(*)(void *, void *), not {function.declaration}"
        )
    return function if function and len(xs) + len(initial) else None


def check_signature(f: CFunction, columns: tuple[Column, ...]) -> None:
    if len(f.params) != len(columns):
        raise TypeError(
            f"a C function of type {f.declaration} cannot take {len(columns)} arguments"
        )
    for param, column in zip(f.params, columns, strict=True):
        first = np.dtype(type(column[0])).kind if len(column) else "O"
        if isinstance(param, str):
            is_wrong = first in "biuf" and "*" in param and not _takes_addresses(f, param, first)
        else:
            is_wrong = first == "f" and param.kind in "iu"
        if is_wrong:
            name = type(column[0]).__name__
            raise TypeError(f"a C function of type {f.declaration} cannot take {name} items")


def _takes_addresses(f: CFunction, param: str, kind: str) -> bool:
    # ctypes, unlike cffi, spells a void pointer as an integer.
    return param == VOID_POINTER and kind in "iu" and hasattr(f.call, "argtypes")


def map_in_c(f: CFunction, column: Column, threads: pool.Threads | None) -> Any:
    """The results from one of the core's typed maps, or None if none of them fits."""
    if not pointers.has_typed_map(f) or not len(column):
        return None
    numbers = as_array(column, f.params[0])
    if numbers is None:
        return None
    if f.domain and not (int(numbers.min()) in f.domain and int(numbers.max()) in f.domain):
        return None
    numbers = np.require(numbers, requirements=["C_CONTIGUOUS", "ALIGNED"])
    return pointers.map_numbers(f, numbers, threads)
