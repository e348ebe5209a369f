import threading

from pymr._native import objects
from pymr._native._core import ffi, lib
from tests.native.world import Of, Row, World, poke


class Link:
    pass


def chain(world, length):
    spec = Of(Link)
    spec.fields = {"next": [spec]}
    type, head = world.type(spec), ffi.NULL
    for _ in range(length):
        link = lib.pymr_new(world.heap, type)
        if head:
            words = ffi.cast("int64_t *", link)
            words[3], words[4] = 1, objects.address(head)
        head = link
    return head


def wants_collection(world):
    return ffi.cast("int64_t *", world.heap)[0] != 0


def test_a_long_chain_survives_a_collection_and_becomes_a_result():
    world = World()
    head = chain(world, 100_000)
    assert wants_collection(world)
    world.collect(head, ffi.NULL)
    assert not wants_collection(world)
    chain(world, 100)
    link, length = world.box(head), 1
    while link := getattr(link, "next", None):
        length += 1
    assert length == 100_000


def test_only_what_cannot_be_reached_is_used_again():
    world, inner = World(), Of(list, int)
    hidden = world.make(Of(list, Row(None, (int, inner))), [(1, [2])])
    table = world.make(Of(dict, int, [None, (inner,)]), {1: ([3],), 2: ([4],), 3: None})
    two = ffi.cast("void **", hidden.items)[1]
    three, four = (ffi.cast("void **", world.look_up(table, key))[3] for key in (1, 2))
    world.remove(table, world.look_up(table, 2))
    world.collect(hidden, table)
    fresh = [lib.pymr_new(world.heap, world.type(inner)) for _ in range(5)]
    assert [each in fresh for each in (two, three, four)] == [False, False, True]


def test_a_collection_leaves_copies_alone():
    world, inner = World(), Of(list, int)
    ours, real = world.make(Of(list, inner), [[]]), [1, 2]
    copy = world.copy_of(inner, real)
    poke(objects.address(ours.items), "Q", objects.address(copy))
    world.collect(ours, copy)
    assert copy.type == world.type(inner)
    assert world.box(ours)[0] is real


def test_an_item_has_a_limit_which_garbage_does_not_count_towards():
    world, spec = World(), Of(list, int)

    def take_a_quarter():
        return lib.pymr_list_reserve(world.heap, world.make(spec, []), 2**25)

    for release in (world.collect, lambda: lib.pymr_heap_reset(world.heap)):
        assert [take_a_quarter() for _ in range(5)] == [1, 1, 1, 1, 0]
        release()
    assert take_a_quarter()


def test_each_thread_has_a_stack_limit_of_its_own():
    limits = [lib.pymr_stack_limit()]
    thread = threading.Thread(target=lambda: limits.append(lib.pymr_stack_limit()))
    thread.start()
    thread.join()
    assert len(set(limits)) == 2 and min(limits) > 0


def test_kept_results_pass_to_their_owner():
    world, context = World(), objects.new("int64_t[]", 2)
    world.box(world.make(Of(list, int), [1]))
    lib.pymr_hand_over(world.heap, ffi.cast("pymr_kept **", context + 1))
    assert context[1]
    objects.free_kept(context, 1)
    assert not context[1]
