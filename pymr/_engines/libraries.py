"""Keeps BLAS and OpenMP to each worker's share of the cores.

threadpoolctl finds the libraries, but the limits are set here. Its own setters differ between
versions: from 3.8, the first thread to limit OpenBLAS owns it and the others are ignored.
"""

import ctypes
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

# Importing it changes the environment, which would pass for a side effect of the function.
_SET_BY_THREADPOOLCTL = "KMP_DUPLICATE_LIB_OK"


class Library:
    """One whose limit holds for the whole process."""

    is_per_thread = False

    def __init__(self, controller: Any) -> None:
        self.path: str = controller.filepath
        self._get, self._set = controller.get_num_threads, controller.set_num_threads

    def threads(self) -> int:
        return self._get() or 1

    def limit(self, threads: int) -> int:
        """Returns the argument that undoes it."""
        before = self.threads()
        self._set(threads)
        return before

    def limit_in_fork(self, threads: int) -> None:
        if self.threads() > threads:
            self.limit(threads)


class _OpenMp(Library):
    is_per_thread = True

    def __init__(self, controller: Any) -> None:
        super().__init__(controller)
        self._get = controller.dynlib.omp_get_max_threads
        self._set = controller.dynlib.omp_set_num_threads

    def limit_in_fork(self, threads: int) -> None:
        # libgomp would wait for ever for the threads that it had in the parent.
        self._set(1)


class _Mkl(Library):
    is_per_thread = True

    def __init__(self, controller: Any) -> None:
        super().__init__(controller)
        self._set = controller.dynlib.MKL_Set_Num_Threads_Local
        self._runs_on_libgomp = controller.threading_layer == "gnu"

    def limit(self, threads: int) -> int:
        # It returns 0 for a thread that was following the process's setting.
        return int(self._set(threads))

    def limit_in_fork(self, threads: int) -> None:
        super().limit_in_fork(1 if self._runs_on_libgomp else threads)


class _OpenBlas(Library):
    """A fork stops its pool. The public setter starts it again, and it then spins for 0.1 s."""

    def __init__(self, controller: Any) -> None:
        super().__init__(controller)
        self._set_publicly = controller._get_symbol("openblas_set_num_threads") or self._set
        try:
            self._in_use, self._pool_size, self._is_running = (
                ctypes.c_int.in_dll(controller.dynlib, name)
                for name in ("blas_cpu_number", "blas_num_threads", "blas_server_avail")
            )
        except ValueError:
            self._has_counters = False
        else:
            self._has_counters = self._in_use.value == self.threads()
        self._set = self._set_quietly if self._has_counters else self._set_publicly

    def _set_quietly(self, threads: int) -> None:
        if threads <= self._pool_size.value:
            self._in_use.value = threads
        else:
            self._set_publicly(threads)

    def limit_in_fork(self, threads: int) -> None:
        if not self._has_counters and threads == 1 < self.threads():
            _without_spinning(lambda: self.limit(1))
        super().limit_in_fork(threads)
        # The function may call the public setter itself, as scikit-learn does.
        if self._has_counters and not self._is_running.value:
            self._pool_size.value = self._in_use.value


def _without_spinning(start_threads: Callable[[], object]) -> None:
    """For a build that hides its counters. Its idle threads get only a core that nobody wants."""
    if sys.platform != "linux":
        return
    with suppress(OSError):
        before = set(os.listdir("/proc/self/task"))
        start_threads()
        for thread in set(os.listdir("/proc/self/task")) - before:
            os.sched_setscheduler(int(thread), os.SCHED_IDLE, os.sched_param(0))


def _library(controller: Any) -> Library:
    api, layer = controller.internal_api, getattr(controller, "threading_layer", None)
    if api == "mkl":
        return _Mkl(controller)
    if (api == "openmp" or (api, layer) == ("openblas", "openmp")) and hasattr(
        controller.dynlib, "omp_set_num_threads"
    ):
        return _OpenMp(controller)
    return _OpenBlas(controller) if api == "openblas" else Library(controller)


# The last search, with the number of modules that were loaded at the time.
_found: tuple[int, list[Library]] | None = None


def find() -> list[Library]:
    """The search takes milliseconds, and only an import can add to what it finds."""
    global _found
    if _found is None or _found[0] != len(sys.modules):
        threadpoolctl = _import_threadpoolctl()
        _found = len(sys.modules), _search(threadpoolctl)
    return _found[1]


def _import_threadpoolctl() -> Any:
    setting = os.environ.get(_SET_BY_THREADPOOLCTL)
    import threadpoolctl

    if setting is None:
        os.environ.pop(_SET_BY_THREADPOOLCTL, None)
    return threadpoolctl


def _search(threadpoolctl: Any) -> list[Library]:
    # A link to one of the libraries may have a generic name, such as libcblas.so.
    names = ["blas", "lapack", *getattr(threadpoolctl, "_ALL_PREFIXES", [""])]

    class Search(threadpoolctl.ThreadpoolController):  # type: ignore[misc]
        def _make_controller_from_path(self, path: str) -> None:
            # Most of a search's time would go on resolving the path of every extension module.
            if is_candidate(path.rpartition("/")[2].lower()):
                super()._make_controller_from_path(path)

    is_candidate = re.compile("|".join(map(re.escape, names))).search
    return [_library(controller) for controller in Search().lib_controllers]


class _ProcessLimits:
    """Jobs overlap, on any threads. The tightest limit holds, and the last to end restores."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.RLock()
        self._wanted: dict[object, int] = {}
        # By path: the user's own setting, and the one that was put in its place.
        self._changed: dict[str, tuple[int, int]] = {}

    def add(self, job: object, threads: int) -> None:
        libraries = find()
        with self._lock:
            self._wanted[job] = threads
            self._apply(libraries)

    def remove(self, job: object) -> None:
        with self._lock:
            if self._wanted.pop(job, None) is not None and _found is not None:
                self._apply(_found[1])

    def _apply(self, libraries: list[Library]) -> None:
        for library in libraries:
            if library.is_per_thread:
                continue
            present = library.threads()
            users, ours = self._changed.get(library.path, (present, present))
            if present != ours:  # the user has set it since
                users = present
            threads = min([users, *self._wanted.values()])
            self._changed[library.path] = users, threads
            if threads != present:
                library.limit(threads)


_limits = _ProcessLimits()
os.register_at_fork(after_in_child=_limits.reset)


@contextmanager
def process_limited(threads: int) -> Iterator[None]:
    """The limits that all threads share. The block may end on another thread."""
    job = object()
    try:
        _limits.add(job, threads)
        yield
    finally:
        _limits.remove(job)


@contextmanager
def this_thread_limited(threads: int) -> Iterator[None]:
    """The limits that each thread has for itself."""
    with ExitStack() as stack:
        # MKL follows OpenMP's limit until it has its own, so all are read before any is set.
        for library in [each for each in find() if each.is_per_thread and each.threads() > threads]:
            stack.callback(library.limit, library.limit(threads))
        yield


@contextmanager
def threads_limited(threads: int) -> Iterator[None]:
    """Both kinds, for work that this thread does itself."""
    with process_limited(threads), this_thread_limited(threads):
        yield


def limit_in_fork(threads: int) -> None:
    """For the rest of a forked worker's life. It covers what the parent's last `find` found."""
    for library in _found[1] if _found else find():
        library.limit_in_fork(threads)
