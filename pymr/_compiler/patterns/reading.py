"""Turns `re`'s own tree into pieces, and refuses the shapes on which `re` has quirks."""

import re
import sys
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from pymr._compiler.patterns import charsets, syntax, tree
from pymr._compiler.patterns.charsets import ANYTHING, END, Charset
from pymr._compiler.patterns.tree import TOO_LARGE, UNBOUNDED, Literal, Mark, Pieces, Run
from pymr._compiler.patterns.tries import tabulated
from pymr._compiler.symbolic.values import UnsupportedError
from pymr._native import objects, unicode

# These make the refusal of a huge pattern quick.
_LONGEST_SOURCE = 50_000
_MOST_SETS = _MOST_OPTIONS = 400
_DEEPEST = 40
_IGNORECASE, _UNICODE = re.IGNORECASE.value, re.UNICODE.value
_ALPHABETS = (re.ASCII | re.UNICODE | re.LOCALE).value
_FLAGS_OF_SETS = (re.IGNORECASE | re.DOTALL | re.UNICODE).value
_ONE_CHARACTER = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_MANNERS = {"MAX_REPEAT": "greedy", "MIN_REPEAT": "lazy", "POSSESSIVE_REPEAT": "possessive"}
_CASE_BIT = 0x20
_NEWLINE = 1 << ord("\n")
_WORD = _parser.IN, ((_parser.CATEGORY, _parser.CATEGORY_WORD),)
# For each: where it holds, and where it does with MULTILINE.
_ANCHORS = {
    "AT_BEGINNING": ("start", "line start"),
    "AT_BEGINNING_STRING": ("start", "start"),
    "AT_END": ("last line end", "line end"),
    "AT_END_STRING": ("end", "end"),
}
_BEFORE = {"end": END, "line end": END | _NEWLINE, "last line end": END | _NEWLINE}


class Parsed(NamedTuple):
    pieces: Pieces
    groups: int
    is_str: bool
    # No match has fewer bytes.
    least: int
    has_backreferences: bool


class _Scope(NamedTuple):
    flags: int
    is_certain: bool = True
    depth: int = 0

    def with_flags(self, added: int, removed: int) -> "_Scope":
        kept = self.flags & ~_ALPHABETS if added & _ALPHABETS else self.flags
        return self._replace(flags=(kept | added) & ~removed)

    @property
    def uncertain(self) -> "_Scope":
        return self._replace(is_certain=False)


def read(pattern: re.Pattern[Any], is_searched: bool) -> Parsed:
    source = pattern.pattern
    if type(source) not in (str, bytes) or len(source) > _LONGEST_SOURCE:
        raise UnsupportedError(TOO_LARGE)
    if not unicode.connect():
        raise UnsupportedError("uses a pattern, and this Python hides its Unicode tables")
    items = syntax.parsed(source, pattern.flags)
    scope, reader = _Scope(pattern.flags), _Reader(type(source) is str)
    pieces, least = reader.pieces(items, scope), min(items.getwidth()[0], UNBOUNDED)
    if is_searched and least:
        _check_the_start(items, scope)
    return Parsed(pieces, pattern.groups, reader.is_str, least, reader.has_backreferences)


def _check_the_start(items: Any, outer: _Scope) -> None:
    """`re` looks for a leading class by the flags of the whole pattern, not by those in force."""
    scope = outer
    while items and items[0][0].name == "SUBPATTERN":
        _, added, removed, items = items[0][1]
        scope = scope.with_flags(added, removed)
    is_a_class = bool(items) and items[0][0].name == "IN" and (scope.flags ^ outer.flags) & _UNICODE
    if is_a_class and any(op.name == "CATEGORY" for op, _ in items[0][1]):
        raise UnsupportedError("searches for a pattern that starts by switching to or from ASCII")


