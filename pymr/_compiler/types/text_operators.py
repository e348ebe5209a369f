"""The operators of str and bytes, their iterators, `ord` and `chr`."""

import operator
import sys
from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import methods, primitive, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Slice,
    Value,
    constant_string,
    is_integer,
    number,
    unsupported,
    value_class,
)
from pymr._compiler.types import iterators, operators, sequences, texts
from pymr._compiler.types.operators import as_index, as_int
from pymr._compiler.types.texts import KINDS, Character, Text

_WORD = 8
_LONGEST_FOLDED = 4096


def code_of(text: Value) -> Node | None:
    """Of what is known to be a str of one character."""
    fixed = constant_string(text)
    if isinstance(fixed, str) and len(fixed) == 1:
        return constant(ord(fixed))
    return text.code if isinstance(text, Character) else None


# ---- Comparing ----


def has_at(path: Path, text: Text, offset: Node, wanted: bytes) -> Node:
    """Whether those bytes, no more than the slack, are at an offset that is within the text."""
    address, difference = path.emit("add", text.address(path), offset), constant(0)
    for at in range(0, len(wanted), _WORD):
        piece = wanted[at : at + _WORD]
        bits = int.from_bytes(piece, "little", signed=len(piece) == _WORD)
        word = path.emit("xor", path.load(address, at, "tables"), bits)
        difference = path.emit("or", difference, path.emit("shl", word, 8 * (_WORD - len(piece))))
    return path.emit("==", difference, 0)


def encoded(text: str | bytes) -> bytes:
    return text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text


def are_equal(path: Path, left: Value, right: Value) -> Node:
    left, right = (right, left) if constant_string(left) is not None else (left, right)
    fixed = constant_string(right)
    if fixed is not None and isinstance(left, Character):
        return constant(False)
    text = texts.of(path, left)
    if fixed is not None and len(wanted := encoded(fixed)) <= texts.SLACK:
        is_as_long = path.emit("==", text.size(path), len(wanted))
        return path.emit("and", is_as_long, has_at(path, text, constant(0), wanted))
    other = texts.of(path, right)
    texts.spend(path, [text])
    size, is_long = text.size(path), path.emit(">=", text.size(path), _WORD)
    mask = path.emit("sub", path.emit("shl", 1, path.emit("and", path.emit("mul", size, 8), 63)), 1)
    first = path.emit(
        "xor", *(path.load(each.address(path), 0, "tables") for each in (text, other))
    )
    difference = path.emit("and", first, path.select(is_long, -1, mask))
    difference = path.emit("or", difference, path.emit("xor", size, other.size(path)))
    starts_alike = path.emit("==", difference, 0)
    has_more, otherwise = path.emit("and", starts_alike, is_long), path.emit("to_int", starts_alike)
    return path.emit(
        "!=", texts.ask_if(path, has_more, otherwise, "pymr_str_equal", text, other), 0
    )


def identical(path: Path, left: Value, right: Value) -> Node:
    """Python may or may not share equal ones, so the interpreter takes those."""
    is_equal = are_equal(path, texts.of(path, left), texts.of(path, right))
    path.guard(path.negate(is_equal))
    # It is not a constant, so the way that the interpreter may take is followed too.
    return is_equal


def _comparing(symbol: str) -> Callable[..., Value]:
    def compare(path: Path, left: Value, right: Value, /) -> Value:
        if left.python_type is not right.python_type or left.python_type not in KINDS:
            raise unsupported(symbol, left, right)
        if None not in (fixed := (constant_string(left), constant_string(right))):
            return number(operators.IN_PYTHON[symbol](*fixed))
        if (x := code_of(left)) and (y := code_of(right)):
            return Number(path.emit(symbol, x, y))
        if symbol in ("==", "!="):
            is_equal = are_equal(path, left, right)
            return Number(is_equal if symbol == "==" else path.negate(is_equal))
        order = texts.ask(path, "pymr_str_order", texts.of(path, left), texts.of(path, right))
        return Number(path.emit(symbol, order, 0))

    return compare


for _symbol, _name in sequences.COMPARISONS.items():
    rule(*methods(f"__{_name}__", *KINDS))(_comparing(_symbol))


# ---- Items and slices ----


@value_class
class Characters(iterators.Cursor):
    text: Text
    offset: Node

    def step(self, path: Path) -> None:
        going, ended = path.split(path.is_below(self.offset, self.text.size(path)))
        if ended:
            ended.leave_loop()
        if going:
            character, width = self.text.character(going, self.offset)
            going.go_round(Characters(self.text, going.emit("add", self.offset, width)), character)


@rule(str.__iter__)
def _iter(path: Path, text: Value, /) -> Value:
    if isinstance(text, Character):
        return iterators.Unrolled((text,))
    return Characters(texts.of(path, texts.underlying(text)), constant(0))


@rule(*methods("__getitem__", *KINDS))
def _getitem(path: Path, container: Value, index: Value, /) -> Value | None:
    if not isinstance(index, Slice):
        sequences.index_into(path, sequences.resolved(path, container), index)
        return None
    text = texts.of(path, texts.underlying(container))
    if index.bounds[2] != NONE:
        path.delegate(_stepped_slice, text, index)
        return None
    start, stop = sequences.span_of(path, index, text.length(path))
    first = constant(0) if index.bounds[0] == NONE else text.offset(path, start)
    last = text.size(path) if index.bounds[1] == NONE else text.offset(path, stop)
    return text.view(path, first, last)


def _stepped_slice(text: Any, part: slice) -> Any:
    positions = sequences.indices(part, len(text))
    return _stride(text, positions.start, len(positions), positions.step)


@primitive
def _stride(path: Path, text: Text, /, *numbers: Value) -> Value:
    return texts.make(path, text.kind, "pymr_str_stride", text, *(as_int(path, n) for n in numbers))


# ---- Joining ----


@rule(*methods("__add__", *KINDS))
def add(path: Path, left: Value, right: Value, /) -> Value:
    kind = left.python_type
    if kind not in KINDS or right.python_type not in (*KINDS, int, float, type(None), list, tuple):
        raise unsupported("+", left, right)
    if right.python_type is not kind:
        raise RaisesError(TypeError)
    first, second = constant_string(left), constant_string(right)
    if first is not None and second is not None and len(first) + len(second) <= _LONGEST_FOLDED:
        return Known(operator.add(first, second))
    return texts.make(path, kind, "pymr_str_add", texts.of(path, left), texts.of(path, right))


@rule(*methods("__mul__", *KINDS), *methods("__rmul__", *KINDS))
def _repeat(path: Path, repeated: Value, times: Value, /) -> Value:
    if not is_integer(times) or times.python_type not in (int, bool):
        raise unsupported("*", repeated, times)
    text = texts.of(path, repeated)
    return texts.make(path, text.kind, "pymr_str_repeat", text, as_index(path, times))


# ---- Code points ----


@rule(ord)
def _ord(path: Path, character: Value, /) -> Value | None:
    if code := code_of(character):
        return Number(code)
    text = texts.of(path, character)
    path.check(path.emit("==", text.length(path), 1), TypeError)
    zero = constant(0)
    return Number(
        text.byte(path, zero) if text.kind is bytes else text.character(path, zero)[0].code
    )


@rule(chr)
def _chr(path: Path, code: Value, /) -> Value:
    node = as_index(path, code)
    # Beyond a C int, the error depends on the version.
    path.guard(path.within(node, -(2**31), 2**31 - 1))
    path.check(path.is_below(node, constant(sys.maxunicode + 1)), ValueError)
    return Character(node)
