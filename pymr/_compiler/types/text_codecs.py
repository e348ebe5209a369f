"""Encoding, decoding and translating str and bytes, and bytes as hex and as numbers."""

from typing import Any

from pymr._compiler.ir.nodes import Builder, Kind, Node, constant
from pymr._compiler.symbolic.heap import Object
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces, rule
from pymr._compiler.symbolic.values import NONE, Known, Number, UnsupportedError, Value
from pymr._compiler.types import texts
from pymr._compiler.types.operators import as_index
from pymr._compiler.types.protocols import require, throw
from pymr._compiler.types.texts import EVERY_BYTE, Text
from pymr._native import objects

# The names that Python knows without asking its registry of codecs.
_ENCODINGS = {
    **dict.fromkeys(("utf8", "utf_8"), "UTF_8"),
    **dict.fromkeys(("ascii", "us_ascii"), "ASCII"),
    **dict.fromkeys(("latin1", "latin_1", "iso_8859_1", "iso8859_1"), "LATIN_1"),
}
_RAW_ESCAPES = "raw-unicode-escape", "raw_unicode_escape"
_HANDLERS = "strict", "ignore", "replace", "surrogateescape", "surrogatepass", "backslashreplace"
_UTF_8, _STRICT, _NO_BYTES = Known("utf-8"), Known("strict"), Known(b"")


def make_or_raise(
    path: Path, error: type[Exception], kind: type, function: str, *args: texts.Argument
) -> Text:
    """For a function that may refuse its arguments."""
    made = texts.make(path, kind, function, *args)
    path.check(path.emit("!=", made.span, objects.constant("PYMR_REFUSED")), error)
    return made


def _codec(path: Path, encoding: Value, errors: Value, *more_handlers: str) -> tuple[int, int]:
    name, handler = map(path.translation.recorder.fixed_string, (encoding, errors))
    if not isinstance(name, str) or not isinstance(handler, str):
        raise UnsupportedError("computes the name of an encoding or of an error handler")
    codec = _ENCODINGS.get(name.lower().replace("-", "_")) if name.isascii() else None
    if codec is None or handler not in (*_HANDLERS, *more_handlers):
        raise UnsupportedError(f"uses the encoding {name!r} with errors={handler!r}")
    return objects.constant(f"PYMR_{codec}"), objects.constant(f"PYMR_ERRORS_{handler.upper()}")


@rule(str.encode)
def encode(path: Path, text: Value, /, encoding: Value = _UTF_8, errors: Value = _STRICT) -> Text:
    name, handler = map(path.translation.recorder.fixed_string, (encoding, errors))
    if name in _RAW_ESCAPES and handler == "strict":
        encoding, errors = Known("latin-1"), Known("backslashreplace")
    args = texts.of(path, text, str), *_codec(path, encoding, errors, "xmlcharrefreplace")
    return make_or_raise(path, UnicodeEncodeError, bytes, "pymr_str_encode", *args)


@rule(bytes.decode)
def decode(path: Path, data: Value, /, encoding: Value = _UTF_8, errors: Value = _STRICT) -> Text:
    args = texts.of(path, data, bytes), *_codec(path, encoding, errors)
    return make_or_raise(path, UnicodeDecodeError, str, "pymr_bytes_decode", *args)


# ---- Translating ----


@rule(str.translate)
def _translate(path: Path, owner: Value, table: Value, /) -> Value | None:
    text = texts.of(path, owner)
    mapping = table.widened(path) if table.python_type is dict else None
    if not isinstance(mapping, Object):
        path.delegate(_translate_each, text, table)
        return None
    holder, heap = mapping.holder, path.translation.heap
    heap.will_compare(path, holder.slot("keys"))
    holder.slot("values").mark("needed")
    heap.learn()

    def guard(b: Builder) -> None:
        values = (variant.value for variant in holder.slot("values").variants.values())
        b.guard(constant(all(value == NONE or not isinstance(value, Known) for value in values)))

    path.later(guard)
    return texts.make(path, str, "pymr_str_translate", text, mapping.header)


def _translate_each(text: Any, table: Any) -> str:
    pieces = []
    for character in text:
        try:
            image = table[ord(character)]
        except LookupError:
            image = character
        if type(image) is int:
            pieces.append(chr(image))
        elif image is not None:
            require(type(image) is str)
            pieces.append(image)
    return "".join(pieces)


