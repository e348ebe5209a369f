"""The digits of an integer, as `str`, `bin` and `to_bytes` give them."""

from collections.abc import Callable
from typing import Any

from pymr._compiler.library.containers import slice_of_list


def character(code: int) -> Any:
    """`chr(code)`. It has a rule of its own."""
    raise NotImplementedError


def frozen(items: Any, kind: type) -> Any:
    """A list of characters as a str, or of small integers as bytes. It has a rule of its own."""
    raise NotImplementedError


def _digits(n: Any, base: int) -> Any:
    if type(n) is not int or n < 0:
        raise ValueError
    digits = [character(48 + n % base)]
    while n := n // base:
        digits.append(character(48 + n % base))
    return digits


def _str(n: Any, /) -> Any:
    digits = _digits(n, 10)
    digits.reverse()
    return frozen(digits, str)


def _bin(n: Any, /) -> Any:
    digits = _digits(n, 2)
    digits += character(98), character(48)
    digits.reverse()
    return frozen(digits, str)


def _to_bytes(n: Any, /, length: Any = 1, byteorder: Any = "big") -> Any:
    if n < 0 or length < 0 or byteorder not in ("big", "little"):
        raise ValueError
    items = []
    for _ in range(length):
        items.append(n & 255)
        n >>= 8
    if n:
        raise OverflowError
    if byteorder == "big":
        items.reverse()
    return frozen(items, bytes)


def parse(text: Any) -> Any:
    if not text:
        raise ValueError
    number = 0
    for digit in text:
        number = 10 * number + int(digit)
    return number


def slice_of(text: Any, start: Any, stop: Any, step: Any) -> Any:
    return frozen(slice_of_list(text, start, stop, step), type(text))


def _count(text: Any, wanted: Any, /) -> int:
    if len(wanted) != 1:
        raise ValueError
    return len([each for each in text if each == wanted])


REPLACES: dict[Any, Callable[..., Any]] = {
    str: _str,
    bin: _bin,
    int.to_bytes: _to_bytes,
    str.count: _count,
}
