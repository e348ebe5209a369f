"""Reducers over tables, and over the columns of NumPy, pandas, Polars and Arrow."""

import functools
import math
import operator
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymr
from pymr._base import threads
from pymr._io.dataset import Dataset
from pymr._io.tables import delimited
from pymr._reducing import by_codes, reducers
from pymr._reducing.summary import KEPT

modules = pytest.mark.parametrize("module", [pymr, pymr.serial])


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 256)
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", 256)
    monkeypatch.setattr(by_codes, "_WAITING_SIZE", 20)

    def table(rows):
        lines = "".join(f"{key},{value}\n" for key, value in [("k", "v"), *rows])
        (tmp_path / "t.csv").write_text(lines)
        return pymr.table(tmp_path / "t.csv")

    return table


@pytest.mark.parametrize(("values", "total"), [([0.1] * 10, 1.0), ([1e16, 1, -1e16, 1], 2.0)])
def test_a_tables_sum_is_a_lists(table, values, total):
    rows = table(("a", value) for value in values)
    assert pymr.reduce_by_key("sum", rows["k"], rows["v"]) == {"a": total}


@pytest.mark.parametrize("how", [{"progress": True}, {"engine": "threads"}, {"engine": "fork"}])
def test_options_keep_a_sum_by_key_in_the_core(how):
    keys = np.arange(5000) % 3
    assert pymr.reduce_by_key("sum", keys, keys, **how) == {0: 0, 1: 1667, 2: 3332}
    assert pymr.last_run().native == 5000


def test_one_worker_reads_a_table_on_one_thread(table, monkeypatch):
    rows = table(("a", n) for n in range(500))
    monkeypatch.delattr(threads, "_Helpers")
    assert pymr.reduce("sum", rows["v"], workers=1) == sum(range(500))
    assert pymr.reduce_by_key("max", rows["k"], rows["v"], workers=1) == {"a": 499}
    assert pymr.map(abs, rows["v"], workers=1) == list(range(500))


@pytest.mark.parametrize("late", [0.5, 10**30])
def test_a_column_that_widens_late_is_reduced_as_its_cells_are(table, late):
    rows = table([*((n % 7, n) for n in range(400)), (3, late), *((n % 5, "") for n in range(200))])
    op = ("sum", "min", "std", "median", "nunique", "count")
    groups = pymr.reduce_by_key(op, rows["k"], rows["v"])
    expected = pymr.serial.reduce_by_key(op, rows["k"], rows["v"])
    assert repr(list(groups.items())) == repr(list(expected.items()))


def test_a_column_of_text_has_extremes_and_distinct_values(table):
    rng = random.Random(3)
    rows = table(
        (rng.randrange(4), rng.choice(["", *"pqrs"]) * rng.randrange(4)) for _ in range(900)
    )
    op = ("min", "max", "nunique", "count", "any", "list")
    groups = pymr.reduce_by_key(op, rows["k"], rows["v"])
    assert list(groups.items()) == list(pymr.serial.reduce_by_key(op, rows["k"], rows["v"]).items())


def repeated_hour():
    start = datetime(2023, 10, 29, 0, 30, tzinfo=UTC)
    return pl.Series([start, start + timedelta(hours=1)]).dt.convert_time_zone("Europe/Oslo")


@pytest.mark.parametrize("keys", [repeated_hour(), pl.Series(np.array([1, 2], "M8[ns]"))])
def test_no_row_is_lost_to_keys_that_python_takes_for_equal(keys, tmp_path):
    pl.DataFrame({"k": keys, "v": [1, 2]}).write_parquet(tmp_path / "t.parquet")
    rows = pymr.table(tmp_path / "t.parquet")
    for column in (keys, keys.to_arrow(), keys.to_pandas()):
        assert sum(dict(pymr.reduce_by_key("sum", column, [1, 2])).values()) == 3
    assert sum(dict(pymr.reduce_by_key("sum", rows["k"], rows["v"])).values()) == 3


