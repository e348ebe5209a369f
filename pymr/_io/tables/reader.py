"""The columns in use, from all the files of a table, in batches."""

import functools
import operator
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

from pymr._base.errors import InputError
from pymr._base.threads import in_order
from pymr._io.dataset import Use
from pymr._io.tables import cells
from pymr._io.tables.block import Block, Codes
from pymr._io.tables.delimited import Delimited
from pymr._io.tables.formats import TableFile, open_file
from pymr._io.tables.layout import Layout, Settings
from pymr._io.tables.parquet import Slice

# Each holds a block or two, so this bounds the memory.
_MOST_THREADS = 8
_PLAIN = Layout(",", ".", [], 0, False, [])


class Batch(NamedTuple):
    columns: list[pl.Series]
    place: cells.Place
    # By index in `columns`. Only one that is read as `Use.KEY` can have any.
    codes: Codes


# Only `Use.VALUE` needs a column's type before the first batch. The text of a `Use.KEY` stays as it
# is written, until `Reader.typed_keys` is given the distinct ones.
Request = list[tuple[str, Use]]


def find_column(name: str, names: list[str], file: str) -> int:
    found = [i for i, each in enumerate(names) if each == name]
    found = found or [i for i, each in enumerate(names) if _folded(each) == _folded(str(name))]
    if len(found) != 1:
        problem = "more than one column matches" if found else "there is no column"
        listed = ", ".join(map(repr, names))
        raise KeyError(f"{file}: {problem} {name!r}: the columns are {listed}")
    return found[0]


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


class Reader:
    def __init__(self, paths: list[str], settings: Settings, types: Mapping[str, type]) -> None:
        self._paths, self._settings = paths, settings
        self._first = self._open(paths[0])
        self.is_text = isinstance(self._first, Delimited)
        self.file, self.names = self._first.name, self._first.names
        self.layout = self._first.layout if isinstance(self._first, Delimited) else _PLAIN
        self._types = {self.resolve(name): kind for name, kind in types.items()}

    def resolve(self, name: str) -> str:
        return str(self.names[find_column(name, self.names, self.file)])

    def batches(self, request: Request, threads: int) -> Iterator[Batch]:
        files = [
            self._first if path == self._paths[0] else self._open(path) for path in self._paths
        ]
        unknown = [name for name, use in request if use is Use.VALUE and name not in self._types]
        dtypes = self._survey(files, unknown, threads) if unknown else {}
        tasks = self._tasks(files, request, dtypes)
        # In a pipe, the first batch settles the types, so the batches go one by one.
        is_settled = all(file.can_reread for file in files) or not unknown
        yield from _run(tasks, threads if is_settled else 1)

    def typed_keys(self, keys: pl.Series) -> pl.Series:
        """For the distinct keys of a column that was read as `Use.KEY`."""
        if keys.dtype != pl.Categorical:
            return keys
        return cells.inferred(keys.cast(pl.String), self.layout, lambda _: self.file)

    def _open(self, path: str) -> TableFile:
        return open_file(path, self._settings)

    def _survey(self, files: list[Any], names: list[str], threads: int) -> dict[str, Any]:
        """The type of each column, from a pass over the text files."""
        texts = [f for f in dict.fromkeys(files) if isinstance(f, Delimited) and f.can_reread]
        tasks = self._tasks(texts, [(name, Use.VALUE) for name in names], None)
        dtypes: dict[str, Any] = {}
        for batch in _run(tasks, threads):
            for name, dtype in zip(names, (each.dtype for each in batch.columns), strict=True):
                dtypes[name] = max(dtypes.get(name, dtype), dtype, key=cells.WIDENING.index)
        return dtypes

    def _tasks(
        self, files: list[Any], request: Request, dtypes: dict[str, Any] | None
    ) -> Iterator[Callable[[], Batch]]:
        for file in files:
            try:
                positions = [find_column(name, file.names, file.name) for name, _ in request]
            except KeyError as error:
                raise InputError(error.args[0]) from None
            is_mixed = not all(isinstance(each, Delimited) for each in files)
            uses = [(n, Use.VALUE if is_mixed and use is Use.KEY else use) for n, use in request]
            for block in file.blocks():
                yield functools.partial(self._batch, block, positions, uses, dtypes)

    def _batch(
        self, block: Block | Slice, positions: list[int], request: Request, dtypes: Any
    ) -> Batch:
        distinct = list(dict.fromkeys(positions))
        codes: Codes = {}
        if isinstance(block, Slice):
            read = block.read(distinct)
        else:
            plain = dict.fromkeys(distinct, pl.String)
            direct = {
                position: _direct_type(block.layout, position, use)
                for position, (name, use) in zip(positions, request, strict=True)
                if positions.count(position) == 1 and name not in self._types
            }
            read = []
            # A cell that Polars cannot parse by itself sends the block the slower way.
            with suppress(pl.exceptions.ComputeError):
                read, codes = block.read(plain | direct)
            read = read or block.read(plain)[0]
        columns = [
            self._typed(read[distinct.index(position)].alias(name), use, block, dtypes)
            for position, (name, use) in zip(positions, request, strict=True)
        ]
        return Batch(columns, block.place, {positions.index(at): codes[at] for at in codes})

    def _typed(self, column: pl.Series, use: Use, block: Block | Slice, dtypes: Any) -> pl.Series:
        kind = self._types.get(column.name)
        layout = block.layout if isinstance(block, Block) else _PLAIN
        if isinstance(block, Slice):
            is_number = column.dtype.is_numeric() or column.dtype in (
                pl.Boolean,
                pl.Null,
                pl.Duration,
            )
            if kind or (use is Use.NUMBER and not is_number) or column.dtype == pl.Categorical:
                column = column.cast(pl.String)
            if not kind and use is not Use.NUMBER:
                return column
        if column.dtype != pl.String:
            return column
        if kind in (int, float) or use is Use.NUMBER:
            column = cells.numbers(column, layout, block.place, whole=kind is int)
            return column.cast(pl.Float64) if kind is float else column
        if kind is str:
            return column.replace("", None)
        if use is Use.KEY:
            return column.cast(pl.Categorical)
        if use is Use.PRESENCE or (dtypes and dtypes.get(column.name) == pl.String):
            return cells.without_missing(column)
        found = cells.inferred(column, layout, block.place)
        if dtypes is None:
            return found
        if dtypes.get(column.name, pl.Null) == pl.Null:
            dtypes[column.name] = found.dtype
        dtype = dtypes[column.name]
        if cells.WIDENING.index(found.dtype) > cells.WIDENING.index(dtype):
            wider = "str" if found.dtype == pl.String else "float"
            row = column.cast(dtype, strict=False).is_null() & found.is_not_null()
            raise InputError(
                f"{block.place(row.arg_max() or 0)}: column {column.name!r} changes type, and the "
                f"rows above cannot be read again. Pass types={{{column.name!r}: {wider}}}."
            )
        return found.cast(dtype)


def _run(tasks: Iterator[Callable[[], Batch]], threads: int) -> Iterator[Batch]:
    return in_order(operator.call, tasks, min(threads, _MOST_THREADS))


def _direct_type(layout: Layout, position: int, use: Use) -> Any:
    if use is Use.KEY:
        return pl.Categorical
    if use is not Use.NUMBER:
        return pl.String
    if any("." in row[position] for row in layout.sample):
        return pl.Float64 if layout.decimal == "." else pl.String
    return pl.Int64
