"""Time sections of the benchmarks, and rewrite their tables on the benchmark page."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import behaviour, breadth, cluster, long_jobs, versus_numba, wide
from benchmarks.containers import section as containers
from benchmarks.records import jobs as records
from benchmarks.registry import RESULTS, ROOT, sections
from benchmarks.report import publish
from benchmarks.science import section as science
from benchmarks.strings import jobs, scripts
from benchmarks.strings import section as strings

PAGE = ROOT / "docs" / "benchmarks.md"
# The sections that do their own timing, and the page of each.
SCRIPTS: dict[str, tuple[Callable[[Path], str], Path]] = {
    breadth.NAME: (breadth.publish, PAGE),
    containers.NAME: (containers.publish, PAGE),
    jobs.MAPPERS: (strings.publish_mappers, PAGE),
    jobs.FUNCTIONS: (strings.publish_functions, PAGE),
    scripts.NAME: (scripts.publish, PAGE),
    records.RECORDS: (records.publish_records, PAGE),
    records.REGEX: (records.publish_regex, PAGE),
    versus_numba.NAME: (versus_numba.publish, PAGE),
    science.NAME: (science.publish, PAGE),
    long_jobs.NAME: (long_jobs.publish, PAGE),
    wide.NAME: (wide.publish, PAGE),
    behaviour.NAME: (behaviour.publish, behaviour.PAGE),
    # Last, since starting a Dask cluster sets BLAS thread limits in this process's environment.
    cluster.NAME: (cluster.publish, PAGE),
}


def measure(section: str, seconds: float) -> Path:
    """Run the section in a process of its own, and return its file of results."""
    RESULTS.mkdir(parents=True, exist_ok=True)
    results = RESULTS / f"{section}.json"
    command = [
        *(sys.executable, "-m", "pytest", "benchmarks/timing.py", "-qx", "--timeout=0"),
        f"--benchmark-json={results}",
        f"--benchmark-max-time={seconds}",
        "--benchmark-min-rounds=1",
        "--benchmark-quiet",
    ]
    environment = os.environ | {"PYMR_BENCH_SECTION": section}
    if subprocess.run(command, cwd=ROOT, env=environment, check=False).returncode:
        sys.exit(f"The section {section} failed; its table is unchanged.")
    return results


def main() -> None:
    known = [*sections(), *SCRIPTS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("section", nargs="*", help=f"{', '.join(known)} (default: all)")
    parser.add_argument("--seconds", type=float, default=0.2, help="budget for each contender")
    parser.add_argument("--page", type=Path, help="the page to rewrite, in place of the manual's")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.section if name not in known]:
        parser.error(f"no section {', '.join(unknown)}; choose from {', '.join(known)}")
    if arguments.page and not arguments.page.is_file():
        parser.error(f"no page {arguments.page}")
    for section in arguments.section or known:
        if section in SCRIPTS:
            script, page = SCRIPTS[section]
            table = script(arguments.page or page)
        else:
            table = publish(section, measure(section, arguments.seconds), arguments.page or PAGE)
        print(f"\n{section}\n{table}\n", flush=True)


if __name__ == "__main__":
    main()
