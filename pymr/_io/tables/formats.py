"""Finds the files of a table, and chooses the reader of each."""

import errno
import itertools
import os
import re
import sys
from contextlib import closing, suppress
from pathlib import PurePath

from pymr._base.errors import InputError
from pymr._io.paths import STANDARD_INPUT, Paths, listed, matches
from pymr._io.tables import hive
from pymr._io.tables.delimited import Delimited
from pymr._io.tables.json_lines import JsonLines, looks_like_json
from pymr._io.tables.layout import Settings
from pymr._io.tables.parquet import Parquet
from pymr._io.tables.parquet_footer import MAGIC
from pymr._io.tables.parquet_set import ParquetSet
from pymr._io.text_blocks import Decoding, utf8_pieces
from pymr._io.text_files import UnreadableError

TableFile = Delimited | JsonLines | Parquet | ParquetSet

_SAMPLE_BYTES = 1 << 12
_JSON_NAME = re.compile(r"\.(jsonl?|ndjson)(\.(gz|bz2|xz|zstd?))?$", re.IGNORECASE)


class _Together(str):
    """The name of files of one format that are opened as one, so that they share their columns."""

    __slots__ = ("files", "root")
    files: list[str]
    root: str

    # Two sets may start with the same file.
    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__


def table_files(paths: Paths) -> list[str]:
    """Each is for `open_file`, and may stand for several files."""
    given = listed(paths)
    files = [file for path in given for file in _files(path)]
    formats = {file: _format(file) for file in files}
    if "parquet" in formats.values():
        files = [file for file in files if not hive.is_marker(file)]
    if len(given) == 1 and files == given:
        return files
    folders = [path for path in given if os.path.isdir(path)]
    found: list[str] = []
    for form, run in itertools.groupby(files, formats.get):
        alike = list(run)
        found += [_together(alike, folders)] if form else alike
    return found


def open_file(path: str, settings: Settings) -> TableFile:
    files = path.files if isinstance(path, _Together) else [path]
    form = _format(files[0])
    if form == "parquet" and isinstance(path, _Together):
        return ParquetSet(str(path), files, path.root)
    if form == "parquet":
        return Parquet(path)
    decoding = Decoding.of(settings.encoding, settings.errors)
    # A separator says that the file is CSV, whatever its first cell holds.
    if form == "json" or (not settings.separator and looks_like_json(_start(path, decoding))):
        return JsonLines(files, decoding)
    return Delimited(path, settings)


def _files(path: str) -> list[str]:
    if path != STANDARD_INPUT and os.path.isdir(path):
        return _parquet_files(path)
    found = matches(path, keeps=lambda folder: hive.is_partition(os.path.basename(folder)))
    if found == [path]:
        return found
    # With `**`, a folder's files are matched beside it.
    parents = {str(parent) for each in found for parent in PurePath(each).parents}
    found = [each for each in found if os.path.normpath(each) not in parents]
    files = [f for each in found for f in (_parquet_files(each) if os.path.isdir(each) else [each])]
    start = len(os.path.dirname(re.split(r"[*?[]", path)[0]))
    return [file for file in files if not _is_unfinished(file, start)]


def _is_unfinished(file: str, start: int) -> bool:
    """As is what a job leaves in `_temporary`. Only folders from `start` on are looked at."""
    folders = file[start:].split(os.sep)[:-1]
    return any(map(hive.is_hidden, folders)) and _format(file) == "parquet"


def _parquet_files(folder: str) -> list[str]:
    files = list(hive.files_in(folder))
    other = next((file for file in files if _format(file) != "parquet"), None)
    if other or not files:
        what = f"{os.path.relpath(other, folder)} is not Parquet" if other else "it has no files"
        reason = f"a folder is read as Parquet, but {what}. Name the files with a glob"
        raise IsADirectoryError(errno.EISDIR, reason, folder)
    return files


def _together(files: list[str], folders: list[str]) -> _Together:
    is_whole = len(folders) == 1 and all(file.startswith(folders[0]) for file in files)
    together = _Together(folders[0] if is_whole else files[0])
    places = [os.path.dirname(file) for file in files] + folders
    together.files, together.root = files, os.path.commonpath(map(os.path.abspath, places))
    return together


def _format(path: str) -> str | None:
    if path.lower().endswith((".parquet", ".pq")):
        return "parquet"
    if _JSON_NAME.search(path):
        return "json"
    if path != STANDARD_INPUT and os.path.isfile(path):
        with open(path, "rb") as file:
            # A page or a footer follows, where a header such as PAR1,PAR2 has text.
            if file.read(len(MAGIC) + 1) == MAGIC + b"\x15":
                return "parquet"
    return None


def _start(path: str, decoding: Decoding) -> str:
    """As much of the first text as can be seen without using it up."""
    if path == STANDARD_INPUT:
        peek = getattr(sys.stdin.buffer, "peek", None)
        return str(peek(_SAMPLE_BYTES).decode(decoding.encoding, "replace")) if peek else ""
    if os.path.isfile(path):
        pieces = utf8_pieces(path, decoding, _SAMPLE_BYTES)
        with suppress(UnreadableError, InputError), closing(pieces):  # type: ignore[type-var]
            return next(filter(None, pieces), b"")[:_SAMPLE_BYTES].decode(errors="replace")
    return ""
