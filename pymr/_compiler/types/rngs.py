"""Random generators: those that an item makes, and those that outlive it and are lent to it."""

from collections.abc import Callable
from typing import Any

from pymr._compiler.ir.nodes import Builder, Kind, Node, Operand, RuntimeFunction
from pymr._compiler.symbolic.fetching import fetch_identity
from pymr._compiler.symbolic.heap import Heap, stand_in
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import copies, forms
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    Shape,
    UnsupportedError,
    Value,
    value_class,
)
from pymr._compiler.types import texts
from pymr._native import objects
from pymr._native.generators import RngKind

__all__ = ["RngKind"]

REGION = "generators"
KINDS: dict[type, RngKind] = {}
# How to read, and how to assign, the attributes that are part of a class's state.
GETTERS: dict[tuple[type, str], Callable[[Path, Value], Value | None]] = {}
SETTERS: dict[tuple[type, str], Callable[[Path, Value, Value], Value | None]] = {}

_NEW = RuntimeFunction("pymr_generator_new")
_HEAD = objects.offset("pymr_generator", "head")


@value_class
class Rng(Value):
    word: Node
    kind: type

    @property
    def python_type(self) -> type:
        return self.kind

    def attribute(self, path: Path, name: str) -> Value | None:
        getter = GETTERS.get((self.kind, name))
        return getter(path, self) if getter else super().attribute(path, name)

    def identical(self, path: Path, other: Value) -> Node | None:
        other = other.resolved(path)
        return path.emit("==", self.word, other.word) if isinstance(other, Rng) else None


class MadeRng(Rng):
    """Its word is the address of its state, which is an object."""


class LentRng(Rng):
    """Its word is the address of Python's object."""

    def shape(self) -> Shape:
        return Shape("OPAQUE", Known(self.kind))


def register(kind: RngKind) -> None:
    KINDS[kind.python_type] = kind
    forms(kind.python_type)(_form)
    copies(kind.python_type)(_copies)


def is_lendable(generator: object, _: None = None) -> bool:
    return type(generator) in KINDS and KINDS[type(generator)].is_plain(generator)


def _form(path: Path, known: Known, is_to_be_read: bool) -> Value:
    recorder = path.translation.recorder
    if not recorder.fact(known, is_lendable):
        return known
    address = recorder.read(recorder.pinned(known), fetch_identity, None, "a generator")
    assert isinstance(address, Number)
    return LentRng(address.node, known.python_type)


def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    return [LentRng(stand_in(), kind)] if any(map(is_lendable, examples)) else []


def new(path: Path, kind: type) -> MadeRng:
    """It has yet to be seeded."""
    holder = texts.buffers(path.translation.heap)
    holder.mark("made")
    path.collect()
    state = path.run(_NEW, int(KINDS[kind].has_twister))
    state.holder = holder
    return MadeRng(state, kind)


def state_of(path: Path, value: Value, kind: type, will_seed: bool = False) -> Node:
    """Its `pymr_generator`. With `will_seed`, the whole of that is about to be overwritten."""
    rng = value.resolved(path)
    if not isinstance(rng, Rng) or rng.kind is not kind:
        raise UnsupportedError(f"draws from a {value.describe()} of a kind that does not compile")
    return rng.word if isinstance(rng, MadeRng) else path.emit("borrow", rng.word, detail=will_seed)


def load(b: Builder, state: Node, field: str, kind: Kind = Kind.INT) -> Node:
    return b.load(state, _HEAD + objects.offset("pymr_generator_head", field), REGION, kind)


def store(b: Builder, state: Node, field: str, value: Operand) -> None:
    b.store(state, _HEAD + objects.offset("pymr_generator_head", field), value, REGION)


def twister_word(b: Builder, state: Node) -> Node:
    # The mask tells range analysis what the back end knows.
    return b.emit("and", b.emit("twist", state, detail=(1, REGION)), 2**32 - 1)


def twister_word_below(b: Builder, state: Node, limit: Node) -> Node:
    """The next word that is less than `limit`, which is from 2**31 to 2**32 - 1."""
    return b.emit("and", b.emit("twist", state, limit, detail=(1, REGION)), 2**32 - 1)


def twister_pair(b: Builder, state: Node) -> Node:
    """The next two words, with the first in the low half."""
    return b.emit("twist", state, detail=(2, REGION))


def twister_double(b: Builder, state: Node) -> Node:
    """From 27 bits of one word, and 26 of the next."""
    pair = twister_pair(b, state)
    high = b.emit("shl", b.emit("and", pair, 2**32 - 2**5), 21)
    bits = b.emit("or", high, b.emit("unsigned_shr", pair, 38))
    return b.emit("mul", b.emit("to_float", bits), 2.0**-53)
