"""The files of a Hive folder, and the columns that the names of its subfolders hold."""

import errno
import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

import polars as pl

from pymr._base.errors import InputError

_MISSING = "__HIVE_DEFAULT_PARTITION__"
_MARKER = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_\w+|.*_\$folder\$")


def is_partition(name: str) -> bool:
    return name.find("=") > 0


def is_marker(path: str) -> bool:
    """Whether it is one of the files that writers leave beside the data."""
    return _MARKER.fullmatch(os.path.basename(path)) is not None


def is_hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and not is_partition(name))


def files_in(folder: str) -> Iterator[str]:
    names = sorted(os.listdir(folder))
    if "_delta_log" in names:
        # Its old files stay beside the new ones, so rows would be counted twice.
        raise IsADirectoryError(errno.EISDIR, "a Delta Lake table, which pymr cannot read", folder)
    for name in names:
        if not is_hidden(name) and not is_marker(name):
            path = os.path.join(folder, name)
            yield from files_in(path) if os.path.isdir(path) else [path]


def partition_columns(paths: list[str], root: str) -> dict[str, pl.Series]:
    """Each has a value for each file."""
    found = [_partitions(path, root) for path in paths]
    names = dict.fromkeys(name for each in found for name in each)
    return {name: _typed(name, [each.get(name) for each in found]) for name in names}


def _partitions(path: str, root: str) -> dict[str, str | None]:
    """Those under the root, and those that the root itself ends with."""
    folders = os.path.abspath(path).split(os.sep)[:-1]
    start = min(len(root.split(os.sep)), len(folders))
    while start and is_partition(folders[start - 1]):
        start -= 1
    values: dict[str, str | None] = {}
    for folder in filter(is_partition, folders[start:]):
        name, text = map(_unescaped, folder.split("=", 1))
        value = None if text == _MISSING else text
        if values.setdefault(name, value) != value:
            raise InputError(f"{path}: its folders give the column {name!r} two values")
    return values


def _unescaped(text: str) -> str:
    with suppress(UnicodeDecodeError):
        text = unquote(text, errors="strict")
    return os.fsencode(text).decode(errors="backslashreplace")


def _typed(name: str, texts: list[str | None]) -> pl.Series:
    """Numbers only if each would be printed as it is written."""
    for kind, dtype, limit in ((int, pl.Int64, 2**63), (float, pl.Float64, math.inf)):
        with suppress(ValueError):
            numbers = {text: kind(text) for text in texts if text is not None}
            is_distinct = len(set(numbers.values())) == len(numbers)
            if is_distinct and all(str(n) == t and abs(n) < limit for t, n in numbers.items()):
                return pl.Series(name, [numbers.get(text or "") for text in texts], dtype)
    return pl.Series(name, texts, pl.String)
