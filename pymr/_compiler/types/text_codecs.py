"""Turning str and numbers into bytes, and back."""

from typing import Any

from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.types.protocols import require

_EVERY_BYTE = bytes(range(256))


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
    return bytes(codes)


@replaces(bytes)
def _bytes(items: Any, /) -> Any:
    if type(items) is not list:
        raise TypeError
    made = b""
    for item in items:
        require(0 <= range(item).stop < 256)
        made += _EVERY_BYTE[item : item + 1]
    return made
