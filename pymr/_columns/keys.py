"""A user's keys and values as numeric arrays, which the core can group."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pymr._base.modules import loaded
from pymr._columns.access import as_array
from pymr._native._lists import number_records, number_strs
from pymr._native.columns import is_typed

_DTYPES = {kind: np.dtype(kind) for kind in (bool, int, float)}


class Keys(NamedTuple):
    """`codes` are equal where the keys are. `decode` takes the distinct ones, in order, to keys."""

    codes: NDArray[Any]
    decode: Callable[[NDArray[Any]], list[Any] | NDArray[Any]]


def numbers(column: Any) -> NDArray[Any] | None:
    """A column that is not empty as an array, if all its items are numbers of one type."""
    column = _plain(column)
    if isinstance(column, np.ndarray):
        return column if is_typed(column.dtype) else None
    dtype = None if column is None else _DTYPES.get(type(column[0]))
    return None if dtype is None else as_array(column, dtype)


def encode(column: Any) -> Keys | None:
    """For a column that is not empty. None if only a dict can tell which of its keys are equal."""
    if _is_series(column, "pandas") and (keys := _encode_pandas(column)):
        return keys
    if _is_series(column, "polars") and column.dtype.is_temporal() and not column.null_count():
        dtype = column.dtype
        codes = column.to_physical().to_numpy()
        return Keys(codes, lambda found: type(column)(found).cast(dtype).to_list())
    column = _plain(column)
    if isinstance(column, np.ndarray):
        return _encode_array(column)
    if column is not None and type(column[0]) is str:
        return _encode_strs(column if isinstance(column, list) else list(column))
    array = numbers(column)
    return None if array is None else _encode_array(array)


def _is_series(column: Any, library: str) -> bool:
    return (module := loaded(library)) is not None and isinstance(column, module.Series)


def _plain(column: Any) -> Any:
    """The same items as a list, tuple, range or 1-D array that holds no objects; or else None."""
    if _is_series(column, "pandas"):
        is_plain = isinstance(column.dtype, np.dtype) and column.dtype.kind not in "mM"
        column = column.to_numpy() if is_plain else column.tolist()
    elif _is_series(column, "polars"):
        is_number = column.dtype.to_python() in _DTYPES and "128" not in str(column.dtype)
        column = column.to_numpy() if is_number and not column.null_count() else column.to_list()
    if type(column) in (np.ndarray, np.memmap) and column.ndim == 1:
        return column.tolist() if column.dtype.kind in "OT" else column
    return column if type(column) in (list, tuple, range) else None


def _encode_pandas(column: Any) -> Keys | None:
    pandas = sys.modules["pandas"]
    if isinstance(column.dtype, pandas.CategoricalDtype):
        codes, dtype = column.cat.codes.to_numpy(), column.dtype
        return Keys(codes, lambda found: list(pandas.Categorical.from_codes(found, dtype=dtype)))
    if column.dtype.kind in "mM" or getattr(column.dtype, "storage", None) == "pyarrow":
        codes, distinct = column.factorize(use_na_sentinel=False)
        return Keys(codes, lambda found: distinct.take(found).tolist())
    return None


def _encode_array(array: NDArray[Any]) -> Keys | None:
    dtype = array.dtype.newbyteorder("=")
    if is_typed(dtype):
        return Keys(array, lambda found: found.astype(dtype, copy=False))
    if dtype.kind in "mM":
        return Keys(array.astype(dtype, copy=False).view(np.int64), lambda found: found.view(dtype))
    if dtype.kind in "US" and dtype.itemsize:
        codes = np.empty(len(array), np.uint32)
        distinct = number_records(np.ascontiguousarray(array, dtype), codes)
        return Keys(codes, lambda _: np.frombuffer(distinct, dtype))
    return None


def _encode_strs(items: list[Any]) -> Keys | None:
    codes = np.empty(len(items), np.uint32)
    distinct = number_strs(items, codes)
    return None if distinct is None else Keys(codes, lambda _: distinct)
