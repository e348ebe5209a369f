"""`heapq.nsmallest` and `nlargest`. Keys with a true order are simply sorted."""

from collections.abc import Iterator
from typing import Any

from pymr._compiler.library.heaps import heapify, heapreplace
from pymr._compiler.library.sorting import ordering, sort_by
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import out_of_line, primitive, replaces
from pymr._compiler.symbolic.values import Known, Tuple, Value, number, value_class
from pymr._compiler.types import classes
from pymr._compiler.types.protocols import same
from pymr._compiler.types.sequences import item_at


@replaces("heapq.nsmallest")
def _nsmallest(n: Any, iterable: Any, key: Any = None) -> Any:
    return _first(n, iterable, key, False)


@replaces("heapq.nlargest")
def _nlargest(n: Any, iterable: Any, key: Any = None) -> Any:
    return _first(n, iterable, key, True)


@primitive
def _agree(path: Path, key: Value, /) -> Value:
    """Whether `==` and `<` look at the same attributes of it."""
    traits = classes.traits(path, key.python_type)
    names = path.translation.recorder.fact(Known(key.python_type), classes.fetch_ordering)
    return number(bool(traits and names and traits.compared == names))


def _first(n: Any, iterable: Any, key: Any, is_largest: bool) -> Any:
    if range(n).stop <= 0:
        return []
    items = list(iterable)
    keys = items if key is None else [key(item) for item in items]
    if not keys:
        return items
    first = item_at(keys, 0)
    # These compare instances with `==` too, which may not agree with their `<`.
    if ordering(first) is None or _agree(first):
        sort_by(items, keys, is_largest)
        return items[:n]
    is_all = hasattr(iterable, "__len__") and n >= len(iterable)
    if key is None and type(iterable) is list:
        items = keys = iterable
    elif not ordering(first):
        # Such a `<` could tell that the items and their keys were all made before it was called.
        raise TypeError
    return _select(n, _entries(keys, items, type(first)), is_all, is_largest)


# ---- With the comparisons that `heapq` makes ----


class _Entry:
    """Compares as the tuple `(key, order)` does, or the other way round if it is turned."""

    @out_of_line
    def __lt__(self, other: Any) -> Any:
        left, right = (other, self) if _fields(self)[3] else (self, other)
        if same(_fields(left)[0], _fields(right)[0]):
            return _fields(left)[1] < _fields(right)[1]
        return bool(_fields(left)[0] < _fields(right)[0])


replaces(_Entry.__lt__)(_Entry.__lt__)


@value_class
class Entry(Value):
    """A key, its order, its item, and whether it is turned."""

    fields: Tuple
    python_type = _Entry


@primitive
def _entry(path: Path, /, *fields: Value) -> Value:
    return Entry(Tuple(tuple(field.shared(path).widened(path) for field in fields)))


@primitive
def _fields(path: Path, entry: Entry, /) -> Value:
    return entry.fields


def _entries(keys: Any, items: Any, kind: type) -> Iterator[Any]:
    for index, key in enumerate(keys):
        # Every mix of types would need its own copy of the heap's code.
        if type(key) is not kind:
            raise TypeError
        yield key, item_at(items, index)


def _key_of(pair: Any) -> Any:
    return pair[0]


def _select(n: int, pairs: Any, is_all: bool, is_largest: bool) -> Any:
    """Each pair is a key and its item."""
    if n == 1:
        return [(max if is_largest else min)(pairs, key=_key_of)[1]]
    if is_all:
        return [pair[1] for pair in sorted(pairs, key=_key_of, reverse=is_largest)]
    heap: Any = []
    for order, (key, item) in enumerate(pairs):
        entry = _entry(key, -order if is_largest else order, item, not is_largest)
        if order < n:
            heap.append(entry)
            if order == n - 1:
                heapify(heap)
        elif _fields(heap[0])[0] < key if is_largest else key < _fields(heap[0])[0]:
            heapreplace(heap, entry)
    if len(heap) < n:
        heapify(heap)
    entries = [_entry(*_fields(entry)[:3], False) for entry in heap]
    entries.sort(reverse=is_largest)
    return [_fields(entry)[2] for entry in entries]
