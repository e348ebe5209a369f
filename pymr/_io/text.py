"""The lines and the words of text files."""

import contextlib
import copy
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self

from pymr._base.errors import InputError, shift_lines
from pymr._io import text_counts
from pymr._io.chunks import Chunk
from pymr._io.dataset import Dataset, Use
from pymr._io.paths import STANDARD_INPUT, Paths, expand
from pymr._io.source import Source
from pymr._io.text_ahead import chained
from pymr._io.text_blocks import (
    Block,
    Decoding,
    blocks,
    count_line_ends,
    size_in_place,
)
from pymr._io.text_columns import NormalWordColumn, WordColumn
from pymr._io.text_files import is_compressed_file, is_plain, is_regular
from pymr._io.text_lines import LineColumn, stored_lines

_SHORTEST_PART, _LONGEST_PART = 1 << 16, 1 << 28


def lines(paths: Paths, encoding: str | None = None, errors: str | None = None) -> "Lines":
    """The lines of text files, without their line ends, read as they are needed.

    >>> import pathlib, tempfile, pymr
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "a.txt").write_text("to be\\nor not\\n")
    ...     pymr.map(len, pymr.lines(f"{folder}/*.txt"))
    [5, 6]

    `paths` is a path, a glob, "-" for standard input, or a list of them. Gzip, bzip2, xz and
    Zstandard are decompressed. `encoding` and `errors` are as for `open`, but the default is UTF-8,
    with or without a BOM.
    """
    return Lines(expand(paths), Decoding.of(encoding, errors))


def words(
    paths: Paths, normalize: bool = False, encoding: str | None = None, errors: str | None = None
) -> "Words":
    """The words of text files, as `str.split` finds them, read as they are needed.

    >>> import pathlib, tempfile, pymr
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "a.txt").write_text("To be, or not to be")
    ...     counts = pymr.reduce_by_key("count", pymr.words(f"{folder}/a.txt", normalize=True))
    >>> counts.most_common(2)
    [('to', 2), ('be', 2)]

    With `normalize`, a word is a run of letters, digits and underscores, with their combining
    marks, in lower case and composed (NFC). The other arguments are as for `lines`.
    """
    return Words(expand(paths), Decoding.of(encoding, errors), normalize)


class _Text(Dataset):
    _unit: str

    def __init__(self, paths: list[str], decoding: Decoding) -> None:
        self.paths = paths
        self.decoding = decoding
        # For a part of one file: the bytes in which its lines start.
        self._span: range | None = None

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(column for column, _ in self._columns(1))

    def __repr__(self) -> str:
        return f"pymr.{self._unit}s({self.paths!r})"

    def _blocks(self, paths: Iterable[str], threads: int) -> Iterator[Block]:
        for is_compressed, group in itertools.groupby(paths, is_compressed_file):
            files = [blocks(path, self.decoding, self._unit, self._span) for path in group]
            is_shared = is_compressed and min(threads, len(files)) > 1
            yield from chained(files, threads) if is_shared else itertools.chain(*files)

    def _columns(self, threads: int) -> Iterator[tuple[Any, int]]:
        """Each comes with the number of bytes that it stands for."""
        raise NotImplementedError

    def open(self, others: Sequence[Self], uses: Sequence[Use], threads: int) -> Source:
        source = _TextSource(self, self._columns(threads))
        source.peek()
        return source

    def divided(self, count: int) -> list[Self] | None:
        if not all(map(is_regular, self.paths)):
            return None
        sizes = [size_in_place(path, self.decoding) for path in self.paths]
        length = min(max(sum(sizes) // count + 1, _SHORTEST_PART), _LONGEST_PART)
        parts = []
        for path, size in zip(self.paths, sizes, strict=True):
            spans: list[Any] = [
                range(start, min(start + length, size)) for start in range(0, size, length)
            ]
            for span in spans or [None]:
                parts.append(copy.copy(self))
                parts[-1].paths, parts[-1]._span = [os.path.abspath(path)], span
        return parts

    def located(self, error: BaseException) -> BaseException:
        path, first = self.paths[0], range(self._span.start if self._span else 0)
        if os.path.isfile(path):
            earlier = blocks(path, Decoding.of(None, None), self._unit, first)
            with contextlib.suppress(InputError):
                shift_lines(error, path, sum(count_line_ends(block.data) for block in earlier))
        return error


class Lines(_Text):
    _unit = "line"

    def _columns(self, threads: int) -> Iterator[tuple[Any, int]]:
        decoding = self.decoding
        for is_stored, paths in itertools.groupby(self.paths, self._is_stored):
            if is_stored:
                for path in paths:
                    yield from stored_lines(path, decoding, self._span, threads)
            else:
                for block in self._blocks(paths, threads):
                    yield LineColumn.of(block, threads), len(block.data)

    def _is_stored(self, path: str) -> bool:
        # Reading will raise the error again, after the items of the files before this one.
        with contextlib.suppress(OSError):
            return size_in_place(path, self.decoding) > 0
        return False


class Words(_Text):
    _unit = "word"

    def __init__(self, paths: list[str], decoding: Decoding, normalize: bool) -> None:
        super().__init__(paths, decoding)
        self.normalize = normalize

    def _columns(self, threads: int) -> Iterator[tuple[Any, int]]:
        for block in self._blocks(self.paths, threads):
            yield (NormalWordColumn if self.normalize else WordColumn)(block), len(block.data)

    def open(self, others: Sequence[Self], uses: Sequence[Use], threads: int) -> Source:
        if uses[0] not in (Use.FREQUENCY, Use.PRESENCE):
            return super().open(others, uses, threads)
        # Where only their number is wanted, no word is remembered from one batch to the next.
        wants_words = uses[0] is Use.FREQUENCY
        batches = text_counts.batches(self.paths, self._span, self.decoding, threads, wants_words)
        counted = text_counts.counted(batches, self.decoding, self.normalize, threads, wants_words)
        columns = ((words if wants_words else range(len(words)), size) for words, size in counted)
        return _TextSource(self, columns)


class _TextSource(Source):
    """One chunk for each column, which comes with the number of bytes that it stands for."""

    knows_places = True

    def __init__(self, text: _Text, columns: Iterator[tuple[Any, int]]) -> None:
        super().__init__(Chunk.whole(([],)))
        self.whole = None
        self._columns = columns
        self._has_ended = False
        self._items_read = self._bytes_read = 0
        self._size = sum(os.path.getsize(path) for path in text.paths if path != STANDARD_INPUT)
        self.knows_size = all(map(is_plain, text.paths))

    def peek(self) -> Chunk:
        while not len(self.rest) and not self._has_ended:
            try:
                column, size = next(self._columns)
            except StopIteration:
                self._has_ended = True
            except Exception as error:
                self._has_ended, self.failure = True, error
            else:
                self.rest = Chunk.whole((column,), self._items_read)
                self._items_read += len(self.rest)
                self._bytes_read += size
        return self.rest

    @property
    def expected_items(self) -> int:
        unread = self._size - self._bytes_read
        if self._has_ended or not self._bytes_read:
            return self.items_in_hand
        # Past the size on disk, as in a pipe or a compressed file, this may as well be the middle.
        guess = self._items_read * unread // self._bytes_read if unread >= 0 else self._items_read
        return self.items_in_hand + guess
