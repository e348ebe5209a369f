"""A hash of a key's value that is the same in every process, and agrees with the core's."""

import dataclasses
import enum
import math
import numbers
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.values import Time, canonical
from pymr._native._lists import types_of
from pymr._native.index import hash_float, hash_integer, hash_strings

_WORD = 2**64 - 1


def stable_hash(value: Any) -> int:
    """Equal keys hash alike, such as 1, 1.0 and True. Missing keys hash as 0.

    A class with an equality of its own gives its own `hash`, and is as stable as that is.
    """
    value = canonical(value)
    if value is None:
        return 0
    if isinstance(value, str | bytes):
        return hash_strings([_utf8(value) if isinstance(value, str) else value])[0]
    if isinstance(value, numbers.Number):
        return _hash_number(value)
    if isinstance(value, Time):
        return _hash_word(value.microseconds)
    try:
        own_hash = hash(value)
    except TypeError as error:
        raise TypeError(f"the keys cannot be hashed ({error}): pass key=, or another by=") from None
    if isinstance(value, tuple):
        return _hash_sequence(value)
    if isinstance(value, frozenset):
        return _hash_word(sum(map(stable_hash, value)))
    if isinstance(value, enum.Enum):
        return stable_hash(value.name)
    if isinstance(value, PurePath):
        return stable_hash(str(value).lower())
    if dataclasses.is_dataclass(value):
        fields = [getattr(value, f.name) for f in dataclasses.fields(value) if f.compare]
        if _has_hash(tuple(fields), own_hash):
            return _hash_sequence(fields)
    return _hash_word(own_hash)


def stable_hashes(values: list[Any]) -> list[int]:
    if types_of(values) == {str}:
        return hash_strings(list(map(_utf8, values)))
    return list(map(stable_hash, values))


def shares_of(keys: list[Any], count: int) -> NDArray[Any]:
    """A number below `count` for each key, on which every process agrees."""
    if types_of(keys) != {str}:
        keys = [key if _is_plain(key) else None for key in keys]
    return np.array(stable_hashes(keys), np.uint64) % np.uint64(count)


def _is_plain(key: Any) -> bool:
    """Any other object's hash may depend on its address, or on a string's."""
    if isinstance(key, tuple):
        return all(map(_is_plain, key))
    if isinstance(key, np.timedelta64):  # NumPy counts it as a number
        return False
    return key is None or isinstance(key, str | bytes | numbers.Number | np.bool_)


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _has_hash(fields: tuple[Any, ...], own_hash: int) -> bool:
    """Whether a dataclass hashes by its fields, as the generated method does."""
    try:
        return hash(fields) == own_hash
    except TypeError:
        return False


def _hash_word(bits: int) -> int:
    return int(hash_integer(bits & _WORD))


def _hash_number(number: Any) -> int:
    if isinstance(number, complex) and not number.imag:
        number = number.real
    if not isinstance(number, complex):
        if -(2**63) <= number <= _WORD and number == (whole := math.floor(number)):
            return _hash_word(whole)
        try:
            if float(number) == number:
                return int(hash_float(float(number)))
        except OverflowError:
            pass
    return _hash_word(hash(number))  # Python does not randomise the hashes of numbers


def _hash_sequence(items: Iterable[Any]) -> int:
    total = 1
    for item in items:
        total = _hash_word(total * 31 + stable_hash(item))
    return total
