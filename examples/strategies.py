"""Compare the partitioning strategies on four queries over a table of employees.

Usage: python strategies.py [EMPLOYEES] [PLOT.png]. The plot needs Matplotlib.
"""

import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

import pymr

STRATEGIES = ("round_robin", "block", "random", "hash", "range")
PARTS = 16


def employees(count: int) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    return {
        "id": rng.permutation(count),
        "name": [f"employee {number}" for number in rng.integers(count // 4, size=count)],
        "phone": rng.integers(10**9, 10**10, count),
        "salary": rng.lognormal(10, 0.5, count).round(),
    }


def compare(table: dict[str, Any]) -> dict[str, dict[str, tuple[int, float, float]]]:
    """For each query and strategy: the parts visited, the skew, and the milliseconds taken."""
    wanted, name = int(table["id"][-1]), table["name"][-1]
    every_part = range(PARTS)
    # The key to partition on, the query, and the parts that it visits.
    queries: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any], Any]]] = {
        "by id": ("id", lambda p: p.find(wanted, method="linear"), lambda p: p.plan(wanted)),
        "by name": (
            "id",
            lambda p: p.find_all(name, column="name", method="linear"),
            lambda p: every_part,
        ),
        "ordered by phone": ("phone", lambda p: p.sorted(), lambda p: every_part),
        "salary in a range": (
            "salary",
            lambda p: p.between(10_000, 10_500, method="linear"),
            lambda p: p.plan(10_000, 10_500),
        ),
    }
    results: dict[str, dict[str, tuple[int, float, float]]] = {query: {} for query in queries}
    for query, (key, run, plan) in queries.items():
        for strategy in STRATEGIES:
            parts = pymr.partition(table, PARTS, by=strategy, key=key, seed=0)
            seconds = min(timeit.repeat(lambda: run(parts), number=1, repeat=3))  # noqa: B023
            results[query][strategy] = len(plan(parts)), parts.skew, 1000 * seconds
    return results


def plot(results: dict[str, dict[str, tuple[int, float, float]]], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 3), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True)
    for axes, (query, rows) in zip(panels, results.items(), strict=True):
        bars = axes.barh(list(rows), [row[2] for row in rows.values()])
        axes.bar_label(bars, [f" {row[0]} of {PARTS} parts" for row in rows.values()], fontsize=8)
        axes.set(title=query, xlabel="milliseconds")
        axes.margins(x=0.45)
    figure.savefig(path)


if __name__ == "__main__":
    comparison = compare(employees(int(sys.argv[1]) if sys.argv[1:] else 500_000))
    print(f"{'query':<20}{'strategy':<14}{'parts visited':>14}{'skew':>7}{'ms':>10}")
    for question, answers in comparison.items():
        for by, (visited, skew, milliseconds) in answers.items():
            print(f"{question:<20}{by:<14}{visited:>14}{skew:>7.2f}{milliseconds:>10.3f}")
    if sys.argv[2:]:
        plot(comparison, sys.argv[2])
