"""A table's rows and columns, which read their files each time that they are used."""

import itertools
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, Self

import polars as pl

from pymr._columns.containers import argument_column, ready_column
from pymr._columns.missing import Nullable, split_missing
from pymr._columns.rows import RowColumn
from pymr._io.chunks import Chunk
from pymr._io.dataset import Dataset, Use
from pymr._io.source import Source
from pymr._io.tables.cells import Place
from pymr._io.tables.errors import polars_errors
from pymr._io.tables.keys import TableKeys, items_of
from pymr._io.tables.reader import Batch, Reader, Request, find_column
from pymr._io.tables.row_store import TableRows
from pymr._native.cores import default_workers

_ROWS_BOXED_AT_ONCE = 1 << 14
# The place of a row holds its block in memory.
_PLACES_KEPT = 6

_Run = tuple[tuple[Any, ...], Place, int]


class Rows(Dataset):
    def __init__(self, reader: Reader, names: list[str]) -> None:
        self._reader = reader
        self._names = names

    @property
    def columns(self) -> list[str]:
        return list(self._names)

    @property
    def decimal(self) -> str:
        """The decimal mark of the first file.

        >>> import tempfile, pymr
        >>> with tempfile.NamedTemporaryFile("w") as file:
        ...     print("fruit;kg\\nfig;1,5", file=file, flush=True)
        ...     pymr.table(file.name).decimal
        ','
        """
        return self._reader.decimal_mark()

    def __getitem__(self, name: str) -> "Column":
        return Column(self._reader, [self._resolve(name)])

    def select(self, names: Iterable[str]) -> Self:
        """A table of only these columns."""
        chosen = list(
            dict.fromkeys(map(self._resolve, [names] if isinstance(names, str) else names))
        )
        if not chosen:
            raise ValueError("select needs at least one column")
        return type(self)(self._reader, chosen)

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows in order, as Polars DataFrames."""
        return (pl.DataFrame(batch.columns) for batch in self._batches(default_workers()))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return itertools.chain.from_iterable(run[0][0] for run in self._runs(default_workers()))

    def __repr__(self) -> str:
        return f"<pymr table of {', '.join(self._names)}>"

    def with_keys(self, keys: Callable[[], set[str] | None]) -> Self:
        if (wanted := keys()) is None:
            return self
        names = [name for name in self._names if name in wanted]
        return type(self)(self._reader, names or self._names[:1])

    def open(self, others: Sequence[Self], uses: Sequence[Use], threads: int) -> Source:
        return _BatchSource(self._runs(threads), 1)

    def _as_written(self, typed: Collection[str]) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """Pairs of frames. In the first, a column that is not `typed` only has the right kind of
        dtype. In the second, a text file's cells are unchanged."""
        request: Request = [(n, Use.VALUE if n in typed else Use.PRESENCE) for n in self._names]
        request += [(name, None) for name in self._names]
        for columns, *_ in self._reader.batches(request, default_workers()):
            yield (
                pl.DataFrame(columns[: len(self._names)]),
                pl.DataFrame(columns[len(self._names) :]),
            )

    def _keeping_keys(self) -> Self:
        return type(self)(self._reader.keeping_keys(), self._names)

    def _resolve(self, name: str) -> str:
        return self._names[find_column(name, self._names, self._reader.file)]

    def _batches(self, threads: int) -> Iterator[Batch]:
        return self._reader.batches([(name, Use.ITEM) for name in self._names], threads)

    def _runs(self, threads: int) -> Iterator[_Run]:
        with_gaps: set[int] = set()
        for columns, place, *_ in self._batches(threads):
            frame = pl.DataFrame(columns)
            for start in range(0, len(frame), _ROWS_BOXED_AT_ONCE):
                part = frame.slice(start, _ROWS_BOXED_AT_ONCE)
                store = TableRows(part, self._reader.file, with_gaps)
                yield (RowColumn(store, range(len(part))),), place, start


class Column(Dataset):
    """The cells of one column, with None for those that are missing; or of several, as tuples."""

    marks_missing = True

    def __init__(self, reader: Reader, names: list[str]) -> None:
        self._reader = reader
        self._names = names
        self.name = names[0]
        self.widens = reader.is_text

    @property
    def decimal(self) -> str:
        """Its decimal mark, in the first file."""
        return self._reader.decimal_mark(self.name)

    def __iter__(self) -> Iterator[Any]:
        return self.items(Use.ITEM)

    def items(self, use: Use) -> Iterator[Any]:
        batches = self._reader.batches([(name, use) for name in self._names], default_workers())
        convert = polars_errors(self._reader.file)(items_of)
        return itertools.chain.from_iterable(convert(batch.columns) for batch in batches)

    def __repr__(self) -> str:
        return f"<pymr column {self.name!r}>"

    def is_beside(self, other: object) -> bool:
        return isinstance(other, Column) and other._reader is self._reader

    def open(self, others: Sequence[Self], uses: Sequence[Use], threads: int) -> Source:
        request: Request = [(name, min(uses[0], Use.CODED_KEY)) for name in self._names]
        request += [(each.name, use) for each, use in zip(others, uses[1:], strict=True)]
        width = len(self._names)

        @polars_errors(self._reader.file)
        def run(batch: Batch) -> _Run:
            own, rest = batch.columns[:width], map(_column, batch.columns[width:], uses[1:])
            if uses[0] >= Use.CODED_KEY:
                return (TableKeys(own, batch.codes, self._reader), *rest), batch.place, 0
            return (items_of(own) if width > 1 else _column(own[0], uses[0]), *rest), batch.place, 0

        return _BatchSource(map(run, self._reader.batches(request, threads)), len(uses))


def _column(cells: pl.Series, use: Use) -> Any:
    """It holds no Polars objects, and so is safe in a forked worker."""
    if use is Use.ITEM:
        return argument_column(cells)
    values, present = (cells, None) if use > Use.ITEM else split_missing(cells)
    column: Any = range(len(values)) if use is Use.PRESENCE else ready_column(values)
    return column if present is None else Nullable(column, present)


class _BatchSource(Source):
    """Each run of items comes with the place of a row, and the number of its first row."""

    knows_places = True

    def __init__(self, runs: Iterator[_Run], width: int) -> None:
        super().__init__(Chunk.whole(([],) * width))
        self.whole = None
        self._runs = runs
        self._items_read = 0
        self._places: deque[tuple[int, Place]] = deque(maxlen=_PLACES_KEPT)

    def peek(self) -> Chunk:
        try:
            while not len(self.rest) and (run := next(self._runs, None)):
                columns, place, first_row = run
                if not first_row:
                    self._places.appendleft((self._items_read, place))
                self.rest = Chunk.whole(columns, self._items_read)
                self._items_read += len(self.rest)
        except Exception as error:
            self.failure = error
        return self.rest

    def place(self, chunk: Chunk, index: int) -> str:
        position = chunk.position(index)
        found = (place(position - start) for start, place in self._places if start <= position)
        return next(found, f"row {position + 1} of the table")

    @property
    def expected_items(self) -> int:
        return self.items_in_hand + self._items_read
