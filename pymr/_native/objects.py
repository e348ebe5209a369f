"""What the compiler needs to describe its objects to csrc/runtime/objects.h."""

from typing import Any

from pymr._native._core import ffi, lib

NULL: Any = ffi.NULL

_INTEGER = ffi.typeof("intptr_t")


def new(c_type: str, init: Any = None) -> Any:
    """A zeroed pointer or array, such as "pymr_slot *" or "pymr_shape[]".

    Its memory lasts as long as the result does. A pointer to it in another struct does not count.
    """
    return ffi.new(c_type, init)


def address(cdata: Any) -> int:
    """Of a pointer or an array."""
    return int(ffi.cast(_INTEGER, cdata))


def offset(c_struct: str, field: str) -> int:
    return int(ffi.offsetof(c_struct, field))


def size(c_struct: str) -> int:
    return int(ffi.sizeof(c_struct))


def constant(name: str) -> int:
    return int(getattr(lib, name))


def free_kept(context: Any, word: int) -> None:
    """Free the results that kernels handed over to that word of their context."""
    lib.pymr_kept_free(ffi.cast("pymr_kept **", context + word))
