"""`str`, `repr`, `ascii` and `format`, and their special methods for numbers and text."""

import functools
import sys
from types import FunctionType, NoneType
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import Kind
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import key_of, methods, primitive, rule
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    UnsupportedError,
    Unused,
    Value,
    constant_number,
    constant_text,
    is_integer,
)
from pymr._compiler.types import enums, texts
from pymr._compiler.types.composing import Field, call, compose, source_of
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import is_in_c
from pymr._compiler.types.text_operators import encoded
from pymr._compiler.types.texts import Text
from pymr._native import unicode
from pymr._native.formats import Spec, parse_spec

EMPTY = Known("")

# Their text depends on NumPy's version and print options.
_OF_NUMPY = Unused(str, "formats a NumPy scalar")
# `sys.set_int_max_str_digits` cannot refuse an integer of so many bits.
_BITS_ALWAYS_SHOWN = 2000
# These only keep the method that they wrap from entering an object twice.
_RECURSION_GUARDS = (
    "dataclasses._recursive_repr.<locals>.wrapper",
    "reprlib.recursive_repr.<locals>.decorating_function.<locals>.wrapper",
)


def guards_itself(method: Value | None) -> bool:
    return isinstance(method, Known) and key_of(method.target) in _RECURSION_GUARDS


def _by_method(path: Path, name: str, x: Value, *args: Value) -> None:
    method = path.method(x.python_type, name)
    if is_in_c(method):
        path.call_method(x, name, *args)
    elif isinstance(method, Known) and method.python_type is FunctionType:
        path.then(_checked, Known(name))
        if guards_itself(method):
            read = path.translation.recorder.read
            wrapped = read(method, fetching.fetch_attribute, "__wrapped__", f"`{name}`")
            path.delegate(once, wrapped, x)
        else:
            method.call(path, [x, *args], {})
    else:
        raise UnsupportedError(f"needs `{name}` of a {x.describe()}")


@primitive
def _checked(path: Path, name: Known, result: Value, /) -> Value:
    if result.python_type is not str:
        raise UnsupportedError(f"gets a {result.describe()} from `{name.target}`")
    return result


def once(function: Any, x: Any) -> Any:
    """`function(x)`, unless such a call is in progress for `x`. Python would show "..." there."""
    depth = _enter(x)
    text = function(x)
    _leave(depth)
    return text


@primitive
def _enter(path: Path, x: Value, /) -> Value:
    header = getattr(x.widened(path), "header", None)
    if header is None:
        raise UnsupportedError(f"formats a {x.describe()}")
    return Number(texts.run(path, "pymr_repr_enter", header))


@primitive
def _leave(path: Path, depth: Number, /) -> Value:
    return Number(texts.run(path, "pymr_repr_leave", depth.node))


# ---- The built-ins ----


@rule(str)
def _str(path: Path, x: Value = EMPTY, /, *args: Value, **keywords: Value) -> Value | None:
    if args or keywords:
        if x.python_type is not bytes:
            raise UnsupportedError(f"decodes a {x.describe()}")
        path.call_method(x, "decode", *args, **keywords)
    elif x.python_type is str:
        return x
    elif isinstance(x, Number) and x.numpy_type:
        return _format_numpy(path, x, EMPTY)
    else:
        _by_method(path, "__str__", x)
    return None


@rule(repr, object.__str__)
def _repr(path: Path, x: Value, /) -> Value | None:
    if isinstance(x, Number) and x.numpy_type:
        return _OF_NUMPY
    _by_method(path, "__repr__", x)
    return None


@rule(ascii)
def _ascii(path: Path, x: Value, /) -> Value | None:
    if x.python_type is str:
        return _quoted(path, x, b"a")
    if isinstance(x, Number) or x.python_type is bytes:
        return _repr(path, x)
    call(_escaped, call(repr, x)).evaluate(path)
    return None


@rule(format)
def _format(path: Path, x: Value, spec: Value = EMPTY, /) -> Value | None:
    if spec.python_type is not str:
        raise UnsupportedError(f"has a {spec.describe()} as a format")
    if isinstance(x, Number) and x.numpy_type:
        return _format_numpy(path, x, spec)
    if x.python_type is str and constant_text(spec) == "":
        return x
    _by_method(path, "__format__", x, spec)
    return None


def _in_base(spec: str, path: Path, x: Value, /) -> Value:
    if x.python_type in (float, str, NoneType):
        raise RaisesError(TypeError)
    if constant_number(x) is None and not (is_integer(x) and x.python_type is int):
        x = Number(as_index(path, x))
    return _apply_spec(path, x, Known(spec))


