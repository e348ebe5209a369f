"""Built-ins, and functions that do not compile: text, hashing, rows of a matrix and ufuncs."""

import itertools
import operator
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import Pool
from typing import Any

import numpy as np

import pymr
from benchmarks import peers, uncompiled, workloads
from benchmarks.peers import CORES, Function
from benchmarks.registry import Call, Case, Contender, Prepared
from benchmarks.text import verses

SECTION = "callables"
MEGABYTE = 2**20


def on_workers(make: Callable[[int], Any], run: Callable[[Any, Any, int], Any]) -> Prepared:
    """Times `run(workers, items, chunk size)` on a started pool or executor."""

    @contextmanager
    def start(items: Any) -> Iterator[Call]:
        with make(CORES) as workers:
            run(workers, items[:CORES], 1)
            yield lambda: run(workers, items, peers.chunk_size(len(items), CORES))

    return Prepared(start)


def same_list(result: Any, baseline: Any) -> bool:
    return list(result) == list(baseline)


def process_pools(f: Function) -> dict[str, Contender]:
    return {
        "Pool.map": on_workers(Pool, lambda pool, xs, size: pool.map(f, xs, size)),
        "ProcessPoolExecutor": on_workers(
            ProcessPoolExecutor, lambda pool, xs, size: list(pool.map(f, xs, chunksize=size))
        ),
    }


def map_case(name: str, f: Function, items: Callable[[], Any], *, pools: bool = True) -> Case:
    contenders: dict[str, Contender] = {"loop": peers.loop(f), "pymr": partial(pymr.map, f)}
    if pools:
        contenders |= process_pools(f) | {"joblib": peers.joblib(f)}
    return Case(SECTION, name, lambda: (items(),), contenders, agrees=same_list)


def words(n: int) -> list[str]:
    return list(itertools.islice(itertools.cycle(" ".join(verses()).split()), n))


def passages(count: int, length: int) -> list[str]:
    text = " ".join(verses())
    return [text[i * length : (i + 1) * length] for i in range(count)]


def blocks(count: int) -> list[bytes]:
    text = " ".join(verses()).encode()
    return [text[i * 1000 : i * 1000 + MEGABYTE] for i in range(count)]


def starmap_case() -> Case:
    f = uncompiled.similarity
    return Case(
        SECTION,
        "starmap: similarity of 10,000 pairs of verses",
        lambda: (list(itertools.pairwise(verses()[:10_001])),),
        {
            "loop": lambda rows: list(itertools.starmap(f, rows)),
            "pymr": partial(pymr.starmap, f),
            "Pool.map": on_workers(Pool, lambda pool, rows, size: pool.starmap(f, rows, size)),
        },
    )


def filter_case() -> Case:
    f = uncompiled.is_sampled
    return Case(
        SECTION,
        "filter: MinHash, 31,102 verses",
        lambda: (verses(),),
        {
            "loop": lambda xs: list(filter(f, xs)),
            "pymr": partial(pymr.filter, f),
            "Pool.map": on_workers(
                Pool, lambda pool, xs, size: list(itertools.compress(xs, pool.map(f, xs, size)))
            ),
        },
        agrees=operator.eq,
    )


def imap_case() -> Case:
    f = uncompiled.min_hash
    return Case(
        SECTION,
        "imap: MinHash, 31,102 verses",
        lambda: (verses(),),
        {
            "loop": lambda xs: [f(x) for x in iter(xs)],
            "pymr": lambda xs: list(pymr.imap(f, iter(xs))),
            "Pool.map": on_workers(Pool, lambda pool, xs, size: list(pool.imap(f, iter(xs), size))),
        },
    )


def ufunc_case(n: int) -> Case:
    return Case(
        SECTION,
        f"np.sin, array of {n:,}",
        lambda: (np.linspace(0, 100, n),),
        {"NumPy": np.sin, "pymr": partial(pymr.map, np.sin)},
    )


CASES = [
    map_case("str.upper, 100 words", str.upper, partial(words, 100)),
    map_case("str.upper, 1,000,000 words", str.upper, partial(words, 10**6)),
    map_case("len, 10,000,000 words", len, partial(words, 10**7), pools=False),
    map_case("count words (compiles), 100 verses", workloads.count_words, lambda: verses()[:100]),
    map_case("count words (compiles), 31,102 verses", workloads.count_words, verses),
    map_case("MinHash, 31,102 verses", uncompiled.min_hash, verses),
    map_case(
        "MinHash, 4 texts of 700 kB",
        uncompiled.min_hash,
        partial(passages, 4, 700_000),
    ),
    map_case("SHA-256, 200 blocks of 1 MB", uncompiled.digest, partial(blocks, 200)),
    map_case(
        "standard deviation, 10,000 rows of 2,500",
        uncompiled.spread,
        lambda: np.random.default_rng(0).random((10_000, 2_500)),
    ),
    starmap_case(),
    filter_case(),
    imap_case(),
    ufunc_case(10_000),
    ufunc_case(10_000_000),
]
