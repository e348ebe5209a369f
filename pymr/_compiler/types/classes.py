"""What a class gives to its instances: methods, properties, fields and `super()`."""

import dataclasses
import functools
from abc import ABCMeta
from types import (
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

from pymr._compiler.symbolic import listings
from pymr._compiler.symbolic.fetching import MISSING, fetch_in_class
from pymr._compiler.symbolic.memory_maps import ask_class
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import (
    DESCRIPTORS,
    REPLACEMENTS,
    is_built_in,
    is_cython_function,
    key_of,
)
from pymr._compiler.symbolic.values import (
    Known,
    Tuple,
    UnsupportedError,
    Value,
    number,
    value_class,
)
from pymr._compiler.types.functions import Method

_METHODS = (FunctionType, staticmethod, classmethod, *DESCRIPTORS)
_HEAP_TYPE = 1 << 9
_PLAIN_MODULES = ("builtins", "collections", "numpy")


class Traits(NamedTuple):
    """Of a class whose instances are nothing but their attributes."""

    # The attributes that `==` compares, or None for identity, or False for the user's own code.
    compared: tuple[str, ...] | bool | None
    is_hashable: bool
    # Those that a dataclass always sets, in this order.
    fields: tuple[str, ...]


def is_method(kind: type) -> bool:
    return kind in _METHODS or is_cython_function(kind)


def is_exception(kind: type) -> bool:
    """Of the built-in exceptions, these only keep their arguments."""
    plain = ArithmeticError, LookupError, RuntimeError, TypeError, AssertionError
    bases = [base for base in kind.__mro__ if is_built_in(base)]
    exact = Exception, AttributeError, StopIteration, ValueError
    return bases[0] in exact or issubclass(bases[0], plain)


def _is_generated(kind: type, name: str) -> bool:
    """Whether `dataclass` wrote that method."""
    method = fetch_in_class(kind, name)
    owner = next(base for base in kind.__mro__ if name in vars(base))
    is_written = type(method) is FunctionType and "__create_fn__" in method.__code__.co_qualname
    return is_written and "__dataclass_fields__" in vars(owner) and _fields(owner) == _fields(kind)


def _fields(kind: Any) -> tuple[Any, ...]:
    return dataclasses.fields(kind) if hasattr(kind, "__dataclass_fields__") else ()


def _is_stored(kind: type, name: str) -> bool:
    """Whether reading that attribute runs no code."""
    found = type(fetch_in_class(kind, name))
    return found is MemberDescriptorType or not hasattr(found, "__get__")


def fetch_traits(kind: type, _: None) -> Traits | None:
    bases = [base for base in kind.__mro__[:-1] if base is not SimpleNamespace]
    is_python = all(base.__flags__ & _HEAP_TYPE and not is_built_in(base) for base in bases)
    is_bare = is_python and kind.__basicsize__ == _size_of_slots(kind)
    hooks = "__getattr__", "__del__"
    if type(kind) not in (type, ABCMeta) or not (is_bare or is_exception(kind)):
        return None
    if any(hasattr(kind, hook) for hook in hooks) or type(kind.__getattribute__) is FunctionType:
        return None
    fields = _fields(kind)
    compared: tuple[str, ...] | bool | None = False
    if all(fetch_in_class(kind, name) is vars(object)[name] for name in ("__eq__", "__hash__")):
        compared = None
    elif _is_generated(kind, "__eq__") and (
        kind.__hash__ is None or _is_generated(kind, "__hash__")
    ):
        names = tuple(field.name for field in fields if field.compare)
        if all(field.hash is None for field in fields) and all(_is_stored(kind, n) for n in names):
            compared = names
    is_filled = fields and _is_generated(kind, "__init__") and all(f.init for f in fields)
    names = tuple(field.name for field in fields)
    is_filled = is_filled and all(_is_stored(kind, name) for name in names) and _sets_plainly(kind)
    return Traits(compared, kind.__hash__ is not None, names if is_filled else ())


def _sets_plainly(kind: type) -> bool:
    setter = fetch_in_class(kind, "__setattr__")
    return setter is vars(object)["__setattr__"] or _is_generated(kind, "__setattr__")


def _size_of_slots(kind: type) -> int:
    """What its instances would take, if no class written in C had added to them."""
    root = SimpleNamespace if issubclass(kind, SimpleNamespace) else object
    if kind is root:
        return kind.__basicsize__
    members = (each for base in kind.__mro__ if base is not root for each in vars(base).values())
    slots = sum(type(each) is MemberDescriptorType for each in members)
    pointers = (
        offset > 0 and offset >= root.__basicsize__
        for offset in (kind.__dictoffset__, kind.__weakrefoffset__)
    )
    return root.__basicsize__ + 8 * (slots + sum(pointers))


def traits(path: Path, kind: type) -> Traits | None:
    found: Traits | None = path.translation.recorder.fact(Known(kind), fetch_traits)
    return found


@functools.lru_cache(maxsize=256)
def _attributes_compared(code: Any) -> tuple[str, ...] | None:
    """Those of a method that is `return (self.a, self.b) < (other.a, other.b)`, or has one such."""
    steps = [(op, arg) for op, arg, _ in listings.read(code).instructions]
    if code.co_argcount != 2 or steps[-2:] != [("compare", "<"), ("return", None)]:
        return None
    half = steps[: (len(steps) - 2) // 2]
    names = tuple(arg for op, arg in half if op == "load_attribute")

    def side(owner: str) -> list[tuple[str, Any]]:
        reads = [
            step for name in names for step in (("load_local", owner), ("load_attribute", name))
        ]
        return reads + [("build_tuple", len(names))] * (len(reads) < len(half))

    is_symmetric = steps[:-2] == side(code.co_varnames[0]) + side(code.co_varnames[1])
    return names if is_symmetric and (len(names) == 1 or half[-1][0] == "build_tuple") else None


def fetch_ordering(kind: type, _: None) -> tuple[str, ...] | None:
    """The attributes by which `<` orders two instances of this very class, if it is that plain."""
    method = fetch_in_class(kind, "__lt__")
    if type(method) is not FunctionType:
        return None
    is_generated = _is_generated(kind, "__lt__")
    names = (
        tuple(f.name for f in _fields(kind) if f.compare)
        if is_generated
        else _attributes_compared(method.__code__)
    )
    return names if names and all(_is_stored(kind, name) for name in names) else None


def _fetch_field_index(getter: Any, _: None) -> int:
    return int(getter.__reduce__()[1][0])


def bound(path: Path, found: Value, instance: Value, name: str) -> Value | None:
    """What a class's attribute is to an instance. None means that it has given the result."""
    kind, recorder = found.python_type, path.translation.recorder
    if not isinstance(found, Known) or not hasattr(kind, "__get__"):
        return found
    if kind is staticmethod:
        return recorder.read(found, getattr, "__func__", name)
    if kind in (classmethod, DESCRIPTORS[-1]):
        function = recorder.read(found, getattr, "__func__", name) if kind is classmethod else found
        return Method(function, Known(instance.python_type))
    if is_method(kind):
        return Method(found, instance)
    if kind is property:
        recorder.read(found, getattr, "fget", name).call(path, [instance], {})
        return None
    if kind.__name__ == "_tuplegetter" and not isinstance(instance, Known):
        index: int = recorder.fact(found, _fetch_field_index)
        if isinstance(instance, Tuple):
            return instance.items[index]
        path.delegate(tuple.__getitem__, instance, number(index))
        return None
    getter = f"{key_of(instance.python_type)}.{name}"
    if kind in (GetSetDescriptorType, MemberDescriptorType) and getter in REPLACEMENTS:
        path.delegate(REPLACEMENTS[getter], instance)
        return None
    if kind is GetSetDescriptorType and name == "__class__":
        return ask_class(path, instance, Known)
    raise UnsupportedError(f"reads `.{name}` of a {instance.describe()}")


def has_every_attribute(kind: type) -> bool:
    """Whether its instances have no attributes but those of the class."""
    if kind.__dictoffset__ or kind in (MethodType, super):
        return False
    return all(base.__module__ in _PLAIN_MODULES for base in kind.__mro__ if is_built_in(base))


def class_attribute(path: Path, owner: Value, name: str) -> Value | None:
    kind = owner.python_type
    if found := path.method(kind, name):
        return bound(path, found, owner, name)
    is_sure = ask_class(path, owner, has_every_attribute) and not path.method(kind, "__getattr__")
    if not (is_sure and path.may_catch):
        raise UnsupportedError(f"reads `.{name}` of a {owner.describe()}")
    raise RaisesError(AttributeError)


def _fetch_after(kind: type, key: tuple[type, str]) -> object:
    after, name = key
    later = kind.__mro__[kind.__mro__.index(after) + 1 :] if after in kind.__mro__ else ()
    return next((vars(base)[name] for base in later if name in vars(base)), MISSING)


@value_class
class Super(Value):
    after: type
    instance: Value
    python_type = super

    def attribute(self, path: Path, name: str) -> Value | None:
        instance, read = self.instance, path.translation.recorder.read
        is_class = isinstance(instance, Known) and isinstance(instance.target, type)
        kind = instance.target if isinstance(instance, Known) and is_class else instance.python_type
        found = read(Known(kind), _fetch_after, (self.after, name), f"`super().{name}`")
        if not is_class:
            return bound(path, found, instance, name)
        if found.python_type is classmethod and isinstance(found, Known):
            return Method(read(found, getattr, "__func__", name), instance)
        return bound(path, found, instance, name) if found.python_type is staticmethod else found
