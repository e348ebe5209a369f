"""The types that the JSON in some items has under each key.

A value might have any of seven, but code for every mix of those would take too long to make.
"""

import itertools
from collections import deque
from collections.abc import Iterator
from typing import Any

# The places that have no key: a whole document, and an item of a list.
ROOT, ITEM = range(2)
Schema = dict[str | int, dict[type, None]]

_MOST_CHARACTERS = 1 << 18
# A longer text is not looked at: when compiling, and before a kernel is used again.
_LONGEST, _LONGEST_CHECKED = 1 << 21, 1 << 13
_MOST_VALUES = 10_000
_MOST_KEYS = 300
_MOST_FIELDS = 64
# Of the brackets in a text, as one may open something else, such as the date in a log.
_MOST_TRIES = 3


def _texts_in(items: list[Any], longest: int) -> Iterator[str]:
    for item in items:
        fields = item.values() if type(item) is dict else item
        is_a_row = type(item) in (dict, list, tuple)
        for field in itertools.islice(fields, _MOST_FIELDS) if is_a_row else [item]:
            if type(field) in (str, bytes) and len(field) <= longest:
                yield field if type(field) is str else field.decode(errors="replace")


def _documents_in(texts: Iterator[str]) -> Iterator[Any]:
    import json

    decode, left = json.JSONDecoder().raw_decode, _MOST_CHARACTERS
    for text in texts:
        start = 0
        for _ in range(_MOST_TRIES):
            try:
                document, end = decode(text, start)
            except (ValueError, RecursionError):
                pass
            else:
                if type(document) is dict or not text[end:].strip():
                    yield document
                    break
            starts = [at for bracket in "{[" if (at := text.find(bracket, start + 1)) > 0]
            if not starts or text.startswith("{"):
                break
            start = min(starts)
        if (left := left - len(text)) < 0:
            return


def _places_in(document: Any) -> Iterator[tuple[str | int, type]]:
    """The shallowest first."""
    wanted: deque[tuple[str | int, Any]] = deque([(ROOT, document)])
    while wanted:
        key, value = wanted.popleft()
        yield key, type(value)
        if type(value) is dict:
            wanted += itertools.islice(value.items(), _MOST_KEYS)
        elif type(value) is list:
            wanted += ((ITEM, each) for each in value[:: len(value) // _MOST_FIELDS | 1])


def schema_of(items: list[Any], longest: int = _LONGEST) -> Schema:
    """Empty if they show no dict or list."""
    schema: Schema = {}
    documents = _documents_in(_texts_in(items, longest))
    places = itertools.chain.from_iterable(map(_places_in, documents))
    for key, kind in itertools.islice(places, _MOST_VALUES):
        if key in schema or key == ITEM or len(schema) < _MOST_KEYS:
            schema.setdefault(key, {})[kind] = None
    return schema if len(schema) > 1 else {}


def covers(schema: Schema, items: list[Any]) -> bool:
    """Whether the short ones have no other type in a place that it knows."""
    found = schema_of(items, _LONGEST_CHECKED).items()
    return all(kinds.keys() <= schema.get(key, kinds).keys() for key, kinds in found)


def united(*schemas: Schema) -> Schema:
    whole: Schema = {}
    for key, kinds in itertools.chain.from_iterable(schema.items() for schema in schemas):
        whole.setdefault(key, {}).update(kinds)
    return whole
