"""A container, as a column with the items that the plain loop would see."""

from typing import Any

import numpy as np

from pymr._base.modules import loaded
from pymr._columns.access import Column

_SIZED_BUILT_INS = frozenset(
    map(type, (set(), frozenset(), {}, {}.keys(), {}.values(), {}.items()))
)


# Up to this many items, Python's own loops finish before the core has been called.
_FEW = 256


def is_series(xs: object) -> bool:
    pandas = loaded("pandas")
    return pandas is not None and isinstance(xs, pandas.Series)


def present(xs: Any, reducers: tuple[str, ...]) -> Any:
    """`xs`, but without the missing cells if it is a table's column."""
    return xs._present(reducers) if hasattr(type(xs), "_present") else xs


def few_items(xs: Any) -> list[Any] | None:
    """A new list of the items, if `xs` is a short sequence, 1-D array or Series."""
    kind = type(xs)
    is_flat = kind in (list, tuple, range) or (kind is np.ndarray and xs.ndim == 1) or is_series(xs)
    if not is_flat or len(xs) > _FEW:
        return None
    column: Any = ready_column(xs)
    return column.tolist() if isinstance(column, np.ndarray) else list(column)


def ready_column(xs: Any) -> "Column | None":
    """`xs` as a column, if that takes no iteration that could fail or never end."""
    kind = type(xs)
    if kind is list or kind is range or kind is tuple:
        return xs  # type: ignore[no-any-return]
    if isinstance(xs, np.ndarray):
        if xs.ndim == 0:
            raise TypeError("a 0-d array has no items")
        is_numeric = xs.ndim == 1 and xs.dtype.kind in "biufc"
        if kind is np.ndarray or kind is np.memmap:
            return xs if is_numeric or xs.ndim > 1 else list(xs)
        return list(xs.tolist() if is_numeric else xs)
    if is_series(xs):
        is_numeric = isinstance(dtype := xs.dtype, np.dtype) and dtype.kind in "biufc"
        # Iterating a nullable column would give NumPy integers, which wrap.
        return xs.values if is_numeric else xs.tolist()  # type: ignore[no-any-return]
    if kind in _SIZED_BUILT_INS:
        return list(xs)
    if (polars := loaded("polars")) and isinstance(xs, polars.Series):
        is_numeric = xs.dtype.to_python() in (bool, int, float) and "128" not in str(xs.dtype)
        return xs.to_numpy() if is_numeric and not xs.null_count() else xs.to_list()  # type: ignore[no-any-return]
    if (arrow := loaded("pyarrow")) and isinstance(xs, arrow.Array | arrow.ChunkedArray):
        tests = (arrow.types.is_boolean, arrow.types.is_integer, arrow.types.is_floating)
        is_numeric = any(test(xs.type) for test in tests) and not xs.null_count
        return xs.to_numpy(zero_copy_only=False) if is_numeric else xs.to_pylist()  # type: ignore[no-any-return]
    return None
