"""Timed functions that the compiler cannot take. Worker processes import this."""

import hashlib
from itertools import pairwise
from typing import Any


def shingles(text: str) -> set[str]:
    """The hash of each pair of neighbouring words."""
    pairs = pairwise(text.lower().split())
    return {hashlib.sha1(" ".join(pair).encode()).hexdigest() for pair in pairs}


def min_hash(text: str) -> str:
    return min(shingles(text), default="")


def similarity(first: str, second: str) -> float:
    ours, theirs = shingles(first), shingles(second)
    return len(ours & theirs) / len(ours | theirs)


def is_sampled(text: str) -> bool:
    return min_hash(text) < "08"


def digest(block: bytes) -> str:
    return hashlib.sha256(block).hexdigest()


def spread(row: Any) -> float:
    return float(row.std())
