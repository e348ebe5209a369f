"""Partitioning, and queries on the parts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

import pymr
from benchmarks.registry import Call, Case, Prepared

SECTION = "partition"
KEYS, PARTS, QUERIES, FINDS = 10_000_000, 16, 2_000_000, 1000
SPAN = 2**40
NARROW = (SPAN // 3, SPAN // 3 + SPAN // 1000)


def keys_and_queries() -> tuple[Any, Any]:
    """Distinct keys in no order, as pandas' index needs, and queries of which half hit."""
    rng = np.random.default_rng(0)
    step = SPAN // KEYS
    keys = rng.permutation(KEYS) * step + rng.integers(step - 1, size=KEYS)
    return keys, rng.choice(keys, QUERIES) + rng.integers(2, size=QUERIES)


def after(build: Callable[[Any], Any], ask: Callable[[Any, Any], Any]) -> Prepared:
    """Builds from the keys, and asks once, before the clock starts."""

    @contextmanager
    def start(keys: Any, queries: Any) -> Iterator[Call]:
        built = build(keys)
        ask(built, queries)
        yield lambda: ask(built, queries)

    return Prepared(start)


def hashed(keys: Any) -> Any:
    return pymr.partition(keys, PARTS)


def ranged(keys: Any) -> Any:
    return pymr.partition(keys, PARTS, by="range")


def polars_frame(keys: Any) -> Any:
    import polars as pl

    return pl.DataFrame({"key": keys})


def pandas_index(keys: Any) -> Any:
    import pandas as pd

    return pd.Index(keys, copy=False)


def numpy_split(keys: Any, _: Any) -> Any:
    parts = (keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> 60).astype(np.uint8)
    return np.split(keys[parts.argsort(kind="stable")], np.bincount(parts).cumsum()[:-1])


def polars_split(frame: Any, _: Any) -> Any:
    import polars as pl

    labelled = frame.with_columns(part=(pl.col("key").hash() % PARTS).cast(pl.UInt8))
    return labelled.partition_by("part", maintain_order=False, include_key=False)


def same_keys_in_all(result: Any, baseline: Any) -> bool:
    def merged(parts: Any) -> Any:
        return np.sort(np.concatenate([np.asarray(part).ravel() for part in parts]))

    return len(result) == PARTS and np.array_equal(merged(result), merged(baseline))


def numpy_sorted(keys: Any) -> tuple[Any, Any]:
    order = keys.argsort()
    return keys[order], order


def numpy_lookup(built: tuple[Any, Any], queries: Any) -> Any:
    ordered, order = built
    places = ordered.searchsorted(queries).clip(max=KEYS - 1)
    return np.where(ordered[places] == queries, order[places], -1)


def polars_lookup(frame: Any, queries: Any) -> Any:
    joined = (
        polars_frame(queries)
        .lazy()
        .join(frame.lazy().with_row_index(), on="key", how="left", maintain_order="left")
    )
    return joined.collect()["index"].cast(int).fill_null(-1).to_numpy()


def polars_between(frame: Any, _: Any) -> Any:
    import polars as pl

    return frame.select(pl.arg_where(pl.col("key").is_between(*NARROW))).to_series()


def same_positions(result: Any, baseline: Any) -> bool:
    return np.array_equal(np.asarray(result), baseline)


def pandas_finds(index: Any, queries: Any) -> list[int]:
    def find(value: int) -> Any:
        try:
            return index.get_loc(value)
        except KeyError:
            return -1

    return [find(value) for value in queries[:FINDS].tolist()]


def pymr_finds(parts: Any, queries: Any) -> list[int]:
    return [parts.find(value).position for value in queries[:FINDS].tolist()]


def pandas_lookup(index: Any, queries: Any) -> Any:
    return index.get_indexer(queries)


