"""The parts of `os.path` that are written in C. The rest is followed like any other code."""

from typing import Any

from pymr._compiler.symbolic.rules import replaces
from pymr._compiler.types.protocols import require, throw


@replaces("posix.fspath")
def _fspath(path: Any) -> Any:
    if type(path) is str or type(path) is bytes:
        return path
    if path is None or type(path) is int:
        throw(TypeError)
    name = type(path).__fspath__(path)
    require(type(name) is str or type(name) is bytes)
    return name


@replaces("posix._path_splitroot_ex")
def _splitroot(path: Any) -> Any:
    name = _fspath(path)
    slash = "/" if type(name) is str else b"/"
    slashes = len(name) - len(name.lstrip(slash))
    # POSIX lets exactly two mean something of their own.
    size = 2 if slashes == 2 else min(slashes, 1)
    return name[:0], name[:size], name[size:]


@replaces("posix._path_normpath")
def _normpath(path: Any) -> Any:
    # Before 3.13 the C function takes only a str, and at first it stopped at a NUL.
    require(type(path) is str and path != "" and "\0" not in path)
    _, root, rest = _splitroot(path)
    kept: list[str] = []
    for part in rest.split("/"):
        if part == ".." and kept and kept[-1] != "..":
            kept.pop()
        elif part and part != "." and not (part == ".." and root):
            kept.append(part)
    return root + "/".join(kept) or "."
