"""`str.format` and `%`. A template is read while compiling, and becomes a tree of calls."""

import _string  # type: ignore[import-not-found]
import itertools
import operator
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from pymr._compiler.ir.nodes import Node
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import TAKE_UNIONS, key_of, methods, primitive, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    UnsupportedError,
    Unused,
    Value,
    is_integer,
    literal,
    value_class,
)
from pymr._compiler.types import enums, texts
from pymr._compiler.types.composing import Call, Field, call, compose, joined
from pymr._compiler.types.operators import as_float, as_index
from pymr._compiler.types.protocols import is_in_python, require, spread_tuple
from pymr._native.formats import Spec

_CONVERSIONS = {"s": str, "r": repr, "a": ascii}
_DEEPEST_FIELD = 2
_LARGEST_OPTION = 10**9
_MOST_PLACES = 1000
_DIRECTIVE = (
    r"%(?:%|(?:\((?P<key>[^()]*)\))?(?P<flags>[-+ #0]*)(?P<width>\*|[0-9]{0,9})"
    r"(?:\.(?P<precision>\*|[0-9]{0,9}))?[hlL]?(?P<type>[diuoxXeEfFgGcsrab]?))"
)


def _fixed(path: Path, template: Value) -> Any:
    fixed = path.translation.recorder.fixed_string(template)
    if fixed is None:
        raise UnsupportedError("fills a template that varies from item to item")
    return fixed


def _malformed(template: str | bytes) -> UnsupportedError:
    return UnsupportedError(f"fills the template {template!r} with these values")


# ---- str.format ----


def _expanded(template: str, find: Callable[[Any], Value], depth: int = 0) -> Call:
    if depth == _DEEPEST_FIELD:
        raise ValueError
    parts: list[Any] = [""]
    for text, name, spec, conversion in _string.formatter_parser(template):
        parts.append(text)
        if name is None:
            continue
        first, steps = _string.formatter_field_name_split(name)
        value = find(first)
        for is_attribute, key in steps:
            value = call(getattr if is_attribute else operator.getitem, value, _key(key))
        if conversion is not None:
            value = call(_CONVERSIONS[conversion], value)
        parts.append(call(format, value, _expanded(spec, find, depth + 1) if "{" in spec else spec))
    return call(joined, *parts)


def _key(key: int | str) -> Value:
    return literal(sys.intern(key) if isinstance(key, str) else key)


def _fill(path: Path, template: Value, find: Callable[[Any], Value]) -> None:
    fixed = _fixed(path, template)
    try:
        whole = _expanded(fixed, find)
    except (LookupError, ValueError):
        raise _malformed(fixed) from None
    whole.evaluate(path)


def _itself(x: Any) -> Any:
    return x


def _with_one_type(x: Value) -> Value:
    return x if isinstance(x, Number | Known | texts.Text) else call(_itself, x)


TAKE_UNIONS.add(key_of(str.format))


@rule(str.format)
def _format(path: Path, template: Value, /, *args: Value, **keywords: Value) -> None:
    positions, numberings = itertools.count(), set()

    def find(name: Any) -> Value:
        if isinstance(name, str) and name:
            return _with_one_type(keywords[name])
        numberings.add(type(name))
        if len(numberings) > 1:
            raise ValueError
        return _with_one_type(args[next(positions) if name == "" else int(name)])

    _fill(path, template, find)


@rule(str.format_map)
def _format_map(path: Path, template: Value, mapping: Value, /) -> None:
    def find(name: Any) -> Value:
        if not (isinstance(name, str) and name):
            raise ValueError
        return call(operator.getitem, mapping, _key(name))

    _fill(path, template, find)


# ---- % ----


@value_class
class _Directive(Value):
    kind: type
    letter: str
    spec: Spec
    python_type = object


def _directive(found: re.Match[str], kind: type) -> _Directive:
    flags, width, precision, letter = found.group("flags", "width", "precision", "type")
    if not letter or (letter == "b" and kind is str) or (letter == "c" and precision is not None):
        raise ValueError
    is_text = letter in "csrab"
    has_zeros = "0" in flags and "-" not in flags and not is_text
    spec = Spec(
        fill=ord("0" if has_zeros else " "),
        width=int(width.strip("*") or 0),
        precision=-1 if precision is None else int(precision.strip("*") or 0),
        type=b"s" if is_text else b"d" if letter in "iu" else letter.encode(),
        align=b"<" if "-" in flags else b"=" if has_zeros else b">",
        sign=b"+" if "+" in flags else b" " if " " in flags else b"\0",
        is_alternate="#" in flags,
    )
    if not is_text and spec.precision > _MOST_PLACES:
        raise ValueError
    return _Directive(kind, letter, spec)


