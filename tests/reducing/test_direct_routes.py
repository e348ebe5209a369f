"""Short inputs, strings and dates take routes of their own, with the same answers."""

import bisect
import math
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import pymr
from tests.support import numpys_quantile

SIZES = [1, 256, 257, 5000]


def numbers(n):
    return np.random.default_rng(n).integers(-100, 100, n)


@pytest.mark.parametrize("n", SIZES)
@pytest.mark.parametrize("dtype", ["i1", "i8", "f2", "f4", "f8"])
def test_numbers_give_the_same_answers_at_any_length(n, dtype):
    xs = (numbers(n) / 1.3).astype(dtype)
    items = xs.tolist()
    assert pymr.reduce("sum", xs) == math.fsum(items)
    assert pymr.linear_search(xs, items[-1]).position == items.index(items[-1])
    counts = pymr.reduce_by_key("count", xs)
    assert list(counts.items()) == list(Counter(items).items())
    assert counts.to_numpy()[0].dtype == dtype
    for q in (0.0, 0.3, 0.77, 1.0):
        expected = numpys_quantile(xs.astype(float) if dtype[0] == "i" else xs, q)
        assert repr(pymr.quantile(xs, q)) == repr(expected)


@pytest.mark.parametrize("odd", [0.1, np.int64(2**63 - 1), 2**70])
def test_one_odd_item_in_a_long_sum_stays_exact(odd):
    xs = [2**53] * 300 + [odd] + [-(2**53)] * 300
    assert pymr.reduce("sum", xs) == odd


@pytest.mark.parametrize("wrap", [np.asarray, pd.Series])
def test_a_missing_date_wins_max(wrap):
    dates = numbers(300).astype("M8[s]")
    assert pymr.reduce("max", wrap(dates)) == max(dates)
    dates[7] = "NaT"
    assert pd.isna(pymr.reduce("max", wrap(dates)))


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series])
def test_strings_are_found_beyond_the_first_block(wrap):
    words = [f"w{i:05}" for i in range(9000)]
    wanted = [*words[::7], "", "z"]
    assert not pymr.linear_search(wrap(words), "w")
    assert pymr.linear_search(wrap(words), words[8500]).position == 8500
    assert pymr.reduce("max", wrap(words)) == words[-1]
    expected = [bisect.bisect_right(words, word) for word in wanted]
    assert list(pymr.searchsorted(wrap(words), wanted, "right")) == expected


@pytest.mark.parametrize("xs", [[1, np.arange(2)], [np.arange(2), 1]])
def test_a_failed_comparison_is_not_a_miss(xs):
    with pytest.raises(ValueError, match="ambiguous"):
        pymr.linear_search(xs, 5)


@pytest.mark.parametrize("wrap", [list, iter])
def test_counting_says_which_key_has_no_hash(wrap):
    with pytest.raises(TypeError, match="unhashable") as caught:
        pymr.reduce_by_key("count", wrap([1, 1, 2, []]))
    assert "3" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    "start", [date(1, 1, 1), datetime(1969, 1, 1, 0, 0, 0, 5), datetime(2020, 1, 1, tzinfo=UTC)]
)
@pytest.mark.parametrize("by", ["hash", "range"])
def test_python_dates_are_partitioned_as_the_serial_form_does(start, by):
    days = [start + timedelta(abs(n)) for n in numbers(300).tolist()]
    parts = pymr.partition(days, 4, by=by)
    assert list(parts) == list(pymr.serial.partition(days, 4, by=by))
    assert parts.find(days[-1]).position == days.index(days[-1])
    low, high = start + timedelta(10), start + timedelta(40)
    assert parts.between(low, high).records == [day for day in days if low <= day <= high]
