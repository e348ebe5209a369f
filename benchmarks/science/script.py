"""One job as a whole script, for pymr or for Numba. Prints the seconds that the call took."""

import sys
from time import perf_counter

from benchmarks.science.jobs import JOBS


def main(name: str, library: str) -> None:
    job = JOBS[name]
    items = job.items()
    if library == "numba":
        from benchmarks.science.rivals import RIVALS

        start = perf_counter()
        RIVALS[name](job.for_numba(items))
    else:
        import pymr

        start = perf_counter()
        pymr.map(job.function, items, seed=job.seed)
    print(perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
