"""The functions of `binascii` and `zlib` that text passes through."""

import string
import sys
from typing import Any

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import (
    Known,
    Number,
    UnsupportedError,
    Value,
    constant_number,
    number,
)
from pymr._compiler.types import text_codecs, texts
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import require
from pymr._native import objects

_FALSE, _TRUE, _ZERO = number(False), number(True), number(0)
_LETTERS_AND_DIGITS = (string.ascii_uppercase + string.ascii_lowercase + string.digits).encode()


def _flag(path: Path, value: Value) -> texts.Argument:
    flag = as_index(path, value)
    path.guard(path.within(flag, 0, 1))
    return flag


@rule("binascii.hexlify", "binascii.b2a_hex")
def _hexlify(path: Path, data: Value, /, sep: Value | None = None) -> Value:
    return text_codecs.as_hex(path, bytes, data, sep)


@rule("binascii.unhexlify", "binascii.a2b_hex")
def _unhexlify(path: Path, text: Value, /) -> Value:
    data = texts.make(path, bytes, "pymr_bytes_fromhex", texts.of(path, text), 0)
    path.guard(path.emit("!=", data.span, objects.constant("PYMR_REFUSED")))
    return data


def _check_as_before(path: Path, options: dict[str, Value], **usual: Value) -> None:
    """Python 3.15 has more options, which `base64` passes on. These values change nothing."""
    for name, value in options.items():
        expected = usual.get(name) if sys.version_info >= (3, 15) else None
        if isinstance(expected, Number):
            path.guard(path.emit("==", as_index(path, value), as_index(path, expected)))
        elif value != expected:
            raise UnsupportedError(f"passes `{name}` to `binascii`")


def _in_alphabet(data: Any, alphabet: Any) -> Any:
    require(type(alphabet) is bytes and alphabet[:-2] == _LETTERS_AND_DIGITS)
    return data.translate(bytes.maketrans(b"+/", alphabet[-2:]))


@rule("binascii.b2a_base64")
def _to_base64(
    path: Path, data: Value, /, *, newline: Value = _TRUE, **options: Value
) -> Value | None:
    alphabet = options.get("alphabet", _FALSE)
    _check_as_before(path, options, padded=_TRUE, wrapcol=_ZERO, alphabet=alphabet)
    args = texts.of(path, data, bytes), _flag(path, newline)
    encoded = texts.make(path, bytes, "pymr_base64_encode", *args)
    if "alphabet" not in options:
        return encoded
    path.delegate(_in_alphabet, encoded, alphabet)
    return None


@rule("binascii.a2b_base64")
def _from_base64(
    path: Path, text: Value, /, *, strict_mode: Value | None = None, **options: Value
) -> Value:
    strict_mode = strict_mode or number("ignorechars" in options)
    # The core takes only text that is padded, which a lenient reader need not have asked for.
    padded = options.get("padded", _TRUE) if constant_number(strict_mode) == 0 else _TRUE
    _check_as_before(path, options, padded=padded, ignorechars=Known(b""), canonical=_FALSE)
    args = texts.of(path, text), _flag(path, strict_mode)
    return texts.make(path, bytes, "pymr_base64_decode", *args)


@rule("binascii.crc32", "zlib.crc32")
def _crc32(path: Path, data: Value, start: Value = _ZERO, /) -> Value:
    return Number(texts.ask(path, "pymr_crc32", texts.of(path, data, bytes), as_index(path, start)))
