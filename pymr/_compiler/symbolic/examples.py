"""How much of Python's data a translation reads, to learn the types in it."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

from pymr._compiler.symbolic.schemas import Schema

# Of the members of some containers, a skim reads about this many.
_MOST_SKIMMED = 4000
# Examples are read a level at a time. A chain that shows nothing new for this long is left there.
_MOST_IDLE_LEVELS, _MOST_IDLE_LEVELS_IF_THOROUGH = 64, 100_000


def distinct(examples: list[Any]) -> list[Any]:
    """Without repeats, which could make each level of a structure larger than the last."""
    return list(dict(zip(map(id, examples), examples, strict=True)).values())


class Reading:
    """A skim may miss a type. Copying finds that out, and a thorough reading then follows."""

    def __init__(self, is_thorough: bool, find_schema: Callable[[], Schema] = dict) -> None:
        """`find_schema` looks at the JSON in some of the items."""
        self._is_thorough = is_thorough
        self.find_schema = find_schema
        # What the code assumes of the JSON in them.
        self.schema: Schema = {}
        self.has_skipped = False

    def members(
        self, containers: list[Any], of: Callable[[Any], Iterable[Any]] = iter
    ) -> list[Any]:
        containers = distinct(containers)
        # An odd step does not fall in with pairs.
        step = 1 if self._is_thorough else sum(map(len, containers)) // _MOST_SKIMMED | 1
        self.has_skipped |= step > 1
        members = itertools.chain.from_iterable(map(of, containers))
        return list(itertools.islice(members, 0, None, step))

    def gives_up_after(self, idle_levels: int) -> bool:
        most = _MOST_IDLE_LEVELS_IF_THOROUGH if self._is_thorough else _MOST_IDLE_LEVELS
        self.has_skipped |= idle_levels > most
        return idle_levels > most
