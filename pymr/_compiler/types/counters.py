"""Counter. Its other methods compile as the standard library has written them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from pymr._compiler.ir.nodes import Kind, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.rules import primitive, replaces
from pymr._compiler.symbolic.values import Value, number
from pymr._compiler.types.dicts import KINDS, empty
from pymr._compiler.types.tables import merge, own


@replaces(Counter)
def _counter(source: Any = None, /, **named: Any) -> Any:
    counter = empty(Counter)
    _update(counter, source, **named)
    return counter


@replaces("collections.Counter.update")
def _update(counter: Any, source: Any = None, /, **named: Any) -> None:
    if type(source) in KINDS:
        _add_counts(counter, source)
    elif isinstance(source, Mapping):
        raise TypeError
    elif source is not None:
        for key in source:
            if not _count_once(counter, key):
                counter[key] = counter.get(key, 0) + 1
    if _has_any(**named):
        _add_counts(counter, dict(**named))


@primitive
def _count_once(path: Path, counter: Value, key: Value, /) -> Value:
    """With one search, as a new entry's value is zero. False unless all counts prove to be ints."""
    table = own(path, counter)
    counts = table.holder.slot("values")
    counts.mark("needed")
    counts.admit(path.translation.heap.storable(path, number(0)))
    is_mixed = path.later(lambda _: constant(counts.root.is_tagged), kind=Kind.BOOL)
    path.either(is_mixed, Path.give, number(False))
    address = table.holder.address(path, table.add(path, key), "values")
    path.store(address, 0, path.emit("checked_add", path.load(address, 0, "values"), 1), "values")
    return number(True)


def _add_counts(counter: Any, counts: Any) -> None:
    if not counter:
        merge(counter, counts)
        return
    for key, count in counts.items():
        counter[key] = count + counter.get(key, 0)


@replaces("collections.Counter.subtract")
def _subtract(counter: Any, source: Any, /) -> None:
    if type(source) in KINDS:
        for key, count in source.items():
            counter[key] = counter.get(key, 0) - count
    elif isinstance(source, Mapping):
        raise TypeError
    else:
        for key in source:
            counter[key] = counter.get(key, 0) - 1


def _count(pair: Any) -> Any:
    return pair[1]


@replaces("collections.Counter.most_common")
def _most_common(counter: Any, /, n: Any = None) -> Any:
    if type(n) is int and n == 1:
        return [max(counter.items(), key=_count)] if counter else []
    pairs = sorted(counter.items(), key=_count, reverse=True)
    return pairs if n is None else pairs[: max(range(n).stop, 0)]


@primitive
def _has_any(path: Path, /, **named: Value) -> Value:
    return number(bool(named))
