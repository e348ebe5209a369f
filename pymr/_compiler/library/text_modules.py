"""The functions of `binascii`, `zlib` and `unicodedata` that text passes through."""

from typing import Any

from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import replaces, rule
from pymr._compiler.symbolic.values import Number, Value, number
from pymr._compiler.types import text_codecs, texts
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import require
from pymr._native import objects

_FALSE, _TRUE, _ZERO = number(False), number(True), number(0)
# Two letters for each character of ASCII.
_CATEGORIES = (
    "Cc" * 32
    + "ZsPoPoPoScPoPoPoPsPePoSmPoPdPoPo"
    + ("Nd" * 10 + "PoPoSmSmSmPoPo")
    + ("Lu" * 26 + "PsPoPeSkPcSk")
    + ("Ll" * 26 + "PsSmPeSmCc")
)
_FIRST_COMBINING = 0x300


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


@replaces("unicodedata.normalize")
def _normalize(form: Any, text: Any, /) -> Any:
    require(type(form) is type(text) is str and form in ("NFC", "NFD", "NFKC", "NFKD"))
    if not text.isascii():
        # Composing leaves all before the first combining mark as it is.
        require(form == "NFC" and ord(max(text)) < _FIRST_COMBINING)
    return text


def _code(character: Any, limit: int) -> int:
    require(type(character) is str and len(character) == 1 and ord(character) < limit)
    return ord(character)


@replaces("unicodedata.category")
def _category(character: Any, /) -> str:
    start = 2 * _code(character, 0x80)
    return _CATEGORIES[start : start + 2]


@replaces("unicodedata.combining")
def _combining(character: Any, /) -> int:
    _code(character, _FIRST_COMBINING)
    return 0
