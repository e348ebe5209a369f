"""Calls into the C core so that Ctrl-C works, and turns its statuses into exceptions."""

import threading
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from pymr._base import runs
from pymr._native._core import ffi, lib

MOST_THREADS: int = lib.PYMR_MAX_THREADS

_LARGEST_CHUNK = 2**62
_EXCEPTIONS = {lib.PYMR_NO_MEMORY: MemoryError, lib.PYMR_INVALID: ValueError}
_BYTES, _WORDS, _OPTIONS, _INTEGER = map(
    ffi.typeof, ("char[]", "int64_t[]", "pymr_options *", "intptr_t")
)

_FORM_RUN = ffi.typeof("pymr_form_run *")


class _Waiting(threading.local):
    poll: Callable[[], bool] | None = None
    error: BaseException | None = None


_waiting = _Waiting()


def _keep_error(kind: type, error: BaseException, traceback: Any) -> None:
    _waiting.error = error.with_traceback(traceback)


@ffi.def_extern(error=True, onerror=_keep_error)  # type: ignore[untyped-decorator]
def pymr_python_poll(_: object) -> bool:
    # Running any Python code on the main thread also runs pending signal handlers.
    return _waiting.poll is not None and _waiting.poll()


class Threads:
    """How many threads a call into the core uses, and the size of their chunks."""

    __slots__ = ("chunk", "count", "polls_at_once")

    def __init__(self, count: int, chunk: int | None = None, polls_at_once: bool = False) -> None:
        self.count = min(count, MOST_THREADS)
        self.chunk = min(chunk or 0, _LARGEST_CHUNK)
        self.polls_at_once = polls_at_once

    def call(
        self,
        function: Any,
        *args: Any,
        poll: Callable[[], bool] | None = None,
        is_logged: bool = True,
    ) -> bool:
        """`function(*args, options)`. False if `poll`, which runs every 10 ms, returned true."""
        if is_logged:
            log = runs.current()
            log.threads_in_the_core = max(log.threads_in_the_core, self.count)
        options = ffi.new(_OPTIONS, (self.count, self.chunk, 0, lib.pymr_python_poll))
        options.polls_at_once = self.polls_at_once
        outer, _waiting.poll = _waiting.poll, poll
        try:
            status = function(*args, options)
        finally:
            _waiting.poll = outer
            error, _waiting.error = _waiting.error, None
        if error is not None:
            raise error
        if status == lib.PYMR_CANCELLED:
            return False
        check(status)
        return True

    def run_kernel(
        self,
        entry: Any,
        scalar: Any,
        context: Any,
        items: range,
        unit: int,
        poll: Callable[[], bool],
    ) -> tuple[bool, int]:
        """In chunks that are multiples of `unit`. Also gives the items left to `scalar`."""
        run = ffi.new(_FORM_RUN, (entry, scalar, context, items.start, items.stop, unit))
        threads = (
            Threads(self.count, -(-self.chunk // unit), self.polls_at_once) if self.chunk else self
        )
        return threads.call(lib.pymr_run_form, run, poll=poll), run.redone


def check(status: int) -> None:
    if status != lib.PYMR_OK:
        message = ffi.string(lib.pymr_status_message(status)).decode()
        raise _EXCEPTIONS.get(status, RuntimeError)(message)


def checksum(data: Any, seed: int = 0) -> int:
    """Of any contiguous buffer."""
    buffer = ffi.from_buffer(_BYTES, data)
    return int(lib.pymr_checksum(buffer, len(buffer), seed))


def bytes_at(start: int, stop: int) -> Any:
    return ffi.buffer(ffi.cast("char *", start), stop - start)


def address(array: NDArray[Any]) -> int:
    if array.flags.c_contiguous:
        return int(ffi.cast(_INTEGER, ffi.from_buffer(_BYTES, array)))
    return int(array.ctypes.data)


def function_address(name: str) -> int:
    return int(ffi.cast(_INTEGER, ffi.addressof(lib, name)))


def words(values: list[int]) -> Any:
    return ffi.new(_WORDS, values)


find_tag: Callable[[Any, int, int, int], int] = lib.pymr_find_tag


def as_kernel(entry: int) -> Any:
    return ffi.cast("pymr_kernel", entry)
