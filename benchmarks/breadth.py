"""Time every function of the corpus against the loop, and rewrite its table."""

import gc
import platform
import statistics
import sys
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from timeit import repeat
from typing import NamedTuple

import pymr
from benchmarks.corpus import CORPUS, Entry
from benchmarks.exactness import fingerprint, native_share
from benchmarks.peers import CORES
from benchmarks.report import three_digits, with_block

NAME = "corpus"
SAMPLE = 500
# A job is as large as the loop would finish in this time.
JOB_SECONDS = 0.4
MOST_ITEMS = 200_000
GOAL = 10


class Row(NamedTuple):
    name: str
    native: float
    loop_seconds: float
    pymr_seconds: float

    @property
    def ratio(self) -> float:
        return self.loop_seconds / self.pymr_seconds

    def cells(self) -> list[str]:
        times = [three_digits(seconds * 1e9) for seconds in (self.loop_seconds, self.pymr_seconds)]
        ratio = f"{three_digits(self.ratio)}x"
        return [
            self.name,
            f"{self.native:.0%}",
            *times,
            ratio if self.ratio >= GOAL else f"**{ratio}**",
        ]


def best_time(call: Callable[[], object], rounds: int, *, with_gc: bool = False) -> float:
    return min(repeat(call, gc.enable if with_gc else gc.disable, number=1, repeat=rounds))


def measure(entry: Entry) -> Row:
    f, sample = entry.function, entry.lists(SAMPLE)
    native = native_share(f, sample)
    loop_seconds = best_time(lambda: list(map(f, *sample)), 3) / SAMPLE
    items = min(max(int(JOB_SECONDS / loop_seconds), SAMPLE), MOST_ITEMS)
    columns = entry.lists(items)
    stride = items // SAMPLE
    expected = list(map(f, *(column[::stride] for column in columns)))
    if fingerprint(pymr.map(f, *columns)[::stride]) != fingerprint(expected):
        sys.exit(f"{entry.name} differs from the loop; the table is unchanged.")
    seconds = best_time(lambda: pymr.map(f, *columns), 3 if native > 0.5 else 1)
    return Row(entry.name, native, loop_seconds, seconds / items)


def corpus_table(rows: list[Row]) -> str:
    """Two functions to a line."""
    header = ["Function", "Native", "loop, ns", "pymr, ns", "Ratio"]
    half = (len(rows) + 1) // 2
    cells = [*(row.cells() for row in rows), [""] * len(header)]
    lines = [header * 2, ["---", *["--:"] * (len(header) - 1)] * 2]
    lines += [cells[index] + cells[index + half] for index in range(half)]
    return markdown(lines)


def markdown(lines: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return markdown([header, ["---", *["--:"] * (len(header) - 1)], *rows])


def rewrite(page: Path, section: str, block: str) -> None:
    setting = (
        f"<sub>{platform.machine()}, {CORES} cores, {platform.system()}; "
        f"Python {platform.python_version()}, pymr {version('pymr')}.</sub>"
    )
    text = with_block(page.read_text(encoding="utf-8"), section, f"{block}\n\n{setting}")
    page.write_text(text, encoding="utf-8")


def publish(page: Path) -> str:
    """Update the page, and return the table."""
    rows = [measure(entry) for entry in CORPUS]
    summary = (
        f"Of {len(rows)} functions, {sum(row.native > 0.5 for row in rows)} run most items "
        f"natively and {sum(row.ratio >= GOAL for row in rows)} reach {GOAL}x the loop. "
        f"The geometric mean is {statistics.geometric_mean(row.ratio for row in rows):.0f}x."
    )
    block = f"{corpus_table(rows)}\n\n{summary}"
    rewrite(page, NAME, block)
    return block
