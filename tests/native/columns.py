"""Seeded columns of awkward numbers, and the plain grouping of their rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
Maker = Callable[[Generator, int], Array]

_LARGEST = np.finfo(float).max
_EDGES = [0.0, -0.0, 5e-324, -5e-324, 2.0**-1022, 1.0, 2.0**-53, 2.0**53, _LARGEST, -_LARGEST]


def _integers(dtype: str) -> Maker:
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max

    def make(rng: Generator, n: int) -> Array:
        edges = rng.choice(np.array([low, high, 0, 1], dtype), n)
        return np.where(rng.random(n) < 0.3, edges, rng.integers(low, high, n, dtype, True))

    return make


def _sprinkled(rare: list[float]) -> Maker:
    return lambda rng, n: np.where(rng.random(n) < 0.02, rng.choice(rare, n), rng.normal(size=n))


VALUES: dict[str, Maker] = {
    "uniform": lambda rng, n: rng.random(n),
    "lognormal": lambda rng, n: rng.lognormal(0, 8, n),
    "prices": lambda rng, n: rng.integers(-50, 10_000, n) / 100,
    "nearly equal": lambda rng, n: 1e9 + rng.integers(0, 3, n) * 2.0**-23,
    "ties": lambda rng, n: rng.choice([1.0, 2.0**-53, 2.0**-52, -1.0, 2.0**-200], n),
    "of any size": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-320, 308, n),
    "of one size": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-320, 308),
    "subnormal": lambda rng, n: rng.integers(-9, 9, n) * 5e-324,
    "with subnormal squares": lambda rng, n: rng.normal(size=n) * 2.0 ** rng.integers(-540, -508),
    "huge": lambda rng, n: rng.uniform(-0.5, 1, n) * _LARGEST,
    "edges": lambda rng, n: rng.choice(_EDGES, n),
    "zeros": lambda rng, n: rng.choice([0.0, -0.0], n),
    "outliers": _sprinkled([1e300, -1e300, 1e-300, 2.0**30]),
    "not finite": _sprinkled([math.inf, -math.inf, math.nan, -math.nan]),
    "float32": lambda rng, n: rng.lognormal(0, 9, n).astype("f4"),
    "float16": lambda rng, n: rng.normal(size=n).astype("f2"),
    "swapped and strided": lambda rng, n: rng.normal(size=2 * n).astype(">f8")[::-2],
    "bool": lambda rng, n: rng.random(n) < 0.5,
    "small integers": lambda rng, n: rng.integers(-3, 4, n),
    **{name: _integers(name) for name in ("int8", "uint16", "int32", "int64", "uint64")},
}


def as_key(value: Any) -> Any:
    return value if value == value else "NaN"


def rows_by_key(keys: Array) -> list[list[int]]:
    groups: dict[Any, list[int]] = {}
    for row, key in enumerate(keys.tolist()):
        groups.setdefault(as_key(key), []).append(row)
    return list(groups.values())


def many_keys(rng: Generator, n: int) -> dict[str, Array]:
    """For each way that the core has of sharing out `n` rows, if that is over 2**18."""
    return {
        "few": rng.integers(0, 50, n),
        "repeating": rng.integers(0, n // 12, n) << 32,
        "skewed": rng.zipf(1.3, n),
        "distinct": rng.integers(0, 4 * n, n).astype("f4"),
        "in pairs": np.arange(n) // 2,
    }
