import enum
import math
import os
import uuid
from datetime import UTC, date, datetime, timedelta, timezone
from datetime import time as time_of_day
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pymr
from pymr._columns.containers import container_of, ready_column
from pymr._columns.packing import ArrayPart
from tests.support import run_script

PARIS = ZoneInfo("Europe/Paris")


def sliced(items, arrow_type=None):
    return pa.array(items[:1] * 3 + items + items[:1], arrow_type)[3 * bool(items) :][: len(items)]


def chunked(items, arrow_type=None):
    whole = sliced(items, arrow_type)
    return pa.chunked_array([whole[:1], whole[:0], whole[1:]])


def series(items, arrow_type=None):
    return pl.from_arrow(chunked(items, arrow_type), rechunk=False).alias("n")


def listed(xs):
    return xs.to_list() if isinstance(xs, pl.Series) else xs.to_pylist()


def type_of(xs):
    return xs.dtype if isinstance(xs, pl.Series) else xs.type


def assert_holds(result, xs, items):
    assert isinstance(result, pa.Array if isinstance(xs, pa.Array) else type(xs))
    assert getattr(result, "name", "n") == "n"
    assert listed(result) == items


kinds = pytest.mark.parametrize("make", [series, sliced, chunked])
forms = pytest.mark.parametrize("form", [pymr, pymr.serial], ids=["parallel", "serial"])

# Three values in ascending order, and their type.
ORDERED = {
    "bool": ([False, True, True], pa.bool_()),
    "int8": ([-128, 0, 127], pa.int8()),
    "int64": ([-5, 2**53, 2**53 + 1], pa.int64()),
    "uint64": ([0, 2**63, 2**64 - 1], pa.uint64()),
    "float16": ([-1.5, 0.0, 2.0], pa.float16()),
    "float32": ([-1.5, 0.0, math.inf], pa.float32()),
    "string": (["B", "a", "é"], pa.string()),
    "string view": (["B", "a", "é"], pa.string_view()),
    "category": (["B", "a", "é"], pa.dictionary(pa.int8(), pa.string())),
    "binary": ([b"", b"a", b"a\0"], pa.binary()),
    "date": ([date(1, 1, 1), date(2020, 1, 1), date(9999, 1, 1)], pa.date32()),
    "datetime": ([datetime(1960 + 30 * n, 1, 1, 3) for n in range(3)], pa.timestamp("ms")),
    "zoned": ([datetime(2020, n, 1, tzinfo=PARIS) for n in (1, 6, 7)], pa.timestamp("us", PARIS)),
    "duration": ([timedelta(n) for n in (-1, 0, 9)], pa.duration("us")),
    "time": ([time_of_day(n) for n in (0, 1, 23)], pa.time64("us")),
    "decimal": ([Decimal("-1.25"), Decimal("0.10"), Decimal(7)], pa.decimal128(9, 2)),
    "list": ([[], [1, 2], [2]], pa.list_(pa.int64())),
}


@pytest.fixture(params=[(name, nulls) for name in ORDERED for nulls in (0, 1)], ids=str)
def column(request):
    """Unsorted items, their sorted order, and their type."""
    name, has_nulls = request.param
    (low, middle, high), arrow_type = ORDERED[name]
    nulls = [None] * has_nulls
    return [high, *nulls, low, middle, low], [low, low, middle, high, *nulls], arrow_type


@forms
@kinds
def test_map_and_filter_see_python_values_and_keep_the_kind(form, make, column):
    items, _, arrow_type = column
    xs = make(items, arrow_type)
    assert_holds(form.map(lambda x: x, xs), xs, items)
    assert listed(form.map(lambda x: type(x).__name__, xs)) == [type(x).__name__ for x in items]
    kept = form.filter(lambda x: x != items[0], xs)
    assert_holds(kept, xs, [x for x in items if x != items[0]])
    assert type_of(kept) == type_of(xs)


