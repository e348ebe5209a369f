"""Counts the words of files in the core. Only distinct words become Python strings."""

import collections
import itertools
from collections.abc import Generator, Iterator, Sequence
from typing import NoReturn

import numpy as np

from pymr._columns.keys import Repeated
from pymr._io import text_blocks
from pymr._io.text_ahead import chained
from pymr._io.text_blocks import Decoding, blocks, size_in_place
from pymr._io.text_files import changed, is_regular
from pymr._io.text_words import split_words
from pymr._native.text import Range, RangeError, WordCounter, WordTable

# Ranges of plain UTF-8 files, text that has been read, or text that has been counted too.
# A word across two ranges is the first's.
Batch = Sequence[Range] | bytes | WordTable

# Counts are handed on after this many bytes, and this many for each distinct word, which then has
# to become a string again.
_BYTES_AT_ONCE, _BYTES_FOR_A_WORD = 1 << 27, 2000
# Each range has a table of its own until its batch is merged.
_RANGES_FOR_A_THREAD = 8


def batches(
    paths: list[str], span: range | None, decoding: Decoding, threads: int, gathers: bool
) -> Iterator[Batch]:
    """Of whole files, or of that span of one file."""
    spans = [(path, span or range(size_in_place(path, decoding))) for path in paths]
    length, count = text_blocks.BLOCK_BYTES, _RANGES_FOR_A_THREAD * threads
    for is_in_place, run in itertools.groupby(spans, lambda file: bool(file[1])):
        if is_in_place:
            ranges = [
                (path, start, min(start + length, whole.stop))
                for path, whole in run
                for start in whole[::length]
            ]
            yield from (ranges[first : first + count] for first in range(0, len(ranges), count))
        else:
            yield from _streamed([path for path, _ in run], decoding, threads, gathers)


def _streamed(paths: list[str], decoding: Decoding, threads: int, gathers: bool) -> Iterator[Batch]:
    """Threads take a file each if they can, and otherwise share the counting of each block."""
    if min(threads, len(paths)) > 1 and all(map(is_regular, paths)):
        return chained((_tables(path, decoding, gathers) for path in paths), threads)
    return (block.data for path in paths for block in blocks(path, decoding, "word"))


def _tables(
    path: str, decoding: Decoding, gathers: bool
) -> Generator[WordTable | None, None, None]:
    """One for the file if it `gathers`, or else one for each block."""
    table = WordTable()
    for block in blocks(path, decoding, "word"):
        table.add(block.data)
        yield None if gathers else table
        table = table if gathers else WordTable()
    yield table


def counted(
    batches: Iterator[Batch], decoding: Decoding, normalize: bool, threads: int, gathers: bool
) -> Iterator[tuple[Repeated, int]]:
    """The words of each batch or, if it `gathers`, of many; and how many bytes those had."""
    counter, size = WordCounter(threads), 0
    for batch in batches:
        _add(counter, batch, decoding)
        size += _size_of(batch)
        if not gathers or size > max(_BYTES_AT_ONCE, _BYTES_FOR_A_WORD * len(counter.words)):
            yield _counts(counter, normalize), size
            counter, size = WordCounter(threads), 0
    yield _counts(counter, normalize), size


def _size_of(batch: Batch) -> int:
    if isinstance(batch, WordTable):
        return batch.size
    return len(batch) if isinstance(batch, bytes) else sum(stop - start for _, start, stop in batch)


def _add(counter: WordCounter, batch: Batch, decoding: Decoding) -> None:
    if isinstance(batch, WordTable):
        return counter.add_table(batch)
    if isinstance(batch, bytes):
        return counter.add_text(batch)
    try:
        counter.add_ranges(batch, decoding.skips_bom)
    except RangeError as error:
        _explain([error.path], decoding)
    except UnicodeDecodeError:
        _explain(list(dict.fromkeys(path for path, _, _ in batch)), decoding)


def _explain(paths: list[str], decoding: Decoding) -> NoReturn:
    """The core keeps no line numbers, so a second reading finds the fault and names it."""
    try:
        for path in paths:
            collections.deque(blocks(path, decoding, "word"), maxlen=0)
        raise changed(", ".join(paths))
    except (OSError, ValueError) as error:
        # This reading began at the first line.
        error.is_located = True  # type: ignore[union-attr]
        raise error from None


def _counts(counter: WordCounter, normalize: bool) -> Repeated:
    if not normalize:
        return Repeated(counter.words, np.array(counter.counts(), np.int64))
    counts: dict[str, int] = {}
    for token, count in zip(counter.words, counter.counts(), strict=True):
        for word in split_words(token, normalize):
            counts[word] = counts.get(word, 0) + count
    return Repeated(list(counts), np.fromiter(counts.values(), np.int64, len(counts)))
