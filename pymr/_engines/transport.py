"""Chunks and replies as bytes. Objects that both sides have travel as references, not as copies."""

import functools
import io
import pickle
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from typing import Any, BinaryIO

import numpy as np

from pymr._engines.base import Reply
from pymr._engines.exceptions import reduce_exception
from pymr._engines.transcript import Event
from pymr._guard import watch
from pymr._guard.roles import Role, role_of
from pymr._io.chunks import Chunk
from pymr._native._lists import find_by_id, unpack_set

# Objects, by the id that they have in the process that dumps them.
Shared = dict[int, Any]
Tables = tuple[Shared, ...]
Find = Callable[[int], object]

_FIXED = (Role.ATOM, Role.OPAQUE, Role.CLASS, Role.FUNCTION, Role.MODULE, Role.MEMBER)
# Common results, which need no closer look.
_PICKLED_AS_THEY_ARE = frozenset({complex, date, datetime, timedelta, np.float64, np.int64})
# An array that has come this way owns its memory, so a view of it leads back to it.
_CHUNK_PROTOCOL = 4


def pickler(file: Any, tables: Tables, base: Any = pickle.Pickler, protocol: int = 5) -> Any:
    """Its `used` lists the objects that went as references. With no tables, it is plain pickle."""
    return _pickler_class(base)(file, tables, protocol)


@functools.cache
def _pickler_class(base: Any) -> Any:
    class Pickler(base):  # type: ignore[misc]
        def __init__(self, file: Any, tables: Tables, protocol: int) -> None:
            super().__init__(file, protocol)
            self.tables = tables
            self.used: list[Any] = []
            self._packed: dict[int, Any] = {}
            self.persistent_id = functools.partial(find_by_id, tables, self.used, self._packed)

        def copied(self) -> set[int]:
            """The ids of the objects that went as copies."""
            return {*self.memo.copy(), *self._packed}

        def reducer_override(self, target: object) -> Any:
            if type(target) in _PICKLED_AS_THEY_ARE:
                return NotImplemented
            if isinstance(target, BaseException):
                return reduce_exception(target)
            if isinstance(target, re.Match):
                return _reduce_match(target)
            return getattr(super(), "reducer_override", _by_default)(target)

    return Pickler


def _by_default(_: object) -> Any:
    return NotImplemented


def _reduce_match(match: re.Match[Any]) -> Any:
    """Pickle refuses a match, so it travels as the search that finds it again."""
    for start in (match.pos, match.start()):
        for method in (match.re.search, match.re.fullmatch):
            again = method(match.string, start, match.endpos)
            if again and again.regs == match.regs:
                return method, (match.string, start, match.endpos)
    return NotImplemented


def dumps(
    value: object,
    tables: Tables,
    base: Any = pickle.Pickler,
    has_changed: Callable[[], object] | None = None,
) -> bytes:
    """If `has_changed()`, the other side's objects are out of date, and copies go instead."""
    file = io.BytesIO()
    writer = pickler(file, tables, base)
    writer.dump(value)
    if has_changed and not all(map(is_fixed, set(map(type, writer.used)))) and has_changed():
        return dumps(value, only_fixed(tables), base)
    return file.getvalue()


def only_fixed(tables: Tables) -> Tables:
    """Without the objects that a worker could change."""
    entries = (entry for table in tables for entry in table.items())
    return ({key: x for key, x in entries if id(x) == key and is_fixed(type(x))},)


def is_fixed(kind: type) -> bool:
    return role_of(kind) in _FIXED


class Unpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO, find: Find) -> None:
        super().__init__(file)
        self.persistent_load = functools.partial(_resolve, find)  # type: ignore[method-assign]


def _resolve(find: Find, key: int | list[Any]) -> object:
    return unpack_set(key) if isinstance(key, list) else find(key)


def by_owner(instances: list[Any]) -> Shared:
    """A table for their dicts. One that is made after a fork has another id on the other side."""
    return {id(vars(each)): -id(each) for each in instances}


def finder(tables: Tables, otherwise: Callable[[], Shared] = dict) -> Find:
    def find(key: int) -> object:
        if key < 0:
            return vars(find(-key))
        for table in tables:
            if key in table:
                return table[key]
        return otherwise()[key]

    return find


