"""Chunks and replies as bytes. Objects that both sides have travel as references, not as copies."""

import functools
import io
import pickle
import re
from collections.abc import Callable, Iterable
from typing import Any

from pymr._engines.base import Reply
from pymr._engines.exceptions import reduce_exception
from pymr._engines.transcript import Event
from pymr._guard import watch
from pymr._guard.roles import Role, role_of
from pymr._native._lists import find_by_id
from pymr._sources.chunks import Chunk

# Objects, by the id that they have in the process that dumps them.
Shared = dict[int, Any]


def dumps(
    value: object,
    shared: Shared,
    base: Any = pickle.Pickler,
    has_changed: Callable[[], object] | None = None,
) -> bytes:
    """If `has_changed()`, the other side's objects are out of date, and copies go instead."""
    file = io.BytesIO()
    used: list[Any] = []
    _pickler_class(base)(file, shared, used).dump(value)
    if has_changed and not all(map(_is_fixed, set(map(type, used)))) and has_changed():
        return dumps(
            value, {key: each for key, each in shared.items() if _is_fixed(type(each))}, base
        )
    return file.getvalue()


def _is_fixed(kind: type) -> bool:
    return role_of(kind) in (Role.ATOM, Role.OPAQUE, Role.CLASS, Role.FUNCTION, Role.MODULE)


def loads(data: bytes, find: Callable[[int], object]) -> Any:
    return _Unpickler(data, find).load()


@functools.cache
def _pickler_class(base: Any) -> Any:
    class Pickler(base):  # type: ignore[misc]
        def __init__(self, file: io.BytesIO, shared: Shared, used: list[Any]) -> None:
            super().__init__(file, 5)
            self.persistent_id = functools.partial(find_by_id, shared, used)

        def reducer_override(self, target: object) -> Any:
            if isinstance(target, BaseException):
                return reduce_exception(target)
            if isinstance(target, re.Match):
                return _reduce_match(target)
            return getattr(super(), "reducer_override", lambda _: NotImplemented)(target)

    return Pickler


def _reduce_match(match: re.Match[Any]) -> Any:
    """Pickle refuses a match, so it travels as the search that finds it again."""
    for start in (match.pos, match.start()):
        for method in (match.re.search, match.re.fullmatch):
            again = method(match.string, start, match.endpos)
            if again and again.regs == match.regs:
                return method, (match.string, start, match.endpos)
    return NotImplemented


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, find: Callable[[int], object]) -> None:
        super().__init__(io.BytesIO(data))
        self.persistent_load = find  # type: ignore[method-assign]


def dump_chunk(chunk: Chunk, shared: Shared, base: Any = pickle.Pickler) -> tuple[bytes, list[Any]]:
    """The chunk with a list of the objects in it, so that a reply can refer to them."""
    trimmed = chunk.trimmed()
    objects = list(watch.of_items(trimmed).objects.values())
    try:
        return dumps((trimmed, objects), shared, base), objects
    except Exception:
        for index in range(len(chunk)):
            item = [column[index] for column in trimmed.columns]
            if (why := _refusal(item, shared, base)) is not None:
                raise _cannot_pickle("the item", chunk, index, why) from None
        raise


def dump_reply(
    reply: Reply,
    chunk: Chunk,
    shared: Shared,
    has_changed: Callable[[], object] | None,
    base: Any = pickle.Pickler,
) -> bytes:
    """Where something cannot be pickled, the reply ends there, with an error that names it."""
    try:
        return dumps(reply, shared, base, has_changed)
    except Exception:
        events = tuple(printable(event, shared, base) for event in reply.events)
        reply = reply._replace(events=events)
    is_one_for_each = isinstance(reply.results, list)
    for index, result in enumerate(reply.results if is_one_for_each else [reply.results]):
        if (why := _refusal(result, shared, base)) is not None:
            what = "the result" if is_one_for_each else "a value from the chunk that starts"
            kept = reply.results[:index] if is_one_for_each else []
            error = _cannot_pickle(what, chunk, index, why)
            reply = reply._replace(done=index, results=kept, error=error)
            break
    if (why := _refusal(reply.error, shared, base)) is not None:
        what = f"the exception {reply.error!r}"
        reply = reply._replace(error=_cannot_pickle(what, chunk, reply.done, why))
    return dumps(reply, shared, base, has_changed)


def load_reply(data: bytes, chunk: Chunk, find: Callable[[int], object]) -> Reply:
    try:
        return loads(data, find)  # type: ignore[no-any-return]
    except Exception as cause:
        first, last = chunk.position(0), chunk.position(len(chunk) - 1)
        error = pickle.UnpicklingError(
            f"a result from index {first} to {last} could not be unpickled: {cause!r}. "
            'Return plain data, or pass engine="threads" or "serial".'
        )
        error.__cause__ = cause
        return Reply(0, [], error)


def _refusal(value: object, shared: Shared, base: Any) -> str | None:
    try:
        dumps(value, shared, base)
    except Exception as error:
        return str(error)
    return None


def printable(event: Event, shared: Shared, base: Any) -> Event:
    """The event, with text in place of each part that cannot be pickled."""

    def kept(parts: Iterable[Any]) -> list[Any]:
        return [part if _refusal(part, shared, base) is None else replaced(part) for part in parts]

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