@modules
@pytest.mark.parametrize(
    "xs",
    [
        pl.Series([1, None, 4]),
        pa.array([1, None, 4]),
        pd.Series([1, None, 4], dtype="Int64"),
        np.ma.array([1, 99, 4], mask=[0, 1, 0]),
    ],
    ids=type,
)
def test_named_reducers_skip_what_is_missing_and_functions_see_it(module, xs):
    assert module.reduce(("mean", "count", "nunique"), xs) == (2.5, 2, 2)
    assert module.reduce("count", xs, map=repr) == 3
    assert module.reduce_by_key(("sum", "list"), "aba", xs) == {"a": (5, [1, 4]), "b": (None, [])}
    assert list(module.reduce_by_key("count", xs).values()) == [1, 1, 1]


@pytest.mark.parametrize(
    "keys",
    [
        pl.Series(["a", None, "b", "a", None]),
        pl.Series(["a", None, "b", "a", None], dtype=pl.Enum(["b", "a"])),
        pl.Series([0, None, 7, 0, None]),
        pl.Series([True, None, False, True, None]),
        pl.Series([Decimal(1), None, Decimal(2), Decimal(1), None]),
        pl.Series([None] * 5),
        pa.array(["x", "a", None, "b", "a", None])[1:],
        pa.chunked_array([["a", None], ["b", "a", None]]),
        pa.DictionaryArray.from_arrays([0, None, 1, 2, None], ["a", "b", "a"]),
    ],
    ids=repr,
)
def test_keys_and_labels_of_every_type(keys):
    items = keys.to_list() if isinstance(keys, pl.Series) else keys.to_pylist()
    assert list(pymr.reduce_by_key("count", keys).items()) == list(Counter(items).items())
    assert pymr.reduce("nunique", keys) == len(set(items) - {None})
    assert pymr.reduce_by_key("nunique", [0] * 5, keys) == {0: len(set(items) - {None})}


@modules
@pytest.mark.parametrize("size", [1, 300])
def test_distinct_values_are_told_apart_as_keys_are(module, size):
    floats = [0.0, -0.0, math.nan, float("nan"), 1.0] * size
    assert module.reduce("nunique", floats) == module.reduce("nunique", [*floats, 1, True]) == 3
    assert module.reduce_by_key("nunique", [0] * len(floats), floats) == {0: 3}
    assert module.reduce("nunique", []) == 0


@modules
@pytest.mark.parametrize(
    ("values", "median"),
    [
        ([1.7e308, 1.7e308], 1.7e308),
        ([2**60 + 129, 2**60 + 127, 2**60 + 131], float(2**60 + 129)),
        ([10**30, 1, Fraction(1, 3), Decimal("0.1")], 2 / 3),
        ([1.0, math.nan, 2.0], math.nan),
        ([-math.inf, 1.0, math.inf, math.inf, math.inf], math.inf),
    ],
)
def test_medians_at_the_edges(module, values, median):
    groups = module.reduce_by_key("median", [0] * len(values) + [1], [*values, values[0]])
    assert repr(module.reduce("median", values)) == repr(groups[0]) == repr(median)


@modules
@pytest.mark.parametrize("name", ["p", "p101", "p-1", "p1e1", "pnan", "P50", "p9."])
def test_a_bad_percentile_is_refused(module, name):
    with pytest.raises(ValueError, match="unknown reducer"):
        module.reduce(name, [1])


@pytest.mark.parametrize("values", [["a", "b"], [None, 1], np.array([1, 2], "m8[ns]")], ids=repr)
def test_a_median_needs_numbers(values):
    with pytest.raises(TypeError, match="real numbers"):
        pymr.reduce("median", values)


@pytest.mark.parametrize("wrap", [list, tuple, str, Counter])
def test_a_sum_of_containers_is_the_left_fold(wrap):
    rng = random.Random(1)
    items = [wrap({rng.randrange(9): rng.randrange(-3, 4) for _ in range(3)}) for _ in range(500)]
    expected, before = functools.reduce(operator.add, items), repr(items)
    assert repr(pymr.reduce("sum", items)) == repr(expected)
    assert list(pymr.reduce("sum", items)) == list(expected)
    assert repr(items) == before


def test_a_sum_of_counters_does_not_copy_its_total_for_each():
    # Quadratic time would take over ten minutes.
    assert len(pymr.reduce("sum", [Counter({n: 1}) for n in range(100_000)])) == 100_000


