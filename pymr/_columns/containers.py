"""Tells the kinds of input apart, reads each as a column, and gives results in the same kind."""

import functools
import sys
from typing import Any

import numpy as np

from pymr._columns.access import Column, LazyColumn
from pymr._columns.arrow_arrays import ArrowArray
from pymr._columns.base import Container
from pymr._columns.numpy_arrays import MaskedArray, NumpyArray
from pymr._columns.packing import Part, joined
from pymr._columns.pandas_series import PandasSeries
from pymr._columns.polars_series import PolarsSeries

# A library's module and class. The first that fits is right.
_KINDS: tuple[tuple[str, str, type[Container]], ...] = (
    ("numpy.ma", "MaskedArray", MaskedArray),
    ("numpy", "ndarray", NumpyArray),
    ("pandas", "Series", PandasSeries),
    ("polars", "Series", PolarsSeries),
    ("pyarrow", "Array", ArrowArray),
    ("pyarrow", "ChunkedArray", ArrowArray),
)
_SEQUENCES = frozenset({list, tuple, range})
_SIZED_BUILT_INS = frozenset(
    map(type, (set(), frozenset(), {}, {}.keys(), {}.values(), {}.items()))
)


# Up to this many items, Python's own loops finish before the core has been called.
_FEW = 256


def container_of(xs: Any) -> Container | None:
    """None for one of Python's own iterables, whose results go in a list."""
    kind = None if type(xs) in _SEQUENCES else _kind_of(xs.__class__)
    return kind(xs) if kind else None


@functools.lru_cache(maxsize=256)
def _kind_of(given: type) -> type[Container] | None:
    """A library that is not loaded has no instances."""
    for library, name, kind in _KINDS:
        if issubclass(given, getattr(sys.modules.get(library), name, ())):
            return kind
    return None


def is_in_memory(xs: object) -> bool:
    return type(xs) in _SEQUENCES or container_of(xs) is not None


def few_items(xs: Any) -> list[Any] | None:
    """A new list of the items, if `xs` is short, flat, and can have no missing ones."""
    if type(xs) not in _SEQUENCES:
        container = container_of(xs)
        if container is None or container.marks_missing or getattr(xs, "ndim", 1) > 1:
            return None
    if len(xs) > _FEW:
        return None
    column: Any = ready_column(xs)
    return column.tolist() if isinstance(column, np.ndarray) else list(column)


def ready_column(xs: Any) -> "Column | None":
    """`xs` as a column, if that takes no iteration that could fail or never end."""
    if type(xs) in _SEQUENCES:
        return xs  # type: ignore[no-any-return]
    if container := container_of(xs):
        return container.items()
    return list(xs) if type(xs) in _SIZED_BUILT_INS else None


def argument_column(xs: Any) -> "Column | None":
    """The same, for a function's arguments, which compiled code may read where they lie."""
    if type(xs) in _SEQUENCES:
        return xs  # type: ignore[no-any-return]
    if (container := container_of(xs)) is None:
        return xs if isinstance(xs, LazyColumn) else ready_column(xs)
    return (len(xs) > _FEW and (container.texts() or container.times())) or container.items()


def result_container(xs: object, keeps_errors: bool = False) -> Container | None:
    """The kind that the results for `xs` go in, or None for a list."""
    container = container_of(xs)
    return None if container and keeps_errors and not container.holds_objects else container


def in_container(container: Container | None, parts: list[Part]) -> Any:
    """One result for each item of the container, in a new one of its kind."""
    if container is None:
        return joined(parts)
    return container.from_results(parts) if len(container.data) else container.copy()
