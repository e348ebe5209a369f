"""What a user calls their files, as a list of files."""

import errno
import glob
import io
import os
from collections.abc import Callable, Iterable
from typing import TypeAlias

Path: TypeAlias = "str | os.PathLike[str]"
Paths: TypeAlias = "Path | Iterable[Path]"

STANDARD_INPUT = "-"


def expand(paths: Paths) -> list[str]:
    """One path, glob or "-", or several. The matches of a glob are sorted."""
    return [match for path in listed(paths) for match in matches(path)]


def listed(paths: Paths) -> list[str]:
    # An open file is iterable, and its lines would be taken for paths.
    if isinstance(paths, io.IOBase) or not isinstance(paths, Iterable | os.PathLike):
        raise TypeError(
            f'paths must be a path, a glob, "-" or a list of them, not {type(paths).__name__}'
        )
    several = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    return [os.fsdecode(path) for path in several]


def matches(path: str, keeps: Callable[[str], bool] = lambda _: False) -> list[str]:
    """A glob passes over folders, apart from those that `keeps`."""
    if path == STANDARD_INPUT:
        return [path]
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, "a folder, not a file", path)
    if os.path.exists(path) or glob.escape(path) == path:
        os.stat(path)
        return [path]
    found = glob.glob(path, recursive=True)
    files = sorted(
        match for match in found if not os.path.isdir(match) or keeps(match.rstrip(os.sep))
    )
    if not files:
        raise FileNotFoundError(errno.ENOENT, "no file matches", path)
    return files
