import math
import pickle
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pymr
from pymr._reducing.groups import Groups


@pytest.fixture(params=[list, np.array])
def column(request):
    return request.param


def test_reads_like_a_dict_of_python_objects(column):
    groups = Groups.from_columns(column([3, 1]), column([0.5, 2.0]))
    assert repr(list(groups.items())) == "[(3, 0.5), (1, 2.0)]"
    assert groups == {1: 2.0, 3: 0.5} == groups != {1: 2.0, 3: 0.6}
    assert groups[1] == groups[1.0] == groups[True] == 2.0
    assert type(groups[3]) is float
    assert "1" not in groups
    assert pickle.loads(pickle.dumps(groups)) == groups


def test_any_nan_finds_the_nan_group(column):
    groups = Groups.from_columns(column([1.5, math.nan]), column([1, 2]))
    assert groups[float("nan")] == groups[np.float32("nan")] == 2
    assert groups == {1.5: 1, float("nan"): 2}


@pytest.mark.parametrize("n", [None, -1, 0, 1, 7, 500])
def test_most_common_is_counters(column, n):
    counts = Counter(np.random.default_rng(0).integers(0, 60, 300).tolist())
    groups = Groups.from_columns(column(list(counts)), column(list(counts.values())))
    assert groups.most_common(n) == counts.most_common(n)


def test_a_tuple_of_reducers_gives_tuples_and_a_tuple_of_arrays():
    groups = Groups.from_dict({"a": (1, 0.5), "b": (2, 1.5)}, width=2)
    keys, (counts, means) = groups.to_numpy()
    assert groups["b"] == (2, 1.5)
    assert (keys.tolist(), counts.tolist(), means.tolist()) == (["a", "b"], [1, 2], [0.5, 1.5])


def test_arrays_cannot_change_the_groups(column):
    _, values = Groups.from_columns(column([1]), column([2])).to_numpy()
    with pytest.raises(ValueError, match="read-only"):
        values[0] = 3


def test_arrays_keep_keys_distinct_and_whole():
    for keys in ([2**53 + 1, 2**53, 0.5], [(1, 2), (3, 4)]):
        assert Groups.from_dict(dict.fromkeys(keys, 0)).to_numpy()[0].tolist() == keys


def test_repr_is_short():
    groups = Groups.from_columns(np.arange(10**5), np.arange(10**5))
    assert repr(groups) == "Groups({0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 5, ... 99,994 more})"


def test_frames_have_a_column_for_each_reducer():
    keys = pd.Series(["b", "a", "b"], name="city")
    groups = pymr.reduce_by_key(("sum", "median", "list"), keys, [1, 2, 4])
    expected = {"sum": [5, 2], "median": [2.5, 2.0], "list": [[1, 4], [2]]}
    frame = pd.DataFrame(expected, index=pd.Index(["b", "a"], name="city"))
    pd.testing.assert_frame_equal(groups.to_pandas(), frame)
    assert groups.to_polars().equals(pl.DataFrame({"city": ["b", "a"], **expected}))
    assert pickle.loads(pickle.dumps(groups)).to_polars().columns == ["city", *expected]


def test_a_frame_has_a_column_for_each_part_of_a_key(tmp_path):
    (tmp_path / "t.csv").write_text(f"a,b,n\nx,1,{2**53 + 1}\nx,2,\n")
    groups = pymr.table(tmp_path / "t.csv").group(["a", "b"], [("sum", "n"), ("count", None)])
    expected = {"a": ["x", "x"], "b": [1, 2], "sum(n)": [2**53 + 1, None], "count": [1, 1]}
    assert groups.to_polars().to_dict(as_series=False) == expected
    assert groups.to_pandas()["sum(n)"].to_dict() == {("x", 1): 2**53 + 1, ("x", 2): None}


@pytest.mark.parametrize(
    "items", [[], [1, "a"], [2**70, 1], [2**53 + 1, 0.5], [Decimal(1), Decimal(2)]]
)
def test_a_frame_changes_no_key_and_no_value(items):
    groups = Groups.from_columns(items, items)
    assert groups.to_pandas().index.tolist() == groups.to_pandas()["value"].tolist() == items
    assert groups.to_polars()["key"].to_list() == groups.to_polars()["value"].to_list() == items
