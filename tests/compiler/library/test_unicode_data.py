import random
import unicodedata

import pytest

import pymr

CHARACTERS = list(map(chr, [*range(0x3100), *range(0x4E00, 0xA000)]))


def test_every_tabulated_character_has_its_category_and_class():
    def f(character):
        return unicodedata.category(character), unicodedata.combining(character)

    items = [*CHARACTERS, "\ua000", "\U0001f600"]
    assert pymr.map(f, items, engine="native") == list(map(f, items))
    assert pymr.last_run().native == len(CHARACTERS)


@pytest.mark.parametrize("form", ["NFC", "NFKC", "NFD", "NFKD"])
def test_normalize(form):
    def f(text):
        return unicodedata.normalize(form, text)

    draw, marks = random.Random(0), [c for c in CHARACTERS if unicodedata.combining(c)]
    apart = [unicodedata.normalize("NFD", c) for c in [*CHARACTERS, "\uac01"]]
    mixed = ["".join(draw.choices(["e", "\xe9", *draw.sample(marks, 3)], k=4)) for _ in range(2000)]
    items = [*CHARACTERS, *apart, *mixed]
    assert pymr.map(f, items, engine="native") == list(map(f, items))
    words = ["caf\xe9", "\u0416\u0451", "\u1ec7 \u2014"]
    assert pymr.map(f, words, engine="native") == list(map(f, words))
    assert pymr.last_run().native == len(words)
