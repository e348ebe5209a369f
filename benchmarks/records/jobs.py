"""The cases: mappers over files, functions of a row, a column of dates, and the regex picks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pymr
from benchmarks import peers
from benchmarks.breadth import rewrite
from benchmarks.records import functions, inputs, queries
from benchmarks.registry import SUBJECT, Case, Contender
from benchmarks.report import table
from benchmarks.strings import files, section
from benchmarks.strings.jobs import BASELINE, Picks, Suite, mapper_case, same_results

RECORDS = "records"
REGEX = "regex"
COUNT = 1_000_000


def same_series(result: Any, baseline: Any) -> bool:
    """`equals` compares the dtype and the index too."""
    return bool(result.equals(baseline)) and result.name == baseline.name


def row_case(title: str, f: Callable[[Any], Any]) -> Case:
    contenders: dict[str, Contender] = {
        BASELINE: lambda frame: frame.apply(f, axis=1),
        SUBJECT: lambda frame: frame.apply(f, axis=1, engine=pymr),
    }
    return Case(RECORDS, title, lambda: (inputs.flights(),), contenders, same_series)


CASES = {
    "hits": mapper_case(
        "hits: a regex, 1,000,000 log lines",
        partial(files.access_log, COUNT),
        functions.hits,
        "sum",
        functions.hits_loop,
        Polars=queries.hits_by_polars,
        DuckDB=queries.hits_by_duckdb,
    ),
    "json": mapper_case(
        "json: a sum by key, 1,000,000 JSON Lines",
        partial(inputs.json_lines, COUNT),
        functions.bytes_by_country,
        "sum",
        functions.bytes_by_country_loop,
        Polars=queries.bytes_by_polars,
        DuckDB=queries.bytes_by_duckdb,
    ),
    "p99": mapper_case(
        "p99: of each endpoint, 1,000,000 JSON Lines",
        partial(inputs.json_lines, COUNT),
        functions.latencies,
        "p99",
        functions.p99_loop,
        Polars=queries.p99_by_polars,
        DuckDB=queries.p99_by_duckdb,
    ),
    "strptime": Case(
        RECORDS,
        "strptime: 1,000,000 strings",
        lambda: (inputs.timestamps(COUNT),),
        {
            BASELINE: peers.loop(functions.parse_time),
            SUBJECT: partial(pymr.map, functions.parse_time),
        },
        same_results,
    ),
    "speed": row_case("speed: numbers, 336,776 rows", functions.speed),
    "label": row_case("label: text, 336,776 rows", functions.label),
    "flight_id": row_case("flight_id: does not compile, 336,776 rows", functions.flight_id),
}


def _regex_picks() -> Picks:
    from benchmarks.strings import picks

    return picks.REGEX


SUITE = Suite(__name__, CASES, _regex_picks, {})


def publish_records(page: Path) -> str:
    """Update the page, and return the table."""
    block = table(section.measure(SUITE, CASES))
    rewrite(page, RECORDS, block)
    return block


def publish_regex(page: Path) -> str:
    """Update the page, and return the table."""
    block = section.functions_table(section.measure(SUITE, SUITE.picks()))
    rewrite(page, REGEX, block)
    return block
