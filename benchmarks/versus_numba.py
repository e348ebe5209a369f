"""Time loop-heavy functions against Numba's prange, and rewrite their table."""

import importlib
import json
import os
import platform
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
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


def best_times(f: Callable[..., Any], rival: Any, columns: Columns) -> list[float]:
    deadline = perf_counter() + WARM_UP_SECONDS
    results = pymr.map(f, *columns)
    while perf_counter() < deadline:
        pymr.map(f, *columns)
    if not np.array_equal(rival(np.empty_like(results), *columns), results):
        sys.exit(f"{f.__name__} differs from Numba's; the table is unchanged.")
    ours = min(repeat(lambda: pymr.map(f, *columns), number=1, repeat=3))
    return [min(repeat(lambda: rival(np.empty_like(results), *columns), number=1, repeat=3)), ours]


def measure(with_shuffled: bool) -> dict[str, list[list[float]]]:
    times = {}
    for f, columns in cases():
        rival, order = (
            with_prange(f, len(columns)),
            np.random.default_rng(0).permutation(len(columns[0])),
        )
        orders = [columns, tuple(column[order] for column in columns)][: 1 + with_shuffled]
        times[f.__name__] = [best_times(f, rival, each) for each in orders]
    return times


def measured_apart(*args: str, **environment: str) -> Any:
    command = [sys.executable, "-m", __spec__.name, *args]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, check=True, stdout=subprocess.PIPE
    )
    return json.loads(done.stdout)


def ratio(value: float) -> str:
    return f"{value:.2f}x" if value >= 1 else f"**{value:.2f}x**"


def publish(page: Path) -> str:
    native, held = measured_apart("shuffled"), measured_apart(**HELD_TO_AVX2)
    ratios = {name: [a / b for a, b in (*native[name], *held[name])] for name in native}
    lines = [
        ["Function", "prange, ms", "pymr, ms", "Ratio", "Shuffled", "Both on AVX2"],
        ["---", *["--:"] * 5],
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
    print(json.dumps(measure(with_shuffled="shuffled" in sys.argv)))
