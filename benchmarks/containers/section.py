"""Time the functions of containers and objects against the loop, and rewrite their table."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pymr
from benchmarks.breadth import best_time, markdown, rewrite
from benchmarks.containers import CORPUS, Entry
from benchmarks.exactness import fingerprint, native_share
from benchmarks.registry import ROOT
from benchmarks.report import duration, speed_up, three_digits

NAME = "containers"
SAMPLE = 60
# A job is as large as the loop would finish in this time.
JOB_SECONDS = 0.5
SMALL_JOB_SECONDS = (0.005, 0.05, 0.2)
# What a first call may cost beyond the loop.
ALLOWED_SHARE = 0.3
ALLOWED_SECONDS = 0.05
HEADER = ["Function", "Native", "loop", "pymr", "Ratio", "First call", "Excess"]


class FirstCall(NamedTuple):
    seconds: float
    loop_seconds: float
    is_exact: bool

    @property
    def excess(self) -> float:
        return self.seconds - self.loop_seconds * (1 + ALLOWED_SHARE) - ALLOWED_SECONDS


class Row(NamedTuple):
    name: str
    native: float
    loop_seconds: float
    pymr_seconds: float
    is_exact: bool
    first_call: float | None = None
    excess: float | None = None

    @property
    def ratio(self) -> float:
        return self.loop_seconds / self.pymr_seconds

    def cells(self) -> list[str]:
        return [
            self.name if self.is_exact else f"{self.name} (DIFFERS)",
            f"{self.native:.0%}",
            duration(self.loop_seconds),
            duration(self.pymr_seconds),
            speed_up(self.ratio),
            duration(self.first_call),
            "" if self.excess is None else excess_text(self.excess),
        ]


def excess_text(seconds: float) -> str:
    text = f"{seconds * 1e3:+,.0f} ms"
    return f"**{text}**" if seconds > 0 else text


def first_call(entry: Entry, count: int) -> FirstCall:
    command = [sys.executable, "-m", "benchmarks.containers.first_call", entry.name, str(count)]
    return FirstCall(*json.loads(subprocess.check_output(command, cwd=ROOT)))


def measure(entry: Entry, *, first_calls: bool) -> Row:
    f, sample = entry.function, entry.items(SAMPLE)
    native = native_share(f, [sample])
    item_seconds = best_time(lambda: list(map(f, sample)), 2, with_gc=True) / SAMPLE
    items = entry.items(round(JOB_SECONDS / item_seconds))
    loop_seconds = best_time(lambda: list(map(f, items)), 2, with_gc=True)
    # The first call warms pymr. The last is the one checked, as pymr may change course by then.
    pymr.map(f, items)
    pymr_seconds = best_time(lambda: pymr.map(f, items), 3, with_gc=True)
    is_exact = fingerprint(pymr.map(f, items)) == fingerprint(list(map(f, items)))
    row = Row(entry.name, native, loop_seconds, pymr_seconds, is_exact)
    if not first_calls:
        return row
    counts = [max(1, round(len(items) * seconds / loop_seconds)) for seconds in SMALL_JOB_SECONDS]
    whole, *small = (first_call(entry, count) for count in [len(items), *counts])
    return row._replace(
        is_exact=is_exact and all(call.is_exact for call in [whole, *small]),
        first_call=whole.seconds,
        excess=max(call.excess for call in small),
    )


def summary(rows: list[Row]) -> str:
    mean = statistics.geometric_mean(row.ratio for row in rows)
    slowest = min(rows, key=lambda row: row.ratio)
    text = (
        f"Of {len(rows)} functions, {sum(row.native > 0.5 for row in rows)} run most items "
        f"natively. The geometric mean is {three_digits(mean)}x, and the least ratio "
        f"{three_digits(slowest.ratio)}x ({slowest.name})."
    )
    firsts = [row.first_call for row in rows if row.first_call is not None]
    excesses = [(row.excess, row.name) for row in rows if row.excess is not None]
    if not firsts:
        return text
    worst, name = max(excesses)
    return (
        f"{text} The median first call takes {duration(statistics.median(firsts))}, "
        f"and the worst excess is {excess_text(worst)} ({name})."
    )


def report(entries: Iterable[Entry], *, first_calls: bool) -> str:
    """The table and its summary. Exits, having shown them, if a result differs from the loop's."""
    rows = []
    for entry in entries:
        rows.append(measure(entry, first_calls=first_calls))
        print(markdown([rows[-1].cells()]), file=sys.stderr, flush=True)
    lines = [HEADER, ["---", *["--:"] * (len(HEADER) - 1)], *(row.cells() for row in rows)]
    block = f"{markdown(lines)}\n\n{summary(rows)}"
    if wrong := [row.name for row in rows if not row.is_exact]:
        sys.exit(f"\n{block}\n\nNot the loop's results: {', '.join(wrong)}. The page is unchanged.")
    return block


def publish(page: Path) -> str:
    """Update the page, and return the table."""
    block = report(CORPUS, first_calls=True)
    rewrite(page, NAME, block)
    return block
