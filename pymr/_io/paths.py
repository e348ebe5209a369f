"""What a user calls their files, as a list of files."""

import errno
import glob
import io
import os
from collections.abc import Iterable
from typing import TypeAlias

Path: TypeAlias = "str | os.PathLike[str]"
Paths: TypeAlias = "Path | Iterable[Path]"

STANDARD_INPUT = "-"


def expand(paths: Paths) -> list[str]:
    """One path, glob or "-", or several. The matches of a glob are sorted."""
    # An open file is iterable, and its lines would be taken for paths.
    if isinstance(paths, io.IOBase) or not isinstance(paths, Iterable | os.PathLike):
        raise TypeError(
            f'paths must be a path, a glob, "-" or a list of them, not {type(paths).__name__}'
        )
    several = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    return [match for path in several for match in _matches(os.fsdecode(path))]


def _matches(path: str) -> list[str]:
    if path == STANDARD_INPUT:
        return [path]
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, "a folder, not a file", path)
    if os.path.exists(path) or glob.escape(path) == path:
        os.stat(path)
        return [path]
    files = sorted(match for match in glob.glob(path, recursive=True) if not os.path.isdir(match))
    if not files:
        raise FileNotFoundError(errno.ENOENT, "no file matches", path)
    return files
