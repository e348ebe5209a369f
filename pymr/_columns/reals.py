"""Any input as a flat array of real numbers or times, which is what a quantile is taken of."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._columns.access import as_array
from pymr._columns.containers import container_of
from pymr._columns.packing import pack
from pymr._native._lists import types_of


def numbers_of(xs: Any, first_position: int = 0) -> NDArray[Any]:
    """As a flat array. It holds objects if no dtype holds every value, and then no NaN."""
    if getattr(xs, "ndim", 1) and (container := container_of(xs)):
        is_flat = getattr(xs, "ndim", 1) == 1
        xs = container.present().cells() if is_flat else np.asarray(container.present().data)
    if isinstance(xs, np.ndarray):
        if xs.dtype.kind in "biufmM":
            return np.asarray(xs) if xs.ndim == 1 else np.asarray(xs).ravel("K")
        xs = xs.ravel().tolist()
    items = xs if isinstance(xs, list | tuple | range) else list(xs)
    if not items:
        return np.empty(0)
    if type(items[0]) in (int, float):
        array = as_array(items, np.dtype(type(items[0])))
        if array is not None:
            return array
    wrong = {kind for kind in types_of(items) if not _is_real(kind)}
    if wrong:
        index, item = next(pair for pair in enumerate(items) if type(pair[1]) in wrong)
        raise TypeError(
            f"a median or a quantile needs real numbers, but the item at index "
            f"{first_position + index} is of type {type(item).__name__}"
        )
    array = pack(list(items))
    if array.dtype != object:
        return array
    if any(item != item for item in items):
        return np.full(len(items), np.nan)
    return np.array(
        [item.item() if isinstance(item, np.generic) else item for item in items], object
    )


def _is_real(kind: type) -> bool:
    # Decimal is a Number, but is registered as neither Real nor Complex.
    is_decimal = issubclass(kind, numbers.Number) and not issubclass(kind, numbers.Complex)
    is_duration = issubclass(kind, np.timedelta64)  # which NumPy counts as an integer
    return is_decimal or (issubclass(kind, numbers.Real | np.bool_) and not is_duration)


def answer_for(xs: Any, result: Any) -> Any:
    """NumPy's scalar or array for a library's column, and otherwise Python's number or list."""
    is_numpy = isinstance(result, np.ndarray | np.generic)
    is_column = isinstance(xs, np.ndarray) or container_of(xs)
    return result.tolist() if is_numpy and not is_column else result
