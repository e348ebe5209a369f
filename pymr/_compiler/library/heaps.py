"""`heapq` and `bisect`. Each makes CPython's comparisons, so ties fall as they do there."""

from typing import Any

from pymr._compiler.symbolic.rules import out_of_line, replaces
from pymr._compiler.types.lists import put_at
from pymr._compiler.types.protocols import require, throw
from pymr._compiler.types.sequences import item_at


def _list(heap: Any) -> Any:
    if type(heap) is not list:
        raise TypeError
    return heap


def _rise(heap: Any, item: Any, position: int, top: int) -> None:
    """A comparison may raise, so the item is in the list at every step."""
    count = len(heap)
    while position > top:
        above = (position - 1) >> 1
        parent = item_at(heap, above)
        if not item < parent:
            break
        put_at(heap, position, parent)
        put_at(heap, above, item)
        position = above
    require(len(heap) == count)


@out_of_line
def _settle(heap: Any, top: int) -> None:
    """The item at `top` goes down by the smaller children to a leaf, and then up to its place."""
    count, item, position = len(heap), item_at(heap, top), top
    while position < count >> 1:
        below = 2 * position + 1
        if below + 1 < count:
            below += not item_at(heap, below) < item_at(heap, below + 1)
        put_at(heap, position, item_at(heap, below))
        put_at(heap, below, item)
        position = below
    require(len(heap) == count)
    _rise(heap, item, position, top)


@replaces("_heapq.heappush")
@out_of_line
def _heappush(heap: Any, item: Any, /) -> None:
    _list(heap).append(item)
    _rise(heap, heap[-1], len(heap) - 1, 0)


@replaces("_heapq.heapreplace")
def heapreplace(heap: Any, item: Any, /) -> Any:
    least = _list(heap)[0]
    put_at(heap, 0, item)
    _settle(heap, 0)
    return least


@replaces("_heapq.heappop")
def _heappop(heap: Any, /) -> Any:
    last = _list(heap).pop()
    return heapreplace(heap, last) if heap else last


@replaces("_heapq.heappushpop")
def _heappushpop(heap: Any, item: Any, /) -> Any:
    return heapreplace(heap, item) if _list(heap) and item_at(heap, 0) < item else item


@replaces("_heapq.heapify")
def heapify(heap: Any, /) -> None:
    for top in range((len(_list(heap)) >> 1) - 1, -1, -1):
        _settle(heap, top)


def _bisect(is_right: bool, items: Any, x: Any, low: Any, high: Any, key: Any) -> Any:
    low, high = range(low).stop, len(items) if high is None else range(high).stop
    if low < 0:
        throw(ValueError)
    require(high != -1)
    while low < high:
        middle = (low + high) >> 1
        item = items[middle] if key is None else key(items[middle])
        if x < item if is_right else not item < x:
            high = middle
        else:
            low = middle + 1
    return low


@replaces("_bisect.bisect_left")
def _bisect_left(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> Any:
    return _bisect(False, a, x, lo, hi, key)


@replaces("_bisect.bisect_right")
def _bisect_right(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> Any:
    return _bisect(True, a, x, lo, hi, key)


@replaces("_bisect.insort_left")
def _insort_left(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> None:
    a.insert(_bisect(False, a, x if key is None else key(x), lo, hi, key), x)


@replaces("_bisect.insort_right")
def _insort_right(a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> None:
    a.insert(_bisect(True, a, x if key is None else key(x), lo, hi, key), x)
