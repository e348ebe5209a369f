"""What searches return."""

from typing import Any, NamedTuple

from pymr._columns.containers import container_of


class Match(NamedTuple):
    """A record, and its position in the original data. Only a miss, `Match(-1, None)`, is false.

    >>> import pymr
    >>> bool(pymr.Match(0, 0)), bool(pymr.Match(-1, None))
    (True, False)
    """

    position: int
    record: Any

    def __bool__(self) -> bool:
        return bool(self.position >= 0)


class Matches(NamedTuple):
    """Records, and their positions in the original data, in the original order.

    >>> import pymr
    >>> positions, records = pymr.Matches([1, 4], ["b", "e"])
    >>> records
    ['b', 'e']
    """

    positions: Any
    records: Any


MISS = Match(-1, None)


def match_at(xs: Any, position: int) -> Match:
    if position < 0:
        return MISS
    container = container_of(xs)
    return Match(position, container.item(position) if container else xs[position])
