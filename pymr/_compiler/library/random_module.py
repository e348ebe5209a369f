"""What `random.Random` has in C. The distributions are compiled from the interpreter's own code."""

import operator
import random
from typing import Any

from pymr._compiler.ir.nodes import Kind, Node, RuntimeFunction
from pymr._compiler.library.primitives import word
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Number,
    UnsupportedError,
    Value,
    constant_number,
    is_kind,
    number,
)
from pymr._compiler.types import rngs, texts
from pymr._compiler.types.iterators import NOTHING
from pymr._compiler.types.operators import as_index, as_int
from pymr._compiler.types.protocols import is_in_c, require
from pymr._native.foreign_generators import is_plain_random, read_random, write_random

_SEED_INT = RuntimeFunction("pymr_twister_seed_int")
_SEED_TEXT = RuntimeFunction("pymr_twister_seed_text")
_SEED_FRESHLY = RuntimeFunction("pymr_twister_seed_freshly")
_IN_C: Any = random.Random.__base__


rngs.register(
    rngs.RngKind(
        random.Random, True, is_plain_random, read_random, write_random, "pymr_twister_reseed"
    )
)


def _state(path: Path, rng: Value, will_seed: bool = False) -> Node:
    return rngs.state_of(path, rng, random.Random, will_seed)


# ---- Seeding ----


@rule(random.Random)
def _new(path: Path, /, *args: Value, **keywords: Value) -> None:
    made = rngs.new(path, random.Random)
    path.then(_first, made)
    path.call_method(made, "__init__", *args, **keywords)


def _first(made: Any, _: Any) -> Any:
    return made


@rule("random.Random.seed")
def _seed(path: Path, rng: Value, /, a: Value = NONE, version: Value = number(2)) -> Value:  # noqa: B008
    if a.python_type in texts.KINDS and constant_number(version) == 2:
        text = texts.of(path, a)
        path.run(_SEED_TEXT, _state(path, rng, will_seed=True), *text.nodes())
    elif a.python_type in (int, bool) and isinstance(a, Number):
        size = a.node if is_kind(a, Kind.UNSIGNED) else _magnitude(path, as_int(path, a))
        path.run(_SEED_INT, _state(path, rng, will_seed=True), size)
    elif a == NONE:
        path.run(_SEED_FRESHLY, _state(path, rng, will_seed=True))
    else:
        raise UnsupportedError(f"seeds a generator with a {a.describe()}")
    return NONE


def _magnitude(path: Path, n: Node) -> Node:
    """As an unsigned word."""
    return path.select(path.emit("<", n, 0), path.emit("add", path.emit("xor", n, -1), 1), n)


# ---- The spare normal ----


def _get_gauss_next(path: Path, rng: Value) -> Value:
    state = _state(path, rng)
    path.either(path.emit("==", rngs.load(path, state, "has_gauss"), 0), Path.give, NONE)
    return Number(rngs.load(path, state, "gauss", Kind.FLOAT))


def _set_gauss_next(path: Path, rng: Value, value: Value) -> Value:
    state = _state(path, rng)
    if isinstance(value, Number) and value.python_type is float:
        rngs.store(path, state, "gauss", value.node)
    elif value != NONE:
        raise UnsupportedError(f"assigns a {value.describe()} to `.gauss_next`")
    rngs.store(path, state, "has_gauss", int(value != NONE))
    return NONE


rngs.GETTERS[random.Random, "gauss_next"] = _get_gauss_next
rngs.SETTERS[random.Random, "gauss_next"] = _set_gauss_next


# ---- Draws ----


@rule(_IN_C.random)
def _random(path: Path, rng: Value, /) -> Value:
    return Number(rngs.twister_double(path, _state(path, rng)))


@rule(_IN_C.getrandbits)
def _getrandbits(path: Path, rng: Value, k: Value, /) -> Value | None:
    if constant_number(k) == 64:
        pair = rngs.twister_pair(path, _state(path, rng))
        return Number(path.emit("recast", pair, kind=Kind.UNSIGNED))
    path.delegate(_bits, rng, Number(as_index(path, k)))
    return None


@primitive
def _word(path: Path, rng: Value, /) -> Value:
    return Number(rngs.twister_word(path, _state(path, rng)))


def _bits(rng: Any, k: int) -> Any:
    if k < 0:
        raise ValueError
    if k <= 32:
        return _word(rng) >> (32 - k) if k else 0
    require(k < 64)
    return _word(rng) | _word(rng) >> (64 - k) << 32


@primitive
def _small_below(path: Path, rng: Value, n: Number, /) -> Value:
    """The top `n.bit_length()` bits of the first word in which they are less than `n`."""
    if not is_in_c(path.method(random.Random, "getrandbits")):
        raise UnsupportedError("has replaced `Random.getrandbits`")
    spare = path.emit("and", path.emit("sub", path.emit("ctlz", n.node), 32), 31)
    drawn = rngs.twister_word_below(path, _state(path, rng), path.emit("shl", n.node, spare))
    return Number(path.emit("shr", drawn, spare))


@replaces("random.Random._randbelow_with_getrandbits")
def _randbelow(rng: Any, n: int, /) -> Any:
    require(type(n) is int and n > 0)
    if n < 2**32:
        return _small_below(rng, word(n))
    while (drawn := _bits(rng, n.bit_length())) >= n:
        pass
    return drawn


@replaces("random.Random.randrange")
def _randrange(rng: Any, /, start: Any, stop: Any = None, step: Any = NOTHING) -> Any:
    """Python's own tests `step` by identity."""
    if stop is None:
        require(step is NOTHING)
        start, stop = 0, start
    first = operator.index(start)
    width = operator.index(stop) - first
    if step is NOTHING:
        if width <= 0:
            raise ValueError
        return first + rng._randbelow(width)
    stride = operator.index(step)
    if stride == 0 or (count := -(-width // stride)) <= 0:
        raise ValueError
    return first + stride * rng._randbelow(count)
