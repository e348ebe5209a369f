"""Assigning to attributes, reading them by name, and `dataclasses.replace`."""

import dataclasses
from types import MemberDescriptorType
from typing import Any

from pymr._compiler.symbolic.memory_maps import ask_class
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import is_built_in, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Tuple,
    UnsupportedError,
    Value,
    number,
)
from pymr._compiler.types import classes, rngs
from pymr._compiler.types.instances import Instance
from pymr._compiler.types.iterators import NOTHING, Cursor


def attribute_name(path: Path, value: Value) -> str:
    if not isinstance(name := path.translation.recorder.fixed_string(value), str):
        raise UnsupportedError("uses an attribute whose name is not a constant")
    return name


@rule(object.__setattr__, BaseException.__setattr__)
def _object_setattr(path: Path, owner: Value, key: Value, value: Value, /) -> Value | None:
    name = attribute_name(path, key)
    if not isinstance(owner, Instance):
        raise UnsupportedError(f"assigns to `.{name}` of a {owner.describe()} that it did not make")
    found = path.method(owner.kind, name)
    if isinstance(found, Known) and found.python_type is property:
        setter = path.translation.recorder.read(found, getattr, "fset", name)
        if setter == NONE:
            raise RaisesError(AttributeError)
        setter.call(path, [owner, value], {})
        return None
    if not owner.is_stored(path, name) or (
        found
        and found.python_type is not MemberDescriptorType
        and hasattr(found.python_type, "__set__")
    ):
        raise UnsupportedError(f"assigns to `.{name}` of a {owner.describe()}")
    owner.set(path, name, value)
    return NONE


@replaces(setattr)
def _setattr(owner: Any, name: Any, value: Any, /) -> None:
    _assign(owner, name, value)


@primitive
def _assign(path: Path, owner: Value, name: Value, value: Value, /) -> None:
    assign(path, owner, attribute_name(path, name), value)


def assign(path: Path, owner: Value, name: str, value: Value) -> None:
    if setter := rngs.SETTERS.get((owner.python_type, name)):
        path.give(setter(path, owner, value))
        return
    if not isinstance(owner, Instance):
        raise UnsupportedError(f"assigns to `.{name}` of a {owner.describe()} that it did not make")
    path.call_method(owner, "__setattr__", Known(name), value)


@rule(getattr)
def _getattr(
    path: Path, owner: Value, name: Value, default: Value | None = None, /
) -> Value | None:
    if default is None:
        return path.translation.attribute(path, owner, attribute_name(path, name))
    path.delegate(_attribute_or, owner, name, default)
    return None


def _attribute_or(owner: Any, name: str, default: Any) -> Any:
    try:
        return getattr(owner, name)
    except AttributeError:
        return default


@rule(hasattr)
def _hasattr(path: Path, owner: Value, key: Value, /) -> Value | None:
    name, kind = attribute_name(path, key), owner.python_type
    if isinstance(owner, Cursor) and not (path.frames and path.frame.is_users):
        return number(False)
    found = path.method(kind, name)
    if (found and classes.is_method(found.python_type)) or (
        not found and is_built_in(kind) and ask_class(path, owner, classes.has_every_attribute)
    ):
        return number(found is not None)
    path.delegate(_has_attribute, owner, key)
    return None


def _has_attribute(owner: Any, name: str) -> bool:
    return getattr(owner, name, NOTHING) is not NOTHING


def _fetch_init_fields(kind: Any, _: None) -> tuple[str, ...] | None:
    """None where `dataclasses.replace` has more to do than pass each field on."""
    if not hasattr(kind, "__dataclass_fields__"):
        return None
    fields = dataclasses.fields(kind)
    is_plain = len(fields) == len(kind.__dataclass_fields__) and all(f.init for f in fields)
    return tuple(field.name for field in fields) if is_plain else None


@rule("dataclasses.replace")
def _replace(path: Path, record: Value, /, **changes: Value) -> None:
    names = path.translation.recorder.fact(Known(record.python_type), _fetch_init_fields)
    if names is None:
        raise UnsupportedError(f"replaces fields of a {record.describe()}")
    kept = Tuple(tuple(Known(name) for name in names if name not in changes))
    path.delegate(_remade, record, kept, **changes)


def _remade(record: Any, kept: Any, /, **changes: Any) -> Any:
    values: Any = ()
    for name in kept:
        values += (getattr(record, name),)
    return _call_with_names(type(record), kept, values, **changes)


@primitive
def _call_with_names(
    path: Path, function: Value, names: Tuple, values: Tuple, /, **more: Value
) -> None:
    pairs = zip(names.items, values.items, strict=True)
    function.call(path, [], more | {attribute_name(path, name): value for name, value in pairs})
