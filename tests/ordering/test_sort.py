import operator
import tracemalloc

import cffi
import numpy as np
import pandas as pd
import pytest

import pymr
from pymr._ordering import samplesort

DTYPES = "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8 g >i4 >f8 M8[ns] >M8[s] m8[D] U3".split()
HOWS = [{"workers": 1}, {"workers": 2, "chunksize": 1}, {"workers": 8, "chunksize": 777}]
both_forms = pytest.mark.parametrize("form", [pymr, pymr.serial], ids=["parallel", "serial"])
both_ways = pytest.mark.parametrize("reverse", [False, True])


@pytest.fixture(params=["whole", "in buckets"])
def route(request, monkeypatch):
    if request.param == "in buckets":
        monkeypatch.setattr(samplesort, "_FEWEST_TO_SPLIT", 0)
        monkeypatch.setattr(samplesort, "_FEWEST_TO_SPLIT_VALUES", 0)


def shapes(dtype, n):
    rng, dtype = np.random.default_rng(n), np.dtype(dtype)
    if dtype.kind in "bU" or dtype.char == "g":
        wild = rng.integers(0, 3, n).astype(dtype)
    else:
        wild = np.frombuffer(rng.bytes(n * dtype.itemsize), dtype).copy()
    if dtype.kind == "f":
        wild[np.isnan(wild)] = np.nan
    special = {"f": [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf], "m": ["NaT"], "M": ["NaT"]}
    if dtype.kind in "iu":
        special[dtype.kind] = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0]
    if dtype.kind in special:
        wild[::5] = rng.choice(np.array(special[dtype.kind], dtype), len(wild[::5]))
    cluster = rng.integers(0, 120, n).astype(dtype)
    cluster[::499] = wild[::499]
    yield from (wild, cluster, np.sort(wild), np.sort(cluster)[::-1], wild[:1].repeat(n))
    yield wild.repeat(2)[::2]


def expected_order(xs, reverse):
    missing = xs != xs
    values = (xs.astype(np.int64) if xs.dtype.kind in "mM" else xs).tolist()
    present = sorted(np.flatnonzero(~missing).tolist(), key=values.__getitem__, reverse=reverse)
    return present + np.flatnonzero(missing).tolist()


@both_ways
@pytest.mark.parametrize("dtype", DTYPES)
def test_arrays_sort_stably_with_missing_values_last(dtype, reverse, route):
    for n in (0, 1, 60, 2999):
        for number, xs in enumerate(shapes(dtype, n)):
            order, before = expected_order(xs, reverse), xs.tobytes()
            for form in (pymr, pymr.serial):
                how = HOWS[number % 3]
                assert form.argsort(xs, reverse=reverse, **how).tolist() == order
                result = form.sort(xs, reverse=reverse, **how)
                assert result.dtype == xs.dtype and not np.shares_memory(result, xs)
                np.testing.assert_array_equal(result, xs[order])
                assert dtype == "g" or result.tobytes() == xs[order].tobytes()
            assert xs.tobytes() == before


@both_ways
def test_keys_that_differ_only_in_their_last_bits_are_told_apart(reverse, route):
    rng = np.random.default_rng(1)
    for groups in (3, 100, 2000):
        xs = rng.choice(rng.integers(-(2**62), 2**62, groups), 6000) + rng.integers(0, 50, 6000)
        assert pymr.argsort(xs, reverse=reverse).tolist() == expected_order(xs, reverse)


@pytest.mark.parametrize("operation", ["sort", "argsort"])
def test_a_large_sort_takes_little_more_memory_than_its_result(operation):
    xs = np.random.default_rng(2).normal(size=600_000)
    tracemalloc.start()
    result = getattr(pymr, operation)(xs, workers=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(result, getattr(np, operation)(xs))
    assert peak < 1.5 * xs.nbytes


@both_forms
@both_ways
@pytest.mark.parametrize(
    "make",
    [
        lambda k: k * 1000,
        lambda k: k / 7,
        lambda k: k // 2 if k % 2 else float(k // 2),
        lambda k: 2**53 + k if k % 2 else float(2**53 + k),
        lambda k: 2**64 - k,
        lambda k: float("nan") if k == 5 else k / 3,
        lambda k: (k % 3, str(k)),
    ],
)
def test_lists_give_the_very_objects_that_sorted_gives(form, reverse, make):
    xs = [make(k) for k in np.random.default_rng(3).integers(-99, 99, 3000).tolist()]
    expected = list(map(id, sorted(xs, reverse=reverse)))
    assert list(map(id, form.sort(iter(xs), reverse=reverse))) == expected
    assert [id(xs[i]) for i in form.argsort(xs, reverse=reverse)] == expected


@both_forms
@both_ways
@pytest.mark.parametrize("container", [list, np.array, pd.Series])
@pytest.mark.parametrize("key", [lambda x: x % 7, lambda x: (x % 3, -x / 2), str, np.abs])
def test_a_key_orders_the_items_as_it_does_for_sorted(form, reverse, container, key):
    xs = np.random.default_rng(4).integers(-999, 999, 2500).tolist()
    result = form.sort(container(xs), key=key, reverse=reverse)
    assert list(result) == sorted(xs, key=key, reverse=reverse)


@both_forms
@pytest.mark.parametrize("dtype", ["f8", "Int64", "string", "object", "datetime64[ns, UTC]"])
def test_a_series_keeps_its_labels_with_their_values(form, dtype):
    xs = pd.Series([2, None, 1, 2, 3], index=list("abcde"), name="n", dtype=dtype)
    pd.testing.assert_series_equal(form.sort(xs), xs[list("cadeb")])
    pd.testing.assert_series_equal(form.sort(xs, reverse=True), xs[list("eadcb")])
    assert form.argsort(xs).tolist() == [2, 0, 3, 4, 1]


@both_forms
def test_rows_and_pointers_sort_by_a_key(form):
    rows = np.array([[3, 0], [1, 5], [2, 9]])
    assert form.sort(rows, key=operator.itemgetter(0)).tolist() == sorted(rows.tolist())
    ffi = cffi.FFI()
    key = ffi.callback("long(void *)", lambda pointer: -int(ffi.cast("long", pointer)))
    result = form.sort(ffi.new("void *[]", [ffi.cast("void *", k) for k in (1, 3, 2)]), key=key)
    assert ffi.typeof(result).cname == "void *[]"
    assert [int(ffi.cast("long", pointer)) for pointer in result] == [3, 2, 1]


@both_forms
@pytest.mark.parametrize(
    "xs, key, error, message",
    [
        ([1, "a"], None, TypeError, "not supported between"),
        (np.ones((2, 2)), None, ValueError, "2-D array"),
        (np.array(1), None, TypeError, "0-d"),
        (np.array([1j, 2j]), None, TypeError, "complex"),
        ([1], 3, TypeError, "key must be callable"),
        ([1, 0], lambda x: 1 / x, ZeroDivisionError, "index 1"),
    ],
)
def test_bad_input_is_named(form, xs, key, error, message):
    with pytest.raises(error, match=message):
        form.sort(xs, key=key)
