"""Registers a function of the corpus together with the maker of its items."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

Maker = Callable[[Random], object]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Entry:
    function: Callable[[Any], Any]
    make_item: Maker

    @property
    def name(self) -> str:
        return self.function.__name__

    def items(self, n: int) -> list[Any]:
        """`n` new items, equal on every call. Each is the one argument of a call."""
        rng = Random(self.name)
        return [self.make_item(rng) for _ in range(n)]


CORPUS: list[Entry] = []


def entry(make_item: Maker) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        CORPUS.append(Entry(function, make_item))
        return function

    return register


def ints(low: int, high: int) -> Maker:
    """Integers from `low` to `high`, both included."""
    return lambda rng: rng.randint(low, high)
