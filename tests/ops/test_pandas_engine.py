import numpy as np
import pandas as pd
import pytest

import pymr

RESULTS = [
    ["small", "very large"],
    [np.str_("small"), np.str_("very large")],
    [True, 2],
    [2, True],
    [False, 0.5],
    [1, 2.5],
    [1, None],
    [1, 2**63],
    [2**53 + 1, 0.5],
    [np.float32(0.5), 1],
    [np.int8(1), np.int8(2)],
    [(1, 2), (3, 4)],
]
SPARSE = pd.SparseDtype(int, 0)


def assert_same_as_pandas(call):
    try:
        expected = call(None)
    except (TypeError, ValueError, OverflowError) as error:
        with pytest.raises(type(error)):
            call(pymr)
    else:
        result = call(pymr)
        assert result.equals(expected) and repr(result) == repr(expected)


@pytest.mark.parametrize("results", RESULTS, ids=repr)
@pytest.mark.parametrize("dtype", [int, float, SPARSE, "Int64", "category"])
def test_map_packs_results_as_pandas_does(results, dtype):
    if dtype == "category" and type(results[0]) is tuple:
        pytest.importorskip("pandas", minversion="3.1", reason="its own map fails on these")
    series = pd.Series([0, 1, 0], index=list("abc"), name="n").astype(dtype)
    assert_same_as_pandas(lambda engine: series.map(lambda x: results[int(x)], engine=engine))


@pytest.mark.parametrize("results", RESULTS, ids=repr)
@pytest.mark.parametrize("dtype", [int, SPARSE])
@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("axis", [0, 1])
def test_apply_packs_results_as_pandas_does(results, dtype, raw, axis):
    frame = pd.DataFrame({"a": [0, 0], "b": [0, 1]}).astype(dtype)
    assert_same_as_pandas(
        lambda engine: frame.apply(lambda xs: results[sum(xs)], axis, raw, engine=engine)
    )
