"""Print how pymr's first call compares with the loop, given a function's name and a job's size."""

import json
import sys
import time

import pymr
from benchmarks.containers import CORPUS
from benchmarks.exactness import fingerprint


def main(name: str, count: str) -> None:
    (entry,) = (entry for entry in CORPUS if entry.name == name)
    f, items = entry.function, entry.items(int(count))
    start = time.perf_counter()
    results = pymr.map(f, items)
    first_call = time.perf_counter() - start
    # Or the collector would charge the loop for walking them.
    given = fingerprint(results)
    del results
    start = time.perf_counter()
    expected = list(map(f, items))
    loop = time.perf_counter() - start
    print(json.dumps([first_call, loop, given == fingerprint(expected)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
