"""Timed functions that the compiler cannot take. Worker processes import this."""

import hashlib
import re
from collections import Counter
from difflib import SequenceMatcher
from typing import Any

WORD = re.compile(r"[a-z]+")


def count_words(text: str) -> int:
    return len(text.split())


def commonest_pair(text: str) -> str:
    words: list[str] = WORD.findall(text.lower())
    pairs = Counter(word[i : i + 2] for word in words for i in range(len(word) - 1))
    return max(pairs, key=pairs.__getitem__)


def similarity(first: str, second: str) -> float:
    return SequenceMatcher(None, first.split(), second.split()).ratio()


def repeats_a_pair(text: str) -> bool:
    pairs = Counter(text[i : i + 2] for i in range(len(text) - 1))
    return max(pairs.values()) > 5


def digest(block: bytes) -> str:
    return hashlib.sha256(block).hexdigest()


def spread(row: Any) -> float:
    return float(row.std())
