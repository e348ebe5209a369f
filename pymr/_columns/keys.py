"""Keys and values as numeric arrays, which the core can group."""

import itertools
import math
import pickle
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import Column, as_array, iterate, pick
from pymr._columns.base import Container
from pymr._columns.containers import container_of, is_in_memory, ready_column
from pymr._native import group, totals
from pymr._native._lists import number_records, number_strs, types_of
from pymr._native.columns import is_typed
from pymr._native.pool import Threads

_DTYPES = {kind: np.dtype(kind) for kind in (bool, int, float)}
_NOT_A_TIME: dict[type, Any] = {kind: kind("NaT", "s") for kind in (np.datetime64, np.timedelta64)}


class Encoded:
    """Keys that become Python objects only once the distinct ones are known."""

    def __len__(self) -> int:
        raise NotImplementedError

    def codes(self) -> NDArray[Any]:
        """Numbers that are equal where the keys are."""
        raise NotImplementedError

    def take(self, rows: NDArray[Any]) -> "Keys":
        raise NotImplementedError

    def joined(self, later: Sequence[Self]) -> Self | None:
        """None if that would change a key. Needed only if `take` gives more of its own kind."""
        raise NotImplementedError

    def decoded(self) -> list[Any]:
        """Keys that were apart may turn out to be equal."""
        raise NotImplementedError


# An array here may also hold strings or dates.
Keys: TypeAlias = "Column | Encoded"


class _Coded(Encoded):
    """A library's column."""

    def __init__(self, container: Container, codes: NDArray[Any]) -> None:
        self._container = container
        if container.has_finer_codes:
            first_rows, places = group.number(codes, Threads(1))
            codes = codes_of(self.take(first_rows))[places]
        self._codes = codes

    def __len__(self) -> int:
        return len(self._codes)

    def codes(self) -> NDArray[Any]:
        return self._codes

    def take(self, rows: NDArray[Any]) -> "Keys":
        return type(self._container)(self._container.take(rows)).items()


class Repeated(Encoded):
    """Distinct keys, each of which occurs so many times."""

    def __init__(self, keys: list[Any], counts: NDArray[np.int64]) -> None:
        self.keys = keys
        self.counts = counts
        self._length = int(counts.sum())

    def __len__(self) -> int:
        return self._length


def one_nan(key: Any) -> Any:
    """`key`, or the object that stands for all NaNs or NaTs: a dict finds those by identity."""
    if isinstance(key, float | np.floating | np.datetime64 | np.timedelta64) and key != key:
        return _NOT_A_TIME.get(type(key), math.nan)
    return key


def may_be_nan(keys: Any) -> bool:
    kinds = (float, np.floating, np.datetime64, np.timedelta64)
    return any(issubclass(kind, kinds) for kind in types_of(keys))


def numbers(column: Any) -> NDArray[Any] | None:
    """A column that is not empty as an array, if all its items are numbers of one type."""
    if isinstance(column, np.ndarray):
        return column if column.ndim == 1 and is_typed(column.dtype) else None
    dtype = _DTYPES.get(type(column[0]))
    return None if dtype is None else as_array(column, dtype)


def numbers_or_list(column: Any) -> NDArray[Any] | list[Any]:
    array = numbers(column)
    return list(iterate(column, 0, len(column))) if array is None else array


def has_quick_codes(xs: Any) -> bool:
    """Whether it is in memory, and seems not to need a dict to tell its keys apart."""
    if type(xs) in (list, tuple, range):
        return len(xs) > 0 and type(xs[0]) in (bool, int, float, str)
    return is_in_memory(xs)


def key_column(xs: Any) -> "Keys | None":
    """As `ready_column`, but with no Python object for each key where that can be helped."""
    if (container := container_of(xs)) is None or not len(xs):
        return ready_column(xs)
    if type(xs) in (np.ndarray, np.memmap) and xs.ndim == 1 and xs.dtype.kind in "mMUS":
        return xs if xs.itemsize else container.items()
    codes = container.codes()
    return container.items() if codes is None else _Coded(container, codes)


