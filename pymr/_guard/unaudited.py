"""Wraps the calls that matter to the guard and that Python does not audit, such as `os.stat`."""

import contextlib
import functools
import os
import posix
import time
from collections.abc import Callable, Iterator
from typing import Any

from pymr._guard import effects, traces

# Paths that this process has lately found missing, each with its CPU time just then.
_missing: dict[Any, float] = {}
_MOST_MISSING = 100
# An item that computes for longer between looking for a folder and making it does so on purpose.
_AT_ONCE_SECONDS = 0.002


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
            _missing[os.path.normpath(path)] = time.thread_time()
            raise

    return _as_able_as(look, heard)


def _with_folder(open_path: Callable[..., int]) -> Callable[..., int]:
    @functools.wraps(open_path)
    def open_in_folder(*args: Any, **options: Any) -> int:
        with effects.opening_in(options.get("dir_fd")):
            return open_path(*args, **options)

    return _as_able_as(open_path, open_in_folder)


def _as_able_as(function: Any, wrapper: Callable[..., Any]) -> Callable[..., Any]:
    """`shutil` asks these sets about the function that it is going to call."""
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if function in able:
            able.add(wrapper)
    return wrapper


# Each with its module and name. Where the program has put in its own function, that is left.
_WRAPPERS: list[tuple[Any, str, Any]] = [
    *((os, name, _heard(getattr(posix, name))) for name in ("stat", "lstat", "access")),
    (os, "open", _with_folder(posix.open)),
    (time, "sleep", traces.discounted(time.sleep)),
]


def start_hearing(of_files: bool = True) -> None:
    for module, name, wrapper in _WRAPPERS:
        is_original = getattr(module, name) is wrapper.__wrapped__
        if is_original and (of_files or module is not os):
            setattr(module, name, wrapper)


@contextlib.contextmanager
def hearing() -> Iterator[None]:
    start_hearing()
    try:
        yield
    finally:
        for module, name, wrapper in _WRAPPERS:
            if getattr(module, name) is wrapper:
                setattr(module, name, wrapper.__wrapped__)


def forgive_racing_folders(on_clash: Callable[[str], None]) -> None:
    """For the rest of a worker's life. Another may make a folder just after this one has looked."""
    make = os.mkdir

    @functools.wraps(make)
    def mkdir(path: Any, *args: Any, **options: Any) -> None:
        missed_at = _missing.pop(os.path.normpath(path), None)
        was_at_once = time.thread_time() - (missed_at or 0.0) < _AT_ONCE_SECONDS
        try:
            make(path, *args, **options)
        except FileExistsError:
            if missed_at is None:
                raise
            if not was_at_once:
                on_clash(os.path.realpath(os.fsdecode(path)))

    os.mkdir = _as_able_as(make, mkdir)
