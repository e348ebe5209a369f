"""The states of some random generators, at one moment."""

from typing import Any

from pymr._guard.generators import fingerprint, get_state, set_state


class Draws:
    def __init__(self, generators: list[Any]) -> None:
        self._generators = generators
        self._states = list(map(get_state, generators))
        self._fingerprints = list(map(fingerprint, generators))

    def have_moved_on(self) -> bool:
        return list(map(fingerprint, self._generators)) != self._fingerprints

    def has_all(self, generators: list[Any]) -> bool:
        return not without(generators, self._generators)

    def take_back(self) -> "Draws":
        """Those since that moment. It gives the states that it has replaced."""
        replaced = Draws(self._generators)
        for generator, state in zip(self._generators, self._states, strict=True):
            set_state(generator, state)
        return replaced


def without(generators: list[Any], others: list[Any]) -> list[Any]:
    ids = set(map(id, others))
    return [each for each in generators if id(each) not in ids]
