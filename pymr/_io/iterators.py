"""What can be told about an iterator by looking at it."""

import functools
import gc
import io
import itertools
import os
import select
import stat
import threading
from collections.abc import Callable, Iterator
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any

_CONTAINERS: tuple[Any, ...] = ([], (), "", "é", b"", set(), {}, {}.values(), {}.items())
_PLAIN = frozenset(
    {
        *(type(iter(each)) for each in (*_CONTAINERS, range(0), range(2**64))),
        *(type(reversed([])), itertools.count, itertools.repeat, itertools.product),
        *(itertools.combinations, itertools.combinations_with_replacement, itertools.permutations),
        *(io.TextIOWrapper, io.BufferedReader, io.StringIO, io.BytesIO),
    }
)
_WRAPPERS = frozenset({zip, enumerate, itertools.islice, itertools.pairwise, itertools.zip_longest})
_SCALARS = frozenset({int, float, bool, complex, str, bytes, type(None)})
_LONGEST_PATH = 4096
_CONNECTIONS = ("socket", "SSLSocket", "Connection")
# An iterator that asks a server for each page gets its answer whatever becomes of the results.
_ASKS = frozenset({"send", "sendall", "request", "execute", "urlopen", "post", "json"})
_MOST_OBJECTS = 500


def is_plain(iterator: object) -> bool:
    """Whether reading it runs none of the user's code, and so changes nothing."""
    if type(iterator) not in _WRAPPERS:
        return type(iterator) in _PLAIN
    parts = gc.get_referents(iterator)
    parts += [inner for part in parts if type(part) is tuple for inner in part]
    return all(is_plain(part) for part in parts if isinstance(part, Iterator))


def holds_iterator(item: Any, depth: int = 3) -> bool:
    if isinstance(item, tuple | list | dict):
        parts = itertools.islice(item.values() if isinstance(item, dict) else item, 16)
        return depth > 0 and any(holds_iterator(part, depth - 1) for part in parts)
    return hasattr(type(item), "__next__")


def is_existing_path(value: object) -> bool:
    is_text = isinstance(value, str) and len(value) < _LONGEST_PATH
    return (is_text or isinstance(value, os.PathLike)) and os.path.exists(value)  # type: ignore[arg-type]


def is_constant(item: object) -> bool:
    """Whether nothing that its iterator does could alter what it means."""
    if type(item) is tuple:
        return all(map(is_constant, item))
    return type(item) in _SCALARS and not is_existing_path(item)


def parts_of(iterator: object) -> list[Any]:
    """The nearest of the objects that it holds or names."""
    found, seen = [iterator], {id(iterator)}
    for holder in found:
        for part in _held_by(holder):
            is_new = (gc.is_tracked(part) or type(part) is dict) and id(part) not in seen
            if is_new and len(found) < _MOST_OBJECTS:
                seen.add(id(part))
                found.append(part)
    return found


def _held_by(holder: Any) -> list[Any]:
    if isinstance(holder, type | ModuleType):
        return [vars(holder).get("__next__")]
    if type(holder) is FunctionType:
        names, scope = holder.__code__.co_names, holder.__globals__
        held = [scope[name] for name in names if name in scope]
        modules = [vars(each) for each in held if isinstance(each, ModuleType)]
        held += [module[name] for module in modules for name in names if name in module]
        # Other functions lead into libraries, whose connections are their own affair.
        kept = [each for each in held if getattr(each, "__globals__", scope) is scope]
        return [*kept, *(holder.__closure__ or ())]
    if type(holder).__name__ in ("PoolManager", "ConnectionPool"):
        return []
    if isinstance(holder, list | tuple | dict | set) and len(holder) > 32:
        return []
    return gc.get_referents(holder)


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