@forms
@kinds
def test_sorts_keep_the_type_and_put_nulls_last(form, make, column):
    items, ordered, arrow_type = column
    xs = make(items, arrow_type)
    assert_holds(form.sort(xs), xs, ordered)
    assert type_of(form.sort(xs)) == type_of(xs)
    assert_holds(form.sort(xs, reverse=True), xs, ordered[3::-1] + ordered[4:])
    assert_holds(form.sort(xs, key=lambda x: x), xs, ordered)
    present = [row for row, x in enumerate(items) if x is not None]
    assert_holds(
        form.argsort(xs), xs, sorted(present, key=items.__getitem__) + [1] * (None in items)
    )


@forms
@kinds
def test_searches_find_every_value_and_no_null(form, make, column):
    items, ordered, arrow_type = column
    xs, in_order = make(items, arrow_type), make(ordered, arrow_type)
    for value in ordered[:4]:
        assert form.linear_search(xs, value) == (items.index(value), value)
        assert form.linear_search(xs, where=lambda x: x == value) == (items.index(value), value)
        assert form.binary_search(in_order, value) == (ordered.index(value), value)
    assert not form.linear_search(xs, None) and not form.binary_search(in_order, None)
    places = list(map(ordered.index, items))
    assert_holds(form.searchsorted(in_order, xs), xs, places)
    assert form.searchsorted(in_order, items).tolist() == places
    long = make([x for x in ordered for _ in range(100)], arrow_type)
    assert form.searchsorted(long, items).tolist() == [100 * place for place in places]


@forms
@kinds
def test_partitions_keep_the_kind(form, make, column):
    items, ordered, arrow_type = column
    xs = make(items, arrow_type)
    parts = form.partition(xs, 2, by="range")
    assert {type_of(part) for part in parts} == {type_of(xs)}
    assert_holds(parts.sorted(), xs, ordered)
    assert parts.find(items[-1]) == (items.index(items[-1]), items[-1])
    assert parts.find_many(xs).tolist() == [-1 if x is None else items.index(x) for x in items]


@forms
@kinds
@pytest.mark.parametrize("name", ORDERED)
def test_an_empty_column_keeps_its_type(form, make, name):
    xs = make([], ORDERED[name][1])
    for result in (form.map(str, xs), form.filter(None, xs), form.sort(xs), form.sort(xs, key=str)):
        assert_holds(result, xs, [])
        assert type_of(result) == type_of(xs)
    assert_holds(form.argsort(xs), xs, [])
    assert not form.binary_search(xs, ORDERED[name][0][0])


@forms
@kinds
@pytest.mark.parametrize("tolerance", [None, 0.01])
def test_quantiles_leave_out_nulls(form, make, tolerance):
    assert form.quantile(make([4, None, 1, 2]), 0.5, tolerance=tolerance) == 2
    assert math.isnan(form.quantile(make([4.0, None, math.nan]), 0.5, tolerance=tolerance))
    days = make([date(2020, 1, 3), None, date(2020, 1, 1)])
    assert form.quantile(days, 0.5, tolerance=tolerance) == date(2020, 1, 2)


@forms
@kinds
def test_nan_sorts_before_null(form, make):
    xs = make([None, math.nan, 1.0])
    assert repr(listed(form.sort(xs, reverse=True))) == "[1.0, nan, None]"
    assert listed(form.sort(xs[:1])) == [None]
    assert listed(form.argsort(xs)) == listed(form.argsort(xs, reverse=True)) == [2, 1, 0]


@kinds
@pytest.mark.parametrize("engine", ["auto", "native", "threads", "fork"])
def test_every_engine_gives_the_same_column(make, engine):
    items = list(range(3000))
    xs, how = make(items, pa.int16()), {"engine": engine, "workers": 2}
    assert_holds(pymr.map(lambda x: x * 1000, xs, **how), xs, [x * 1000 for x in items])
    assert_holds(pymr.map(lambda x, y: x < y, xs, xs, **how), xs, [False] * 3000)
    assert_holds(pymr.map(lambda x: (x, -x), xs, **how), xs, [[x, -x] for x in items])
    assert_holds(pymr.map(lambda x: x or None, xs, **how), xs, [None, *items[1:]])
    assert_holds(pymr.filter(lambda x: x % 2, xs, **how), xs, items[1::2])


