"""Pickles a result so that the copy can pass for it, or else refuses.

Plain pickling drops some attributes, copies what a view looks at, makes a second of a sentinel,
and lets two processes each release one resource.
"""

import copy
import copyreg
import functools
import gc
import importlib
import io
import itertools
import pickle
import sys
import weakref
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from pymr._engines import transport
from pymr._guard import origins
from pymr._guard.readings import is_cache, owner_of
from pymr._guard.roles import Role, role_of

_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__", "__setstate__")
_DICT_VIEWS = tuple(map(type, ({}.keys(), {}.values(), {}.items())))
_IMPORT_BY_NAME = (type, FunctionType, ModuleType)


class Faithful(pickle.Pickler):
    """A base for `transport`'s pickler, between a process and its fork."""

    tables: transport.Tables

    def __init__(self, file: Any, protocol: int) -> None:
        super().__init__(file, protocol)
        # The ids of new arrays that go whole, for the sake of their views.
        self.viewed: set[int] = set()
        self._arrays: dict[int, list[NDArray[Any]]] = {}
        self._globals: dict[type, dict[int, tuple[str, str]]] = {}

    def reducer_override(self, target: Any) -> Any:
        kind: type = type(target)
        rule = _rule_for(kind)
        return rule(self, target) if rule else NotImplemented

    def reduce_array(self, array: NDArray[Any]) -> Any:
        _check_owns_nothing(array)
        owner = owner_of(array)
        buffer = owner.base.obj if isinstance(owner.base, memoryview) else owner.base
        if type(buffer) is bytearray and self._is_shared(buffer):
            offset = _address(array) - _address(np.frombuffer(buffer, np.uint8))
            return _view, (type(array), buffer, *_layout(array, offset), {})
        if owner is array or not (id(owner) in self.viewed or self._is_shared(owner)):
            self._arrays.setdefault(id(owner), []).append(array)
            if type(array) is not np.ndarray:
                return self.reduce_instance(array)
            keeps_flag = array.flags.writeable or array.flags.forc
            return NotImplemented if keeps_flag else (_read_only, (array.copy(),))
        if array.dtype.hasobject or not (owner.flags.c_contiguous or owner.flags.f_contiguous):
            raise pickle.PicklingError("it is a view that cannot be made again")
        offset = _address(array) - _address(owner) if array.size else 0
        attributes = {} if isinstance(array, np.memmap) else getattr(array, "__dict__", {})
        return _view, (type(array), owner, *_layout(array, offset), attributes)

    def _is_shared(self, target: object) -> bool:
        return any(id(target) in table for table in self.tables)

    def reduce_dict_view(self, view: Any) -> Any:
        method = type(view).__name__.removeprefix("dict_")
        return getattr(dict, method), tuple(gc.get_referents(view))

    def reduce_instance(self, target: Any) -> Any:
        kind: Any = type(target)
        if kind.__eq__ is object.__eq__:
            if kind not in self._globals:
                self._globals[kind] = _globals_of_type(kind)
            if place := self._globals[kind].get(id(target)):
                return _global, place
        _check_owns_nothing(target)
        if not _has_own_pickling(kind) or not (attributes := getattr(target, "__dict__", None)):
            return NotImplemented
        reduced = _reduced(target)
        if isinstance(reduced, str) or not (lost := _lost_attributes(target, reduced)):
            return reduced
        maker, args, state, items, pairs, setter = (*reduced, None, None, None, None)[:6]
        kept = {name: attributes[name] for name in lost}
        return maker, args, (kind, state, setter, kept), items, pairs, _restore

    def overlapping(self) -> set[int]:
        """The owners of new arrays that were copied apart, though they share memory."""
        # pandas counts who shares its arrays, and a copy would start that count afresh.
        crowds = {key: arrays for key, arrays in self._arrays.items() if len(arrays) > 1}
        kinds = {type(each) for _, each in self.memo.copy().values()} if crowds else ()
        if any(map(origins.is_from_pandas, kinds)):
            return set()
        return {key for key, arrays in crowds.items() if _overlap(arrays)}


def dumps(value: object, tables: transport.Tables, unique: set[int]) -> bytes:
    """`unique` has the ids of objects that must not be copied."""
    viewed: set[int] = set()
    while True:
        file = io.BytesIO()
        writer = transport.pickler(file, tables, Faithful)
        writer.viewed = viewed
        writer.dump(value)
        if unique and not unique.isdisjoint(writer.copied()):
            raise pickle.PicklingError("one is in a cache as well")
        if viewed or not (viewed := writer.overlapping()):
            return file.getvalue()


