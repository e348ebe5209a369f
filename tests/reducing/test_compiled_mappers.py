"""A compiled mapper's pairs give the groups that the serial baseline gives, bit for bit."""

import copy
import enum
import math
import operator
import random
import tracemalloc
from collections import Counter
from itertools import repeat

import numpy as np
import pytest

import pymr
from pymr._jobs.history import record_for
from pymr._native import log
from pymr._native._lists import pair_filer
from pymr._plan.compiling import CompilePolicy
from pymr._reducing import tally
from pymr._reducing.by_objects import MapperJob
from pymr._reducing.tallied import Tallied

NAMES = ("sum", "prod", "min", "max", "any", "all", "count", "nunique", "mean", "var", "std")
OPS = (*NAMES, "median", "list", ("count", "max", "mean"), ("sum", "list", "nunique"), operator.sub)
WORDS = ["caf\xe9", "", "a", "\ud800", "x" * 223, "x" * 224, "y" * 15, "y" * 16, "y" * 17, "a\0"]
Side = enum.Enum("Side", "LEFT RIGHT")


def same(mapper, op, xs, engine="native", **how):
    found = pymr.map_reduce(mapper, op, xs, engine=engine, **how)
    native = pymr.last_run().native
    assert repr(list(found.items())) == repr(list(pymr.serial.map_reduce(mapper, op, xs).items()))
    return native


def ints(n):
    yield n % 7, n % 5 - 1
    # Every 97th item overflows halfway, so its first pair must not count twice.
    yield (-n if n % 97 == 0 else n % 11), [(n % 97 == 0) * 2**40 * 2**40][0] >> 80


def floats(n):
    return [(WORDS[n % 10], (n % 13 - 6) * 0.1), [(n % 3, WORDS[n % 4]), -0.0 if n % 2 else 0.0]]


def mixed(n):
    return {n % 5: n % 3 if n < 400 else n / 7, None: n % 2 == 0}


def flags(n):
    yield b"ab"[: n % 3], n % 3 == 0


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(tally, "_FEWEST_ROWS", 64)
    monkeypatch.setattr("pymr._driver.compiled.BYTES_FOR_A_THREAD", 4000)


@pytest.mark.parametrize("mapper", [ints, floats, mixed, flags])
def test_every_reducer_gives_the_baselines_bits(mapper, small_batches):
    for op in OPS:
        assert same(mapper, op, range(700)) == (692 if mapper is ints else 700)


def outcome(map_reduce, *args, **how):
    try:
        return repr(list(map_reduce(*args, **how).items()))
    except TypeError:
        return TypeError


SCALARS = {
    "ties": [0, -0.0, 0.0, False, 1, 1.0, True],
    "amounts": [12, 12.5, -3, 0.1, 1e16, 7],
    "long sums": [2**53 - 1, 2**52 + 1, 3, 0.5],
    "long ints": [2**53 + 1, -(2**63), 2.0**53, 1],
    "specials": [math.nan, math.inf, 2, 2.0],
    "gaps": [None, 0, 1, 2.5],
}


def mapper_of(pairs):
    """Of their indices. Every 211th item overflows, and is interpreted."""
    keys, values = map(list, zip(*pairs))
    kinds = [[int, float, bool, type(None)].index(type(each)) for each in values]
    wholes = [each if type(each) is int else int(each is True) for each in values]
    reals = [each if type(each) is float else 0.0 for each in values]

    def mapper(n):
        if kinds[n] < 2:
            yield keys[n], reals[n] if kinds[n] else wholes[n]
        else:
            yield keys[n], wholes[n] == 1 if kinds[n] == 2 else None
        [(n % 211 == 210) * 2**40 * 2**40].pop()

    return mapper


@pytest.mark.parametrize("kind", SCALARS)
def test_mixed_scalars_give_the_baselines_bits_and_types(kind, small_batches, monkeypatch):
    rng, next_step = random.Random(kind), CompilePolicy.next_step

    def later(policy, chunk, *args):
        is_early = chunk.position(0) < prefix
        return None if is_early else next_step(policy, chunk, *args)

    monkeypatch.setattr(CompilePolicy, "next_step", later)
    monkeypatch.setattr(MapperJob, "window", (20, 1000))
    for op in (*OPS, "p90", ("sum", "min", "p10"), ("any", "count")):
        for prefix in (0, 20):
            # Some keys have one type, and so may the first few batches.
            pools = [rng.sample(SCALARS[kind], rng.randint(1, 3)) for _ in range(6)]
            first, mixed_from = rng.choice(SCALARS[kind]), rng.choice([0, 0, 300])
            pairs = [
                (key, rng.choice(pools[key]) if n >= mixed_from else first)
                for n, key in enumerate(rng.choices(range(6), k=rng.choice([200, 700])))
            ]
            pairs.append((6, SCALARS[kind][0]))
            if op == "prod":
                del pairs[30:]
            job = mapper_of(pairs), op, range(len(pairs))
            found = outcome(pymr.map_reduce, *job, engine="native")
            assert found is TypeError or pymr.last_run().native
            assert found == outcome(pymr.serial.map_reduce, *job), op


@pytest.mark.parametrize("op", ["sum", "min", "var", "p90"])
def test_mixed_numbers_become_no_objects(op, monkeypatch):
    def amounts(n):
        yield n % 100, n if n % 3 else n * 0.5

    monkeypatch.setattr(Tallied, "entries", None)
    assert same(amounts, op, range(2000)) == 2000