class _Reader:
    """An item whose operation is `OP` is read by the method `_op`."""

    def __init__(self, is_str: bool) -> None:
        self.is_str = is_str
        self.has_backreferences = False
        self._marks: list[Mark] = []
        self._closed: set[int] = set()
        self._sets: set[tuple[str, Any]] = set()

    def pieces(self, items: Any, scope: _Scope) -> Pieces:
        if scope.flags & re.LOCALE.value:
            raise UnsupportedError("uses a pattern that depends on the locale")
        if scope.depth > _DEEPEST:
            raise UnsupportedError("uses a pattern that is nested too deeply")
        scope = scope._replace(depth=scope.depth + 1)
        pieces: Pieces = []
        for op, argument in items:
            for piece in self._item(op, argument, scope):
                if isinstance(piece, Literal) and pieces and isinstance(pieces[-1], Literal):
                    pieces[-1].value += piece.value
                    pieces[-1].mask += piece.mask
                else:
                    pieces.append(piece)
        return pieces

    def _item(self, op: Any, argument: Any, scope: _Scope) -> Pieces:
        if op.name in _ONE_CHARACTER:
            return [self._character(op, argument, scope.flags)]
        if op.name in _MANNERS:
            return self._repeat(_MANNERS[op.name], argument, scope)
        if method := getattr(self, f"_{op.name.lower()}", None):
            return method(argument, scope)  # type: ignore[no-any-return]
        raise UnsupportedError(f"uses a pattern with {op.name}")

    def _charset(self, op: Any, argument: Any, flags: int) -> Charset:
        hashable = tuple(argument) if op.name == "IN" else argument
        self._sets.add((op.name, hashable))
        if len(self._sets) > _MOST_SETS:
            raise UnsupportedError(TOO_LARGE)
        return charsets.charset(op, hashable, flags & _FLAGS_OF_SETS, self.is_str)

    def _character(self, op: Any, argument: Any, flags: int) -> tree.Piece:
        if op.name == "LITERAL" and not flags & _IGNORECASE:
            value = chr(argument).encode("utf-8" if self.is_str else "latin-1", "surrogatepass")
            takes = charsets.outlook_of(argument, self.is_str)
            return Literal(value, b"\xff" * len(value), takes=takes, passes=0)
        narrow, steps = members = self._charset(op, argument, flags)
        last = narrow.bit_length() - 1
        if narrow and not steps and narrow in (1 << last, 1 << last | 1 << (last & ~_CASE_BIT)):
            mask = 0xFF if narrow == 1 << last else 0xFF ^ _CASE_BIT
            return Literal(bytes([last & mask]), bytes([mask]), takes=narrow, passes=0)
        return Run(members)

    def _single(self, items: Any, scope: _Scope) -> Charset | None:
        """If these are one character, and no group."""
        if len(items) != 1:
            return None
        op, argument = items[0]
        if op.name == "SUBPATTERN" and argument[0] is None:
            return self._single(argument[3], scope.with_flags(*argument[1:3]))
        is_one = op.name in _ONE_CHARACTER and not scope.flags & re.LOCALE.value
        return self._charset(op, argument, scope.flags) if is_one else None

    def _repeat(self, manner: str, argument: Any, scope: _Scope) -> Pieces:
        least, most, items = argument
        most = UNBOUNDED if most == _parser.MAXREPEAT else most
        if members := self._single(items, scope):
            # Backtracking needs to know where the characters that it cannot give up end.
            if 0 < least < most and (manner == "lazy" or (members.steps and least > 1)):
                rest = most if most == UNBOUNDED else most - least
                return [Run(members, least, least), Run(members, 0, rest, manner)]
            return [Run(members, least, most, manner)] if most else []
        first = len(self._marks)
        body = self.pieces(items, scope.uncertain)
        if manner != "possessive":
            return _repeated(body, least, most, manner == "lazy")
        # `re` does not undo these marks, and it once lost its place after a failed trip.
        has_inner_marks = len(self._marks) - first > sum(type(each) is Mark for each in body)
        if (has_inner_marks and most > 1) or sys.version_info < (3, 11, 5):
            raise UnsupportedError("uses a possessive repeat that `re` treats irregularly")
        trips = _repeated([self._atomic(body, first)], least, most, is_lazy=False)
        return [self._atomic(trips, first)]

    def _atomic(self, body: Pieces, first_mark: int) -> tree.Atomic:
        marks = self._marks[first_mark:]
        return tree.Atomic(body, [mark.place for mark in marks if not mark.is_certain])

    def _subpattern(self, argument: Any, scope: _Scope) -> Pieces:
        group, added, removed, items = argument
        body = self.pieces(items, scope.with_flags(added, removed))
        if not group:
            return body
        start, stop = Mark(2 * group, scope.is_certain), Mark(2 * group + 1, scope.is_certain)
        self._marks += start, stop
        self._closed.add(group)
        return [start, *body, stop]

    def _branch(self, argument: Any, scope: _Scope) -> Pieces:
        options = tabulated([self.pieces(items, scope.uncertain) for items in argument[1]])
        if len(options) > _MOST_OPTIONS:
            raise UnsupportedError(TOO_LARGE)
        return [tree.Choice(options)]

    def _atomic_group(self, items: Any, scope: _Scope) -> Pieces:
        first = len(self._marks)
        return [self._atomic(self.pieces(items, scope), first)]

    def _assert(self, argument: Any, scope: _Scope, is_negative: bool = False) -> Pieces:
        (direction, items), first = argument, len(self._marks)
        atomic = self._atomic(self.pieces(items, scope), first)
        behind = min(items.getwidth()[0], UNBOUNDED) if direction < 0 else 0
        passes = ANYTHING if behind or is_negative else tree.outlook(atomic.body, ANYTHING)
        return [tree.Look(atomic, behind, is_negative, passes=passes)]

    def _assert_not(self, argument: Any, scope: _Scope) -> Pieces:
        return self._assert(argument, scope.uncertain, is_negative=True)

    def _failure(self, _: Any, scope: _Scope) -> Pieces:
        return [Run(Charset(0))]

    def _at(self, code: Any, scope: _Scope) -> Pieces:
        if code.name not in _ANCHORS:
            word = self._charset(*_WORD, scope.flags & _UNICODE)
            return [tree.Boundary(word, code.name == "AT_NON_BOUNDARY")]
        where = _ANCHORS[code.name][bool(scope.flags & re.MULTILINE.value)]
        return [tree.Anchor(where, passes=_BEFORE.get(where, ANYTHING))]

    def _groupref(self, group: int, scope: _Scope) -> Pieces:
        self.has_backreferences = True
        alphabet = "UNICODE" if scope.flags & _UNICODE else "ASCII"
        folding = objects.constant(
            f"PYMR_FOLD_{alphabet if scope.flags & _IGNORECASE else 'NOTHING'}"
        )
        return [tree.Backreference(group, folding, takes=ANYTHING)]

    def _groupref_exists(self, argument: Any, scope: _Scope) -> Pieces:
        group, *options = argument
        if group not in self._closed:
            raise UnsupportedError("uses a pattern that tests a group before the group's end")
        return [tree.Choice([self.pieces(each or (), scope.uncertain) for each in options], group)]


def _repeated(body: Pieces, least: int, most: int, is_lazy: bool) -> Pieces:
    if most > 1:
        return [tree.Loop(body, least, most, is_lazy)]
    if least == most:
        return body if most else []
    return [tree.Choice([[], body] if is_lazy else [body, []])]
