"""Strings as names and labels, their ASCII characters, and the digits of an integer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import Kind, Node, constant
from pymr._compiler.symbolic.heap import Heap, stand_in
from pymr._compiler.symbolic.paths import Path, Then
from pymr._compiler.symbolic.rules import copies, forms, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    Sequence,
    Shape,
    Slice,
    Value,
    constant_text,
    number,
    unsupported,
    value_class,
)
from pymr._compiler.types import operators, sequences
from pymr._compiler.types.lists import List
from pymr._compiler.types.operators import as_int
from pymr._compiler.types.protocols import require, throw
from pymr._compiler.types.sequences import item_at
from pymr._native import objects

_LENGTH, _IS_ASCII, _TEXT = (
    objects.offset("pymr_symbol", f) for f in ("length", "is_ascii", "text")
)
_BYTE = np.dtype(np.uint8)


@value_class
class Symbol(Sequence):
    """The address of a `pymr_symbol`, which equal strings share."""

    address: Node
    python_type = str

    def shape(self) -> Shape:
        return Shape("SYMBOL", Known(str))

    def length(self, path: Path) -> Node:
        path.guard(path.emit("!=", path.load(self.address, _IS_ASCII, "tables"), 0))
        return path.load(self.address, _LENGTH, "tables")

    def read(self, path: Path, position: Node, then: Then) -> None:
        text = path.load(self.address, _TEXT, "tables")
        then(path, Character(path.emit("load", text, position, detail=(_BYTE, "tables"))))


@value_class
class Character(Sequence):
    """One of ASCII."""

    code: Node
    python_type = str

    def widened(self, path: Path) -> Symbol:
        first = path.translation.heap.descriptions.symbols.characters()
        return Symbol(
            path.emit("add", path.emit("mul", self.code, objects.size("pymr_symbol")), first)
        )

    def length(self, path: Path) -> Node:
        return constant(1)

    def read(self, path: Path, position: Node, then: Then) -> None:
        then(path, self)


@value_class
class Letters(Sequence):
    """An ASCII str or a bytes object that the item has made, as a list of integers."""

    codes: List
    kind: type

    @property
    def python_type(self) -> type:
        return self.kind

    def length(self, path: Path) -> Node:
        return self.codes.length(path)

    def read(self, path: Path, position: Node, then: Then) -> None:
        def as_letter(path: Path, code: Value) -> None:
            then(path, Character(as_int(path, code)) if self.kind is str else code)

        self.codes.read(path, position, as_letter)


@forms(str)
def _form(path: Path, known: Known, is_to_be_read: bool) -> Value:
    text = known.target
    if type(text) is not str or text != text.encode(errors="replace").decode():
        return known
    return Symbol(constant(path.translation.heap.descriptions.symbols.symbol(text)))


@copies(str)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    return [Symbol(stand_in())] if kind is str else []


@primitive
def _letters(path: Path, codes: List, kind: Known, /) -> Value:
    return Letters(codes, kind.target)


def _code(text: Value) -> Node | None:
    fixed = constant_text(text)
    if fixed is not None and len(fixed) == 1:
        return constant(ord(fixed))
    return text.code if isinstance(text, Character) else None


def _comparing(symbol: str) -> Callable[..., Value | None]:
    def compare(path: Path, left: Value, right: Value, /) -> Value | None:
        if left.python_type is not str or right.python_type is not str:
            raise unsupported(symbol, left, right)
        if None not in (fixed := (constant_text(left), constant_text(right))):
            return number(operators.IN_PYTHON[symbol](*fixed))
        if (x := _code(left)) and (y := _code(right)):
            return Number(path.emit(symbol, x, y))
        a, b = left.widened(path), right.widened(path)
        if symbol in ("==", "!=") and isinstance(a, Symbol) and isinstance(b, Symbol):
            return Number(path.emit(symbol, a.address, b.address))
        return sequences.compare(path, symbol, left, right)

    return compare


for _symbol, _name in sequences.COMPARISONS.items():
    rule(getattr(str, f"__{_name}__"))(_comparing(_symbol))


@rule(str.__getitem__)
def _getitem(path: Path, text: Value, index: Value, /) -> None:
    if isinstance(index, Slice):
        path.delegate(_slice, text, index)
    else:
        sequences.index_into(path, sequences.resolved(path, text), index)


def _slice(text: Any, part: slice) -> Any:
    return _letters([ord(item_at(text, i)) for i in sequences.indices(part, len(text))], str)


@rule(ord)
def _ord(path: Path, text: Value, /) -> Value | None:
    if text.python_type is not str:
        raise unsupported("ord", text)
    if code := _code(text):
        return Number(code)
    path.delegate(_only_code, text)
    return None


def _only_code(text: Any) -> int:
    require(len(text) == 1)
    return ord(item_at(text, 0))


@rule(chr)
def _chr(path: Path, code: Value, /) -> Value:
    node = operators.as_index(path, code)
    path.guard(path.is_below(node, constant(128)))
    return Character(node)


@replaces(str.__contains__)
def _contains(text: Any, part: Any, /) -> bool:
    if type(part) is not str:
        raise TypeError
    for start in range(len(text) - len(part) + 1):
        for index in range(len(part)):
            if item_at(text, start + index) != item_at(part, index):
                break
        else:
            return True
    return False


@replaces(str.count)
def _count(text: Any, wanted: Any, /) -> int:
    count, code = 0, ord(wanted)
    for each in text:
        count += ord(each) == code
    return count


@replaces(str.index)
def _index(text: Any, wanted: Any, /) -> Any:
    code = ord(wanted)
    for index in range(len(text)):
        if ord(item_at(text, index)) == code:
            return index
    return throw(ValueError)


# ---- Digits ----


def as_integer(path: Path, text: Value) -> Value | None:
    if isinstance(text, Character):
        path.guard(path.within(text.code, ord("0"), ord("9")))
        return Number(path.emit("sub", text.code, ord("0"), kind=Kind.INT))
    path.delegate(_parse, text)
    return None


def _parse(text: Any) -> Any:
    require(len(text) > 0)
    total = 0
    for digit in text:
        total = 10 * total + int(digit)
    return total


def _digits(n: Any, base: int) -> Any:
    """The last comes first."""
    if type(n) is not int:
        raise TypeError
    if n < 0:
        raise ValueError
    codes = [48 + n % base]
    while n := n // base:
        codes.append(48 + n % base)
    return codes


@replaces(str)
def _str(n: Any, /) -> Any:
    if type(n) is str:
        return n
    codes = _digits(n, 10)
    codes.reverse()
    return _letters(codes, str)


@replaces(bin)
def _bin(n: Any, /) -> Any:
    codes = _digits(n, 2)
    codes += ord("b"), ord("0")
    codes.reverse()
    return _letters(codes, str)


@replaces(int.to_bytes)
def _to_bytes(n: Any, /, length: Any = 1, byteorder: Any = "big") -> Any:
    if n < 0 or length < 0 or byteorder not in ("big", "little"):
        raise ValueError
    codes = []
    for _ in range(length):
        codes.append(n & 255)
        n >>= 8
    require(n == 0)
    if byteorder == "big":
        codes.reverse()
    return _letters(codes, bytes)


@replaces(bytes)
def _bytes(items: Any, /) -> Any:
    if type(items) is not list:
        raise TypeError
    codes = []
    for item in items:
        require(0 <= range(item).stop < 256)
        codes.append(int(item))
    return _letters(codes, bytes)
