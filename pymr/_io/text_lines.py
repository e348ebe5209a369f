"""The lines of a file, as columns that kernels read where the bytes lie."""

import codecs
import contextlib
import os
import weakref
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from pymr._base.errors import InputError
from pymr._columns.texts import TextColumn
from pymr._io import text_blocks
from pymr._io.text_blocks import Block, Decoding, line_start, name_of, too_long, undecodable
from pymr._io.text_files import changed
from pymr._native.spans import PADDING, WIDE, FoundLines, Spans, lines_of, read_lines
from pymr._native.text import LONGEST_ITEM

# A larger block would be faulted in afresh each time, since malloc unmaps it.
_MOST_SHARES = 7
# The first block is this fraction of a share, so that the first result comes soon.
_FIRST_FRACTION = 4
# Each has a span, a tag and a result, which may take far more memory than a short line does.
_MOST_LINES = 1 << 20


class _File(NamedTuple):
    """Its path may come to name another, as when a log is rotated."""

    name: str
    path: str
    host: str
    identity: tuple[int, int]

    @classmethod
    def of(cls, name: str, opened: IO[bytes]) -> "_File":
        status = os.fstat(opened.fileno())
        return cls(name, os.path.abspath(name), os.uname().nodename, (status.st_dev, status.st_ino))

    @contextlib.contextmanager
    def reopened(self) -> Iterator[int]:
        try:
            opened = open(self.path, "rb", buffering=0)  # noqa: SIM115
        except FileNotFoundError:
            raise changed(self.name) from None
        with opened:
            now = _File.of(self.path, opened)
            if now.host == self.host and now.identity != self.identity:
                raise changed(self.name)
            yield opened.fileno()


class _Extent:
    """Whole lines of a plain file. Once they are let go, any that are wanted are read again."""

    # Only this one keeps what it has read again.
    _last_read: Callable[[], "_Extent | None"] = staticmethod(lambda: None)

    def __init__(self, file: _File, offset: int, size: int, count: int) -> None:
        self.file = file
        self.offset, self.size, self.count = offset, size, count
        self.held: Spans | None = None

    def lines(self) -> Spans:
        if (held := self.held) is not None:
            return held
        with self.file.reopened() as descriptor:
            found = _read(self.file.name, descriptor, self.offset, self.size, True, 1)
        if found.is_invalid or len(found.lines.spans) != self.count:
            raise changed(self.file.name)
        if last := _Extent._last_read():
            last.held = None
        self.held, _Extent._last_read = found.lines, weakref.ref(self)
        return found.lines

    def part(self, start: int, stop: int) -> "_Extent":
        if (start, stop) != (0, self.count):
            spans = self.lines().spans
            begin, end = (
                int(spans[i]) >> 32 if i < self.count else self.size for i in (start, stop)
            )
        else:
            begin, end = 0, self.size
        return _Extent(self.file, self.offset + begin, end - begin, stop - start)


class LineColumn(TextColumn):
    """Some of the lines of `store`, the first of which has that number in its file."""

    def __init__(self, name: str, first_line: int, store: Spans | _Extent, lines: range) -> None:
        self._name = name
        self._first_line = first_line
        self._store = store
        self._lines = lines

    @classmethod
    def of(cls, block: Block, threads: int) -> "LineColumn":
        found = lines_of(block.data, threads)
        return cls(name_of(block.path), block.first_line, found, range(len(found.spans)))

    def __len__(self) -> int:
        return len(self._lines)

    def spans(self, start: int, stop: int) -> Spans:
        store, lines = self._store, self._lines[start:stop]
        data, spans = store if isinstance(store, Spans) else store.lines()
        return Spans(data, spans[lines.start : lines.stop])

    def part(self, start: int, stop: int) -> "LineColumn":
        lines = self._lines[start:stop]
        return LineColumn(self._name, self._first_line + start, self._store, lines)

    def __reduce__(self) -> tuple[Any, ...]:
        store: Spans | _Extent
        if isinstance(self._store, _Extent):
            store = self._store.part(self._lines.start, self._lines.stop)
        else:
            store = self.spans(0, len(self)).narrowed()
        return LineColumn, (self._name, self._first_line, store, range(len(self)))

    def place(self, index: int) -> str:
        return f"{self._name}:{self._first_line + index}"


def stored_lines(
    path: str, decoding: Decoding, span: range | None, threads: int
) -> Iterator[tuple[LineColumn, int]]:
    """For a plain UTF-8 file, what `blocks` gives: as columns, each with its number of bytes."""
    offset, stop = 0, os.path.getsize(path)
    if span is not None:
        offset, stop = line_start(path, span.start), line_start(path, span.stop)
    share, line = text_blocks.BLOCK_BYTES, 1
    wanted, largest = -(-share // _FIRST_FRACTION), share * min(threads, _MOST_SHARES)
    with open(path, "rb", buffering=0) as file:
        known = _File.of(path, file)
        if not offset and decoding.skips_bom and file.read(3) == codecs.BOM_UTF8:
            offset = len(codecs.BOM_UTF8)
        while offset < stop:
            # The longest line may be followed by a CR, and then one byte tells what that is.
            asked = min(wanted, stop - offset, LONGEST_ITEM + 2)
            found = _read(path, file.fileno(), offset, asked, asked == stop - offset, threads)
            count = len(found.lines.spans)
            first_size = found.lines.spans[0] % WIDE if count else asked - 1
            if first_size > LONGEST_ITEM and not (found.is_invalid and not count):
                raise InputError(f"{path}:{line}: {too_long('line')}")
            if count:
                extent = _Extent(known, offset, found.size, count)
                extent.held = found.lines
                try:
                    yield LineColumn(path, line, extent, range(count)), found.size
                finally:
                    # Outcomes keep their columns, which must not keep the whole file in memory.
                    extent.held = None
                offset, line = offset + found.size, line + count
                wanted = min(largest, found.size * _MOST_LINES // count)
            elif found.is_invalid:
                _raise_fault(f"{path}:{line}", file.fileno(), offset, asked)
            else:
                wanted *= 2
            del found


def _read(name: str, file: int, offset: int, size: int, is_last: bool, threads: int) -> FoundLines:
    try:
        return read_lines(file, offset, size, is_last, threads)
    except EOFError:
        raise changed(name) from None


def _raise_fault(place: str, file: int, offset: int, size: int) -> None:
    """The interpreter's decoder says what is wrong."""
    try:
        os.pread(file, size + PADDING, offset).decode()
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: {undecodable(error, 'utf-8')}") from None
    raise changed(place)
