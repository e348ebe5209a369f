"""`searchsorted`. It looks where NumPy does, so it agrees even where the array is unsorted."""

import functools
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from pymr._compiler.arrays.casts import as_dtype, as_element
from pymr._compiler.arrays.converting import from_any
from pymr._compiler.arrays.creation import dtype_for
from pymr._compiler.arrays.naming import numpy_rule
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Number, UnsupportedError, Value, number


class _Method(NamedTuple):
    """Each takes the array, the key or keys, and whether the side is the right."""

    for_one: Callable[[Any, Any, bool], Any]
    for_many: Callable[[Any, Any, bool], Any]


def _precedes(x: Any, key: Any, is_right: bool) -> Any:
    """A NaN is the greatest."""
    if key != key:
        return (x == x) | is_right
    return x <= key if is_right else x < key


# ---- Later versions of NumPy halve a length, which is the same for every key ----


def _step(a: Any, key: Any, is_right: bool, low: int, half: int) -> int:
    """With no branch to mispredict."""
    return low + (half & -int(_precedes(a[low + half], key, is_right)))


def _finish(a: Any, key: Any, is_right: bool, low: int) -> int:
    return low + int(_precedes(a[low], key, is_right)) if len(a) else 0


def _halve_for_one(a: Any, key: Any, is_right: bool) -> Any:
    low, length = 0, len(a)
    while half := length >> 1:
        low, length = _step(a, key, is_right, low, half), length - half
    return np.int64(_finish(a, key, is_right, low))


def _halve_for_many(a: Any, keys: Any, is_right: bool) -> Any:
    """All together, so that their waits for memory overlap."""
    places, length = np.zeros(len(keys), np.int64), len(a)
    while half := length >> 1:
        for i in range(len(keys)):
            places[i] = _step(a, keys[i], is_right, int(places[i]), half)
        length -= half
    for i in range(len(keys)):
        places[i] = _finish(a, keys[i], is_right, int(places[i]))
    return places


# ---- Earlier ones narrow two bounds, which start on one side of the last key's place ----


def _narrow(a: Any, key: Any, is_right: bool, low: int, high: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if _precedes(a[middle], key, is_right):
            low = middle + 1
        else:
            high = middle
    return low


def _narrow_for_one(a: Any, key: Any, is_right: bool) -> Any:
    return np.int64(_narrow(a, key, is_right, 0, len(a)))


def _narrow_for_many(a: Any, keys: Any, is_right: bool) -> Any:
    places, place = np.zeros(len(keys), np.int64), 0
    for i in range(len(keys)):
        if i == 0 or _precedes(keys[i - 1], keys[i], is_right):
            low, high = place, len(a)
        else:
            low, high = 0, min(place + 1, len(a))
        places[i] = place = _narrow(a, keys[i], is_right, low, high)
    return places


def _agrees(method: _Method, side: Literal["left", "right"]) -> bool:
    disorder = np.arange(45) ** 2 % 23 + np.arange(45) // 2
    keys, is_right = disorder[::2], side == "right"
    together = method.for_many(disorder, keys, is_right)
    return np.array_equal(together, disorder.searchsorted(keys, side)) and all(
        method.for_one(disorder, key, is_right) == disorder.searchsorted(key, side) for key in keys
    )


@functools.cache
def _numpys_method() -> _Method | None:
    methods = _Method(_halve_for_one, _halve_for_many), _Method(_narrow_for_one, _narrow_for_many)
    return next((m for m in methods if _agrees(m, "left") and _agrees(m, "right")), None)


@numpy_rule("searchsorted", "ndarray.searchsorted")
def _searchsorted(path: Path, a: Value, v: Value, side: Value | None = None) -> None:
    name = path.translation.recorder.fixed_string(side) if side else "left"
    array, keys = from_any(path, a), v if isinstance(v, Number) else from_any(path, v)
    if name not in ("left", "right") or array.ndim > 1 or getattr(keys, "ndim", 0) > 1:
        raise UnsupportedError("calls `searchsorted` with these arguments")
    if (method := _numpys_method()) is None:
        raise UnsupportedError("calls `searchsorted`, which this NumPy does in its own way")
    is_right = number(name == "right")
    if isinstance(keys, Number):
        dtype = np.result_type(array.dtype, dtype_for(keys))
        key = Number(as_element(path, keys, dtype), dtype.type)
        path.delegate(method.for_one, array, key, is_right)
    else:
        cast = as_dtype(path, keys, np.result_type(array.dtype, keys.dtype))
        path.delegate(method.for_many, array, cast.settled(path), is_right)
