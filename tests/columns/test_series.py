import time
from functools import partial

import numpy as np
import pytest

import pymr

pd = pytest.importorskip("pandas")
assert_series_equal = pd.testing.assert_series_equal


@pytest.fixture(params=["auto", "threads", "fork", "baseline"])
def call(request):
    if request.param == "baseline":
        return lambda name: getattr(pymr.serial, name)
    return lambda name: partial(getattr(pymr, name), engine=request.param, workers=2)


def labelled(values, **options):
    return pd.Series(values, index=pd.Index(["c", "a", "a"], name="key"), name="n", **options)


@pytest.mark.parametrize(
    "f, values",
    [
        (lambda x: x * 2, [1, 2, 3]),
        (lambda x: x > 1.5, [1.0, np.nan, 2.0]),
        (len, ["a", "bb", ""]),
        (np.sqrt, [1.0, 4.0, 9.0]),
        (lambda day: day.year, pd.to_datetime(["2001-01-01", "2002-01-01", "2003-01-01"])),
    ],
)
def test_the_index_and_name_are_kept(call, f, values):
    series = labelled(values)
    assert_series_equal(call("map")(f, series), labelled([f(x) for x in series]))


def test_the_compiled_path_gives_a_series():
    assert_series_equal(
        pymr.map(lambda x: x + 1, labelled([1, 2, 3]), engine="native"), labelled([2, 3, 4])
    )


def test_small_integers_do_not_wrap(call):
    results = call("map")(lambda x: x * 100, labelled([1, 2, 3], dtype="int8"))
    assert_series_equal(results, labelled([100, 200, 300]))


@pytest.mark.parametrize("dtype", ["Int64", "category", object])
def test_the_function_sees_what_iteration_gives(call, dtype):
    series = labelled([1, None, 3], dtype=dtype)
    assert call("map")(str, series).tolist() == [str(x) for x in series]


def test_tuples_stay_one_to_a_label(call):
    results = call("map")(lambda x: (x, -x), labelled([1, 2, 3]))
    assert [tuple(pair) for pair in results] == [(1, -1), (2, -2), (3, -3)]
    assert results.index.tolist() == ["c", "a", "a"]


def test_two_series_pair_by_position(call):
    results = call("map")(lambda x, y: x + y, labelled([1, 2, 3]), pd.Series([10, 20, 30]))
    assert list(results.items()) == [("c", 11), ("a", 22), ("a", 33)]


def test_filter_keeps_labels_and_dtype(call):
    series = labelled([1, 2, 3], dtype="int8")
    assert_series_equal(call("filter")(lambda x: x != 2, series), series.iloc[[0, 2]])


def test_starmap_keeps_the_index(call):
    assert_series_equal(
        call("starmap")(pow, labelled([(2, 1), (2, 2), (2, 3)])), labelled([2, 4, 8])
    )


def test_an_empty_series_keeps_its_dtype(call):
    empty = pd.Series([], dtype="float32")
    assert_series_equal(call("map")(abs, empty), empty)


def test_a_slow_function_keeps_a_descending_index():
    series = pd.Series(range(100), index=range(100, 0, -1))
    assert_series_equal(pymr.map(lambda x: time.sleep(0.002) or -x, series, workers=2), -series)
