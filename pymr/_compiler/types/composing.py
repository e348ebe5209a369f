"""Text that is put together from literals and fields, by one call of `pymr_format`.

The call is dropped if nothing reads its result, as is usual for the message of an exception.
"""

import dataclasses
from typing import Any, NamedTuple

from pymr._compiler.ir.nodes import Kind, Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    Unused,
    Value,
    constant_string,
    value_class,
)
from pymr._compiler.types import texts
from pymr._compiler.types.text_operators import encoded
from pymr._compiler.types.texts import Text
from pymr._native import formats

# Text that was composed is composed again as part of a longer one, if it has only so many pieces.
_MOST_REPEATED = 32


class Field(NamedTuple):
    """`options` has the words for each option of a `pymr_field` that is known only at run time."""

    value: Number | Text
    spec: formats.Spec = formats.Spec()
    options: tuple[tuple[str, tuple[Node, ...]], ...] = ()


Piece = str | bytes | Field


def source_of(value: Number | Text) -> str:
    return value.node.kind.name if isinstance(value, Number) else "TEXT"


def _is_plain(piece: Piece) -> bool:
    """Whether it is written as `str` would write it."""
    if not isinstance(piece, Field):
        return True
    kind, spec = (
        piece.value.python_type,
        piece.spec._replace(align=b">", width=max(0, piece.spec.width)),
    )
    types = {str: (b"\0", b"s"), int: (b"\0", b"d")}.get(kind, ())
    return not piece.options and spec.type in types and spec == formats.Spec(type=spec.type)


def _as_one_str(*parts: object) -> str:
    return "".join(map(str, parts))


def compose(path: Path, pieces: list[Piece], kind: type = str) -> Text:
    template, literal, words = b"", b"", list[Node]()
    for piece in pieces:
        if not isinstance(piece, Field):
            literal += encoded(piece)
            continue
        value, spec, options = piece
        template += formats.field(literal, kind, source_of(value), spec, dict(options))
        literal = b""
        words += (word for _, option in options for word in option)
        words += value.nodes()
    template += formats.field(literal, kind, "END", formats.Spec(), ())
    words[:0] = texts.literal(path, template).nodes()

    heap = path.translation.heap
    header = path.emit("make", *words, kind=Kind.INT, detail=("pymr_format", len(words)))
    header.holder = texts.buffers(heap)
    header.holder.mark("made")
    text = Text(header, path.emit("returned", header, detail=0), kind)
    if kind is str and all(map(_is_plain, pieces)):
        parts = (piece.value if isinstance(piece, Field) else Known(piece) for piece in pieces)
        texts.derive(path, text, _as_one_str, *parts)
    if any(isinstance(piece, Field) and piece.options for piece in pieces):
        # Python may refuse such an option, even if the text is never read.
        path.guard(path.emit("!=", header, 0))
    elif len(pieces) <= _MOST_REPEATED:
        heap.notes[Field, *text.nodes()] = pieces
    return text


def _pieces_of(path: Path, part: Value) -> list[Piece]:
    if (fixed := constant_string(part)) is not None:
        return [fixed]
    text = texts.of(path, part)
    has_a_name = any(part is each for each in path.frame.variables.values())
    earlier: list[Piece] | None = path.translation.heap.notes.get((Field, *text.nodes()))
    return earlier if earlier and not has_a_name else [Field(text)]


@primitive
def joined(path: Path, first: Value, /, *rest: Value) -> Value:
    """The sum of some strs, or of some bytes."""
    kind, parts = first.python_type, [first, *rest]
    parts = [part for part in parts if constant_string(part) != kind()] or [first]
    if len(parts) == 1:
        return parts[0]
    if unused := next((part for part in parts if isinstance(part, Unused)), None):
        return unused
    pieces = [piece for part in parts for piece in _pieces_of(path, part)]
    if any(isinstance(piece, Field) for piece in pieces):
        return compose(path, pieces, kind)
    return Known(kind().join(pieces))


# ---- Parts that take calls, which may be of the user's code ----


@value_class
class Call(Value):
    """One that has yet to be made. Its arguments may be such too."""

    function: Any
    args: tuple[Value, ...]
    python_type = object

    def evaluate(self, path: Path) -> None:
        """Give its result. The arguments come first, from left to right."""
        if inner := next((arg for arg in self.args if isinstance(arg, Call)), None):
            path.then(_resume, self)
            inner.evaluate(path)
        else:
            path.delegate(self.function, *self.args)


def call(function: Any, *args: Value | str | bytes) -> Call:
    return Call(function, tuple(arg if isinstance(arg, Value) else Known(arg) for arg in args))


@primitive
def _resume(path: Path, waiting: Call, result: Value, /) -> None:
    args = list(waiting.args)
    args[[isinstance(arg, Call) for arg in args].index(True)] = result
    dataclasses.replace(waiting, args=tuple(args)).evaluate(path)
