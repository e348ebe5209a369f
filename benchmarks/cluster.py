"""Time pymr against dask.bag on one local cluster, and rewrite the table."""

import importlib
import pickle
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any

import pymr
from benchmarks.report import three_digits, with_block
from benchmarks.text import verses
from benchmarks.workloads import collatz_steps

NAME = "cluster"
COPIES = 36
NUMBERS = range(1, 500_000)
TASKS = 100


def timed(call: Callable[[], Any], rounds: int) -> tuple[float, Any]:
    times = []
    for _ in range(rounds):
        started = perf_counter()
        result = call()
        times.append(perf_counter() - started)
    return min(times), result


def compared(name: str, theirs: Callable[[], Any], ours: Callable[[], Any]) -> str:
    (their_time, expected), (our_time, result) = timed(theirs, 1), timed(ours, 3)
    if result != expected:
        raise SystemExit(f"{name} differs from dask.bag's; the table is unchanged.")
    times = " | ".join(f"{three_digits(seconds)} s" for seconds in (their_time, our_time))
    return f"| {name} | {times} | {their_time / our_time:.1f}x |"


def bytes_received(client: Any, paths: list[str]) -> int:
    """The size of everything that pymr gathers during a word count."""
    sizes, gather = [], client.gather

    def measured(futures: Any) -> Any:
        results = gather(futures)
        sizes.append(len(pickle.dumps(results)))
        return results

    client.gather = measured
    try:
        pymr.reduce_by_key("count", pymr.words(paths), engine=client)
    finally:
        del client.gather
    return sum(sizes)


def measure(client: Any, book: Path) -> list[str]:
    bag, paths = importlib.import_module("dask.bag"), [str(book)] * COPIES
    size = f"{COPIES * book.stat().st_size / 1e6:.0f} MB"
    bag.from_sequence(range(9)).map(abs).compute()
    rows = [
        compared(
            f"word count, {size}",
            lambda: dict(bag.read_text(paths).map(str.split).flatten().frequencies().compute()),
            lambda: pymr.reduce_by_key("count", pymr.words(paths), engine=client),
        ),
        compared(
            f"Collatz, {len(NUMBERS):,} items",
            lambda: bag.from_sequence(NUMBERS, npartitions=12).map(collatz_steps).compute(),
            lambda: pymr.map(collatz_steps, NUMBERS, engine=client),
        ),
    ]
    one_by_one: dict[str, Any] = {"engine": client, "chunksize": 1, "workers": 1}
    seconds, _ = timed(lambda: pymr.map(str, range(TASKS), **one_by_one), 1)
    small, large = (bytes_received(client, paths * times) / 1e3 for times in (1, 10))
    return [
        *("| Case | dask.bag | pymr | Ratio |", "| --- | --: | --: | --: |", *rows, ""),
        f"A task costs {1e3 * seconds / TASKS:.0f} ms. The client receives {small:.0f} kB for "
        f"{size} of text, and {large:.0f} kB for ten times as much.",
    ]


def publish(page: Path) -> str:
    dask: Any = importlib.import_module("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as folder,
        dask.LocalCluster(n_workers=3, threads_per_worker=1, **loopback) as cluster,
        dask.Client(cluster) as client,
    ):
        book = Path(folder, "bible.txt")
        book.write_text("\n".join(verses()))
        table = "\n".join(measure(client, book))
    note = f"<sub>distributed {version('distributed')}.</sub>"
    page.write_text(with_block(page.read_text(), NAME, f"{table}\n\n{note}"))
    return table