for _function, _spec in (bin, "#b"), (oct, "#o"), (hex, "#x"):
    rule(_function)(functools.partial(_in_base, _spec))


# ---- Numbers and text ----


def _apply_spec(path: Path, x: Value, spec: Value) -> Value:
    fixed, constant = constant_text(spec), constant_number(x)
    if isinstance(x, Unused):
        if fixed is None or parse_spec(encoded(fixed), "TEXT") is None:
            raise UnsupportedError(x.reason)
        return x
    if not isinstance(x, Number) and constant is not None:
        if fixed in ("", "#b", "#o", "#x") and constant.bit_length() < _BITS_ALWAYS_SHOWN:
            return Known(format(constant, fixed))
        raise UnsupportedError("formats a huge int")
    value = x if isinstance(x, Number) else texts.of(path, x, str)
    if fixed is None:
        options = (("spec", tuple(texts.of(path, spec, str).nodes())),)
        return compose(path, [Field(value, options=options)])
    parsed = parse_spec(encoded(fixed), source_of(value))
    if parsed is None:
        raise _refusal(x.python_type, fixed)
    if parsed.type == b"c":
        path.guard(path.within(as_index(path, x), 0, sys.maxunicode))
    elif constant is not None and not fixed:
        # As a width or a precision, it makes a spec that is known while compiling.
        return Known(sys.intern(str(constant)))
    return compose(path, [Field(value, parsed)])


def _refusal(kind: type, spec: str) -> UnsupportedError:
    # A huge width or precision is not tried.
    if sum(map(str.isdecimal, spec)) < 7:
        try:
            format(kind(), spec)
        except ValueError:
            return RaisesError(ValueError)
    return UnsupportedError(f"has the format {spec!r}")


def _fetch_is_legacy(*_: object) -> bool:
    return bool(np.get_printoptions()["legacy"])


def _format_numpy(path: Path, x: Number, spec: Value) -> Value:
    """It looks like Python's number of the same value, except that a bare float32 is shorter."""
    fixed, recorder = constant_text(spec), path.translation.recorder
    is_plain = x.node.kind is not Kind.FLOAT or fixed
    if is_plain or (
        x.numpy_type is np.float64 and not recorder.fact(Known(np.float64), _fetch_is_legacy)
    ):
        return _apply_spec(path, Number(x.node), spec)
    if fixed is None:
        raise UnsupportedError(_OF_NUMPY.reason)
    return _OF_NUMPY


@rule(*methods("__format__", int, float, str))
def _format_plain(path: Path, x: Value, spec: Value, /) -> Value | None:
    if x.python_type in (bool, int, float, str):
        return _apply_spec(path, x, spec)
    fixed = constant_text(spec)
    if fixed is None:
        raise UnsupportedError(f"formats a {x.describe()} in a way that varies")
    return _apply_spec(path, _plain(x), spec) if fixed else _str(path, x)


def _plain(x: Value) -> Value:
    """What the methods of its built-in base see."""
    plain = enums.mixed_in(x)
    if plain.python_type not in (bool, int, float, str, bytes):
        raise UnsupportedError(f"formats a {x.describe()}")
    return plain


@rule(object.__format__)
def _format_object(path: Path, x: Value, spec: Value, /) -> Value | None:
    fixed = constant_text(spec)
    if fixed is None:
        path.check(path.emit("==", texts.of(path, spec, str).size(path), 0), TypeError)
    elif fixed:
        raise RaisesError(TypeError)
    return _str(path, x)


rule(*methods("__repr__", bool, float))(lambda path, x, /: _apply_spec(path, _plain(x), EMPTY))
rule(NoneType.__repr__)(lambda path, x, /: Known("None"))
rule(str.__str__)(lambda path, x, /: _plain(x))
rule(str.__repr__)(lambda path, x, /: _quoted(path, _plain(x), b"r"))
rule(bytes.__repr__)(lambda path, x, /: _quoted(path, _plain(x), b"b"))


@rule(int.__repr__)
def _repr_int(path: Path, x: Value, /) -> Value:
    return _apply_spec(path, _plain(x), Known("d") if x.python_type is bool else EMPTY)


@rule(bytes.__str__)
def _str_bytes(path: Path, x: Value, /) -> Value:
    if sys.flags.bytes_warning:
        raise UnsupportedError("makes a str of bytes, of which Python would warn")
    return _quoted(path, _plain(x), b"b")


def _quoted(path: Path, x: Value, style: bytes) -> Text | Unused:
    if isinstance(x, Unused):
        return x
    unicode.connect()
    return compose(path, [Field(texts.of(path, x), Spec(type=style))])


@primitive
def _escaped(path: Path, text: Value, /) -> Value:
    return _quoted(path, text, b"e")
