"""The plain loop beside pymr: primes by trial division, then the bytes served for each page."""

import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import pymr

NUMBERS = range(50_000)
LOG_LINES = 1_000_000


def is_prime(n: int) -> bool:
    if n < 2:
        return False
    for divisor in range(2, n):  # noqa: SIM110
        if n % divisor == 0:
            return False
    return True


def traffic(line: str) -> Iterator[tuple[str, int]]:
    parts = line.split()
    if parts[8] == "200":
        yield parts[6], int(parts[9])


def traffic_loop(log: Path) -> dict[str, int]:
    totals: dict[str, int] = defaultdict(int)
    with open(log, encoding="utf-8") as file:
        for line in file:
            parts = line.split()
            if parts[8] == "200":
                totals[parts[6]] += int(parts[9])
    return totals


def write_log(log: Path) -> None:
    rng = random.Random(0)
    requests = [
        f"192.0.2.{rng.randrange(256)} - - [14/Nov/2023:22:13:{rng.randrange(60):02} +0000] "
        f'"GET /products/{rng.randrange(1000)} HTTP/1.1" '
        f"{rng.choice([200, 200, 200, 404])} {rng.randrange(50_000)}\n"
        for _ in range(10_000)
    ]
    with open(log, "w", encoding="utf-8") as file:
        file.writelines(rng.choices(requests, k=LOG_LINES))


def timed(run: Callable[[], object]) -> tuple[object, float]:
    started = time.perf_counter()
    return run(), time.perf_counter() - started


def compare(name: str, loop: Callable[[], object], with_pymr: Callable[[], object]) -> None:
    expected, loop_seconds = timed(loop)
    print(f"{'the plain loop':<30}{loop_seconds:8.3f} s")
    for label in (f"{name}, first call", f"{name}, again"):
        answer, seconds = timed(with_pymr)
        if answer != expected:
            raise SystemExit(f"{name}'s answer differs from the loop's")
        speed = loop_seconds / seconds
        print(f"{label:<30}{seconds:8.3f} s  the same answer, {speed:.1f}x the speed")


print(f"Which of {len(NUMBERS):,} numbers are prime?")
print(pymr.explain(is_prime, NUMBERS))
compare("pymr.map", lambda: [is_prime(n) for n in NUMBERS], lambda: pymr.map(is_prime, NUMBERS))

print(f"\nHow many bytes did each page serve, in a log of {LOG_LINES:,} lines?")
with tempfile.TemporaryDirectory() as folder:
    log = Path(folder, "access.log")
    write_log(log)
    compare(
        "pymr.map_reduce",
        lambda: traffic_loop(log),
        lambda: pymr.map_reduce(traffic, "sum", pymr.lines(log)),
    )
