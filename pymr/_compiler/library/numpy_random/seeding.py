"""Making and seeding NumPy's generators, and their SeedSequences.

A SeedSequence or a PCG64 that an item makes is held as a generator is. One of Python's
SeedSequences is copied as an instance is, and only its pool is read.
"""

import functools
from typing import Any

import numpy as np
from numpy.random import _generator, mtrand
from numpy.random._generator import Generator
from numpy.random._pcg64 import PCG64
from numpy.random.bit_generator import SeedSequence
from numpy.random.mtrand import RandomState

from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.looping import Indices
from pymr._compiler.arrays.naming import dtype_of
from pymr._compiler.arrays.values import Array, ArrayValue, array_of, extent_of
from pymr._compiler.ir.nodes import Builder, Kind, Node, RuntimeFunction, constant
from pymr._compiler.library.numpy_random import trials
from pymr._compiler.library.numpy_random.sources import filled, packed
from pymr._compiler.symbolic.heap import Heap, stand_in
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import copies, primitive, replaces, rule
from pymr._compiler.symbolic.values import (
    NONE,
    Known,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    is_kind,
)
from pymr._compiler.types import instances, rngs
from pymr._compiler.types.classes import Traits
from pymr._compiler.types.operators import as_index, as_int
from pymr._compiler.types.protocols import require
from pymr._compiler.types.rngs import MadeRng
from pymr._native import distributions, objects

_ADD, _ADD_ENTROPY, _END_ENTROPY, _SPAWN, _GENERATE = (
    RuntimeFunction(f"pymr_seeds_{name}")
    for name in ("add", "add_entropy", "end_entropy", "spawn", "generate")
)
_SEED_PCG = RuntimeFunction("pymr_pcg_seed")
_SEED_WITH_A_WORD = RuntimeFunction("pymr_twister_seed_word")
_SEED_WITH_AN_ARRAY = RuntimeFunction("pymr_twister_seed_array")
_POOL = objects.offset("pymr_generator", "head") + objects.offset("pymr_generator_head", "seeds")
_POOL_WORDS = 4
_UINT32 = np.dtype(np.uint32)


@functools.cache
def _seeds_as_numpy() -> bool:
    def seed(state: Any) -> None:
        distributions.run(_ADD.name, state, trials.SEED)
        distributions.run(_END_ENTROPY.name, state, True)
        distributions.run(_SEED_PCG.name, state, objects.address(state) + _POOL)

    is_the_default = type(_generator.default_rng(trials.SEED).bit_generator) is PCG64
    return is_the_default and trials.agree(False, seed, lambda rng: None)


# ---- SeedSequence ----


@copies(SeedSequence)
def _copies(heap: Heap, kind: type, examples: list[Any], is_captured: bool) -> list[Value]:
    if kind is not SeedSequence:
        return []
    traits = Traits(compared=None, is_hashable=True, fields=())
    holder = heap.notes.setdefault(SeedSequence, instances.ClassHolder(heap, kind, traits))
    holder.expect(examples)
    return [instances.Instance(stand_in(holder=holder), kind)]


@primitive
def _blank(path: Path, kind: Known, /) -> Value:
    trials.insist(_seeds_as_numpy(), kind.target.__name__)
    return MadeRng(rngs.new(path, Generator).word, kind.target)


@primitive
def _add_number(path: Path, made: MadeRng, number: Value, /) -> Value:
    if type(fixed := constant_number(number)) is int and fixed >= 2**64:
        for shift in range(0, fixed.bit_length(), 32):
            path.run(_ADD, made.word, fixed >> shift & 2**32 - 1)
    elif isinstance(number, Number) and is_kind(number, Kind.UNSIGNED):
        path.run(_ADD, made.word, number.node)
    else:
        path.guard(path.emit(">=", word := as_index(path, number), 0))
        path.run(_ADD, made.word, word)
    return NONE


@primitive
def _add_entropy(path: Path, made: MadeRng, /) -> Value:
    return Number(path.run(_ADD_ENTROPY, made.word))


@primitive
def _end_entropy(path: Path, made: MadeRng, entropy: Value, /) -> Value:
    """NumPy reads the entropy again for each child, by when it might have been changed."""
    may_change = entropy.python_type in (list, np.ndarray) and not isinstance(entropy, Tuple)
    return Number(path.run(_END_ENTROPY, made.word, int(not may_change)))


@primitive
def _spawn_into(path: Path, parent: Value, child: MadeRng, /) -> Value:
    if not isinstance(parent, MadeRng):
        raise UnsupportedError(f"spawns from a {parent.describe()} that it did not make")
    return Number(path.run(_SPAWN, parent.word, child.word))


def _with_entropy(made: Any, entropy: Any) -> Any:
    if entropy is None:
        _add_entropy(made)
    elif isinstance(entropy, (list, tuple, range, np.ndarray)):
        for number in entropy:
            _add_number(made, number)
    else:
        _add_number(made, entropy)
    _end_entropy(made, entropy)
    return made


@replaces(SeedSequence)
def _seed_sequence(entropy: Any = None, *, spawn_key: Any = ()) -> Any:
    made = _with_entropy(_blank(SeedSequence), entropy)
    for number in spawn_key:
        _add_number(made, number)
    return made


