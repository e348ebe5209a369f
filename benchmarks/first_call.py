"""Print the seconds that pymr's first call takes, given a section and the name of a case."""

import sys
import time

from benchmarks.registry import SUBJECT, sections


def main(section: str, name: str) -> None:
    (case,) = (case for case in sections()[section] if case.name == name)
    with case.start(SUBJECT, case.inputs()) as call:
        start = time.perf_counter()
        _held_until_timed = call()
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
