"""What `checkpoint=` costs: on items of a millisecond, and for each cheap item."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

import pymr

_ITEMS = 1500
_CHEAP_ITEMS = 1_000_000


class Timing(NamedTuple):
    """The best seconds without a checkpoint, with a new one, and with one that has every result."""

    name: str
    items: int
    plain: float
    saving: float
    resuming: float

    @property
    def overhead(self) -> float:
        return self.saving / self.plain - 1

    @property
    def seconds_per_item(self) -> float:
        return (self.saving - self.plain) / self.items


def a_millisecond(x: int) -> str:
    """By the thread's own clock, so that it is the same work on any machine."""
    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        pass
    return hashlib.sha256(b"%d" % x).hexdigest()


def _timed(name: str, items: int, job: Callable[..., object], rounds: int) -> Timing:
    best = [float("inf")] * 3
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "job.db")
            for place, checkpoint in enumerate([None, path, path]):
                started = time.perf_counter()
                job(checkpoint=checkpoint)
                best[place] = min(best[place], time.perf_counter() - started)
    return Timing(name, items, *best)


def _numbers() -> Iterable[int]:
    yield from range(_ITEMS)


def millisecond_items(rounds: int = 5) -> list[Timing]:
    f, xs = a_millisecond, range(_ITEMS)
    jobs: dict[str, Callable[..., object]] = {
        "map": lambda **how: pymr.map(f, xs, **how),
        "map, on one core": lambda **how: pymr.map(f, xs, engine="serial", **how),
        "imap of a generator": lambda **how: list(pymr.imap(f, _numbers(), **how)),
    }
    return [_timed(name, _ITEMS, job, rounds) for name, job in jobs.items()]


def cheap_items(rounds: int = 3) -> list[Timing]:
    def mapping(f: Callable[[Any], Any], xs: Any) -> Callable[..., object]:
        return lambda **how: pymr.map(f, xs, **how)

    numbers = np.arange(_CHEAP_ITEMS)
    jobs = {
        "an array of numbers": mapping(lambda x: x * x + 1, numbers),
        "a list of numbers": mapping(lambda x: x * x + 1, numbers.tolist()),
        "a list of strings": mapping(str.upper, [f"word {x}" for x in range(_CHEAP_ITEMS)]),
    }
    return [_timed(name, _CHEAP_ITEMS, job, rounds) for name, job in jobs.items()]


def main() -> None:
    for each in (*millisecond_items(), *cheap_items()):
        print(
            f"{each.name:20} {each.plain:6.3f} s plain, {each.saving:6.3f} s saving "
            f"({each.overhead:+.1%}, {1e6 * each.seconds_per_item:.2f} µs an item), "
            f"{each.resuming:6.3f} s resuming"
        )


if __name__ == "__main__":
    main()
