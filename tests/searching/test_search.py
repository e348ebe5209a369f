import bisect
import datetime
import itertools
import math
import tracemalloc
from decimal import Decimal
from fractions import Fraction

import cffi
import numpy as np
import pandas as pd
import pytest

import pymr
from pymr._native import scans
from pymr._native.pool import Threads
from pymr._searching.bounds import closed_interval

D = [55, 30, 68, 39, 1, 4, 49, 90, 34, 76, 82, 56, 31, 25, 78]
D += [56, 38, 32, 88, 9, 44, 98, 11, 70, 66, 89, 99, 22, 23, 26]
MISS = (-1, None)
DTYPES = ["?", "i1", "u1", "i2", ">i4", "u4", "i8", "u8", "f2", "f4", "f8"]
EDGES = [0, 1, -1, 2, 127, -128, 255, 300, 2**24 + 1, 2**53, 2**53 + 1, 2**63 - 1, 2**63]
EDGES += [-(2**63), 2**64 - 1, 0.1, 2.5, -0.0, 2.0**63, 2.0**64, 1e300, math.inf, -math.inf]
VALUES = [*EDGES, True, 10**400, -(10**400), Decimal("0.1"), Decimal(2), Fraction(5, 2)]

both = pytest.mark.parametrize("api", [pymr, pymr.serial], ids=["parallel", "serial"])


