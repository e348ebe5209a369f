"""A function to call on each item, and what comes of calling it on a chunk."""

import math
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, NamedTuple

from pymr._native._lists import drain
from pymr._sources.chunks import Chunk

_NOTE = "pymr: raised for the item"


class Abandoned(BaseException):
    """Ends a chunk early. The item in hand has had no effect, and will be run again."""


class Outcome(NamedTuple):
    """The results for a chunk's first `done` items. `error` is from the item after them."""

    done: int
    results: Any
    error: Exception | None = None


class Job:
    __slots__ = ("f", "keeps_errors", "may_continue")

    def __init__(self, f: Callable[..., Any], keeps_errors: bool = False) -> None:
        self.f = f
        self.keeps_errors = keeps_errors
        # Asked before each item; false ends the job there.
        self.may_continue: Callable[[], bool] | None = None

    def interpret(self, chunk: Chunk, seconds: float = math.inf) -> Outcome:
        """Call the function on each item, until the chunk or the time runs out."""
        arguments = chunk.iterators()
        if self.may_continue:
            arguments[0] = _while(self.may_continue, arguments[0])
        calls = map(self.f, *arguments)
        results: list[Any] = []
        deadline = perf_counter() + seconds
        while True:
            try:
                drain(calls, results, len(chunk) - len(results), seconds)
            except Abandoned:
                pass
            except Exception as error:
                if not self.keeps_errors:
                    return Outcome(len(results), results, error)
                results.append(error)
                seconds = deadline - perf_counter()
                if seconds > 0:
                    continue
            return Outcome(len(results), results)


def _while(may_continue: Callable[[], bool], items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        if not may_continue():
            raise Abandoned
        yield item


def note_position(error: BaseException, position: int) -> BaseException:
    # Not add_note: a frozen exception refuses it, and one that is raised again would collect more.
    attributes = vars(error)
    notes = [note for note in attributes.get("__notes__", ()) if not str(note).startswith(_NOTE)]
    attributes["__notes__"] = [*notes, f"{_NOTE} at index {position}"]
    return error
