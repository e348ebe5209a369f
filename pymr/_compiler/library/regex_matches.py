"""`re.Match`: a text, and the offsets of each group in it."""

import functools
import operator
import re
from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Node, constant
from pymr._compiler.patterns import syntax
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    Varying,
    constant_number,
    constant_string,
    constant_text,
    is_integer,
    number,
    value_class,
)
from pymr._compiler.types import composing, dicts, optionals, text_operators, texts
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.optionals import Maybe
from pymr._compiler.types.texts import Text

_ZERO, _ABSENT, _WHOLE = constant(0), constant(-1), number(0)


@value_class
class Subject(Value):
    """A pattern, and the part of a text that it is given. `owner` is the object that it is."""

    owner: Known
    pattern: re.Pattern[Any]
    text: Text
    start: Node
    stop: Node


@value_class
class Match(Value):
    subject: Subject
    offsets: tuple[Node, ...]
    last_index: Node
    python_type = re.Match

    @property
    def names(self) -> dict[str, int]:
        return dict(self.subject.pattern.groupindex)

    @property
    def numbers(self) -> range:
        """Of the groups, without the whole."""
        return range(1, self.subject.pattern.groups + 1)

    def extent(self, path: Path, group: Node) -> "Extent":
        if group.is_constant:
            start, stop = self.offsets[2 * group.detail : 2 * group.detail + 2]
            if group.detail in syntax.certain_groups(self.subject.pattern):
                if group.detail:
                    path.guard(path.is_below(start, path.emit("add", stop, 1)))
                return Extent(self.subject.text, constant(True), start, stop)
        else:
            start, stop = (_picked(path, group, self.offsets[side::2]) for side in (0, 1))
        is_present = path.emit(">=", start, 0)
        # `re` raises SystemError for a group that ends before it starts.
        path.guard(path.emit("<=", start, stop))
        start, stop = (path.select(is_present, offset, _ZERO) for offset in (start, stop))
        return Extent(self.subject.text, is_present, start, stop)

    def text(self, path: Path, group: int) -> Text:
        """Empty if the group took no part."""
        return self.extent(path, constant(group)).view(path)

    def group(self, path: Path, group: int) -> Value:
        return self.extent(path, constant(group)).value(path)

    def attribute(self, path: Path, name: str) -> Value | None:
        subject = self.subject
        if name in ("pos", "endpos"):
            return Number(
                subject.text.index(path, subject.start if name == "pos" else subject.stop)
            )
        if name in ("re", "string"):
            return subject.owner if name == "re" else subject.text
        if name == "lastindex":
            is_present = path.emit(">=", self.last_index, 0)
            return path.translation.or_none(path, is_present, Number(self.last_index))
        if name == "lastgroup":
            return self._last_name(path)
        if name == "regs":
            return Tuple(tuple(_span(path, self, number(n)) for n in (0, *self.numbers)))
        return super().attribute(path, name)

    def _last_name(self, path: Path) -> Value:
        every = texts.literal(path, "".join(self.names))
        bounds, offset = [(_ZERO, _ZERO)] * (len(self.numbers) + 1), 0
        for name, group in self.names.items():
            bounds[group] = constant(offset), constant(offset := offset + len(name.encode()))
        start, stop = (_picked(path, self.last_index, side) for side in zip(*bounds, strict=True))
        is_named = path.emit("!=", stop, 0)
        return path.translation.or_none(path, is_named, every.view(path, start, stop))


@value_class
class Extent(Value):
    """Of a group. One that took no part is empty."""

    text: Text
    is_present: Node
    start: Node
    stop: Node

    def view(self, path: Path) -> Text:
        return self.text.view(path, self.start, self.stop)

    def value(self, path: Path) -> Value:
        view = self.view(path)
        return view if self.is_present.is_constant else Maybe(self.is_present, view)

    def index(self, path: Path, offset: Node) -> Number:
        index = self.text.index(path, offset)
        is_certain = self.is_present.is_constant
        return Number(index if is_certain else path.select(self.is_present, index, _ABSENT))


def _picked(path: Path, position: Node, options: tuple[Node, ...]) -> Node:
    """The first, if the position is out of range."""
    chosen = options[0]
    for index, option in enumerate(options[1:], 1):
        chosen = path.select(path.emit("==", position, index), option, chosen)
    return chosen


def _own(value: Value) -> Match:
    if not isinstance(value, Match):
        raise UnsupportedError("uses a Match that it did not make")
    return value


