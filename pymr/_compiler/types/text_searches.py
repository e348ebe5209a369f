"""The methods of str and bytes that look for a part."""

from collections.abc import Callable, Collection
from typing import Any

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import methods, primitive, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Slice,
    Tuple,
    Value,
    constant_string,
    is_integer,
)
from pymr._compiler.types import sequences, texts
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import spread_tuple
from pymr._compiler.types.text_operators import encoded, has_at
from pymr._compiler.types.texts import KINDS, Character, Text

_ZERO = constant(0)


def is_among(path: Path, code: Node, codes: Collection[int]) -> Node:
    """Whether a code point is one of these, which are all ASCII."""
    if not codes:
        return constant(False)
    lowest, count = min(codes), max(codes) - min(codes) + 1
    place = path.emit("sub", code, lowest)
    is_near = path.is_below(place, constant(count))
    if len(set(codes)) == count:
        return is_near
    bits = sum(1 << (each - lowest) for each in set(codes)).to_bytes(16, "little")
    low, high = (constant(int.from_bytes(bits[i : i + 8], "little", signed=True)) for i in (0, 8))
    word = path.select(path.emit("<", place, 64), low, high) if count > 64 else low
    bit = path.emit("and", path.emit("unsigned_shr", word, path.emit("and", place, 63)), 1)
    return path.emit("and", is_near, path.emit("!=", bit, 0))


def _part(path: Path, text: Text, part: Value) -> Text:
    """In bytes, one may look for a number."""
    if text.kind is str or not is_integer(part):
        return texts.of(path, part, text.kind)
    byte = as_index(path, part)
    path.check(path.is_below(byte, constant(256)), ValueError)
    return texts.literal(path, texts.EVERY_BYTE).view(path, byte, path.emit("add", byte, 1))


def _window(path: Path, text: Text, start: Value, end: Value) -> tuple[Text, Node, Node]:
    """`text[start:end]`, its first index, and whether even an empty part can be found in it."""
    if start == end == NONE:
        return text, _ZERO, constant(True)
    length = text.length(path)
    first, stop = sequences.span_of(path, Slice((start, end, NONE)), length)
    window = text.view(
        path,
        _ZERO if start == NONE else text.offset(path, first),
        text.size(path) if end == NONE else text.offset(path, stop),
    )
    if start == NONE:
        return window, first, constant(True)
    _, last = sequences.span_of(path, Slice((NONE, end, NONE)), length)
    starts_within = path.emit("<=", as_index(path, start), length)
    return window, first, path.emit("and", starts_within, path.emit("<=", first, last))


@rule(*methods("__contains__", *KINDS))
def _contains(path: Path, container: Value, part: Value, /) -> Value:
    fixed = constant_string(container)
    if isinstance(part, Character) and isinstance(fixed, str) and fixed.isascii():
        return Number(is_among(path, part.code, fixed.encode()))
    text = texts.of(path, texts.underlying(container))
    found = texts.ask(path, "pymr_str_find", text, _part(path, text, part))
    return Number(path.emit(">=", found, 0))


def _finding(function: str, must_find: bool) -> Callable[..., Value]:
    def find(
        path: Path, owner: Value, part: Value, start: Value = NONE, end: Value = NONE, /
    ) -> Value:
        window, first, is_open = _window(path, texts.of(path, owner), start, end)
        offset = texts.ask(path, function, window, _part(path, window, part))
        is_found = path.emit("and", is_open, path.emit(">=", offset, 0))
        if must_find:
            path.check(is_found, ValueError)
        index = path.emit("add", first, window.index(path, path.select(is_found, offset, _ZERO)))
        return Number(index if must_find else path.select(is_found, index, constant(-1)))

    return find


@rule(*methods("count", *KINDS))
def _count(
    path: Path, owner: Value, part: Value, start: Value = NONE, end: Value = NONE, /
) -> Value:
    window, _, is_open = _window(path, texts.of(path, owner), start, end)
    count = texts.ask(path, "pymr_str_count", window, _part(path, window, part))
    return Number(path.select(is_open, count, _ZERO))


