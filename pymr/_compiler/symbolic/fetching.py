"""Reads from captured objects without running any of the user's code."""

import array
import enum
import sys
from abc import ABCMeta
from collections.abc import Hashable
from types import (
    ClassMethodDescriptorType,
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
    WrapperDescriptorType,
)
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import as_array
from pymr._compiler.symbolic.values import is_numpy_number
from pymr._native import pool

MISSING = object()

_PLAIN_LOOKUPS: tuple[object, ...] = (
    object.__getattribute__,
    int.__getattribute__,
    str.__getattribute__,
    tuple.__getattribute__,
    SimpleNamespace.__getattribute__,
)
MOST_KEYS = 32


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


def fetch_short_length(items: Any, _: None) -> int | None:
    """This and the next pass over whatever a subclass of tuple or list has overridden."""
    count = (tuple if isinstance(items, tuple) else list).__len__(items)
    return count if count <= MOST_KEYS else None


def fetch_position(items: Any, index: int) -> object:
    return (tuple if isinstance(items, tuple) else list).__getitem__(items, index)


def fetch_keys(container: Any, _: None) -> object:
    """Of a small dict or set of integers and strings. None for any other."""
    is_plain = len(container) <= MOST_KEYS and {int, str}.issuperset(map(type, container))
    return tuple(container) if is_plain else None


def fetch_module(_: object, name: str) -> object:
    return sys.modules.get(name, MISSING)


class Property(NamedTuple):
    """What an attribute is when reading it calls `getter`."""

    getter: MethodType


def fetch_in_class(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), MISSING)


def fetch_attribute(owner: Any, name: str) -> object:
    kind = type(owner)
    if kind is ModuleType:
        return vars(owner).get(name, MISSING)
    if kind is enum.EnumType and name in owner.__members__:
        return owner.__members__[name]
    if kind in (type, ABCMeta, enum.EnumType):
        if name in ("__name__", "__qualname__"):
            return getattr(owner, name)
        is_the_metaclasses = hasattr(type(fetch_in_class(kind, name)), "__set__")
        return MISSING if is_the_metaclasses else _bound(fetch_in_class(owner, name), None, owner)
    if kind.__getattribute__ not in _PLAIN_LOOKUPS:
        return MISSING
    if isinstance(owner, enum.Enum) and name in ("name", "value"):
        is_usual = fetch_in_class(kind, name) is vars(enum.Enum)[name]
        name = f"_{name}_" if is_usual else name
    found = fetch_in_class(kind, name)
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
    if type(found) in (MethodDescriptorType, WrapperDescriptorType) and instance is None:
        return found
    if type(found) is ClassMethodDescriptorType:
        return MethodType(found, kind)
    if type(found) is FunctionType:
        return found if instance is None else MethodType(found, instance)
    return MISSING if hasattr(type(found), "__get__") else found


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
        if not container.flags.aligned:
            return MISSING
        numbers, kinds = container, (np.ndarray,) * container.ndim
    elif kind in (memoryview, bytearray, array.array):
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
    if not items or type(items[0]) not in (int, float, bool):
        return MISSING
    numbers = as_array(items, np.dtype(type(items[0])))
    if numbers is None and all(type(item) is int and 0 <= item < 2**64 for item in items):
        numbers = np.array(items, np.uint64)
    return MISSING if numbers is None else Elements(numbers, (type(items),))


def fetch_layout(elements: Elements, key: tuple[str, int]) -> int:
    part, axis = key
    if part == "owner":
        return id(elements.numbers) | 1
    if part == "address":
        return pool.address(elements.numbers)
    return int(getattr(elements.numbers, part)[axis])


def fetch_identity(generator: object, _: None) -> int:
    return id(generator)


def fetch_recursion_limit(_: object, __: None) -> int:
    return sys.getrecursionlimit()


class Literal:
    """A key that is its own result, for a literal that must be in memory when the kernel runs."""

    def __init__(self, target: object) -> None:
        self.target = target

    def __eq__(self, other: object) -> bool:
        return type(other) is Literal and self.target is other.target

    def __hash__(self) -> int:
        return id(self.target)


def fetch_literal(_: object, key: Literal) -> object:
    return key.target
