"""The text of containers, classes and exceptions."""

from typing import Any

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import methods, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    Known,
    Raised,
    Tuple,
    UnsupportedError,
    Unused,
    Value,
    number,
)
from pymr._compiler.types.composing import call, joined
from pymr._compiler.types.formatting import guards_itself, once
from pymr._compiler.types.instances import Instance
from pymr._compiler.types.protocols import require, spread_tuple

# A longer tuple is shown by a loop.
_MOST_UNROLLED = 16


@primitive
def _item(path: Path, x: Value, /) -> None:
    """A tuple has no identity here, so a cycle through one is noticed at an instance."""
    form = x.widened(path) if isinstance(x, Known) and x.python_type.__dictoffset__ else x
    if isinstance(form, Instance) and not guards_itself(path.method(x.python_type, "__repr__")):
        path.delegate(once, Known(repr), x)
    else:
        path.delegate(repr, x)


def _listed(items: Any) -> Any:
    text, separator = "", ""
    for item in items:
        text += f"{separator}{_item(item)}"
        separator = ", "
    return text


def _entries(mapping: Any) -> Any:
    text, separator, count = "", "", len(mapping)
    for key, value in mapping.items():
        text += f"{separator}{_item(key)}: {_item(value)}"
        separator = ", "
    require(len(mapping) == count)
    return text


@rule(tuple.__repr__)
def _tuple(path: Path, x: Value, /) -> None:
    items = spread_tuple(path, x)
    if items is None or len(items) > _MOST_UNROLLED:
        path.delegate(_long_tuple, x)
        return
    parts = [part for item in items for part in (Known(", "), call(_item, item))]
    call(joined, "(", *parts[1:], ",)" if len(items) == 1 else ")").evaluate(path)


def _long_tuple(items: Any) -> Any:
    if type(items) is not tuple:
        raise TypeError
    return f"({_listed(items)},)" if len(items) == 1 else f"({_listed(items)})"


@primitive
def _is_fixed(path: Path, items: Value, /) -> Value:
    return number(isinstance(items, Tuple))


@replaces(list.__repr__)
def _list(items: Any, /) -> Any:
    if type(items) is not list:
        raise TypeError
    return f"[{_listed(items) if _is_fixed(items) else once(_listed, items)}]"


@replaces(dict.__repr__)
def _dict(mapping: Any, /) -> Any:
    if type(mapping) is not dict:
        raise TypeError
    return f"{{{once(_entries, mapping)}}}"


@replaces(*methods("__repr__", set, frozenset))
def _set(items: Any, /) -> Any:
    # Python takes the items before it shows any.
    if type(items) is set:
        return f"{{{_listed(list(items))}}}" if items else "set()"
    if type(items) is not frozenset:
        raise TypeError
    return f"frozenset({{{_listed(items)}}})" if items else "frozenset()"


def _fetch_repr(kind: type, _: None) -> str:
    return type.__repr__(kind)


@rule(type.__repr__)
def _class(path: Path, kind: Value, /) -> Value:
    if not isinstance(kind, Known):
        raise UnsupportedError("formats a class")
    return Known(path.translation.recorder.fact(kind, _fetch_repr))


# ---- Exceptions ----


@primitive
def _arguments(path: Path, error: Value, /) -> Value | None:
    if path.method(error.python_type, "args") != path.method(BaseException, "args"):
        raise UnsupportedError(f"formats a {error.describe()}")
    return path.translation.attribute(path, error, "args")


@rule(*methods("__str__", BaseException, AttributeError))
def _message_if_known(path: Path, error: Value, /) -> Value | None:
    if isinstance(error, Raised) and error.args is None:
        # Most often it only goes into the message of another.
        return Unused(str, f"reads the message of a built-in's {error.describe()}")
    path.delegate(_message, error)
    return None


def _message(error: Any, /) -> Any:
    args = _arguments(error)
    return str(args[0] if len(args) == 1 else args) if args else ""


@replaces(KeyError.__str__)
def _missing_key(error: Any, /) -> Any:
    args = _arguments(error)
    return repr(args[0]) if len(args) == 1 else _message(error)


@replaces(BaseException.__repr__)
def _exception(error: Any, /) -> Any:
    args, name = _arguments(error), type(error).__name__
    require("." not in name)
    return f"{name}({args[0]!r})" if len(args) == 1 else f"{name}{args!r}"