@forms
@kinds
def test_starmap_ufuncs_and_c_functions(form, make):
    rows, xs = make([[2, 3], [3, 2]]), make([4, 9])
    assert_holds(form.starmap(pow, rows), rows, [8, 9])
    assert_holds(form.map(np.sqrt, xs), xs, [2.0, 3.0])
    assert_holds(form.map(pymr.kernels.twice, xs), xs, [8, 18])
    with pytest.raises(TypeError, match="index 1"):
        form.map(np.sqrt, make([4, None]))


def mapped(make, results):
    return pymr.map(results.__getitem__, make(list(range(len(results)))))


@kinds
@pytest.mark.parametrize(
    "results",
    [
        [None],
        [1, 2.5],
        [2**63, 0],
        [[1], [2.5], [], [None]],
        [[], [[]], [[1]]],
        [{"a": 1, "b": None}, {"b": [{"c": "x"}, None], "a": 2.5}],
        [{"a": None}],
        [Decimal("1.5"), Decimal("1e20"), Decimal("1e-9")],
        [[Decimal("1.5")], [Decimal("0.125")]],
        [datetime(2020, 1, 1, tzinfo=UTC)],
        [[datetime(2020, 1, 1, tzinfo=PARIS)], [None]],
        [{"at": datetime(2020, 1, 1, tzinfo=PARIS), "for": timedelta(1)}],
        [[date(2020, 1, 1)], []],
        [[2**63], [1]],
        [np.float32(0.1), np.int8(3), np.array(2)],
        [np.str_("a"), "b"],
        [np.datetime64("2020-01-01")],
    ],
    ids=repr,
)
def test_results_get_a_type_that_holds_them(make, results):
    for each in (results, [None, *results]):
        column = mapped(make, each)
        assert listed(column) == each
        assert not (isinstance(column, pl.Series) and column.dtype == pl.Object)


UNTYPED = [
    [1, "a"],
    [True, 2],
    [b"a", "a"],
    [2**70],
    [-1, 2**63],
    [2**53 + 1, 0.5],
    [1j],
    [(1, "a")],
    [[2**53 + 1], [0.5]],
    [{"a": 1}, {"b": 2}],
    [{1: 2}],
    [{1}],
    [date(2020, 1, 1), datetime(2020, 1, 1, 3)],
    [datetime(2020, 1, 1), datetime(2020, 1, 1, tzinfo=UTC)],
    [datetime(2020, 1, 1, tzinfo=PARIS), datetime(2020, 1, 1, tzinfo=UTC)],
    [time_of_day(1, tzinfo=UTC)],
    [timedelta.max],
    [Decimal("nan")],
    [Decimal("1e99")],
    ["\ud800"],
    [np.longdouble(1) / 3],
    [enum.IntEnum("Level", "low").low],
    [object(), None],
]


@pytest.mark.parametrize("results", UNTYPED, ids=range(len(UNTYPED)))
def test_other_results_are_objects_in_polars_and_an_error_in_arrow(results):
    column = mapped(series, results)
    assert column.dtype == pl.Object
    assert list(map(id, column.to_list())) == list(map(id, results))
    with pytest.raises(TypeError, match="no Arrow type holds.*to_pylist"):
        mapped(sliced, results)


def test_offsets_and_nanoseconds_are_not_lost():
    india = [datetime(2020, 1, 1, tzinfo=timezone(timedelta(hours=5.5)))]
    for results in (india, [pd.Timestamp(1)], [pd.Timedelta(1)]):
        for make in (series, sliced):
            assert list(map(repr, listed(mapped(make, results)))) == list(map(repr, results))


