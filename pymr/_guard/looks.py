"""Python audits no `stat`, though `exists` can decide what an item does. So it is wrapped."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from typing import Any

from pymr._guard import effects

# Paths that this process has lately found missing.
_missing: set[Any] = set()
_MOST_MISSING = 100


def _heard(look: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(look)
    def heard(path: Any, *args: Any, **options: Any) -> Any:
        if not effects.on_event("pymr.look", (path, options.get("dir_fd"))):
            return look(path, *args, **options)
        try:
            return look(path, *args, **options)
        except FileNotFoundError:
            if len(_missing) > _MOST_MISSING:
                _missing.clear()
            _missing.add(os.path.normpath(path))
            raise

    # `shutil` asks these about the function that it is going to call.
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if look in able:
            able.add(heard)
    return heard


_WRAPPERS = {name: _heard(getattr(os, name)) for name in ("stat", "lstat", "access")}


def start_hearing() -> None:
    for name, wrapper in _WRAPPERS.items():
        if getattr(os, name) is vars(wrapper)["__wrapped__"]:
            setattr(os, name, wrapper)


@contextlib.contextmanager
def hearing() -> Iterator[None]:
    start_hearing()
    try:
        yield
    finally:
        for name, wrapper in _WRAPPERS.items():
            if getattr(os, name) is wrapper:
                setattr(os, name, vars(wrapper)["__wrapped__"])


def forgive_racing_folders() -> None:
    """For the rest of a worker's life. Another may make a folder just after this one has looked."""
    make = os.mkdir

    @functools.wraps(make)
    def mkdir(path: Any, *args: Any, **options: Any) -> None:
        was_missing = os.path.normpath(path) in _missing
        try:
            make(path, *args, **options)
        except FileExistsError:
            if not was_missing:
                raise
        finally:
            _missing.discard(os.path.normpath(path))

    os.supports_dir_fd.add(mkdir)
    os.mkdir = mkdir
