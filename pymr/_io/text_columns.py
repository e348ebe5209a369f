"""A block of text, as a column of words that knows where each came from."""

import bisect
import functools
import itertools

from pymr._columns.texts import PackedTexts
from pymr._io.text_blocks import Block, decoded, name_of
from pymr._io.text_words import split_words
from pymr._native.spans import words_of


def split_lines(text: str) -> list[str]:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def _place(block: Block, normalize: bool, index: int) -> str:
    lines = split_lines(decoded(block.data))
    ends = list(itertools.accumulate(len(split_words(line, normalize)) for line in lines))
    return f"{name_of(block.path)}:{block.first_line + bisect.bisect(ends, index)}"


class WordColumn(PackedTexts):
    def __init__(self, block: Block) -> None:
        super().__init__(words_of(block.data))
        self.place = functools.partial(_place, block, False)


class NormalWordColumn(list[str]):
    def __init__(self, block: Block) -> None:
        super().__init__(split_words(decoded(block.data), True))
        self.place = functools.partial(_place, block, True)
