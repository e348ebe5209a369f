"""The functions of `binascii` and `zlib` that text passes through."""

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import rule
from pymr._compiler.symbolic.values import Number, Value, number
from pymr._compiler.types import text_codecs, texts
from pymr._compiler.types.operators import as_index
from pymr._native import objects

_FALSE, _TRUE, _ZERO = number(False), number(True), number(0)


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


@rule("binascii.b2a_base64")
def _to_base64(path: Path, data: Value, /, *, newline: Value = _TRUE) -> Value:
    args = texts.of(path, data, bytes), _flag(path, newline)
    return texts.make(path, bytes, "pymr_base64_encode", *args)


@rule("binascii.a2b_base64")
def _from_base64(path: Path, text: Value, /, *, strict_mode: Value = _FALSE) -> Value:
    args = texts.of(path, text), _flag(path, strict_mode)
    return texts.make(path, bytes, "pymr_base64_decode", *args)


@rule("binascii.crc32", "zlib.crc32")
def _crc32(path: Path, data: Value, start: Value = _ZERO, /) -> Value:
    return Number(texts.ask(path, "pymr_crc32", texts.of(path, data, bytes), as_index(path, start)))
