"""A block of text, as a column of lines or of words that knows where each came from."""

import bisect
import itertools
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pymr._io.text_blocks import Block, decoded, name_of
from pymr._io.text_files import changed
from pymr._io.text_words import split_words

_LINES_LOADED_AT_ONCE = 1024


def split_lines(text: str) -> list[str]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


class LineColumn:
    """Line i is bytes `bounds[i]` to `bounds[i + 1]` of `store`, which is bytes or a file's path.

    Lines become strings only in the process that iterates them.
    """

    def __init__(self, name: str, first_line: int, store: bytes | str, bounds: NDArray[np.intp]):
        self._name = name
        self._first_line = first_line
        self._store = store
        self._bounds = bounds

    @classmethod
    def of(cls, block: Block) -> "LineColumn":
        codes = np.frombuffer(block.data, np.uint8)
        is_end = codes == ord("\n")
        if b"\r" in block.data:
            is_end[:-1] |= (codes[:-1] == ord("\r")) & ~is_end[1:]
        is_end[-1] = True
        bounds = np.concatenate(([0], np.flatnonzero(is_end) + 1))
        if block.offset is None:
            return cls(name_of(block.path), block.first_line, block.data, bounds)
        return cls(block.path, block.first_line, os.path.abspath(block.path), bounds + block.offset)

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, index: Any) -> Any:
        picked = range(len(self))[index]
        if isinstance(picked, int):
            return self._load(picked)[0] if len(self) == 1 else self[picked : picked + 1][0]
        if picked.step != 1:
            return [self[each] for each in picked]
        bounds = self._bounds[picked.start : picked.start + len(picked) + 1]
        return LineColumn(self._name, self._first_line + picked.start, self._store, bounds)

    def __iter__(self) -> Iterator[str]:
        starts = range(0, len(self), _LINES_LOADED_AT_ONCE)
        return itertools.chain.from_iterable(map(self._load, starts))

    def __reduce__(self) -> tuple[Any, ...]:
        store, bounds = self._store, self._bounds
        if isinstance(store, bytes):
            store, bounds = store[bounds[0] : bounds[-1]], bounds - bounds[0]
        return LineColumn, (self._name, self._first_line, store, bounds)

    def place(self, index: int) -> str:
        return f"{self._name}:{self._first_line + index}"

    def _load(self, first: int) -> list[str]:
        count = min(_LINES_LOADED_AT_ONCE, len(self) - first)
        start, stop = int(self._bounds[first]), int(self._bounds[first + count])
        if isinstance(self._store, bytes):
            return split_lines(decoded(self._store[start:stop]))
        descriptor = os.open(self._store, os.O_RDONLY)
        try:
            data = os.pread(descriptor, stop - start, start)
            lines = split_lines(data.decode())
        except UnicodeDecodeError:
            raise changed(self._name) from None
        finally:
            os.close(descriptor)
        if len(data) < stop - start or len(lines) != count:
            raise changed(self._name)
        return lines


class WordColumn(list[str]):
    def __init__(self, block: Block, normalize: bool) -> None:
        super().__init__(split_words(decoded(block.data), normalize))
        self._block = block
        self._normalize = normalize

    def place(self, index: int) -> str:
        lines = split_lines(decoded(self._block.data))
        ends = list(itertools.accumulate(len(split_words(x, self._normalize)) for x in lines))
        return f"{name_of(self._block.path)}:{self._block.first_line + bisect.bisect(ends, index)}"
