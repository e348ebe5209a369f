"""Reads from captured objects without running any of the user's code."""

import array
import enum
import itertools
import sys
from abc import ABCMeta
from collections.abc import Hashable
from types import (
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._compiler.symbolic.values import is_numpy_number
from pymr._native import pool
from pymr._sources.chunks import as_array

MISSING = object()

_PLAIN_LOOKUPS: tuple[object, ...] = (
    object.__getattribute__,
    tuple.__getattribute__,
    SimpleNamespace.__getattribute__,
)
_MOST_KEYS = 32


def fetch_global(function: Any, name: str) -> object:
    if type(function.__globals__) is not dict:
        return MISSING
    found = function.__globals__.get(name, MISSING)
    return function.__builtins__.get(name, MISSING) if found is MISSING else found


def fetch_cell(function: Any, name: str) -> object:
    try:
        return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
    except ValueError:
        return MISSING


def fetch_default(function: FunctionType, key: int | str) -> object:
    """A positional default, counted from the end, or a keyword-only one by name."""
    if isinstance(key, str):
        return (function.__kwdefaults__ or {}).get(key, MISSING)
    defaults = function.__defaults__ or ()
    return defaults[key] if -key <= len(defaults) else MISSING


def fetch_item(items: Any, key: Any) -> object:
    try:
        return items[key]
    except LookupError:
        return MISSING


def fetch_length(items: Any, _: None) -> int:
    return len(items)


def fetch_keys(container: Any, _: None) -> object:
    return tuple(container) if len(container) <= _MOST_KEYS else MISSING


class Property(NamedTuple):
    """What an attribute is when reading it calls `getter`."""

    getter: MethodType


def _in_class(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), MISSING)


def fetch_attribute(owner: Any, name: str) -> object:
    kind = type(owner)
    if kind is ModuleType:
        return vars(owner).get(name, MISSING)
    if kind in (type, ABCMeta):
        return MISSING if hasattr(type, name) else _bound(_in_class(owner, name), None, owner)
    if kind is enum.EnumType:
        return owner.__members__.get(name, MISSING)
    if kind.__getattribute__ not in _PLAIN_LOOKUPS:
        return MISSING
    found = _in_class(kind, name)
    if type(found) is property:
        return Property(MethodType(found.fget, owner)) if found.fget else MISSING
    if type(found) is MemberDescriptorType or type(found).__name__ == "_tuplegetter":
        try:
            return found.__get__(owner)
        except AttributeError:
            return MISSING
    if hasattr(type(found), "__set__"):
        return MISSING
    own = vars(owner).get(name, MISSING) if kind.__dictoffset__ else MISSING
    return _bound(found, owner, kind) if own is MISSING else own


def _bound(found: Any, instance: object, kind: type) -> object:
    if type(found) is staticmethod:
        return found.__func__
    if type(found) is classmethod:
        return MethodType(found.__func__, kind)
    if type(found) is MethodDescriptorType and instance is None:
        return found
    if type(found) is FunctionType:
        return found if instance is None else MethodType(found, instance)
    return MISSING if hasattr(type(found), "__get__") else found


def fetch_call_method(instance: object, _: None) -> object:
    found = _in_class(type(instance), "__call__")
    return MethodType(found, instance) if type(found) is FunctionType else MISSING


class Elements(NamedTuple):
    """A container's numbers as an array, and the container's type at each level."""

    numbers: NDArray[Any]
    kinds: tuple[type, ...]

    @property
    def form(self) -> Hashable:
        return self.numbers.dtype, self.kinds, self.is_packed

    @property
    def is_packed(self) -> bool:
        return bool(self.numbers.strides[-1] == self.numbers.itemsize)


def fetch_elements(container: Any, _: None) -> object:
    kind = type(container)
    if kind in (list, tuple):
        return _elements_of_sequence(container)
    if kind in (np.ndarray, np.memmap):
        numbers, kinds = container, (np.ndarray,) * container.ndim
    elif kind in (memoryview, bytes, bytearray, array.array):
        try:
            numbers, kinds = np.asarray(memoryview(container)), (kind,)
        except ValueError:
            return MISSING
    else:
        return MISSING
    if numbers.dtype.kind not in "biuf":
        return MISSING
    is_readable = numbers.dtype.isnative and is_numpy_number(np.dtype(numbers.dtype.str).type)
    return Elements(numbers, kinds) if is_readable and numbers.ndim == len(kinds) > 0 else MISSING


def _elements_of_sequence(items: Any) -> object:
    kinds, shape = [type(items)], [len(items)]
    while items and type(items[0]) in (list, tuple) and len(kinds) < 4:
        if len(set(map(type, items))) > 1 or len(set(map(len, items))) > 1:
            return MISSING
        kinds.append(type(items[0]))
        shape.append(len(items[0]))
        items = list(itertools.chain.from_iterable(items))
    if not items or type(items[0]) not in (int, float, bool):
        return MISSING
    numbers = as_array(items, np.dtype(type(items[0])))
    if numbers is None and all(type(item) is int and 0 <= item < 2**64 for item in items):
        numbers = np.array(items, np.uint64)
    return MISSING if numbers is None else Elements(numbers.reshape(shape), tuple(kinds))


def fetch_layout(elements: Elements, key: tuple[str, int]) -> int:
    part, axis = key
    if part == "address":
        return pool.address(elements.numbers)
    return int(getattr(elements.numbers, part)[axis])


def fetch_underflow_mode(_: object, __: None) -> str:
    return np.geterr()["under"]


def fetch_recursion_limit(_: object, __: None) -> int:
    return sys.getrecursionlimit()


class Literal:
    """A key that is its own result, for a literal that must be in memory when the kernel runs."""

    def __init__(self, target: object) -> None:
        self.target = target


def fetch_literal(_: object, key: Literal) -> object:
    return key.target
