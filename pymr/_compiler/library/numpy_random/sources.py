"""The two generators that compile: a Generator over PCG64, and a RandomState over MT19937."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.random._generator import Generator
from numpy.random.mtrand import RandomState

from pymr._compiler.arrays.looping import Extents, Indices, spend
from pymr._compiler.arrays.memory import on_the_stack
from pymr._compiler.arrays.values import (
    Array,
    ArrayValue,
    DType,
    fill,
    is_tiny,
    new_array,
    tabulate,
)
from pymr._compiler.arrays.views import extents_in
from pymr._compiler.ir.nodes import Builder, Kind, Node, Operand, RuntimeFunction
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import NONE, UnsupportedError, Value
from pymr._compiler.types import rngs

_MULTIPLIER_HIGH, _MULTIPLIER_LOW = 0x2360ED051FC65DA4, 0x4385DF649FCCF645


def methods(name: str) -> list[Any]:
    return [vars(kind)[name] for kind in (Generator, RandomState) if name in vars(kind)]


def is_legacy(rng: Value) -> bool:
    return rng.python_type is RandomState


class Source(NamedTuple):
    """`state` is a `pymr_generator *`."""

    state: Node
    is_legacy: bool

    def fraction(self, b: Builder) -> Node:
        """At least 0, and less than 1."""
        if self.is_legacy:
            return rngs.twister_double(b, self.state)
        bits = b.emit("and", b.emit("shr", self.pcg_word(b), 11), 2**53 - 1)
        return b.emit("mul", b.emit("to_float", bits), 2.0**-53)

    def pcg_word(self, b: Builder) -> Node:
        """`pymr_pcg_word`, inline."""
        low, high, increment_low, increment_high = (
            rngs.load(b, self.state, f"{number}_{half}")
            for number in ("state", "increment")
            for half in ("low", "high")
        )
        product = b.emit("mul", _wide(b, low), _MULTIPLIER_LOW)
        total = b.emit("add", product, _wide(b, increment_low))
        carried = b.emit("recast", b.emit("wide_shr", total, 64), kind=Kind.INT)
        rest = b.emit("add", b.emit("mul", low, _MULTIPLIER_HIGH), increment_high)
        high = b.emit("add", b.emit("add", rest, carried), b.emit("mul", high, _MULTIPLIER_LOW))
        low = b.emit("recast", total, kind=Kind.INT)
        rngs.store(b, self.state, "state_low", low)
        rngs.store(b, self.state, "state_high", high)
        folded, turn = b.emit("xor", high, low), b.emit("unsigned_shr", high, 58)
        back = b.emit("and", b.emit("sub", 0, turn), 63)
        return b.emit("or", b.emit("unsigned_shr", folded, turn), b.emit("shl", folded, back))

    def run(self, b: Builder, name: str, *words: Operand) -> None:
        b.run(RuntimeFunction(name), self.state, *words)

    def draw(
        self, b: Builder, function: RuntimeFunction, *words: Operand, kind: Kind = Kind.INT
    ) -> Node:
        """The word of a `pymr_drawn`."""
        pair = b.run(function, self.state, *words)
        return b.emit("returned", pair, kind=kind, detail=0)


def _wide(b: Builder, word: Node) -> Node:
    return b.emit("recast", b.emit("recast", word, kind=Kind.UNSIGNED), kind=Kind.WIDE)


def source_of(path: Path, rng: Value) -> Source:
    kind = RandomState if is_legacy(rng) else Generator
    return Source(rngs.state_of(path, rng, kind), is_legacy(rng))


def shape_of(path: Path, size: Value) -> Extents:
    """Of a `size=` argument. It is empty for None."""
    return () if size == NONE else extents_in(path, size)


def _room(path: Path, extents: Any, dtype: DType) -> Array:
    return (on_the_stack if is_tiny(extents) else new_array)(path, extents, dtype)


def packed(
    path: Path, vector: ArrayValue, dtype: DType, element: Callable[[Builder, Indices], Node]
) -> Array:
    """Its elements in a row, for C to read. `element` converts one to that dtype."""
    if vector.ndim != 1:
        raise UnsupportedError("gives a generator an array where it needs a vector")
    if isinstance(vector, Array) and vector.is_packed and vector.dtype == dtype:
        return vector
    return fill(path, _room(path, vector.extents, dtype), element)


def scratch(
    path: Path, extents: Extents, dtype: DType, write: Callable[[Node, Node], None]
) -> Array:
    """For the rule in progress to read, once `write(address, count)` has called C."""
    made = _room(path, extents or (1,), dtype)
    write(made.address(path), made.count(path))
    spend(path, made.count(path))
    return made


def filled(
    path: Path, extents: Extents, dtype: DType, write: Callable[[Node, Node], None]
) -> ArrayValue:
    """The same, as a result."""
    made = scratch(path, extents, dtype, write)
    return tabulate(path, extents, dtype, made.element) if extents and is_tiny(extents) else made
