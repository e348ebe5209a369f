"""Text files of any encoding, as blocks of valid UTF-8 that end between lines or between words."""

import codecs
import contextlib
import io
import os
from collections.abc import Generator, Iterator
from typing import NamedTuple

from pymr._base.errors import InputError
from pymr._io.paths import STANDARD_INPUT
from pymr._io.text_files import UnreadableError as UnreadableError
from pymr._io.text_files import is_plain, stored_pieces, streamed_pieces
from pymr._native.text import LONGEST_ITEM

BLOCK_BYTES = 1 << 22

_SPACES = "\n \r\t\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
_SEPARATORS = {
    "line": [b"\n", b"\r"],
    "word": [space.encode() for space in (*_SPACES, *map(chr, range(0x2000, 0x200B)))],
}


class Decoding(NamedTuple):
    encoding: str
    errors: str

    @classmethod
    def of(cls, encoding: str | None, errors: str | None) -> "Decoding":
        encoding, errors = encoding or "utf-8-sig", errors or "strict"
        codecs.lookup_error(errors)
        # This refuses the names that `open` does, and knows "locale".
        with io.TextIOWrapper(io.BytesIO(), encoding) as text:
            return cls(codecs.lookup(text.encoding).name, errors)

    @property
    def skips_bom(self) -> bool:
        return self.encoding == "utf-8-sig"

    @property
    def keeps_bytes(self) -> bool:
        return self.encoding in ("utf-8", "utf-8-sig") and self.errors == "strict"


class Block(NamedTuple):
    path: str
    first_line: int
    data: bytes


def decoded(data: bytes) -> str:
    # An error handler such as "surrogateescape" may have put surrogates in.
    return data.decode("utf-8", "surrogatepass")


def count_line_ends(data: bytes | bytearray) -> int:
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


def name_of(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else path


def size_in_place(path: str, decoding: Decoding) -> int:
    """The size of a file whose ranges can be read as they stand, and 0 for any other."""
    return os.path.getsize(path) if decoding.keeps_bytes and is_plain(path) else 0


def line_start(path: str, offset: int) -> int:
    """Where the first line starts, at `offset` or after it."""
    with open(path, "rb") as file:
        if offset:
            file.seek(offset - 1)
            while (rest := file.readline(BLOCK_BYTES)) and not rest.endswith(b"\n"):
                pass
        return file.tell()


def blocks(
    path: str, decoding: Decoding, unit: str, span: range | None = None
) -> Generator[Block, None, None]:
    """Of whole items, where `unit` is "line" or "word". An error follows the items before it.

    With `span`, of the lines that start in those bytes, which are numbered from 1.
    """
    start, size = 0, size_in_place(path, decoding)
    if span is not None:
        start = line_start(path, span.start)
        size = line_start(path, span.stop) - start
        if size <= 0:
            return
    pieces = _pieces(path, size, start)
    texts = pieces if decoding.keeps_bytes else _transcoded(pieces, decoding)
    line, offset = 1, start
    try:
        with contextlib.closing(pieces):
            for data in _whole_items(texts, unit):
                if not offset and decoding.keeps_bytes and decoding.skips_bom:
                    offset = len(codecs.BOM_UTF8) * data.startswith(codecs.BOM_UTF8)
                    data = data[offset:]
                fault = None
                if decoding.keeps_bytes and not data.isascii():
                    data, fault = _valid_part(data, unit)
                if data:
                    yield Block(path, line, data)
                line += count_line_ends(data)
                offset += len(data)
                if fault:
                    raise fault
    except UnreadableError as error:
        raise InputError(f"{name_of(path)}:{line}: {error}") from None


def utf8_pieces(path: str, decoding: Decoding, step: int) -> Iterator[bytes]:
    """Of about `step` bytes, however they arrive. If `keeps_bytes`, they are not yet validated."""
    with contextlib.closing(_pieces(path, size_in_place(path, decoding), 0, step)) as pieces:
        yield from pieces if decoding.keeps_bytes else _transcoded(pieces, decoding)


def _pieces(
    path: str, size: int, start: int, step: int | None = None
) -> Generator[bytes, None, None]:
    if size:
        return stored_pieces(path, start, size, step or BLOCK_BYTES, seeks_line_ends=bool(step))
    return streamed_pieces(path, step or BLOCK_BYTES, waits=bool(step))


def _transcoded(pieces: Iterator[bytes], decoding: Decoding) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(decoding.encoding)(decoding.errors)
    try:
        for piece in pieces:
            state = decoder.getstate()
            try:
                text = decoder.decode(piece)
            except UnicodeError:
                decoder.setstate(state)
                yield _before_the_fault(decoder, piece).encode("utf-8", "surrogatepass")
                raise
            yield text.encode("utf-8", "surrogatepass")
        yield decoder.decode(b"", True).encode("utf-8", "surrogatepass")
    except UnicodeError as error:
        raise undecodable(error, decoding.encoding) from None


def _before_the_fault(decoder: codecs.IncrementalDecoder, piece: bytes) -> str:
    if len(piece) <= 1:
        with contextlib.suppress(UnicodeError):
            return decoder.decode(piece)
        return ""
    state, middle = decoder.getstate(), len(piece) // 2
    try:
        text = decoder.decode(piece[:middle])
    except UnicodeError:
        decoder.setstate(state)
        return _before_the_fault(decoder, piece[:middle])
    return text + _before_the_fault(decoder, piece[middle:])


def undecodable(error: UnicodeError, encoding: str) -> UnreadableError:
    why = str(error)
    if isinstance(error, UnicodeDecodeError):
        why = f"byte 0x{error.object[error.start]:02x}: {error.reason}"
    name = encoding.removesuffix("-sig")
    return UnreadableError(f"not valid {name} ({why}). Pass encoding= or errors=")


def _valid_part(data: bytes, unit: str) -> tuple[bytes, UnreadableError | None]:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return data[: _last_cut(data, unit, 0, error.start)], undecodable(error, "utf-8")
    return data, None


def _last_cut(data: bytes | bytearray, unit: str, start: int, stop: int) -> int:
    """Just after the last separator between `start` and `stop`, or 0."""
    cut = 0
    for separator in _SEPARATORS[unit]:
        # One byte is far quicker to rule out than several.
        is_possible = data.find(separator[0], max(start, cut), stop) >= 0
        if is_possible and (found := data.rfind(separator, max(start, cut), stop)) >= 0:
            cut = found + len(separator)
    return cut


def _whole_items(pieces: Iterator[bytes], unit: str) -> Iterator[bytes]:
    held = bytearray()
    try:
        for piece in pieces:
            # A separator may have begun in the piece before.
            searched = max(0, len(held) - 2)
            held += piece
            if len(held) > LONGEST_ITEM + 2:
                _check_first_item(held, unit)
            # A final CR may be half of a CRLF.
            if cut := _last_cut(held, unit, searched, len(held) - held.endswith(b"\r")):
                yield bytes(memoryview(held)[:cut])
                del held[:cut]
    except UnreadableError:
        if held.endswith(b"\r"):
            yield bytes(held)
        raise
    if len(held) > LONGEST_ITEM:
        _check_first_item(held, unit)
    yield bytes(held)


def _check_first_item(held: bytearray, unit: str) -> None:
    possible = (each for each in _SEPARATORS[unit] if each[0] in held)
    if all(held.find(each, 0, LONGEST_ITEM + len(each)) < 0 for each in possible):
        raise too_long(unit)


def too_long(unit: str) -> UnreadableError:
    return UnreadableError(f"a {unit} is longer than the limit of {LONGEST_ITEM >> 20} MiB")
