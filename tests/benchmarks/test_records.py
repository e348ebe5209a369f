"""The benchmarks of records compare like with like, and what is called uncompiled is so."""

from contextlib import suppress

import pandas as pd
import pytest

import pymr
from benchmarks import uncompiled
from benchmarks.records import functions, inputs, jobs
from benchmarks.strings import files

SMALL_FILES = {"hits": files.access_log, "json": inputs.json_lines, "p99": inputs.json_lines}


@pytest.mark.parametrize("name", SMALL_FILES)
def test_each_mapper_and_its_polars_query_do_the_job_of_the_loop(name, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "RESULTS", tmp_path)
    case, path = jobs.CASES[name], SMALL_FILES[name](300)
    expected = case.contenders["loop"](path)
    assert len(expected) > 3
    assert case.agrees(case.contenders["pymr"](path), expected)
    pytest.importorskip("polars", minversion="1.38")
    assert case.agrees(case.contenders["Polars"](path), expected)


def test_a_series_of_another_dtype_or_index_disagrees():
    series = pd.Series([1, 2])
    assert jobs.same_series(series.copy(), series)
    assert not jobs.same_series(series.astype(float), series)
    assert not jobs.same_series(series.set_axis([1, 0]), series)


@pytest.mark.parametrize(
    ("f", "item"),
    [
        (uncompiled.min_hash, "in the beginning"),
        (functions.flight_id, {"carrier": "UA", "flight": "1545", "time_hour": "2013-01-01"}),
    ],
)
def test_what_is_published_as_uncompiled_does_not_compile(f, item):
    with suppress(TypeError):
        pymr.map(f, [item], engine="native")
    assert not pymr.last_run().native
    assert pymr.map(f, [item]) == [f(item)]
