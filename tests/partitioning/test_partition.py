"""Kinds of record and key, bad input, and independence from the input."""

import collections
import dataclasses
import datetime
import enum
import math
import os
import pickle
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pymr
from pymr._partitioning.hashing import stable_hash

modules = pytest.mark.parametrize("module", [pymr, pymr.serial])
keyed = pytest.mark.parametrize("by", ["hash", "range", "round_robin"])
METHODS = ["auto", "linear", "binary"]

Row = collections.namedtuple("Row", "name pay")


@dataclasses.dataclass(order=True)
class Person:
    name: str
    pay: int


ROWS = [("Ann", 30), ("Bo", 10), ("Cy", 20), ("Di", 10)]
COLUMNS = {"name": [name for name, _ in ROWS], "pay": [pay for _, pay in ROWS]}
TABLES = {
    "dicts": lambda: [Row(*row)._asdict() for row in ROWS],
    "namedtuples": lambda: [Row(*row) for row in ROWS],
    "dataclasses": lambda: [Person(*row) for row in ROWS],
    "structured": lambda: np.array(ROWS, [("name", "U3"), ("pay", "i4")]),
    "columns": lambda: {"name": list(COLUMNS["name"]), "pay": np.array(COLUMNS["pay"])},
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[7, 5, 3, 1]),
    "polars": lambda: pl.DataFrame(COLUMNS),
}


def cell(record, name):
    return getattr(record, name) if isinstance(record, Row | Person) else record[name]


def names(table):
    return [cell(row, "name") for row in table] if isinstance(table, list) else list(table["name"])


@modules
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("key", ["pay", lambda record: cell(record, "pay")])
def test_parts_and_matches_come_in_the_inputs_container(module, table, key):
    data = TABLES[table]()
    parts = module.partition(data, by="range", key=key, bounds=[15, 25, 99])
    assert [type(part) for part in parts] == [type(data)] * 4
    assert list(map(names, parts)) == [["Bo", "Di"], ["Cy"], ["Ann"], []]
    assert names(parts.between(10, 20).records) == ["Bo", "Cy", "Di"]
    assert names(parts.sorted(column="name")) == COLUMNS["name"]
    assert cell(parts.find("Cy", column="name").record, "pay") == 20


@pytest.mark.parametrize("table", ["dicts", "dataclasses", "structured", "columns", "pandas"])
def test_changing_a_table_afterwards_changes_no_answer(table):
    data = TABLES[table]()
    parts = pymr.partition(data, 2, key="pay")
    if table == "dataclasses":
        data[2].name = "Zed"
    elif table == "pandas":
        data.iloc[2, 0] = "Zed"
    elif table == "columns":
        data["name"][2], data["pay"][2] = "Zed", 0
    else:
        data[2]["name"] = "Zed"
    assert cell(parts.find(20).record, "name") == "Cy"
    assert parts.find("Cy", column="name").position == 2


@keyed
@pytest.mark.parametrize("wrap", [np.asarray, pl.Series, lambda xs: pd.Series(xs, copy=False)])
def test_changing_an_array_or_a_part_afterwards_changes_no_answer(by, wrap):
    xs = np.arange(100)
    parts = pymr.partition(wrap(xs), 3, by=by)
    xs[:] = 0
    if wrap is np.asarray:
        parts[0][:] = 0
    assert parts.find(42) == (42, 42)
    assert list(parts.sorted()) == list(range(100))


@keyed
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", ">i4", "u8", "f2", "f4", "g", "U3", "S3", "O"])
def test_every_dtype_splits_and_answers_as_the_plain_loop_does(by, dtype):
    xs = np.random.default_rng(0).integers(0, 60, 400).astype(dtype)[::2]
    parts, plain = pymr.partition(xs, 5, by=by), pymr.serial.partition(xs, 5, by=by)
    assert [part.tolist() for part in parts] == [part.tolist() for part in plain]
    firsts = [xs.tolist().index(x) for x in xs.tolist()[:20]]
    for method in METHODS:
        assert parts.find_many(xs[:20], method=method).tolist() == firsts
        assert [parts.find(x, method=method).position for x in xs[:20]] == firsts


