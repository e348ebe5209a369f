import enum
import math
import operator
import random
import struct
from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pytest

from pymr._engines import transport
from pymr._native import _lists
from pymr._native._core import lib
from tests.native.world import ABSENT, CANNOT_TELL, Of, Opaque, Row, World, as_table

Pair = namedtuple("Pair", "first second")
Colour = enum.Enum("Colour", "RED GREEN")


@dataclass(frozen=True)
class Point:
    x: object
    y: object


NUMBER = [int, "unsigned", float, bool, complex, np.int64, np.float64]
NUMBERS = [
    *(0, 1, 2, -1, -2, 2**53, 2**53 + 1, 2**61 - 1, 2**61, 2**63, 2**64 - 1, -(2**63)),
    *(0.0, -0.0, 1.0, 0.1, -2.5, 2.0**53, 2.0**63, 2.0**64, -(2.0**63), 1e300, 5e-324),
    *(math.inf, -math.inf, True, False, 1 + 0j, 2.5 - 1j, np.int64(1), np.float64(0.1)),
]
ANYTHING = [
    *NUMBER,
    *(str, None, Colour, (int, int), Row(Pair, (float, int))),
    Of(tuple, NUMBER),
    Of(frozenset, NUMBER),
    Of(Point, fields={"x": NUMBER, "y": NUMBER}, compared=2),
]


def anything(rng):
    few = [rng.choice([0, 1, 2, 1.0, True, 0.5]) for _ in range(3)]
    return rng.choice(
        [
            *rng.sample(NUMBERS, 4),
            rng.choice(["", "a", "é", "word", None, Colour.RED, Colour.GREEN]),
            rng.uniform(-1, 1) * 10.0 ** rng.randrange(-320, 300),
            tuple(few[: rng.randrange(4)]),
            Pair(float(few[0]), int(few[1])),
            frozenset(few),
            Point(*few[:2]),
        ]
    )


KEYS = {
    "small": (int, lambda rng: rng.randrange(12)),
    "strided": (int, lambda rng: rng.randrange(-150, 150) * 1024),
    "pairs": ((int, int), lambda rng: (rng.randrange(12), rng.randrange(12))),
    "triples": ((int, str, int), lambda rng: (rng.randrange(9), rng.choice(["a", "bc"]), 1)),
    "wordless": (None, lambda rng: None),
    "anything": (ANYTHING, anything),
}


@pytest.mark.parametrize("keys", KEYS)
def test_a_dict_follows_pythons(keys):
    world, rng, (spec, draw) = World(), random.Random(1), KEYS[keys]
    spec = Of(dict, spec, int)
    ours, real = world.make(spec, {}), {}
    for step in range(1500):
        key, action = draw(rng), rng.random()
        entry = world.look_up(ours, key)
        assert entry > ABSENT if key in real else entry == ABSENT
        if action < 0.55:
            world.put(ours, key, real.setdefault(key, step))
        elif action < 0.8 and key in real:
            world.remove(ours, entry)
            del real[key]
        elif action < 0.9 and real:
            key = list(real)[-(step % 2)]
            entry = lib.pymr_table_end(world.heap, ours, step % 2)
            assert world.key_of(ours, entry) == key
            world.remove(ours, entry)
            del real[key]
        elif action > 0.998:
            lib.pymr_table_clear(world.heap, ours)
            real.clear()
        elif action > 0.98:
            other = {draw(rng): step for _ in range(rng.randrange(20))}
            theirs = as_table(rng.choice([world.make, world.copy_of])(spec, other))
            assert lib.pymr_table_merge(world.heap, ours, theirs)
            real.update(other)
            world.collect(ours)
            assert world.box(ours) == real
        assert ours.length == len(real)
    assert [(type(key), key) for key in world.box(ours)] == [(type(key), key) for key in real]


class Plain:
    pass


