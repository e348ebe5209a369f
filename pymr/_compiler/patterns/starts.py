"""The loop of a search, which passes quickly over the places where no match can start."""

from pymr._compiler.ir.nodes import Block, Node, constant
from pymr._compiler.patterns import charsets, tree
from pymr._compiler.patterns.backtracking import Backtracker
from pymr._compiler.patterns.charsets import ANYTHING, BYTES
from pymr._compiler.patterns.reading import Parsed


def each_start(code: Backtracker, parsed: Parsed, last_start: Node, missed: Block) -> Block:
    """Moves to the first place where a match might start. Gives the label for trying the next."""
    pieces = [piece for piece in parsed.pieces if not isinstance(piece, tree.Mark)]
    first, second, *_ = *pieces, None, None
    anchor = first.where if isinstance(first, tree.Anchor) else None
    if anchor == "start":
        return missed
    limit = code.emit("add", last_start, 1) if parsed.least else code.end
    again = code.label()
    # A start inside a run that has just failed could only try the same ends for it.
    if isinstance(first, tree.Run) and first.most == tree.UNBOUNDED:
        code.leading_run = None if parsed.has_backreferences else first
    run = code.leading_run
    if run and isinstance(second, tree.Literal) and not run.takes & second.takes:
        _to_the_run_before(code, run, second, missed)
        code.require(code.emit("<", code["at"], limit), missed)
    code.skip_to(limit, *_signs_of_a_start(parsed, pieces))
    if parsed.least:
        code.require(code.emit("<", code["at"], limit), missed)
    start = code["at"]
    with code.aside() as onward:
        code["at"] = start
        if anchor == "line start":
            code.skip_to(code.end, (1 << ord("\n"), 0))
        code.add("at", 1)
        if run:
            at, reached = code["at"], code["reached"]
            code["at"] = code.select(code.emit(">", reached, at), reached, at)
        code.require(code.emit("<=", code["at"], last_start), missed)
        code.jump(again)
    return onward


def _to_the_run_before(
    code: Backtracker, run: tree.Run, literal: tree.Literal, missed: Block
) -> None:
    """As in `\\w+@`, the literal is likely to be the rarer, so it is found first."""
    is_by_bytes = code.emit("==", code.is_wide, 0) if run.members.steps else constant(True)
    with code.only_if(is_by_bytes):
        floor = code["at"]
        code.skip_to(code.end, (_bytes_at(literal, 0), 0))
        code.require(code.emit("<", code["at"], code.end), missed)
        code.skip_back_to(floor, run.members.narrow ^ BYTES, before := Block())
        code.label(before)
        code.add("at", 1)


def _signs_of_a_start(parsed: Parsed, pieces: tree.Pieces) -> list[tuple[int, int]]:
    """Sets of bytes, each with its offset in any match."""
    first = next((piece for piece in pieces if not isinstance(piece, tree.Boundary)), None)
    if not isinstance(first, tree.Literal):
        outlook = tree.outlook(pieces, ANYTHING)
        return [(charsets.first_bytes(outlook, parsed.is_str) & BYTES, 0)]
    # In bytes a literal may be longer than `least`, which is all that is sure to be there.
    offsets = sorted({0, min(len(first.value), parsed.least) - 1})
    return [(_bytes_at(first, offset), offset) for offset in offsets]


def _bytes_at(literal: tree.Literal, offset: int) -> int:
    byte = literal.value[offset]
    return 1 << byte | 1 << (byte | literal.mask[offset] ^ 0xFF)
