"""table: a group-by over a 300 MB CSV file, which is in the page cache."""

import math
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import pymr
from benchmarks.peers import CORES
from benchmarks.registry import Case, Contender

ROWS = 6_000_000


def sales() -> tuple[Path, object]:
    """The file, and the folder that keeps it alive."""
    import polars as pl

    rng = np.random.default_rng(0)
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "sales.csv")
    pl.DataFrame(
        {
            "order": np.arange(ROWS),
            "day": pl.Series(rng.integers(18_000, 20_000, ROWS)).cast(pl.Date),
            "shop": "shop-" + pl.Series(rng.integers(0, 1000, ROWS)).cast(pl.String),
            "item": "item-" + pl.Series(rng.integers(0, 10**7, ROWS)).cast(pl.String),
            "units": rng.integers(1, 100, ROWS),
            "price": rng.integers(1, 10**5, ROWS) / 100,
        }
    ).write_csv(path)
    return path, folder


def with_polars(op: str, path: Path, folder: object) -> Any:
    import polars as pl

    result = pl.std("price", ddof=0) if op == "std" else getattr(pl, op)("price")
    query = pl.scan_csv(path).group_by("shop").agg(result)
    return dict(query.collect(engine="streaming").iter_rows())


def with_duckdb(op: str, path: Path, folder: object) -> Any:
    import duckdb

    with duckdb.connect(config={"threads": CORES}) as database:
        function = "stddev_pop" if op == "std" else op
        query = f"select shop, {function}(price) from read_csv(?) group by shop"
        return dict(database.execute(query, [str(path)]).fetchall())


def with_pymr(op: str, path: Path, folder: object) -> Any:
    table = pymr.table(path)
    return pymr.reduce_by_key(op, table["shop"], table["price"])


def are_close(result: Any, baseline: Any) -> bool:
    is_close = (math.isclose(result[key], total) for key, total in baseline.items())
    return len(result) == len(baseline) and all(is_close)


def contenders(op: str) -> dict[str, Contender]:
    each = {"Polars": with_polars, "DuckDB": with_duckdb, "pymr": with_pymr}
    return {name: partial(contender, op) for name, contender in each.items()}


CASES = [
    Case("tables", f"{op} by 1,000 keys, 300 MB of CSV", sales, contenders(op), are_close)
    for op in ("sum", "std", "median")
]
