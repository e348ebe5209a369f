"""reduce_by_key: numbers by integer keys of several spreads, and counting strings."""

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
FEWER_ROWS = 10_000_000
LABELS = 1000
WORDS = 5_000_000
VOCABULARY = 50_000

SQL = {
    "sum": "sum(value)",
    "std": "stddev_pop(value)",
    "median": "median(value)",
    "nunique": "count(distinct value)",
}

Array = NDArray[Any]


def rows(distinct: int | None, n: int = ROWS) -> tuple[Array, Array]:
    """Keys from the whole int64 range: evenly from `distinct` of them, or else by Zipf's law."""
    rng = np.random.default_rng(0)
    ranks = rng.integers(0, distinct, n) if distinct else rng.zipf(1.3, n) % n
    pool = rng.integers(-(2**63), 2**63, distinct or n)
    return pool[ranks], rng.random(n)


def fewer_rows(op: str, distinct: int) -> tuple[Array, Array]:
    """Values to be told apart are integers that repeat."""
    keys, values = rows(distinct, FEWER_ROWS)
    return keys, (values * LABELS).astype(np.int64) if op == "nunique" else values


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
def with_polars(op: str, engine: Any, keys: Array, values: Array) -> Iterator[Call]:
    import polars as pl

    value = pl.col("value")
    answers = {
        "sum": value.sum(),
        "std": value.std(0),
        "median": value.median(),
        "nunique": value.n_unique(),
    }
    query = pl.LazyFrame({"key": keys, "value": values}).group_by("key").agg(answers[op])
    yield lambda: query.collect(engine=engine).get_columns()


@contextmanager
def with_duckdb(op: str, keys: Array, values: Array) -> Iterator[Call]:
    import duckdb

    with duckdb.connect(config={"threads": CORES}) as database:
        database.register("arrays", {"key": keys, "value": values})
        database.execute("create table rows as from arrays")
        query = f"select key, {SQL[op]} from rows group by key"
        yield lambda: list(database.execute(query).fetchnumpy().values())


@contextmanager
def with_arrow(keys: Array, values: Array) -> Iterator[Call]:
    import pyarrow as pa

    table = pa.table({"key": keys, "value": values})
    yield lambda: table.group_by("key").aggregate([("value", "sum")]).columns


def same_groups(result: Any, baseline: Any) -> bool:
    def by_key(keys: Array, answers: Array) -> tuple[Array, Array]:
        order = np.argsort(keys)
        return keys[order], answers[order]

    (keys, answers), wanted = by_key(*map(np.asarray, result)), by_key(*map(np.asarray, baseline))
    return np.array_equal(keys, wanted[0]) and np.allclose(answers, wanted[1], 1e-9)


def engines(op: str) -> dict[str, Contender]:
    return {
        "Polars": Prepared(partial(with_polars, op, "in-memory")),
        "Polars, streaming": Prepared(partial(with_polars, op, "streaming")),
        "DuckDB": Prepared(partial(with_duckdb, op)),
        "pymr": lambda keys, values: pymr.reduce_by_key(op, keys, values).to_numpy(),
    }


SUMS: dict[str, Contender] = {"NumPy": with_numpy, "Arrow": Prepared(with_arrow), **engines("sum")}
COUNTS: dict[str, Contender] = {
    "Counter": Counter,
    "pymr": lambda keys: pymr.reduce_by_key("count", keys),
}
SPREADS = {"100": 100, "100k": 100_000, "5M": 5_000_000, "Zipf": None}

CASES = [
    *(
        Case("group", f"sum of 20M rows, {name} keys", partial(rows, distinct), SUMS, same_groups)
        for name, distinct in SPREADS.items()
    ),
    *(
        Case(
            "group",
            f"{op} of 10M rows, {name} keys",
            partial(fewer_rows, op, distinct),
            engines(op),
            same_groups,
        )
        for op in ("std", "median", "nunique")
        for name, distinct in {"100": 100, "100k": 100_000, "2M": 2_000_000}.items()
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
