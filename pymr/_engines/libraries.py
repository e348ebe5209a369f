"""Keeps BLAS and OpenMP to each worker's share of the cores."""

import functools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Importing it changes the environment, which would pass for a side effect of the function.
_SET_BY_THREADPOOLCTL = "KMP_DUPLICATE_LIB_OK"


def find() -> Any:
    return _search(len(sys.modules))


@functools.lru_cache(maxsize=1)
def _search(modules_loaded: int) -> Any:
    """The search takes milliseconds, and only an import can add to what it finds."""
    setting = os.environ.get(_SET_BY_THREADPOOLCTL)
    from threadpoolctl import ThreadpoolController

    if setting is None:
        os.environ.pop(_SET_BY_THREADPOOLCTL, None)
    return ThreadpoolController().lib_controllers


class _Limits:
    """Jobs overlap, so the first to start saves the settings and the last to end restores them."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.jobs = 0
        self.saved: dict[str, tuple[Any, int]] = {}


_limits = _Limits()
os.register_at_fork(after_in_child=_limits.reset)


@contextmanager
def threads_limited(threads: int) -> Iterator[None]:
    with _limits.lock:
        _limits.jobs += 1
        for library in find():
            if library.num_threads > threads:
                _limits.saved.setdefault(library.filepath, (library, library.num_threads))
                library.set_num_threads(threads)
    try:
        yield
    finally:
        with _limits.lock:
            _limits.jobs = max(0, _limits.jobs - 1)
            while _limits.saved and not _limits.jobs:
                library, count = _limits.saved.popitem()[1]
                library.set_num_threads(count)


def limit(threads: int, only: str | None = None) -> None:
    """For the rest of a worker's life. `only="openmp"` affects no other thread."""
    for library in find():
        if only in (None, library.user_api) and library.num_threads > threads:
            library.set_num_threads(threads)
