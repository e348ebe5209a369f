"""The `copy` module, for containers and for instances that are only their attributes."""

import copyreg
import enum
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator
from types import FunctionType, MemberDescriptorType, NoneType
from typing import Any

import numpy as np

from pymr._compiler.arrays.values import Array
from pymr._compiler.ir.nodes import Builder, Node, RuntimeFunction
from pymr._compiler.symbolic import listings
from pymr._compiler.symbolic.fetching import MISSING, fetch_in_class
from pymr._compiler.symbolic.heap import ORIGIN, Object
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    number,
    unsupported,
)
from pymr._compiler.types.dicts import KINDS, empty_like
from pymr._compiler.types.instances import ClassHolder, Instance, has_stored, store, stored
from pymr._compiler.types.protocols import require

_ATOMS = frozenset({int, float, bool, complex, str, NoneType, range, type, FunctionType})
_HOOKS = (
    *("__new__", "__reduce__", "__reduce_ex__", "__getnewargs__", "__getnewargs_ex__"),
    *("__getstate__", "__setstate__"),
)
_FILL = RuntimeFunction("pymr_instance_fill")


@primitive
def _is_its_own_copy(path: Path, x: Value, hook: Known, /) -> Value:
    kind = x.python_type
    if issubclass(kind, enum.Enum):
        return number(path.method(kind, hook.target) == path.method(enum.Enum, hook.target))
    return number(kind in _ATOMS)


@replaces("copy.copy")
def _copy(x: Any) -> Any:
    if type(x) in (list, set, deque) or type(x) in KINDS:
        return x.copy()
    if _is_its_own_copy(x, "__copy__") or type(x) is tuple or type(x) is frozenset:
        return x
    if type(x) is np.ndarray:
        return np.copy(x)
    if _has_hook(x, "__copy__"):
        return type(x).__copy__(x)
    return _clone(x)


@primitive
def _identity(path: Path, container: Value, /) -> Value:
    form = container.widened(path)
    if isinstance(form, Array):
        return Number(path.emit("recast", form.start if form.is_view else form.owner))
    if not isinstance(form, Object):
        raise unsupported("deepcopy", container)
    origin = path.load(form.header, ORIGIN, "headers")
    return Number(path.select(path.emit("==", origin, 0), form.header, origin))


replaces("copy.deepcopy")(lambda x, /: _deep_copy(x, set()))


def _deep_copy(x: Any, seen: Any) -> Any:
    if _is_its_own_copy(x, "__deepcopy__"):
        return x
    if type(x) is tuple:
        return tuple(_deep_copies(iter(x), seen))
    # A table of the copies would make containers of every depth share one layout.
    require(_identity(x) not in seen)
    seen.add(_identity(x))
    if type(x) is list or type(x) is set or type(x) is frozenset:
        return type(x)(_deep_copies(iter(x), seen))
    if type(x) is np.ndarray:
        return np.copy(x)
    if type(x) is deque:
        return deque(_deep_copies(iter(x), seen), x.maxlen)
    if type(x) is defaultdict and not _is_its_own_copy(x.default_factory, "__deepcopy__"):
        raise TypeError
    if type(x) in (dict, defaultdict, Counter, OrderedDict):
        table = empty_like(x)
        for key, value in x.items():
            table[_deep_copy(key, seen)] = _deep_copy(value, seen)
        return table
    clone = _clone(x)
    for name in _names_to_copy(x):
        if has_stored(clone, name):
            store(clone, name, _deep_copy(stored(clone, name), seen))
    return clone


def _deep_copies(iterator: Any, seen: Any) -> Iterator[Any]:
    for item in iterator:
        yield _deep_copy(item, seen)


# ---- Instances ----


def _members(kind: type) -> list[str]:
    """Its `__slots__`."""
    pairs = (pair for base in kind.__mro__ for pair in vars(base).items())
    return [name for name, each in pairs if type(each) is MemberDescriptorType]


def _assigned_by_methods(kind: type) -> Iterator[str]:
    for base in kind.__mro__:
        for method in vars(base).values():
            if type(method) is FunctionType:
                steps = listings.read(method.__code__).instructions
                yield from (name for op, name, _ in steps if op == "store_attribute")


def _fetch_is_copied_plainly(kind: type, _: None) -> bool:
    members = _members(kind)
    # Python gives a copy its slots through `getattr` and `setattr`.
    hooks = (*_HOOKS, "__setattr__") if members else _HOOKS
    return (
        kind not in copyreg.dispatch_table
        and all(fetch_in_class(kind, name) is vars(object).get(name, MISSING) for name in hooks)
        and all(type(fetch_in_class(kind, name)) is MemberDescriptorType for name in members)
    )


@primitive
def _has_hook(path: Path, x: Value, name: Known, /) -> Value:
    return number(path.method(x.python_type, name.target) is not None)


def _instance(path: Path, x: Value) -> Instance:
    form = x.widened(path)
    if not isinstance(form, Instance):
        raise UnsupportedError(f"copies a {x.describe()}")
    if not path.translation.recorder.fact(Known(form.kind), _fetch_is_copied_plainly):
        raise UnsupportedError(f"copies a {x.describe()}, which has its own way to be pickled")
    return form


@primitive
def _clone(path: Path, x: Value, /) -> Value:
    heap, source = path.translation.heap, _instance(path, x)
    holder = source.holder

    def would_lack_attributes() -> bool:
        """One of Python's objects is here with only those that the code reads."""
        has_cache = any("computed" in slot.flags for slot in holder.slots.values())
        return holder.has("copied") and (holder.has("returned") or has_cache)

    def guard(b: Builder, header: Node) -> None:
        if would_lack_attributes():
            b.guard(b.emit("==", b.load(header, ORIGIN, "headers"), 0))

    path.later(guard, source.header)
    stop = path.stop_here(f"needs the whole of a copy of a {x.describe()} that it did not make")
    heap.late_stops.append(lambda: stop if would_lack_attributes() else None)
    clone = heap.new(path, holder)
    path.run(_FILL, clone, source.header)
    return Instance(clone, source.kind, is_new=True)


@primitive
def _names_to_copy(path: Path, x: Value, /) -> Value:
    """The attributes that are known so far. An instance that has any other bails out."""
    source = _instance(path, x)
    if path.method(source.kind, "__deepcopy__"):
        raise UnsupportedError(f"calls the `__deepcopy__` of a {x.describe()}")
    holder: ClassHolder = source.header.holder
    if source.kind.__dictoffset__:
        holder.mark("whole")
    likely = (*_assigned_by_methods(source.kind), *holder.names_in_examples())
    seen = (name for name in likely if source.is_stored(path, name))
    names = dict.fromkeys((*holder.slots, *_members(source.kind), *seen))

    def guard(b: Builder, header: Node) -> None:
        for name, slot in holder.slots.items():
            if name not in names and slot.variants:
                address = b.emit("add", header, holder.offsets()[name])
                b.guard(b.emit("==", slot.tag(b, address), 0))

    path.later(guard, source.header)
    return Tuple(tuple(map(Known, names)))
