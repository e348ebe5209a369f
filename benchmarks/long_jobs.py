"""What `timeout=`, `checkpoint=`, `on_error="skip"` and `retries=` cost."""

import collections
import contextlib
import hashlib
import tempfile
import urllib.request
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from random import Random
from time import perf_counter, thread_time
from typing import Any

import pymr
from benchmarks import echo
from benchmarks.breadth import rewrite, table
from benchmarks.records import functions, inputs
from benchmarks.report import duration, speed_up
from benchmarks.strings import files, mappers

NAME = "long"
ROUNDS = 3
LINES, REQUESTS = 1_000_000, 2000
BAD_SHARE = 0.01
WORKERS, TIMEOUT = 32, 0.5


def spinning(x: int) -> str:
    """By the thread's own clock, so that it is the same work however fast the machine runs."""
    end = thread_time() + 0.001
    while thread_time() < end:
        pass
    return hashlib.sha256(b"%d" % x).hexdigest()


def stirring(x: int) -> int:
    for _ in range(2_400_000):
        x = (x * 48_271 + 11) % 2_147_483_647
    return x


def best_seconds(expected: object, *calls: Callable[[], object]) -> list[float]:
    """They take turns, so that a change in the machine's speed falls on them all."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, taken in zip(calls, times, strict=True):
            started = perf_counter()
            result = call()
            taken.append(perf_counter() - started)
            if expected is not None and result != expected:
                raise SystemExit(f"{call} differs from the loop. The page is unchanged.")
    return list(map(min, times))


def saved_afresh(call: Callable[..., object]) -> object:
    with tempfile.TemporaryDirectory() as folder:
        return call(checkpoint=Path(folder, "job.db"))


def option_rows() -> Iterator[list[str]]:
    for name, f, items in (
        ("2,000, compiled", stirring, 2000),
        ("2,000, interpreted", spinning, 2000),
        ("10,000, interpreted", spinning, 10_000),
    ):
        call: Any = partial(pymr.map, f, range(items))
        calls = call, partial(call, timeout=60), partial(saved_afresh, call)
        plain, *others = best_seconds(call(), *calls)
        yield [name, duration(plain), *(f"{each / plain - 1:+.1%}" for each in others)]


def cheap_rows() -> Iterator[list[str]]:
    for name, f, xs in (
        ("`x * x + 1`", lambda x: x * x + 1, list(range(LINES))),
        ("`str.upper`", str.upper, [f"word {x}" for x in range(LINES)]),
    ):
        call: Any = partial(pymr.map, f, xs)
        with tempfile.TemporaryDirectory() as folder:
            resumed = partial(call, checkpoint=Path(folder, "job.db"))
            times = best_seconds(resumed(), call, partial(saved_afresh, call), resumed)
        yield [name, *map(duration, times)]


def spoiled(path: str) -> str:
    """A copy in which some lines are cut short."""

    def lines() -> Iterator[bytes]:
        rng = Random(0)
        with open(path, "rb") as file:
            for line in file:
                yield line[: rng.randrange(40)] + b"\n" if rng.random() < BAD_SHARE else line

    return files.kept(f"spoiled-{Path(path).name}", lines)


def tolerant_loop(mapper: Any, path: str) -> dict[str, int]:
    totals: dict[str, int] = collections.defaultdict(int)
    with open(path, encoding="utf-8") as file:
        for line in file:
            try:
                for key, value in mapper(line):
                    totals[key] += value
            except Exception:
                continue
    return totals


def skipping(mapper: Any, path: str) -> dict[str, int]:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return dict(pymr.map_reduce(mapper, "sum", pymr.lines(path), on_error="skip"))


def dirty_rows() -> Iterator[list[str]]:
    for name, mapper, clean in (
        ("`split`", mappers.traffic, files.access_log(LINES)),
        ("`json.loads`", functions.bytes_by_country, inputs.json_lines(LINES)),
    ):
        dirty, started = spoiled(clean), perf_counter()
        expected = tolerant_loop(mapper, dirty)
        loop = perf_counter() - started
        if skipping(mapper, dirty) != expected:
            raise SystemExit(f"{name} differs from the loop. The page is unchanged.")
        fast, slow = best_seconds(None, *(partial(skipping, mapper, p) for p in (clean, dirty)))
        yield [name, *map(duration, (loop, fast, slow)), f"{fast / slow:.0%}"]


def fetch(url: str, timeout: float | None = None) -> int:
    with urllib.request.urlopen(url, timeout=timeout) as response:
        return int(response.read())


def by_threads(urls: list[str]) -> list[int]:
    def persist(url: str) -> int:
        for _ in range(echo.MOST_FAULTS):
            with contextlib.suppress(Exception):
                return fetch(url, TIMEOUT)
        return fetch(url, TIMEOUT)

    with ThreadPoolExecutor(WORKERS) as threads:
        return list(threads.map(persist, urls))


def by_pymr(urls: list[str]) -> list[int]:
    return pymr.map(fetch, urls, workers=WORKERS, timeout=TIMEOUT, retries=echo.MOST_FAULTS)


def requests_row() -> list[str]:
    def served(client: Callable[[list[str]], list[int]]) -> list[int]:
        with echo.serving(echo.Unreliable) as host:
            return client([f"http://{host}/{x}" for x in range(REQUESTS)])

    calls = partial(served, by_threads), partial(served, by_pymr)
    peer, ours = best_seconds(list(range(REQUESTS)), *calls)
    return [f"{REQUESTS:,}", duration(peer), duration(ours), speed_up(peer / ours)]


def publish(page: Path) -> str:
    """Update the page, and return the tables."""
    tables = [
        table(["Items of 1 ms", "Plain", "`timeout=`", "`checkpoint=`"], option_rows()),
        table([f"{LINES:,} cheap items", "Plain", "Saving", "All saved"], cheap_rows()),
        table(["Mapper", "loop, dirty", "pymr, clean", "pymr, dirty", "Speed kept"], dirty_rows()),
        table(["Requests", "Thread pool", "pymr", "Ratio"], [requests_row()]),
    ]
    rewrite(page, NAME, block := "\n\n".join(tables))
    return block
