"""How a column of items reaches a kernel."""

from collections import Counter
from typing import Any

import numpy as np

from pymr._columns.access import Column, iterate, pick
from pymr._columns.rows import RowColumn
from pymr._columns.texts import TextColumn
from pymr._columns.times import TimeColumn
from pymr._compiler.ir.context import Input, Origin, Signature
from pymr._compiler.ir.nodes import INT_MAX, INT_MIN, Kind
from pymr._compiler.symbolic.values import NUMPY_TYPES, is_numpy_number, kind_for
from pymr._io.chunks import Chunk
from pymr._native import _lists, objects, pool

_SAMPLES = 9
# A longer row is copied, and its loops are not unrolled.
_WIDEST_TUPLE, _WIDEST_LIST = 32, 8
_EXAMPLES = 60
_SPAN_SAMPLES = 500
_SPAN_SIZES = (2**15, 2**31, 2**41)

_WIDENED = {Kind.BOOL: "?", Kind.INT: "i8", Kind.UNSIGNED: "u8", Kind.FLOAT: "f8"}
_FROM_RANGE = Input(Kind.INT, None)
_FROM_LIST: dict[type, Input] = {
    kind.python_type: Input(kind, np.dtype(kind.python_type), has_gaps=True)
    for kind in (Kind.BOOL, Kind.INT, Kind.FLOAT)
}
_FROM_LIST[complex] = Input(Kind.FLOAT, np.dtype(complex), has_gaps=True)
_FROM_LIST |= {
    kind: Input(words, np.dtype(_WIDENED[words]), has_gaps=True, numpy_type=kind)
    for kind in NUMPY_TYPES
    for words in [kind_for(np.dtype(kind))]
}
_FROM_ARRAY = {np.dtype(c): Input(kind_for(np.dtype(c)), np.dtype(c)) for c in "?bhiqBHIQfd"}
_FROM_ARRAY[np.dtype("c8")] = _FROM_ARRAY[np.dtype("c16")] = Input(Kind.FLOAT, np.dtype(complex))
_FROM_ARRAY[np.dtype(np.float16)] = _FROM_ARRAY[np.dtype(np.float32)]


def signature_of(columns: tuple[Column, ...], star: bool, **uses: Any) -> Signature | None:
    """None where compiled code cannot take the items. `uses` are more fields of it."""
    inputs: list[Input] = []
    for index, column in enumerate(columns):
        plain = None if star else describe(column)
        found = [plain] if plain else _describe_rows(column, star)
        if not found:
            return None
        inputs += [source._replace(column=index) for source in found] if index else found
    return Signature(tuple(inputs), star, **uses)


def _describe_rows(column: Column, star: bool) -> list[Input]:
    if isinstance(column, np.ndarray):
        is_readable = (
            column.ndim > 1 and column.dtype.isnative and is_numpy_number(column.dtype.type)
        )
        if not (is_readable and column.flags.aligned) or (star and column.shape[1] > _WIDEST_TUPLE):
            return []
        rows = Input(Kind.INT, column.dtype, row=column.shape[1:], strides=column.strides)
        return [rows._replace(array_type=type(column))]
    if isinstance(column, RowColumn):
        header = column.store.header
        return [_copied(header.kind) if star else _FROM_RANGE._replace(header=header)]
    if not isinstance(column, list | tuple):
        return []
    row_type = commonest_type(column)
    return (row_type in (tuple, list) and _fields(column, row_type)) or [_copied(row_type)]


def _fields(column: Column, row_type: type) -> list[Input]:
    """Rows of a few numbers are read as so many columns."""
    rows: list[Any] = [row for row in _sample(column) if type(row) is row_type]
    width = len(rows[0])
    widest = _WIDEST_TUPLE if row_type is tuple else _WIDEST_LIST
    if width > widest or any(len(row) != width for row in rows):
        return []
    fields = [values for values in zip(*rows, strict=True) if _has_one_type(values)]
    found = [source for values in fields if (source := describe(values))]
    if len(found) < width:
        return []
    return [source._replace(field=(row_type, width, i)) for i, source in enumerate(found)]


