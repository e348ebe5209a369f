"""Text files: counting words, and a Python mapper over lines."""

import gzip
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pymr
from benchmarks.peers import CORES
from benchmarks.registry import RESULTS, Case
from benchmarks.strings.files import bible_copies

SECTION = "text"


def bibles(copies: int) -> tuple[str]:
    return (bible_copies(copies),)


def zipped_bibles(files: int, copies: int) -> tuple[list[str]]:
    paths = [RESULTS / f"bible-{copies}-{number}.txt.gz" for number in range(files)]
    if not all(path.exists() for path in paths):
        data = gzip.compress(Path(*bibles(copies)).read_bytes(), compresslevel=6)
        for path in paths:
            path.write_bytes(data)
    return (list(map(str, paths)),)


def by_gzip_loop(paths: list[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            for line in file:
                counts.update(line.split())
    return counts


def by_counter(path: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    with open(path, encoding="utf-8") as file:
        while lines := file.readlines(1 << 16):
            counts.update("".join(lines).split())
    return counts


def by_polars(path: str) -> dict[str, int]:
    import polars as pl

    lines = pl.scan_csv(path, has_header=False, separator="\x1f", quote_char=None)
    words = lines.select(word=pl.first().str.split(" ")).explode("word")
    counts = words.group_by("word").len().filter(pl.col("word") != "")
    return dict(counts.collect(engine="streaming").iter_rows())


def by_duckdb(path: str) -> dict[str, int]:
    import duckdb

    query = """
        select word, count(*) from (
            select unnest(string_split(line, ' ')) as word from read_csv(
                ?, columns = {'line': 'varchar'}, delim = chr(31), quote = '', auto_detect = false
            )
        ) group by word having word <> ''"""
    with duckdb.connect(config={"threads": CORES}) as connection:
        return dict(connection.execute(query, [path]).fetchall())


def word_lengths(line: str) -> Iterator[tuple[str, int]]:
    for word in line.split():
        yield word.strip(".,;:?!").lower(), len(word)


def by_loop(path: str) -> dict[str, int]:
    totals: dict[str, int] = {}
    with open(path, encoding="utf-8") as file:
        for line in file:
            for key, value in word_lengths(line):
                totals[key] = totals.get(key, 0) + value
    return totals


def same_groups(result: Any, baseline: Any) -> bool:
    return dict(result.items()) == dict(baseline)


CASES = [
    Case(
        SECTION,
        "word count, 153 MB",
        partial(bibles, 37),
        {
            "Python": by_counter,
            "Polars": by_polars,
            "DuckDB": by_duckdb,
            "pymr": lambda path: pymr.reduce_by_key("count", pymr.words(path)),
        },
        agrees=same_groups,
    ),
    Case(
        SECTION,
        "word count, 8 gzip files of 17 MB",
        partial(zipped_bibles, 8, 4),
        {
            "Python": by_gzip_loop,
            "pymr": lambda paths: pymr.reduce_by_key("count", pymr.words(paths)),
        },
        agrees=same_groups,
    ),
    Case(
        SECTION,
        "map_reduce over lines, 33 MB",
        partial(bibles, 8),
        {
            "Python": by_loop,
            "pymr": lambda path: pymr.map_reduce(word_lengths, "sum", pymr.lines(path)),
        },
        agrees=same_groups,
    ),
]
