"""Counts the words of files in the core. Only distinct words become Python strings."""

import collections
import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn

from pymr._io import text_blocks
from pymr._io.text_blocks import Decoding, blocks, changed, size_in_place
from pymr._io.text_columns import split_words
from pymr._jobs.options import Options
from pymr._native.text import Range, RangeError, WordCounter

# Distinct words in order of first appearance, and how often each appears.
Counts = tuple[list[str], list[int]]

# Each range has a table of its own until its batch is merged.
_RANGES_FOR_A_THREAD = 8


def plan_ranges(sizes: Sequence[tuple[str, int]], length: int) -> list[Range]:
    """Ranges of up to `length` bytes that cover files of these sizes, in order."""
    return [
        (path, start, min(start + length, size))
        for path, size in sizes
        for start in range(0, size, length)
    ]


def count_ranges(
    ranges: Sequence[Range], decoding: Decoding, normalize: bool, threads: int
) -> Counts:
    """For plain UTF-8 files. A word across two ranges is counted in the first."""
    counter = WordCounter(threads)
    for batch in _batches(ranges, threads):
        _add(counter, batch, decoding)
    return _counts(counter, normalize)


def count_files(paths: list[str], decoding: Decoding, normalize: bool, options: Options) -> Counts:
    counter = WordCounter(options.workers)
    for batch in _all_batches(paths, decoding, options):
        _add(counter, batch, decoding)
    return _counts(counter, normalize)


def total(paths: list[str], decoding: Decoding, normalize: bool, options: Options) -> int:
    """The number of words, in memory that does not grow with the number of distinct ones."""
    count = 0
    for batch in _all_batches(paths, decoding, options):
        counter = WordCounter(options.workers)
        _add(counter, batch, decoding)
        count += sum(_counts(counter, normalize)[1])
    return count


def _batches(ranges: Sequence[Range], threads: int) -> Iterator[Sequence[Range]]:
    size = _RANGES_FOR_A_THREAD * threads
    return (ranges[first : first + size] for first in range(0, len(ranges), size))


def _all_batches(
    paths: list[str], decoding: Decoding, options: Options
) -> Iterator[Sequence[Range] | bytes]:
    sizes = [(path, size_in_place(path, decoding)) for path in paths]
    with _progress([size for _, size in sizes], options.progress) as report:
        for is_in_place, run in itertools.groupby(sizes, lambda file: file[1] > 0):
            if is_in_place:
                ranges = plan_ranges(list(run), text_blocks.BLOCK_BYTES)
                for batch in _batches(ranges, options.workers):
                    yield batch
                    report(sum(stop - start for _, start, stop in batch))
                continue
            for path, _ in run:
                for block in blocks(path, decoding, "word"):
                    yield block.data
                    report(len(block.data))


@contextlib.contextmanager
def _progress(sizes: list[int], is_shown: bool) -> Iterator[Callable[[int], object]]:
    if not is_shown:
        yield int
        return
    from tqdm.auto import tqdm

    with tqdm(total=sum(sizes) if all(sizes) else None, unit="B", unit_scale=True) as bar:
        yield bar.update


def _add(counter: WordCounter, batch: Sequence[Range] | bytes, decoding: Decoding) -> None:
    if isinstance(batch, bytes):
        counter.add_text(batch)
        return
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


def _counts(counter: WordCounter, normalize: bool) -> Counts:
    if not normalize:
        return counter.words, counter.counts()
    # No letter's lower case, even a final sigma's, depends on what is beyond a space.
    counts: dict[str, int] = {}
    for token, count in zip(counter.words, counter.counts(), strict=True):
        for word in split_words(token, normalize):
            counts[word] = counts.get(word, 0) + count
    return list(counts), list(counts.values())
