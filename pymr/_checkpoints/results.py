"""Results as pickles, which name nothing of pymr's, so that any later release can load them."""

import io
import pickle
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from pymr._checkpoints.digests import ATOMS
from pymr._columns.packing import ArrayPart, Part

_PROTOCOL = 5


class _NeedsNames(Exception):
    """Asking for a persistent id slows every object down, so it is done only where needed."""


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, names: dict[int, str]) -> None:
        super().__init__(file, _PROTOCOL)
        self.names = names
        self.kinds: set[type] = set()

    def reducer_override(self, value: Any) -> Any:
        if id(value) in self.names:
            raise _NeedsNames
        self.kinds.add(type(value))
        return NotImplemented


class _NamingPickler(_Pickler):
    def persistent_id(self, value: Any) -> str | None:
        return self.names.get(id(value))


class _Unpickler(pickle.Unpickler):
    objects: dict[str, Any]

    def persistent_load(self, name: str) -> Any:
        if name not in self.objects:
            raise pickle.UnpicklingError(f"it refers to `{name}`, which the function has lost")
        return self.objects[name]


class Pickles:
    """A sentinel or a local class that the function reaches is stored as its name."""

    def __init__(self) -> None:
        self._objects: dict[str, Any] = {}
        self._names: dict[int, str] = {}
        # Those whose instances are known to load.
        self._proven: set[type] = set()

    def learn(self, named: Iterable[tuple[str, Any]]) -> None:
        for name, value in named:
            if _has_no_copy(value) and self._objects.setdefault(name, value) is value:
                self._names.setdefault(id(value), name)

    def dumps(self, results: Part) -> bytes:
        """Raises unless they can be loaded too, as far as the first of each type shows."""
        if isinstance(results, ArrayPart):
            array = results.uniform()
            numbers = array.dtype.str, array.tobytes(), results.holds_numpy_scalars
            return pickle.dumps(numbers, _PROTOCOL)
        assert isinstance(results, list)
        if ATOMS.issuperset(map(type, results)):
            return pickle.dumps(results, _PROTOCOL)
        try:
            (pickler := _Pickler(file := io.BytesIO(), self._names)).dump(results)
        except _NeedsNames:
            (pickler := _NamingPickler(file := io.BytesIO(), self._names)).dump(results)
        # A copy that is dropped might release what the original owns.
        may_copy = not any(hasattr(kind, "__del__") for kind in pickler.kinds - self._proven)
        if may_copy and not pickler.kinds <= self._proven:
            self.loads(file.getvalue())
            self._proven |= pickler.kinds
        return file.getvalue()

    def loads(self, data: bytes) -> Part:
        """Of one pickle, or of several end to end."""
        file = io.BytesIO(data)
        parts: list[Any] = []
        while file.tell() < len(data):
            unpickler = _Unpickler(file)
            unpickler.objects = self._objects
            part = unpickler.load()
            if type(part) is tuple:
                dtype, numbers, are_numpys = part
                part = ArrayPart(np.frombuffer(numbers, dtype), are_numpys)
            parts.append(part)
        if len(parts) == 1:
            return parts[0]  # type: ignore[no-any-return]
        return [x for part in parts for x in (part if type(part) is list else part.tolist())]


def _has_no_copy(value: Any) -> bool:
    """Whether pickle would give another object in its place, or fail to find it."""
    kind: Any = type(value)
    if issubclass(kind, type | FunctionType):
        return "<" in value.__qualname__
    is_unique = kind.__eq__ is object.__eq__ and kind.__reduce_ex__ is object.__reduce_ex__
    return is_unique and kind not in ATOMS and kind is not ModuleType


def sliced(results: Part, start: int, stop: int) -> Part:
    """A copy."""
    if isinstance(results, ArrayPart):
        return ArrayPart(results.uniform()[start:stop].copy(), results.holds_numpy_scalars)
    assert isinstance(results, list)
    return results[start:stop]
