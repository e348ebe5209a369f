"""The methods of str and bytes."""

from typing import Any

from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.types.protocols import require, throw

_EVERY_BYTE = bytes(range(256))


@replaces(str.__contains__)
def _contains(text: Any, part: Any, /) -> bool:
    if type(part) is not str:
        raise TypeError
    for start in range(len(text) - len(part) + 1):  # noqa: SIM110
        if text[start : start + len(part)] == part:
            return True
    return False


@replaces(str.count)
def _count(text: Any, wanted: Any, /) -> int:
    require(len(wanted) == 1)
    count, code = 0, ord(wanted)
    for each in text:
        count += ord(each) == code
    return count


@replaces(str.index)
def _index(text: Any, wanted: Any, /) -> Any:
    require(len(wanted) == 1)
    for index, each in enumerate(text):
        if each == wanted:
            return index
    return throw(ValueError)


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
