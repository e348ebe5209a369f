"""Run each hazard on each library, and rewrite the table on the comparison page."""

import os
import platform
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path

from benchmarks.registry import ROOT
from benchmarks.report import with_block

NAME = "behaviour"
PAGE = ROOT / "docs" / "comparison.md"
HANG_SECONDS = 8
# Imported, not run as __main__, as a project's own module would be.
LAUNCH = "import sys; from benchmarks.hazards import main; main(*sys.argv[1:])"


def verdict(library: str, job: str) -> str:
    environment = {name: value for name, value in os.environ.items() if "PYMR_" not in name}
    with subprocess.Popen(
        [sys.executable, "-c", LAUNCH, library, job],
        cwd=ROOT,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            printed = process.communicate(timeout=HANG_SECONDS)[0].split()
        except subprocess.TimeoutExpired:
            # The new session's group holds this job and its workers, and nothing else.
            os.killpg(process.pid, signal.SIGKILL)
            return "hang"
    verdicts = [word for word in printed if word in ("right", "wrong", "error")]
    if not verdicts:
        sys.exit(f"{job} gave no verdict on {library}; the table is unchanged.")
    return verdicts[-1]


def table() -> str:
    from benchmarks.hazards import JOBS, LIBRARIES

    with ThreadPoolExecutor(2) as jobs:
        columns = [jobs.map(partial(verdict, library), JOBS) for library in LIBRARIES]
        lines = [["Case", *LIBRARIES], ["---"] * (len(LIBRARIES) + 1)]
        for job, *verdicts in zip(JOBS.values(), *columns, strict=True):
            cells = [word if word == "right" else f"**{word}**" for word in verdicts]
            lines.append([job.__doc__, *cells])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def publish(page: Path) -> str:
    """Update the page, and return the table."""
    verdicts = table()
    setting = (
        f"<sub>{platform.system()}; Python {platform.python_version()}, "
        f"pymr {version('pymr')}, joblib {version('joblib')}.</sub>"
    )
    text = with_block(page.read_text(encoding="utf-8"), NAME, f"{verdicts}\n\n{setting}")
    page.write_text(text, encoding="utf-8")
    return verdicts
