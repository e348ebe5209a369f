"""The built-ins that ask any value what it is, and what replacements use to do the same."""

from abc import ABCMeta
from collections.abc import Iterator
from types import FunctionType, GeneratorType, MethodType, UnionType
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.symbolic.captures import is_singular
from pymr._compiler.symbolic.heap import ORIGIN, Object, Opaque
from pymr._compiler.symbolic.memory_maps import ask_class
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import DESCRIPTORS, primitive, rule
from pymr._compiler.symbolic.values import (
    DATE_TYPES,
    NONE,
    Collection,
    Complex,
    Known,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    constant_string,
    is_kind,
    number,
    unsupported,
)
from pymr._compiler.types import operators


def is_in_c(method: Value | None) -> bool:
    return isinstance(method, Known) and type(method.target) in DESCRIPTORS


def is_in_python(method: Value | None) -> bool:
    return method is not None and method.python_type is FunctionType


@primitive
def require(path: Path, condition: Number, /) -> Value:
    """Give the item to the interpreter unless `condition` holds."""
    path.guard(operators.truth(path, condition))
    return NONE


@primitive
def give_up(path: Path, /) -> None:
    """Give the item to the interpreter, which will take it along no new path."""
    path.has_ended = True


@primitive
def throw(path: Path, kind: Known, /) -> None:
    """Raise it as Python would, for a handler to catch."""
    raise RaisesError(kind.target)


@primitive
def shared(path: Path, value: Value, /) -> Value:
    """`value`, safe to use twice even if it is an iterator."""
    return value.shared(path)


def _as_collection(path: Path, x: Value) -> Collection | None:
    form = x if isinstance(x, Collection) else x.resolved(path)
    return form if isinstance(form, Collection) else None


@rule(bool)
def truth(path: Path, x: Value = number(False), /) -> Value | None:  # noqa: B008
    if isinstance(x, Number):
        return Number(operators.truth(path, x))
    if isinstance(x, Complex):
        return Number(path.emit("or", path.emit("!=", x.real, 0.0), path.emit("!=", x.imag, 0.0)))
    if isinstance(x, Known) and (
        type(x.target) in (type(None), int) or constant_string(x) is not None
    ):
        return number(bool(x.target))
    if method := path.method(x.python_type, "__bool__"):
        path.delegate(_checked_truth, method, x)
    elif not (method := path.method(x.python_type, "__len__")):
        return number(True)
    elif is_in_c(method) and (form := _as_collection(path, x)):
        count = form.length(path)
        return number(count.detail != 0) if count.is_constant else Number(path.emit("!=", count, 0))
    else:
        path.delegate(_is_not_empty, x)
    return None


def _checked_truth(method: Any, x: Any) -> Any:
    result = method(x)
    require(type(result) is bool)
    return result


def _is_not_empty(x: Any) -> bool:
    return len(x) != 0


@rule(len)
def _len(path: Path, x: Value, /) -> Value | None:
    method = x.own_method("__len__") or path.method(x.python_type, "__len__")
    if method is None:
        raise RaisesError(TypeError)
    if is_in_c(method) and (form := _as_collection(path, x)):
        return Number(form.length(path))
    path.delegate(_checked_length, method, x)
    return None


def _checked_length(method: Any, x: Any) -> Any:
    count = range(method(x)).stop
    require(count >= 0)
    return count


class Wrapped:
    """The base of the classes that stand in for the callables of `functools` and `operator`."""

    __call__ = None


def _hides_its_class(x: Value) -> bool:
    """Iterators, bound methods and wrapped functions are told only from other kinds of value."""
    kind = x.python_type
    return kind is Iterator or kind is MethodType or issubclass(kind, Wrapped)


@rule(type)
def _type(path: Path, x: Value, /) -> Value:
    # The library may also call it as the user's own function, as in `map(type, xs)`.
    frame = path.frame
    if not frame.is_users and "type" in frame.listing.code.co_names:
        return Known(x.python_type)
    if _hides_its_class(x):
        raise unsupported("type", x)
    return ask_class(path, x, Known)


def classes_in(path: Path, classes: Value) -> list[type]:
    if isinstance(classes, Known) and type(classes.target) is UnionType:
        return list(path.translation.recorder.fact(classes, getattr, "__args__"))
    if isinstance(classes, Known) and issubclass(type(classes.target), type):
        test: object = type(classes.target).__instancecheck__
        if test in (type.__instancecheck__, ABCMeta.__instancecheck__):
            return [classes.target]
    options = spread_tuple(path, classes) if classes.python_type is tuple else None
    if options is None:
        raise UnsupportedError(f"tests a type against a {classes.describe()}")
    return [kind for option in options for kind in classes_in(path, option)]


def spread_tuple(path: Path, value: Value) -> tuple[Value, ...] | None:
    """The items of a tuple or a list whose length is known while compiling."""
    if isinstance(value, Known) and issubclass(value.python_type, tuple | list):
        return path.translation.recorder.items_of(value)
    return value.items if isinstance(value, Tuple) else None


