"""Sets of characters. `re` itself is asked about bytes, ASCII and case, so its quirks carry over.

A set of bytes is a mask with a bit for each. An *outlook* is a mask of what may come next in the
subject: such bits, then END, then the sorts of a str's characters beyond ASCII.
"""

import bisect
import functools
import itertools
import re
import struct
import sys
from collections.abc import Iterable
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from pymr._native import objects, unicode

ASCII, BYTES, END = (1 << 128) - 1, (1 << 256) - 1, 1 << 256
ANYTHING = -1
# A set with more is scanned a byte at a time.
MOST_RANGES = objects.constant("PYMR_MOST_RANGES")

_DIGIT, _LETTER, _SPACE, _OTHER = (
    objects.constant(f"PYMR_SORT_{name}") for name in ("DIGIT", "LETTER", "SPACE", "OTHER")
)
_SORT_BITS = objects.constant("PYMR_SORT_BITS")
_EVERY_SORT = (1 << _SORT_BITS) - 1
_FIRST_SORT = END.bit_length()
_CATEGORIES = {"DIGIT": _DIGIT, "WORD": _DIGIT | _LETTER, "SPACE": _SPACE}
_LEADING_BYTES = BYTES >> 0xC0 << 0xC0
_LATIN_1 = bytes(range(256)).decode("latin-1")


class Charset(NamedTuple):
    # Its members that are one byte long.
    narrow: int
    # The others: from each code point until the next, the sorts that it has. Empty for none.
    steps: tuple[tuple[int, int], ...] = ()

    @property
    def has_all_wide(self) -> bool:
        return self.steps == ((0x80, _EVERY_SORT),)

    @property
    def outlook(self) -> int:
        return self.narrow | sum_of(sorts for _, sorts in self.steps) << _FIRST_SORT

    def packed(self) -> bytes:
        """As a `pymr_charset`."""
        steps = [code << _SORT_BITS | sorts for code, sorts in self.steps]
        stops = ranges_of(self.narrow ^ BYTES)
        ends = bytes(itertools.chain(*stops[:MOST_RANGES])).ljust(2 * MOST_RANGES)
        counts = struct.pack(f"{2 + len(steps)}I", len(stops), len(steps), *steps)
        return table_of(self.narrow) + ends + counts


def sum_of(masks: Iterable[int]) -> int:
    return functools.reduce(int.__or__, masks, 0)


@functools.lru_cache(maxsize=256)
def table_of(members: int) -> bytes:
    return bytes(members >> byte & 1 for byte in range(256))


def ranges_of(members: int) -> tuple[tuple[int, int], ...]:
    """The first and last byte of each stretch."""
    edges, found = members ^ members << 1, []
    while edges:
        found.append((edges & -edges).bit_length() - 1)
        edges &= edges - 1
    return tuple((low, stop - 1) for low, stop in zip(found[::2], found[1::2], strict=True))


def first_bytes(outlook: int, is_str: bool) -> int:
    """With END, if the outlook has it. None of them is in the middle of a character."""
    if not is_str:
        return outlook & (BYTES | END)
    return outlook & (ASCII | END) | (_LEADING_BYTES if outlook >> _FIRST_SORT else 0)


@functools.lru_cache(maxsize=256)
def spellings(members: Charset, most: int) -> tuple[bytes, ...]:
    """The bytes of each of its characters, or nothing if it has more than `most`."""
    found = [bytes([byte]) for byte in range(256) if members.narrow >> byte & 1]
    for (code, sorts), (stop, _) in itertools.pairwise((*members.steps, (sys.maxunicode + 1, 0))):
        if sorts == _EVERY_SORT and stop - code <= most:
            found += (chr(each).encode(errors="surrogatepass") for each in range(code, stop))
        elif sorts:
            return ()
    return tuple(found) if len(found) <= most else ()


def outlook_of(code: int, is_str: bool) -> int:
    if code < 0x80 or not is_str:
        return 1 << code
    tests = (str.isdecimal, _DIGIT), (str.isalnum, _LETTER), (str.isspace, _SPACE)
    return next((sort for test, sort in tests if test(chr(code))), _OTHER) << _FIRST_SORT


@functools.lru_cache(maxsize=512)
def charset(op: Any, argument: Any, flags: int, is_str: bool) -> Charset:
    """Of an item of `re`'s tree that matches one character. A list in it is given as a tuple."""
    matcher = _compiled(op, argument, flags)
    narrow = sum(1 << ord(each) for each in matcher.findall(_LATIN_1, 0, 128 if is_str else 256))
    if not is_str:
        return Charset(narrow)
    by_case: dict[int, int] = {}
    if flags & re.IGNORECASE:
        plain = _compiled(op, argument, flags & ~re.IGNORECASE.value)
        taken, plainly = (set(each.findall(unicode.cased())) for each in (matcher, plain))
        by_case = {ord(each): _EVERY_SORT * (each in taken) for each in taken ^ plainly}
    return Charset(narrow, _steps(*_parts(op.name, argument, flags), by_case))


def _compiled(op: Any, argument: Any, flags: int) -> Any:
    item = op, list(argument) if op.name == "IN" else argument
    return _compiler.compile(_parser.SubPattern(_parser.State(), [item]), flags)


def _parts(name: str, argument: Any, flags: int) -> tuple[list[tuple[int, int]], int, bool]:
    """Beyond ASCII, and whatever the case: its ranges, its sorts, and whether it is negated."""
    if name != "IN":
        return [] if name == "ANY" else [(argument, argument)], 0, name != "LITERAL"
    ranges, sorts = [], 0
    for op, item in argument:
        if op.name == "CATEGORY":
            named = _CATEGORIES[item.name.rpartition("_")[2]] if flags & re.UNICODE else 0
            sorts |= named ^ _EVERY_SORT if "_NOT_" in item.name else named
        elif op.name != "NEGATE":
            ranges.append(item if op.name == "RANGE" else (item, item))
    return ranges, sorts, argument[0][0].name == "NEGATE"


def _steps(
    ranges: list[tuple[int, int]], sorts: int, is_negated: bool, by_case: dict[int, int]
) -> tuple[tuple[int, int], ...]:
    starts, stops = sorted(low for low, _ in ranges), sorted(high + 1 for _, high in ranges)
    edges = {0x80, *starts, *stops, *by_case, *(code + 1 for code in by_case)}
    steps: list[tuple[int, int]] = []
    for code in sorted(edge for edge in edges if edge >= 0x80):
        is_in_a_range = bisect.bisect(starts, code) > bisect.bisect(stops, code)
        plain = (_EVERY_SORT if is_in_a_range else sorts) ^ _EVERY_SORT * is_negated
        if (here := by_case.get(code, plain)) != (steps[-1][1] if steps else None):
            steps.append((code, here))
    return () if steps == [(0x80, 0)] else tuple(steps)
