"""Finds the files of a table, and chooses the reader of each."""

from pymr._io.paths import Paths, expand
from pymr._io.tables.delimited import Delimited
from pymr._io.tables.layout import Settings
from pymr._io.tables.parquet import Parquet

TableFile = Delimited | Parquet


def table_files(paths: Paths) -> list[str]:
    return expand(paths)


def open_file(path: str, settings: Settings) -> TableFile:
    is_parquet = path.lower().endswith((".parquet", ".pq"))
    return Parquet(path) if is_parquet else Delimited(path, settings)
