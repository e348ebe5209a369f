"""Integers as digits and bytes, and back."""

from typing import Any

from pymr._compiler.ir.nodes import Kind
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.symbolic.values import Number, Value
from pymr._compiler.types.protocols import require
from pymr._compiler.types.texts import Character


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
    if type(n) is not int:
        raise TypeError
    if n < 0:
        raise ValueError
    digits = "" + chr(48 + n % base)
    while n := n // base:
        digits += chr(48 + n % base)
    return digits[::-1]


@replaces(str)
def _str(n: Any, /) -> Any:
    return n if type(n) is str else _digits(n, 10)


@replaces(bin)
def _bin(n: Any, /) -> Any:
    return "0b" + _digits(n, 2)
