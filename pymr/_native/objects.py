"""What the compiler needs to describe its objects to csrc/runtime/objects.h."""

import ctypes
import functools
from typing import Any

from pymr._native._core import ffi, lib
from pymr._native._lists import Arena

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


@functools.cache
def parameters(function: str) -> tuple[str, ...]:
    """The names of their C types."""
    return tuple(each.cname for each in ffi.typeof(getattr(lib, function)).args)


@functools.cache
def characters() -> int:
    """The address of the buffer that has every character."""
    return address(lib.pymr_characters())


@functools.cache
def hash_key() -> Any:
    """The secret behind the hash of a str, or NULL if the runtime cannot reproduce that hash."""
    try:
        secret = ctypes.c_uint64.in_dll(ctypes.pythonapi, "_Py_HashSecret")
    except ValueError:
        return NULL
    key, arena = ffi.cast("uint64_t *", ctypes.addressof(secret)), Arena((), None)

    def hash_of(text: str | bytes) -> int:
        buffer, span = arena.text(text)
        return int(lib.pymr_str_hash((ffi.cast("pymr_buffer *", buffer), span), key))

    samples = "a", "over eight bytes", "caf\xe9", "\u20ac5", "\U0001f600!", b"\xff"
    return key if all(hash_of(sample) == hash(sample) for sample in samples) else NULL


def kept_bytes(first_block: int) -> int:
    return int(lib.pymr_kept_size(ffi.cast("pymr_kept *", first_block)))


def free_kept(context: Any, word: int) -> None:
    """Free the results that kernels handed over to that word of their context."""
    lib.pymr_kept_free(ffi.cast("pymr_kept **", context + word))
