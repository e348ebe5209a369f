"""The guard's parts, each against a plain model."""

import collections
import contextlib
import ctypes
import dataclasses
import functools
import gc
import hashlib
import os
import random
import threading
import time
import weakref

import numpy as np
import pytest

import pymr
from pymr._guard import caches
from pymr._guard.generator_code import after_yield
from pymr._guard.reach import Reach
from pymr._guard.writes import first_write
from pymr._plan import codecs
from tests.guard.support import ITEMS, burn, from_workers, in_new_process, run
from tests.support import where_auto_forks


@pytest.mark.parametrize(
    "line",
    [
        "row[k] = v",
        "row[k + v] = v",
        "row[k][v] = k",
        "row[k:v] = v",
        "row.x = v",
        "a = v; row.append(a)",
        "a = v; row.x += a",
        "a = v; row[k] += a",
        "a = k; del row[a]",
    ],
)
def test_a_write_is_found_whichever_instructions_are_paired(line):
    scope = {}
    exec(f"def f(row, k, v):\n    {line}", scope)
    assert "`row`" in first_write(scope["f"], {"row": []}, is_seeded=False)
    assert first_write(scope["f"], {"k": [], "v": []}, is_seeded=False) is None


CHANGES = {
    list: lambda c, rng: c.append(0) if rng.random() < 0.5 else c.__setitem__(1, "x"),
    dict: lambda c, rng: c.update({rng.choice("abz"): 0.5}),
    set: lambda c, rng: c.add(-1),
    collections.deque: lambda c, rng: c.pop(),
    collections.OrderedDict: lambda c, rng: c.move_to_end("a"),
}


@pytest.mark.parametrize("seed", range(20))
def test_a_snapshot_differs_exactly_when_the_text_of_its_objects_does(seed):
    rng, made = random.Random(seed), []

    def build(depth):
        kind = rng.choice(list(CHANGES))
        parts = [build(depth - 1) if depth and kind is not set else n for n in range(2)]
        made.append(kind(zip("ab", parts)) if issubclass(kind, dict) else kind(parts))
        return made[-1]

    root, reach = build(3), Reach()
    reach.add("root", root)
    assert reach.changed() is None
    before, chosen = repr(root), rng.choice(made)
    CHANGES[type(chosen)](chosen, rng)
    assert repr(root) != before and reach.changed() == "root"
    reach.refresh()
    assert reach.changed() is None


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("size", [None, 4])
@pytest.mark.parametrize(
    "args, named", [((1,), {}), (((1, 2),), {}), ((1, "a"), {"k": 2.5}), ((), {"k": 1})]
)
def test_a_cache_is_checked_with_the_arguments_that_it_was_given(typed, size, args, named):
    calls = []
    cached = functools.lru_cache(size, typed)(lambda *a, **k: calls.append((a, k)))
    cached(*args, **named)
    assert caches.is_repeatable(cached)
    assert calls == [(args, named)] * 2


def fresh_batches():
    batch = []
    for n in range(9):
        batch.append(n)
        if len(batch) == 3:
            yield batch
            batch = []


def recycled_batches():
    batch = []
    for n in range(9):
        batch.append(n)
        if len(batch) == 3:
            yield batch
            del batch[:]


@pytest.mark.parametrize("source, changes", [(fresh_batches, False), (recycled_batches, True)])
def test_a_generators_code_shows_whether_it_changes_what_it_yielded(source, changes):
    generator = source()
    assert any(use.mutates for use in after_yield(generator, [next(generator)])) is changes


@dataclasses.dataclass
class Reading:
    value: int
    pid: int


@where_auto_forks
def test_dataclass_results_leave_the_caller():
    results = run(lambda i: Reading(burn(i), os.getpid()))
    assert from_workers(map(dataclasses.astuple, results)) == list(ITEMS)


def test_hashing_runs_on_threads_only_if_nothing_can_change(monkeypatch):
    blocks = [bytes([i]) * 2**20 for i in range(150)]
    expected = [hashlib.sha512(block).digest() for block in blocks]
    # The meter reads the wall clock, which a busy machine stops for it.
    monkeypatch.setattr(codecs, "_SHARE_WITHOUT_THE_GIL", 0.0)
    assert run(lambda block: hashlib.sha512(block).digest(), blocks) == expected
    assert pymr.last_run().engine != "fork"
    running, threads = hashlib.sha512(), set()
    note = threads.add
    run(lambda block: running.update(block) or note(threading.get_ident()), blocks)
    assert running.digest() == hashlib.sha512(b"".join(blocks)).digest()
    assert threads == {threading.get_ident()}


@pytest.mark.parametrize("make", ["b'x' * size", "np.ones(size, np.uint8)"])
@pytest.mark.parametrize("engine", ["auto", "fork"])
@where_auto_forks
def test_a_large_result_is_not_held_twice(make, engine):
    printed = in_new_process(f"""
        import numpy as np, resource
        size = 200 * 2**20
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        f = lambda i: ({make}, os.getpid()) if burn(i) == LATE else None
        big, pid = pymr.map(f, ITEMS, engine={engine!r}, workers=2)[LATE]
        grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
        print(len(big) == size, pid != os.getpid(), grown * 1024 < 1.3 * size)
    """)
    assert printed == "True True True"


@pytest.mark.parametrize("engine", ["auto", "fork"])
def test_an_items_dict_comes_back_as_its_own(engine):
    readings = [Reading(i, 0) for i in ITEMS]
    found = pymr.map(lambda r: vars(burn(r)), readings, engine=engine, workers=2)
    assert all(each is vars(reading) for each, reading in zip(found, readings, strict=True))


def test_a_watched_bytearray_can_still_grow():
    def grow(buffer):
        getattr(burn(buffer), "extend")(b"!")
        return len(buffer)

    assert run(grow, [bytearray(70_000) for _ in ITEMS]) == [70_001] * len(ITEMS)


def test_views_keep_their_buffer_and_their_flags():
    data = bytearray(len(ITEMS))
    pairs = run(lambda i: (np.frombuffer(data, "u1")[burn(i) :], np.broadcast_to(i, 3)))
    for view, repeated in pairs:
        view[0] = 1
        assert not repeated.flags.writeable
    assert all(data)


@where_auto_forks
def test_a_function_that_numba_compiled_leaves_the_caller():
    twice = pytest.importorskip("numba").njit(lambda x: 2 * x)
    twice(1)
    assert from_workers(run(lambda i: (twice(burn(i)), os.getpid()))) == [2 * i for i in ITEMS]


def test_results_are_freed_after_their_iterator_raises():
    made = weakref.WeakSet()

    def source():
        yield from "ab"
        raise KeyError

    def build(_):
        made.add(result := threading.Event())
        return result

    with contextlib.suppress(KeyError):
        pymr.map(build, source())
    gc.collect()
    assert not made


def test_a_sleep_does_not_hide_state_inside_c():
    libc = ctypes.CDLL(None)
    libc.srand(3)
    expected = [libc.rand() for _ in ITEMS]
    libc.srand(3)
    assert run(lambda _: time.sleep(0.003) or libc.rand()) == expected
