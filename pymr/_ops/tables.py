"""Tables and their columns, which read their files each time that they are used."""

from __future__ import annotations

import itertools
import signal
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Unpack

from pymr._base.runs import recorded
from pymr._io.paths import Paths, expand
from pymr._io.source import Source
from pymr._jobs.options import How, Options
from pymr._native.cores import default_workers
from pymr._reducing.groups import Groups
from pymr._reducing.names import Named

if TYPE_CHECKING:
    import polars as pl

    from pymr._io.tables.cells import Place
    from pymr._io.tables.reader import Reader

_ROWS_BOXED_AT_ONCE = 1 << 14


def table(
    paths: Paths,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | int | None = None,
    footer: bool | None = None,
    types: Mapping[str, type] | None = None,
    encoding: str | None = None,
    errors: str | None = None,
) -> Table:
    r"""The rows of CSV, TSV or Parquet files, as dicts. `table(...)["name"]` is a column.

    >>> import pathlib, tempfile, pymr
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sales.csv")
    ...     _ = path.write_text("fruit;kg\nfig;1,5\nplum;NA\nfig;2\n")
    ...     sales = pymr.table(path)
    ...     pymr.reduce_by_key("sum", sales["fruit"], sales["kg"])
    Groups({'fig': 3.5, 'plum': None})

    `separator`, `decimal` and `header` (False, True or its line number) are found from the file
    unless they are given. `types` maps names to `int`, `float` or `str`. `footer=True` leaves out
    each text file's last row, and `footer=False` keeps even a row of totals. See also `lines`.
    """
    if find_spec("polars") is None:
        raise ModuleNotFoundError(
            "tables need Polars: install pymr's `tables` extra", name="polars"
        )
    from pymr._io.tables.layout import Settings
    from pymr._io.tables.reader import Reader

    # Polars' own handler restarts system calls, so Ctrl-C would not end a wait for input.
    signal.siginterrupt(signal.SIGINT, True)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise ValueError(f"separator must be one ASCII character, not {separator!r}")
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}')
    if not (header is None or header is False or (isinstance(header, int) and header > 0)):
        raise ValueError(f"header must be True, False or a line number, not {header!r}")
    if not (footer is None or isinstance(footer, bool)):
        raise ValueError(f"footer must be True or False, not {footer!r}")
    if wrong := [kind for kind in (types or {}).values() if kind not in (int, float, str)]:
        raise ValueError(f"types must be int, float or str, not {wrong[0]!r}")
    if not (files := expand(paths)):
        raise ValueError("a table needs at least one file")
    reader = Reader(
        files, Settings(separator, decimal, header, encoding, errors, footer), types or {}
    )
    return Table(reader, reader.names)


def _grouped(
    reader: Reader, by: list[str], aggregates: list[tuple[str, str | None]], options: Options
) -> tuple[list[Any], tuple[list[Any], ...]]:
    from pymr._ops.distributed_tables import group_on_cluster
    from pymr._reducing.tables import group_table

    return (group_on_cluster if options.is_cluster else group_table)(
        reader, by, aggregates, options
    )


class Table:
    """What `table` returns."""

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
        from pymr._io.tables.layout import usual_mark

        return self._reader.layout.decimal or usual_mark(self._reader.layout.separator)

    def __getitem__(self, name: str) -> Column:
        return Column(self._reader, self._resolve(name))

    def select(self, names: Iterable[str]) -> Table:
        """A table of only these columns."""
        chosen = list(
            dict.fromkeys(map(self._resolve, [names] if isinstance(names, str) else names))
        )
        if not chosen:
            raise ValueError("select needs at least one column")
        return Table(self._reader, chosen)

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows in order, as Polars DataFrames."""
        import polars as pl

        return (
            pl.DataFrame(b.columns) for b in self._reader.values(self._names, default_workers())
        )

    @recorded(input_at=None)
    def group(
        self, by: Sequence[str], aggregates: Sequence[tuple[str, str | None]], **how: Unpack[How]
    ) -> Groups:
        """For each key, a tuple of (reducer, column) results. ("count", None) counts rows."""
        if not by or not aggregates:
            raise ValueError("group needs at least one key column and one aggregate")
        Named([name for name, _ in aggregates], by_key=True)
        if lacking := [name for name, column in aggregates if column is None and name != "count"]:
            raise TypeError(f"{lacking[0]!r} needs a column")
        keys = list(map(self._resolve, [by] if isinstance(by, str) else by))
        wanted = [(name, None if c is None else self._resolve(c)) for name, c in aggregates]
        return Groups.from_columns(*_grouped(self._reader, keys, wanted, Options(**how)))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return itertools.chain.from_iterable(rows for (rows,), _, _ in self._runs())

    def __repr__(self) -> str:
        return f"<pymr table of {', '.join(self._names)}>"

    def _resolve(self, name: str) -> str:
        from pymr._io.tables.reader import find_column

        return self._names[find_column(name, self._names, self._reader.file)]

    def _runs(self) -> Iterator[tuple[tuple[list[dict[str, Any]]], Place, int]]:
        import polars as pl

        for columns, place, _ in self._reader.values(self._names, default_workers()):
            frame = pl.DataFrame(columns)
            for start in range(0, len(frame), _ROWS_BOXED_AT_ONCE):
                yield (frame.slice(start, _ROWS_BOXED_AT_ONCE).to_dicts(),), place, start

    def _open_source(self) -> Source:
        from pymr._io.tables.source import BatchSource

        return BatchSource(self._runs(), 1)


class Column:
    """The cells of one column, with None for those that are missing."""

    def __init__(
        self, reader: Reader, name: str, skips_missing: bool = False, is_numeric: bool = False
    ) -> None:
        self._reader = reader
        self.name = name
        self._skips_missing = skips_missing
        self._is_numeric = is_numeric

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(
            cells.to_list() for (cells,), _ in self._batches([self])
        )

    def __repr__(self) -> str:
        return f"<pymr column {self.name!r}>"

    def _batches(self, columns: Sequence[Column]) -> Iterator[tuple[list[pl.Series], Place]]:
        names = [column.name for column in columns]
        for batch, place, _ in self._reader.values(names, default_workers(), self._is_numeric):
            yield [cells.drop_nulls() for cells in batch] if self._skips_missing else batch, place

    def _present(self, reducers: Sequence[str]) -> Column:
        """The cells that these named reducers see."""
        from pymr._reducing.tables import NEED_NUMBERS

        return Column(self._reader, self.name, True, not NEED_NUMBERS.isdisjoint(reducers))

    def _shares_table(self, other: object) -> bool:
        return isinstance(other, Column) and other._reader is self._reader

    def _open_source(self, *others: Column) -> Source:
        from pymr._io.tables.source import BatchSource, as_column

        columns = [self, *others]
        runs = ((tuple(map(as_column, b)), place, 0) for b, place in self._batches(columns))
        return BatchSource(runs, len(columns))

    def _reduce_by_key(self, named: Named, values: Any, options: Options) -> Groups | None:
        if values is not None and not self._shares_table(values):
            return None
        aggregates = [(name, None if values is None else values.name) for name in named.names]
        keys, results = _grouped(self._reader, [self.name], aggregates, options)
        return Groups.from_columns(keys, results if named.is_tuple else results[0])
