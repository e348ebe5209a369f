"""reduce_by_key: sums over integer keys of several spreads, and counting strings."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pymr
from benchmarks.peers import CORES
from benchmarks.registry import Call, Case, Contender, Prepared

ROWS = 20_000_000
WORDS = 5_000_000
VOCABULARY = 50_000

Array = NDArray[Any]


def rows(distinct: int | None) -> tuple[Array, Array]:
    """Keys from the whole int64 range: evenly from `distinct` of them, or else by Zipf's law."""
    rng = np.random.default_rng(0)
    ranks = rng.integers(0, distinct, ROWS) if distinct else rng.zipf(1.3, ROWS) % ROWS
    pool = rng.integers(-(2**63), 2**63, distinct or ROWS)
    return pool[ranks], rng.random(ROWS)


def words(*, shared: bool) -> tuple[list[str]]:
    rng = np.random.default_rng(0)
    letters = rng.integers(ord("a"), ord("z") + 1, (VOCABULARY, 12), np.uint8)
    vocabulary = [row[: rng.integers(2, 13)].tobytes().decode() for row in letters]
    text = [vocabulary[rank] for rank in (rng.zipf(1.1, WORDS) % VOCABULARY).tolist()]
    return (text if shared else " ".join(text).split(),)


def with_numpy(keys: Array, values: Array) -> tuple[Array, Array]:
    order = np.argsort(keys)
    keys = keys[order]
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    return keys[starts], np.add.reduceat(values[order], starts)


@contextmanager
def with_polars(engine: Any, keys: Array, values: Array) -> Iterator[Call]:
    import polars as pl

    query = pl.LazyFrame({"key": keys, "value": values}).group_by("key").agg(pl.sum("value"))
    yield lambda: query.collect(engine=engine).get_columns()


@contextmanager
def with_duckdb(keys: Array, values: Array) -> Iterator[Call]:
    import duckdb

    with duckdb.connect(config={"threads": CORES}) as database:
        database.register("arrays", {"key": keys, "value": values})
        database.execute("create table rows as from arrays")
        query = "select key, sum(value) from rows group by key"
        yield lambda: list(database.execute(query).fetchnumpy().values())


@contextmanager
def with_arrow(keys: Array, values: Array) -> Iterator[Call]:
    import pyarrow as pa

    table = pa.table({"key": keys, "value": values})
    yield lambda: table.group_by("key").aggregate([("value", "sum")]).columns


def same_sums(result: Any, baseline: tuple[Array, Array]) -> bool:
    keys, sums = map(np.asarray, result)
    order = np.argsort(keys)
    return np.array_equal(keys[order], baseline[0]) and np.allclose(sums[order], baseline[1], 1e-9)


SUMS: dict[str, Contender] = {
    "NumPy": with_numpy,
    "Polars": Prepared(partial(with_polars, "in-memory")),
    "Polars, streaming": Prepared(partial(with_polars, "streaming")),
    "DuckDB": Prepared(with_duckdb),
    "Arrow": Prepared(with_arrow),
    "pymr": lambda keys, values: pymr.reduce_by_key("sum", keys, values).to_numpy(),
}
COUNTS: dict[str, Contender] = {
    "Counter": Counter,
    "pymr": lambda keys: pymr.reduce_by_key("count", keys),
}
SPREADS = {"100": 100, "100k": 100_000, "5M": 5_000_000, "Zipf": None}

CASES = [
    *(
        Case("group", f"sum of 20M rows, {name} keys", partial(rows, distinct), SUMS, same_sums)
        for name, distinct in SPREADS.items()
    ),
    *(
        Case(
            "group",
            f"count of 5M strings, {name}",
            partial(words, shared=shared),
            COUNTS,
            lambda result, baseline: list(result.items()) == list(baseline.items()),
        )
        for name, shared in {"shared objects": True, "from str.split": False}.items()
    ),
]
