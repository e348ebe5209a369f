"""The command line that times single jobs of a suite."""

import argparse
import time
from collections.abc import Collection
from timeit import repeat

from benchmarks.registry import SUBJECT
from benchmarks.report import duration, table
from benchmarks.strings import scripts
from benchmarks.strings.jobs import Suite
from benchmarks.strings.section import functions_table, measure


def spin(suite: Suite, name: str, calls: int) -> None:
    case = suite.find(name)
    with case.start(SUBJECT, case.inputs()) as call:
        cpu = repeat(call, "gc.enable()", time.process_time, number=1, repeat=calls)
    print(f"{name}: this process's CPU time is {duration(cpu[0])}, then {duration(min(cpu))}")


def main(suite: Suite, description: str | None, sizes: Collection[str] = ()) -> None:
    """`sizes` are those of the whole scripts that may be named too."""
    own = [*suite.cases, *sizes, *suite.functions]
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "name", nargs="+", help=f"{', '.join(own)}, a name in picks.py, or picks for all of those"
    )
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--quick", action="store_true", help="run the loop once; no peer or first call"
    )
    how.add_argument("--spin", type=int, metavar="N", help="only call pymr N times, for a profiler")
    arguments = parser.parse_args()
    names = [n for name in arguments.name for n in (suite.picks() if name == "picks" else [name])]
    if unknown := [name for name in names if name not in own and name not in suite.picks()]:
        known = ", ".join([*own, *suite.picks()])
        parser.error(f"no job {', '.join(unknown)}; choose from {known}")
    cases = [name for name in names if name in suite.cases]
    inputs = [name for name in names if name in sizes]
    functions = [name for name in names if name not in cases + inputs]
    if arguments.spin is not None:
        if inputs or arguments.spin < 1:
            parser.error("--spin takes a positive number, and no whole script")
        for name in names:
            spin(suite, name, arguments.spin)
        return
    if cases:
        print(f"\n{table(measure(suite, cases, quick=arguments.quick))}")
    if functions:
        print(f"\n{functions_table(measure(suite, functions, quick=arguments.quick))}")
    if inputs:
        print(f"\n{scripts.report(inputs, quick=arguments.quick)}")