@replaces(str.maketrans)
def _maketrans(old: Any, /, *more: Any) -> Any:
    table: dict[int, Any] = {}
    if not more:
        require(type(old) is dict)
        for key, image in old.items():
            table[key if type(key) is int else _code_of_key(key)] = image
        return table
    require(len(more) <= 2 and type(old) is str and type(more[0]) is type(more[-1]) is str)
    if len(old) != len(more[0]):
        throw(ValueError)
    for key, image in zip(old, more[0]):  # noqa: B905
        table[ord(key)] = ord(image)
    if len(more) == 2:
        for key in more[1]:
            table[ord(key)] = None
    return table


def _code_of_key(key: Any) -> int:
    require(type(key) is str and len(key) == 1)
    return ord(key)


@rule(bytes.translate)
def _translate_bytes(path: Path, data: Value, table: Value, /, delete: Value = _NO_BYTES) -> Value:
    images = texts.of(path, Known(EVERY_BYTE) if table == NONE else table, bytes)
    path.check(path.emit("==", images.size(path), len(EVERY_BYTE)), ValueError)
    args = texts.of(path, data), images, texts.of(path, delete, bytes)
    return texts.make(path, bytes, "pymr_bytes_translate", *args)


@replaces(bytes.maketrans)
def _maketrans_for_bytes(old: Any, new: Any, /) -> bytes:
    require(type(old) is type(new) is bytes)
    if len(old) != len(new):
        throw(ValueError)
    table = bytearray(EVERY_BYTE)
    for index, byte in enumerate(old):
        table[byte] = new[index]
    return bytes(table)


# ---- Hex ----


def as_hex(path: Path, kind: type, data: Value, sep: Value | None) -> Value:
    code = constant(-1)
    if sep is not None:
        if sep.python_type not in texts.KINDS:
            raise UnsupportedError(f"separates hex with a {sep.describe()}")
        separator = texts.of(path, sep)
        code = separator.byte(path, 0)
        path.guard(path.emit("==", separator.size(path), 1))
        path.guard(path.emit("<", code, 0x80))
    return texts.make(path, kind, "pymr_bytes_hex", texts.of(path, data, bytes), code)


@rule(bytes.hex)
def _hex(path: Path, data: Value, /, sep: Value | None = None) -> Value:
    return as_hex(path, str, data, sep)


@rule("builtins.bytes.fromhex")
def _fromhex(path: Path, kind: Value, text: Value, /) -> Value:
    if kind != Known(bytes) or text.python_type is not str:
        raise UnsupportedError(f"reads hex from a {text.describe()}")
    return make_or_raise(path, ValueError, bytes, "pymr_bytes_fromhex", texts.of(path, text), 1)


# ---- Numbers ----


def _is_little(byteorder: Any) -> Any:
    require(type(byteorder) is str)
    if byteorder != "little" and byteorder != "big":
        throw(ValueError)
    return byteorder == "little"


@replaces(int.to_bytes)
def _to_bytes(n: Any, /, length: Any = 1, byteorder: Any = "big", *, signed: Any = False) -> Any:
    count, is_little = range(length).stop, _is_little(byteorder)
    if count < 0:
        throw(ValueError)
    return _spelled(n, n < 0, count, is_little, bool(signed))


@primitive
def _spelled(path: Path, n: Value, /, *options: Value) -> Value:
    is_unsigned = isinstance(n, Number) and n.node.kind is Kind.UNSIGNED
    word: Node = n.nodes()[0] if is_unsigned else as_index(path, n)
    args = word, *(as_index(path, option) for option in options)
    return make_or_raise(path, OverflowError, bytes, "pymr_int_to_bytes", *args)


@replaces("builtins.int.from_bytes")
def _from_bytes(kind: Any, items: Any, /, byteorder: Any = "big", *, signed: Any = False) -> int:
    require(kind is int and not hasattr(items, "__index__"))
    is_little, data = _is_little(byteorder), bytes(items)
    last = len(data) - 1
    n = -1 if signed and data and data[last if is_little else 0] > 127 else 0
    for index in range(len(data)):
        n = n * 256 + data[last - index if is_little else index]
    return n
