"""Registers a function of the corpus together with the inputs that it is tried on."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Column = Callable[[np.random.Generator, int], NDArray[Any]]
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Entry:
    function: Callable[..., Any]
    columns: tuple[Column, ...]
    # One of the twenty that are timed against Numba, which compiles them to the same results.
    loop_heavy: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def field(self) -> str:
        return self.function.__module__.rpartition(".")[2].replace("_", " ")

    def inputs(self, n: int) -> tuple[NDArray[Any], ...]:
        """An array of `n` values for each argument, the same on every call."""
        generator = np.random.default_rng(zlib.crc32(self.name.encode()))
        return tuple(column(generator, n) for column in self.columns)

    def lists(self, n: int) -> list[list[Any]]:
        return [column.tolist() for column in self.inputs(n)]


CORPUS: list[Entry] = []


def entry(*columns: Column, loop_heavy: bool = False) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        CORPUS.append(Entry(function, columns, loop_heavy))
        return function

    return register


def ints(low: int, high: int) -> Column:
    """Integers from `low` to `high`, both included."""
    return lambda generator, n: generator.integers(low, high, n, endpoint=True)


def floats(low: float, high: float) -> Column:
    return lambda generator, n: generator.uniform(low, high, n)