def edges(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        fits = range(np.iinfo(dtype).min, np.iinfo(dtype).max + 1)
        return np.array(sorted(2 * [x for x in EDGES if type(x) is int and x in fits]), dtype)
    with np.errstate(over="ignore"):
        return np.sort(np.array(2 * EDGES).astype(dtype))


def first(xs, test):
    return next(((i, x) for i, x in enumerate(xs) if test(x)), MISS)


@both
@pytest.mark.parametrize("kind", [list, tuple, iter, np.array, pd.Series])
def test_the_worked_example(api, kind):
    assert api.linear_search(kind(D), 31) == (12, 31)
    assert api.linear_search(kind(D), where=lambda x: x == 56) == (11, 56)
    assert api.binary_search(kind(sorted(D)), 31) == (9, 31)
    assert list(api.searchsorted(kind(sorted(D)), [31, 100])) == [9, 30]
    assert api.linear_search(kind(D), 55) and not api.linear_search(kind(D), "55")


@both
@pytest.mark.parametrize("dtype", DTYPES)
def test_arrays_compare_as_python_numbers(api, dtype):
    array = edges(dtype)
    xs = array.tolist()
    for value in VALUES:
        expected = first(xs, lambda x: x == value)
        assert api.linear_search(array, value) == api.binary_search(array, value) == expected
    for side, place in (("left", bisect.bisect_left), ("right", bisect.bisect_right)):
        assert api.searchsorted(array, VALUES, side).tolist() == [place(xs, v) for v in VALUES]
        for values in map(edges, DTYPES):
            expected = [place(xs, v) for v in values.tolist()]
            assert api.searchsorted(array, values, side).tolist() == expected


@pytest.mark.parametrize("dtype", DTYPES)
def test_intervals_hold_what_python_would(dtype):
    array = edges(dtype)
    for low, high in itertools.product([*EDGES, math.nan], repeat=2):
        bounds = closed_interval(array.dtype, low, high, "right")
        found = scans.all_between(array, *bounds, Threads(2)).tolist() if bounds else []
        assert found == [i for i, x in enumerate(array.tolist()) if low < x <= high]


@pytest.mark.parametrize("dtype", [*DTYPES, "M8[s]"])
@pytest.mark.parametrize("step", [1, -3])
def test_long_arrays_agree_with_numpy(dtype, step):
    array = np.random.default_rng(0).integers(0, 100, 150_001).astype(dtype)[::step]
    if array.dtype.kind in "fM":
        array[::7] = "NaT" if array.dtype.kind == "M" else np.nan
    low, high = np.array([1, 3]).astype(dtype)
    expected = np.flatnonzero((low <= array) & (array <= high))
    assert np.array_equal(scans.all_between(array, low, high, Threads(3)), expected)
    assert scans.first_between(array, low, high, Threads(3)) == expected[0]
    keys, values = np.sort(array), array[:2000]
    for side in ("left", "right"):
        assert np.array_equal(
            pymr.searchsorted(keys, values, side), keys.searchsorted(values, side)
        )


@both
def test_missing_values_match_nothing(api):
    for xs in ([1.0, math.nan], np.array([1.0, math.nan]), pd.Series([1, None], dtype="Int64")):
        assert api.linear_search(xs, math.nan) == api.binary_search(xs, math.nan) == MISS
        assert api.linear_search(xs, 2) == api.binary_search(xs, 2) == MISS
        assert list(api.searchsorted(xs, [2, math.nan, 10**400], "right")) == [1, 2, 1]


@both
def test_dates_compare_across_units(api):
    days = np.array(["2020-01-01", "2020-02-01", "2020-03-01", "NaT"], "M8[D]")
    for array in (days, days.astype("M8[ns]"), days.astype("M8[M]")):
        for value in (datetime.date(2020, 2, 1), pd.Timestamp("2020-02"), np.datetime64("2020-02")):
            assert (
                api.linear_search(array, value) == api.binary_search(array, value) == (1, days[1])
            )
        later = pd.Timestamp("2020-02-01") + pd.Timedelta(1, "ns")
        assert api.linear_search(array, later) == api.linear_search(array, pd.NaT) == MISS
        assert api.searchsorted(array, [later, datetime.date.max]).tolist() == [2, 3]
        with pytest.raises(TypeError, match="cannot compare"):
            api.binary_search(array, 5)


def test_none_may_end_a_sorted_list():
    assert pymr.binary_search([1, 2, None], 2) == (1, 2)
    assert pymr.searchsorted([1, 2, None], 3) == 2


def test_an_array_is_not_copied():
    array = np.zeros(4_000_000, np.int8)
    tracemalloc.start()
    found = [pymr.linear_search(xs, v) for xs in (array, array[::2]) for v in (300, 2.5, 1)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == [MISS] * 6 and peak < 500_000


@pytest.mark.parametrize("engine", ["auto", "native", "serial", "threads", "fork"])
def test_only_errors_before_the_first_match_are_raised(engine):
    def is_near(x):
        return 1 / (x - 900) < -0.3

    assert pymr.linear_search(range(2000), where=is_near, engine=engine) == (897, 897)
    assert pymr.linear_search(itertools.count(), where=is_near, engine=engine) == (897, 897)
    assert pymr.linear_search(range(800), where=is_near, engine=engine) == MISS
    with pytest.raises(ZeroDivisionError):
        pymr.linear_search(range(900, 0, -1), where=is_near, engine=engine)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("engine", ["auto", "native"])
def test_an_endless_later_item_does_not_hide_a_match(engine, workers):
    def stalls(x):
        while x > 5000:
            x = x % 7 + 6000
        return x == 5000

    assert pymr.linear_search(range(10**5), where=stalls, engine=engine, workers=workers)[0] == 5000


@pytest.mark.parametrize(
    "where",
    [
        lambda x: x // 700,
        lambda x: (x, x) if x > 600 else None,
        lambda x: 0.5 if x == 300 else 0,
        lambda x: x**9 % 1000 == 999,
        lambda x: 1j if x > 500 else 0j,
        lambda x: x if x > 800 else x < 0,
        lambda x: True if x == 40 else None,
    ],
)
def test_any_true_compiled_result_is_a_match(where):
    assert pymr.linear_search(range(999), where=where, engine="native") == first(range(999), where)


def test_a_ufunc_is_a_test():
    assert pymr.linear_search(np.append(np.ones(999), np.inf), where=np.isinf) == (999, math.inf)


@both
def test_bad_queries_are_refused(api):
    with pytest.raises(TypeError, match="either a value or where"):
        api.linear_search(D)
    with pytest.raises(TypeError, match="void"):
        api.binary_search(D, 1, compare=max)
    with pytest.raises(ValueError, match="side"):
        api.searchsorted(D, [1], "middle")


ffi = cffi.FFI()


def number(pointer):
    return ffi.cast("int *", pointer)[0]


compare = ffi.callback("int(void *, void *)", lambda a, b: number(a) - number(b))


def boxed(value):
    return ffi.new("int *", value)


@both
def test_pointers_are_searched_through_c_functions(api):
    cells = list(map(boxed, sorted(D)))
    xs, is_large = (
        ffi.new("void *[]", cells),
        ffi.callback("bool(void *)", lambda p: number(p) > 30),
    )
    assert api.linear_search(xs, where=is_large) == api.linear_search(xs, cells[9]) == (9, cells[9])
    for search in (api.linear_search, api.binary_search):
        assert search(xs, boxed(31), compare=compare) == (9, cells[9])
        assert search(xs, boxed(33), compare=compare) == MISS
    assert api.searchsorted(xs, [boxed(31)], "right", compare=compare) == [10]


@both
@pytest.mark.parametrize("by", ["round_robin", "block", "hash", "range", "random"])
def test_partitioned_pointers_answer_every_query(api, by):
    cells = list(map(boxed, D))
    xs, digest = ffi.new("void *[]", cells), ffi.callback("uint64_t(void *)", number)
    parts = api.partition(xs, 3, by=by, compare=compare, hash=digest)
    assert sorted(number(p) for part in parts for p in part) == sorted(D)
    assert list(map(number, parts.sorted())) == sorted(D)
    assert parts.find_all(boxed(56)).positions.tolist() == [11, 15]
    assert parts.find_many([boxed(56), boxed(57)]).tolist() == [11, -1]
    assert len(parts.plan(boxed(56))) == (1 if by in ("hash", "range") else 3)
    records = parts.between(boxed(30), boxed(40), "left").records
    assert list(map(number, records)) == [30, 39, 34, 31, 38, 32]