@forms
@kinds
def test_times_sort_and_are_found_to_the_nanosecond(form, make):
    xs = form.sort(make([2, None, 1], pa.timestamp("ns")))
    wanted = np.datetime64(2, "ns")
    assert form.linear_search(xs, wanted).position == form.binary_search(xs, wanted).position == 1


@pytest.mark.parametrize(
    "xs",
    [
        pa.array([[("a", 1)], None], pa.map_(pa.string(), pa.int8())),
        pa.array([uuid.uuid4().bytes, None], pa.uuid()),
        pa.array([{"a": 1}, None]),
        pa.array([None, None]),
        pa.RunEndEncodedArray.from_arrays([1, 2], [7, None]),
        pa.DictionaryArray.from_arrays([0, 1], ["a", None]),
        pl.Series("n", [[1, 2], None], pl.Array(pl.Int8, 2)),
        pl.Series("n", [{"a": [1]}, None]),
        pl.Series("n", [2**100, None], pl.Int128),
        pl.Series("n", [1j, None], pl.Object),
    ],
    ids=lambda xs: str(type_of(xs)),
)
def test_uncommon_types(xs):
    items = listed(xs)
    assert_holds(pymr.map(lambda x: x, xs), xs, items)
    assert_holds(pymr.filter(None, xs), xs, list(filter(None, items)))
    assert_holds(pymr.sort(xs, reverse=True), xs, items)


def test_a_chunked_array_may_have_no_chunks():
    for arrow_type in (pa.int8(), pa.bool_(), pa.string()):
        xs = pa.chunked_array([], arrow_type)
        for result in (pymr.map(str, xs), pymr.sort(xs), pymr.filter(None, xs)):
            assert result == xs


@forms
def test_returned_errors_are_objects_in_polars_and_in_a_list_for_arrow(form):
    def invert(xs):
        return form.map(lambda x: 1 / x, xs, on_error="return")

    assert invert(series([2])).dtype == pl.Float64
    assert invert(sliced([2])) == [0.5]
    for results in (invert(series([2, 0, None])).to_list(), invert(chunked([2, 0, None]))):
        assert list(map(type, results)) == [float, ZeroDivisionError, TypeError]


@pytest.mark.parametrize("wrap", [pl.Series, pa.array, lambda array: pa.chunked_array([array])])
def test_numbers_are_not_copied(wrap):
    array = np.arange(1e6)
    assert np.shares_memory(ready_column(wrap(array)[5:]), array)
    container = container_of(wrap(array[:1]))
    assert np.shares_memory(container.from_results([ArrayPart(array)]).to_numpy(), array)


@kinds
def test_nested_values_move_to_workers(make):
    def worker(row):
        return os.getpid() * (type(row["a"]) is list)

    pids = set(listed(pymr.map(worker, make([{"a": [n]} for n in range(200)]), engine="fork")))
    assert pids.isdisjoint({0, os.getpid()})


@pytest.mark.parametrize("blocked", [True, False])
def test_arrow_needs_no_other_library(blocked):
    run_script(f"""
        import sys, numpy as np, pyarrow as pa, pymr
        xs = pa.Array.from_buffers(pa.int64(), 3, [None, pa.py_buffer(np.array([3, 1, 2]))])
        if {blocked}:
            class Uninstalled:
                def find_spec(name, *_):
                    if name in ("pandas", "polars"):
                        raise ModuleNotFoundError(name)
            sys.meta_path.insert(0, Uninstalled)
            assert pymr.sort(pymr.map(str, xs)).to_pylist() == ["1", "2", "3"]
        assert pymr.sort(pymr.filter(None, pymr.map(lambda x: x - 1, xs))).to_pylist() == [1, 2]
        assert pymr.partition(xs, 2).find(2) == pymr.linear_search(xs, 2) == (2, 2)
        assert pymr.quantile(xs, 0.5) == 2
        assert not sys.modules.get("pandas") and not sys.modules.get("polars")
    """)