def _has_one_type(values: tuple[Any, ...]) -> bool:
    return len(set(map(type, values)) - {type(None)}) == 1


def _copied(usual_type: type, column: int = 0) -> Input:
    return Input(Kind.INT, np.dtype(np.int64), has_gaps=True, column=column, copied=usual_type)


def with_rows_copied(signature: Signature) -> Signature:
    def copied(source: Input) -> Input:
        if source.header and source.header.kind is dict:
            return _copied(dict, source.column)
        return _copied(source.field[0], source.column) if source.field else source

    firsts = (source for source in signature.inputs if not (source.field and source.field[2]))
    return signature._replace(inputs=tuple(map(copied, firsts)))


class Samples:
    """What a chunk's items show of the inputs."""

    def __init__(self, chunk: Chunk, more: int = _EXAMPLES) -> None:
        self._chunk = chunk
        self._more = more

    def examples(self, source: Input) -> list[Any]:
        """The middle item, the ends, and some `more` from all over."""
        chunk, places = self._chunk, _places(len(self._chunk), self._more)
        column = chunk.columns[source.column]
        if isinstance(column, RowColumn):
            return list(items_of(source, chunk.selected(np.array(places, np.intp)))[0])
        return [column[chunk.start + at] for at in places]

    def of_copies(self, signature: Signature) -> dict[Origin, list[Any]]:
        return {each.origin: self.examples(each) for each in signature.inputs if each.copied}

    def cells(self, column: int, place: int) -> list[Input]:
        rows: Any = self._chunk.columns[column]
        if (field := rows.store.field(place)) is None:
            return []
        values = field.values
        found = _copied(commonest_type(values)) if isinstance(values, list) else describe(values)
        if found is None:
            return []
        sources = [found._replace(numpy_type=field.numpy_type)]
        if field.missing is not None:
            sources.insert(0, _FROM_ARRAY[np.dtype(bool)]._replace(null=_null(field.null)))
        return [source._replace(column=column, place=place) for source in sources]

    def has_cells_of(self, signature: Signature, refused: set[tuple[int, int]]) -> bool:
        """Whether the columns that a kernel reads from rows have the types that it was made for."""
        cells = [source for source in signature.inputs if source.place is not None]
        origins: dict[Any, None] = dict.fromkeys([*(source.origin for source in cells), *refused])
        return cells == [source for origin in origins for source in self.cells(*origin)]


def _null(value: object) -> tuple[int, object]:
    return id(value), value


def items_of(source: Input, chunk: Chunk) -> tuple[Column, int]:
    """What the input reads, and where in that the chunk starts."""
    column = chunk.columns[source.column]
    if not isinstance(column, RowColumn):
        return column, chunk.start
    rows = column[chunk.start : chunk.stop]
    if source.place is None:
        return rows.tolist() if source.copied else range(len(rows)), 0
    field = rows.field(source.place)
    return field.missing if source.is_mask else field.values, 0


