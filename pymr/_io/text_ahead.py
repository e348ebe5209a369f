"""Reads several files at once, and hands on their contents in order."""

import contextlib
import functools
import itertools
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from typing import Generic, TypeVar

from pymr._base.threads import in_order

Item = TypeVar("Item")

# Threads work in rounds, so that none is alive when the caller forks, and Ctrl-C waits for no file.
_ROUND_SECONDS = 0.25
_FILES_FOR_A_THREAD = 2
_ITEMS_FOR_A_FILE = 4


def chained(files: Iterable[Generator[Item | None, None, None]], threads: int) -> Iterator[Item]:
    """Equivalent to `chain(*files)` without its Nones, with which a file offers to pause."""
    unopened = map(_Reader[Item], files)
    readers: deque[_Reader[Item]] = deque()
    try:
        while True:
            readers += itertools.islice(unopened, _FILES_FOR_A_THREAD * threads - len(readers))
            if not readers:
                return
            read = functools.partial(_Reader.read, until=time.monotonic() + _ROUND_SECONDS)
            deque(in_order(read, [each for each in readers if each.is_hungry], threads), maxlen=0)
            while readers:
                yield from readers[0].taken()
                if not readers[0].has_ended:
                    break
                readers.popleft()
    finally:
        for reader in readers:
            # After a second Ctrl-C, a thread may still be in it.
            with contextlib.suppress(ValueError):
                reader.file.close()


class _Reader(Generic[Item]):
    def __init__(self, file: Generator[Item | None, None, None]) -> None:
        self.file = file
        self.has_ended = False
        self._items: deque[Item] = deque()
        self._failure: Exception | None = None

    @property
    def is_hungry(self) -> bool:
        return not self.has_ended and len(self._items) < _ITEMS_FOR_A_FILE

    def read(self, until: float) -> None:
        try:
            while self.is_hungry and time.monotonic() < until:
                if (item := next(self.file)) is not None:
                    self._items.append(item)
        except StopIteration:
            self.has_ended = True
        except Exception as error:
            self.has_ended, self._failure = True, error

    def taken(self) -> Iterator[Item]:
        while self._items:
            yield self._items.popleft()
        if self._failure:
            raise self._failure
