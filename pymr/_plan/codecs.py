"""Functions that only hash or compress bytes. Those release the GIL, and so need no fork."""

import sys
from time import perf_counter
from types import BuiltinFunctionType, CellType, FrameType, FunctionType, ModuleType
from typing import Any

from pymr._base.interrupts import pass_on_if_signalled
from pymr._guard import process, watch
from pymr._guard.origins import package_of
from pymr._io.chunks import Chunk
from pymr._jobs.job import Job

_RELEASE_THE_GIL = frozenset({"_blake2", "_bz2", "_hashlib", "_lzma", "_zstd", "zlib"})
_STATELESS = _RELEASE_THE_GIL | {
    *("base64", "binascii", "builtins", "bz2", "compression", "functools", "gzip"),
    *("hashlib", "hmac", "lzma", "math"),
}
_WAYS_OUT = frozenset({"open", "input", "setattr", "BZ2File", "GzipFile", "LZMAFile", "ZstdFile"})
_IMMUTABLE = (FunctionType, BuiltinFunctionType, ModuleType, CellType, tuple, str, bytes, range)
_SHARE_WITHOUT_THE_GIL = 0.8
# A shorter call may keep the GIL, and handing it over would cost as much as the call.
_LONG_CALL_SECONDS = 50e-6
_SNAPSHOT_SECONDS = 0.002


def is_pure(job: Job, chunk: Chunk) -> bool:
    """Whether neither the function nor these items have anything that could change."""
    if job.seeder or process.is_being_traced():
        return False
    try:
        reach = watch.of_function(job, perf_counter() + _SNAPSHOT_SECONDS, defers_large=True)
    except Exception as error:
        pass_on_if_signalled(error)
        return False
    modules = {each.__name__ for each in reach.objects.values() if type(each) is ModuleType}
    modules |= reach.packages - {package_of(function.__module__) for function in reach.functions}
    attributes = [vars(function) for function in reach.functions]
    held = (
        x for x in reach.objects.values() if not any(x is each and not x for each in attributes)
    )
    return (
        modules <= _STATELESS | {"", "types"}
        and reach.names.isdisjoint(_WAYS_OUT)
        and all(isinstance(each, _IMMUTABLE) for each in held)
        and not watch.visible_write(job, reach, chunk)
        and all(set(map(type, column)) == {bytes} for column in chunk.trimmed().columns)
    )


class GilMeter:
    """A context that times the long calls into those modules."""

    def __enter__(self) -> None:
        self._released = 0.0
        self._entered = self._called = perf_counter()
        sys.setprofile(self._on_event)

    def __exit__(self, *exception: object) -> None:
        sys.setprofile(None)
        self.is_mostly_free = self._released > _SHARE_WITHOUT_THE_GIL * (
            perf_counter() - self._entered
        )

    def _on_event(self, frame: FrameType, event: str, function: Any) -> None:
        now = perf_counter()
        if event == "c_return" and now - self._called > _LONG_CALL_SECONDS:
            module = function.__module__ or type(function.__self__).__module__
            self._released += (now - self._called) * (module in _RELEASE_THE_GIL)
        self._called = now
