"""The traffic job in Polars and in DuckDB, each in the fastest form found.

Both read the log as a table with a space between columns, which beats splitting whole lines.
"""

from typing import Any

from benchmarks.peers import CORES


def traffic_by_polars(path: str) -> dict[str, int]:
    import polars as pl

    names = ["host", "ident", "user", "time", "zone", "method", "page", "protocol"]
    log = pl.scan_csv(
        path,
        has_header=False,
        separator=" ",
        quote_char=None,
        schema=dict.fromkeys([*names, "status", "size"], pl.String),
        extra_columns="ignore",
        truncate_ragged_lines=True,
    )
    served = log.filter(pl.col("status") == "200")
    totals = served.group_by("page").agg(pl.col("size").cast(pl.Int64).sum())
    return dict(totals.collect(engine="streaming").iter_rows())


def traffic_by_duckdb(path: str) -> dict[str, Any]:
    names = ["host", "ident", "user", "time", "zone", "request", "status", "size", "from", "agent"]
    query = f"""
        select split_part(request, ' ', 2), sum(total) from (
            select request, sum(size::bigint) as total from read_csv(
                ?, columns = {dict.fromkeys(names, "varchar")},
                delim = ' ', quote = '"', header = false, auto_detect = false
            ) where status = '200' group by 1
        ) group by 1"""
    return by_duckdb(query, path)


def by_duckdb(query: str, path: str) -> dict[str, Any]:
    import duckdb

    with duckdb.connect(config={"threads": CORES}) as connection:
        return dict(connection.execute(query, [path]).fetchall())
