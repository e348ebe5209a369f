"""Joins the parts of a call's results into a list, or into an array that holds them exactly."""

import itertools
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._base.limits import EXACT_IN_FLOAT
from pymr._native._lists import types_of

_PYTHON_NUMBERS = (bool, int, float, complex)


class Unboxed(Protocol):
    """Results that are not Python objects yet."""

    def __len__(self) -> int: ...

    def tolist(self) -> list[Any]: ...

    def uniform(self) -> NDArray[Any] | None: ...


class ArrayPart:
    """Results in an array, which stand for Python numbers unless `holds_numpy_scalars`."""

    def __init__(self, array: NDArray[Any], holds_numpy_scalars: bool = False) -> None:
        self._array = array
        self.holds_numpy_scalars = holds_numpy_scalars

    def __len__(self) -> int:
        return len(self._array)

    def tolist(self) -> list[Any]:
        return list(self._array) if self.holds_numpy_scalars else self._array.tolist()

    def uniform(self) -> NDArray[Any]:
        return self._array


Part: TypeAlias = "list[Any] | Unboxed"


def as_list(part: Part) -> list[Any]:
    return part if isinstance(part, list) else part.tolist()


def portable(part: Any) -> Any:
    """In a form that can be pickled."""
    if isinstance(part, ArrayPart) or not hasattr(part, "uniform"):
        return part
    array = part.uniform()
    if array is None or array.ndim > 1:
        return part.tolist()
    return ArrayPart(array, part.holds_numpy_scalars)


def joined(parts: list[Part]) -> list[Any]:
    """Merge `parts` into the longest of them, which is left as the only part."""
    if len(parts) != 1:
        lists = [as_list(part) for part in parts] or [[]]
        longest = max(range(len(lists)), key=lambda index: len(lists[index]))
        merged = lists[longest]
        merged[:0] = itertools.chain.from_iterable(lists[:longest])
        for later in lists[longest + 1 :]:
            merged += later
        parts[:] = [merged]
    parts[0] = results = as_list(parts[0])
    return results


def truth_mask(part: Part) -> NDArray[np.bool_]:
    array = None if isinstance(part, list) else part.uniform()
    if array is None or array.ndim > 1:
        array = np.fromiter(as_list(part), object, len(part))
    return array.astype(bool, copy=False)


def pack_parts(parts: list[Part]) -> NDArray[Any]:
    """`pack(joined(parts))`, without boxing results that are in arrays already."""
    array = None if all(isinstance(part, list) for part in parts) else uniform_parts(parts)
    return pack(joined(parts)) if array is None else array


def uniform_parts(parts: list[Part]) -> NDArray[Any] | None:
    """The results as a numeric array, if they have a single type."""
    arrays = []
    for part in filter(len, parts):
        if (array := uniform(part) if isinstance(part, list) else part.uniform()) is None:
            return None
        arrays.append(array)
    if len({(array.dtype, array.shape[1:]) for array in arrays}) != 1:
        return None
    return arrays[0] if len(arrays) == 1 else _concatenated(arrays)


def _concatenated(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    whole = arrays[0].base
    if isinstance(whole, np.ndarray) and all(array.base is whole for array in arrays):
        # They were written side by side into one array.
        return whole
    return np.concatenate(arrays)


def uniform(results: list[Any]) -> NDArray[Any] | None:
    """The results as a numeric array, if they have a single type."""
    types = types_of(results)
    return _numeric(results, types) if len(types) == 1 else None


def pack(results: list[Any]) -> NDArray[Any]:
    """A numeric array if one holds every result exactly, and otherwise an array of objects."""
    array = _numeric(results, types_of(results))
    return np.fromiter(results, object, len(results)) if array is None else array


def _numeric(results: list[Any], types: set[type]) -> NDArray[Any] | None:
    if not results:
        return None
    if types.issubset(_PYTHON_NUMBERS):
        return _from_python_numbers(results, types)
    if all(kind in _PYTHON_NUMBERS or _is_numpy_number(kind) for kind in types):
        if len(types) == 1:
            return np.fromiter(results, types.pop(), len(results))
        if types & {np.longdouble, np.clongdouble}:
            return None
        plain = [r.item() if isinstance(r, np.generic) else r for r in results]
        return _from_python_numbers(plain, types_of(plain))
    if types == {tuple}:
        return _from_tuples(results)
    if types == {np.ndarray} and len({(r.shape, r.dtype) for r in results}) == 1:
        return np.array(results) if results[0].dtype.kind in "biufc" else None
    if types.issubset({tuple, np.ndarray}) and all(np.iterable(r) for r in results):
        return _from_tuples([tuple(result) for result in results])
    return None


def _is_numpy_number(kind: type) -> bool:
    return issubclass(kind, np.generic) and np.dtype(kind).kind in "biufc"


def _from_python_numbers(numbers: list[Any], types: set[type]) -> NDArray[Any] | None:
    widest = max(types, key=_PYTHON_NUMBERS.index) if len(types) > 1 else type(numbers[0])
    try:
        array: NDArray[Any] = np.fromiter(numbers, widest, len(numbers))
    except OverflowError:
        return None
    if int in types and widest is not int:
        large = np.flatnonzero(np.abs(array.real) >= EXACT_IN_FLOAT).tolist()
        if any(type(numbers[i]) is int and float(numbers[i]) != numbers[i] for i in large):
            return None
    return array


def _from_tuples(rows: list[tuple[Any, ...]]) -> NDArray[Any] | None:
    if len(set(map(len, rows))) > 1:
        return None
    cells = list(itertools.chain.from_iterable(rows))
    flat = _numeric(cells, types_of(cells))
    return None if flat is None else flat.reshape(len(rows), len(rows[0]), *flat.shape[1:])
