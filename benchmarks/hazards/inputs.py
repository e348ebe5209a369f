"""Items that last only until the next one is read."""

import itertools
from collections.abc import Iterator

from benchmarks.hazards.harness import ITEMS, Run, job, slow


def group_size(pair: tuple[str, Iterator[str]]) -> int:
    return len(list(slow(pair[1])))


@job
def groups(run: Run) -> bool:
    """The items are `itertools.groupby`'s groups"""
    return run(group_size, itertools.groupby("aaabbc" * 20)) == [3, 2, 1] * 20


def total(batch: list[int]) -> int:
    return sum(slow(batch))


@job
def reused_item(run: Run) -> bool:
    """A generator refills one list for every item"""

    def batches() -> Iterator[list[int]]:
        batch: list[int] = []
        for x in ITEMS:
            batch[:] = x, x
            yield batch

    return run(total, batches()) == [2 * x for x in ITEMS]


@job
def cleared_item(run: Run) -> bool:
    """A generator clears each item once it is used"""

    def batches() -> Iterator[list[int]]:
        for x in ITEMS:
            yield (batch := [x, x])
            batch.clear()

    return run(total, batches()) == [2 * x for x in ITEMS]