@pytest.mark.parametrize(
    ("spec", "key"),
    [
        (float, math.nan),
        ((int, float), (1, math.nan)),
        (Of(list, int), []),
        (Of(set, int), set()),
        (Opaque(bytes), b""),
        (Row(None, (int,)), (1,)),
        (Of(Plain, fields={"x": [int]}, compared=1), Plain()),
        (Of(Plain, fields={"x": [int]}, compared=-2), Plain()),
        (Of(Plain, fields={"x": [int]}, is_hashable=0), Plain()),
    ],
)
def test_a_doubtful_key_is_left_to_python(spec, key):
    world = World()
    table = world.make(Of(set, [spec]), set())
    assert world.look_up(table, key) == world.look_up(table, key, "add") == CANNOT_TELL


def test_a_copy_with_a_doubtful_key_cannot_be_searched():
    world = World()
    table = as_table(world.copy_of(Of(dict, float, int), {math.nan: 1, 2.0: 3}))
    assert (table.length, world.look_up(table, 2.0)) == (2, CANNOT_TELL)


def test_a_plain_key_keeps_nothing_of_a_variant_that_did_not_fit():
    world, keys = World(), [(1, 2, 9), (3, 4, None), None, 5]
    variants = [(int, int, bool), (int, int, int), (int, int, None), None, int]
    table = as_table(world.copy_of(Of(set, variants, has_plain_keys=1), {*keys, (6, 7, True)}))
    for key in [*keys, (6, 7, True)]:
        assert world.key_of(table, world.look_up(table, key)) == key
    assert world.look_up(table, (6, 7, False)) == ABSENT


def test_equal_frozensets_meet_across_layouts():
    world, inner = World(), [Of(frozenset, spec) for spec in (int, int, float, [int, str])]
    for first in inner:
        for second in inner:
            table = world.make(Of(set, [first, second]), set())
            for tag, each in enumerate((first, second), 1):
                members = frozenset(map(float if each.slots[0] is float else int, range(20)))
                key = world.array("intptr_t", [tag, 0])
                key[1] = int(world.copy(each, [members])[0][0, 0])
                assert lib.pymr_table_add(world.heap, table, key) > ABSENT
            assert table.length == 1


def change_set(world, rng, spec, draw, ours, real):
    """One operation on both. It gives the two, which may be new ones."""
    action, heap = rng.random(), world.heap
    keys = [draw(rng) for _ in range(rng.choice([0, 1, 2, 3, 5, 8, 20, 40]))]
    if action < 0.3:
        for key in keys:
            world.put(ours, key)
            real.add(key)
    elif action < 0.5:
        keys += rng.sample(list(real), rng.randrange(len(real) + 1))
        for key in keys:
            if (entry := world.look_up(ours, key)) != ABSENT:
                world.remove(ours, entry)
            if action < 0.4:
                real.discard(key)
        if action >= 0.4:
            real.difference_update(keys)
            lib.pymr_set_tidy(heap, ours)
    elif action < 0.6 and real:
        entry = lib.pymr_set_pop(heap, ours)
        assert world.key_of(ours, entry) == real.pop()
        world.remove(ours, entry)
    elif action < 0.63:
        lib.pymr_table_clear(heap, ours)
        real.clear()
    elif action < 0.7:
        other = dict.fromkeys(keys)
        assert lib.pymr_table_merge(heap, ours, world.make(Of(dict, spec.slots[0], None), other))
        real.update(other)
    elif action < 0.8:
        copy = world.make(spec, set())
        assert lib.pymr_table_merge(heap, copy, ours)
        return copy, set(real)
    else:
        other = world.make(spec, set())
        for key in keys:
            if action < 0.95 or key in real:
                world.put(other, key)
        if action < 0.95:
            assert lib.pymr_table_merge(heap, ours, other)
            real.update(set(keys))
        else:
            lib.pymr_set_swap(heap, ours, other)
            real.intersection_update(keys)
    return ours, real


