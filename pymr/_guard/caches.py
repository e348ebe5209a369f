"""Whether the entries that a worker adds to an `lru_cache` may be lost with it."""

import gc
from typing import Any

from pymr._guard import code, origins, readings
from pymr._guard.origins import Origin
from pymr._guard.roles import ATOMS

# With one of these, a second worker would cache another value for the same key.
_ENTROPY = frozenset(
    {
        *("uuid1", "uuid4", "uuid7", "urandom", "secrets", "token_bytes", "token_hex"),
        *("token_urlsafe", "SystemRandom", "mkdtemp", "mkstemp", "now", "utcnow", "time_ns"),
    }
)


def is_cache(function: object) -> bool:
    return type(function).__name__ == "_lru_cache_wrapper"


def reads_entropy(cache: Any) -> bool:
    source = getattr(cache.__wrapped__, "__code__", None)
    return source is not None and not _ENTROPY.isdisjoint(code.names_in(source))


def _table(cache: Any) -> dict[Any, Any]:
    """Python keeps it private, but the collector sees it: after any entries, and before `vars`."""
    tables = [each for each in gc.get_referents(cache) if type(each) is dict]
    return next(table for table in reversed(tables) if table is not vars(cache))


def objects_in(cache: Any) -> list[Any]:
    """Its values, among other things."""
    table = _table(cache)
    if cache.cache_parameters()["maxsize"] is None:
        return list(table.values())
    return [
        each for each in gc.get_referents(cache) if each is not table and each is not vars(cache)
    ]


class Growth:
    """The caches that a function reaches, and what they have gained since the last look."""

    def __init__(self, caches: list[Any]) -> None:
        self._misses = {cache: cache.cache_info().misses for cache in caches}

    def grown(self) -> list[Any]:
        before, self._misses = self._misses, {c: c.cache_info().misses for c in self._misses}
        return [cache for cache, misses in self._misses.items() if misses != before[cache]]


def one_of_a_kind(cache: Any) -> list[Any]:
    """The values of which a second would show: by its identity, or if keys repeat by a change."""
    values = [each for each in objects_in(cache) if type(each) not in ATOMS and not callable(each)]
    keys_repeat = cache.cache_info().hits > 0
    return [
        x for x in values if _has_identity(type(x)) or (keys_repeat and type(x).__hash__ is None)
    ]


def _has_identity(kind: Any) -> bool:
    return kind.__eq__ is object.__eq__ and kind is not object


def is_repeatable(cache: Any) -> bool:
    """Whether its newest value is still what computing that again gives."""
    if not (table := _table(cache)):
        return True
    args, keywords = _call_for(next(reversed(table)), cache)
    kept = readings.digest(cache(*args, **keywords))
    if kept is None:
        return origins.of_module(cache.__module__) is not Origin.OWN
    return kept == readings.digest(cache.__wrapped__(*args, **keywords))


def _call_for(key: Any, cache: Any) -> tuple[list[Any], dict[str, Any]]:
    """A key is the arguments; then a mark, and each keyword and its value; then their types."""
    parts = list(key) if type(key) is tuple else [key]
    mark = next(each for each in reversed(gc.get_referents(cache)) if type(each) is object)
    count = next((index for index, part in enumerate(parts) if part is mark), None)
    is_typed = cache.cache_parameters()["typed"]
    if count is None:
        return parts[: len(parts) // 2] if is_typed else parts, {}
    named = parts[count + 1 :]
    named = named[: (len(named) - count) // 3 * 2] if is_typed else named
    return parts[:count], dict(zip(named[::2], named[1::2], strict=True))
