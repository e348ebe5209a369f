"""The rows of a DataFrame, as `apply(axis=1)` gives them: in its columns' common dtype."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from pymr._base.forks import cached_property
from pymr._columns.pandas_series import PandasSeries
from pymr._columns.rows import NAME, Field, Header, Positions, RowStore

# Cells are boxed a block at a time. A short step needs few, and each block has a fixed cost.
_FIRST_BLOCK, _LARGEST_BLOCK = 512, 4096


class FrameRows(RowStore):
    def __init__(self, frame: Any) -> None:
        super().__init__()
        self._pandas = sys.modules["pandas"]
        # pandas copies on writing, so what the function assigns to the frame does not show here.
        self._frame = frame.copy(deep=False)
        self._model = frame.iloc[0]
        dtype = self._model.dtype
        self._is_plain = isinstance(dtype, np.dtype) and dtype.kind not in "mM"
        self._boxed: tuple[range, Any, list[Any]] = range(0), None, []

    @cached_property
    def header(self) -> Header:
        kind, labels = type(self._model), tuple(self._frame.columns)
        is_plain = kind is self._pandas.Series and {int, str}.issuperset(map(type, labels))
        return Header(kind, labels if is_plain else None)

    def rows(self, positions: Positions) -> Iterator[Any]:
        """As in pandas, a Series is refilled; but here only one that nobody holds or has altered.

        Two take turns, since a loop holds its last item while it asks for the next.
        """
        rename, references, is_plain = object.__setattr__, sys.getrefcount, self._is_plain
        seat: list[Any] = [None] * 5
        other = seat.copy()
        for cells, name in self._contents(positions):
            seat, other = other, seat
            row, manager, labels, unshared, attributes = seat
            is_spent = row is None or references(row) > unshared or row._mgr is not manager
            if (
                is_spent
                or manager.axes[0] is not labels
                or row._attrs
                or len(vars(row)) > attributes
            ):
                row = seat[0] = self._new_row(cells)
                manager = row._mgr
                rename(row, "_name", name)
                seat[1:] = manager, manager.axes[0], references(row), len(vars(row))
            manager.set_values(cells)
            if not is_plain:
                # The block remembers its last array.
                getattr(manager.blocks[0], "_cache", {}).pop("array_values", None)
            rename(row, "_name", name)
            yield row

    def _new_row(self, cells: Any) -> Any:
        """Quicker than a copy, which would also track who shares its cells and its labels."""
        model = self._model
        manager = type(model._mgr).from_array(cells, model.index)
        row = model._constructor_from_mgr(manager, manager.axes)
        is_bare = type(row) is self._pandas.Series and not model.attrs
        return row if is_bare and model.flags.allows_duplicate_labels else row.__finalize__(model)

    def _contents(self, positions: Positions) -> Iterator[tuple[Any, Any]]:
        start, size = 0, _FIRST_BLOCK
        while len(block := positions[start : start + size]):
            if not self._is_plain:
                yield from self._built_by_pandas(block)
            elif isinstance(block, range):
                yield from self._run_of_rows(block)
            else:
                yield from zip(
                    self._part(block).values.copy("K"), self._names_at(block), strict=True
                )
            start, size = start + size, min(2 * size, _LARGEST_BLOCK)

    def _run_of_rows(self, block: range) -> Iterator[tuple[Any, Any]]:
        """Planning looks at the same rows more than once, so the last block is kept."""
        held, values, names = self._boxed
        if block[0] not in held or block[-1] not in held:
            held = range(len(self._frame))[block.start :][: max(len(block), _FIRST_BLOCK)]
            self._boxed = _, values, names = held, self._part(held).values, self._names_at(held)
        window = slice(block.start - held.start, block.stop - held.start)
        return zip(values[window].copy("K"), names[window], strict=True)

    def _built_by_pandas(self, block: Positions) -> Iterator[tuple[Any, Any]]:
        from pandas.core.apply import frame_apply

        applying = frame_apply(self._part(block).copy(), id, axis=1, args=(), kwargs={})
        arrays = (row._values for row in applying.series_generator)
        return zip(arrays, self._names_at(block), strict=True)

    def _names_at(self, positions: Positions) -> list[Any]:
        """pandas iterates over the whole index for a NumPy dtype, and otherwise subscripts it."""
        index = self._frame.index
        if not isinstance(self._model.dtype, np.dtype):
            return [index[int(position)] for position in positions]
        # A gap anywhere in a level of a MultiIndex makes floats of all its integers.
        names = index.values if isinstance(index, self._pandas.MultiIndex) else index
        is_a_run = isinstance(positions, range)
        return list(names[slice(positions[0], positions[-1] + 1) if is_a_run else positions])

    def _part(self, positions: Positions) -> Any:
        if not isinstance(positions, range):
            return self._frame.take(positions)
        is_whole = len(positions) == len(self._frame)
        return self._frame if is_whole else self._frame.iloc[positions.start : positions.stop]

    def lasting_objects(self, positions: Positions) -> list[Any]:
        cells = (Field(array).at(positions).values for array in self._object_arrays)
        return [*(cell for column in cells for cell in column), *self._categories]

    @cached_property
    def _categories(self) -> list[Any]:
        found = (getattr(dtype, "categories", None) for dtype in self._frame.dtypes)
        return [x for each in found if each is not None and each.dtype == object for x in each]

    @cached_property
    def _object_arrays(self) -> list[Any]:
        def may_hold_objects(dtype: Any) -> bool:
            coded = self._pandas.StringDtype, self._pandas.CategoricalDtype
            return dtype.kind == "O" and not isinstance(dtype, coded)

        frame = self._frame
        places = [place for place, dtype in enumerate(frame.dtypes) if may_hold_objects(dtype)]
        columns = [frame.iloc[:, place] for place in places]
        columns += [frame.index] if frame.index.dtype == object else []
        return [column.to_numpy(object) for column in columns]

    def _read(self, place: int) -> Field | None:
        if place == NAME:
            return self._names()
        column, dtype = self._frame.iloc[:, place], self._model.dtype
        is_boxed = dtype.type is str or dtype.kind == "M"
        if dtype.name == "object" or (column.dtype == dtype and is_boxed and not _is_arrows(dtype)):
            return _as_objects(column)
        if not (_is_numeric(dtype) and _is_numeric(column.dtype)):
            return None
        numbers = _numbers(column.astype(dtype))
        kind = type(self._pandas.Series(np.zeros(1, numbers.values.dtype), dtype=dtype).iloc[0])  # type: ignore[union-attr]
        return numbers._replace(numpy_type=kind if issubclass(kind, np.generic) else None)

    def _names(self) -> Field | None:
        index = self._frame.index
        if isinstance(index, self._pandas.RangeIndex):
            return Field(np.arange(len(index)) * index.step + index.start)
        is_numpy = isinstance(index.dtype, np.dtype) and _is_numeric(index.dtype)
        is_boxed = index.dtype.type is str or isinstance(index, self._pandas.DatetimeIndex)
        if is_boxed or (is_numpy and self._is_plain):
            return _as_objects(self._pandas.Series(index))
        return Field(list(index)) if self._is_plain else None


def _is_arrows(dtype: Any) -> bool:
    return hasattr(dtype, "pyarrow_dtype")


def _is_numeric(dtype: Any) -> bool:
    """Whether it is NumPy's, or one of pandas' own with a mask, and fits in a word."""
    if type(dtype).__module__.startswith("pandas") and not _is_arrows(dtype):
        dtype = getattr(dtype, "numpy_dtype", None)
    return isinstance(dtype, np.dtype) and dtype.isnative and dtype.char in "?bhilBHILfd"


def _numbers(column: Any) -> Field:
    if isinstance(column.dtype, np.dtype):
        return Field(column.to_numpy())
    values = column.to_numpy(column.dtype.numpy_dtype, na_value=False)
    return Field(values, PandasSeries(column).missing(), column.dtype.na_value)


def _as_objects(column: Any) -> Field:
    """The cells of `column.astype(object)`."""
    if _is_numeric(column.dtype):
        return _numbers(column)
    series = PandasSeries(column)
    return Field(
        series.texts() or series.times() or np.asarray(column.array.astype(object)).tolist()
    )
