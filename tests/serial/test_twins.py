"""The serial forms are written apart from the parallel ones, so each checks the other."""

import datetime
import math
import random
from decimal import Decimal
from fractions import Fraction

import cffi
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymr
from tests.support import run_script

DAY = datetime.datetime(2020, 1, 1)
# How to make a value from a small integer, and what stands for a missing one.
VALUES = {
    "int": (lambda n: n, 0),
    "large int": (lambda n: 2**53 + n, 0),
    "float": (lambda n: n / 4, math.nan),
    "nullable": (lambda n: n, None),
    "str": (str, None),
    "datetime": (lambda n: DAY + datetime.timedelta(n / 2), None),
    "zoned": (lambda n: DAY.replace(tzinfo=datetime.UTC) + datetime.timedelta(n), None),
}
CONTAINERS = {
    "numpy": np.array,
    "masked": lambda items: np.ma.array(items, mask=np.arange(len(items)) % 7 == 3),
    "pandas": pd.Series,
    "pandas nullable": lambda items: pd.Series(items).convert_dtypes(),
    "polars": pl.Series,
    "arrow": pa.array,
}
STRATEGIES = ["round_robin", "block", "hash", "range", "random"]


def shown(result):
    if isinstance(result, tuple | list):
        return list(map(shown, result))
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(result, method):
            return type(result), repr(getattr(result, method)())
    return repr(result)


def assert_twins_agree(call):
    assert shown(call(pymr)) == shown(call(pymr.serial))


@pytest.fixture(params=[(c, v, n) for c in CONTAINERS for v in VALUES for n in (9, 2500)], ids=str)
def drawn(request):
    """A column, and some values to seek in it."""
    container, kind, count = request.param
    (make, missing), rng = VALUES[kind], random.Random(str(request.param))
    items = [missing if rng.random() < 0.1 else make(rng.randint(-40, 40)) for _ in range(count)]
    return CONTAINERS[container](items), [make(n) for n in range(-44, 45, 11)]


def test_sorts(drawn):
    xs, _ = drawn
    for how in ({}, {"reverse": True}, {"key": lambda x: (len(str(x)), 0.5), "reverse": True}):
        assert_twins_agree(lambda form: (form.sort(xs, **how), form.argsort(xs, **how)))


def test_searches(drawn):
    xs, values = drawn
    ordered = pymr.sort(xs)
    for value in [*values[3:6], None, DAY.date()]:
        assert_twins_agree(lambda form: form.linear_search(xs, value))
    assert_twins_agree(lambda form: [form.binary_search(ordered, value) for value in values])
    for side in ("left", "right"):
        for wanted in ([*values, None], xs[:99], values[0]):
            assert_twins_agree(lambda form: form.searchsorted(ordered, wanted, side))


def answers(parts, values):
    low, high = values[2], values[6]
    spans = [(low, high, inclusive) for inclusive in ("both", "left", "right", "neither")]
    return [
        *(repr(parts), list(parts), parts.sorted(), parts.find_many(values)),
        *((parts.find(value), parts.find_all(value), parts.plan(value)) for value in values),
        *((parts.between(*span), parts.plan(*span)) for span in [*spans, (high, low)]),
    ]


@pytest.mark.parametrize("by", STRATEGIES)
def test_partitions(drawn, by):
    xs, values = drawn
    assert_twins_agree(lambda form: answers(form.partition(xs[:300], 4, by=by, seed=1), values))


def test_sampled_ranges():
    xs = np.random.default_rng(0).zipf(1.5, 20_000)
    assert_twins_agree(lambda form: form.partition(xs, 9, by="range").sizes)


@pytest.mark.parametrize("by", STRATEGIES)
def test_partitions_of_pointers(by):
    ffi = cffi.FFI()
    xs = ffi.new("void *[]", [ffi.cast("void *", n * 37 % 101) for n in range(2000)])

    def summary(form):
        parts = form.partition(xs, 4, by=by, seed=1)
        found = parts.between(20, 30, "left").positions, parts.find(7), parts.plan(20, 30)
        return list(map(list, parts)), list(parts.sorted()), found

    assert_twins_agree(summary)


@pytest.mark.parametrize(
    "make",
    [
        lambda ns: ns,
        lambda ns: ns > 0,
        lambda ns: ns.astype(np.int8),
        lambda ns: ns.astype(np.float32) / 3,
        lambda ns: np.where(ns > 90, np.inf, ns),
        lambda ns: ns * 2**55 + 1,
        lambda ns: ns.astype("M8[s]"),
        lambda ns: [n * 10**30 for n in ns[:99].tolist()],
        lambda ns: [Fraction(n, 3) if n % 2 else Decimal(n) / 8 for n in ns[:99].tolist()],
        lambda ns: [10**30, math.inf, *ns[:9].tolist()],
    ],
)
@pytest.mark.parametrize("count", [1, 10, 40_000])
def test_quantiles(make, count):
    xs = make(np.random.default_rng(count).integers(-99, 99, count))
    for q in (0.37, 0, 1, 1.0, [0.5, 0.99], np.float16(0.3), np.float32(0.3), [[0.1], [0.9]], []):
        assert_twins_agree(lambda form: form.quantile(xs, q))


def test_the_serial_forms_run_none_of_the_code_that_they_check():
    run_script("""
        import sys, numpy as np, pymr
        from pymr import serial
        files, xs = set(), np.arange(5000.0)
        sys.setprofile(lambda frame, *_: files.add(frame.f_globals.get("__name__", "")))
        serial.sort(xs), serial.argsort(xs, key=abs), serial.quantile(xs, 0.5)
        serial.linear_search(xs, 9), serial.binary_search(xs, 9), serial.searchsorted(xs, [9])
        serial.partition(xs, 3, by="range").between(1, 9)
        sys.setprofile(None)
        layers = ("pymr._ordering", "pymr._searching", "pymr._partitioning", "pymr._driver")
        shared = {name for name in files if name.startswith(layers)}
        assert shared <= {"pymr._searching.matches", "pymr._partitioning.parts"}, shared
    """)