# ---- Prefixes and suffixes ----


def _has_affix(path: Path, text: Text, affix: Value, method: str) -> Node:
    fixed = constant_string(affix)
    if fixed is None or type(fixed) is not text.kind or len(encoded(fixed)) > texts.SLACK:
        other = texts.of(path, affix, text.kind)
        return path.emit("!=", texts.ask(path, f"pymr_str_{method}", text, other), 0)
    spare = path.emit("sub", text.size(path), len(encoded(fixed)))
    fits = path.emit(">=", spare, 0)
    offset = _ZERO if method == "startswith" else path.select(fits, spare, _ZERO)
    return path.emit("and", fits, has_at(path, text, offset, encoded(fixed)))


def _testing_affixes(method: str) -> Callable[..., Value | None]:
    def test(
        path: Path, owner: Value, affix: Value, start: Value = NONE, end: Value = NONE, /
    ) -> Value | None:
        text = texts.of(path, owner)
        window, _, is_open = _window(path, text, start, end)
        options = spread_tuple(path, affix) if affix.python_type is tuple else (affix,)
        if affix.python_type is tuple and (
            options is None or any(option.python_type is not text.kind for option in options)
        ):
            path.delegate(_has_any, Known(getattr(text.kind, method)), text, affix, start, end)
            return None
        found = constant(False)
        for option in options or ():
            found = path.emit("or", found, _has_affix(path, window, option, method))
        return Number(path.emit("and", is_open, found))

    return test


def _has_any(method: Any, text: Any, affixes: Any, start: Any, end: Any) -> bool:
    for affix in affixes:  # noqa: SIM110
        if method(text, _like(text, affix), start, end):
            return True
    return False


@primitive
def _like(path: Path, text: Text, other: Value, /) -> Value:
    return texts.of(path, other, text.kind)


def _affix_size(path: Path, text: Text, affix: Value, method: str) -> Node:
    size = texts.of(path, affix, text.kind).size(path)
    return path.select(_has_affix(path, text, affix, method), size, _ZERO)


@rule(*methods("removeprefix", *KINDS))
def _removeprefix(path: Path, owner: Value, prefix: Value, /) -> Value:
    text = texts.of(path, owner)
    return text.view(path, _affix_size(path, text, prefix, "startswith"), text.size(path))


@rule(*methods("removesuffix", *KINDS))
def _removesuffix(path: Path, owner: Value, suffix: Value, /) -> Value:
    text = texts.of(path, owner)
    stop = path.emit("sub", text.size(path), _affix_size(path, text, suffix, "endswith"))
    return text.view(path, _ZERO, stop)


# ---- Partitions ----


def separator_for(path: Path, text: Text, value: Value) -> Text:
    separator = texts.of(path, value, text.kind)
    if not constant_string(value):
        path.check(path.emit("!=", separator.size(path), 0), ValueError)
    return separator


def _partitioning(function: str, is_forward: bool) -> Callable[..., Value]:
    def partition(path: Path, owner: Value, sep: Value, /) -> Value:
        text = texts.of(path, owner)
        separator, size = separator_for(path, text, sep), text.size(path)
        offset = texts.ask(path, function, text, separator)
        is_found = path.emit(">=", offset, 0)
        start = path.select(is_found, offset, size if is_forward else _ZERO)
        stop = path.emit("add", start, path.select(is_found, separator.size(path), _ZERO))
        bounds = (_ZERO, start), (start, stop), (stop, size)
        return Tuple(tuple(text.view(path, *pair) for pair in bounds))

    return partition


for _side in ("", "r"):
    _function = f"pymr_str_{_side}find"
    rule(*methods(f"{_side}find", *KINDS))(_finding(_function, must_find=False))
    rule(*methods(f"{_side}index", *KINDS))(_finding(_function, must_find=True))
    rule(*methods(f"{_side}partition", *KINDS))(_partitioning(_function, is_forward=not _side))
for _method in ("startswith", "endswith"):
    rule(*methods(_method, *KINDS))(_testing_affixes(_method))
