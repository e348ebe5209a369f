"""Integers as digits."""

from typing import Any

from pymr._compiler.symbolic.rules import replaces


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
