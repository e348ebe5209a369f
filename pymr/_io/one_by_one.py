"""Items that are in memory, for a consumer who must have each result before the next is begun."""

import itertools
from collections.abc import Callable, Generator
from typing import Any

from pymr._io.source import Source


class OneByOne:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.items_read = 0

    def pass_through(
        self, f: Callable[..., Any], count: int, on_error: Callable[[Exception, int], Any]
    ) -> Generator[Any, None, None]:
        """As `Stream.pass_through`."""
        chunk, taken = self._source.peek().first(count), 0
        try:
            for row in itertools.islice(zip(*chunk.iterators(), strict=False), len(chunk)):
                taken += 1
                try:
                    result = f(*row)
                except Exception as error:
                    result = on_error(error, chunk.position(taken - 1))
                yield result
        finally:
            self.items_read += taken
            self._source.advance(taken)
