import random
import sys
import unicodedata
from collections import Counter

import pytest

import pymr
from pymr._io import text_blocks
from pymr._io.text_words import split_words
from pymr.cli import main

ZWNJ, ZWJ = "\u200c", "\u200d"


def by_character(text):
    """The manual's definition, with no regular expression and from the decomposed form."""
    text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text.replace("\xad", "")))
    text = "".join("I" if each == "İ" else each for each in text).lower()
    words = [""]
    for each in unicodedata.normalize("NFC", text):
        goes_on = unicodedata.category(each) in ("Mn", "Mc", "Me") or each in (ZWNJ, ZWJ)
        if each.isalnum() or each == "_" or (goes_on and words[-1]):
            words[-1] += each
        elif words[-1]:
            words.append("")
    return [word.rstrip(ZWNJ + ZWJ) for word in words if word]


def assert_words(text, expected, tmp_path, monkeypatch):
    (path := tmp_path / "a.txt").write_bytes(text.encode())
    source = pymr.words(path, normalize=True)
    for size in 1, 2, 7, 1 << 22:
        monkeypatch.setattr(text_blocks, "BLOCK_BYTES", size)
        assert list(source) == pymr.map(str, source) == expected
        assert list(pymr.reduce_by_key("count", source).items()) == list(Counter(expected).items())
        assert pymr.reduce("count", source) == len(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("re\u0301sume\u0301, RE\u0301SUME\u0301 r\xe9sum\xe9", "r\xe9sum\xe9 " * 3),
        ("हिन्दी भाषा। नमस्ते, दुनिया!", "हिन्दी भाषा नमस्ते दुनिया"),
        ("น้ำ ที่นี่", "น้ำ ที่นี่"),
        ("كَتَبَ، الوَلَدُ", "كَتَبَ الوَلَدُ"),
        ("שָׁלוֹם, עוֹלָם", "שָׁלוֹם עוֹלָם"),
        (f"می{ZWNJ}خواهم क्{ZWJ}ष {ZWJ}a{ZWNJ}", f"می{ZWNJ}خواهم क्{ZWJ}ष a"),
        ("İçin I\u0307çin için", "için için için"),
        ("\u1112\u1161\u11ab 한 J\u030c", "한 한 \u01f0"),
        ("hy\xadphen ΟΔΟΣ", "hyphen οδος"),
        (f"❤\ufe0f 👩{ZWJ}💻 \u0301 \u0301x", "x"),
    ],
)
def test_normalized_words_are_whole_and_composed(text, expected, tmp_path, monkeypatch):
    assert_words(text, unicodedata.normalize("NFC", expected).split(), tmp_path, monkeypatch)


@pytest.mark.parametrize("seed", range(10))
def test_random_text_is_normalized_as_defined(seed, tmp_path, monkeypatch):
    characters = "aeIJİΣ_1=.'कि् \n\u2000\xa0\xad\u0301\u0307\u030c\u0323\u0338\u0345\u1112\u1161"
    text = "".join(random.Random(seed).choices(f"{characters}{ZWJ}{ZWNJ}\U00011038", k=600))
    assert_words(text, by_character(text), tmp_path, monkeypatch)


def test_every_character_starts_continues_or_ends_a_word_as_defined():
    characters = map(chr, range(sys.maxunicode + 1))
    assigned = (each for each in characters if unicodedata.category(each) not in ("Cn", "Co"))
    text = " ".join(f"{each}a{each}" for each in assigned)
    assert split_words(text, True) == by_character(text)


def test_a_wanted_word_is_normalized_as_the_text_is(tmp_path, capsys):
    (path := tmp_path / "a.txt").write_bytes("r\xe9sum\xe9 re\u0301sume\u0301 हिन्दी".encode())
    wanted = ["--word", "RE\u0301SUME\u0301", "हिन्दी"]
    assert not main(["wordcount", str(path), "--normalize", "--format", "csv", *wanted])
    assert capsys.readouterr().out.split() == ["word,count", "r\xe9sum\xe9,2", "हिन्दी,1"]
