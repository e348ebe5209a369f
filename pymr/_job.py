"""A function to call on each item, and what comes of calling it on a chunk."""

import itertools
import math
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import TYPE_CHECKING, Any

from pymr._errors import note_position
from pymr._native._lists import drain
from pymr._sources.chunks import Abandoned, Chunk

if TYPE_CHECKING:
    from pymr._seeding import Streams


class Outcome:
    """The results for the first `done` items of `chunk`. `error` is from the item after them."""

    __slots__ = ("chunk", "done", "error", "results")

    def __init__(
        self, chunk: Chunk, done: int, results: Any, error: BaseException | None = None
    ) -> None:
        self.chunk = chunk
        self.done = done
        self.results = results
        self.error = error


class Job:
    """`f` on each item, or with `star` on each item's values, and then `convert` on the result."""

    is_thread_safe = False
    # Whether `interpret` is array code already, which compiling could not improve.
    is_vectorized = False
    convert: Callable[[Any], Any] | None = None
    streams: "Streams | None" = None
    # Asked before each item; false ends the job there.
    may_continue: Callable[[], bool] | None = None

    def __init__(
        self, f: Callable[..., Any], keeps_errors: bool = False, star: bool = False
    ) -> None:
        self.f = f
        self.keeps_errors = keeps_errors
        self.star = star

    def interpret(self, chunk: Chunk, seconds: float = math.inf) -> Outcome:
        """Call the function on each item, until the chunk or the time runs out."""
        arguments = chunk.iterators()
        if self.may_continue:
            arguments[0] = _while(self.may_continue, arguments[0])
        if self.streams is None:
            return self._call_each(chunk, arguments, seconds)
        arguments[0] = self.streams.before_each(arguments[0], chunk)
        with self.streams.borrowed():
            return self._call_each(chunk, arguments, seconds)

    def _call_each(self, chunk: Chunk, arguments: list[Iterator[Any]], seconds: float) -> Outcome:
        calls: Iterator[Any] = (itertools.starmap if self.star else map)(self.f, *arguments)
        if self.convert:
            calls = map(self.convert, calls)
        results: list[Any] = []
        deadline = perf_counter() + seconds
        while seconds > 0 or not results:
            try:
                if not drain(calls, results, len(chunk) - len(results), seconds):
                    raise RuntimeError("the input shrank during the call")
                break
            except Abandoned:
                break
            except BaseException as error:
                if not self.keeps_errors or not isinstance(error, Exception):
                    return self._failed(chunk, results, error)
                results.append(error)
                seconds = deadline - perf_counter()
        return Outcome(chunk, len(results), results)

    def _failed(self, chunk: Chunk, results: list[Any], error: BaseException) -> Outcome:
        if isinstance(error, Exception):
            note_position(error, chunk.position(len(results)))
        return Outcome(chunk, len(results), results, error)


def _while(may_continue: Callable[[], bool], items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        if not may_continue():
            raise Abandoned
        yield item
