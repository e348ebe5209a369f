"""Every reducer gives the plain loop's bits through every source, engine and option."""

import csv
import math
import random
import statistics
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymr
from pymr._io.tables import delimited
from pymr._reducing import by_codes
from pymr._reducing.reducers import REDUCERS

ORACLES = {
    "sum": lambda xs: math.fsum(xs) if type(xs[0]) is float else sum(xs),
    "prod": math.prod,
    "min": min,
    "max": max,
    "any": any,
    "all": all,
    "count": len,
    "nunique": lambda xs: len(set(xs)),
    "mean": lambda xs: ORACLES["sum"](xs) / len(xs),
    "var": lambda xs: float(statistics.pvariance(list(map(Fraction, xs)))),
    "std": statistics.pstdev,
    "median": lambda xs: float(np.median(xs)),
    "p0": lambda xs: float(min(xs)),
    "p37.5": lambda xs: float(np.percentile(xs, 37.5)),
    "p99": lambda xs: float(np.percentile(xs, 99)),
}
NAMES = tuple(ORACLES)
DRAWS = {
    "ints": lambda rng: rng.randrange(-3, 9) * 10 ** rng.choice([0, 0, 14]),
    "prices": lambda rng: rng.randrange(20, 200) / 100,
    "wild": lambda rng: rng.gauss(0, 1) * 10.0 ** rng.randrange(-120, 120),
}
OPTIONS = [
    {},
    {"workers": 1},
    {"workers": 3, "chunksize": 7},
    {"progress": True},
    {"engine": "serial"},
    {"engine": "threads", "chunksize": 100},
    {"engine": "fork", "chunksize": 300},
]
PLAIN = {
    "list": list,
    "tuple": tuple,
    "iterator": iter,
    "array": np.array,
    "strided": lambda xs: np.repeat(np.array(xs), 2)[::2],
    "pandas": pd.Series,
}
NULLABLE = {
    "polars": pl.Series,
    "arrow": pa.array,
    "chunked": lambda xs: pa.chunked_array([pa.array(xs)[:100], pa.array(xs)[100:]]),
    "pandas with NA": lambda xs: pd.Series(pd.array(xs)),
    "masked": lambda xs: np.ma.array(
        [x or x == 0 and x or 0 for x in xs], mask=[x is None for x in xs]
    ),
}


def rows(draw, missing=0.0):
    rng = random.Random(draw)
    keys = [f"k{int(rng.paretovariate(0.6)) % 60}" for _ in range(900)]
    values = [None if rng.random() < missing else DRAWS[draw](rng) for _ in keys]
    return keys, values


def answers(values):
    if present := [value for value in values if value is not None]:
        return tuple(oracle(present) for oracle in ORACLES.values())
    return tuple(0 if name in ("count", "nunique") else None for name in NAMES)


def by_key(keys, values):
    lists = {}
    for key, value in zip(keys, values, strict=True):
        lists.setdefault(key, []).append(value)
    return repr([(key, answers(each)) for key, each in lists.items()])


def check(module, keys, values, expected, **how):
    """`keys` and `values` make their columns afresh."""
    assert repr(module.reduce(NAMES, values(), **how)) == repr(answers(expected[1]))
    groups = module.reduce_by_key(NAMES, keys(), values(), **how)
    assert repr(list(groups.items())) == by_key(*expected)


def test_every_reducer_has_an_oracle():
    assert REDUCERS.keys() - ORACLES.keys() == {"list"}


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("kind", [*PLAIN, *NULLABLE])
def test_columns(kind, draw):
    keys, values = rows(draw, 0.2 * (kind in NULLABLE))
    wrap = (PLAIN | NULLABLE)[kind]
    wrap_keys = list if kind in ("masked", "array", "strided") else wrap
    for module, how in [(pymr.serial, {}), *((pymr, how) for how in OPTIONS)]:
        check(module, lambda: wrap_keys(keys), lambda: wrap(values), (keys, values), **how)
    check(pymr, lambda: iter(keys), lambda: wrap(values), (keys, values))


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("name", NAMES)
def test_each_reducer_alone(name, draw):
    keys, values = rows(draw)
    together = pymr.reduce_by_key(NAMES, keys, values)
    expected = repr([row[NAMES.index(name)] for row in together.values()])
    for wrap in (list, iter, pl.Series):
        assert repr(list(pymr.reduce_by_key(name, wrap(keys), wrap(values)).values())) == expected
        assert repr(pymr.reduce(name, wrap(values))) == repr(ORACLES[name](values))
        assert repr(pymr.reduce(name, wrap(values[:9]))) == repr(ORACLES[name](values[:9]))


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("how", [*OPTIONS, {"engine": "processes", "chunksize": 300}], ids=str)
def test_functions_that_give_the_values(how, draw):
    keys, values = rows(draw)
    pairs = list(zip(keys, values, strict=True))
    groups = pymr.map_reduce(lambda pair: [pair], NAMES, pairs, **how)
    assert repr(list(groups.items())) == by_key(keys, values)
    assert repr(pymr.reduce(NAMES, pairs, map=lambda p: p[1], **how)) == repr(answers(values))


def write_table(path, keys, values):
    if path.suffix == ".parquet":
        pl.DataFrame({"k": keys, "v": values}).write_parquet(path)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("k", "v"), *zip(keys, values, strict=True)])
    return pymr.table(path)


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_tables(tmp_path, monkeypatch, name, draw):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(by_codes, "_WAITING_SIZE", 50)
    keys, values = rows(draw, 0.2)
    table = write_table(tmp_path / name, keys, values)
    for module, how in [(pymr.serial, {}), *((pymr, how) for how in OPTIONS[:4])]:
        check(module, lambda: table["k"], lambda: table["v"], (keys, values), **how)
    check(pymr, lambda: keys, lambda: table["v"], (keys, values))
    groups = table.group(["k"], [(name, "v") for name in NAMES])
    assert repr(list(groups.items())) == by_key(keys, values)
