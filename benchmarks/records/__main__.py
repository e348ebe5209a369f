"""Time some jobs on records, leaving the page alone. `python -m benchmarks` rewrites it."""

from benchmarks.records.jobs import SUITE
from benchmarks.strings.command import main

if __name__ == "__main__":
    main(SUITE, __doc__)