def items_from(chunk: Chunk, more: int = _SPAN_SAMPLES // 2) -> list[Any]:
    """Some from all over, in one list, of each column that may have text in it."""
    places = chunk.start + np.array(_places(len(chunk), more), np.intp)
    columns = [each for each in chunk.columns if isinstance(each, list | tuple | TextColumn)]
    picked = (iterate(pick(column, places), 0, len(places)) for column in columns)
    return [item for row in zip(*picked, strict=True) for item in row]


def _places(count: int, more: int) -> list[int]:
    # Uneven steps, so as not to fall in with a pattern among the items.
    spread = (int((i + i * 0.618 % 1) * count / more) for i in range(more))
    return list(dict.fromkeys((count // 2, 0, count - 1, *spread))) if count else []


def _sample(items: Column) -> Column:
    return items[:: len(items) // _SAMPLES + 1]


def name_of_items(columns: tuple[Column, ...]) -> str:
    """What the first column that compiled code cannot take holds."""
    column = next((column for column in columns if describe(column) is None), columns[0])
    if isinstance(column, range):
        return "integers beyond 64 bits"
    if isinstance(column, np.ndarray):
        return f"of dtype {column.dtype}" if column.ndim == 1 else f"rows of dtype {column.dtype}"
    return f"{commonest_type(column).__name__} objects"


def describe(column: Column) -> Input | None:
    if isinstance(column, range):
        extremes = column.start, column.stop, column.step
        return _FROM_RANGE if min(extremes) >= INT_MIN and max(extremes) <= INT_MAX else None
    if isinstance(column, np.ndarray):
        dtype = column.dtype
        native = dtype if dtype.isnative else dtype.newbyteorder()
        return _FROM_ARRAY.get(native) if column.ndim == 1 else None
    if isinstance(column, TextColumn):
        nulls = _null(*column.nulls) if column.nulls else None
        return Input(Kind.INT, np.dtype(np.int64), text=column.kind, null=nulls)
    if isinstance(column, TimeColumn):
        nulls = _null(*column.nulls) if column.nulls else None
        return Input(Kind.INT, np.dtype(np.int64), times=column.items, null=nulls)
    return None if isinstance(column, RowColumn) else _FROM_LIST.get(commonest_type(column))


def commonest_type(items: Column) -> type:
    """From a sample. None is taken for a gap among the other items."""
    types = [type(item) for item in _sample(items) if item is not None]
    if not types:
        return int
    return (
        types[0] if types.count(types[0]) * 2 > len(types) else Counter(types).most_common()[0][0]
    )


def is_changeable(source: Input) -> bool:
    """Whether it is read from an object that a function could alter."""
    is_copied = source.copied not in (None, str, bytes)
    return (
        is_copied or bool(source.row) or (source.field is not None and source.field[0] is not tuple)
    )


def span(source: Input, chunk: Chunk) -> tuple[int, int] | None:
    """For an integer input: a round range that, by a sample, holds its values."""
    if source.kind is not Kind.INT or source.row or source.copied or source.text or source.times:
        return None
    (column, start), count = items_of(source, chunk), len(chunk)
    picks = start + np.linspace(0, count - 1, min(count, _SPAN_SAMPLES), dtype=np.intp)
    items: list[Any] = [*iterate(pick(column, picks), 0, len(picks))]
    if source.field:
        row_type: Any
        row_type, width, index = source.field
        items = [row[index] for row in items if type(row) is row_type and len(row) == width]
    kind: Any = int if isinstance(column, np.ndarray) else source.numpy_type or int
    numbers = [int(item) for item in items if type(item) is kind] or [0]
    size = next((size for size in _SPAN_SIZES if max(map(abs, numbers)) < size // 2), 2**63)
    return 0 if min(numbers) >= 0 else -size, size - 1


def load(source: Input, chunk: Chunk, tags: Any, keep: list[Any]) -> tuple[int, int]:
    """The input's two context words. Whatever they point into is added to `keep`."""
    column, start = items_of(source, chunk)
    stop = start + len(chunk)
    if isinstance(column, range):
        return column[start], column.step
    if source.row:
        assert isinstance(column, np.ndarray)
        assert column.strides == source.strides
        keep.append(column)
        return pool.address(column) + start * column.strides[0], id(column) | 1
    if isinstance(column, TextColumn):
        buffer, texts, _ = shared = column.spans(start, stop).shared()
        keep.append(shared)
        return pool.address(texts.spans), objects.address(buffer)
    if isinstance(column, TimeColumn):
        column, start, stop = column.counts(start, stop), 0, len(chunk)
    if isinstance(column, np.ndarray):
        values = np.ascontiguousarray(column[start:stop], source.dtype)
        values = values if values.flags.aligned else values.copy()
    else:
        assert isinstance(column, list | tuple)
        values = np.empty(len(tags), source.dtype)
        kind = values.dtype.kind
        _lists.unbox(column, start, kind, values, tags, source.field, numpy_type=source.numpy_type)
    keep.append(values)
    return pool.address(values), 0
