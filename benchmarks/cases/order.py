"""Sorting and quantiles."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

import pymr
from benchmarks.peers import CORES
from benchmarks.registry import Call, Case, Prepared

SECTION = "order"


def floats(n: int) -> tuple[Any]:
    return (np.random.default_rng(0).normal(size=n),)


def polars(run: Callable[[Any], Any], engine: Any = "in-memory") -> Prepared:
    @contextmanager
    def start(xs: Any) -> Iterator[Call]:
        import polars as pl

        query = pl.LazyFrame({"x": xs}).select(run(pl))
        yield lambda: query.collect(engine=engine).to_series()

    return Prepared(start)


def duckdb(query: str) -> Prepared:
    @contextmanager
    def start(xs: Any) -> Iterator[Call]:
        import duckdb

        with duckdb.connect(config={"threads": CORES}) as database:
            database.register("source", {"x": xs})
            database.execute("create table t as select x from source")
            yield lambda: database.execute(query).fetchnumpy()["answer"]

    return Prepared(start)


def arrow(run: Callable[[Any, Any], Any]) -> Prepared:
    @contextmanager
    def start(xs: Any) -> Iterator[Call]:
        import pyarrow as pa
        import pyarrow.compute as pc

        yield partial(run, pc, pa.array(xs))

    return Prepared(start)


def same_values(result: Any, baseline: Any) -> bool:
    return np.array_equal(np.asarray(result), baseline)


def same_number(result: Any, baseline: Any) -> bool:
    return bool(np.isclose(np.asarray(result).item(), baseline, rtol=1e-12, atol=0))


CASES = [
    Case(
        SECTION,
        "median, 30,000,000 floats",
        partial(floats, 30_000_000),
        {
            "NumPy": np.median,
            "pymr": lambda xs: pymr.quantile(xs, 0.5),
            "Polars": polars(lambda pl: pl.col("x").median()),
            "Polars, streaming": polars(lambda pl: pl.col("x").median(), "streaming"),
            "DuckDB": duckdb("select median(x) as answer from t"),
            "Arrow": arrow(lambda pc, xs: pc.quantile(xs, 0.5)),
        },
        agrees=same_number,
    ),
    Case(
        SECTION,
        "sort, 30,000,000 floats",
        partial(floats, 30_000_000),
        {
            "NumPy": np.sort,
            "pymr": pymr.sort,
            "Polars": polars(lambda pl: pl.col("x").sort()),
            "Polars, streaming": polars(lambda pl: pl.col("x").sort(), "streaming"),
            "DuckDB": duckdb("select x as answer from t order by x"),
            "Arrow": arrow(lambda pc, xs: xs.sort()),
        },
        agrees=same_values,
    ),
    Case(
        SECTION,
        "stable argsort, 5,000,000 floats",
        partial(floats, 5_000_000),
        {
            "NumPy": partial(np.argsort, kind="stable"),
            "pymr": pymr.argsort,
            "Polars": polars(lambda pl: pl.col("x").arg_sort()),
            "Polars, streaming": polars(lambda pl: pl.col("x").arg_sort(), "streaming"),
            "DuckDB": duckdb("select rowid as answer from t order by x, rowid"),
            "Arrow": arrow(lambda pc, xs: pc.sort_indices(xs)),
        },
        agrees=same_values,
    ),
]
