"""Matches a pattern in compiled code, by calling a routine that is generated for it."""

import re
from typing import Any, NamedTuple

from pymr._compiler.ir.nodes import Block, Kind, Node, Routine
from pymr._compiler.patterns.backtracking import Backtracker, Context
from pymr._compiler.patterns.charsets import ANYTHING, END
from pymr._compiler.patterns.reading import Parsed, read
from pymr._compiler.patterns.starts import each_start
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.types.texts import Text

# How a matcher ends, unless it bails out.
_MISSED, _FOUND = 1, 2


class Found(NamedTuple):
    """The rest means something only where `is_found`."""

    is_found: Node
    # In bytes, for both ends of the match and then of each group: -1 if that took no part.
    offsets: tuple[Node, ...]
    # `lastindex`, or -1.
    last_index: Node


def search(
    path: Path,
    pattern: re.Pattern[Any],
    text: Text,
    start: Node,
    stop: Node,
    mode: str,
    must_advance: Node,
) -> Found:
    """As the pattern's method `mode` does: "match", "fullmatch" or "search".

    `start` and `stop` are the offsets of `pos` and `endpos`, in order and within the text. Where
    `must_advance`, an empty match at `start` does not count.
    """
    notes = path.translation.heap.notes
    key = Found, type(pattern.pattern), pattern.pattern, pattern.flags, mode
    if key not in notes:
        notes[key] = _matcher(read(pattern, mode == "search"), mode)
    places = range(2 * (pattern.groups + 1) + 1)
    marks, begin = path.emit("room", 8 * len(places)), text.address(path)
    ends = [path.emit("add", begin, offset) for offset in (start, stop)]
    flags = [path.emit("to_int", flag) for flag in (text.is_wide(path), must_advance)]
    ending = path.emit("call", begin, *ends, *flags, marks, kind=Kind.INT, detail=notes[key])
    path.guard(path.emit("!=", ending, 0))
    *offsets, last_index = (path.load(marks, 8 * place, "marks") for place in places)
    return Found(path.emit("==", ending, _FOUND), tuple(offsets), last_index)


def _matcher(parsed: Parsed, mode: str) -> Routine:
    code, missed = Backtracker(parsed.is_str, parsed.groups), Block()
    for place in range(code.last_index + 1):
        code.set_mark(place, -1)
    code["at"] = code.start
    last_start = code.emit("sub", code.end, parsed.least)
    code.require(code.emit("<=", code.start, last_start), missed)
    fail = each_start(code, parsed, last_start, missed) if mode == "search" else missed
    start = code["at"]
    fail = code.write(parsed.pieces, Context(fail, END if mode == "fullmatch" else ANYTHING))
    if mode == "fullmatch":
        code.require(code.is_at("end"), fail)
    if not parsed.least:
        moved = code.emit("sub", code["at"], code.start)
        code.require(code.emit(">=", moved, code.must_advance), fail)
    for place, position in enumerate((start, code["at"])):
        code.set_mark(place, code.emit("sub", position, code.begin))
    code.finish(_FOUND)
    code.place(missed)
    code.finish(_MISSED)
    return code.routine
