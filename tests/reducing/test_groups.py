import math
import pickle
from collections import Counter

import numpy as np
import pytest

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
