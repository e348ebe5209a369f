"""str and bytes as values: views of a buffer, which `csrc/runtime/str.h` describes."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from pymr._compiler.ir.nodes import Builder, Kind, Node, Operand, RuntimeFunction, constant
from pymr._compiler.symbolic.heap import Heap, Holder, Object, stand_in
from pymr._compiler.symbolic.paths import Path, RaisesError, Then
from pymr._compiler.symbolic.rules import copies, forms, primitive
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    Sequence,
    Shape,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    constant_string,
    value_class,
)
from pymr._native import objects, unicode

KINDS = (str, bytes)
EVERY_BYTE = bytes(range(256))
SLACK = objects.constant("PYMR_SLACK")
WIDE = 1 << objects.constant("PYMR_WIDE_BIT")

_BYTES, _WHOLE = (objects.offset("pymr_buffer", field) for field in ("bytes", "whole"))
_BYTE = np.dtype(np.uint8)
# As a trip round a loop, for the sake of polling.
_LOG_BYTES_TO_A_TRIP = 6
# Such methods may give back the object itself, or another of its class.
_MAY_SHOW_THE_CLASS = ("_", "partition", "rpartition", "format", "fromhex")

unicode.connect()


@value_class
class Text(Object, Sequence):
    """`header` is the buffer. An offset counts bytes, and an index or a position characters."""

    header: Node
    span: Node
    kind: type = str

    @property
    def python_type(self) -> type:
        return self.kind

    def shape(self) -> Shape:
        return Shape(self.kind.__name__.upper(), Known(self.kind))

    def size(self, path: Path) -> Node:
        if self.span.is_constant:
            return constant(self.span.detail % WIDE)
        return path.emit("and", self.span, WIDE - 1)

    def is_wide(self, path: Path) -> Node:
        """Whether it may have a character of several bytes."""
        if self.kind is bytes or self.span.is_constant:
            return constant(self.kind is str and bool(self.span.detail & WIDE))
        return path.emit("!=", path.emit("and", self.span, WIDE), 0)

    def address(self, path: Builder) -> Node:
        """Of its first byte. It must not be held while anything is made."""
        start = path.emit("unsigned_shr", self.span, 32)
        return path.emit("add", path.load(self.header, _BYTES, "buffers"), start)

    def byte(self, path: Builder, offset: Operand) -> Node:
        return path.emit("load", self.address(path), offset, detail=(_BYTE, "tables"))

    def view(self, path: Path, start: Operand, stop: Operand) -> "Text":
        """From one offset to another."""
        moved = path.emit("add", path.emit("and", self.span, -WIDE), path.emit("shl", start, 32))
        return Text(self.header, path.emit("add", moved, path.emit("sub", stop, start)), self.kind)

    def length(self, path: Path) -> Node:
        return ask_if(path, self.is_wide(path), self.size(path), "pymr_str_length", self)

    def offset(self, path: Path, index: Node) -> Node:
        return ask_if(path, self.is_wide(path), index, "pymr_str_offset", self, index)

    def index(self, path: Path, offset: Node) -> Node:
        return ask_if(path, self.is_wide(path), offset, "pymr_str_index", self, offset)

    def character(self, path: Path, offset: Node) -> tuple["Character", Node]:
        """The one that starts there, and the number of its bytes."""
        first, is_wide = self.byte(path, offset), self.is_wide(path)
        is_long = is_wide if is_wide is constant(False) else path.emit(">=", first, 0x80)
        code = ask_if(path, is_long, first, "pymr_str_code", self, offset)
        return Character(code), ask_if(path, is_long, 1, "pymr_str_width", self, offset)

    def read(self, path: Path, position: Node, then: Then) -> None:
        if self.kind is bytes:
            then(path, Number(self.byte(path, position)))
        else:
            then(path, self.character(path, self.offset(path, position))[0])


@value_class
class Character(Sequence):
    """A str of one code point."""

    code: Node
    python_type = str

    def widened(self, path: Path) -> Text:
        code, is_wide = self.code, path.emit(">=", self.code, 0x80)
        narrow = path.emit("or", path.emit("shl", code, 34), 1)
        span = ask_if(path, is_wide, narrow, "pymr_character_span", code)
        return view_of(path, constant(objects.characters()), span, str)

    def length(self, path: Path) -> Node:
        return constant(1)

    def read(self, path: Path, position: Node, then: Then) -> None:
        then(path, self)


@value_class
class Derived(Sequence):
    """Of a subclass that leaves the public methods alone. It can be read, but not kept."""

    text: Text
    kind: type

    @property
    def python_type(self) -> type:
        return self.kind

    def length(self, path: Path) -> Node:
        return self.text.length(path)

    def read(self, path: Path, position: Node, then: Then) -> None:
        self.text.read(path, position, then)

    def attribute(self, path: Path, name: str) -> Value | None:
        if name == "__class__":
            return super().attribute(path, name)
        if name.startswith(_MAY_SHOW_THE_CLASS) or not hasattr(self.text.kind, name):
            raise UnsupportedError(f"reads `.{name}` of a {self.describe()}")
        return self.text.attribute(path, name)


def underlying(value: Value) -> Value:
    return value.text if isinstance(value, Derived) else value


def buffers(heap: Heap) -> Holder:
    """One stands for them all."""
    holder: Holder = heap.notes.setdefault(Text, Holder("BUFFER", object, {}))
    return holder


def view_of(path: Path, buffer: Node, span: Node, kind: type) -> Text:
    # A constant's node is shared with every other use of that number.
    header = path.emit("recast", buffer)
    header.holder = buffers(path.translation.heap)
    return Text(header, span, kind)


def stand_in_for(heap: Heap, kind: type) -> Text:
    """For a slot to admit, where the runtime will fill it."""
    return Text(stand_in(holder=buffers(heap)), stand_in(), kind)


def literal(path: Path, text: str | bytes) -> Text:
    heap = path.translation.heap
    key = Text, type(text), text
    if key not in heap.notes:
        heap.notes[key] = heap.descriptions.symbols.text(text)
    buffer, span = map(constant, heap.notes[key])
    return derive(path, view_of(path, buffer, span, type(text)), lambda: text)


def of(path: Path, value: Value, kind: type | None = None) -> Text:
    """An argument that Python refuses with TypeError unless it is of that kind, or of either."""
    found = value.python_type
    if found in KINDS and kind in (None, found) and isinstance(text := value.widened(path), Text):
        return text
    if found in (*KINDS, float, type(None), list, tuple, dict) or (found is int and kind is str):
        raise RaisesError(TypeError)
    raise UnsupportedError(f"uses a {value.describe()} as text")


@forms(*KINDS)
def _form(path: Path, known: Known, is_to_be_read: bool) -> Value:
    if (text := constant_string(known)) is not None:
        return literal(path, text)
    copy = path.translation.heap.copy_of(known)
    if not isinstance(copy, Text):
        return known
    whole = Text(copy.header, path.load(copy.header, _WHOLE, "tables"), copy.kind)
    return derive(path, whole, copy.kind, known)


@copies(*KINDS)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    return [stand_in_for(heap, kind)] if kind in KINDS else []


# ---- Text that is the same for every item, which matters where it is a pattern. ----


def derive(path: Path, text: Text, function: Callable[..., Any], *args: Value) -> Text:
    """Notes that `text` is what a pure function gives for those arguments."""
    if not any(
        isinstance(arg, Text) and arg.span is text.span and arg.header is text.header
        for arg in args
    ):
        path.translation.heap.notes.setdefault((derive, text.header, text.span), (function, args))
    return text


@primitive
def derived(path: Path, call: Tuple, text: Value, /) -> Value:
    """The same, for `Path.then`. `call` is the function and its arguments."""
    function, *args = call.items
    assert isinstance(function, Known)
    return derive(path, text, function.target, *args) if isinstance(text, Text) else text


def _fetch_texts(items: Any, _: None) -> tuple[Any, ...] | None:
    return tuple(items) if set(map(type, items)) in ({str}, {bytes}) else None


def _fixed_argument(path: Path, value: Value) -> Any:
    """None if it is not fixed."""
    if isinstance(value, Known) and value.python_type in (list, tuple):
        return path.translation.recorder.fact(value, _fetch_texts)
    if isinstance(value, Tuple):
        items = [fixed(path, item) for item in value.items]
        return None if None in items else tuple(items)
    if isinstance(value, Number) and value.node.op == "variable" and value.python_type is int:
        return path.translation.recorder.fixed_number(value.node)
    return fixed(path, value) if value.python_type in KINDS else constant_number(value)


def fixed(path: Path, value: Value) -> str | bytes | None:
    """What it is, if the code can be built for the captures that it was made from."""
    if not isinstance(value, Text):
        return path.translation.recorder.fixed_string(value)
    function, args = path.translation.heap.notes.get((derive, *value.nodes()), (None, ()))
    found = [_fixed_argument(path, arg) for arg in args]
    if function is None or None in found:
        return None
    try:
        return function(*found)  # type: ignore[no-any-return]
    except (ArithmeticError, LookupError, MemoryError, TypeError, ValueError):
        return None


# ---- Calling C. A Text is passed as a view or by address, as the function declares. ----

Argument = Text | Operand


def _words(path: Path, name: str, args: tuple[Argument, ...]) -> list[Operand]:
    words: list[Operand] = []
    for arg, c_type in zip(args, objects.parameters(name)[1:], strict=True):
        if not isinstance(arg, Text):
            node = constant(arg)
            words.append(path.emit("to_int", node) if node.kind is Kind.BOOL else node)
        elif c_type == "pymr_str":
            words += arg.header, arg.span
        else:
            words.append(room := path.emit("room", 16))
            path.store(room, 0, arg.header, "arguments")
            path.store(room, 8, arg.span, "arguments")
    return words


def spend(path: Path, args: Iterable[object]) -> None:
    """For work that may read the whole of each text among these."""
    sizes = [arg.size(path) for arg in args if isinstance(arg, Text)]
    if sizes := [n for n in sizes if not n.is_constant or n.detail >> _LOG_BYTES_TO_A_TRIP]:
        total = functools.reduce(functools.partial(path.emit, "or"), sizes)
        path.spend_in_loops(path.emit("shr", total, _LOG_BYTES_TO_A_TRIP))


def ask_if(path: Path, condition: Node, otherwise: Operand, name: str, *args: Argument) -> Node:
    """Where `condition` holds, the int64_t from a function that depends only on its arguments,
    and that never fails. The call is dropped if it is repeated or its result is unused."""
    if condition is constant(False):
        return constant(otherwise)
    words = _words(path, name, args)
    return path.emit("query", condition, constant(otherwise), *words, kind=Kind.INT, detail=name)


def ask(path: Path, name: str, *args: Argument) -> Node:
    """The same, always, for one that may read the whole of its texts."""
    spend(path, args)
    return ask_if(path, constant(True), 0, name, *args)


def run(path: Path, name: str, *args: Argument, only_reads: bool = False) -> Node:
    """The int64_t from a function that gives 0 to bail out. It may take memory."""
    spend(path, args)
    if not only_reads:
        buffers(path.translation.heap).mark("made")
        path.collect()
    return path.run(RuntimeFunction(name, only_reads), *_words(path, name, args))


def make(path: Path, kind: type, name: str, *args: Argument, only_reads: bool = False) -> Text:
    """The pymr_str from a function. With `only_reads`, it is a view of an argument."""
    header = run(path, name, *args, only_reads=only_reads)
    header.detail = header.detail._replace(gives_a_pair=True)
    header.holder = buffers(path.translation.heap)
    made = Text(header, path.emit("returned", header, detail=0), kind)
    if not only_reads:
        spend(path, (made,))
    return made
