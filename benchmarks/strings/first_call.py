"""Print the seconds of pymr's first call, given a case's name, and its pickled inputs on stdin."""

import pickle
import sys
import time

from benchmarks.registry import SUBJECT
from benchmarks.strings.jobs import BASELINE, find


def main(name: str) -> None:
    case, inputs = find(name), pickle.load(sys.stdin.buffer)
    with case.start(SUBJECT, inputs) as call, case.start(BASELINE, inputs) as loop:
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        if not case.agrees(result, loop()):
            sys.exit(f"pymr's first call disagrees with the loop on {name}.")
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
