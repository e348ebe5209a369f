import math
import statistics
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pymr

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", ">i4"]
SPLITS = [{"workers": 1}, {"workers": 2, "chunksize": 1}, {"workers": 5, "chunksize": 1000}]
EXACT = {"count": len, "sum": sum, "min": min, "max": max, "any": any, "all": all, "list": list}


def reduce(op, keys, values=None, how=SPLITS[1]):
    return pymr.reduce_by_key(op, keys, values, **how)


def gather(keys, values):
    groups = {}
    for key, value in zip(keys, values, strict=True):
        groups.setdefault(key, []).append(value)
    return groups


def draw(rng, dtype, n):
    """Integers from the whole range, or floats whose sums are exact."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return np.frombuffer(rng.bytes(n * dtype.itemsize), dtype)
    return (rng.integers(-4, 5, n) / 4).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [1, 300, 40_000])
def test_every_dtype_gives_the_loops_keys_and_values(dtype, n):
    rng = np.random.default_rng(n)
    keys, values = rng.choice(draw(rng, dtype, 20), n), draw(rng, dtype, 2 * n)[::2]
    expected = gather(keys.tolist(), values.tolist())
    groups = reduce((*EXACT, "mean", "var", "std"), keys, values)
    assert repr(list(groups)) == repr(list(expected))
    for row, run in zip(groups.values(), expected.values(), strict=True):
        assert repr(row[:6]) == repr(tuple(f(run) for f in EXACT.values())[:6])
        assert row[6] == run
        assert row[7:] == pytest.approx((sum(run) / len(run), np.var(run), np.std(run)), 1e-12)
    assert reduce("sum", keys, values) == {key: sum(run) for key, run in expected.items()}


N = 140_000
SHAPES = {
    "equal": lambda rng: np.zeros(N, int),
    "few": lambda rng: rng.integers(0, 50, N) << 32,
    "some": lambda rng: rng.integers(0, 3000, N) * 8,
    "many": lambda rng: rng.integers(0, 20_000, N).astype("i4"),
    "distinct": lambda rng: rng.permutation(N) / 2,
    "sorted": lambda rng: np.arange(N) // 9,
    "skewed": lambda rng: rng.zipf(1.3, N),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_spread_of_keys_gives_the_same_bits_on_any_threads(shape):
    rng = np.random.default_rng(1)
    keys, values = SHAPES[shape](rng), rng.normal(size=N)
    expected = gather(keys.tolist(), range(N))
    results = [reduce(("sum", "var", "median", "nunique"), keys, values, how) for how in SPLITS]
    assert len({np.array(each.to_numpy()[1]).tobytes() for each in results}) == 1
    assert list(reduce("list", keys, range(N)).items()) == list(expected.items())
    items = values.tolist()
    runs = [[items[row] for row in rows] for rows in expected.values()]
    sums, _, medians, sizes = results[0].to_numpy()[1]
    assert sums.tolist() == list(map(math.fsum, runs))
    assert medians.tolist() == list(map(statistics.median, runs))
    assert sizes.tolist() == list(map(len, runs))


def test_float_sums_survive_cancellation():
    values = [1e16, 1.0, -1e16, 1.0] * 10**5
    assert reduce("sum", [0] * len(values), values) == {0: 200_000.0}


@pytest.mark.parametrize("offset", [1e9, 2**62])
def test_variance_is_stable_around_a_large_mean(offset):
    values = [offset + i % 7 for i in range(50_000)]
    expected = statistics.pvariance([i % 7 for i in range(50_000)])
    assert reduce("var", [0] * len(values), values)[0] == pytest.approx(expected, 1e-13)


def test_nan_and_infinite_values_propagate():
    values = np.ones(60_000)
    values[[30_000, 30_001]] = math.nan, math.inf
    groups = reduce(("min", "max", "sum"), np.arange(len(values)) % 2, values)
    assert repr(list(groups.values())) == "[(nan, nan, nan), (1.0, inf, inf)]"


def test_products_are_exact():
    keys, values = [0] * 50 + [1] * 701 + [2] * 2, [3] * 750 + [0, -2, 5]
    assert reduce("prod", keys, values) == {0: 3**50, 1: 0, 2: -10}


def test_zeros_are_one_key_and_so_are_nans():
    groups = reduce("count", np.array([-0.0, math.nan, 0.0, -math.nan]))
    assert repr(groups) == "Groups({-0.0: 2, nan: 2})"


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        np.array,
        lambda words: np.array(words, object),
        lambda words: np.array(words, "T"),
        lambda words: np.array([word.encode() for word in words]),
        pd.Series,
        lambda words: pd.Series(words, dtype=object),
        lambda words: pd.Series(words, dtype="category"),
        pl.Series,
    ],
)
def test_strings_are_counted_as_counter_does(container):
    rng = np.random.default_rng(2)
    keys = container(["".join(rng.choice([*"aé"], size)) for size in rng.integers(0, 20, 3000)])
    assert list(reduce("count", keys).items()) == list(Counter(keys).items())


@pytest.mark.parametrize("container", [np.array, pd.Series, pl.Series])
@pytest.mark.parametrize("unit", ["datetime64[us]", "timedelta64[us]"])
def test_dates_come_out_as_the_inputs_items(container, unit):
    keys = container(np.array([5, 3, 5, 10**12]).astype(unit))
    assert repr(list(reduce("count", keys).items())) == repr(list(Counter(keys).items()))


@pytest.mark.parametrize("container", [pd.Series, pd.Categorical])
def test_missing_strings_are_one_group(container):
    keys = pd.Series(container(["a", None, "b", None]))
    assert reduce("count", keys) == {"a": 1, math.nan: 2, "b": 1}


@pytest.mark.parametrize("keys", [[1, 1.0], [True, 1], ["a", 1], ["a", "\ud800"], [2**64, 1]])
def test_keys_that_need_a_dict_are_grouped_as_it_would(keys):
    assert repr(dict(reduce("list", keys, [5, 6]))) == repr(gather(keys, [5, 6]))


def test_selection_does_not_disturb_the_reducers_that_need_order():
    groups = reduce(("median", "list", "p0"), [0, 1] * 300, list(range(600, 0, -1)))
    assert groups[1] == (300.0, list(range(599, 0, -2)), 1.0)
