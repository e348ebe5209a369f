"""Cuts a CSV or TSV file into blocks of whole rows, which Polars parses.

Polars never sees the file itself: it would map it, and crash if it shrank. Nor does it count the
fields of a row, so the core does.
"""

import codecs
import contextlib
import csv
import gzip
import io
import itertools
import os
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from pymr._errors import InputError
from pymr._native.rows import scan_rows
from pymr._sources.tables.layout import LONGEST_ROW, Layout, Row, Settings, find_layout, split_rows

# Fixed, since the last bits of a sum of floats depend on where the blocks end.
BLOCK_BYTES = 8 << 20
_SAMPLE_BYTES = 1 << 16
_LINE_END = re.compile(rb"\r\n?|\n")


class Block(NamedTuple):
    file: str
    layout: Layout
    first_line: int
    data: bytes
    is_regular: bool

    def read(self, dtypes: dict[int, Any]) -> list[pl.Series]:
        """The columns at these positions."""
        if not self.data.isascii():
            _decoded(self.data, self.file, self.first_line)
        data = self.data if self.is_regular else self._tidied()
        if not data:
            return [pl.Series(dtype=dtype) for dtype in dtypes.values()]
        schema = {str(i): dtypes.get(i, pl.String) for i in range(len(self.layout.names))}
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=self.layout.separator,
            schema=schema,
            columns=sorted(dtypes),
        )
        columns = dict(zip(sorted(dtypes), frame, strict=True))
        return [columns[position] for position in dtypes]

    def place(self, row: int) -> str:
        return f"{self.file}:{next(itertools.islice(self._rows(), row, None)).line}"

    def _rows(self) -> Iterator[Row]:
        layout = self.layout
        return split_rows(self.data.decode(), layout.separator, self.first_line, layout.is_padded)

    def _tidied(self) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.layout.separator, quoting=csv.QUOTE_ALL)
        width = len(self.layout.names)
        for line, _, cells in self._rows():
            if len(cells) != width:
                raise InputError(
                    f"{self.file}:{line}: expected {width} fields, as in the header, but found "
                    f"{len(cells)}. If the row is right, pass separator= or header=."
                )
            writer.writerow(cells)
        return text.getvalue().encode()


class Delimited:
    def __init__(self, path: str, settings: Settings) -> None:
        self.name = "<stdin>" if path == "-" else path
        self.can_reread = path != "-" and os.path.isfile(path)
        self._path, self._settings = path, settings
        pieces, start = self._pieces(_SAMPLE_BYTES), bytearray()
        for piece in pieces:
            start += piece
            if len(start) > LONGEST_ROW:
                raise self._too_long(1 + start.count(b"\n", 0, _SAMPLE_BYTES))
            if len(start) >= _SAMPLE_BYTES and _LINE_END.search(piece):
                sample = start[: max(start.rfind(b"\n"), start.rfind(b"\r")) + 1]
                break
        else:
            sample = start
        text = _decoded(bytes(sample), self.name, 1)
        if "\0" in text[:100]:
            raise InputError(f"{self.name}:1: this is not UTF-8 text. Pass encoding= to read it.")
        self.layout = find_layout(self.name, text, settings)
        self.names = self.layout.names
        self._unread = None if self.can_reread else itertools.chain([bytes(start)], pieces)

    def blocks(self) -> Iterator[Block]:
        layout = self.layout
        pieces = self._pieces(BLOCK_BYTES) if self.can_reread else self._unread
        if pieces is None:
            raise InputError(f"{self.name}: it can be read only once. Save it to a file first.")
        self._unread = None
        line, rest = 1, b""
        for piece in _at_least(BLOCK_BYTES, pieces):
            data, start = rest + piece, 0
            while line <= layout.lines_before_data and (end := _LINE_END.search(data, start)):
                if end.group() == b"\r" and end.end() == len(data):
                    break
                line, start = line + 1, end.end()
            size = 0
            if line > layout.lines_before_data:
                view = memoryview(data)[start:]
                size, lines, is_regular = scan_rows(view, layout.separator, len(layout.names))
            if size:
                is_regular = is_regular and not layout.is_padded
                yield Block(self.name, layout, line, data[start : start + size], is_regular)
                line += lines
            rest = data[start + size :]
            if len(rest) > LONGEST_ROW:
                raise self._too_long(line)
        if rest.strip():
            raise InputError(f"{self.name}:{line}: a quote opens in this row, and never closes")

    def _too_long(self, line: int) -> InputError:
        return InputError(
            f"{self.name}:{line}: the row is longer than the limit of 64 MiB, "
            "or has a quote that never closes"
        )

    def _pieces(self, size: int) -> Iterator[bytes]:
        """The text as UTF-8, with a line end after it."""
        encoding, errors = self._settings.encoding, self._settings.errors
        pieces = self._raw_pieces(size)
        if encoding or errors:
            pieces = self._recoded(pieces, encoding or "utf-8", errors or "strict")
        last = next(pieces, b"").removeprefix(codecs.BOM_UTF8)
        for piece in filter(None, pieces):
            yield last
            last = piece
        yield last if last.endswith(b"\n") else last + b"\n"

    def _recoded(self, pieces: Iterator[bytes], encoding: str, errors: str) -> Iterator[bytes]:
        decoder, line = codecs.getincrementaldecoder(encoding)(errors), 1
        for piece in itertools.chain(pieces, [b""]):
            try:
                text = decoder.decode(piece, final=not piece)
            except UnicodeDecodeError as error:
                raise _undecodable(error, self.name, line) from None
            line += text.count("\n")
            yield text.encode(errors="replace")

    def _raw_pieces(self, size: int) -> Iterator[bytes]:
        with contextlib.ExitStack() as stack:
            path = self._path
            raw = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            is_packed = path.lower().endswith(".gz")
            stream = stack.enter_context(gzip.open(raw)) if is_packed else raw
            expected = os.fstat(raw.fileno()).st_size if self.can_reread else 0
            is_direct = self.can_reread and not is_packed
            try:
                while piece := stream.read(_to_line_end(raw, size) if is_direct else size):
                    yield piece
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise InputError(f"{self.name}: truncated or damaged gzip data: {error}") from None
            if expected and raw.tell() < expected:
                raise InputError(f"{self.name}: the file shrank while it was being read")


def _to_line_end(file: Any, size: int) -> int:
    """A piece that ends with a row becomes a block without being copied."""
    return size + os.pread(file.fileno(), min(size, 4096), file.tell() + size).find(b"\n") + 1


def _at_least(size: int, pieces: Iterator[bytes]) -> Iterator[bytes]:
    held: list[bytes] = []
    for piece in pieces:
        held.append(piece)
        if sum(map(len, held)) >= size - len(codecs.BOM_UTF8):
            yield b"".join(held)
            held = []
    yield b"".join(held)


def _decoded(data: bytes, name: str, first_line: int) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise _undecodable(error, name, first_line) from None


def _undecodable(error: UnicodeDecodeError, name: str, first_line: int) -> InputError:
    line = first_line + error.object.count(b"\n", 0, error.start)
    return InputError(
        f"{name}:{line}: byte {error.object[error.start]:#04x} is not valid {error.encoding}. "
        "Pass encoding= or errors=."
    )
