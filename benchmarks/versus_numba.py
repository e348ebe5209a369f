"""Time loop-heavy functions against Numba's prange, and rewrite their table."""

import importlib
import json
import os
import platform
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from timeit import repeat
from typing import Any

import numpy as np

import pymr
from benchmarks import workloads
from benchmarks.corpus import CORPUS
from benchmarks.peers import CORES
from benchmarks.registry import ROOT
from benchmarks.report import three_digits, with_block

NAME = "numba"
CORPUS_ITEMS = 200_000
WARM_UP_SECONDS = 0.6
HELD_TO_AVX2 = {"PYMR_NO_AVX512": "1", "NUMBA_CPU_NAME": "skylake", "NUMBA_CPU_FEATURES": ""}

Columns = tuple[Any, ...]


def cases() -> Iterator[tuple[Callable[..., Any], Columns]]:
    """Each with its items in order."""
    plane = np.meshgrid(np.linspace(-2.0, 0.5, 1000), np.linspace(-1.25, 1.25, 1000))
    yield workloads.is_prime, (np.arange(50_000),)
    yield workloads.collatz_steps, (np.arange(1, 1_000_000),)
    yield workloads.mandelbrot, tuple(axis.ravel() for axis in plane)
    for entry in CORPUS:
        if entry.loop_heavy:
            columns = entry.inputs(CORPUS_ITEMS)
            yield entry.function, tuple(column[np.lexsort(columns[::-1])] for column in columns)


def with_prange(f: Callable[..., Any], arity: int) -> Any:
    numba: Any = importlib.import_module("numba")
    item = numba.njit(f)

    def of_one(out: Any, xs: Any) -> Any:
        for i in numba.prange(len(out)):
            out[i] = item(xs[i])
        return out

    def of_two(out: Any, xs: Any, ys: Any) -> Any:
        for i in numba.prange(len(out)):
            out[i] = item(xs[i], ys[i])
        return out

    def of_three(out: Any, xs: Any, ys: Any, zs: Any) -> Any:
        for i in numba.prange(len(out)):
            out[i] = item(xs[i], ys[i], zs[i])
        return out

    return numba.njit([of_one, of_two, of_three][arity - 1], parallel=True)


def best_times(ours: Callable[[], Any], rival: Callable[[], Any]) -> list[float]:
    deadline = perf_counter() + WARM_UP_SECONDS
    results = ours()
    while perf_counter() < deadline:
        ours()
    if not np.array_equal(rival(), results):
        sys.exit("A result differs from Numba's; the table is unchanged.")
    seconds = min(repeat(ours, number=1, repeat=3))
    return [min(repeat(rival, number=1, repeat=3)), seconds]


def as_python(column: Any) -> range | list[Any]:
    span = range(int(column[0]), int(column[0]) + len(column))
    return span if column.dtype.kind == "i" and np.array_equal(column, span) else column.tolist()


def as_numpy(items: range | list[Any], like: Any) -> Any:
    if isinstance(items, range):
        return np.arange(items.start, items.stop)
    return np.fromiter(items, like.dtype, len(items))


def times_of(f: Callable[..., Any], columns: Columns, is_thorough: bool) -> list[list[float]]:
    """In order and, if thorough, shuffled, and from Python's sequences to a list."""
    loop, dtype = with_prange(f, len(columns)), pymr.map(f, *columns).dtype

    def rival(*arrays: Any) -> Any:
        return loop(np.empty(len(arrays[0]), dtype), *arrays)

    order = np.random.default_rng(0).permutation(len(columns[0]))
    shuffled, lists = [column[order] for column in columns], list(map(as_python, columns))
    contests: list[tuple[Callable[[], Any], Callable[[], Any]]] = [
        (partial(pymr.map, f, *columns), partial(rival, *columns)),
        (partial(pymr.map, f, *shuffled), partial(rival, *shuffled)),
        (partial(pymr.map, f, *lists), lambda: rival(*map(as_numpy, lists, columns)).tolist()),
    ]
    return [best_times(*each) for each in contests[: None if is_thorough else 1]]


def measure(is_thorough: bool) -> dict[str, list[list[float]]]:
    return {f.__name__: times_of(f, columns, is_thorough) for f, columns in cases()}


def measured_apart(*args: str, **environment: str) -> Any:
    command = [sys.executable, "-m", __spec__.name, *args]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, check=True, stdout=subprocess.PIPE
    )
    return json.loads(done.stdout)


def ratio(value: float) -> str:
    return f"{value:.2f}x" if value >= 1 else f"**{value:.2f}x**"


def publish(page: Path) -> str:
    native, held = measured_apart("thorough"), measured_apart(**HELD_TO_AVX2)
    ratios = {name: [a / b for a, b in (*native[name], *held[name])] for name in native}
    lines = [
        ["Function", "prange, ms", "pymr, ms", "Ratio", "Shuffled", "Lists", "Both on AVX2"],
        ["---", *["--:"] * 6],
    ]
    for group in (list(native)[:3], list(native)[3:]):
        for name in group:
            times = [three_digits(seconds * 1e3) for seconds in native[name][0]]
            lines.append([name, *times, *map(ratio, ratios[name])])
        means = map(statistics.geometric_mean, zip(*(ratios[name] for name in group), strict=True))
        lines.append([f"*geometric mean of {len(group)}*", "", "", *map(ratio, means)])
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    versions = ", ".join(f"{name} {version(name)}" for name in ("pymr", "numba", "llvmlite"))
    note = f"<sub>{CORES} cores; Python {platform.python_version()}, {versions}.</sub>"
    page.write_text(with_block(page.read_text(), NAME, f"{table}\n\n{note}"))
    return table


if __name__ == "__main__":
    print(json.dumps(measure(is_thorough="thorough" in sys.argv)))
