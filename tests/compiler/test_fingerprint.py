"""The comparison that the oracles and benchmarks rely on."""

from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.containers import CORPUS
from benchmarks.exactness import fingerprint

Pair = namedtuple("Pair", "a b")


class Slotted:
    __slots__ = ("a", "__hidden")

    def __init__(self, *values):
        for name, value in zip(["a", "_Slotted__hidden"], values):
            setattr(self, name, value)


def ring(length):
    first = last = []
    for _ in range(length - 1):
        last = [last]
    first.append(last)
    return first


def all_different():
    return [
        *([1], [True], [1.0], [np.int64(1)], [0.0], [-0.0], [[1], 2], [[1, 2]]),
        *({1: 2, 3: 4}, {3: 4, 1: 2}, {1: 2}, {1.0: 2}, Counter({1: 2}), OrderedDict({1: 2})),
        *(defaultdict(int), defaultdict(list), defaultdict(lambda: 1), defaultdict(lambda: 2)),
        *(set([0, 8]), set([8, 0]), frozenset([0, 8]), deque([1]), deque([1], 3)),
        *((1, 2), Pair(1, 2), Slotted(), Slotted(1), Slotted(1, 2), Slotted(1, 3)),
        *(SimpleNamespace(a=1, b=2), SimpleNamespace(b=2, a=1), [Slotted()] * 2),
        *([Slotted(), Slotted()], [[], []], [[]] * 2, ring(1), ring(2), ring(5000)),
        *(KeyError(1), KeyError("1"), IndexError(1), np.zeros(2), np.zeros(2, np.float32)),
    ]


def test_only_the_same_structure_has_the_same_fingerprint():
    others = [fingerprint(value) for value in all_different()]
    for index, value in enumerate(all_different()):
        mine = fingerprint(value)
        assert [place for place, other in enumerate(others) if other == mine] == [index]


def test_shared_tuples_count_as_equal_ones():
    assert fingerprint([tuple([1, 2])] * 2) == fingerprint([tuple([1, 2]), tuple([1, 2])])


@pytest.mark.parametrize("entry", CORPUS, ids=lambda entry: entry.name)
def test_a_function_of_containers_repeats_itself_and_leaves_its_items_alone(entry):
    items = entry.items(3)
    results = fingerprint(list(map(entry.function, items)))
    assert fingerprint(items) == fingerprint(entry.items(3))
    assert results == fingerprint(list(map(entry.function, entry.items(3))))
