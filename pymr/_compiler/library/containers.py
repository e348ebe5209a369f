"""Operations on lists, tuples, ranges and captured tables."""

from collections.abc import Callable
from typing import Any

from pymr._compiler.library.iteration import item_at

# A longer list is left to the interpreter, whose sort is not quadratic.
_LONGEST_SORT = 256
_LONGEST_BUILT_TUPLE = 6


def blank_list(length: int) -> Any:
    """A list whose items must be set before they are read. It has a rule of its own."""
    raise NotImplementedError


def shorten(items: Any, length: int) -> None:
    """It has a rule of its own."""
    raise NotImplementedError


def view(table: Any, start: int, count: int, step: int) -> Any:
    """Some of a captured table's rows. It has a rule of its own."""
    raise NotImplementedError


def contains(container: Any, wanted: Any) -> bool:
    if type(container) is range and type(wanted) is int:
        start, stop, step = container.start, container.stop, container.step
        is_inside = start <= wanted < stop if step > 0 else stop < wanted <= start
        return bool(is_inside and (wanted - start) % step == 0)
    for item in container:  # noqa: SIM110
        if _same(item, wanted):
            return True
    return False


def lacks(container: Any, wanted: Any) -> bool:
    return not contains(container, wanted)


def _same(a: Any, b: Any) -> bool:
    # Containers take an object to equal itself, even a NaN.
    if a != a:
        raise ValueError
    return bool(a == b)


def compare(test: Any, left: Any, right: Any) -> Any:
    for a, b in zip(left, right, strict=False):
        if not _same(a, b):
            return test(a, b)
    return test(len(left), len(right))


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": lambda left, right: compare(_same, left, right),
    "!=": lambda left, right: not compare(_same, left, right),
    "<": lambda left, right: compare(lambda a, b: a < b, left, right),
    "<=": lambda left, right: compare(lambda a, b: a <= b, left, right),
    ">": lambda left, right: compare(lambda a, b: a > b, left, right),
    ">=": lambda left, right: compare(lambda a, b: a >= b, left, right),
}


def short_tuple(iterable: Any) -> Any:
    """Each length gets its own copy of the code that follows."""
    result: Any = ()
    for item in iterable:
        if len(result) == _LONGEST_BUILT_TUPLE:
            raise ValueError
        result += (item,)
    return result


def as_tuple(iterable: Any, indices: Any) -> Any:
    """For unpacking: `indices` is a tuple of as many as there are names."""
    items = list(iterable)
    if len(items) != len(indices):
        raise ValueError
    result: Any = ()
    for index in indices:
        result += (item_at(items, index),)
    return result


def range_length(span: Any) -> Any:
    distance = span.stop - span.start if span.step > 0 else span.start - span.stop
    return (distance - 1) // abs(span.step) + 1 if distance > 0 else 0


def range_item(span: Any, index: Any) -> Any:
    index, count = range(index).stop, len(span)
    if not -count <= index < count:
        raise IndexError
    return span.start + span.step * (index + count if index < 0 else index)


def _clipped(index: Any, default: int, length: int, lowest: int) -> Any:
    if index is None:
        return default
    index = range(index).stop
    return max(index + length, lowest) if index < 0 else min(index, length + lowest)


def _indices(length: int, start: Any, stop: Any, step: Any) -> Any:
    if step is None or step > 0:
        first, last = _clipped(start, 0, length, 0), _clipped(stop, length, length, 0)
    else:
        first, last = _clipped(start, length - 1, length, -1), _clipped(stop, -1, length, -1)
    return range(first, last, 1 if step is None else step)


def slice_of_list(items: Any, start: Any, stop: Any, step: Any) -> Any:
    indices = _indices(len(items), start, stop, step)
    result = blank_list(len(indices))
    for position, index in enumerate(indices):
        result[position] = item_at(items, index)
    return result


def slice_of_table(table: Any, start: Any, stop: Any, step: Any) -> Any:
    if type(table) is list:
        return slice_of_list(table, start, stop, step)
    indices = _indices(len(table), start, stop, step)
    return view(table, indices.start, len(indices), indices.step)


def set_slice(items: Any, start: Any, stop: Any, step: Any, iterable: Any) -> None:
    values = list(iterable)
    indices = _indices(len(items), start, stop, step)
    if len(values) != len(indices):
        raise ValueError
    for position, index in enumerate(indices):
        items[index] = item_at(values, position)


def repeated(items: Any, times: Any) -> Any:
    times = max(range(times).stop, 0)
    count = len(items)
    result = blank_list(count * times)
    for index, item in enumerate(items):
        for position in range(index, count * times, count):
            result[position] = item
    return result


def joined(left: Any, right: Any) -> Any:
    return extended(list(left), right)


def extended(items: Any, iterable: Any) -> Any:
    _extend(items, iterable)
    return items


def _extend(items: Any, iterable: Any, /) -> None:
    # A list may be extended by itself.
    if type(iterable) is list:
        for index in range(len(iterable)):
            items.append(item_at(iterable, index))
    else:
        for item in iterable:
            items.append(item)


def _list(iterable: Any = (), /) -> Any:
    return extended(blank_list(0), iterable)


def _pop(items: Any, index: Any = -1, /) -> Any:
    item = items[index]
    for position in range(index + len(items) if index < 0 else index, len(items) - 1):
        items[position] = item_at(items, position + 1)
    shorten(items, len(items) - 1)
    return item


def _insert(items: Any, index: Any, item: Any, /) -> None:
    index = _clipped(range(index).stop, 0, len(items), 0)
    items.append(item)
    for position in range(len(items) - 1, index, -1):
        items[position] = item_at(items, position - 1)
    items[index] = item


def _reverse(items: Any, /) -> None:
    for index in range(len(items) // 2):
        items[index], items[~index] = items[~index], items[index]


def _sort(items: Any, /, *, reverse: Any = False) -> None:
    if len(items) > _LONGEST_SORT or type(reverse) is not bool:
        raise ValueError
    for end, item in enumerate(items):
        # Where a NaN ends up depends on the algorithm.
        _same(item, item)
        position = end
        while position and (items[position - 1] < item if reverse else item < items[position - 1]):
            items[position] = items[position - 1]
            position -= 1
        items[position] = item


def _sorted(iterable: Any, /, *, reverse: Any = False) -> Any:
    items = list(iterable)
    _sort(items, reverse=reverse)
    return items


def _index(items: Any, wanted: Any, /) -> int:
    for index, item in enumerate(items):
        if _same(item, wanted):
            return index
    raise ValueError


def _count(items: Any, wanted: Any, /) -> int:
    count = 0
    for item in items:
        count += _same(item, wanted)
    return count


REPLACES: dict[Any, Callable[..., Any]] = {
    list: _list,
    sorted: _sorted,
    list.copy: lambda items, /: list(items),
    list.count: _count,
    list.extend: _extend,
    list.index: _index,
    list.insert: _insert,
    list.pop: _pop,
    list.reverse: _reverse,
    list.sort: _sort,
    tuple.count: _count,
    tuple.index: _index,
}
