"""Gives each item its own random stream, fixed by the seed and the item's position."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy.random  # noqa: F401 (so that its shared generator is there to seed)

from pymr._guard import generators
from pymr._guard.reach import Reach
from pymr._io.chunks import Chunk
from pymr._jobs.options import whole_number
from pymr._native.foreign_generators import ForeignGenerators


class ItemSeeder:
    def __init__(self, f: object, seed: object) -> None:
        self._f = f
        self.seed = whole_number("seed", seed, least=0)
        reached = Reach(defers_large=True)
        reached.add("f", f)
        shared = {id(generator) for generator in generators.shared()}
        self._captured = [each for each in reached.generators if id(each) not in shared]

    def __reduce__(self) -> Any:
        # A function that is pickled by name has other generators in the worker.
        return ItemSeeder, (self._f, self.seed)

    def generators(self) -> list[Any]:
        return [*generators.shared(), *self._captured]

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Leave the caller's generators as they were."""
        saved = [(each, generators.get_state(each)) for each in self.generators()]
        try:
            yield
        finally:
            for generator, state in saved:
                generators.set_state(generator, state)

    def start_item(self, position: int) -> None:
        """By the generators' own methods."""
        for number, generator in enumerate(self.generators()):
            self._reseed(generator, position, number)

    def _reseed(self, generator: Any, position: int, number: int) -> None:
        label = f"{self.seed} {position} {number}".encode()
        generators.reseed(generator, hashlib.blake2b(label, digest_size=16).digest())

    def before_each(self, items: Iterator[Any], chunk: Chunk) -> Iterator[Any]:
        seeded = self.generators()
        in_place = ForeignGenerators(seeded, self.seed)
        for index, item in enumerate(items):
            in_place.reseed(position := chunk.position(index))
            for number in in_place.others:
                self._reseed(seeded[number], position, number)
            yield item
