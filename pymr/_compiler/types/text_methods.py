"""The methods of str and bytes that split, join, strip, replace and pad."""

import sys
from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.fetching import MOST_KEYS
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import methods, primitive, rule
from pymr._compiler.symbolic.values import NONE, Known, Value, number
from pymr._compiler.types import lists, texts, tuples
from pymr._compiler.types.iterators import cursor
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import is_in_python
from pymr._compiler.types.text_searches import separator_for
from pymr._compiler.types.texts import KINDS, Text
from pymr._native import objects

_LEFT, _RIGHT, _BOTH = (objects.constant(f"PYMR_{side}") for side in ("LEFT", "RIGHT", "BOTH"))
_NO_LIMIT, _FALSE, _EIGHT = number(-1), number(False), number(8)


def _as_c_int(path: Path, value: Value) -> Node:
    node = as_index(path, value)
    path.guard(path.within(node, -(2**31), 2**31 - 1))
    return node


# ---- Splitting and joining ----


def _pieces(path: Path, function: str, text: Text, *args: texts.Argument) -> Value:
    pieces = lists.make(path)
    pieces.slot.mark("needed")
    pieces.slot.admit(texts.stand_in_for(path.translation.heap, text.kind))
    texts.run(path, function, pieces.header, text, *args, int(text.kind is bytes))
    return pieces


def _splitting(method: str) -> Callable[..., Value]:
    def split(path: Path, owner: Value, /, sep: Value = NONE, maxsplit: Value = _NO_LIMIT) -> Value:
        text, limit = texts.of(path, owner), as_index(path, maxsplit)
        if method == "split" and limit is constant(-1):
            limit = constant(path.frame.listing.items_read(path.frame.position) or -1)
        if sep == NONE:
            return _pieces(path, f"pymr_str_{method}_words", text, limit)
        return _pieces(path, f"pymr_str_{method}", text, separator_for(path, text, sep), limit)

    return split


@rule(*methods("splitlines", *KINDS))
def _splitlines(path: Path, owner: Value, /, keepends: Value = _FALSE) -> Value:
    return _pieces(path, "pymr_str_splitlines", texts.of(path, owner), _as_c_int(path, keepends))


@rule(*methods("join", *KINDS))
def _join(path: Path, owner: Value, iterable: Value, /) -> Value | None:
    separator, pieces = texts.of(path, owner), lists.stored(path, iterable)
    if pieces is None:
        # `list` asks one of the user's own for its length.
        unrolls = path.translation.heap.unrolls_loops and not is_in_python(
            path.method(iterable.python_type, "__len__")
        )
        path.delegate(_join_few if unrolls else _join_each, separator, iterable)
        return None
    pieces.slot.mark("needed")
    path.translation.heap.learn()
    path.spend_in_loops(pieces.length(path))
    is_bytes = int(separator.kind is bytes)
    return texts.make(path, separator.kind, "pymr_str_join", separator, pieces.header, is_bytes)


def _join_few(separator: Any, iterable: Any) -> Any:
    iterator = cursor(iterable)
    return separator.join(tuples.short_tuple(iterator) if _are_few(iterator) else list(iterator))


@primitive
def _are_few(path: Path, iterator: Value, /) -> Value:
    return number(tuples.is_short(iterator, MOST_KEYS))


def _join_each(separator: Any, iterable: Any) -> Any:
    return separator.join(list(iterable))


# ---- Editing ----


def _stripping(sides: int) -> Callable[..., Value]:
    def strip(path: Path, owner: Value, chars: Value = NONE, /) -> Value:
        text = texts.of(path, owner)
        args: tuple[texts.Argument, ...]
        if chars == NONE:
            function, args = "pymr_str_strip_spaces", (sides, int(text.kind is bytes))
        else:
            function, args = "pymr_str_strip", (texts.of(path, chars, text.kind), sides)
        return texts.make(path, text.kind, function, text, *args, only_reads=True)

    return strip


@rule(*methods("replace", *KINDS))
def _replace(
    path: Path, owner: Value, old: Value, new: Value, /, *limit: Value, count: Value | None = None
) -> Value:
    text = texts.of(path, owner)
    takes_the_keyword = sys.version_info >= ((3, 13) if text.kind is str else (3, 15))
    if len(limit) > 1 or (count and (limit or not takes_the_keyword)):
        raise RaisesError(TypeError)
    parts = [texts.of(path, part, text.kind) for part in (old, new)]
    most = as_index(path, limit[0] if limit else count or _NO_LIMIT)
    return texts.make(path, text.kind, "pymr_str_replace", text, *parts, most)


def _padding(sides: int) -> Callable[..., Value]:
    def pad(path: Path, owner: Value, width: Value, fillchar: Value | None = None, /) -> Value:
        text, length = texts.of(path, owner), as_index(path, width)
        fill = texts.of(path, fillchar or Known(" " if text.kind is str else b" "), text.kind)
        path.check(path.emit("==", fill.length(path), 1), TypeError)
        return texts.make(path, text.kind, "pymr_str_pad", text, fill, length, sides)

    return pad


@rule(*methods("zfill", *KINDS))
def _zfill(path: Path, owner: Value, width: Value, /) -> Value:
    text = texts.of(path, owner)
    return texts.make(path, text.kind, "pymr_str_zfill", text, as_index(path, width))


@rule(*methods("expandtabs", *KINDS))
def _expandtabs(path: Path, owner: Value, /, tabsize: Value = _EIGHT) -> Value:
    text = texts.of(path, owner)
    return texts.make(path, text.kind, "pymr_str_expandtabs", text, _as_c_int(path, tabsize))


for _method in ("split", "rsplit"):
    rule(*methods(_method, *KINDS))(_splitting(_method))
for _method, _sides in {"strip": _BOTH, "lstrip": _LEFT, "rstrip": _RIGHT}.items():
    rule(*methods(_method, *KINDS))(_stripping(_sides))
for _method, _sides in {"center": _BOTH, "rjust": _LEFT, "ljust": _RIGHT}.items():
    rule(*methods(_method, *KINDS))(_padding(_sides))
