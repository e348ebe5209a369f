"""How a column of items reaches a kernel."""

from collections import Counter
from typing import Any

import numpy as np

from pymr._compiler.context import Input
from pymr._compiler.ir import INT_MAX, INT_MIN, Kind
from pymr._native import _lists, pool
from pymr._sources.chunks import Chunk, Column

_SAMPLES = 9

_FROM_RANGE = Input(Kind.INT, None)
_FROM_LIST: dict[type, Input] = {
    kind.value: Input(kind, np.dtype(kind.value), has_gaps=True) for kind in Kind
}
_UNBOX_CODES = {Kind.BOOL: "b", Kind.INT: "i", Kind.FLOAT: "f"}
_FROM_ARRAY = {
    np.dtype(code): Input(kind, np.dtype(code))
    for kind, codes in {Kind.BOOL: "?", Kind.INT: "bhiqBHIQ", Kind.FLOAT: "fd"}.items()
    for code in codes
}
_FROM_ARRAY[np.dtype(np.float16)] = _FROM_ARRAY[np.dtype(np.float32)]


def describe_all(columns: tuple[Column, ...]) -> list[Input] | None:
    sources = [source for column in columns if (source := describe(column))]
    return sources if len(sources) == len(columns) else None


def name_of_items(columns: tuple[Column, ...]) -> str:
    """What the first column that compiled code cannot take holds."""
    column = next((column for column in columns if describe(column) is None), columns[0])
    if isinstance(column, range):
        return "integers beyond 64 bits"
    if isinstance(column, np.ndarray):
        return f"of dtype {column.dtype}" if column.ndim == 1 else "rows of an array"
    return f"{commonest_type(column).__name__} objects"


def describe(column: Column) -> Input | None:
    """None where the items are not numbers that compiled code can take."""
    if isinstance(column, range):
        extremes = column.start, column.stop, column.step
        return _FROM_RANGE if min(extremes) >= INT_MIN and max(extremes) <= INT_MAX else None
    if isinstance(column, np.ndarray):
        dtype = column.dtype
        native = dtype if dtype.isnative else dtype.newbyteorder()
        return _FROM_ARRAY.get(native) if column.ndim == 1 else None
    return _FROM_LIST.get(commonest_type(column))


def commonest_type(items: Column) -> type:
    """From a sample. None is taken for a gap among the other items."""
    types = [type(item) for item in items[:: len(items) // _SAMPLES + 1] if item is not None]
    if not types:
        return int
    return (
        types[0] if types.count(types[0]) * 2 > len(types) else Counter(types).most_common()[0][0]
    )


def load(
    source: Input, column: Column, chunk: Chunk, tags: Any, keep: list[Any]
) -> tuple[int, int]:
    """The column's two context words. Whatever they point into is added to `keep`."""
    if isinstance(column, range):
        return column[chunk.start], column.step
    if isinstance(column, np.ndarray):
        values = np.ascontiguousarray(column[chunk.start : chunk.stop], source.dtype)
        values = values if values.flags.aligned else values.copy()
    else:
        values = np.empty(len(tags), source.dtype)
        _lists.unbox(column, chunk.start, _UNBOX_CODES[source.kind], values, tags)
    keep.append(values)
    return pool.address(values), 0