@pytest.mark.parametrize("keys", KEYS)
def test_a_set_and_its_result_iterate_as_pythons_does(keys):
    world, rng, (spec, draw) = World(), random.Random(2), KEYS[keys]
    spec = Of(set, spec)
    ours, real = world.make(spec, set()), set()
    for _ in range(300):
        ours, real = change_set(world, rng, spec, draw, ours, real)
        if rng.random() < 0.3:
            assert list(world.box(ours)) == list(real)
            assert world.iterate(ours) == list(real)
            world.collect(ours)


def combine(world, name, spec, ours, theirs):
    if name in ("subtract", "toggle"):
        assert getattr(lib, f"pymr_set_{name}")(world.heap, ours, theirs)
        return ours
    result = world.make(spec, set())
    if name == "copy":
        assert lib.pymr_table_merge(world.heap, result, theirs)
    else:
        assert getattr(lib, f"pymr_set_{name}")(world.heap, result, ours, theirs)
    return result


ALGEBRA = {
    "intersection": operator.and_,
    "difference": operator.sub,
    "subtract": operator.isub,
    "toggle": operator.ixor,
    "copy": lambda _, other: set(other),
}


@pytest.mark.parametrize("keys", KEYS)
def test_two_sets_combine_in_pythons_order(keys):
    world, rng, (spec, draw) = World(), random.Random(6), KEYS[keys]
    spec = Of(set, spec)
    pool = [(world.make(spec, set()), set()) for _ in range(4)]
    for _ in range(400):
        at = rng.randrange(len(pool))
        if rng.random() < 0.4:
            pool[at] = change_set(world, rng, spec, draw, *pool[at])
            continue
        (ours, real), (theirs, other) = pool[at], rng.choice(pool)
        if rng.random() < 0.3:
            other = set(rng.sample(list(real), len(real) // 2))
            other.update(draw(rng) for _ in range(rng.choice([0, 3, 30, 400])))
            theirs = as_table(world.copy_of(spec, other))
        answers = (
            f(world.heap, ours, theirs) for f in (lib.pymr_set_is_subset, lib.pymr_set_is_disjoint)
        )
        assert [each - lib.PYMR_NO for each in answers] == [real <= other, real.isdisjoint(other)]
        name = rng.choice(list(ALGEBRA))
        ours, real = pool[at] = combine(world, name, spec, ours, theirs), ALGEBRA[name](real, other)
        if rng.random() < 0.3:
            assert list(world.box(ours)) == world.iterate(ours) == list(real)


@pytest.mark.parametrize("count", range(0, 90, 3))
def test_a_copy_whose_order_is_first_needed_later_has_pythons(count):
    world, rng, spec = World(), random.Random(count), Of(set, int)
    ours, real = world.make(spec, set()), set()
    for more in (count, 0, count % 4, count % 2):
        for key in rng.sample(range(-999, 9999), more):
            world.put(ours, key)
            real.add(key)
        ours, real = combine(world, "copy", spec, None, ours), set(real)
    assert list(world.box(ours)) == world.iterate(ours) == list(real)


def test_a_large_set_grows_as_pythons_does():
    world, keys = World(), [i * 7919**3 for i in range(80_000)]
    ours, real = world.make(Of(set, int), set()), set(keys)
    for key in keys:
        lib.pymr_table_add_1(world.heap, ours, key)
    world.remove(ours, lib.pymr_set_pop(world.heap, ours))
    real.pop()
    assert list(world.box(ours)) == list(real)


@pytest.mark.parametrize("cls", [set, frozenset])
def test_a_union_is_nearly_always_kept(cls):
    world, rng, spec, failures = World(), random.Random(3), Of(cls, int), 0
    for _ in range(200):
        ours = world.make(spec, cls())
        parts = [rng.sample(range(-500, 5000, 64), rng.randrange(40)) for _ in range(2)]
        for part in parts:
            theirs = world.make(spec, cls())
            for key in part:
                world.put(theirs, key)
            assert lib.pymr_table_merge(world.heap, ours, theirs)
        result = world.box(ours)
        failures += result is NotImplemented
        assert result is NotImplemented or list(result) == list(cls(parts[0]) | cls(parts[1]))
    assert failures <= (0 if cls is set else 10)


def any_set(rng, draw):
    """One that has been added to, removed from and copied."""
    made = set()
    for _ in range(rng.randrange(1, 4)):
        made.update(draw(rng) for _ in range(rng.randrange(24)))
        for key in rng.sample(list(made), rng.choice([0, 0, len(made) // 3])):
            made.remove(key)
        made = rng.choice([made, made.copy()])
    return made


def test_a_merge_from_a_copy_has_pythons_order():
    world, rng, spec = World(), random.Random(4), Of(set, int)
    for _ in range(300):
        real = any_set(rng, lambda rng: rng.randrange(rng.choice([32, 1000])))
        ours, theirs = world.make(spec, set()), as_table(world.copy_of(spec, real))
        assert lib.pymr_table_merge(world.heap, ours, theirs)
        assert (world.iterate(theirs), world.iterate(ours)) == (list(real), list(set(real)))
        mirror = set(real)
        for key in rng.sample(range(1000), 5):
            world.put(ours, key)
            mirror.add(key)
        assert world.iterate(ours) == list(mirror)


def travelled(value):
    return transport.loads(transport.dumps(value, ({},)), {}.get)


@pytest.mark.parametrize("keys", ["strided", "pairs", "triples"])
def test_a_set_travels_in_its_order(keys):
    rng, draw = random.Random(5), KEYS[keys][1]
    sets = [any_set(rng, draw) for _ in range(300)]
    sets += [*map(frozenset, sets), *(frozenset(iter(each)) for each in sets)]
    sets.append({frozenset(each) for each in sets[:20]})
    first, second = travelled((sets, sets[:]))
    assert [(type(each), each) for each in first] == [(type(each), each) for each in sets]
    reordered = [type(each) for each, copy in zip(sets, first) if list(each) != list(copy)]
    # Nothing can be discarded from a frozenset, so a few have no recipe.
    assert reordered in ([], [frozenset])
    assert all(map(operator.is_, first, second))


def test_a_set_that_its_keys_refer_to_travels():
    members = {Plain() for _ in range(20)}
    for member in members:
        member.home = members
    copy = travelled(members)
    assert [member.home is copy for member in copy] == [True] * 20


def test_keys_that_share_their_parts_travel_promptly():
    layer = range(12)
    for _ in range(14):
        layer = [frozenset([*layer, mark]) for mark in range(12, 24)]
    assert hash(travelled(layer[0])) == hash(layer[0])


@pytest.mark.parametrize(
    "parcel", [None, [], [False, b"", []], [False, struct.pack("3q", 0, 2, 0), [1]]]
)
def test_a_damaged_parcel_is_refused(parcel):
    with pytest.raises(ValueError, match="parcel"):
        _lists.unpack_set(parcel)


def test_order_is_lost_by_a_merge_from_a_set_without_one():
    world = World()
    ours, theirs = world.make(Of(set, int), {1}), world.make(Of(set, int, keeps_order=0), {2, 3})
    assert lib.pymr_table_merge(world.heap, ours, theirs)
    assert (ours.length, world.iterate(ours), lib.pymr_set_pop(world.heap, ours)) == (3, None, 0)
    assert world.box(ours) is world.box(theirs) is NotImplemented


def test_copied_instances_are_ordered_by_their_origins_addresses():
    world, real = World(), {Plain() for _ in range(50)}
    spec = Of(set, Of(Plain))
    ours = world.make(spec, set())
    theirs = as_table(world.copy_of(Of(dict, spec.slots[0], None), dict.fromkeys(real)))
    assert lib.pymr_table_merge(world.heap, ours, theirs)
    assert world.iterate(ours) == list(set(dict.fromkeys(real)))
