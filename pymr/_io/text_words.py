"""What a word is."""

import functools
import itertools
import re
import unicodedata

_ASCII_WORD = re.compile(r"\w+", re.ASCII)
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
# Unicode's other planes hold ideographs, or nothing.
_CODES_WITH_MARKS = range(0x20000), range(0xE0000, 0xE1000)


def split_words(text: str, normalize: bool) -> list[str]:
    """No word depends on what is beyond a space, so text may be cut at any space first."""
    if not normalize:
        return text.split()
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = unicodedata.normalize("NFC", text.replace("\N{SOFT HYPHEN}", ""))
    # `lower` would give İ a second dot. Some small letters compose where their capitals do not.
    return _word().findall(unicodedata.normalize("NFC", text.replace("İ", "i").lower()))


@functools.cache
def _word() -> re.Pattern[str]:
    """`re` has no class for combining marks."""
    characters = map(chr, itertools.chain(*_CODES_WITH_MARKS))
    marks = "".join(each for each in characters if unicodedata.category(each)[0] == "M")
    # `re` tries a class's characters past U+FFFF one by one, so most text is kept from those.
    near = "".join(mark for mark in marks if mark <= "\uffff")
    mark = rf"[{near}]|(?=[^\0-\uffff])[{marks[len(near) :]}]"
    return re.compile(rf"\w+(?:[{_JOINERS}]*(?:\w|{mark})\w*)*")
