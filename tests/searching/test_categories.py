"""A search follows the order that `sort` gave."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymr

LEVELS = ["lo", "mid", "unused", "hi"]


def categorical(items):
    return pd.Series(pd.Categorical(items, LEVELS, ordered=True))


def in_chunks(items):
    array = pa.array(categorical(items))
    return pa.chunked_array([array[:2], array[2:]])


@pytest.mark.parametrize("api", [pymr, pymr.serial])
@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize(
    "make",
    [
        categorical,
        lambda items: pl.Series(items, dtype=pl.Enum(LEVELS)),
        lambda items: pa.array(categorical(items)),
        in_chunks,
    ],
)
def test_ordered_categories_are_searched_in_their_own_order(api, make, repeats):
    xs = api.sort(make(["hi", None, "lo", "mid"] * repeats))
    for place, level in enumerate(["lo", "mid", "hi"]):
        assert api.binary_search(xs, level) == (place * repeats, level)
        assert api.searchsorted(xs, level, "right") == (place + 1) * repeats
    assert (api.searchsorted(xs, [*LEVELS, None]) / repeats).tolist() == [0, 1, 2, 2, 3]
    assert np.asarray(api.searchsorted(xs, make(["hi", "lo"]))).tolist() == [2 * repeats, 0]
    assert not api.binary_search(xs, "unused") and not api.binary_search(xs, "other")
    with pytest.raises(TypeError, match="'other' is not one of the ordered categories"):
        api.searchsorted(xs, "other")


@pytest.mark.parametrize("api", [pymr, pymr.serial])
@pytest.mark.parametrize(
    "xs",
    [
        pd.Series(pd.Categorical(["lo", None, "hi"], LEVELS)),
        pl.Series(["lo", None, "hi"], dtype=pl.Categorical),
        pa.array(["lo", None, "hi"]).dictionary_encode(),
        np.ma.array(["lo", "", "hi"], mask=[0, 1, 0]),
    ],
)
def test_other_columns_are_sorted_and_searched_by_value(api, xs):
    assert api.binary_search(api.sort(xs), "lo") == (1, "lo")