@keyed
@pytest.mark.parametrize("method", METHODS)
def test_no_query_is_cast_with_loss(by, method):
    small = pymr.partition(np.array([44, 2, 0], np.int8), 2, by=by)
    for values in ([300, 2.5, "2", None, 2.0], np.array([300, 2.5, np.inf, np.nan, 2.0])):
        assert small.find_many(values, method=method).tolist() == [-1, -1, -1, -1, 1]
    floats = pymr.partition(np.array([2.0**53, -0.0, np.nan]), 2, by=by)
    assert floats.find_many([2**53 + 1, 2**53, 0], method=method).tolist() == [-1, 0, 1]
    ints = pymr.partition(np.array([2**53 + 1, 2**63 - 1, -1]), 2, by=by)
    assert ints.find_many([2.0**53, 2.0**63], method=method).tolist() == [-1, -1]
    assert ints.find_many(np.array([2**64 - 1], np.uint64), method=method).tolist() == [-1]


def test_the_hash_index_finds_the_first_of_many_duplicates():
    xs = np.random.default_rng(1).integers(0, 30_000, 100_000) << 20
    distinct, firsts = np.unique(xs, return_index=True)
    for by in ("hash", "random"):
        parts = pymr.partition(xs, 7, by=by, workers=3)
        assert np.array_equal(parts.find_many(distinct), firsts)
        assert (parts.find_many(distinct + 1) == -1).all()


@keyed
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda days: days,
        lambda days: days.tolist(),
        lambda days: days.astype("M8[us]").tolist(),
        lambda days: pd.Series(days.astype("M8[ns]")),
        pl.Series,
    ],
)
def test_dates_answer_to_every_kind_of_date(by, method, wrap):
    days = np.array(["2024-03-02", "NaT", "1960-01-01", "2024-03-01"], "M8[D]")
    parts = pymr.partition(wrap(days), 3, by=by)
    for day in (
        datetime.date(2024, 3, 1),
        datetime.datetime(2024, 3, 1),
        np.datetime64("2024-03"),
        pd.Timestamp("2024-03-01"),
    ):
        assert parts.find(day, method=method).position == 3
        later = parts.between(day, datetime.date.max, "right", method=method)
        assert later.positions.tolist() == [0]
    assert not parts.find(pd.Timestamp("2024-03-01 00:00:00.000000001"), method=method)
    assert not parts.find(pd.NaT, method=method)


@modules
@pytest.mark.parametrize(
    "keys", [[[2], [1], [2]], [Person("B", 1), Person("A", 1), Person("B", 1)]]
)
def test_keys_that_have_only_an_order_can_be_searched(module, keys):
    parts = module.partition(keys, 2, by="range")
    assert parts.find_all(keys[0]).positions.tolist() == [0, 2]


@pytest.mark.parametrize("method", METHODS)
def test_keys_that_have_only_a_hash_can_be_searched(method):
    colour = enum.Enum("colour", "red")
    keys = ["a", 1, (1, "a"), colour.red, 1j, frozenset("ab"), 10**30, b"a"]
    parts = pymr.partition(keys, 4)
    assert parts.find_many(keys, method=method).tolist() == list(range(len(keys)))


def test_a_key_function_may_give_tuples_from_an_array():
    assert pymr.partition(np.arange(9), 2, key=lambda x: divmod(x, 3)).find((2, 1)) == (7, 7)


def test_rows_of_a_matrix_are_searched_by_column_number():
    found = pymr.partition(np.arange(12).reshape(4, 3), 2, key=1).find(7)
    assert (found.position, found.record.tolist()) == (2, [6, 7, 8])


@pytest.mark.parametrize(
    "equal",
    [
        (1, 1.0, True, np.int8(1), Decimal(1), Fraction(1), 1 + 0j),
        (0.0, -0.0, False),
        (0.5, Decimal("0.5"), Fraction(1, 2), np.float32(0.5)),
        (2**80, 2.0**80),
        (math.inf, Decimal("inf")),
        ((1, "a"), (1.0, np.str_("a"))),
    ],
)
def test_equal_keys_hash_alike(equal):
    assert len(set(map(stable_hash, equal))) == 1


