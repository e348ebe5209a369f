"""The digest of each item, and whether items can affect each other."""

import gc
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from pymr._checkpoints.bytecode import code_contents
from pymr._checkpoints.contents import UNREADABLE, contents_of
from pymr._checkpoints.digests import ATOMS, Contents, Digester, flat_digest
from pymr._checkpoints.file import DIGEST_SIZE
from pymr._checkpoints.fingerprint import function_parts, is_own, name_of
from pymr._columns.access import Column
from pymr._guard import origins
from pymr._native._lists import types_of

# A number is its own digest, but for these, so that a column of them needs no hashing.
_MASKS = {int: 0x9E3779B97F4A7C15, float: 0x6A09E667F3BCC908}
_WORD = 2**64 - 1
_MIXER = 0xD1342543DE82EF95


class UnreadableItem(Exception):
    """Its message is the name of a type that cannot be compared."""


class ItemDigests:
    """The user's classes stand as their names, and `on_class` hears of them."""

    def __init__(self, on_class: Callable[[type], None]) -> None:
        self._on_class = on_class

    def of_row(self, row: Sequence[Any]) -> bytes:
        """For one item, given the function's arguments."""
        digest, word = Digester(self._contents), 0
        for value in row:
            word = _mixed(word) ^ _word(value, digest)
        return word.to_bytes(DIGEST_SIZE, "little")

    def of_columns(self, columns: Sequence[Column]) -> bytes:
        """The same for each row of these."""
        if len(columns[0]) == 1:
            return self.of_row([column[0] for column in _as_read(columns)])
        digest, words = Digester(self._contents), np.zeros(len(columns[0]), "<u8")
        for column in columns:
            words = _mixed(words) ^ _words(column, digest)
        return words.astype("<u8", copy=False).tobytes()

    def _contents(self, value: Any) -> Contents:
        if type(value) is CodeType:
            return code_contents(value)
        if not is_own(value):
            contents = contents_of(value)
            # Reading an iterator would use it up.
            if contents.label == UNREADABLE or _is_stream(value, contents):
                raise UnreadableItem(type(value).__name__)
            return contents
        if type(value) is FunctionType:
            return Contents("function", [part for *_, part in function_parts(value, "")])
        if isinstance(value, type):
            self._on_class(value)
        return Contents(name_of(value))


def _is_stream(value: object, contents: Contents) -> bool:
    return isinstance(value, Iterator) and contents.label not in ("file", "instance")


def _as_read(columns: Sequence[Column]) -> list[Any]:
    return [c.tolist() if isinstance(c, np.ndarray) and c.ndim == 1 else c for c in columns]


def _mixed(word: Any) -> Any:
    """For an int or an array of them. It keeps 0."""
    word = word * _MIXER & _WORD
    return word ^ word >> 32


def _word(value: Any, digest: Digester) -> int:
    kind = type(value)
    if kind is int and -(2**63) <= value < 2**63:
        return int(value & _WORD ^ _MASKS[int])
    if kind is float:
        return int.from_bytes(struct.pack("<d", value), "little") ^ _MASKS[float]
    return int.from_bytes((flat_digest(value) or digest(value))[:DIGEST_SIZE], "little")


def _words(column: Column, digest: Digester) -> Any:
    if isinstance(column, np.ndarray) and column.ndim == 1 and column.dtype in (np.int64, float):
        return column.view(np.uint64) ^ np.uint64(_MASKS[type(column[0].item())])
    values = list(_as_read([column])[0])
    kinds = types_of(values)
    if kinds == {float} or (kinds == {int} and -(2**63) <= min(values) <= max(values) < 2**63):
        return _words(np.array(values, kinds.pop()), digest)
    return np.array([_word(value, digest) for value in values], np.uint64)


def may_change(column: Column) -> bool:
    """Whether a function could alter its items. Other columns make them afresh."""
    if isinstance(column, list | tuple):
        return not ATOMS.issuperset(map(type, column))
    return isinstance(column, np.ndarray) and column.ndim > 1


def share_a_part(rows: Iterable[Sequence[Any]]) -> bool:
    """Whether two of these hold the same changeable object."""
    # By id: the first row that holds it, and the object.
    owners: dict[int, tuple[int, object]] = {}
    for number, row in enumerate(rows):
        level, seen = list(row), set()
        while level:
            value = level.pop()
            kind: Any = type(value)
            is_fixed = kind in ATOMS or issubclass(kind, type | ModuleType | FunctionType | Enum)
            if is_fixed or id(value) in seen:
                continue
            seen.add(id(value))
            is_changeable = kind.__hash__ is None or (
                origins.is_own_class(kind) and kind.__hash__ is object.__hash__
            )
            if is_changeable and owners.setdefault(id(value), (number, value))[0] != number:
                return True
            if issubclass(kind, tuple | list | dict | set) or origins.is_own_class(kind):
                level += gc.get_referents(value)
    return False