def load(file: BinaryIO, find: Find) -> Any:
    return Unpickler(file, find).load()


def loads(data: bytes, find: Find) -> Any:
    return load(io.BytesIO(data), find)


def dump_chunk(chunk: Chunk, tables: Tables, base: Any = pickle.Pickler) -> tuple[bytes, list[Any]]:
    """The chunk, and then a list of the objects in it, so that a reply can refer to them."""
    trimmed, file = chunk.trimmed(), io.BytesIO()
    writer = pickler(file, tables, base, _CHUNK_PROTOCOL)
    try:
        writer.dump(trimmed)
    except Exception:
        for index in range(len(chunk)):
            item = [column[index] for column in trimmed.columns]
            if (why := _refusal(item, tables, base)) is not None:
                raise _cannot_pickle("the item", chunk, index, why) from None
        raise
    reached = watch.of_any_items(trimmed, defers_large=True).objects
    objects = [reached[key] for key in reached.keys() & writer.copied()]
    writer.dump(objects)
    return file.getvalue(), objects


def load_pair(file: BinaryIO, find: Find) -> tuple[Any, Any]:
    """A chunk or a job, and the objects in it."""
    reader = Unpickler(file, find)
    return reader.load(), reader.load()


def dump_reply(
    reply: Reply,
    chunk: Chunk,
    tables: Tables,
    has_changed: Callable[[], object] | None,
    base: Any = pickle.Pickler,
) -> bytes:
    """Where something cannot be pickled, the reply ends there, with an error that names it."""
    try:
        return dumps(reply, tables, base, has_changed)
    except Exception:
        events = tuple(printable(event, tables, base) for event in reply.events)
        reply = reply._replace(events=events)
    is_one_for_each = isinstance(reply.results, list)
    for index, result in enumerate(reply.results if is_one_for_each else [reply.results]):
        if (why := _refusal(result, tables, base)) is not None:
            what = "the result" if is_one_for_each else "a value from the chunk that starts"
            kept = reply.results[:index] if is_one_for_each else []
            error = _cannot_pickle(what, chunk, index, why)
            reply = reply._replace(done=index, results=kept, error=error)
            break
    if (why := _refusal(reply.error, tables, base)) is not None:
        what = f"the exception {reply.error!r}"
        reply = reply._replace(error=_cannot_pickle(what, chunk, reply.done, why))
    return dumps(reply, tables, base, has_changed)


def load_reply(data: bytes, chunk: Chunk, find: Find) -> Reply:
    try:
        return loads(data, find)  # type: ignore[no-any-return]
    except Exception as cause:
        return Reply.failure(cannot_unpickle(chunk, cause))


def cannot_unpickle(chunk: Chunk, cause: Exception) -> pickle.UnpicklingError:
    first, last = chunk.position(0), chunk.position(len(chunk) - 1)
    error = pickle.UnpicklingError(
        f"a result from index {first} to {last} could not be unpickled: {cause!r}. "
        'Return plain data, or pass engine="threads" or "serial".'
    )
    error.__cause__ = cause
    return error


def _refusal(value: object, tables: Tables, base: Any) -> str | None:
    try:
        dumps(value, tables, base)
    except Exception as error:
        return str(error)
    return None


def printable(event: Event, tables: Tables, base: Any) -> Event:
    """The event, with text in place of each part that cannot be pickled."""

    def kept(parts: Iterable[Any]) -> list[Any]:
        return [part if _refusal(part, tables, base) is None else replaced(part) for part in parts]

    def replaced(part: Any) -> object:
        if isinstance(part, dict):
            return dict(zip(part, kept(part.values()), strict=True))
        return UserWarning if isinstance(part, type) else str(part)

    return tuple(kept(event))


def _cannot_pickle(what: str, chunk: Chunk, index: int, why: str) -> pickle.PicklingError:
    return pickle.PicklingError(
        f"{what} at index {chunk.position(index)} cannot be pickled ({why}). "
        'Use plain data, or pass engine="threads" or "serial".'
    )
