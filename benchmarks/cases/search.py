"""Linear and binary searches."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

import pymr
from benchmarks.registry import Call, Case, Prepared

SECTION = "search"
N = 10_000_000


def keys_and_values() -> tuple[Any, Any]:
    rng = np.random.default_rng(0)
    return np.sort(rng.integers(0, 4 * N, N)), rng.integers(0, 4 * N, N // 5)


def match_at_the_end() -> tuple[Any]:
    xs = np.random.default_rng(0).integers(0, 1000, N)
    xs[-1] = 1234
    return (xs,)


def is_wanted(x: Any) -> Any:
    return x * x % 1_000_003 == 522_753


def polars(run: Callable[..., Any]) -> Prepared:
    @contextmanager
    def start(*arrays: Any) -> Iterator[Call]:
        import polars as pl

        columns = list(map(pl.Series, arrays))
        yield lambda: run(*columns)

    return Prepared(start)


def same_places(result: Any, baseline: Any) -> bool:
    return np.array_equal(np.asarray(result), baseline)


CASES = [
    Case(
        SECTION,
        "searchsorted, 2,000,000 values in 10,000,000 keys",
        keys_and_values,
        {
            "NumPy": np.searchsorted,
            "pymr": pymr.searchsorted,
            "Polars": polars(lambda keys, values: keys.search_sorted(values, "left")),
        },
        agrees=same_places,
    ),
    Case(
        SECTION,
        "linear_search for the last of 10,000,000",
        match_at_the_end,
        {
            "NumPy": lambda xs: (xs == 1234).argmax(),
            "pymr": lambda xs: pymr.linear_search(xs, 1234).position,
            "Polars": polars(lambda xs: xs.index_of(1234)),
        },
        agrees=same_places,
    ),
    Case(
        SECTION,
        "the same, with where=",
        match_at_the_end,
        {
            "NumPy": lambda xs: is_wanted(xs).argmax(),
            "pymr": lambda xs: pymr.linear_search(xs, where=is_wanted).position,
            "Polars": polars(lambda xs: is_wanted(xs).arg_max()),
        },
        agrees=same_places,
    ),
]
