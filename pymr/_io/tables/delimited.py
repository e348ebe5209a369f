"""Cuts a CSV or TSV file into blocks of whole rows.

Polars never sees the file itself: it would map it, and crash if it shrank. Nor does it count the
fields of a row, so the core does.
"""

import codecs
import itertools
import os
from collections.abc import Iterator

from pymr._base.errors import InputError
from pymr._io.tables.block import LINE_END, Block, decoded
from pymr._io.tables.footer import without_footer
from pymr._io.tables.json_lines import refuse_json
from pymr._io.tables.layout import Settings, find_layout
from pymr._io.tables.rows import LONGEST_ROW
from pymr._io.text_blocks import (
    Decoding,
    UnreadableError,
    count_line_ends,
    name_of,
    utf8_pieces,
)
from pymr._native.rows import scan_rows

BLOCK_BYTES = 8 << 20
_SAMPLE_BYTES = 1 << 16


class Delimited:
    def __init__(self, path: str, settings: Settings) -> None:
        self.name = name_of(path)
        self.can_reread = path != "-" and os.path.isfile(path)
        self._path, self._footer, self._skip = path, settings.footer, settings.skip
        self._decoding = Decoding.of(settings.encoding, settings.errors)
        self._is_transcoded = not self._decoding.keeps_bytes
        pieces = self._pieces(_SAMPLE_BYTES)
        start, size = self._start(pieces)
        text = decoded(start[:size], self.name, 1, self._is_transcoded)
        # Further down, a NUL is part of its cell.
        if not settings.encoding and b"\0" in LINE_END.split(start, maxsplit=1)[0]:
            raise InputError(
                f"{self.name}:1: the line holds a NUL byte. Pass encoding= if the file is text, "
                "such as UTF-16."
            )
        if not settings.separator:
            refuse_json(self.name, text)
        self.layout = find_layout(self.name, text, settings)
        self.names = self.layout.names
        self._unread = None if self.can_reread else itertools.chain([start], pieces)

    def blocks(self) -> Iterator[Block]:
        reread = self._blocks if self.can_reread else None
        return without_footer(self._blocks(), self._footer, reread)

    def _start(self, pieces: Iterator[bytes]) -> tuple[bytes, int]:
        """Enough to show the layout, and how much of it is whole lines."""
        start = bytearray()
        try:
            for piece in pieces:
                start += piece
                if len(start) > LONGEST_ROW:
                    raise self._too_long(1 + start.count(b"\n", 0, _SAMPLE_BYTES))
                if len(start) >= _SAMPLE_BYTES and LINE_END.search(piece):
                    break
        except UnreadableError as error:
            raise InputError(f"{self.name}:{1 + count_line_ends(start)}: {error}") from None
        return bytes(start), max(start.rfind(b"\n"), start.rfind(b"\r")) + 1

    def _blocks(self) -> Iterator[Block]:
        layout, dialect = self.layout, self.layout.dialect
        pieces = self._pieces(BLOCK_BYTES) if self.can_reread else self._unread
        if pieces is None:
            raise InputError(f"{self.name}: it can be read only once. Save it to a file first.")
        self._unread = None
        line, rest = 1, b""
        try:
            for piece in _at_least(BLOCK_BYTES, pieces):
                data, start = rest + piece, 0
                while line <= layout.lines_before_data and (end := LINE_END.search(data, start)):
                    if end.group() == b"\r" and end.end() == len(data):
                        break
                    line, start = line + 1, end.end()
                size = 0
                if line > layout.lines_before_data:
                    # The core always honours quotes, so it is shown none where they are text.
                    shown = data.replace(b'"', b"\xff") if dialect.quote is False else data
                    view = memoryview(shown)[start:]
                    size, lines, is_regular = scan_rows(view, dialect.separator, len(layout.names))
                if size:
                    rows, is_regular = (
                        data[start : start + size],
                        is_regular and not dialect.is_padded,
                    )
                    yield Block(
                        self.name, layout, line, lines, rows, is_regular, self._is_transcoded
                    )
                    line += lines
                rest = data[start + size :]
                if len(rest) > LONGEST_ROW:
                    raise self._too_long(line)
        except UnreadableError as error:
            raise InputError(f"{self.name}:{line + count_line_ends(rest)}: {error}") from None
        if rest.strip():
            raise InputError(
                f"{self.name}:{line}: a quote opens in this row, and never closes. "
                "Pass quote=False if quotes are plain text."
            )

    def _too_long(self, line: int) -> InputError:
        return InputError(
            f"{self.name}:{line}: the row is longer than the limit of 64 MiB, "
            "or has a quote that never closes"
        )

    def _pieces(self, size: int) -> Iterator[bytes]:
        """The text as UTF-8, with a line end after it."""
        pieces = self._all_pieces(size)
        return _emptied(self._skip, pieces) if self._skip else pieces

    def _all_pieces(self, size: int) -> Iterator[bytes]:
        pieces = filter(None, utf8_pieces(self._path, self._decoding, size))
        yield (piece := next(pieces, b"").removeprefix(codecs.BOM_UTF8))
        for piece in pieces:
            yield piece
        if not piece.endswith(b"\n"):
            yield b"\n"


def _emptied(numbers: frozenset[int], pieces: Iterator[bytes]) -> Iterator[bytes]:
    """With nothing on those lines, so that the rest keep their numbers."""
    line, last, held = 1, max(numbers), b""
    for piece in pieces:
        # A final CR may be half of a CRLF.
        text, held = (held + piece[:-1], b"\r") if piece.endswith(b"\r") else (held + piece, b"")
        if line <= last:
            lines = text.splitlines(keepends=True)
            for number in numbers.intersection(range(line, line + len(lines))):
                whole = lines[number - line]
                # After a bare CR, a bare LF would not end another line.
                lines[number - line] = b"\r\n" * whole.endswith((b"\n", b"\r"))
            line, text = line + count_line_ends(text), b"".join(lines)
        yield text


def _at_least(size: int, pieces: Iterator[bytes]) -> Iterator[bytes]:
    held: list[bytes] = []
    try:
        for piece in pieces:
            held.append(piece)
            if sum(map(len, held)) >= size - len(codecs.BOM_UTF8):
                yield b"".join(held)
                held = []
    except UnreadableError:
        yield b"".join(held)
        raise
    yield b"".join(held)
