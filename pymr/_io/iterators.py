"""What can be told about an iterator by looking at it."""

import gc
import io
import itertools
import opcode
import os
from collections.abc import Iterator
from types import FunctionType, ModuleType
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


def has_several_yields(rows: object) -> bool:
    """Then its first item, perhaps a header, says little about the rest."""
    code = getattr(rows, "gi_code", None)
    return code is not None and code.co_code[::2].count(opcode.opmap["YIELD_VALUE"]) > 1
