"""Print the seconds of pymr's first call, given a suite's module and a case's name.

On stdin are two pickles: the inputs, and the loop's result.
"""

import importlib
import pickle
import sys
import time

from benchmarks.registry import SUBJECT


def main(module: str, name: str) -> None:
    case = importlib.import_module(module).SUITE.find(name)
    inputs = pickle.load(sys.stdin.buffer)
    with case.start(SUBJECT, inputs) as call:
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
    if not case.agrees(result, pickle.load(sys.stdin.buffer)):
        # The order of a set of strings differs between processes, so the loop may too.
        with case.start(next(iter(case.contenders)), inputs) as loop:
            if not case.agrees(result, loop()):
                sys.exit(f"pymr's first call disagrees with the loop on {name}.")
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
