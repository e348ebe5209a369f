"""Lends the interpreter's tables of characters to csrc/strings/unicode.h."""

import ctypes
import functools

from pymr._native._core import ffi, lib

# In the order of the bits for their traits.
_TESTS = "Alpha DecimalDigit Digit Numeric Lowercase Uppercase Titlecase Printable"
_MOST_CASED = 8192


def _function(name: str) -> object:
    address = ctypes.cast(ctypes.pythonapi[f"_PyUnicode_{name}"], ctypes.c_void_p).value
    return ffi.cast("void *", address or 0)


@functools.cache
def connect() -> bool:
    """These functions need no GIL. Without them, text beyond ASCII goes to the interpreter."""
    try:
        tests = [_function(f"Is{name}") for name in _TESTS.split()]
        others = [_function(f"To{name}") for name in ("DecimalDigit", "Lowercase")]
    except AttributeError:
        return False
    lib.pymr_unicode_connect(ffi.new("pymr_database *", [tests, *others]))
    return True


@functools.cache
def cased() -> str:
    """Every character beyond ASCII that has a case."""
    connect()
    codes = ffi.new("uint32_t[]", _MOST_CASED)
    count = lib.pymr_cased_characters(codes, _MOST_CASED)
    return bytes(ffi.buffer(codes, 4 * count)).decode("utf-32-le")


@functools.cache
def learn_case(method: str) -> None:
    """What `lower`, `upper`, `title` or `casefold` makes of each character."""
    end = "\N{GREEK CAPITAL LETTER SIGMA}\0" if method == "lower" else "\0"
    mapped = getattr(end.join([*cased(), ""]), method)().encode()
    lib.pymr_learn_case(getattr(lib, f"PYMR_TO_{method.upper()}"), mapped, len(mapped))
