"""The steps that read the subject, and that leave no choice to come back to.

Positions are addresses, and the variable "at" has the current one. A step goes to `fail` if it does
not match, and may leave "at" anywhere. Bytes past `end` are read, but never believed.
"""

import re

import numpy as np

from pymr._compiler.ir.nodes import SCANNED_BYTES, Block, Node, Operand, constant
from pymr._compiler.patterns import charsets
from pymr._compiler.patterns.assembling import Assembler
from pymr._compiler.patterns.charsets import ANYTHING, ASCII, BYTES, END, Charset
from pymr._compiler.patterns.tree import UNBOUNDED, Boundary, Literal

_BYTE = np.dtype(np.uint8), "tables"
_NEWLINE = ord("\n")
# It does from Python 3.14.
_EMPTY_TEXT_HAS_A_NON_BOUNDARY = bool(re.match(r"\B", ""))


class Scanner(Assembler):
    def __init__(self, is_str: bool) -> None:
        super().__init__(6)
        self.is_str = is_str
        self.begin, self.start, self.end, self.is_wide, self.must_advance, self.marks = (
            self.arguments
        )

    def byte(self, position: Node, offset: Operand = 0) -> Node:
        return self.emit("load", position, offset, detail=_BYTE)

    def is_among(self, byte: Node, members: int) -> Node:
        if members in (0, BYTES):
            return constant(bool(members))
        for is_negated in (False, True):
            (low, high), *others = charsets.ranges_of(members ^ BYTES * is_negated)
            if not others:
                is_in = self.is_below(self.emit("sub", byte, low), constant(high + 1 - low))
                return self.negate(is_in) if is_negated else is_in
        return self.emit("!=", self.byte(self.data(charsets.table_of(members)), byte), 0)

    def foresees(self, outlook: int) -> Node:
        """False only if what comes next is not in the outlook."""
        wanted, at = charsets.first_bytes(outlook, self.is_str), self["at"]
        if wanted == charsets.first_bytes(ANYTHING, self.is_str):
            return constant(True)
        fits = self.is_among(self.byte(at), wanted & BYTES)
        if wanted & END:
            return self.emit("or", self.emit(">=", at, self.end), fits)
        return self.emit("and", self.emit("<", at, self.end), fits)

    def confuses(self, outlook: int, other: int) -> bool:
        """Whether `foresees` could hold for both."""
        first, second = (charsets.first_bytes(each, self.is_str) for each in (outlook, other))
        return bool(first & second)

    def bytes_among(self, position: Node, members: int, offset: int = 0) -> Node | None:
        """A bit for each of the next bytes, unless the set is too intricate."""
        inside, outside = charsets.ranges_of(members), charsets.ranges_of(members ^ BYTES)
        if not 0 < len(ranges := min(inside, outside, key=len)) <= charsets.MOST_RANGES:
            return None
        bits = self.emit("bytes_within", position, offset, detail=ranges)
        return bits if ranges is inside else self.emit("xor", bits, (1 << SCANNED_BYTES) - 1)

    def skip_to(self, limit: Node, *wanted: tuple[int, int]) -> None:
        """Move to the first place with a byte of each set at that set's offset, or to `limit`.

        All but the first set are only hints. No offset from `limit` may pass the subject's end.
        """
        members = wanted[0][0]
        if members in (0, BYTES):
            self["at"] = self["at"] if members else limit
            return
        again, at_limit, done = self.label(), Block(), Block()
        at = self["at"]
        if bits := self.bytes_among(at, members):
            for hint in wanted[1:]:
                bits = self.emit("and", bits, self.bytes_among(at, *hint) or -1)
            with self.aside() as onward:
                self["at"] = self.emit("add", at, SCANNED_BYTES)
                self.require(self.emit("<", self["at"], limit), at_limit)
                self.jump(again)
            self.require(self.emit("!=", bits, 0), onward)
            self["at"] = self.emit("add", at, self.emit("cttz", bits))
            self.require(self.emit(">", self["at"], limit), done)
            self.jump(at_limit)
        else:
            self.require(self.emit("<", at, limit), at_limit)
            self.jump_if(self.is_among(self.byte(at), members), done)
            self.add("at", 1)
            self.jump(again)
        self.place(at_limit)
        self["at"] = limit
        self.label(done)

    def skip_back_to(self, floor: Node, members: int, fail: Block) -> None:
        """Move to the nearest earlier byte of the set, but not below `floor`."""
        again = self.label()
        self.add("at", -1)
        self.require(self.emit(">=", self["at"], floor), fail)
        self.require(self.is_among(self.byte(self["at"]), members), again)

    def literal(self, piece: Literal, fail: Block) -> None:
        at, size = self["at"], len(piece.value)
        self.add("at", size)
        self.require(self.emit("<=", self["at"], self.end), fail)
        for offset in range(0, size, 8):
            value, mask = (
                int.from_bytes(each[offset : offset + 8].ljust(8, b"\0"), "little", signed=True)
                for each in (piece.value, piece.mask)
            )
            word = self.emit("and", self.load(at, offset, "tables"), mask)
            self.require(self.emit("==", word, value), fail)

    def run_of(self, members: Charset, least: int, most: int, fail: Block) -> None:
        """Take as many as there are, up to `most`."""
        # Where nothing counts the characters, those of several bytes need no decoding.
        if members.has_all_wide and most == UNBOUNDED and least <= 1:
            members = Charset(members.narrow | BYTES ^ ASCII)
        start, stops = self["at"], members.narrow ^ BYTES
        if least == most and (is_full := self._are_all(start, most, stops)) is not None:
            self.add("at", most)
            is_full = self.emit("and", self.emit("<=", self["at"], self.end), is_full)
            if not members.steps:
                self.require(is_full, fail)
                return
            with self.only_if(self.negate(is_full)):
                self.require(self.emit("!=", self.is_wide, 0), fail)
                self["at"] = start
                self._rest_of_a_run(members, start, least, most)
                self.require(self.emit("!=", self["at"], 0), fail)
            return
        is_unfinished = self._start_of_a_run(stops, most)
        if members.steps:
            is_unfinished = self.emit(
                "or", is_unfinished, self.emit(">=", self.byte(self["at"]), 0x80)
            )
        with self.only_if(is_unfinished):
            self._rest_of_a_run(members, start, least, most)
        if least:
            self.require(self.emit(">=", self.emit("sub", self["at"], start), least), fail)

    def _are_all(self, start: Node, count: int, stops: int) -> Node | None:
        """Whether none of so many bytes is a stop, if one test can tell."""
        if count == 1:
            return self.is_among(self.byte(start), stops ^ BYTES)
        bits = self.bytes_among(start, stops) if count <= SCANNED_BYTES else None
        return bits and self.emit("==", self.emit("and", bits, (1 << count) - 1), 0)

    def _start_of_a_run(self, stops: int, most: int) -> Node:
        """Take what one test can. Gives whether more bytes may follow."""
        at, seen = self["at"], min(most, SCANNED_BYTES)
        if most == 1:
            size = self.emit("to_int", self.is_among(self.byte(at), stops ^ BYTES))
        elif bits := self.bytes_among(at, stops):
            size = self.emit("cttz", self.emit("or", bits, 1 << seen))
        else:
            return constant(True)
        after = self.emit("add", at, size)
        self["at"] = self.select(self.emit("<", after, self.end), after, self.end)
        return self.emit("==", size, seen) if seen < most else constant(False)

    def _rest_of_a_run(self, members: Charset, start: Node, least: int, most: int) -> None:
        """A loop for each run would take LLVM too long. This leaves "at" 0 if it is too short."""
        at, table = self["at"], self.data(members.packed())
        taken = self.emit("sub", at, start)
        counts = (self.emit("sub", count, taken) for count in (least, most))
        self["at"] = after = self.ask("pymr_pattern_run", table, at, self.end, *counts)
        if most > SCANNED_BYTES:
            size = self.emit("sub", after, at)
            self.spend(self.select(self.emit(">", size, least), size, least))

    def step_back(self, count: int, fail: Block) -> None:
        at = self["at"]
        self.add("at", -count)
        if self.is_str:
            with self.only_if(self.emit("!=", self.is_wide, 0)):
                self["at"] = self.ask("pymr_pattern_back", self.begin, at, count)
                self.spend(constant(count))
        self.require(self.emit(">=", self["at"], self.begin), fail)

    def _byte_before(self) -> Node:
        """A newline at the subject's start, before which nothing may be read."""
        is_inside = self.emit(">", self["at"], self.begin)
        byte = self.byte(self.emit("sub", self["at"], self.emit("to_int", is_inside)))
        return self.select(is_inside, byte, _NEWLINE)

    def is_at(self, where: str) -> Node:
        at = self["at"]
        if where == "line start":
            return self.emit("==", self._byte_before(), _NEWLINE)
        is_there = self.emit("==", at, self.begin if where == "start" else self.end)
        if where in ("start", "end"):
            return is_there
        ends_a_line = self.emit("==", self.byte(at), _NEWLINE)
        if where == "last line end":
            is_last = self.emit("==", self.emit("add", at, 1), self.end)
            ends_a_line = self.emit("and", ends_a_line, is_last)
        return self.emit("or", is_there, ends_a_line)

    def boundary(self, piece: Boundary, fail: Block) -> None:
        at, table = self["at"], self.data(charsets.table_of(piece.word.narrow))
        before = self._byte_before()
        after = self.select(self.emit("<", at, self.end), self.byte(at), _NEWLINE)
        self["differs"] = self.emit("xor", self.byte(table, before), self.byte(table, after))
        if piece.word.steps:
            with self.only_if(self.emit(">=", self.emit("or", before, after), 0x80)):
                self["differs"] = self.ask("pymr_pattern_boundary", self.begin, at, self.end)
        self.require(self.emit("==" if piece.is_negative else "!=", self["differs"], 0), fail)
        if piece.is_negative and not _EMPTY_TEXT_HAS_A_NON_BOUNDARY:
            self.require(self.emit("!=", self.begin, self.end), fail)

    # ---- Marks are offsets, in the caller's memory. `lastindex` follows those of the groups. ----

    def mark(self, place: int) -> Node:
        return self.load(self.marks, 8 * place, "marks")

    def set_mark(self, place: int, value: Operand) -> None:
        self.store(self.marks, 8 * place, value, "marks")

    def has_matched(self, group: int) -> Node:
        return self.emit(">=", self.mark(2 * group + 1), 0)

    def again(self, group: int, folding: int, fail: Block) -> None:
        self.require(self.has_matched(group), fail)
        first, last = (self.emit("add", self.begin, self.mark(2 * group + end)) for end in (0, 1))
        self.spend(self.emit("sub", last, first))
        self["at"] = self.ask("pymr_pattern_again", first, last, self["at"], self.end, folding)
        self.require(self.emit("!=", self["at"], 0), fail)
