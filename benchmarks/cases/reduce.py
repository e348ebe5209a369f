"""reduce: named reducers on arrays, fused functions, and folds."""

import functools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

import pymr
from benchmarks import peers
from benchmarks.registry import Call, Case, Contender, Prepared

ITEMS = 30_000_000
SQL = {"sum": "sum", "std": "stddev_pop", "max": "max"}


def floats() -> tuple[Any]:
    return (np.random.default_rng(0).normal(10, 3, ITEMS),)


def close(result: Any, baseline: Any) -> bool:
    return math.isclose(result, baseline, rel_tol=1e-9)


def polars(name: str, engine: Any) -> Prepared:
    @contextmanager
    def start(xs: Any) -> Iterator[Call]:
        import polars as pl

        expression = pl.col("x").std(ddof=0) if name == "std" else getattr(pl.col("x"), name)()
        query = pl.LazyFrame({"x": xs}).select(expression)
        yield lambda: query.collect(engine=engine).item()

    return Prepared(start)


def duckdb(name: str) -> Prepared:
    @contextmanager
    def start(xs: Any) -> Iterator[Call]:
        import duckdb

        with duckdb.connect(config={"threads": peers.CORES}) as database:
            database.register("numbers", {"x": xs})
            database.execute("create table t as select * from numbers")
            yield lambda: database.execute(f"select {SQL[name]}(x) from t").fetchall()[0][0]

    return Prepared(start)


def arrow(name: str) -> Prepared:
    @contextmanager
    def start(xs: Any) -> Iterator[Call]:
        import pyarrow as pa
        import pyarrow.compute as pc

        array, function = pa.array(xs), getattr(pc, "stddev" if name == "std" else name)
        yield lambda: function(array).as_py()

    return Prepared(start)


@contextmanager
def memory_limit(xs: Any) -> Iterator[Call]:
    """Every core reads its share once, with NumPy's fastest loop: as quick as memory allows."""
    from concurrent.futures import ThreadPoolExecutor

    shares, total = np.array_split(xs.view(np.int64), peers.CORES), xs.sum()
    with ThreadPoolExecutor(peers.CORES) as threads:
        yield lambda: list(threads.map(np.max, shares)) and total


def named_case(name: str) -> Case:
    contenders: dict[str, Contender] = {
        "NumPy": getattr(np, name),
        "pymr": partial(pymr.reduce, name),
        "Polars": polars(name, "in-memory"),
        "Polars, streaming": polars(name, "streaming"),
        "DuckDB": duckdb(name),
        "Arrow": arrow(name),
    }
    if name == "sum":
        contenders["reading it"] = Prepared(memory_limit)
    return Case("reduce", f"{name} of {ITEMS:,} floats", floats, contenders, close)


def cubed_digit(n: int) -> int:
    return (n % 10) ** 3


def is_unround(n: int) -> bool:
    return n % 3 != 0 and n % 5 != 0


def rolling_hash(total: int, n: int) -> int:
    return (total * 31 + n) % 1_000_003


def fused_case(name: str, loop: Callable[[Any], Any], fused: Callable[[Any], Any]) -> Case:
    return Case("fused", name, lambda: (range(10_000_000),), {"loop": loop, "pymr": fused})


CASES = [
    *map(named_case, SQL),
    fused_case(
        "sum with map",
        lambda xs: sum(cubed_digit(x) for x in xs),
        partial(pymr.reduce, "sum", map=cubed_digit),
    ),
    fused_case(
        "sum with map and where",
        lambda xs: sum(cubed_digit(x) for x in xs if is_unround(x)),
        partial(pymr.reduce, "sum", map=cubed_digit, where=is_unround),
    ),
    fused_case(
        "a function as op, in order",
        partial(functools.reduce, rolling_hash),
        partial(pymr.reduce, rolling_hash),
    ),
]
