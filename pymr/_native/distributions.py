"""Describes distributions to csrc/random/distributions.h, and calls its functions from Python."""

from typing import Any

from pymr._native._core import ffi, lib


def has_function(name: str) -> bool:
    return hasattr(lib, name)


def distribution(function: int, signature: str, is_legacy: bool) -> Any:
    fields = ffi.cast("void (*)(void)", function), getattr(lib, f"PYMR_{signature}"), is_legacy
    return ffi.new("pymr_distribution *", fields)


def ziggurat(slow: Any, layout: dict[str, int]) -> Any:
    made = ffi.new("pymr_ziggurat *", {"distribution": slow[0], **layout})
    lib.pymr_ziggurat_survey(made)
    return made


def set_log_gamma(function: int) -> None:
    lib.pymr_legacy_log_gamma = ffi.cast("double (*)(double)", function)


def run(name: str, *args: Any) -> Any:
    """As a kernel calls it: with a heap first, and with integers for pointers."""
    function, heap = getattr(lib, name), lib.pymr_heap_open()
    if not heap:
        raise MemoryError
    try:
        return function(*map(ffi.cast, ffi.typeof(function).args, (heap, *args)))
    finally:
        lib.pymr_heap_close(heap)
