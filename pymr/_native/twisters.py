"""Python's and NumPy's twisters where they lie, which is far quicker than through their methods.

Neither library promises its layout, so each address is first checked against the public state.
"""

import functools
import random
import struct
from typing import Any

import numpy as np

from pymr._native._core import ffi, lib

_KEY_BYTES = 4 * lib.PYMR_TWISTER_WORDS
_INTS = ffi.typeof("int *")
_INT_BYTES = ffi.sizeof("int")
# An int that says whether a normal is cached, and then that normal.
_GAUSS = struct.Struct("id")


def _bytes_at(address: int, size: int) -> bytes:
    return bytes(ffi.buffer(ffi.cast("char *", address), size))


@functools.cache
def _python_offset() -> int:
    """Within a Random, of its position, which its key follows. -1 if it is not so."""
    *key, position = (probe := random.Random(0)).getstate()[1]
    expected = np.array([position, *key], np.uint32).tobytes()
    return _bytes_at(id(probe), random.Random.__basicsize__).find(expected)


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


def _in_python(generator: random.Random) -> dict[str, Any]:
    first = id(generator) + _python_offset()
    return {"reseed": "pymr_twister_reseed", "position": first, "key": first + _INT_BYTES}


@functools.cache
def _gauss_offset() -> int:
    """Within a RandomState, or -1."""
    probe, marks = np.random.RandomState(0), (0x5EED, 0.123456789)
    state: Any = (*probe.get_state()[:3], *marks)  # type: ignore[index]
    probe.set_state(state)
    return _bytes_at(id(probe), type(probe).__basicsize__).find(_GAUSS.pack(*marks))


def _in_numpy(generator: Any) -> dict[str, Any] | None:
    bits = generator._bit_generator
    if type(bits) is not np.random.MT19937 or _gauss_offset() < 0:
        return None
    state = bits.state["state"]
    expected = state["key"].tobytes() + struct.pack("i", state["pos"])
    if (offset := _bytes_at(id(bits), type(bits).__basicsize__).find(expected)) < 0:
        return None
    return {
        "reseed": "pymr_twister_reseed_legacy",
        "key": id(bits) + offset,
        "position": id(bits) + offset + _KEY_BYTES,
        "has_gauss": id(generator) + _gauss_offset(),
    }


def _place_of(generator: Any) -> dict[str, Any] | None:
    if is_plain_random(generator):
        return _in_python(generator)
    return _in_numpy(generator) if type(generator) is np.random.RandomState else None


class ForeignTwisters:
    """For as many of `generators` as it can seed. Their streams are numbered in that order."""

    def __init__(self, generators: list[Any], seed: int) -> None:
        places = {number: _place_of(each) for number, each in enumerate(generators)}
        bits = [getattr(each, "_bit_generator", each) for each in generators]
        # Where two have one bit generator, the order in which they are seeded matters.
        are_apart = len(set(map(id, bits))) == len(bits)
        found = {number: place for number, place in places.items() if place and are_apart}
        self.others = [number for number in places if number not in found]
        self._in_python: list[Any] = [
            each for n in found if type(each := generators[n]) is random.Random
        ]
        self._digits = ffi.new("char[]", b"%d" % seed)
        self._memory = bits, generators
        self._rows = ffi.new("pymr_foreign_twister[]", len(found))
        for row, (number, place) in zip(self._rows, found.items(), strict=True):
            row.reseed = ffi.addressof(lib, place["reseed"])
            row.stream.seed, row.stream.number = self._digits, number
            row.key = ffi.cast("uint32_t *", place["key"])
            row.position = ffi.cast(_INTS, place["position"])
            row.has_gauss = ffi.cast(_INTS, place.get("has_gauss", 0))

    def reseed(self, position: int) -> None:
        lib.pymr_reseed_foreign(self._rows, len(self._rows), position)
        for generator in self._in_python:
            generator.gauss_next = None
