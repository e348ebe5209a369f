"""Every operation, beside the plain Python that gives the same answer in the same container."""

import bisect
import functools
import operator
import statistics
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import pymr

PARTS = 4


class Functions(NamedTuple):
    """What a user might call on one type of item."""

    reducer: str
    convert: Callable[[Any], Any]
    test: Callable[[Any], Any]
    combine: Callable[[Any, Any], Any]
    pairs: Callable[[Any], Any]


class Given(NamedTuple):
    """Beside the items: functions, the last item, a tenth of the items, and the items in pairs."""

    f: Functions
    last: Any
    some: Any
    rows: Any


class Operation(NamedTuple):
    name: str
    pymr: Callable[[Any, Given], Any]
    plain: Callable[[Any, Given], Any]
    needs: str = ""


def values(xs: Any) -> Any:
    """Python's own objects, which are the quickest to loop over."""
    return xs.tolist() if hasattr(xs, "tolist") else xs


def items(xs: Any) -> Any:
    """As a function receives them: an array's strings and dates stay NumPy's."""
    return xs if isinstance(xs, np.ndarray) and xs.dtype.kind in "UM" else values(xs)


def listed(xs: Any) -> Any:
    return xs if isinstance(xs, list | range) else list(xs)


def like(xs: Any, results: list[Any]) -> Any:
    if not hasattr(xs, "dtype"):
        return results
    kind = type(results[0])
    array = np.fromiter(results, kind if kind in (int, float) else object, len(results))
    return pd.Series(array, xs.index, copy=False) if isinstance(xs, pd.Series) else array


def plain_filter(xs: Any, given: Given) -> Any:
    test = given.f.test
    if hasattr(xs, "dtype"):
        return xs[np.array([test(x) for x in items(xs)])]
    return [x for x in xs if test(x)]


def plain_map_reduce(xs: Any, given: Given) -> dict[Any, Any]:
    totals: dict[Any, Any] = {}
    pairs = given.f.pairs
    for x in items(xs):
        for key, value in pairs(x):
            totals[key] = totals.get(key, 0) + value
    return totals


def order(xs: Any) -> list[int]:
    keys = listed(values(xs))
    return sorted(range(len(keys)), key=keys.__getitem__)


def plain_sort(xs: Any, _: Given) -> Any:
    if isinstance(xs, pd.Series):
        return xs.iloc[order(xs)]
    return np.array(sorted(xs.tolist()), xs.dtype) if hasattr(xs, "dtype") else sorted(xs)


def plain_binary_search(xs: Any, given: Given) -> int:
    cells = xs.array if isinstance(xs, pd.Series) else xs
    place = bisect.bisect_left(cells, given.last)
    return place if place < len(cells) and cells[place] == given.last else -1


def plain_searchsorted(xs: Any, given: Given) -> Any:
    keys = values(xs)
    return like(given.some, [bisect.bisect_left(keys, value) for value in values(given.some)])


def plain_partition(xs: Any, given: Given) -> int:
    parts: list[list[tuple[int, Any]]] = [[] for _ in range(PARTS)]
    for position, x in enumerate(values(xs)):
        parts[hash(x) % PARTS].append((position, x))
    last = given.last
    return next(position for position, x in parts[hash(last) % PARTS] if x == last)


def tail(results: Iterable[Any]) -> list[Any]:
    return list(deque(results, 100))


OPERATIONS = [
    Operation(
        "map",
        lambda xs, g: pymr.map(g.f.convert, xs),
        lambda xs, g: like(xs, [f(x) for f in [g.f.convert] for x in items(xs)]),
    ),
    Operation(
        "starmap",
        lambda _, g: pymr.starmap(g.f.combine, g.rows),
        lambda _, g: like(g.rows, [f(a, b) for f in [g.f.combine] for a, b in values(g.rows)]),
        needs="rows",
    ),
    Operation(
        "imap",
        lambda xs, g: tail(pymr.imap(g.f.convert, xs)),
        lambda xs, g: tail(f(x) for f in [g.f.convert] for x in items(xs)),
    ),
    Operation("filter", lambda xs, g: pymr.filter(g.f.test, xs), plain_filter),
    Operation(
        "reduce, name",
        lambda xs, g: pymr.reduce(g.f.reducer, xs),
        lambda xs, g: sum(values(xs)) if g.f.reducer == "sum" else max(values(xs)),
    ),
    Operation(
        "reduce, function",
        lambda xs, g: pymr.reduce(g.f.combine, xs),
        lambda xs, g: functools.reduce(g.f.combine, items(xs)),
    ),
    Operation(
        "reduce_by_key",
        lambda xs, _: pymr.reduce_by_key("count", xs),
        lambda xs, _: Counter(values(xs)),
    ),
    Operation("map_reduce", lambda xs, g: pymr.map_reduce(g.f.pairs, "sum", xs), plain_map_reduce),
    Operation(
        "quantile",
        lambda xs, _: pymr.quantile(xs, 0.5),
        lambda xs, _: statistics.median(values(xs)),
        needs="numbers",
    ),
    Operation("sort", lambda xs, _: pymr.sort(xs), plain_sort),
    Operation("argsort", lambda xs, _: pymr.argsort(xs), lambda xs, _: like(xs, order(xs))),
    Operation(
        "linear_search",
        lambda xs, g: pymr.linear_search(xs, g.last).position,
        lambda xs, g: operator.indexOf(values(xs), g.last),
    ),
    Operation(
        "binary_search",
        lambda xs, g: pymr.binary_search(xs, g.last).position,
        plain_binary_search,
        needs="order",
    ),
    Operation(
        "searchsorted",
        lambda xs, g: pymr.searchsorted(xs, g.some),
        plain_searchsorted,
        needs="order",
    ),
    Operation(
        "partition, find",
        lambda xs, g: pymr.partition(xs, PARTS).find(g.last).position,
        plain_partition,
    ),
]
