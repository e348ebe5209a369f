import enum
import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass
from types import MethodType

import numpy as np
import pytest

from pymr._native import _lists, objects
from pymr._native._core import ffi, lib
from tests.native.world import ABSENT, Of, Opaque, Row, World, as_list, as_table

Pair = namedtuple("Pair", "first second")
Colour = enum.Enum("Colour", "RED GREEN")


@dataclass(frozen=True, slots=True)
class Point:
    x: object
    y: object


class Node:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def __repr__(self):
        return f"Node({vars(self)})"


def reordered():
    ordered = OrderedDict(a=1, bc=2, d=3)
    ordered.move_to_end("a")
    return ordered


POINT = Of(Point, fields={"x": [int], "y": [float, None]}, compared=2)
VALUES = [
    (Of(list, bool), [True, False] * 20),
    (Of(list, "unsigned"), [0, 2**64 - 1]),
    (Of(list, [complex, None, Colour, Opaque(bytes), str]), [1j, None, Colour.RED, b"x", "é"]),
    (Of(list, (np.float32, np.int8, np.bool_)), [(np.float32(0.1), np.int8(-3), np.True_)]),
    (Of(tuple, Row(Pair, (int, Of(list, float)))), (Pair(1, [0.5]), Pair(2, []))),
    (Of(deque, int), deque([1, 2], maxlen=5)),
    (Of(deque, (int, str)), deque([(1, "a")])),
    (Of(dict, POINT, Of(set, int)), {Point(1, 2.0): {1, 2}, Point(1, None): set()}),
    (Of(dict, Of(frozenset, POINT), bool), {frozenset([Point(1, 2.0)]): True, frozenset(): False}),
    (Of(Counter, str, int), Counter("hello")),
    (Of(OrderedDict, str, int), reordered()),
    (Of(defaultdict, int, Of(list, int), factory=list), defaultdict(list, {1: [2]})),
    (Of(Node, fields={"a": [int], "b": [str], "c": [int]}), Node(a=2, c=1)),
]


def disown(root):
    """Make every copy pass for an item's own object, so that a result shows its contents."""

    def walk(shape, at):
        if shape.code == lib.PYMR_SHAPE_OBJECT:
            visit(ffi.cast("pymr_object **", at)[0])
        elif shape.code == lib.PYMR_SHAPE_TUPLE:
            for part in shape.parts[0 : shape.count]:
                walk(part, at)
                at += 8 * part.words

    def visit(copy):
        if not copy.origin:
            return
        origins[copy], copy.origin, type = copy.origin, ffi.NULL, copy.type
        start, count = (copy, 1) if type.code == lib.PYMR_CLASS_INSTANCE else rows_of(copy)
        for row in range(count):
            for slot in type.slots[0 : type.count]:
                at = objects.address(start) + row * type.size + slot.offset
                if tag := ffi.cast("int32_t *", at)[0] if slot.is_tagged else 1:
                    walk(slot.variants[tag - 1], at + 8 * slot.is_tagged)

    origins = {}
    visit(root)
    return origins


def rows_of(copy):
    is_list = copy.type.code <= lib.PYMR_CLASS_DEQUE
    return as_list(copy).items if is_list else as_table(copy).entries, as_list(copy).length


@pytest.mark.parametrize(("spec", "value"), VALUES)
def test_a_result_is_built_as_python_would_have_it(spec, value):
    world = World()
    made = world.make(spec, value)
    assert repr(world.box(made)) == repr(world.box(made)) == repr(value)


@pytest.mark.parametrize(("spec", "value"), VALUES)
def test_a_copy_holds_what_its_origin_does(spec, value):
    world = World()
    copy = world.copy_of(spec, value)
    assert world.box(copy) is value
    origins = disown(copy)
    rebuilt = world.box(copy)
    for each, origin in origins.items():
        each.origin = origin
    assert rebuilt is not value and repr(rebuilt) == repr(value)