def case(name: str, contenders: dict[str, Any], **more: Any) -> Case:
    more.setdefault("agrees", same_positions)
    return Case(SECTION, name, keys_and_queries, contenders, has_first_call=False, **more)


CASES = [
    case(
        "hash into 16 parts",
        {
            "NumPy": numpy_split,
            "pymr": lambda keys, _: hashed(keys),
            "Polars": after(polars_frame, polars_split),
        },
        agrees=same_keys_in_all,
    ),
    case(
        "find 2,000,000 values, with the build",
        {
            "pandas": lambda keys, queries: pandas_lookup(pandas_index(keys), queries),
            "pymr": lambda keys, queries: hashed(keys).find_many(queries),
            "Polars": after(polars_frame, polars_lookup),
        },
    ),
    case(
        "find 2,000,000 values, once built",
        {
            "pandas": after(pandas_index, pandas_lookup),
            "pymr": after(hashed, pymr.Partitions.find_many),
            "NumPy": after(numpy_sorted, numpy_lookup),
        },
    ),
    case(
        "scan every part for a value",
        {
            "NumPy": lambda keys, _: np.flatnonzero(keys == keys[-1]),
            "pymr": after(
                lambda keys: (pymr.partition(keys, PARTS, by="round_robin"), keys[-1]),
                lambda built, _: built[0].find_all(built[1], method="linear").positions,
            ),
        },
    ),
    case(
        "a 0.1% range, on a range key",
        {
            "NumPy": lambda keys, _: np.flatnonzero((keys >= NARROW[0]) & (keys <= NARROW[1])),
            "pymr": after(ranged, lambda parts, _: parts.between(*NARROW).positions),
            "Polars": after(polars_frame, polars_between),
        },
    ),
    case(
        "one find, on a hash key",
        {"pandas": after(pandas_index, pandas_finds), "pymr": after(hashed, pymr_finds)},
        repeats=FINDS,
    ),
]


def of_other_type(convert: Callable[[Any], Any]) -> Callable[[], tuple[Any, Any]]:
    """Fewer keys, as pandas Series."""

    def make() -> tuple[Any, Any]:
        import pandas as pd

        rng, count = np.random.default_rng(0), KEYS // 2
        keys = rng.permutation(count) * 3
        queries = rng.choice(keys, count // 5) + rng.integers(2, size=count // 5)
        return convert(pd.Series(keys)), convert(pd.Series(queries))

    return make


def in_polars(ask: Callable[[Any, Any], Any]) -> Prepared:
    @contextmanager
    def start(keys: Any, queries: Any) -> Iterator[Call]:
        frame, wanted = polars_frame(keys), polars_frame(queries)["key"]
        yield lambda: ask(frame, wanted)

    return Prepared(start)


def as_many_in_all(result: Any, baseline: Any) -> bool:
    sizes = getattr(result, "sizes", None) or list(map(len, result))
    return len(sizes) == PARTS and sum(sizes) == sum(map(len, baseline))


OTHER_TYPES: dict[str, Callable[[Any], Any]] = {
    "int32": lambda numbers: numbers.astype(np.int32),
    "dates": lambda numbers: numbers.astype("M8[s]").astype("M8[us]"),
    "strings": lambda numbers: "user-" + numbers.astype(str),
}
for name, convert in OTHER_TYPES.items():
    splits: dict[str, Any] = {
        "Polars": in_polars(polars_split),
        "pymr": lambda keys, _: hashed(keys),
    }
    finds: dict[str, Any] = {
        "pandas": lambda keys, queries: pandas_lookup(pandas_index(keys), queries),
        "pymr": lambda keys, queries: hashed(keys).find_many(queries),
        "Polars": in_polars(polars_lookup),
    }
    make = of_other_type(convert)
    CASES += [
        Case(SECTION, f"5M {name}: hash", make, splits, as_many_in_all, has_first_call=False),
        Case(SECTION, f"5M {name}: find 1M", make, finds, same_positions, has_first_call=False),
    ]
