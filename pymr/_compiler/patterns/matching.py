"""Matches a pattern in compiled code, by calling a routine that is generated for it."""

import re
from typing import Any, NamedTuple

from pymr._compiler.ir.nodes import Block, Kind, Node, Routine
from pymr._compiler.patterns import charsets, tree
from pymr._compiler.patterns.backtracking import Backtracker, Context
from pymr._compiler.patterns.charsets import ANYTHING, BYTES, END
from pymr._compiler.patterns.reading import Parsed, read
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
    leading = [piece for piece in parsed.pieces if not isinstance(piece, tree.Mark)]
    is_searched = mode == "search" and not (leading and _is_anchor(leading[0], "start"))
    fail = _each_start(code, parsed, leading, last_start, missed) if is_searched else missed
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


def _is_anchor(piece: tree.Piece, where: str) -> bool:
    return isinstance(piece, tree.Anchor) and piece.where == where


def _each_start(
    code: Backtracker, parsed: Parsed, leading: tree.Pieces, last_start: Node, missed: Block
) -> Block:
    """Moves to the first place where a match might start. Gives the label for trying the next."""
    first = leading[0] if leading else None
    limit = code.emit("add", last_start, 1) if parsed.least else code.end
    again = code.label()
    code.skip_to(limit, *_signs_of_a_start(parsed, leading))
    if parsed.least:
        code.require(code.emit("<", code["at"], limit), missed)
    start = code["at"]
    # A start inside the run that has just failed could only try the same ends for it.
    is_a_run = isinstance(first, tree.Run) and first.most == tree.UNBOUNDED
    if is_a_run and not parsed.has_backreferences:
        assert isinstance(first, tree.Run)
        code.leading_run = first
    with code.aside() as onward:
        code["at"] = start
        if first and _is_anchor(first, "line start"):
            code.skip_to(code.end, (1 << ord("\n"), 0))
        code.add("at", 1)
        if code.leading_run:
            at, reached = code["at"], code["reached"]
            code["at"] = code.select(code.emit(">", reached, at), reached, at)
        code.require(code.emit("<=", code["at"], last_start), missed)
        code.jump(again)
    return onward


def _signs_of_a_start(parsed: Parsed, leading: tree.Pieces) -> list[tuple[int, int]]:
    """Sets of bytes, each with its offset in any match."""
    first = next((piece for piece in leading if not isinstance(piece, tree.Boundary)), None)
    if not isinstance(first, tree.Literal):
        outlook = tree.outlook(leading, ANYTHING)
        return [(charsets.first_bytes(outlook, parsed.is_str) & BYTES, 0)]
    # In bytes a literal may be longer than `least`, which is all that is sure to be there.
    offsets = sorted({0, min(len(first.value), parsed.least) - 1})
    return [
        (1 << first.value[i] | 1 << (first.value[i] | first.mask[i] ^ 0xFF), i) for i in offsets
    ]
