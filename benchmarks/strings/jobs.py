"""The cases: a mapper over a file, or a function over a list."""

import marshal
import math
from collections.abc import Callable, Mapping
from functools import partial
from random import Random
from typing import Any, NamedTuple

import pymr
from benchmarks import peers
from benchmarks.breadth import best_time
from benchmarks.exactness import fingerprint
from benchmarks.registry import SUBJECT, Case, Contender
from benchmarks.strings import files, mappers, queries, samples

MAPPERS = "mappers"
FUNCTIONS = "strings"
BASELINE = "loop"
STRIP_LOWER = "strip_lower"
SAMPLE = 500
# A list is as long as the loop would finish in this time.
JOB_SECONDS = 0.5
MOST_ITEMS = 1_000_000
MOST_DRAWS = 20_000

# Each function, with a maker of its items.
Picks = Mapping[str, tuple[Callable[[Any], Any], Callable[[Random], Any]]]


class Suite(NamedTuple):
    # The module that has it as `SUITE`.
    module: str
    cases: Mapping[str, Case]
    # Imported late: the packages take seconds to load, and would slow the other cases' forks.
    picks: Callable[[], Picks]
    functions: Picks

    def find(self, name: str) -> Case:
        """Raises KeyError for an unknown name."""
        if name in self.cases:
            return self.cases[name]
        return function_case(name, *(self.functions.get(name) or self.picks()[name]))


def same_groups(result: Mapping[Any, Any], baseline: Mapping[Any, Any]) -> bool:
    """The peers promise no order and no last bit, but pymr promises the loop's."""
    if isinstance(result, pymr.Groups):
        return repr(list(result.items())) == repr(list(baseline.items()))
    return result.keys() == baseline.keys() and all(
        math.isclose(result[key], value) if type(value) is float else result[key] == value
        for key, value in baseline.items()
    )


def same_results(result: object, baseline: object) -> bool:
    return fingerprint(result) == fingerprint(baseline)


def mapper_case(
    title: str,
    make_file: Callable[[], str],
    mapper: Callable[[str], Any],
    op: str,
    loop: Callable[[str], Any],
    **others: Callable[[str], Any],
) -> Case:
    def with_pymr(path: str) -> Any:
        return pymr.map_reduce(mapper, op, pymr.lines(path))

    contenders = {BASELINE: loop, **others, SUBJECT: with_pymr}
    return Case(MAPPERS, title, lambda: (make_file(),), contenders, same_groups)


MAPPER_CASES = {
    "traffic": mapper_case(
        "traffic, 1,000,000 log lines",
        partial(files.access_log, 1_000_000),
        mappers.traffic,
        "sum",
        mappers.traffic_loop,
        Polars=queries.traffic_by_polars,
        DuckDB=queries.traffic_by_duckdb,
    ),
    "purchases": mapper_case(
        "purchases, 3,000,000 lines",
        partial(files.purchases, 3_000_000),
        mappers.purchases,
        "sum",
        mappers.purchases_loop,
    ),
    "bigrams": mapper_case(
        "bigrams, 4 Bibles",
        partial(files.bible_copies, 4),
        mappers.bigrams,
        "sum",
        mappers.bigrams_loop,
    ),
    "postings": mapper_case(
        "postings, 4 Bibles",
        partial(files.cited_bible_copies, 4),
        mappers.postings,
        "list",
        mappers.postings_loop,
    ),
    "distinct_postings": mapper_case(
        "distinct_postings, 4 Bibles",
        partial(files.cited_bible_copies, 4),
        mappers.distinct_postings,
        "list",
        mappers.distinct_postings_loop,
    ),
    "kmers": mapper_case(
        "kmers, 40,000 reads",
        partial(files.reads, 40_000),
        mappers.kmers,
        "sum",
        mappers.kmers_loop,
    ),
}


def draws(sample: Callable[[Random], Any], count: int) -> list[Any]:
    """Drawing is slow, so a long list repeats its values, as separate objects."""
    rng = Random(0)
    drawn = marshal.dumps([sample(rng) for _ in range(min(count, MOST_DRAWS))])
    return [item for _ in range(0, count, MOST_DRAWS) for item in marshal.loads(drawn)][:count]


def function_case(name: str, f: Callable[[Any], Any], sample: Callable[[Random], Any]) -> Case:
    loop = peers.loop(f)

    def inputs() -> tuple[list[Any]]:
        few = draws(sample, SAMPLE)
        item_seconds = best_time(lambda: loop(few), 3) / SAMPLE
        return (draws(sample, min(round(JOB_SECONDS / item_seconds), MOST_ITEMS)),)

    contenders: dict[str, Contender] = {BASELINE: loop, SUBJECT: partial(pymr.map, f)}
    return Case(FUNCTIONS, name, inputs, contenders, same_results)


def strip_lower(s: str) -> str:
    return s.strip().lower()


def _plain_picks() -> Picks:
    from benchmarks.strings.picks import PLAIN

    return PLAIN


SUITE = Suite(
    __name__, MAPPER_CASES, _plain_picks, {STRIP_LOWER: (strip_lower, samples.padded_title)}
)