def _named(path: Path, match: Match, name: Value) -> Node:
    if (fixed := constant_text(name)) is not None:
        return constant(match.names.get(fixed, -1))
    group = _ABSENT
    for each, index in match.names.items():
        is_it = text_operators.are_equal(path, texts.of(path, name), Known(each))
        group = path.select(is_it, constant(index), group)
    return group


def _extent(path: Path, owner: Value, key: Value) -> Extent:
    match = _own(owner)
    if key.python_type is str:
        group = _named(path, match, key)
    elif is_integer(key):
        fixed = constant_number(key)
        group = constant(int(fixed)) if fixed is not None else as_index(path, key)
    elif key == NONE:
        group = _ABSENT
    else:
        raise UnsupportedError(f"names a group by a {key.describe()}")
    exists = path.is_below(group, constant(len(match.numbers) + 1))
    if exists.is_constant and not exists.detail:
        raise RaisesError(IndexError)
    path.check(exists, IndexError)
    return match.extent(path, group)


@rule(re.Match.__getitem__)
def _getitem(path: Path, match: Value, key: Value, /) -> Value:
    return optionals.loaded(path, _extent(path, match, key).value(path))


@rule(re.Match.group)
def _group(path: Path, match: Value, /, *keys: Value) -> Value | None:
    if len(keys) < 2:
        return _getitem(path, match, keys[0] if keys else _WHOLE)
    optionals.give_tuple(path, [_extent(path, match, key).value(path) for key in keys])
    return None


@rule(re.Match.span)
def _span(path: Path, match: Value, key: Value = _WHOLE, /) -> Tuple:
    extent = _extent(path, match, key)
    return Tuple((extent.index(path, extent.start), extent.index(path, extent.stop)))


rule(re.Match.start)(lambda path, match, key=_WHOLE, /: _span(path, match, key).items[0])
rule(re.Match.end)(lambda path, match, key=_WHOLE, /: _span(path, match, key).items[1])


def _or_default(path: Path, match: Match, default: Value) -> Callable[[int], Value]:
    if default == NONE:
        return functools.partial(match.group, path)
    other = path.translation.heap.storable(path, default)

    def value(group: int) -> Value:
        found = match.group(path, group)
        if not isinstance(found, Maybe):
            return found
        if not isinstance(other, Text) or other.kind is not match.subject.text.kind:
            return Maybe(found.is_present, found.value, other)
        pairs = zip(found.value.nodes(), other.nodes(), strict=True)
        header, span = (path.select(found.is_present, *pair) for pair in pairs)
        return texts.view_of(path, header, span, other.kind)

    return value


@rule(re.Match.groups)
def _groups(path: Path, owner: Value, /, default: Value = NONE) -> Value | None:
    match = _own(owner)
    groups = map(_or_default(path, match, default), match.numbers)
    if default == NONE:
        optionals.give_tuple(path, groups)
        return None
    return optionals.tuple_of(groups).resolved(path)


@rule(re.Match.groupdict)
def _groupdict(path: Path, owner: Value, /, default: Value = NONE) -> Value:
    match = _own(owner)
    value = _or_default(path, match, default)
    return dicts.make(path, [(Known(name), value(group)) for name, group in match.names.items()])


# ---- Templates ----


def parse_template(path: Path, pattern: re.Pattern[Any], kind: type, template: Value) -> Tuple:
    """Texts, and the numbers of groups."""
    if template.python_type is not kind:
        raise UnsupportedError(f"replaces {kind.__name__} with a {template.describe()}")
    backslash: Any = "\\" if kind is str else b"\\"
    # One that changes from call to call is not built into the code unless it must be.
    recorder = path.translation.recorder
    is_plain = type(template) is Varying and not recorder.fact(
        template, operator.contains, backslash
    )
    fixed = constant_string(template) if is_plain else texts.fixed(path, template)
    if fixed is None:
        text = texts.of(path, template)
        found = texts.ask(path, "pymr_str_find", text, texts.literal(path, backslash))
        path.guard(path.emit("<", found, 0))
        return Tuple((text,))
    parts = syntax.template_parts(pattern, fixed)
    return Tuple(tuple(Group(part) if type(part) is int else Known(part) for part in parts))


@value_class
class Group(Value):
    """A template's reference to one."""

    number: int


def filled(path: Path, match: Match, template: Tuple) -> list[Value]:
    return [match.text(path, p.number) if isinstance(p, Group) else p for p in template.items]


@rule(re.Match.expand)
def _expand(path: Path, owner: Value, /, template: Value) -> Value:
    match = _own(owner)
    kind = match.subject.text.kind
    parts = parse_template(path, match.subject.pattern, kind, template)
    expanded: Value = composing.joined(path, Known(kind()), *filled(path, match, parts))
    return expanded
