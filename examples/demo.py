"""Find the primes below 50,000 by trial division: the plain loop beside pymr."""

import time
from collections.abc import Callable

import pymr

NUMBERS = range(50_000)


def is_prime(n: int) -> bool:
    if n < 2:
        return False
    for divisor in range(2, n):  # noqa: SIM110
        if n % divisor == 0:
            return False
    return True


def timed(run: Callable[[], list[bool]]) -> tuple[list[bool], float]:
    started = time.perf_counter()
    return run(), time.perf_counter() - started


print(pymr.explain(is_prime, NUMBERS))
expected, loop_seconds = timed(lambda: [is_prime(n) for n in NUMBERS])
print(f"{'the plain loop':<24}{loop_seconds:8.3f} s  {sum(expected)} primes")
for label in ("pymr.map, first call", "pymr.map, again"):
    results, seconds = timed(lambda: pymr.map(is_prime, NUMBERS))
    if results != expected:
        raise SystemExit("pymr's list differs from the loop's")
    print(f"{label:<24}{seconds:8.3f} s  the same list, {loop_seconds / seconds:.0f}x faster")
