"""The methods of `re.Pattern`. The code is built for each pattern, which is always a `Known`."""

import functools
import re
import sys
from typing import Any

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.library import regex_matches
from pymr._compiler.library.regex_matches import Match, Subject
from pymr._compiler.patterns import matching
from pymr._compiler.symbolic.examples import distinct
from pymr._compiler.symbolic.heap import Heap
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import BUILT_INTO_CODE, copies, primitive, replaces, rule
from pymr._compiler.symbolic.slots import MOST_TYPES
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    literal,
    make_tuple,
    number,
    value_class,
)
from pymr._compiler.types import lists, texts
from pymr._compiler.types.iterators import Cursor
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.texts import Text

_ZERO = constant(0)
_START, _END = number(0), number(sys.maxsize)

BUILT_INTO_CODE.add(re.Pattern)


@copies(re.Pattern)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    patterns = distinct(examples)
    if is_captured or len(patterns) > MOST_TYPES:
        return []
    return [heap.recorder.pinned(Known(each)) for each in patterns]


def pattern_of(path: Path, owner: Value) -> re.Pattern[Any]:
    """The kernel serves for any pattern that equals it."""
    if not isinstance(owner, Known):
        raise UnsupportedError("uses a pattern that is not known while compiling")
    pattern: re.Pattern[Any] = path.translation.recorder.itself(owner)
    return pattern


def _kind(pattern: re.Pattern[Any]) -> type:
    if type(pattern.pattern) not in texts.KINDS:
        raise UnsupportedError("uses a pattern that was not made from a str or bytes")
    return type(pattern.pattern)


@primitive
def _field(path: Path, owner: Value, name: Known, /) -> Value:
    pattern = pattern_of(path, owner)
    _kind(pattern)
    return literal(getattr(pattern, name.target))


replaces("re.Pattern.pattern")(lambda pattern: _field(pattern, "pattern"))
replaces("re.Pattern.flags")(lambda pattern: _field(pattern, "flags"))
replaces("re.Pattern.groups")(lambda pattern: _field(pattern, "groups"))


# ---- Finding ----


def _offset(path: Path, text: Text, position: Value) -> Node:
    index, length = as_index(path, position), text.length(path)
    index = path.select(path.emit("<", index, length), index, length)
    return text.offset(path, path.select(path.emit("<", index, 0), _ZERO, index))


def _subject(path: Path, owner: Value, string: Value, pos: Value, endpos: Value) -> Subject:
    pattern = pattern_of(path, owner)
    assert isinstance(owner, Known)
    text = texts.of(path, string, _kind(pattern))
    is_from_start = pos.python_type is int and constant_number(pos) == 0
    start = _ZERO if is_from_start else _offset(path, text, pos)
    if endpos is _END:
        return Subject(owner, pattern, text, start, text.size(path))
    stop = _offset(path, text, endpos)
    # What `re` finds otherwise depends on how it has optimised the pattern.
    path.guard(path.emit("<=", start, stop))
    return Subject(owner, pattern, text, start, stop)


def _search(
    path: Path, subject: Subject, start: Node, mode: str, must_advance: Node
) -> tuple[Node, Match]:
    pattern, text = subject.pattern, subject.text
    found = matching.search(path, pattern, text, start, subject.stop, mode, must_advance)
    return found.is_found, Match(subject, tuple(found.offsets), found.last_index)


def _find(
    mode: str,
    path: Path,
    owner: Value,
    /,
    string: Value,
    pos: Value = _START,
    endpos: Value = _END,
) -> Value:
    subject = _subject(path, owner, string, pos, endpos)
    is_found, match = _search(path, subject, subject.start, mode, constant(False))
    path.either(path.negate(is_found), Path.give, NONE)
    return match


for _mode in ("match", "fullmatch", "search"):
    rule(getattr(re.Pattern, _mode))(functools.partial(_find, _mode))
# From 3.15 this is the proper name of `match`.
rule("re.Pattern.prefixmatch")(functools.partial(_find, "match"))