def _fetch_is_subclass(kind: type, bases: tuple[type, ...]) -> bool:
    return issubclass(kind, bases)


def is_subclass(path: Path, kind: type, classes: Value) -> bool:
    bases = tuple(classes_in(path, classes))
    if all(type(base) is type for base in bases):
        return issubclass(kind, bases)
    # An abstract class can adopt others at any time.
    return bool(path.translation.recorder.fact(Known(kind), _fetch_is_subclass, bases))


def is_instance(path: Path, x: Value, classes: Value) -> bool:
    if _hides_its_class(x):
        model, method = (
            (GeneratorType, "__next__") if x.python_type is Iterator else (FunctionType, "__call__")
        )
        alike = (path.method(kind, method) for kind in classes_in(path, classes))
        if any(alike) or is_subclass(path, model, classes):
            raise unsupported("isinstance", x)
    if path.method(x.python_type, "__class__") != path.method(object, "__class__"):
        raise unsupported("isinstance", x)
    return ask_class(path, x, lambda kind: is_subclass(path, kind, classes))


rule(isinstance)(lambda path, x, classes, /: number(is_instance(path, x, classes)))


@rule(issubclass)
def _issubclass(path: Path, kind: Value, classes: Value, /) -> Value:
    if not (isinstance(kind, Known) and isinstance(kind.target, type)):
        raise unsupported("issubclass", kind)
    return number(is_subclass(path, kind.target, classes))


def is_callable(path: Path, x: Value) -> bool:
    return path.method(x.python_type, "__call__") is not None


rule(callable)(lambda path, x, /: number(is_callable(path, x)))


def identical(path: Path, left: Value, right: Value) -> Node:
    if left.python_type is not right.python_type:
        if {left.python_type, right.python_type} == {np.ndarray, np.memmap}:
            raise unsupported("is", left, right)
        return constant(False)
    if is_kind(left, Kind.BOOL) and is_kind(right, Kind.BOOL):
        if None not in (fixed := (constant_number(left), constant_number(right))):
            return constant(fixed[0] is fixed[1])
        return path.emit("==", operators.as_int(path, left), operators.as_int(path, right))
    # Python may or may not share equal values of these types.
    if issubclass(left.python_type, int | str | bytes | tuple | frozenset) and not _is_an_enum(
        left
    ):
        raise unsupported("is", left, right)
    if (
        isinstance(left, Known)
        and isinstance(right, Known)
        and (left == right or is_singular(left.target))
    ):
        return constant(left.target is right.target)
    left, right = left.widened(path), right.widened(path)
    if isinstance(left, Object) and isinstance(right, Object):
        return same_object(path, left, right)
    if type(left) is type(right) and (isinstance(left, Opaque) or _is_an_enum(left)):
        return path.emit("==", *left.nodes(), *right.nodes())
    if answer := left.identical(path, right):
        return answer
    raise unsupported("is", left, right)


def _is_an_enum(value: Value) -> bool:
    return hasattr(value.python_type, "_member_map_")


def same_object(path: Path, left: Object, right: Object) -> Node:
    holders = left.holder, right.holder

    def test(b: Builder, x: Node, y: Node) -> Node:
        same = b.emit("==", x, y)
        if holders[0].root is holders[1].root or not all(h.has("copied") for h in holders):
            return same
        # One object is copied once for each layout.
        origins = [b.load(header, ORIGIN, "headers") for header in (x, y)]
        return b.emit(
            "or", same, b.emit("and", b.emit("==", *origins), b.emit("!=", origins[0], 0))
        )

    return path.later(test, left.header, right.header, kind=Kind.BOOL)


@primitive
def same(path: Path, a: Value, b: Value, /) -> Value | None:
    """`a is b or a == b`, as containers compare their items."""
    if isinstance(a, Number) and isinstance(b, Number) and not (a.numpy_type or b.numpy_type):
        if a.node.kind is b.node.kind is Kind.FLOAT:
            # Two NaNs may or may not be one object.
            path.guard(
                path.emit("or", path.emit("==", a.node, a.node), path.emit("==", b.node, b.node))
            )
        return operators.compare(path, "==", a, b)
    if type(a) is type(b) is Known and type(a.target) is type(b.target) is type:
        return number(a == b)
    kind = a.python_type
    is_a_value = kind in DATE_TYPES or issubclass(kind, str | bytes | tuple | frozenset)
    has_identity = kind is b.python_type and not is_a_value
    if isinstance(a, Number | Complex) or not has_identity:
        path.delegate(_equal_numbers if has_identity else _equal, a, b)
    else:
        path.delegate(_identical_or_equal, a, b)
    return None


def _equal(a: Any, b: Any) -> bool:
    return bool(a == b)


def _equal_numbers(a: Any, b: Any) -> bool:
    require(bool(a == a))
    return bool(a == b)


def _identical_or_equal(a: Any, b: Any) -> bool:
    return a is b or bool(a == b)
