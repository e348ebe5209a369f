"""Readings of an object's state that can be compared later."""

import functools
import gc
import itertools
import operator
import pickle
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from pymr._guard.roles import Role, is_own_class, role_of
from pymr._native.pool import checksum

_BY_REFERENCE = (Role.OPAQUE, Role.FUNCTION, Role.CLASS, Role.MODULE, Role.GENERATOR, Role.CONTEXT)


class Identities:
    """Objects that compare by identity. Holding them keeps their addresses from being reused."""

    def __init__(self, objects: list[Any], sizes: list[int] | None = None) -> None:
        self.objects = objects
        self.sizes = sizes

    def __eq__(self, other: Any) -> bool:
        if len(self.objects) != len(other.objects) or self.sizes != other.sizes:
            return False
        return all(map(operator.is_, self.objects, other.objects))


def contents(containers: list[Any]) -> Identities:
    """They are all of one type."""
    objects = gc.get_referents(*containers)
    if isinstance(containers[0], dict):
        # The collector skips the keys of a dict that has only strings for keys.
        objects += itertools.chain.from_iterable(map(dict.keys, containers))
    is_sized = type(containers[0]) in (list, dict, set)
    return Identities(objects, list(map(len, containers)) if is_sized else None)


def array_state(buffer: Any) -> object:
    array = np.asarray(buffer)
    if array.dtype.kind == "O":
        return array.shape, Identities(list(array.flat))
    if array.dtype.hasobject:
        return array.tolist()
    flat = np.ascontiguousarray(array.T if array.flags.f_contiguous else array).reshape(-1)
    return array.shape, array.dtype, checksum(flat.view(np.uint8))


class PickledState(pickle.Pickler):
    """A checksum of what an object would pickle as, leaving out its caches.

    Objects that the snapshot watches by other means go to `reach` instead.
    """

    def __init__(self, reach: Callable[[object], None], on_progress: Callable[[], None]) -> None:
        self.sum = 0
        self.last_type: type = object
        self._reach = reach
        self._on_progress = on_progress
        super().__init__(self, protocol=5)

    def write(self, data: Any) -> None:
        self._on_progress()
        self.sum = checksum(data, self.sum)

    def reducer_override(self, target: Any) -> Any:
        kind = self.last_type = type(target)
        role = role_of(kind)
        if target is str or target is tuple:
            return NotImplemented
        if role in _BY_REFERENCE or kind is np.ufunc:
            self._reach(target)
            # An opaque value is equal to itself, and its hash says which value it is.
            is_value = role is Role.OPAQUE and _has_equality(kind)
            label = hash(target) if is_value and isinstance(target, Hashable) else kind.__name__
            return str, (getattr(target, "__qualname__", label),)
        if kind is np.ndarray and not target.dtype.hasobject:
            return str, (str(array_state(target)),)
        if role is Role.ITERATOR:
            raise pickle.PicklingError
        if is_own_class(kind):
            self._reach(kind)
        return _without_caches(kind, target.__reduce_ex__(5))


def _has_equality(kind: Any) -> bool:
    return kind.__eq__ is not object.__eq__


def _without_caches(kind: type, reduced: Any) -> Any:
    if isinstance(reduced, str):
        return str, (reduced,)
    _, args, state, items, pairs = (*reduced, None, None, None)[:5]
    if type(state) is dict and not is_own_class(kind):
        state = {name: value for name, value in state.items() if not _is_cache(kind, name)}
    # The state comes after the object's own entry in the memo, so cycles through it end.
    return tuple, (args,), state, items, pairs


def _is_cache(kind: type, name: object) -> bool:
    if not isinstance(name, str):
        return False
    is_lazy = isinstance(getattr(kind, name, None), functools.cached_property)
    return is_lazy or (name.startswith("_") and "cache" in name)