@value_class
class Matches(Cursor):
    """Those from an offset on. An empty one cannot be found twice."""

    subject: Subject
    offset: Node
    must_advance: Node

    def step(self, path: Path) -> None:
        is_found, match = _search(path, self.subject, self.offset, "search", self.must_advance)
        going, ended = path.split(is_found)
        if ended:
            ended.leave_loop()
        if going:
            start, stop = match.offsets[:2]
            going.go_round(Matches(self.subject, stop, going.emit("==", start, stop)), match)


@rule(re.Pattern.finditer)
def _finditer(
    path: Path, owner: Value, /, string: Value, pos: Value = _START, endpos: Value = _END
) -> Value:
    subject = _subject(path, owner, string, pos, endpos)
    return Matches(subject, subject.start, constant(False))


@replaces(re.Pattern.findall)
def _findall(pattern: Any, /, *args: Any, **keywords: Any) -> Any:
    found: list[Any] = []
    for match in pattern.finditer(*args, **keywords):
        lists.add(found, _findings(match))
    return found


@primitive
def _findings(path: Path, match: Match, /) -> Value:
    groups = [match.text(path, group) for group in match.numbers or [0]]
    return groups[0] if len(groups) == 1 else make_tuple(groups)


# ---- Splitting and replacing. `done` is the offset at which the last match ended. ----


@primitive
def _limit(path: Path, count: Value, /) -> Value:
    """How many matches to take. None are taken for a negative count."""
    node = as_index(path, count)
    return Number(path.select(path.emit("==", node, 0), _END.node, node))


@primitive
def _add_gap(path: Path, pieces: lists.List, done: Number, match: Match, /) -> Value:
    """Gives the next `done`."""
    pieces.append(path, match.subject.text.view(path, done.node, match.offsets[0]))
    return Number(match.offsets[1])


@primitive
def _rest(path: Path, string: Value, done: Number, /) -> Value:
    text = texts.of(path, string)
    return text.view(path, done.node, text.size(path))


@primitive
def _add_groups(path: Path, pieces: lists.List, match: Match, /) -> Value:
    for group in match.numbers:
        pieces.append(path, match.group(path, group))
    return NONE


@replaces(re.Pattern.split)
def _split(pattern: Any, /, string: Any, maxsplit: Any = 0) -> Any:
    left, done = _limit(maxsplit), 0
    matches = pattern.finditer(string)
    pieces: list[Any] = []
    if left > 0:
        for match in matches:
            done = _add_gap(pieces, done, match)
            _add_groups(pieces, match)
            left -= 1
            if not left:
                break
    lists.add(pieces, _rest(string, done))
    return pieces


@primitive
def _template(path: Path, owner: Value, template: Value, /) -> Value:
    pattern = pattern_of(path, owner)
    return regex_matches.parse_template(path, pattern, _kind(pattern), template)


@primitive
def _add_filled(path: Path, pieces: lists.List, match: Match, template: Tuple, /) -> Value:
    if parts := regex_matches.filled(path, match, template):
        pieces.append(path, *parts)
    return NONE


@replaces(re.Pattern.subn)
def _subn(pattern: Any, /, repl: Any, string: Any, count: Any = 0) -> Any:
    limit, done, made = _limit(count), 0, 0
    template = None if callable(repl) else _template(pattern, repl)
    matches = pattern.finditer(string)
    pieces: list[Any] = []
    if limit > 0:
        for match in matches:
            done = _add_gap(pieces, done, match)
            if template is not None:
                _add_filled(pieces, match, template)
            elif (piece := repl(match)) is not None:
                if type(piece) is not type(string):
                    raise TypeError
                lists.add(pieces, piece)
            made += 1
            if made == limit:
                break
    rest = _rest(string, done)
    if not made:
        return rest, 0
    lists.add(pieces, rest)
    return type(string)().join(pieces), made


@replaces(re.Pattern.sub)
def _sub(pattern: Any, /, repl: Any, string: Any, count: Any = 0) -> Any:
    return pattern.subn(repl, string, count)[0]
