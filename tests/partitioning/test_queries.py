"""Every strategy, method and query, against SQLite."""

import datetime
import math
import random
import sqlite3

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pymr

D = [55, 30, 68, 39, 1, 4, 49, 90, 34, 76, 82, 56, 31, 25, 78]
D += [56, 38, 32, 88, 9, 44, 98, 11, 70, 66, 89, 99, 22, 23, 26]

STRATEGIES = ["round_robin", "block", "hash", "range", "random", lambda key: len(str(key)) % 5]
METHODS = ["auto", "linear", "binary"]
OPERATORS = {"both": ("<=", "<="), "left": ("<=", "<"), "right": ("<", "<="), "neither": ("<", "<")}
EPOCH = datetime.datetime(2020, 1, 1)

# How to make a key from a small integer, and what stands for a missing one.
KEYS = {
    "int": (lambda n: n * 2**40, None),
    "float": (lambda n: n / 4, math.nan),
    "str": (lambda n: f"é{n + 100}", None),
    "date": (lambda n: EPOCH + datetime.timedelta(days=n), None),
}
TABLES = {
    "dicts": lambda columns: [dict(zip(columns, row)) for row in zip(*columns.values())],
    "columns": dict,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
}

strategies = pytest.mark.parametrize("by", STRATEGIES)
modules = pytest.mark.parametrize("module", [pymr, pymr.serial])


class Oracle:
    def __init__(self, keys):
        self._database = sqlite3.connect(":memory:")
        self._database.execute("create table t (position, key)")
        self._database.executemany("insert into t values (?, ?)", enumerate(map(self._cell, keys)))

    @staticmethod
    def _cell(key):
        return key.isoformat() if isinstance(key, datetime.datetime) else key

    def positions(self, where, *values, order="position"):
        query = f"select position from t where {where} order by {order}"
        return [row[0] for row in self._database.execute(query, list(map(self._cell, values)))]


def random_keys(kind, rng, gaps, size=200):
    make, missing = KEYS[kind]
    return [
        missing if gaps and rng.random() < 0.1 else make(rng.randint(-20, 20)) for _ in range(size)
    ]


def check_queries(parts, keys, kind, rng, **how):
    oracle, make = Oracle(keys), KEYS[kind][0]
    values = [make(rng.randint(-23, 23)) for _ in range(6)]
    firsts = [(oracle.positions("key = ?", value) or [-1])[0] for value in values]
    for method in METHODS:
        assert parts.find_many(values, method=method, **how).tolist() == firsts
        for value, first in zip(values, firsts):
            assert parts.find(value, method=method, **how).position == first
            found = parts.find_all(value, method=method, **how)
            assert list(found.positions) == oracle.positions("key = ?", value)
        for inclusive, (left, right) in OPERATORS.items():
            low, high = rng.sample(values, 2)
            found = parts.between(low, high, inclusive=inclusive, method=method, **how)
            assert list(found.positions) == oracle.positions(
                f"? {left} key and key {right} ?", low, high
            )


@modules
@strategies
@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("gaps", [False, True])
def test_queries_on_a_list_agree_with_sqlite(module, by, kind, gaps):
    rng = random.Random(f"{kind} {gaps}")
    keys = random_keys(kind, rng, gaps)
    parts = module.partition(keys, 5, by=by)
    assert sum(parts.sizes) == len(keys)
    check_queries(parts, keys, kind, rng)


@strategies
@pytest.mark.parametrize(("kind", "dtype"), [("int", "i8"), ("float", "f4"), ("date", "M8[s]")])
def test_queries_on_a_large_array_agree_with_sqlite(by, kind, dtype):
    rng = random.Random(kind)
    keys = random_keys(kind, rng, gaps=kind != "int", size=3000)
    check_queries(pymr.partition(np.array(keys, dtype), 5, by=by, workers=3), keys, kind, rng)


@pytest.mark.parametrize("by", ["hash", "range", "round_robin"])
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("kind", "other"), [("float", "str"), ("str", "date"), ("date", "int")])
def test_queries_on_any_column_of_a_table_agree_with_sqlite(by, table, kind, other):
    rng = random.Random(kind)
    columns = {
        "key": random_keys(kind, rng, True),
        "other": random_keys(other, rng, other != "int"),
    }
    parts = pymr.partition(TABLES[table](columns), 4, by=by, key="key")
    check_queries(parts, columns["key"], kind, rng)
    check_queries(parts, columns["other"], other, rng, column="other")


@modules
@strategies
@pytest.mark.parametrize("kind", KEYS)
def test_sorted_records_are_in_sqlites_order(module, by, kind):
    keys = random_keys(kind, random.Random(0), gaps=True)
    rows = [{"position": position, "key": key} for position, key in enumerate(keys)]
    ordered = module.partition(rows, 5, by=by, key="key").sorted()
    expected = Oracle(keys).positions("true", order="key is null, key, position")
    assert [row["position"] for row in ordered] == expected


@modules
@strategies
@pytest.mark.parametrize("method", METHODS)
def test_the_worked_example(module, by, method):
    parts = module.partition(D, 5, by=by)
    found = parts.between(30, 40, inclusive="left", method=method)
    assert sorted(found.records) == [30, 31, 32, 34, 38, 39]
    assert list(parts.find_all(56, method=method).positions) == [11, 15]


@modules
def test_the_textbook_partitions(module):
    assert list(module.partition(D, by="range", bounds=[40, 80]).sizes) == [14, 10, 6]
    by_remainder = module.partition(D, 3, by=lambda x: x % 3)
    assert [list(part) for part in by_remainder] == [[x for x in D if x % 3 == r] for r in range(3)]


def test_a_query_visits_only_the_parts_that_can_answer_it():
    by_range = pymr.partition(D, by="range", bounds=[40, 80])
    assert [list(by_range.plan(*query)) for query in [(40,), (30, 45), (85, 99)]] == [
        [1],
        [0, 1],
        [2],
    ]
    by_hash = pymr.partition(D, 4, by="hash")
    (home,) = by_hash.plan(56)
    assert list(by_hash[home]).count(56) == 2
    assert (
        list(by_hash.plan(30, 45))
        == list(pymr.partition(D, 4, by="block").plan(56))
        == [0, 1, 2, 3]
    )


def test_keys_with_a_common_factor_spread_evenly():
    assert pymr.partition(range(0, 8000, 8), 8, by="hash").skew < 1.3


def test_a_hot_key_loses_no_record():
    parts = pymr.partition([0] * 90 + list(range(10)), 4, by="range")
    assert (sum(parts.sizes), len(parts.find_all(0).positions)) == (100, 91)
