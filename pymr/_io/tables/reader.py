"""The columns in use, from all the files of a table, in batches."""

import copy
import functools
import operator
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, Self, TypeVar

import polars as pl

from pymr._base.errors import InputError
from pymr._base.threads import in_order
from pymr._io.dataset import Use
from pymr._io.tables import numerals
from pymr._io.tables.block import Block, Codes
from pymr._io.tables.cells import Format, Place
from pymr._io.tables.delimited import Delimited
from pymr._io.tables.errors import polars_errors
from pymr._io.tables.formats import open_file
from pymr._io.tables.inference import Typing, with_nanoseconds
from pymr._io.tables.layout import Settings

T = TypeVar("T")

# Each holds a block or two, so this bounds the memory.
_MOST_THREADS = 8

# A column's name and use. With no use, a text file's cells come just as they are written. So do
# those of a `Use.CODED_KEY`, until `Reader.typed_keys` is given the distinct ones.
Request = list[tuple[str, Use | None]]


class Batch(NamedTuple):
    columns: list[pl.Series]
    place: Place
    # By index in `columns`. Only one that is read as `Use.CODED_KEY` can have any.
    codes: Codes
    # For each column, if the file is text.
    formats: list[Format] | None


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
        self._first = open_file(paths[0], settings)
        self.is_text = isinstance(self._first, Delimited)
        self.file, self.names = self._first.name, self._first.names
        self._types = {self.resolve(name): kind for name, kind in types.items()}
        self._infers_keys = True
        self._plain = Format(",", settings.decimal or ".", set(), settings.missing)

    def resolve(self, name: str) -> str:
        return self.names[find_column(name, self.names, self.file)]

    def decimal_mark(self, name: str | None = None) -> str:
        """In the first file: that column's, or else the first that any column shows."""
        if not isinstance(self._first, Delimited):
            return self._settings.decimal or "."
        layout = self._first.layout
        usual, shown = (
            numerals.usual_mark(layout.dialect.separator),
            [f.mark for f in layout.formats],
        )
        own = name and shown[self.names.index(name)]
        return own or (usual if usual in shown else next(filter(None, shown), usual))

    def keeping_keys(self) -> Self:
        """The same, but a text file's keys stay text unless they are given a type."""
        reader = copy.copy(self)
        reader._infers_keys = False
        return reader

    def batches(self, request: Request, threads: int) -> Iterator[Batch]:
        files = [self._first, *(open_file(path, self._settings) for path in self._paths[1:])]
        texts = [file for file in files if isinstance(file, Delimited)]
        if len(texts) < len(files):
            request = [(name, use and min(use, Use.KEY)) for name, use in request]
        typing = Typing(request, self._types, self._plain)
        rereadable = [file for file in texts if file.can_reread]
        if rereadable:
            typing.settle(functools.partial(self._survey, rereadable, threads))
        # In a pipe, the first batch settles the types, so the batches go one by one.
        is_settled = len(rereadable) == len(texts) or not typing.is_inferring

        def typed(batch: Batch, is_surveyed: bool) -> Batch:
            return batch._replace(
                columns=typing.typed(batch.columns, batch.formats, batch.place, is_surveyed)
            )

        yield from self._map(typed, files, request, threads if is_settled else 1)

    def typed_keys(self, keys: pl.Series) -> pl.Series:
        """For the distinct keys of a column that was read as `Use.CODED_KEY`."""
        if keys.dtype != pl.Categorical:
            return keys if self._infers_keys else with_nanoseconds(keys)
        if not self._infers_keys:
            return self._plain.text(keys.cast(pl.String))
        typing = Typing([(keys.name, Use.KEY)], {}, self._plain)
        return typing.typed([keys.cast(pl.String)], [self._plain], str, is_surveyed=False)[0]

    def _survey(
        self, files: list[Any], threads: int, names: list[str], f: Callable[..., T]
    ) -> Iterator[list[T]]:
        def look(batch: Batch, _: bool) -> list[T]:
            pairs = enumerate(zip(batch.columns, batch.formats or (), strict=True))
            return [f(index, *pair, batch.place) for index, pair in pairs]

        return self._map(look, files, [(name, None) for name in names], threads)

    def _map(
        self, f: Callable[[Batch, bool], T], files: list[Any], request: Request, threads: int
    ) -> Iterator[T]:
        def tasks() -> Iterator[Callable[[], T]]:
            for file in files:
                try:
                    positions = [find_column(name, file.names, file.name) for name, _ in request]
                except KeyError as error:
                    raise InputError(error.args[0]) from None
                for block in file.blocks():
                    yield functools.partial(run, file, block, positions)

        def run(file: Any, block: Any, positions: list[int]) -> T:
            with polars_errors(file.name):
                return f(self._read(block, positions, request), file.can_reread)

        return in_order(operator.call, tasks(), min(threads, _MOST_THREADS))

    def _read(self, block: Any, positions: list[int], request: Request) -> Batch:
        distinct, formats = list(dict.fromkeys(positions)), None
        codes: Codes = {}
        if isinstance(block, Block):
            formats = [block.layout.formats[position] for position in positions]
            plain = dict.fromkeys(distinct, pl.String)
            direct = {
                position: _direct_type(format, use)
                for position, format, (name, use) in zip(positions, formats, request, strict=True)
                if positions.count(position) == 1 and name not in self._types
            }
            read: list[pl.Series] = []
            # A cell that Polars cannot parse by itself sends the block the slower way.
            with suppress(pl.exceptions.ComputeError):
                read, codes = block.read(plain | direct)
            read = read or block.read(plain)[0]
        else:
            read = block.read(distinct)
        named = zip(positions, request, strict=True)
        columns = [read[distinct.index(position)].alias(name) for position, (name, _) in named]
        return Batch(
            columns, block.place, {positions.index(at): codes[at] for at in codes}, formats
        )


def _direct_type(format: Format, use: Use | None) -> Any:
    if use is Use.CODED_KEY:
        return pl.Categorical
    if use is not Use.NUMBER or any(map(str.isdigit, "".join(format.missing or ()))):
        return pl.String
    return {None: pl.Int64, ".": pl.Float64}.get(
        format.mark if format.has_decimals else None, pl.String
    )
