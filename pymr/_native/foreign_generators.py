"""Reaches the state of Python's and NumPy's generators where it lies, for speed.

Neither library promises its layout, so each offset is found by setting the state of a probe.
"""

import functools
import operator
import random
import struct
from typing import Any, NamedTuple

import numpy as np

from pymr._native._core import ffi, lib

_KEY_BYTES = 4 * lib.PYMR_TWISTER_WORDS
_INTS, _HALVES, _WORDS = map(ffi.typeof, ("int *", "uint32_t *", "uint64_t *"))
_CACHED_NORMAL = struct.Struct("id")
_INT_BYTES = ffi.sizeof("int")
_MARK = 0x5EED5EED


def _find(probe: object, expected: bytes) -> int:
    """Their offset within the object, or -1."""
    memory = ffi.buffer(ffi.cast("char *", id(probe)), type(probe).__basicsize__)
    return bytes(memory).find(expected)


@functools.cache
def _python_offset() -> int:
    """Within a Random, of its position, which its key follows. -1 if it is not so."""
    *key, position = (probe := random.Random(0)).getstate()[1]
    expected = np.array([position, *key], np.uint32).tobytes()
    return _find(probe, expected)


def is_plain_random(generator: Any) -> bool:
    """Whether it is a `random.Random` whose state is all that the next two functions copy."""
    if type(generator) is not random.Random or _python_offset() < 0:
        return False
    cached = getattr(generator, "gauss_next", 0)
    return len(vars(generator)) == 1 and (cached is None or type(cached) is float)


def read_random(generator: Any, state: Any) -> None:
    """Into a zeroed `pymr_generator`."""
    words, head = ffi.cast(_INTS, id(generator) + _python_offset()), state.head
    ffi.memmove(state.key, words + 1, _KEY_BYTES)
    head.position = words[0]
    if type(cached := generator.gauss_next) is float:
        head.has_gauss, head.gauss = True, cached


def write_random(generator: Any, state: Any) -> None:
    words, head = ffi.cast(_INTS, id(generator) + _python_offset()), state.head
    ffi.memmove(words + 1, state.key, _KEY_BYTES)
    words[0] = head.position
    generator.gauss_next = head.gauss if head.has_gauss else None


class _Place(NamedTuple):
    """The addresses of a `pymr_foreign_generator`, and the name of its function."""

    reseed: str
    words: int
    position: int
    cache: int


@functools.cache
def _legacy_offsets() -> tuple[int, int]:
    """Of the key within an MT19937, and of the cached normal's flag within a RandomState."""
    probe: Any = np.random.RandomState(0)
    name, key, position, _, _ = probe.get_state()
    probe.set_state((name, key, position, _MARK, 0.125))
    words = key.tobytes() + struct.pack("i", position)
    return _find(probe._bit_generator, words), _find(probe, _CACHED_NORMAL.pack(_MARK, 0.125))


@functools.cache
def _pcg_offsets() -> tuple[int, int]:
    """Within a PCG64: of its state and increment, and of its spare half word."""
    probe: Any = np.random.PCG64(0)
    probe.state = state = probe.state | {"has_uint32": 1, "uinteger": _MARK}
    words = b"".join(state["state"][name].to_bytes(16, "little") for name in ("state", "inc"))
    return _find(probe, words), _find(probe, struct.pack("iI", 1, _MARK))


def is_plain_pcg(generator: Any) -> bool:
    kinds = type(generator), type(getattr(generator, "_bit_generator", None))
    return kinds == (np.random.Generator, np.random.PCG64) and -1 not in _pcg_offsets()


def _pcg_fields(generator: Any) -> tuple[Any, Any]:
    start, (words, half) = id(generator._bit_generator), _pcg_offsets()
    return ffi.cast(_WORDS, start + words), ffi.cast(_HALVES, start + half)


def read_pcg(generator: Any, state: Any) -> None:
    (words, half), head = _pcg_fields(generator), state.head
    head.state_low, head.state_high, head.increment_low, head.increment_high = ffi.unpack(words, 4)
    head.has_uint32, head.uinteger = half[0] != 0, half[1]


def write_pcg(generator: Any, state: Any) -> None:
    """No draw changes the increment."""
    (words, half), head = _pcg_fields(generator), state.head
    words[0], words[1] = head.state_low, head.state_high
    half[0], half[1] = head.has_uint32, head.uinteger


def is_plain_legacy(generator: Any) -> bool:
    kinds = type(generator), type(getattr(generator, "_bit_generator", None))
    return kinds == (np.random.RandomState, np.random.MT19937) and -1 not in _legacy_offsets()


def _legacy_fields(generator: Any) -> tuple[Any, Any]:
    key, cache = _legacy_offsets()
    words = ffi.cast(_INTS, id(generator._bit_generator) + key)
    return words, ffi.buffer(ffi.cast(_INTS, id(generator) + cache), _CACHED_NORMAL.size)


def read_legacy(generator: Any, state: Any) -> None:
    (words, cache), head = _legacy_fields(generator), state.head
    ffi.memmove(state.key, words, _KEY_BYTES)
    has_gauss, head.gauss = _CACHED_NORMAL.unpack(cache)
    head.position, head.has_gauss = words[lib.PYMR_TWISTER_WORDS], has_gauss != 0


def write_legacy(generator: Any, state: Any) -> None:
    (words, cache), head = _legacy_fields(generator), state.head
    ffi.memmove(words, state.key, _KEY_BYTES)
    words[lib.PYMR_TWISTER_WORDS] = head.position
    _CACHED_NORMAL.pack_into(cache, 0, head.has_gauss, head.gauss)


def _place_of(generator: Any, bits: Any) -> _Place | None:
    if is_plain_random(generator):
        position = id(generator) + _python_offset()
        return _Place("pymr_twister_reseed", position + _INT_BYTES, position, 0)
    if is_plain_legacy(generator):
        key, cache = map(operator.add, (id(bits), id(generator)), _legacy_offsets())
        return _Place("pymr_twister_reseed_legacy", key, key + _KEY_BYTES, cache)
    if is_plain_pcg(generator):
        words, cache = (id(bits) + offset for offset in _pcg_offsets())
        return _Place("pymr_pcg_reseed", words, 0, cache)
    return None


class ForeignGenerators:
    """For as many of `generators` as it can seed. Their streams are numbered in that order."""

    def __init__(self, generators: list[Any], seed: int) -> None:
        bits = [getattr(each, "_bit_generator", each) for each in generators]
        places = dict(enumerate(map(_place_of, generators, bits)))
        # Where two have one bit generator, the order in which they are seeded matters.
        are_apart = len(set(map(id, bits))) == len(bits)
        found = {number: place for number, place in places.items() if place and are_apart}
        self.others = [number for number in places if number not in found]
        self._in_python: list[Any] = [
            each for n in found if type(each := generators[n]) is random.Random
        ]
        self._digits = ffi.new("char[]", b"%d" % seed)
        self._memory = bits, generators
        self._rows = ffi.new("pymr_foreign_generator[]", len(found))
        for row, (number, place) in zip(self._rows, found.items(), strict=True):
            row.reseed = ffi.addressof(lib, place.reseed)
            row.stream.seed, row.stream.number = self._digits, number
            row.words, row.position, row.cache = (ffi.cast(_INTS, each) for each in place[1:])

    def reseed(self, position: int) -> None:
        lib.pymr_reseed_foreign(self._rows, len(self._rows), position)
        for generator in self._in_python:
            generator.gauss_next = None