def test_hashes_are_the_same_in_another_process():
    keys = "['é', b'a', ('a', None), frozenset('abc'), datetime.date(2020, 1, 1)]"
    code = f"import datetime, pymr._partitioning.hashing as h; print(h.stable_hashes({keys}))"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.strip() == str(list(map(stable_hash, eval(keys))))


@modules
@keyed
@pytest.mark.parametrize(
    "empty", [[], np.array([]), np.array([], "M8[s]"), pl.Series([], dtype=int)]
)
def test_no_records_give_empty_parts(module, by, empty):
    parts = module.partition(empty, 3, by=by)
    assert (parts.sizes, parts.skew, len(parts.sorted())) == ([0, 0, 0], 1.0, 0)
    assert parts.find_many([1]).tolist() == [-1]


def test_a_table_dealt_by_position_needs_no_key():
    parts = pymr.partition(COLUMNS, 3, by="block")
    assert (parts.sizes, parts.find(20, column="pay").position) == ([2, 1, 1], 2)


def test_a_seed_fixes_the_random_parts():
    first, again, other = (
        list(pymr.partition(range(99), 3, by="random", seed=seed)) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_sampled_ranges_are_even_and_repeated_queries_stay_right():
    xs = np.random.default_rng(2).lognormal(size=50_000)
    parts = pymr.partition(xs, 8, by="range")
    assert parts.skew < 1.2
    expected = np.flatnonzero((xs >= 1) & (xs <= 1.1))
    assert all(np.array_equal(parts.between(1, 1.1).positions, expected) for _ in range(110))


def test_partitions_that_have_an_index_can_be_pickled():
    parts = pymr.partition(np.arange(9), 2)
    assert parts.find(4) == pickle.loads(pickle.dumps(parts)).find(4) == (4, 4)


@modules
@pytest.mark.parametrize(
    ("data", "arguments", "error", "message"),
    [
        ([1], {"n": 0}, ValueError, "n must be at least 1"),
        ([1], {"n": 2.0}, TypeError, "n must be an integer"),
        ([1], {"by": "hashed"}, ValueError, "by must be one of round_robin"),
        ([1], {"by": "range", "bounds": [2, 1]}, ValueError, "sorted"),
        ([1], {"by": "range", "bounds": [math.nan]}, ValueError, "NaN"),
        ([1], {"by": "range", "bounds": [1], "n": 3}, ValueError, "make 2 parts, but n is 3"),
        ([1], {"by": "range", "bounds": ["a"]}, TypeError, "compared with the bounds"),
        ([1], {"bounds": [1]}, ValueError, 'need by="range"'),
        ([1], {"copies": 2}, ValueError, "cluster"),
        ([1], {"hash": hash}, TypeError, "void"),
        ([1, "a"], {"by": "range"}, TypeError, "cannot be compared"),
        ([[1], [2]], {}, TypeError, "cannot be hashed"),
        ([{"a": 1}, {"a": 2}], {}, TypeError, "cannot be hashed.*key="),
        ([1, 5], {"n": 2, "by": abs}, ValueError, "0 to 1, but returned 5 for record 1"),
        (np.array([-1]), {"n": 2, "by": int}, ValueError, "returned -1 for record 0"),
        ([1], {"by": lambda key: None}, ValueError, "returned None"),
        (COLUMNS, {"key": "age"}, KeyError, "no column 'age'.*'name', 'pay'"),
        (TABLES["dicts"](), {"key": "age"}, KeyError, "no column 'age'.*'name', 'pay'"),
        (TABLES["polars"](), {}, ValueError, "needs key="),
        ({"a": [1], "b": []}, {"key": "a"}, ValueError, "unequal lengths"),
    ],
)
def test_bad_arguments_are_named(module, data, arguments, error, message):
    with pytest.raises(error, match=message):
        module.partition(data, **arguments)


@modules
def test_bad_queries_are_named(module):
    parts = module.partition(COLUMNS, 2, key="pay")
    with pytest.raises(KeyError, match="'name', 'pay'"):
        parts.find(1, column="age")
    with pytest.raises(ValueError, match="method must be"):
        parts.find(1, method="quick")
    with pytest.raises(ValueError, match="inclusive must be"):
        parts.between(1, 2, "yes")
    with pytest.raises(TypeError, match="str"):
        parts.between("a", "b")
    with pytest.raises(IndexError, match="no part 2"):
        parts[2]
