import datetime
import random

import numpy as np
import pytest

import pymr

pd = pytest.importorskip("pandas")

_rng = random.Random(3)
MOMENTS = [
    datetime.datetime(1900, 1, 1) + datetime.timedelta(microseconds=_rng.randrange(6 * 10**15))
    for _ in range(299)
] + [None]
CUTOFF, PLAIN_CUTOFF = pd.Timestamp("1995-05-05 01:02:03.5"), datetime.datetime(1950, 1, 1)


def fields(t):
    if pd.isna(t):
        return t
    return (
        (t.year, t.month, t.day, t.hour, t.minute, t.second, t.microsecond, t.nanosecond),
        (t.day_of_week, t.day_of_year, t.quarter, t.weekday(), t.day_name(), t.month_name()),
        (t.date(), t.to_pydatetime(), t.isoformat(), t.strftime("%Y/%m/%d %H")),
    )


@pytest.mark.parametrize(("unit", "zone"), [("ns", None), ("s", "UTC")])
def test_a_timestamps_fields_are_read_natively(unit, zone):
    series = pd.Series(MOMENTS).dt.as_unit(unit).dt.tz_localize(zone)
    assert repr(pymr.map(fields, series, engine="native").tolist()) == repr([*map(fields, series)])
    assert pymr.last_run().native == len(series)


def test_timestamps_are_compared_and_subtracted_natively():
    def f(t):
        elapsed = t - CUTOFF
        return t > CUTOFF, PLAIN_CUTOFF <= t, t != t, elapsed.days, elapsed.total_seconds()  # noqa: SIM300

    series = pd.Series(MOMENTS)
    assert repr(pymr.map(f, series, engine="native").tolist()) == repr([*map(f, series)])
    assert pymr.last_run().native == len(series) - 1


@pytest.mark.parametrize(
    "series",
    [
        pd.Series(np.arange(300).astype("M8[ns]")),
        pd.Series((np.arange(300) * 10**10).astype("M8[s]")),
        pd.Series(MOMENTS).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        pd.Series(MOMENTS).dt.as_unit("ms"),
    ],
)
def test_the_interpreter_gets_the_timestamps_of_pandas(series):
    def f(t):
        return repr(t), getattr(t, "unit", None)

    assert pymr.map(f, series).tolist() == [*map(f, series)]


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
@pytest.mark.parametrize("items", [MOMENTS, [t and t.date() for t in MOMENTS]])
def test_dates_and_datetimes_go_in_and_out_of_columns(library, items):
    module = pytest.importorskip(library)
    column = module.Series(items) if library == "polars" else module.array(items)
    found = pymr.map(lambda t: t if t and t.day > 9 else None, column, engine="native")
    assert pymr.last_run().native == len(items)
    as_list = found.to_list() if library == "polars" else found.to_pylist()
    assert as_list == [t if t and t.day > 9 else None for t in items]
    assert found.dtype == column.dtype if library == "polars" else found.type == column.type


@pytest.mark.parametrize("na_action", [None, "ignore"])
@pytest.mark.parametrize(
    ("series", "f"),
    [
        (pd.Series(MOMENTS * 10), lambda t: t.hour),
        (pd.Series(MOMENTS[:-1] * 10), lambda t: t.day_name()),
        (pd.Series(MOMENTS * 10), lambda t: None if pd.isna(t) else t.to_pydatetime()),
        (pd.Series(["ab", "é", None] * 1000), lambda s: pd.notna(s) and s < "b"),
        (pd.Series(["ab", "é"] * 1500), lambda s: s.upper() if s < "b" else None),
    ],
)
def test_the_pandas_engine_packs_native_results_as_pandas_does(series, f, na_action):
    pymr.map(f, series.dropna() if na_action else series, engine="native")
    found = series.map(f, na_action=na_action, engine=pymr)
    pd.testing.assert_series_equal(found, series.map(f, na_action=na_action))
