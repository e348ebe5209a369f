"""Ordinary numeric functions, as users write them, with no regard for what compiles."""

from benchmarks.corpus import (
    checksums,
    colour,
    dates,
    dynamic_programming,
    finance,
    geometry,
    number_theory,
    physics,
)
from benchmarks.corpus.entries import CORPUS, Entry

__all__ = [
    "CORPUS",
    "Entry",
    "checksums",
    "colour",
    "dates",
    "dynamic_programming",
    "finance",
    "geometry",
    "number_theory",
    "physics",
]
