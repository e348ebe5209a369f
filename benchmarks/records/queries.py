"""The mappers' jobs in Polars and in DuckDB, each in the fastest form found."""

import re
from typing import Any

from benchmarks.records.functions import REQUEST
from benchmarks.strings.queries import by_duckdb

# Anchored, and with only the group that is wanted.
PAGE = "^" + re.sub(r"\(\?P<(?!path>)\w+>", "(?:", REQUEST.pattern)


def _streamed(query: Any) -> dict[str, Any]:
    return dict(query.collect(engine="streaming").iter_rows())


def _events(path: str, fields: dict[str, Any]) -> Any:
    import polars as pl

    decoded = pl.col("line").str.json_decode(pl.Struct(fields))
    return pl.scan_lines(path).select(decoded).unnest("line")


def hits_by_polars(path: str) -> dict[str, Any]:
    import polars as pl

    page = pl.col("line").str.extract(PAGE)
    return _streamed(pl.scan_lines(path).select(page).drop_nulls().group_by("line").len())


def hits_by_duckdb(path: str) -> dict[str, Any]:
    query = f"""
        select regexp_extract(line, '{PAGE}', 1) as page, count(*)
        from read_csv(
            ?, columns = {{'line': 'varchar'}},
            delim = '\t', quote = '', header = false, auto_detect = false
        ) group by 1 having page != ''"""
    return by_duckdb(query, path)


def bytes_by_polars(path: str) -> dict[str, Any]:
    import polars as pl

    events = _events(path, {"user": pl.Struct({"country": pl.String}), "bytes": pl.Int64})
    return _streamed(events.group_by(pl.col("user").struct["country"]).agg(pl.sum("bytes")))


def bytes_by_duckdb(path: str) -> dict[str, Any]:
    query = """
        select "user".country, sum(bytes)
        from read_ndjson(?, columns = {'user': 'struct(country varchar)', 'bytes': 'bigint'})
        group by 1"""
    return by_duckdb(query, path)


def p99_by_polars(path: str) -> dict[str, Any]:
    import polars as pl

    events = _events(path, {"endpoint": pl.String, "latency_ms": pl.Float64})
    return _streamed(events.group_by("endpoint").agg(pl.col("latency_ms").quantile(0.99, "linear")))


def p99_by_duckdb(path: str) -> dict[str, Any]:
    query = """
        select endpoint, quantile_cont(latency_ms, 0.99)
        from read_ndjson(?, columns = {'endpoint': 'varchar', 'latency_ms': 'double'})
        group by 1"""
    return by_duckdb(query, path)
