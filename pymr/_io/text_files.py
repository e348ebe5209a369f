"""The bytes of a file or a pipe, decompressed if they are gzip, bzip2, xz or Zstandard."""

import contextlib
import io
import os
import sys
from collections.abc import Generator, Iterator
from typing import Any

from pymr._base.errors import InputError
from pymr._io.paths import STANDARD_INPUT

# A read that meets a fault loses its text, so this bounds what is read again byte by byte.
_DECOMPRESSED_AT_ONCE = 1 << 17
# How gzip, bzip2, xz and Zstandard start.
_SIGNATURES = (b"\x1f", b"BZ", b"\xfd", b"(\xb5")


class UnreadableError(Exception):
    """The text ends here, for this reason."""


def changed(path: str) -> InputError:
    return InputError(f"{path}: the file shrank or changed while it was being read")


def is_regular(path: str) -> bool:
    return path != STANDARD_INPUT and os.path.isfile(path)


def is_compressed_file(path: str) -> bool:
    """False for any pipe, which cannot be looked into twice, and for what cannot be opened."""
    if is_regular(path):
        # Reading will raise the error again, after the items of the files before this one.
        with contextlib.suppress(OSError), _opened(path) as (file, content):
            return content is not file
    return False


def is_plain(path: str) -> bool:
    return is_regular(path) and not is_compressed_file(path)


def stored_pieces(
    path: str, start: int, size: int, step: int, seeks_line_ends: bool
) -> Generator[bytes, None, None]:
    """Those bytes of a plain file."""
    with open(path, "rb") as file:
        file.seek(start)
        while size:
            wanted = _to_line_end(file, step) if seeks_line_ends else step
            if not (piece := file.read(min(size, wanted))):
                raise changed(path)
            size -= len(piece)
            yield piece


def streamed_pieces(path: str, step: int, waits: bool) -> Generator[bytes, None, None]:
    """All of any file. Unless it `waits` for `step` bytes, a plain pipe gives what it has."""
    with _opened(path) as (file, content):
        if content is file:
            yield from iter(lambda: file.read(step) if waits else file.read1(step), b"")
        else:
            yield from _decompressed(path, content, step)


def _to_line_end(file: Any, size: int) -> int:
    """A piece that ends with a row becomes a table's block without being copied."""
    return size + os.pread(file.fileno(), min(size, 4096), file.tell() + size).find(b"\n") + 1


@contextlib.contextmanager
def _opened(path: str) -> Iterator[tuple[Any, Any]]:
    """The file, and its content: the same object, unless it is compressed."""
    with contextlib.ExitStack() as stack:
        file = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(open(path, "rb"))
        content = file
        if _may_be_compressed(path, file):
            from xopen import xopen

            # With any other `threads`, it starts a thread or a program.
            content = xopen(file, "rb", threads=0)
        if content is not file:
            stack.enter_context(content)
            _refuse_trailing_data(content)
        yield file, content


def _may_be_compressed(path: str, file: Any) -> bool:
    """xopen decides. This spares plain text the time that importing it takes."""
    is_named_so = os.fsdecode(path).endswith((".gz", ".bz2", ".xz", ".zst"))
    return is_named_so or not hasattr(file, "peek") or file.peek(2).startswith(_SIGNATURES)


def _refuse_trailing_data(reader: Any) -> None:
    """Python's bzip2, xz and Zstandard readers take a later stream that is damaged near its start
    for trailing junk, and end there in silence. They have no public switch for that."""
    while reader is not None:
        if hasattr(reader, "_trailing_error"):
            reader._trailing_error = ()
        is_buffer = isinstance(reader, io.BufferedReader)
        reader = getattr(reader, "raw" if is_buffer else "_buffer", None)


def _decompressed(path: str, content: Any, step: int) -> Iterator[bytes]:
    held: list[bytes] = []
    size = handed_on = 0
    while True:
        try:
            piece = content.read1(min(step, _DECOMPRESSED_AT_ONCE))
        except Exception as error:
            # Each format has its own exceptions, and bzip2's is an OSError with no number.
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            yield b"".join([*held, _before_the_fault(path, size)])
            fault = "truncated" if isinstance(error, EOFError) else f"damaged ({error})"
            raise UnreadableError(f"the compressed data is {fault}") from None
        held.append(piece)
        size += len(piece)
        if not piece or size - handed_on >= step:
            yield b"".join(held)
            held, handed_on = [], size
        if not piece:
            return


def _before_the_fault(path: str, start: int) -> bytes:
    """The text that a failed read at `start` lost, so that the error can name its line."""
    text = bytearray()
    if is_regular(path):
        with contextlib.suppress(Exception), _opened(path) as (_, content):
            while start and (skipped := content.read1(min(start, _DECOMPRESSED_AT_ONCE))):
                start -= len(skipped)
            while len(text) < _DECOMPRESSED_AT_ONCE and (byte := content.read1(1)):
                text += byte
    return bytes(text)