def test_a_copys_keys_are_complete_before_they_are_hashed():
    world = World()
    real = {frozenset([Point(i, None), Point(0, 0.5)]): i for i in range(30)}
    table = as_table(world.copy_of(Of(dict, Of(frozenset, POINT), int), real))
    assert all(world.look_up(table, key) > ABSENT for key in real)
    assert world.look_up(table, frozenset([Point(1, None)])) == ABSENT


def test_a_result_keeps_aliases_cycles_and_the_order_of_attributes():
    world, node = World(), Of(Node)
    node.fields = {"group": [Of(set, node)], "path": [Of(list, node)]}
    first = Node(path=[], group=set())
    second = Node(group=first.group, path=first.path)
    first.path += [first, second]
    first.group |= {first, second}
    result = world.box(world.make(node, first))
    other = result.path[1]
    assert result.path[0] is result and other.path is result.path
    assert other.group is result.group == {result, other}
    assert (list(vars(result)), list(vars(other))) == (["path", "group"], ["group", "path"])


@pytest.mark.parametrize("cls", [list, deque, tuple])
def test_deep_results_are_built_or_left_to_python(cls):
    world, spec = World(), Of(cls)
    spec.slots = (spec,)
    made = world.make(spec, cls())
    for _ in range(5000):
        outer = world.make(spec, cls())
        lib.pymr_list_splice(world.heap, outer, 0, 0, ffi.NULL, 0, 1)
        ffi.cast("void **", outer.items)[0], made = made, outer
    result, depth = world.box(made), 0
    while result is not NotImplemented and result:
        result, depth = result[0], depth + 1
    assert depth == (0 if cls is tuple else 5000)


def test_what_python_cannot_build_is_not_kept():
    world, inner = World(), Of(list)
    inner.slots = (Of(tuple, inner),)
    loop = ([],)
    loop[0].append(loop)
    assert world.box(world.make(inner.slots[0], loop)) is NotImplemented
    assert world.box(world.make(Of(list, Row(None, (int,))), [(1,)])) is NotImplemented


@pytest.mark.parametrize(
    ("spec", "good", "bad"),
    [
        (int, 1, [True, 2**63, 1.0, np.int64(1)]),
        ("unsigned", 2**63, [-1, 2**64]),
        (str, "a", [b"a", np.str_("a")]),
        ((int, int), (1, 2), [(1,), Pair(1, 2), [1, 2], (1, None)]),
        (Of(dict, str, Of(list, int)), {"a": [1]}, [{"a": [1, 2.0]}, {1: []}, Counter()]),
        (Of(defaultdict, int, int, factory=int), defaultdict(int), [defaultdict(list)]),
        ([None, Row(None, (int,))], None, [(1,)]),
    ],
)
def test_an_item_that_does_not_fit_is_tagged(spec, good, bad):
    assert World().copy(spec, [good, *bad, good])[1] == [0, *[255] * len(bad), 0]


def test_a_misfit_leaves_nothing_half_made():
    world, inner = World(), Of(list, int)
    shared, bad = [1, 2, 3], [None]
    items = [[bad, shared], [shared], [bad], [shared]]
    values, tags = world.copy(Of(list, inner), items)
    assert tags == [255, 0, 255, 0]
    first, second = (ffi.cast("pymr_list **", as_list(values[i, 0]).items)[0] for i in (1, 3))
    assert first == second and first.length == 3


def test_a_tuple_tries_each_variant_afresh():
    spec = [(Of(list, int), int), (Of(list, str), str)]
    values, tags = World().copy(spec, [(["a"], "b")])
    assert (tags, values[0, 0]) == ([0], 2)


def test_an_object_has_one_copy_even_if_it_had_one_reference():
    world, spec = World(), (Of(list, int),)
    world.slot(spec)
    row, parent = ([1],), world.arena()
    first = world.copy(spec, [row, ([1],), row], parent)[0][:, 0]
    second = world.copy(spec, [row], world.arena(parent))[0][:, 0]
    assert first[0] == first[2] == second[0] != first[1]


