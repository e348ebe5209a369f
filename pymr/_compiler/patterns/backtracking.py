"""Writes the pieces of a pattern, each with the code that tries its next way to match.

A piece is given the label to go to when it fails, and gives the one for what follows it. That
label undoes what the piece did, and then resumes after the piece or goes on to the earlier label.
So backtracking is plain jumps. What a piece must remember is in variables, or on the stack if a
loop may come to the piece again.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from pymr._compiler.ir.nodes import Block, Node, constant
from pymr._compiler.patterns import charsets, tree
from pymr._compiler.patterns.charsets import ANYTHING, ASCII, BYTES, Charset
from pymr._compiler.patterns.scanning import Scanner
from pymr._compiler.patterns.tree import UNBOUNDED, Pieces, outlook


class Context(NamedTuple):
    fail: Block
    # The outlook of all that follows, up to the end of the pattern or of an atomic group.
    follow: int
    is_in_a_loop: bool = False


class Backtracker(Scanner):
    """A piece of the class `Name` is written by the method `_name`."""

    def __init__(self, is_str: bool, groups: int) -> None:
        super().__init__(is_str)
        self.last_index = 2 * (groups + 1)
        # The run whose end is to be noted in the variable "reached".
        self.leading_run: tree.Run | None = None

    def write(self, pieces: Pieces, context: Context) -> Block:
        follows = [context.follow]
        for piece in pieces[:0:-1]:
            follows.append(outlook([piece], follows[-1]))
        fail = context.fail
        for piece in pieces:
            method = getattr(self, f"_{type(piece).__name__.lower()}")
            fail = method(piece, Context(fail, follows.pop(), context.is_in_a_loop)) or fail
        return fail

    def _remember(self, context: Context, *words: Node) -> Callable[[], list[Node]]:
        """Gives the way to recall them, which backtracking must do just once."""
        if context.is_in_a_loop:
            self.push(words)
            return lambda: self.pop(len(words))
        variables = [object() for _ in words]
        for variable, word in zip(variables, words, strict=True):
            self[variable] = word
        return lambda: [self[variable] for variable in variables]

    def _restoring(self, variables: list[Hashable], context: Context, label: Block) -> Block:
        """A label that puts these variables back as they are now, and goes on to that one."""
        recall = self._remember(context, *(self[each] for each in variables))
        with self.aside() as undo:
            for variable, word in zip(variables, recall(), strict=True):
                self[variable] = word
            self.jump(label)
        return undo

    def _undoing(self, places: list[int], context: Context) -> Block:
        """A label that puts these marks back as they are now, and then fails."""
        if not places:
            return context.fail
        places = places + [self.last_index] * any(place % 2 for place in places)
        recall = self._remember(context, *map(self.mark, places))
        with self.aside() as undo:
            for place, word in zip(places, recall(), strict=True):
                self.set_mark(place, word)
            self.jump(context.fail)
        return undo

    # ---- Pieces with one way to match ----

    def _literal(self, piece: tree.Literal, context: Context) -> None:
        self.literal(piece, context.fail)

    def _anchor(self, piece: tree.Anchor, context: Context) -> None:
        self.require(self.is_at(piece.where), context.fail)

    def _boundary(self, piece: tree.Boundary, context: Context) -> None:
        self.boundary(piece, context.fail)

    def _backreference(self, piece: tree.Backreference, context: Context) -> None:
        self.again(piece.group, piece.folding, context.fail)

    def _mark(self, piece: tree.Mark, context: Context) -> Block:
        fail = self._undoing([] if piece.is_certain else [piece.place], context)
        self.set_mark(piece.place, self.emit("sub", self["at"], self.begin))
        if piece.place % 2:
            self.set_mark(self.last_index, piece.place // 2)
        return fail

    def _atomic(self, piece: tree.Atomic, context: Context) -> Block:
        fail = self._undoing(piece.marks, context)
        self._once(piece.body, fail)
        return fail

    def _once(self, body: Pieces, fail: Block) -> None:
        """Nothing comes back into it, so even in a loop it can remember in variables."""
        top = self["top"]
        self.write(body, Context(fail, ANYTHING))
        self["top"] = top

    def _look(self, piece: tree.Look, context: Context) -> Block:
        fail, at = self._undoing(piece.atomic.marks, context), self["at"]
        if_absent = Block() if piece.is_negative else fail
        if piece.behind:
            self.step_back(piece.behind, if_absent)
        self._once(piece.atomic.body, if_absent)
        if piece.is_negative:
            self.jump(fail)
            self.place(if_absent)
        self["at"] = at
        return fail

    # ---- Repeats of one character ----

    def _run(self, piece: tree.Run, context: Context) -> Block | None:
        # If what follows cannot start with one of its characters, only the longest run will do.
        has_choice = piece.least < piece.most and piece.takes & context.follow
        if has_choice and piece.manner == "lazy":
            return self._lazy_run(piece, context)
        start = self["at"]
        self.run_of(piece.members, piece.least, piece.most, context.fail)
        if piece is self.leading_run:
            self["reached"] = self["at"]
        if not has_choice or piece.manner == "possessive":
            return None
        floor = object()
        self[floor] = self.emit("add", start, piece.least)
        resume = self.label()
        with self.aside() as shorten:
            wanted = charsets.first_bytes(piece.takes & context.follow, self.is_str)
            self.skip_back_to(self[floor], wanted & BYTES, context.fail)
            self.jump(resume)
        return self._restoring([floor, "at"], context, shorten)

    def _lazy_run(self, piece: tree.Run, context: Context) -> Block:
        """Its `least` is 0."""
        members, counters = piece.members, [object()] * (piece.most < UNBOUNDED)
        for left in counters:
            self[left] = piece.most
        resume = self.label()
        if not counters:
            passed = members.narrow | (BYTES ^ ASCII) * members.has_all_wide
            wanted = charsets.first_bytes(context.follow, self.is_str)
            if passed := passed & ~wanted:
                self.run_of(Charset(passed), 0, UNBOUNDED, context.fail)
        with self.aside() as lengthen:
            for left in counters:
                self.require(self.emit(">", self[left], 0), context.fail)
                self.add(left, -1)
            self.run_of(members, 1, 1, context.fail)
            self.jump(resume)
        return self._restoring(["at", *counters], context, lengthen)

    # ---- Alternatives ----

    def _choice(self, piece: tree.Choice, context: Context) -> Block:
        outlooks = [outlook(option, context.follow) for option in piece.options]
        ends: list[tuple[Block, Block]] = []
        for index, option in enumerate(piece.options):
            following, fail, later = Block(), context.fail, outlooks[index + 1 :]
            if later and piece.group:
                self.require(self.has_matched(piece.group), following)
            elif later:
                self.require(self.foresees(outlooks[index]), following)
                if self.confuses(outlooks[index], charsets.sum_of(later)):
                    fail = self._restoring(["at"], context, following)
            fail = self.write(option, context._replace(fail=fail))
            ends.append((self.block, fail))
            self.place(following)
        return self._join(ends, context)

    def _words(self, piece: tree.Words, context: Context) -> Block:
        start, tried = object(), object()
        self[start], self[tried] = self["at"], 0
        resume = self.label()
        table = self.data(piece.table)
        found = self.ask("pymr_pattern_word", table, self[start], self.end, self[tried])
        self.require(self.emit("!=", found, 0), context.fail)
        self["at"] = self.emit("add", self[start], self.emit("and", found, 0xFFFFFFFF))
        self[tried] = self.emit("shr", found, 32)
        return self._restoring([start, tried], context, resume)

    def _join(self, ends: list[tuple[Block, Block]], context: Context) -> Block:
        """Each option has its last block, and its label for backtracking."""
        labels, joined, taken = list(dict.fromkeys(fail for _, fail in ends)), self.block, object()
        for block, fail in ends:
            with self.aside(block):
                if len(labels) > 1:
                    self[taken] = labels.index(fail)
                self.jump(joined)
        if len(labels) == 1:
            return labels[0]
        with self.aside() as back:
            for index, label in enumerate(labels[:-1]):
                self.jump_if(self.emit("==", self[taken], index), label)
            self.jump(labels[-1])
        return self._restoring([taken], context, back)

    # ---- Other repeats. As in `re`, an optional trip that takes nothing is the last. ----

    def _loop(self, piece: tree.Loop, context: Context) -> Block:
        # The trips that have begun, and where the latest optional one did.
        count, latest = object(), object()
        state: list[Hashable] = [count, latest] if tree.may_be_empty(piece.body) else [count]
        before = (
            self._restoring(state, context, context.fail) if context.is_in_a_loop else context.fail
        )
        self[count], self[latest] = 0, 0
        trip, leave, undo, back = Block(), Block(), Block(), Block()
        inner = Context(undo, piece.takes | context.follow, is_in_a_loop=True)
        ahead = outlook(piece.body, inner.follow)

        def is_required() -> Node:
            return self.emit("<", self[count], piece.least) if piece.least else constant(False)

        def try_a_trip(otherwise: Block) -> None:
            if piece.most < UNBOUNDED:
                self.require(self.emit("<", self[count], piece.most), otherwise)
            if latest in state:
                self.require(self.emit("!=", self["at"], self[latest]), otherwise)
            self.require(self.foresees(ahead), otherwise)
            self.jump(trip)

        head = self.label()
        self.jump_if(is_required(), trip)
        if piece.is_lazy:
            self.jump(leave)
        else:
            try_a_trip(leave)

        # A greedy loop may be left from where a failed trip began.
        may_leave = not piece.is_lazy and self.confuses(ahead, context.follow)
        kept = state[1:] + ["at"] * bool(may_leave)
        self.place(trip)
        if kept:
            self.push([self[each] for each in kept])
        if latest in state:
            self[latest] = self.select(is_required(), self[latest], self["at"])
        self.add(count, 1)
        into_the_body = self.write(piece.body, inner)
        self.jump(head)

        self.place(undo)
        for variable, word in zip(kept, self.pop(len(kept)) if kept else (), strict=True):
            self[variable] = word
        self.add(count, -1)
        if may_leave:
            self.require(is_required(), leave)
        self.label(back)
        self.require(self.emit(">", self[count], 0), before)
        self.jump(into_the_body)

        self.place(leave)
        if not piece.is_lazy:
            return back
        with self.aside() as lengthen:
            try_a_trip(back)
        return self._restoring(["at"], context, lengthen)
