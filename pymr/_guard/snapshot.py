"""Pieces of state as they were at one moment, each with a name for the user."""

import bisect
import copy
from collections.abc import Callable, Iterator
from typing import Any, Self

from pymr._native._lists import changed_bindings, changed_contents, record_contents

UNBOUND = object()


class Snapshot:
    """It holds the old values, which keeps their addresses from being reused."""

    def __init__(self) -> None:
        # Parallel lists, which the comparisons read in C.
        self._containers: list[Any] = []
        self._contents: list[Any] = []
        self._ends: list[int] = []
        self._namespaces: list[dict[str, Any]] = []
        self._keys: list[str] = []
        self._values: list[Any] = []
        self._binding_names: list[str] = []
        # Keys whose first value is a change like any other.
        self.never_set_up: set[str] = set()
        # Each name, with the index of the first container that it stands for.
        self._container_names: list[tuple[int, str]] = []
        self._readings: list[tuple[str, Callable[[], object], object]] = []

    def watch_contents(self, name: str, containers: list[Any]) -> list[Any]:
        """Gives what they hold."""
        self._container_names.append((len(self._containers), name))
        self._containers += containers
        start = len(self._contents)
        record_contents(containers, self._contents, self._ends)
        return self._contents[start:]

    def watch_binding(self, name: str, namespace: dict[str, Any], key: str) -> object:
        value = namespace.get(key, UNBOUND)
        self._namespaces.append(namespace)
        self._keys.append(key)
        self._values.append(value)
        self._binding_names.append(name)
        return value

    def watch(self, name: str, read: Callable[[], object]) -> Any:
        reading = read()
        self._readings.append((name, read, reading))
        return reading

    def changed(self, ignores_set_up: bool = False) -> str | None:
        """The name of something that is no longer as it was.

        Set-up is the first value of a variable that was unbound, None or False.
        """
        return next(self._changes(ignores_set_up), None)

    def _changes(self, ignores_set_up: bool) -> Iterator[str]:
        for index in changed_bindings(self._namespaces, self._keys, self._values, UNBOUND):
            was_unset = any(self._values[index] is unset for unset in (UNBOUND, None, False))
            is_set_up = was_unset and self._keys[index] not in self.never_set_up
            if not (ignores_set_up and is_set_up):
                yield self._binding_names[index]
        for index in changed_contents(self._containers, self._contents, self._ends):
            yield self._container_name(index)
        yield from (name for name, read, before in self._readings if read() != before)

    def _container_name(self, index: int) -> str:
        place = bisect.bisect_right(self._container_names, index, key=lambda entry: entry[0])
        return self._container_names[place - 1][1]

    def refresh(self) -> list[tuple[str, object]]:
        """Take the present state as the one to compare with. Gives what was replaced or changed."""
        found: list[tuple[str, object]] = []
        for index in changed_bindings(self._namespaces, self._keys, self._values, UNBOUND):
            self._values[index] = self._namespaces[index].get(self._keys[index], UNBOUND)
            found.append((self._binding_names[index], self._values[index]))
        if changed := changed_contents(self._containers, self._contents, self._ends):
            self._contents, self._ends = [], []
            record_contents(self._containers, self._contents, self._ends)
            for index in changed:
                held = self._contents[self._ends[index - 1] if index else 0 : self._ends[index]]
                found.append((self._container_name(index), tuple(held)))
        self._readings = [(name, read, read()) for name, read, _ in self._readings]
        return found

    def copy(self) -> Self:
        twin = copy.copy(self)
        vars(twin).update({key: copy.copy(part) for key, part in vars(self).items()})
        return twin


def first_change(*snapshots: Snapshot) -> str | None:
    return next(filter(None, (snapshot.changed() for snapshot in snapshots)), None)