def test_a_new_reducer_is_one_record(monkeypatch, table):
    def spread(summary):
        values = [value for run in summary.kept for value in run]
        return max(values) - min(values)

    monkeypatch.setitem(reducers.REDUCERS, "range", reducers.Reducer(KEPT, spread))
    rows = table((n % 2, n) for n in range(300))
    assert pymr.reduce("range", [4, 9, 5]) == 5
    assert pymr.reduce_by_key("range", rows["k"], rows["v"]) == {0: 298, 1: 298}
    assert pymr.map_reduce(lambda n: [(n % 20, n)], "range", range(300))[3] == 280


def test_a_new_source_is_one_class():
    class Readings(Dataset):
        marks_missing = True

        def __iter__(self):
            return iter([3, None, 5])

    assert pymr.map(str, Readings()) == ["3", "None", "5"]
    assert pymr.reduce(("mean", "count"), Readings()) == (4.0, 2)
    assert pymr.reduce_by_key("max", "aab", Readings()) == {"a": 3, "b": 5}


def parquet_table(tmp_path, *frames):
    for number, frame in enumerate(frames):
        pl.DataFrame(frame).write_parquet(tmp_path / f"{number}.parquet")
    return pymr.table(tmp_path / "*.parquet")


@pytest.mark.parametrize("later", [pl.Series([2**53], dtype=pl.UInt64), pl.Series([0.5])])
def test_files_of_different_number_types_lose_no_digit(tmp_path, later):
    rows = parquet_table(tmp_path, {"k": [0], "v": [2**53 + 1]}, {"k": [0], "v": later})
    groups = pymr.reduce_by_key(("max", "nunique", "list"), rows["k"], rows["v"])
    assert repr(groups[0]) == repr((2**53 + 1, 2, [2**53 + 1, later[0]]))


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (np.array([1, 2], "M8[us]"), np.array([0], "M8[ms]")),
        ([2**53, 2**53 + 1], [0.5]),
        ([1, 2], ["1"]),
    ],
)
def test_files_of_different_key_types_merge_no_keys(tmp_path, first, later):
    rows = parquet_table(tmp_path, {"k": first}, {"k": later})
    assert list(pymr.reduce_by_key("count", rows["k"]).items()) == [(k, 1) for k in rows["k"]]


def test_a_table_groups_by_lists_and_sums_durations(tmp_path):
    hour = timedelta(hours=1)
    rows = parquet_table(tmp_path, {"k": [[1], [2], [1]], "v": [hour] * 3})
    groups = pymr.reduce_by_key("sum", rows["k"], rows["v"])
    assert list(groups.items()) == [([1], 2 * hour), ([2], hour)]


def test_pandas_columns_that_arrow_holds():
    moment = datetime(2024, 1, 1)
    times = pd.Series([moment, None], dtype=pd.ArrowDtype(pa.timestamp("us")))
    assert pymr.reduce(("count", "nunique", "min"), times) == (1, 1, moment)
    zeros = pd.Series([0.0, -0.0, None], dtype="double[pyarrow]")
    assert list(pymr.reduce_by_key("count", zeros).values()) == [2, 1]


@pytest.mark.parametrize("dtype", ["str", "category", "string"])
def test_a_missing_key_is_a_null_in_polars(dtype):
    frame = pymr.reduce_by_key("count", pd.Series(["a", None], dtype=dtype)).to_polars()
    assert frame.equals(pl.DataFrame({"key": ["a", None], "count": [1, 1]}))


@modules
def test_zeros_and_decimals_give_one_answer(module):
    assert repr(module.reduce(("median", "p75"), [-0.0, -0.0])) == "(0.0, 0.0)"
    assert module.reduce("p99", [Decimal(1)]) == 1.0


def test_an_empty_sum_of_floats_is_a_float():
    for xs in (np.empty(0), pl.Series([None], dtype=pl.Float64), pa.array([], pa.float64())):
        assert repr(pymr.reduce("sum", xs)) == "0.0"


def test_a_sum_of_one_list_that_a_generator_refills():
    def refilled():
        yield list(range(50))
        items = []
        for n in range(2000):
            items[:] = [n]
            yield items

    assert pymr.reduce("sum", refilled()) == [*range(50), *range(2000)]
    assert pymr.reduce("sum", refilled(), map=sum) == sum(range(50)) + sum(range(2000))