@primitive
def _with_pool(path: Path, seeds: Value, /) -> Value | None:
    """What `_address_of_pool` takes."""
    if isinstance(seeds, MadeRng):
        return seeds
    path.delegate(instances.stored, seeds.resolved(path), Known("pool"))
    return None


def _address_of_pool(path: Path, holder: Value) -> Node:
    if isinstance(holder, MadeRng):
        path.keep_alive(holder.word)
        return path.emit("add", holder.word, _POOL)
    pool = array_of(path, holder)
    path.guard(path.emit("==", pool.sizes[0], _POOL_WORDS))
    return _words(path, pool).address(path)


@replaces(SeedSequence.generate_state)
def _generate_state(seeds: Any, /, n_words: Any, dtype: Any = np.uint32) -> Any:
    return _generated(_with_pool(seeds), n_words, dtype)


@primitive
def _generated(path: Path, holder: Value, count: Value, dtype: Value, /) -> Value:
    wanted = dtype_of(path, dtype)
    if wanted is None or wanted not in (_UINT32, np.uint64):
        raise UnsupportedError("asks a SeedSequence for words of another size")

    def generate(out: Node, count: Node) -> None:
        halves = path.emit("mul", count, wanted.itemsize // _UINT32.itemsize)
        path.run(_GENERATE, _address_of_pool(path, holder), out, halves)

    return filled(path, (extent_of(as_index(path, count)),), wanted, generate)


@replaces(SeedSequence.spawn, PCG64.spawn, Generator.spawn)
def _spawn(parent: Any, /, n_children: Any) -> Any:
    require(0 <= n_children < 2**31)
    children = []
    for _ in range(n_children):
        children.append(child := _blank(type(parent)))
        _spawn_into(parent, child)
        if type(parent) is not SeedSequence:
            _start(child, child)
    return children


# ---- PCG64 and Generator ----


@primitive
def _start(path: Path, made: MadeRng, holder: Value, /) -> Value:
    path.run(_SEED_PCG, made.word, _address_of_pool(path, holder))
    return made


def _seeded(made: Any, seed: Any) -> Any:
    """It would share the count of children with a SeedSequence, and so then keeps no seeds."""
    is_given = type(seed) is SeedSequence
    return _start(made, _with_pool(seed) if is_given else _with_entropy(made, seed))


@replaces(PCG64)
def _pcg64(seed: Any = None) -> Any:
    return _seeded(_blank(PCG64), seed)


@rule(Generator)
def _wrap(path: Path, /, bit_generator: Value) -> Value:
    """It has the address of its bit generator, so a second could not be told from it."""
    if not isinstance(bit_generator, MadeRng) or bit_generator.kind is not PCG64:
        raise UnsupportedError(f"makes a Generator of a {bit_generator.describe()}")
    path.guard(path.emit("==", rngs.load(path, bit_generator.word, "is_wrapped"), 0))
    rngs.store(path, bit_generator.word, "is_wrapped", 1)
    return MadeRng(bit_generator.word, Generator)


@replaces(_generator.default_rng)
def _default_rng(seed: Any = None) -> Any:
    if type(seed) is Generator:
        return seed
    return Generator(seed) if type(seed) is PCG64 else _seeded(_blank(Generator), seed)


# ---- RandomState ----


def _words(path: Path, seeds: ArrayValue) -> Array:
    """As 32-bit words in a row, for C to read."""

    def word(b: Builder, indices: Indices) -> Node:
        number = as_int(b, seeds.scalar(b, indices))
        b.guard(b.is_below(number, constant(2**32)))
        return number

    return packed(path, seeds, _UINT32, word)


@primitive
def _seed_twister(path: Path, rng: Value, seed: Value, /) -> Value:
    state = rngs.state_of(path, rng, RandomState, will_seed=True)
    if isinstance(seed, Number):
        path.guard(path.is_below(word := as_index(path, seed), constant(2**32)))
        path.run(_SEED_WITH_A_WORD, state, word)
        return rng
    seeds = from_any(path, seed)
    if not np.can_cast(seeds.dtype, np.int64):
        raise UnsupportedError(f"seeds a RandomState with {seeds.dtype}")
    # An array of one number seeds as that number does, but a list does not.
    path.guard(path.emit(">", seeds.sizes[0], int(seed.python_type is np.ndarray)))
    path.run(_SEED_WITH_AN_ARRAY, state, _words(path, seeds).address(path), seeds.sizes[0])
    return rng


@replaces(RandomState.seed)
def _seed(rng: Any, /, seed: Any = None) -> None:
    _seed_twister(rng, SeedSequence().generate_state(_POOL_WORDS) if seed is None else seed)


@replaces(mtrand.seed)
def _seed_the_shared(seed: Any = None) -> None:
    _seed(mtrand._rand, seed)


@primitive
def _blank_twister(path: Path, /) -> Value:
    return rngs.new(path, RandomState)


@replaces(RandomState)
def _random_state(seed: Any = None) -> Any:
    made = _blank_twister()
    _seed(made, seed)
    return made
