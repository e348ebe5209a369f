"""Whether reading an iterator would wait, as on a queue, a pipe or a socket."""

import functools
import io
import os
import select
import stat
import threading
from collections.abc import Callable
from types import BuiltinMethodType, FunctionType, MethodType
from typing import Any

from pymr._io.iterators import parts_of

_CONNECTIONS = ("socket", "SSLSocket", "Connection")
# An iterator that asks a server for each page gets its answer whatever becomes of the results.
_ASKS = frozenset({"send", "sendall", "request", "execute", "urlopen", "post", "json"})


def readiness_tests(iterator: object) -> list[Callable[[], object]]:
    """For each queue, pipe or socket that it may wait on, a test of whether that has data."""
    parts = parts_of(iterator)
    codes = [part.__code__ for part in parts if type(part) is FunctionType]
    names = {name for code in codes for name in code.co_names}
    names |= {part.__name__ for part in parts if type(part) in (MethodType, BuiltinMethodType)}
    # A pause ends by itself, and needs only that results are not held back for long.
    tests: list[Callable[[], object]] = [lambda: True] * ("sleep" in names)
    tests += [functools.partial(_has_data, 0)] * ("input" in names)
    for part in parts:
        kind = type(part)
        if any("Queue" in base.__name__ for base in kind.__mro__) and hasattr(kind, "empty"):
            tests += [functools.partial(_has_items, part)] * ("get" in names)
        elif isinstance(part, threading.Event):
            tests += [part.is_set] * ("wait" in names)
        elif _can_block(part) and (kind is io.FileIO or names.isdisjoint(_ASKS)):
            tests.append(functools.partial(_has_data, part))
    return tests


def _can_block(part: Any) -> bool:
    if type(part) is not io.FileIO and type(part).__name__ not in _CONNECTIONS:
        return False
    try:
        is_input = type(part) is not io.FileIO or part.readable()
        return is_input and not stat.S_ISREG(os.fstat(part.fileno()).st_mode)
    except (AttributeError, OSError, ValueError):
        return False


def _has_items(queue: Any) -> bool:
    return not queue.empty()


def _has_data(stream: Any) -> bool:
    poll = select.poll()
    try:
        poll.register(stream, select.POLLIN)
    except ValueError:
        return True  # It is closed, so nothing will wait on it.
    return bool(poll.poll(0))
