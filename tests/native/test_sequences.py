import math
import random

import numpy as np
import pytest

from pymr._native._core import ffi, lib
from tests.native.world import Of, World

ITEMS = {
    "ints": (int, lambda n: n),
    "bools": (bool, lambda n: n % 3 == 0),
    "wordless": (None, lambda n: None),
    "wide": ((int,) * 5, lambda n: (n,) * 5),
    "objects": ([int, Of(list, int)], lambda n: [n] if n % 2 else n),
}


@pytest.mark.parametrize("items", ITEMS)
def test_a_list_follows_pythons(items):
    world, rng, (spec, item) = World(), random.Random(1), ITEMS[items]
    spec = Of(list, spec)
    ours, real = world.make(spec, []), []
    for _ in range(500):
        action = rng.random()
        if action < 0.8:
            start = rng.choice([0, len(real), rng.randint(0, len(real))])
            stop = min(len(real), start + rng.choice([0, 0, 1, 5, 30]))
            other = real if action < 0.1 else [item(rng.randrange(99)) for _ in range(6)]
            theirs = ours if other is real else world.make(spec, other)
            first = rng.randint(0, len(other))
            count = rng.randint(0, min(40, len(other) - first))
            assert lib.pymr_list_splice(world.heap, ours, start, stop, theirs, first, count)
            real[start:stop] = other[first : first + count]
        elif action < 0.85:
            times = rng.randrange(-1, 2 if len(real) > 50 else 8)
            assert lib.pymr_list_repeat(world.heap, ours, times)
            real *= times
        elif action < 0.9:
            lib.pymr_list_reverse(world.heap, ours)
            real.reverse()
        elif action < 0.95:
            wanted = len(real) + rng.randrange(100)
            assert lib.pymr_list_reserve(world.heap, ours, wanted) and ours.capacity >= wanted
        else:
            world.collect(ours)
        assert world.box(ours) == real


def test_both_ends_grow_without_moving_the_items_often():
    world, moves = World(), 0
    ours = world.make(Of(list, int), [])
    for step in range(20_000):
        at, before = ours.length * (step % 2), ours.items
        assert lib.pymr_list_splice(world.heap, ours, at, at, ffi.NULL, 0, 1)
        moves += abs(ours.items - before) > 8
    assert moves < 40


@pytest.mark.parametrize("count", [2**28, 2**61, 2**63 - 1])
def test_too_long_a_list_is_left_to_python(count):
    world = World()
    ours = world.make(Of(list, int), [1, 2])
    assert not lib.pymr_list_repeat(world.heap, ours, count)
    assert not lib.pymr_list_reserve(world.heap, ours, count)
    assert not lib.pymr_list_splice(world.heap, ours, 0, 0, ffi.NULL, 0, count)
    assert world.box(ours) == [1, 2]


def word(rng):
    return rng.choice(["", "a long start"]) + "".join(
        rng.choices("\0aé\U0001f600", k=rng.randrange(4))
    )


EDGES = [2**53 + 1, 2.0**53, 2**63 - 1, 2**63, 2.0**63, 2**64 - 1, 2.0**64, 1, 1.0, True, -math.inf]
KEYS = {
    "ints": (int, lambda rng: rng.randrange(-(2**63), 2**63) >> rng.randrange(64)),
    "few ints": (int, lambda rng: rng.randrange(5)),
    "bools": (bool, lambda rng: rng.random() < 0.5),
    "floats": (float, lambda rng: rng.choice([0.0, -0.0, math.inf, rng.gauss(0, 1), rng.random()])),
    "float32": (np.float32, lambda rng: np.float32(rng.random())),
    "mixed": ([int, "unsigned", float, bool], lambda rng: rng.choice(EDGES)),
    "strings": (str, word),
    "rows": ((int, (float, str), int), lambda r: (r.randrange(2), (0.5, word(r)), r.randrange(9))),
    "equal Nones": ((int, None, int), lambda rng: (rng.randrange(3), None, rng.randrange(9))),
    "tuples": ([(int, int), Of(tuple, int)], lambda r: tuple(r.choices([1, 2], k=r.randrange(4)))),
    "lists": (Of(list, [int, float]), lambda rng: rng.choices([1, 1.0, 2], k=rng.randrange(3))),
}


def order_by(world, spec, keys, reverse=False):
    ours = world.make(Of(list, int), list(range(len(keys))))
    is_sorted = lib.pymr_list_sort(world.heap, ours, world.make(Of(list, spec), keys), reverse)
    return world.box(ours) if is_sorted else None


@pytest.mark.parametrize("keys", KEYS)
def test_a_sort_is_pythons(keys):
    world, rng, (spec, draw) = World(), random.Random(2), KEYS[keys]
    for count in (0, 1, 2, 7, 21, 100, 1000):
        keys, reverse = [draw(rng) for _ in range(count)], rng.random() < 0.5
        expected = sorted(range(count), key=keys.__getitem__, reverse=reverse)
        assert order_by(world, spec, keys, reverse) == expected
        ours = world.make(Of(list, spec), keys)
        assert lib.pymr_list_sort(world.heap, ours, ours, not reverse)
        assert repr(world.box(ours)) == repr(sorted(keys, reverse=not reverse))


@pytest.mark.parametrize(
    ("spec", "keys"),
    [
        (float, [1.0, math.nan, 0.0]),
        (None, [None, None]),
        ([int, str], [1, 2, 3, 4, 5, "a"]),
        (complex, [1j, 1j]),
        ([(int, None), (int, int)], [(1, None), (0, 0), (1, 2)]),
        ([(complex, int), (int, int)], [(1 + 0j, 0), (1, 1), (2, 0)]),
        ([(int,), Of(list, int)], [(1,), [1]]),
        (Of(frozenset, int), [frozenset([1]), frozenset([2])]),
        ([float, np.float32], [0.1, np.float32(0.1)]),
        ([float, np.int64], [np.int64(2**53 + 1), 2.0**53]),
    ],
)
def test_a_sort_without_a_total_order_is_left_to_python(spec, keys):
    assert order_by(World(), spec, keys) is None
