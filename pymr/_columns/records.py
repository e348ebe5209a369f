"""A private copy of the user's records, whatever their container."""

import copy
import dataclasses
import operator
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pymr._base.modules import loaded
from pymr._columns.base import Cells, Container, Positions
from pymr._columns.containers import container_of
from pymr._columns.numpy_arrays import NumpyArray
from pymr._columns.pandas_series import PandasSeries
from pymr._columns.texts import PackedTexts
from pymr._native._lists import types_of


class Records(ABC):
    """It takes `data` as its own. `snapshot` makes one from a copy."""

    is_whole = True  # and not one part of the records

    def __init__(self, data: Any) -> None:
        self.data = data

    def __len__(self) -> int:
        return len(self.data)

    @abstractmethod
    def take(self, positions: Positions) -> Any:
        """Those records, in a new container of the input's kind."""

    @abstractmethod
    def record(self, position: int) -> Any: ...

    def items(self) -> Any:
        """What a key function is mapped over."""
        return [self.record(position) for position in range(len(self))]

    def cells(self) -> Cells:
        """The records as their own keys."""
        raise ValueError(f"a table needs key= or column=: its columns are {self.names()}")

    def texts(self, name: Any) -> PackedTexts | None:
        """Of that column, or with None of the records themselves, if they are strings."""
        return texts_of(self.data) if name is None else None

    def names(self) -> list[Any]:
        return []

    def column(self, name: Any) -> Cells:
        check_column(name, self.names())
        return self._column(name)

    def _column(self, name: Any) -> Cells:
        return cells_of(self.data[name])


def check_column(name: Any, names: list[Any]) -> None:
    if name not in names:
        known = f"the columns are {names}" if names else "the records have no columns"
        raise KeyError(f"no column {name!r}: {known}")


def _is_editable(kind: type) -> bool:
    """Whether records of this type can change in place, and equal their copies."""
    settings = getattr(kind, "__dataclass_params__", None)
    if settings is not None:
        return bool(settings.eq and not settings.frozen)
    return issubclass(kind, dict | list | set | bytearray | np.ndarray)


def _fields(record: Any) -> Iterable[Any]:
    if isinstance(record, Mapping):
        return record.keys()
    if dataclasses.is_dataclass(record):
        return [field.name for field in dataclasses.fields(record)]
    if isinstance(record, tuple | list):
        return [*getattr(record, "_fields", ()), *range(len(record))]
    return ()


def _cell(record: Any, name: Any) -> Any:
    if isinstance(record, Mapping):
        return record.get(name)
    if isinstance(name, str):
        return getattr(record, name, None)
    return record[name] if record is not None and name < len(record) else None


class _List(Records):
    def __init__(self, data: list[Any]) -> None:
        super().__init__(data)
        self._editable = set(filter(_is_editable, types_of(data)))

    def detach(self) -> None:
        if self._editable:
            self.data = self.take(np.arange(len(self)))

    def take(self, positions: Positions) -> Any:
        return list(
            map(self.record if self._editable else self.data.__getitem__, positions.tolist())
        )

    def record(self, position: int) -> Any:
        record = self.data[position]
        return copy.copy(record) if type(record) in self._editable else record

    def items(self) -> Any:
        return self.data

    cells = items

    def names(self) -> list[Any]:
        return list(dict.fromkeys(name for record in self.data for name in _fields(record)))

    def column(self, name: Any) -> Cells:
        if self.is_whole and self.data and not any(name in _fields(record) for record in self.data):
            return super().column(name)
        if types_of(self.data) == {dict}:
            return list(map(operator.methodcaller("get", name), self.data))
        return [_cell(record, name) for record in self.data]


class _Items(Records):
    """The items of a library's column."""

    def __init__(self, container: Container) -> None:
        super().__init__(container.data)
        self._container = container

    def take(self, positions: Positions) -> Any:
        return self._container.take(positions)

    def record(self, position: int) -> Any:
        return self._container.item(position)

    def items(self) -> Any:
        return self._container.items()

    def cells(self) -> Cells:
        return self._container.cells()


class _Array(_Items):
    """It has columns if it is structured, or a matrix."""

    def items(self) -> Any:
        return self.data

    def cells(self) -> Cells:
        return Records.cells(self) if self.names() or self.data.ndim > 1 else super().cells()

    def names(self) -> list[Any]:
        is_matrix = self.data.ndim == 2
        return list(range(self.data.shape[1]) if is_matrix else self.data.dtype.names or ())

    def _column(self, name: Any) -> Cells:
        return cells_of(self.data[:, name] if self.data.ndim == 2 else self.data[name])


