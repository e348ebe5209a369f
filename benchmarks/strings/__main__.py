"""Time some text jobs, leaving the page alone. `python -m benchmarks` rewrites it."""

from benchmarks.strings import scripts
from benchmarks.strings.command import main
from benchmarks.strings.jobs import SUITE

if __name__ == "__main__":
    main(SUITE, __doc__, scripts.INPUTS)
