"""The traffic job as a whole script: starting Python, importing and compiling are all timed."""

import inspect
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.breadth import markdown, rewrite
from benchmarks.registry import RESULTS
from benchmarks.report import duration, speed_up
from benchmarks.strings import files, mappers

NAME = "scripts"
# The size of each input's file, in hundreds of MB, and how many times it is named.
INPUTS = {"100MB": (1, 1), "1GB": (10, 1), "10GB": (10, 10)}
HEADER = ["Input", "loop", "pymr", "Ratio", "loop, peak", "pymr, peak"]

LOOP = f"""import sys
from collections import defaultdict

{inspect.getsource(mappers.traffic_loop)}
for page, size in traffic_loop(sys.argv[1]).items():
    print(page, size)
"""
WITH_PYMR = f"""import sys
import pymr

{inspect.getsource(mappers.traffic)}
for page, size in pymr.map_reduce(traffic, "sum", pymr.lines(sys.argv[1:])).items():
    print(page, size)
"""
# A process inherits its parent's peak, so the script's parent must be small.
LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.check_output(sys.argv[1:], encoding="utf-8")
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([seconds, peak * (1 if sys.platform == "darwin" else 1024), output]))
"""


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str

    def totals(self, times: int = 1) -> list[tuple[str, int]]:
        return [
            (page, int(size) * times) for page, size in map(str.split, self.output.splitlines())
        ]


def run(name: str, source: str, paths: list[str]) -> Run:
    script = RESULTS / f"traffic_{name}.py"
    script.write_text(source, encoding="utf-8")
    # An installed package has its bytecode cached, and a user's output is buffered.
    unusual = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    environment = {key: value for key, value in os.environ.items() if key not in unusual}
    command = [sys.executable, "-c", LAUNCHER, sys.executable, str(script), *paths]
    return Run(*json.loads(subprocess.check_output(command, env=environment)))


def measure(name: str, rounds: int) -> list[str]:
    """Where the file is named several times, the loop reads it once, and is only the check."""
    size, times = INPUTS[name]
    path = files.access_log_of_size(size)
    rounds = rounds if times == 1 else 1
    loop = min(run("loop", LOOP, [path]) for _ in range(rounds))
    runs = [run("pymr", WITH_PYMR, [path] * times) for _ in range(rounds)]
    if any(each.totals() != loop.totals(times) for each in runs):
        sys.exit(f"pymr's script disagrees with the loop's on {name}. The page is unchanged.")
    seconds, peak = min(runs).seconds, megabytes(max(each.peak_bytes for each in runs))
    if times > 1:
        return [name, "", duration(seconds), "", "", peak]
    ratio = speed_up(loop.seconds / seconds)
    return [
        name,
        duration(loop.seconds),
        duration(seconds),
        ratio,
        megabytes(loop.peak_bytes),
        peak,
    ]


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f} MB"


def report(names: Iterable[str], *, quick: bool = False) -> str:
    rows = [measure(name, 1 if quick else 3) for name in names]
    return markdown([HEADER, ["---", *["--:"] * (len(HEADER) - 1)], *rows])


def publish(page: Path) -> str:
    """Update the page, and return the table."""
    block = report(INPUTS)
    rewrite(page, NAME, block)
    return block
