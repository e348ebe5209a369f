"""Time some of the jobs, leaving the page alone. `python -m benchmarks` rewrites it."""

import argparse

from benchmarks.science import section
from benchmarks.science.jobs import JOBS

COSTS = "costs"


def main() -> None:
    jobs = JOBS | section.AGAINST_LOOP
    known = ", ".join([*jobs, COSTS])
    parser = argparse.ArgumentParser(prog="python -m benchmarks.science", description=__doc__)
    parser.add_argument("name", nargs="*", help=f"{known} (default: those with a Numba version)")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--quick", action="store_true", help="against the loop alone")
    how.add_argument("--scripts", action="store_true", help="also as whole scripts")
    arguments = parser.parse_args()
    names = arguments.name or list(JOBS)
    if unknown := [name for name in names if name not in jobs and name != COSTS]:
        parser.error(f"no job {', '.join(unknown)}; choose from {known}")
    rivalled = [name for name in names if name in JOBS and not arguments.quick]
    if alone := [jobs[name] for name in names if name in jobs and name not in rivalled]:
        print(f"\n{section.loop_table(alone)}")
    if COSTS in names:
        print(f"\n{section.costs_table()}")
    if rivalled:
        print(f"\n{section.warm_table(rivalled)}")
    if rivalled and arguments.scripts:
        print(f"\n{section.scripts_table(rivalled)}")


if __name__ == "__main__":
    main()