def label_column(xs: Any) -> "Column | None":
    """A column whose items are equal where those of `xs` are."""
    column: Any = key_column(xs)
    is_array = isinstance(column, np.ndarray) and column.dtype.kind in "mMUS" and len(column)
    return codes_of(column) if is_array or isinstance(column, Encoded) else column


def number_strings(keys: Any) -> tuple[list[Any], NDArray[np.uint32]] | None:
    """The distinct ones and each key's place among them, if the keys are all strings."""
    places = np.empty(len(keys), np.uint32)
    if isinstance(keys, np.ndarray):
        if keys.dtype.kind not in "US" or not keys.itemsize or keys.ndim > 1:
            return None
        records = number_records(np.ascontiguousarray(keys), places)
        return np.frombuffer(records, keys.dtype).tolist(), places
    items = keys if type(keys) is list else list(keys)
    strings = number_strs(items, places) if type(keys[0]) is str else None
    return None if strings is None else (strings, places)


def codes_of(keys: Keys) -> NDArray[Any]:
    """Numbers that are equal where a dict takes the keys for equal, or both are NaN."""
    if isinstance(keys, Encoded):
        return keys.codes()
    if (array := numbers(keys)) is not None:
        return array
    if isinstance(keys, np.ndarray) and keys.dtype.kind in "mM":
        return keys.astype(keys.dtype.newbyteorder("="), copy=False).view(np.int64)
    if strings := number_strings(keys):
        return strings[1]
    items, count = iterate(keys, 0, len(keys)), len(keys)
    first_rows: dict[Any, int] = {}
    codes = np.fromiter(map(first_rows.setdefault, items, itertools.count()), np.uint32, count)
    if not may_be_nan(first_rows):
        return codes
    found: dict[Any, int] = {}
    merged = np.empty(count, np.uint32)
    merged[list(first_rows.values())] = [
        found.setdefault(one_nan(k), row) for k, row in first_rows.items()
    ]
    return merged[codes]


def take(keys: Keys, rows: NDArray[Any]) -> Keys:
    return (
        keys.take(rows)
        if isinstance(keys, Encoded)
        else pick(keys, rows.astype(np.intp, copy=False))
    )


def concatenate(parts: Sequence[Any]) -> Keys:
    first = parts[0]
    if len(parts) == 1:
        return first  # type: ignore[no-any-return]
    if all(isinstance(part, Encoded) for part in parts) and (joined := first.joined(parts[1:])):
        return joined  # type: ignore[no-any-return]
    parts = [part.decoded() if isinstance(part, Encoded) else part for part in parts]
    if all(isinstance(part, np.ndarray) and part.dtype == parts[0].dtype for part in parts):
        return np.concatenate(parts)
    return list(itertools.chain.from_iterable(iterate(part, 0, len(part)) for part in parts))


def distinct(values: Any, threads: Threads) -> Any:
    """Of a column that is not empty, in order of first appearance."""
    if isinstance(values, np.ndarray):
        return values[totals.fold(0, values, None, threads)[0]]
    found = dict.fromkeys(values)
    return list(dict.fromkeys(map(one_nan, found)) if may_be_nan(found) else found)


def check_they_travel(keys: Any) -> None:
    """A key that its own copy does not find would become a group for each piece."""
    import cloudpickle

    objects = keys if type(keys) is list else []
    odd = [key for key in objects if type(key) not in (str, bytes, int, float)]
    for key, copy in zip(odd, pickle.loads(cloudpickle.dumps(odd)), strict=True):
        if one_nan(copy) not in {one_nan(key)}:
            raise TypeError(
                f"the key {key!r} is not equal to a copy of itself, so a cluster cannot group it. "
                "Use keys that compare by value, and None for what is missing."
            )
