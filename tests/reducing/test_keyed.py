import functools
import math
import operator
import random
import time
from collections import Counter, defaultdict

import numpy as np
import pytest

import pymr
from tests.reducing.test_reduce import NAMES, ORACLES

modules = pytest.mark.parametrize("module", [pymr, pymr.serial])
ENGINES = [{}, {"engine": "threads", "chunksize": 50}, {"engine": "fork", "chunksize": 700}]

FRUIT_LOG = [
    "John Surname bought 2 apples",
    "Alice Challice bought 3 bananas",
    "John Surname bought 5 pineapples",
]


def purchases(line):
    first, last, _, count, _ = line.split()
    yield f"{first} {last}", int(count)


def lists_by_key(pairs):
    lists = defaultdict(list)
    for key, value in pairs:
        lists[key].append(value)
    return lists


@modules
def test_fruit_per_customer(module):
    totals = module.map_reduce(purchases, "sum", FRUIT_LOG)
    assert list(totals.items()) == [("John Surname", 7), ("Alice Challice", 3)]


@pytest.mark.parametrize("how", ENGINES)
@pytest.mark.parametrize("draw", [lambda r: r.randrange(-9, 9), lambda r: r.gauss(0, 1e6)])
@pytest.mark.parametrize("op", ["sum", "count", "mean", "min", "list", NAMES])
def test_names_agree_with_a_dict_of_lists(how, draw, op):
    rng = random.Random(1)
    pairs = [((int(rng.paretovariate(1)), "key"), draw(rng)) for _ in range(2000)]
    oracles = {**ORACLES, "list": list}

    def answer(values):
        return oracles[op](values) if op in oracles else tuple(oracles[n](values) for n in op)

    expected = repr([(key, answer(values)) for key, values in lists_by_key(pairs).items()])
    assert repr(list(pymr.map_reduce(lambda pair: [pair], op, pairs, **how).items())) == expected
    assert repr(list(pymr.reduce_by_key(op, *zip(*pairs), **how).items())) == expected


@pytest.mark.parametrize("how", ENGINES)
@pytest.mark.parametrize("container", [list, np.array, iter])
@pytest.mark.parametrize(("op", "associative"), [(operator.sub, False), (lambda a, b: b, True)])
def test_a_function_folds_each_key_in_order(how, container, op, associative):
    keys, values = [n * n % 13 for n in range(3000)], list(range(3000))
    groups = pymr.reduce_by_key(
        op, container(keys), container(values), associative=associative, **how
    )
    expected = {k: functools.reduce(op, v) for k, v in lists_by_key(zip(keys, values)).items()}
    assert list(groups.items()) == list(expected.items())


@pytest.mark.parametrize("engine", ["auto", "fork", "processes"])
def test_keys_that_a_dict_takes_for_equal_stay_together_in_every_process(engine):
    keys = ["a", None, ("a", None), 1, 1.0, True] * 50 + [float("nan"), np.float32("nan")] * 9
    groups = pymr.map_reduce(lambda key: [(key, 1)], "sum", keys, engine=engine, chunksize=40)
    assert list(groups.values()) == [50, 50, 50, 150, 18]


@pytest.mark.parametrize("how", [{"workers": 1}, {"workers": 3, "engine": "fork"}])
def test_float_sums_by_key_do_not_depend_on_the_split(how):
    values = [1e16, 1.0, -1e16, 1.0] * 10**5
    assert pymr.map_reduce(lambda x: [("k", x)], "sum", values, **how)["k"] == math.fsum(values)


def test_a_slow_mapper_is_combined_in_workers():
    def letters(word):
        time.sleep(0.003)
        return Counter(word)

    words = ["partition", "shuffle", "reduce"] * 40
    assert pymr.map_reduce(letters, "sum", words, workers=2) == Counter("".join(words))


def test_a_compiled_mapper_gives_the_same_groups():
    groups = pymr.map_reduce(lambda n: ((n % 3, n), (None, 1)), "sum", range(99), engine="native")
    assert dict(groups) == {0: 1584, None: 99, 1: 1617, 2: 1650}


@modules
@pytest.mark.parametrize(
    ("result", "message"),
    [(None, "returned None"), (("ab", 1), "pairs, not 'ab'"), ([([], 1)], "unhashable")],
)
def test_a_bad_mapper_result_is_named_with_its_index(module, result, message):
    with pytest.raises(TypeError, match=message) as caught:
        module.map_reduce(lambda n: result if n == 3 else [], "sum", range(5))
    assert "index 3" in caught.value.__notes__[0]


@modules
def test_bad_keys_and_values_are_named(module):
    with pytest.raises(TypeError, match="unhashable") as caught:
        module.reduce_by_key("count", ["a", "b", []])
    assert "index 2" in caught.value.__notes__[0]
    with pytest.raises(ValueError, match="unequal lengths: 2, 1"):
        module.reduce_by_key("sum", [1, 2], [1])
    with pytest.raises(TypeError, match="needs values"):
        module.reduce_by_key("sum", [1])
    assert module.reduce_by_key("sum", [], []) == module.reduce_by_key(max, [], []) == {}


@pytest.mark.parametrize("engine", ["fork", "processes"])
def test_an_op_may_change_its_left_operand_in_a_worker(engine):
    groups = pymr.reduce_by_key(operator.iadd, [0, 1, 0], [[0], [1], [2]], engine=engine)
    assert groups == {0: [0, 2], 1: [1]}


def test_nan_keys_from_different_workers_are_one_group():
    groups = pymr.map_reduce(lambda x: [(math.nan, 1)], "sum", range(6), engine="fork", chunksize=2)
    assert list(groups.values()) == [6]