def _converted(directive: _Directive, value: Value) -> Value:
    letter = directive.letter
    if letter == "c":
        return call(_character if directive.kind is str else _byte, value)
    if letter in "sra" and directive.kind is str:
        return call(_CONVERSIONS[letter], value)
    if letter in "ra":
        return call(ascii, value)
    return call(_whole, value) if letter in "diu" else value


def _character(x: Any) -> Any:
    if type(x) is str:
        require(len(x) == 1)
        return x
    code = range(x).stop
    require(0 <= code <= 0x10FFFF)
    return chr(code)


def _byte(x: Any) -> Any:
    if type(x) is bytes:
        require(len(x) == 1)
        return x
    code = range(x).stop
    require(0 <= code < 256)
    return texts.EVERY_BYTE[code : code + 1]


@primitive
def _whole(path: Path, x: Value, /) -> Value | None:
    if isinstance(x, Number) and not is_integer(x):
        path.delegate(int, x)
        return None
    return x


def _operand(path: Path, directive: _Directive, x: Value) -> Number | texts.Text:
    letter = directive.letter
    if letter in "csrab":
        return texts.of(path, x, None if letter in "ra" else directive.kind)
    if x.python_type in (str, bytes, type(None)) or (letter in "oxX" and x.python_type is float):
        raise RaisesError(TypeError)
    if is_in_python(path.method(x.python_type, "__float__")):
        raise UnsupportedError(f"formats a {x.describe()} as a number")
    x = enums.mixed_in(x) if issubclass(x.python_type, int) else x
    if letter in "eEfFgG":
        return Number(as_float(path, x))
    is_exact = isinstance(x, Number) and (letter in "diu" or x.python_type is int)
    return x if is_exact and isinstance(x, Number) else Number(as_index(path, x))


@primitive
def _option(path: Path, x: Value, /) -> Value:
    if x.python_type not in (int, bool):
        raise UnsupportedError(f"has a {x.describe()} for a `*` of `%`")
    node = as_index(path, x)
    path.guard(path.within(node, -_LARGEST_OPTION, _LARGEST_OPTION))
    return Number(node)


@primitive
def _show(path: Path, directive: _Directive, width: Value, precision: Value, x: Value, /) -> Value:
    if isinstance(x, Unused):
        if directive.letter not in "sra":
            raise UnsupportedError(x.reason)
        return Unused(directive.kind, x.reason)
    given = ("width", width), ("precision", precision)
    options: tuple[tuple[str, tuple[Node, ...]], ...] = tuple(
        (name, (option.node,)) for name, option in given if isinstance(option, Number)
    )
    if x.python_type is directive.kind and directive.spec == Spec(type=b"s") and not options:
        return x
    field = Field(_operand(path, directive, x), directive.spec, options)
    return compose(path, [field], directive.kind)


def _positional(path: Path, values: Value, count: int) -> Iterator[Value]:
    if not issubclass(values.python_type, tuple):
        items: tuple[Value, ...] | None = (values,)
    elif (items := spread_tuple(path, values)) is None and values.python_type is tuple:
        sized: Any = values.resolved(path)
        path.guard(path.emit("==", sized.length(path), count))
        items = tuple(call(operator.getitem, values, literal(index)) for index in range(count))
    if items is None or len(items) != count:
        raise ValueError
    return iter(items)


def _interpolated(path: Path, template: str | bytes, values: Value) -> Call:
    kind = type(template)
    text = template.decode("latin-1") if isinstance(template, bytes) else template

    def own(part: str) -> Value:
        return Known(part.encode("latin-1") if kind is bytes else sys.intern(part))

    matches = list(re.finditer(_DIRECTIVE, text))
    fields = [found for found in matches if found[0] != "%%"]
    is_mapping = issubclass(values.python_type, dict) and all(
        found["key"] is not None and "*" not in found[0] for found in fields
    )
    if not is_mapping and any(found["key"] is not None for found in fields):
        raise ValueError
    count = sum(1 + found[0].count("*") for found in fields)
    items = iter(()) if is_mapping else _positional(path, values, count)
    parts, start = list[Value](), 0
    for found in matches:
        parts.append(own(text[start : found.start() + (found[0] == "%%")]))
        start = found.end()
        if found[0] != "%%":
            directive, stars = _directive(found, kind), found.group("width", "precision")
            options = [call(_option, next(items)) if star == "*" else NONE for star in stars]
            value = call(operator.getitem, values, own(found["key"])) if is_mapping else next(items)
            parts.append(call(_show, directive, *options, _converted(directive, value)))
    return call(joined, *parts, own(text[start:]))


@rule(*methods("__mod__", str, bytes))
def _interpolate(path: Path, template: Value, values: Value, /) -> None:
    fixed = _fixed(path, template)
    try:
        whole = _interpolated(path, fixed, values)
    except ValueError:
        raise _malformed(fixed) from None
    whole.evaluate(path)
