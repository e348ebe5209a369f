"""A block of text, as its lines, or as a column of words that knows where each came from."""

import bisect
import itertools

from pymr._io.text_blocks import Block, decoded, name_of
from pymr._io.text_words import split_words


def split_lines(text: str) -> list[str]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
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
