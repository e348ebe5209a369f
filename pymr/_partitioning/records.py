"""A private copy of the user's records, whatever their container."""

import copy
import dataclasses
import operator
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.integer[Any]]
# Cells, in a 1-D array that holds no objects or in a list.
Cells = NDArray[Any] | list[Any]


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

    def names(self) -> list[Any]:
        return []

    def column(self, name: Any) -> Cells:
        check_column(name, self.names())
        return self._column(name)

    def _column(self, name: Any) -> Cells:
        return _wrap(self.data[name]).cells()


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


def _detached(items: list[Any]) -> list[Any]:
    editable = set(filter(_is_editable, set(map(type, items))))
    return [copy.copy(x) if type(x) in editable else x for x in items] if editable else items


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
        self._editable = set(filter(_is_editable, set(map(type, data))))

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
        if set(map(type, self.data)) == {dict}:
            return list(map(operator.methodcaller("get", name), self.data))
        return [_cell(record, name) for record in self.data]


class Array(Records):
    def __init__(self, data: NDArray[Any]) -> None:
        super().__init__(data)
        self._has_numbers = (
            type(data) is np.ndarray and data.ndim == 1 and data.dtype.kind in "biufc"
        )

    def take(self, positions: Positions) -> Any:
        return self.data[positions]

    def record(self, position: int) -> Any:
        return self.data.item(position) if self._has_numbers else self.data[[position]][0]

    def items(self) -> Any:
        return self.data

    def cells(self) -> Cells:
        if self.names() or self.data.ndim > 1:
            return super().cells()
        if isinstance(self.data, np.ma.MaskedArray):
            gaps = np.ma.getmaskarray(self.data).tolist()
            return [None if gap else x for x, gap in zip(self.data.data, gaps, strict=True)]
        return self.data.tolist() if self.data.dtype.kind in "OT" else self.data  # type: ignore[no-any-return]

    def names(self) -> list[Any]:
        is_matrix = self.data.ndim == 2
        return list(range(self.data.shape[1]) if is_matrix else self.data.dtype.names or ())

    def _column(self, name: Any) -> Cells:
        return Array(self.data[:, name] if self.data.ndim == 2 else self.data[name]).cells()


class _Columns(Records):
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


class _PandasSeries(Records):
    def take(self, positions: Positions) -> Any:
        return self.data.take(positions)

    def record(self, position: int) -> Any:
        cell = self.data.iat[position]
        return cell.item() if isinstance(cell, np.number | np.bool) else cell

    def items(self) -> Any:
        return self.data.tolist()

    def cells(self) -> Cells:
        is_plain = isinstance(self.data.dtype, np.dtype)
        return Array(self.data.to_numpy()).cells() if is_plain else self.data.tolist()


class _PandasFrame(Records):
    def take(self, positions: Positions) -> Any:
        return self.data.take(positions)

    def record(self, position: int) -> Any:
        return {name: _PandasSeries(cells).record(position) for name, cells in self.data.items()}

    def items(self) -> Any:
        return self.data.to_dict("records")

    def names(self) -> list[Any]:
        return list(self.data.columns)


class _PolarsSeries(Records):
    def take(self, positions: Positions) -> Any:
        return self.data[positions]

    def record(self, position: int) -> Any:
        return self.data.slice(position, 1).to_list()[0]

    def items(self) -> Any:
        return self.data.to_list()

    def cells(self) -> Cells:
        polars, dtype = sys.modules["polars"], self.data.dtype
        is_time = dtype in (polars.Date, polars.Datetime, polars.Duration)
        is_whole = dtype.is_integer() and "128" not in str(dtype) and not self.data.null_count()
        is_plain = is_whole or dtype.is_float() or (is_time and not getattr(dtype, "time_zone", 0))
        return self.data.to_numpy() if is_plain else self.data.to_list()  # type: ignore[no-any-return]


class _PolarsFrame(Records):
    def take(self, positions: Positions) -> Any:
        return self.data[positions, :]

    def record(self, position: int) -> Any:
        return self.data.row(position, named=True)

    def items(self) -> Any:
        return self.data.to_dicts()

    def names(self) -> list[Any]:
        return list(self.data.columns)


_LIBRARY_KINDS: dict[tuple[str, str], type[Records]] = {
    ("numpy", "ndarray"): Array,
    ("pandas", "Series"): _PandasSeries,
    ("pandas", "DataFrame"): _PandasFrame,
    ("polars", "Series"): _PolarsSeries,
    ("polars", "DataFrame"): _PolarsFrame,
}


def _wrap(data: Any) -> Records:
    for (library, name), kind in _LIBRARY_KINDS.items():
        if isinstance(data, getattr(sys.modules.get(library), name, ())):
            if getattr(data, "ndim", 1) == 0:
                raise TypeError("a 0-d array has no items")
            return kind(data)
    return _List(list(data))


def cells_of(values: Any) -> Cells:
    return _wrap(values).cells()


def joined(pieces: Sequence[Any]) -> Any:
    """What `take` gave, end to end, in a container like the first."""
    first = pieces[0]
    if isinstance(first, dict):
        return {name: joined([piece[name] for piece in pieces]) for name in first}
    if isinstance(first, list):
        return [record for piece in pieces for record in piece]
    if isinstance(first, np.ma.MaskedArray):
        mask = joined([np.ma.getmaskarray(piece) for piece in pieces])
        mask = np.ma.nomask if first.mask is np.ma.nomask else mask
        cells = joined([piece.data for piece in pieces])
        return np.ma.array(cells, mask=mask, fill_value=first.fill_value)
    if isinstance(first, np.ndarray):
        shape = (sum(map(len, pieces)), *first.shape[1:])
        return np.concatenate(pieces, out=np.empty_like(first, shape=shape))
    library = "pandas" if isinstance(_wrap(first), _PandasSeries | _PandasFrame) else "polars"
    return sys.modules[library].concat([piece for piece in pieces if len(piece)] or [first])


def snapshot(data: Any) -> Records:
    """Later changes to `data`, or to a record that is a dict, list or dataclass, miss it."""
    if isinstance(data, Mapping):
        return _snapshot_columns(data)
    records = _wrap(data)
    if isinstance(records, _List):
        records.data = _detached(records.data)
    elif isinstance(records, _PolarsFrame | _PolarsSeries):
        # A clone could still share its memory with a NumPy array.
        records.data = records.take(np.arange(len(records)))
    else:
        records.data = data.copy()
    return records


def _snapshot_columns(data: Mapping[Any, Any]) -> Records:
    for name, column in data.items():
        if isinstance(column, str | bytes | Mapping) or not isinstance(column, Iterable):
            raise TypeError(f"column {name!r} must be a sequence, not {type(column).__name__}")
    columns = {name: snapshot(column) for name, column in data.items()}
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the columns have unequal lengths: {lengths}")
    return _Columns(columns)
