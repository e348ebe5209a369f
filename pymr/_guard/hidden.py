"""Finds state that only C code can see, by computing some items again.

Their results may differ from the first time because of what the process has done since, or because
of a clock or true entropy, which are harmless. Twins tell the two apart: they have one history.
"""

import contextlib
import os
import pickle
from collections.abc import Callable, Iterator
from typing import Any

from pymr._guard.readings import digest

Digests = list[int | None]

_MOST_PARTS = 1000
# A coarse clock can give twins the same reading by chance.
_TWIN_RUNS = 3


def digests(results: object) -> Digests:
    """One for each part, so that a timing beside a value does not hide it."""
    return list(map(digest, _parts(results, _MOST_PARTS)))


def _parts(value: Any, most: int) -> Iterator[object]:
    if type(value) in (list, tuple, dict) and 0 < 2 * len(value) <= most:
        for part in value.values() if type(value) is dict else value:
            yield from _parts(part, most // (len(value) + 1))
    else:
        yield value


def difference(run: Callable[[], object], in_the_caller: Digests, had_threads: bool) -> str | None:
    """Why this worker cannot give the loop's results, if `run` shows that."""
    second = digests(run())
    if second == in_the_caller:
        return None
    runs, steady = [second], _same_parts(second, second)
    for _ in range(_TWIN_RUNS):
        ours, twins = _with_a_twin(run)
        runs.append(ours)
        if not (steady := (steady & _same_parts(ours, twins)) - _same_parts(*runs, in_the_caller)):
            return None
    if steady - _same_parts(*runs):
        return "its results depend on state inside a C library, such as a random generator"
    return "its library calls round differently on fewer threads" if had_threads else None


def _same_parts(*runs: Digests) -> set[int]:
    columns = enumerate(zip(*runs, strict=False))
    return {index for index, parts in columns if len(set(parts)) == 1}


def _with_a_twin(run: Callable[[], object]) -> tuple[Digests, Digests]:
    reader, writer = os.pipe()
    with open(reader, "rb") as pipe:
        if not (twin := os.fork()):
            try:
                with open(writer, "wb") as answer:
                    pickle.dump(digests(run()), answer)
            finally:
                os._exit(0)
        os.close(writer)
        ours, data = digests(run()), pipe.read()
    # The program may be ignoring SIGCHLD.
    with contextlib.suppress(ChildProcessError):
        os.waitpid(twin, 0)
    return ours, pickle.loads(data) if data else []
