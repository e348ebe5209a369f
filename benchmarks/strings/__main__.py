"""Time some text jobs, leaving the page alone. `python -m benchmarks` rewrites it."""

import argparse
import time
from timeit import repeat

from benchmarks.registry import SUBJECT
from benchmarks.report import duration, table
from benchmarks.strings import jobs, scripts
from benchmarks.strings.section import functions_table, measure


def spin(name: str, calls: int) -> None:
    case = jobs.find(name)
    with case.start(SUBJECT, case.inputs()) as call:
        cpu = repeat(call, "gc.enable()", time.process_time, number=1, repeat=calls)
    print(f"{name}: this process's CPU time is {duration(cpu[0])}, then {duration(min(cpu))}")


def main() -> None:
    own = [*jobs.MAPPER_CASES, *scripts.INPUTS, jobs.STRIP_LOWER]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.strings", description=__doc__)
    parser.add_argument(
        "name", nargs="+", help=f"{', '.join(own)}, a key of picks.PLAIN, or picks for all thirty"
    )
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--quick", action="store_true", help="run the loop once; no peer or first call"
    )
    how.add_argument("--spin", type=int, metavar="N", help="only call pymr N times, for a profiler")
    arguments = parser.parse_args()
    names = [
        n for name in arguments.name for n in (jobs.functions() if name == "picks" else [name])
    ]
    if unknown := [name for name in names if name not in own and name not in jobs.functions()]:
        known = ", ".join([*own, *jobs.functions()])
        parser.error(f"no job {', '.join(unknown)}; choose from {known}")
    mappers = [name for name in names if name in jobs.MAPPER_CASES]
    inputs = [name for name in names if name in scripts.INPUTS]
    functions = [name for name in names if name not in mappers + inputs]
    if arguments.spin is not None:
        if inputs or arguments.spin < 1:
            parser.error("--spin takes a positive number, and only mappers and functions")
        for name in names:
            spin(name, arguments.spin)
        return
    if mappers:
        print(f"\n{table(measure(mappers, quick=arguments.quick))}")
    if functions:
        print(f"\n{functions_table(measure(functions, quick=arguments.quick))}")
    if inputs:
        print(f"\n{scripts.report(inputs, quick=arguments.quick)}")


if __name__ == "__main__":
    main()