def test_a_long_cycle_is_copied():
    world, spec, nodes = World(), Of(Node), [Node() for _ in range(100_000)]
    spec.fields = {"next": [spec]}
    for i, node in enumerate(nodes):
        nodes[i - 1].next = node
    values, tags = world.copy(spec, [nodes[0], nodes[-1]])
    assert tags == [0, 0] and ffi.cast("int64_t *", values[1, 0])[4] == values[0, 0]


def test_a_slot_without_variants_is_not_read():
    world = World()
    for spec, value in [(Of(list, []), [b""] * 9), (Of(dict, [], []), dict.fromkeys(range(9)))]:
        assert as_list(world.copy_of(spec, value)).length == 9


def test_a_member_of_an_enum_is_one_symbol():
    parent = _lists.Arena((), None)
    child, address = _lists.Arena((), parent), parent.symbol(Colour.RED)
    assert child.symbol(Colour.RED) == address
    assert ffi.cast("pymr_symbol *", address).hash == hash(Colour.RED)


def test_copying_a_str_leaves_no_encoded_form_in_it():
    text = "é" * 1000
    size = sys.getsizeof(text)
    _lists.Arena((), None).text(text)
    assert sys.getsizeof(text) == size


def test_the_checksum_shows_a_change():
    world, data, seen = World(), {"a": [1, 2], "b": []}, set()
    spec = Of(dict, str, Of(list, [int, float]))
    world.slot(spec)

    def checksum():
        world.copy(spec, [data], arena := world.arena())
        return arena.checksum

    for change in (
        lambda: None,
        data["a"].reverse,
        lambda: data["b"].append(data["a"].pop()),
        lambda: data["b"].append(0),
        lambda: data["b"].__setitem__(1, 0.0),
        lambda: data.update(a=list(data["a"])),
    ):
        change()
        assert checksum() == checksum() not in seen
        seen.add(checksum())


def test_an_arena_gives_back_its_references():
    world, row = World(), ([1], "".join(["a", "b"]), bytes(5))
    before = list(map(sys.getrefcount, row))
    world.copy((Of(list, int), str, Opaque(bytes)), [row, (row[0], None, None), row])
    assert all(now > then for now, then in zip(map(sys.getrefcount, row), before))
    world.memory.clear()
    assert list(map(sys.getrefcount, row)) == before


@pytest.mark.parametrize("code", "?bhilqBHILQfd")
def test_unbox_widens_numpy_scalars(code):
    dtype = np.dtype(code)
    limits = np.iinfo(dtype) if dtype.kind in "iu" else np.finfo(np.float32)
    numbers = np.array([limits.min, limits.max, 0], dtype)
    wide = bool if code == "?" else f"{dtype.kind}8"
    for wrap, field in [(lambda x: x, None), (lambda x: Pair(0, x), (Pair, 2, 1))]:
        values, tags = np.empty(4, wide), np.zeros(4, np.uint8)
        items = list(map(wrap, [*numbers, 1]))
        _lists.unbox(items, 0, dtype.kind, values, tags, field, numpy_type=dtype.type)
        assert (values.tolist(), tags.tolist()) == ([*numbers.tolist(), 0], [0, 0, 0, 255])


class Greeter:
    def greet(self):
        pass

    @classmethod
    def make(cls):
        pass

    @staticmethod
    def helper():
        pass


@pytest.mark.parametrize("name", ["greet", "make", "helper"])
def test_an_instance_that_hides_a_method_does_not_fit(name):
    world, items = World(), [Greeter() for _ in range(4)]
    for item, value in zip(items[1:], [1, Greeter().greet, MethodType(print, items[3])]):
        setattr(item, name, value)
    methods = world.array("int32_t", [world.index(name), world.index(vars(Greeter)[name])])
    assert world.copy(Of(Greeter, method_count=1, methods=methods), items)[1] == [0, 255, 255, 255]