class _DictOfColumns(Records):
    """A dict of `Records`."""

    def __len__(self) -> int:
        return len(next(iter(self.data.values()), ()))

    def take(self, positions: Positions) -> Any:
        return {name: column.take(positions) for name, column in self.data.items()}

    def record(self, position: int) -> Any:
        return {name: column.record(position) for name, column in self.data.items()}

    def names(self) -> list[Any]:
        return list(self.data)

    def _column(self, name: Any) -> Cells:
        return self.data[name].cells()  # type: ignore[no-any-return]

    def texts(self, name: Any) -> PackedTexts | None:
        return texts_of(self.data[name].data) if name in self.names() else None


class _Frame(Records):
    def names(self) -> list[Any]:
        return list(self.data.columns)

    def texts(self, name: Any) -> PackedTexts | None:
        return texts_of(self.data[name]) if name in self.names() else None


class _PandasFrame(_Frame):
    def take(self, positions: Positions) -> Any:
        return self.data.take(positions)

    def record(self, position: int) -> Any:
        return {name: PandasSeries(cells).item(position) for name, cells in self.data.items()}

    def items(self) -> Any:
        return self.data.to_dict("records")


class _PolarsFrame(_Frame):
    def take(self, positions: Positions) -> Any:
        return self.data[positions, :]

    def record(self, position: int) -> Any:
        return self.data.row(position, named=True)

    def items(self) -> Any:
        return self.data.to_dicts()


_FRAMES: dict[str, type[Records]] = {"pandas": _PandasFrame, "polars": _PolarsFrame}


def _frame_library(data: Any) -> str | None:
    found = (name for name in _FRAMES if isinstance(data, getattr(loaded(name), "DataFrame", ())))
    return next(found, None)


def records_of(data: Any) -> Records:
    if type(data) is list:
        return _List(data.copy())
    if container := container_of(data):
        return _Array(container) if isinstance(container, NumpyArray) else _Items(container)
    return _FRAMES[library](data) if (library := _frame_library(data)) else _List(list(data))


def cells_of(values: Any) -> Cells:
    return records_of(values).cells()


def texts_of(values: Any) -> PackedTexts | None:
    """If they are strings, which may be missing, and their bytes are quick to gather."""
    if type(values) is list:
        return PackedTexts.of_strings(values)
    container = container_of(values)
    if not (container and len(values)):
        return None
    if (texts := container.texts()) is None and type(container.item(0)) is str:
        return PackedTexts.of_strings(list(container.cells()))
    return texts if isinstance(texts, PackedTexts) and issubclass(texts.kind, str) else None


def concatenated(pieces: Sequence[Any]) -> Any:
    """What `take` gave, end to end, in a container like the first."""
    first = pieces[0]
    if isinstance(first, dict):
        return {name: concatenated([piece[name] for piece in pieces]) for name in first}
    if isinstance(first, list):
        return [record for piece in pieces for record in piece]
    if not isinstance(first, np.ndarray):
        pieces = [piece for piece in pieces if len(piece)] or [first]
    if container := container_of(pieces[0]):
        return container.followed_by(pieces[1:])
    return sys.modules[str(_frame_library(first))].concat(pieces)


def snapshot(data: Any) -> Records:
    """Later changes to `data`, or to a record that is a dict, list or dataclass, miss it."""
    if isinstance(data, Mapping):
        return _snapshot_columns(data)
    if container := container_of(data):
        return records_of(container.copy())
    records = records_of(data)
    if isinstance(records, _List):
        records.detach()
    else:
        # A clone of a Polars frame could still share its memory with a NumPy array.
        is_pandas = isinstance(records, _PandasFrame)
        records.data = data.copy() if is_pandas else records.take(np.arange(len(records)))
    return records


def _snapshot_columns(data: Mapping[Any, Any]) -> Records:
    for name, column in data.items():
        if isinstance(column, str | bytes | Mapping) or not isinstance(column, Iterable):
            raise TypeError(f"column {name!r} must be a sequence, not {type(column).__name__}")
    columns = {name: snapshot(column) for name, column in data.items()}
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns have unequal lengths: {lengths}")
    return _DictOfColumns(columns)


def key_cells(records: Records, key: Any, mapper: Callable[[Any, Any], Any]) -> Cells:
    """Each record's key. `key` is None, a column's name, or a function for `mapper` to call."""
    if key is None:
        return records.cells()
    if not callable(key):
        return records.column(key)
    keys = mapper(key, records.items())
    # From an array, `map` stacks tuples of numbers as rows.
    return list(map(tuple, keys.tolist())) if getattr(keys, "ndim", 1) > 1 else cells_of(keys)
