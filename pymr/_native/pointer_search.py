"""The core's searches and partitions of a `void *[]`."""

from collections.abc import Callable, Iterable
from typing import Any

from pymr._native import pointers, pool
from pymr._native._core import ffi, lib

STRATEGIES = ("round_robin", "block", "hash", "range", "random")

# Each callback's field in the core's structs, by its declaration.
_CALLBACKS = {
    "key": {"void * (*)(void *)": "key"},
    "hash": {"uint64 (*)(void *)": "hash", "int64 (*)(void *)": "hash"},
    "compare": {"int32 (*)(void *, void *)": "compare"},
    "where": {"bool (*)(void *)": "is_match", "int32 (*)(void *)": "is_nonzero"},
}


def as_pointer(value: Any) -> Any:
    if not isinstance(value, ffi.CData | int):
        raise TypeError(f"a void *[] is searched for a pointer, not a {type(value).__name__}")
    return ffi.cast("void *", value)


def pointer_array(values: Iterable[Any]) -> Any:
    return ffi.new("void *[]", list(map(as_pointer, values)))


def _set_callback(struct: Any, name: str, f: Any) -> None:
    function = pointers.as_c_function(f)
    if function is None or function.declaration not in _CALLBACKS[name]:
        wanted = " or ".join(_CALLBACKS[name])
        raise TypeError(f"{name} must be a C function of type {wanted}, not {function or f!r}")
    field = _CALLBACKS[name][function.declaration]
    setattr(struct, field, ffi.cast(ffi.typeof(getattr(struct, field)), function.address))


def _call(name: str, threads: pool.Threads | None, *args: Any) -> None:
    if threads:
        threads.call(getattr(lib, name), *args)
    else:
        pool.check(getattr(lib, f"{name}_serial")(*args))


def comparison(compare: Any) -> Callable[[Any, Any], int]:
    """`compare`, which may be a C function of any origin, as a function of two cffi pointers."""
    if compare is None:
        return lambda a, b: int(ffi.cast("uintptr_t", a)) - int(ffi.cast("uintptr_t", b))
    if pointers.as_c_function(compare):
        probe = ffi.new("pymr_probe *")
        _set_callback(probe, "compare", compare)
        compare = probe.compare
    return compare  # type: ignore[no-any-return]


def first_pointer(xs: Any, name: str, f: Any, value: Any, threads: pool.Threads | None) -> int:
    """The first match of the C function `f`, which is a "where" or a "compare", or -1."""
    probe, position = ffi.new("pymr_probe *", {"value": as_pointer(value)}), ffi.new("size_t *")
    if f is not None:
        _set_callback(probe, name, f)
    match = ffi.addressof(lib, "pymr_match_probe")
    _call("pymr_search", threads, match, probe, xs, len(xs), position)
    return -1 if position[0] == len(xs) else int(position[0])


class PointerSet:
    """A copy of the pointers, and how they are split. What they point to stays the caller's."""

    def __init__(self, data: Any, threads: pool.Threads | None, **callbacks: Any) -> None:
        self.items = ffi.new("void *[]", len(data))
        ffi.memmove(self.items, data, ffi.sizeof(self.items))
        self._threads = threads
        self._kept = [data, callbacks]
        self._set = ffi.new("pymr_partitions *", {"items": self.items, "n": len(data)})
        for name, f in callbacks.items():
            if f is not None:
                _set_callback(self._set, name, f)

    def key_at(self, position: int) -> Any:
        return self._set.key(self.items[position]) if self._set.key else self.items[position]

    def split(self, parts: int, by: str, bounds: list[Any], seed: int) -> None:
        set_, limits = self._set, pointer_array(bounds)
        self._kept += [bounds, limits]
        set_.strategy, set_.parts, set_.bounds = STRATEGIES.index(by), parts, limits
        set_.seed = seed % 2**64
        set_.positions = self.positions = ffi.new("size_t[]", len(self.items))
        set_.offsets = self.offsets = ffi.new("size_t[]", parts + 1)
        _call("pymr_partition", self._threads, set_)

    def plan(self, query: Any) -> range:
        span = ffi.new("size_t[2]")
        pool.check(lib.pymr_partition_plan(self._set, query, span, span + 1))
        return range(*span)

    def find(self, query: Any) -> int:
        position = ffi.new("size_t *")
        _call("pymr_partition_find", self._threads, self._set, query, position)
        return -1 if position[0] == len(self.items) else int(position[0])

    def find_all(self, query: Any) -> list[int]:
        parts, count = self.plan(query), ffi.new("size_t *")
        found = ffi.new("size_t[]", self.offsets[parts.stop] - self.offsets[parts.start] + 1)
        _call("pymr_partition_find_all", self._threads, self._set, query, found, count)
        return list(found[0 : count[0]])


def query(low: Any, high: Any, has_low: bool = True, has_high: bool = True) -> Any:
    return ffi.new("pymr_query *", (as_pointer(low), as_pointer(high), not has_low, not has_high))