@functools.lru_cache(maxsize=1024)
def _rule_for(kind: type) -> Callable[[Faithful, Any], Any] | None:
    if issubclass(kind, np.ndarray):
        return Faithful.reduce_array
    if kind in _DICT_VIEWS:
        return Faithful.reduce_dict_view
    is_instance = origins.is_written_in_python(kind) and not issubclass(kind, _IMPORT_BY_NAME)
    return Faithful.reduce_instance if is_instance or kind is object else None


def _check_owns_nothing(target: Any) -> None:
    callbacks = [reference.__callback__ for reference in weakref.getweakrefs(target)]
    has_finalizer = any(isinstance(each, weakref.finalize) for each in (target, *callbacks))
    if has_finalizer or type(getattr(type(target), "__del__", None)) is FunctionType:
        raise pickle.PicklingError(f"a {type(target).__name__} releases something when it is freed")


def _address(array: NDArray[Any]) -> int:
    return int(np.ndarray.view(array, np.ndarray).ctypes.data)


def _layout(array: NDArray[Any], offset: int) -> tuple[Any, ...]:
    return array.shape, array.dtype, offset, array.strides, array.flags.writeable


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _overlap(arrays: list[NDArray[Any]]) -> bool:
    ordered = sorted(arrays, key=byte_bounds)
    neighbours = itertools.pairwise(ordered)
    return not ordered[0].dtype.hasobject and any(np.may_share_memory(*pair) for pair in neighbours)


def _view(
    kind: Any,
    owner: NDArray[Any],
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    offset: int,
    strides: tuple[int, ...],
    is_writeable: bool,
    attributes: dict[str, Any],
) -> Any:
    view = np.ndarray.__new__(kind, shape, dtype, owner, offset, strides)
    view.flags.writeable = is_writeable
    if kind is not np.ndarray:
        view.__array_finalize__(owner)
        getattr(view, "__dict__", {}).update(attributes)
    return view


def _globals_of_type(kind: type) -> dict[int, tuple[str, str]]:
    """A sentinel is kept beside its class. A bare `object` could be anywhere."""
    names = list(sys.modules) if kind is object else [kind.__module__]
    modules = [(name, each) for name in names if type(each := sys.modules.get(name)) is ModuleType]
    return {
        id(value): (name, key)
        for name, module in modules
        if origins.of_module(name) is not origins.Origin.OWN
        for key, value in list(vars(module).items())
        if type(value) is kind
    }


def _global(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


@functools.lru_cache(maxsize=1024)
def _has_own_pickling(kind: type) -> bool:
    is_default = (getattr(kind, hook, None) is getattr(object, hook, None) for hook in _HOOKS)
    return kind in copyreg.dispatch_table or not all(is_default)


def _reduced(target: Any) -> Any:
    reducer: Any = copyreg.dispatch_table.get(type(target))
    return reducer(target) if reducer else target.__reduce_ex__(5)


_lost: "weakref.WeakKeyDictionary[type, dict[tuple[str, ...], list[str]]]" = (
    weakref.WeakKeyDictionary()
)


def _lost_attributes(target: Any, reduced: tuple[Any, ...]) -> list[str]:
    """Those that a copy would lack, but for what a library keeps to itself."""
    kind, names = type(target), tuple(vars(target))
    if role_of(kind) is Role.CONTAINER and origins.is_own_class(kind):
        return list(names)
    known = _lost.setdefault(kind, {})
    if names not in known:
        try:
            kept = vars(copy._reconstruct(target, None, *_reduced(target)[:5]))  # type: ignore[attr-defined]
        except Exception:
            return []
        has_chosen = any(type(getattr(kind, hook, None)) is FunctionType for hook in _HOOKS)
        missing = [name for name in names if name not in kept and not is_cache(kind, name)]
        known[names] = [name for name in missing if not (has_chosen and name.startswith("_"))]
    return known[names]


def _restore(target: Any, packed: tuple[type, Any, Any, dict[str, Any]]) -> None:
    kind, state, setter, attributes = packed
    if type(target) is not kind:
        raise pickle.UnpicklingError(f"a {kind.__name__} comes back as a {type(target).__name__}")
    if setter:
        setter(target, state)
    elif state is not None and hasattr(target, "__setstate__"):
        target.__setstate__(state)
    elif state is not None:
        fields, slots = state if isinstance(state, tuple) else (state, {})
        vars(target).update(fields or {})
        for name, value in slots.items():
            object.__setattr__(target, name, value)
    vars(target).update(attributes)