def test_equal_keys_are_one_group_under_their_first_spelling():
    def spellings(n):
        yield (True, 1.0, 1, -0.0, 0, math.inf * 0, 2**63 + 1 & 2**64 - 1)[n % 7], n
        yield (n % 2 == 0, "a") if n % 3 else (n % 2 * 1.0, "a"), n
        yield tuple(range(n % 3)), n

    for op in ("sum", "list", "min"):
        assert same(spellings, op, range(2, 300)) == 298


def test_tuples_that_hold_a_nan_stay_apart():
    same(lambda x: [((x * 0, 1), 1)], "sum", [1.0, math.inf, 2.0, math.inf] * 5)


def test_text_and_tuples_as_values(small_batches):
    def postings(line):
        for word in line.split():
            yield word, line[:2]
            yield (
                len(word),
                (word, [len(line) * 2**40 * 2**40][0] >> 80 if line[0] == "7" else 0),
            )

    lines = [f"{n % 90} caf\xe9{n % 3} w{n % 17}" for n in range(600)]
    for op in ("list", "min", "count", "nunique", "sum", operator.add):
        assert 500 < same(postings, op, lines) < 600


def test_objects_keep_their_identity_and_their_later_changes():
    shared = [1]

    def objects(n):
        row = [n]
        yield Side.LEFT if n % 2 else Side.RIGHT, row
        yield frozenset({n % 2}), row
        yield 0, shared
        row.append((n % 3 == 0) * 2**40 * 2**40)

    assert same(objects, "list", range(12)) == 8
    found = pymr.map_reduce(objects, "list", range(4), engine="native")
    assert found[Side.RIGHT][0] is found[frozenset({0})][0]
    assert found[0][0] is shared


def test_a_counter_is_taken_for_its_items():
    assert same(lambda word: Counter(word), "sum", ["abca", "", "cb"] * 9) == 27


def test_the_lowest_failing_item_is_reported():
    def failing(n):
        yield [] if n == 150 else n, 1
        yield 0, 1 // (n - 200)
        yield (1, 2, 3) if n == 250 else (1, 2)

    for start, error, index in [
        (0, TypeError, 150),
        (151, ZeroDivisionError, 49),
        (201, TypeError, 49),
    ]:
        with pytest.raises(error) as raised:
            pymr.map_reduce(failing, "sum", range(start, 300), engine="native")
        assert raised.value.__notes__[0].endswith(f"index {index}")


def many(n):
    for i in range(n):
        yield i * 7919 % 5003, i * 0.25


def test_a_batch_whose_log_fills_up_is_cut_short(monkeypatch):
    monkeypatch.setattr(log, "BYTES_FOR_A_THREAD", 1000)
    assert same(many, "sum", [1] * 50 + [3000] * 20) == 70


@pytest.mark.parametrize("op", ["sum", "list", ("var", "min"), ("median", "count"), max])
def test_pairs_join_those_that_were_interpreted_first(op, monkeypatch):
    next_step = CompilePolicy.next_step

    def later(policy, chunk, *args):
        return next_step(policy, chunk, *args) if chunk.position(0) else None

    monkeypatch.setattr(CompilePolicy, "next_step", later)
    assert 0 < same(many, op, [5500, 9000] * 2) < 4
    assert 0 < same(many, op, [900] * 20 + [2000] * 20) < 40


@pytest.mark.parametrize("op", ["sum", "list"])
def test_a_long_item_that_starts_again_in_native_code_counts_once(op):
    def slow(n):
        total = 0
        for i in range(n):
            total += i * i % 7
            if i % 16 == 0:
                yield i % 3, total

    same(slow, op, [20, 3_000_000], engine="auto")


@pytest.mark.parametrize("count", [5, 300, 70_000])
def test_an_item_that_fails_halfway_files_none_of_its_pairs(count):
    for mode, before in [("s", {0: 1, 1: [0.5]}), ("a", {0: [1], 1: [0.5]})]:
        entries = copy.deepcopy(before)
        pairs = [(n % 4, n if n % 8 else 0.5) for n in range(1, count)]
        with pytest.raises(TypeError):
            pair_filer(entries, None, mode, len)([*pairs, None])
        assert entries == before
    pair_filer(entries, None, "a", len)(pairs)
    assert entries[1] == [0.5, *range(1, count, 4)]


def test_one_long_interpreted_item_is_summarised_as_it_goes():
    def endless(n):
        return repeat((0, 0.5), n)

    tracemalloc.start()
    try:
        assert pymr.map_reduce(endless, "sum", [6_000_000], engine="serial") == {0: 3e6}
        assert tracemalloc.get_traced_memory()[1] < 40e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("engine", ["threads", "fork"])
def test_workers_send_back_what_their_kernels_log(engine):
    same(ints, "sum", range(10), engine="native")
    for op in ("mean", "list"):
        same(ints, op, range(20_000), engine=engine, workers=2)


def test_only_pairs_that_combine_are_cheap_to_send_from_workers():
    def seconds_to_send(op, keys):
        def mapper(n):
            yield n % keys, 1

        pymr.map_reduce(mapper, op, range(50_000), engine="serial")
        return record_for(mapper).seconds_to_combine

    assert seconds_to_send("sum", 3) < seconds_to_send("list", 3) < seconds_to_send("sum", 50_000)


@pytest.mark.parametrize("key", [math.nan, np.float32("nan"), np.datetime64("NaT", "s")])
def test_keys_that_differ_from_themselves_are_one_group(key):
    found = pymr.map_reduce(
        lambda _: [(copy.copy(key) + (key - key), 1)], "sum", range(9), engine="serial"
    )
    assert list(found.values()) == [9]
