"""`sorted` and `list.sort`. The runtime sorts by any keys whose order it knows."""

import sys
from typing import Any

from pymr._compiler.ir.nodes import RuntimeFunction
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.program import Stop
from pymr._compiler.symbolic.rules import out_of_line, primitive, replaces
from pymr._compiler.symbolic.values import NONE, Known, Tuple, Value, number
from pymr._compiler.types import classes, lists
from pymr._compiler.types.lists import List
from pymr._compiler.types.operators import as_int
from pymr._compiler.types.protocols import is_in_python, require
from pymr._compiler.types.sequences import item_at
from pymr._compiler.types.sets import in_any_order

_SORT = RuntimeFunction("pymr_list_sort")
# CPython sorts fewer items than this by insertion alone.
_FEWEST_MERGED = 64
_REVERSES_EQUAL_RUNS = sys.version_info >= (3, 13)


@primitive
def _sort_natively(path: Path, items: Value, keys: List, reverse: Value, /) -> Value:
    target = lists.own(path, items)
    target.slot.mark("needed")
    heap, stop = path.translation.heap, path.stop_here("")
    heap.will_compare(path, keys.slot)

    def late_stop() -> Stop | None:
        """The runtime bails out at an instance, whose comparisons have not been followed."""
        kinds = [kind for kind in heap.classes_within(keys.slot) if _has_own_order(path, kind)]
        return (
            stop._replace(reason=f"sorts values that hold a {kinds[0].__name__}") if kinds else None
        )

    heap.late_stops.append(late_stop)
    path.run(_SORT, target.header, keys.header, as_int(path, reverse))
    path.emit("spend", path.emit("mul", target.length(path), 16))
    return NONE


def _has_own_order(path: Path, kind: type) -> bool:
    return any(is_in_python(path.method(kind, name)) for name in ("__lt__", "__gt__"))


def _runs_user_code(path: Path, key: Value) -> bool:
    if _has_own_order(path, key.python_type):
        return True
    return isinstance(key, Tuple) and any(_runs_user_code(path, item) for item in key.items)


@primitive
def ordering(path: Path, key: Value, /) -> Value:
    """None if the runtime can compare such keys. Else the attributes that they are ordered by."""
    if not _runs_user_code(path, key):
        return NONE
    names = path.translation.recorder.fact(Known(key.python_type), classes.fetch_ordering)
    return Tuple(tuple(map(Known, names or ())))


@primitive
def _may_be_caught(path: Path, /) -> Value:
    return number(path.may_catch)


def sort_by(items: Any, keys: Any, reverse: Any) -> None:
    if type(reverse) is not bool and type(reverse) is not int:
        raise TypeError
    if len(keys) < 2:
        return
    first = item_at(keys, 0)
    names = ordering(first)
    if names is None:
        _sort_natively(items, keys, bool(reverse))
    elif names:
        _sort_natively(items, [_attributes(key, type(first), names) for key in keys], bool(reverse))
    else:
        # A comparison that raised would leave the list part sorted.
        require(not _may_be_caught())
        _sort_as_cpython(items, keys[:], bool(reverse))


def _attributes(key: Any, kind: type, names: Any) -> Any:
    if type(key) is not kind:
        raise TypeError
    values: Any = ()
    for name in names:
        values += (getattr(key, name),)
    return values


@out_of_line
def _sort_as_cpython(items: Any, keys: Any, reverse: bool) -> None:
    """A user's `<` may be no true order, or may count its calls, so each call is CPython's own."""
    count = len(keys)
    require(count < _FEWEST_MERGED)
    order, before = list(range(count)), items[:]
    items.clear()
    if reverse:
        order.reverse()
    for end in range(_first_run(keys, order), count):
        moved, low, high = order.pop(end), 0, end
        while low < high:
            middle = (low + high) >> 1
            if keys[moved] < keys[order[middle]]:
                high = middle
            else:
                low = middle + 1
        order.insert(low, moved)
    if reverse:
        order.reverse()
    require(len(items) == 0)
    for index in order:
        items.append(item_at(before, index))


@out_of_line
def _is_before(keys: Any, order: Any, a: int, b: int) -> bool:
    return bool(keys[order[a]] < keys[order[b]])


def _first_run(keys: Any, order: Any) -> int:
    """How many of the first keys are in order, once a descending run has been turned round."""
    count, end = len(keys), 1
    while end < count and not _is_before(keys, order, end, end - 1):
        end += 1
    if end == count or (
        end > 1 and (not _REVERSES_EQUAL_RUNS or _is_before(keys, order, 0, end - 1))
    ):
        return end
    # Equal keys are turned round twice, which keeps their order.
    order[:end] = order[:end][::-1]
    end, equal = end + 1, 0
    while end < count:
        if _is_before(keys, order, end, end - 1):
            order[end - equal - 1 : end] = order[end - equal - 1 : end][::-1]
            equal = 0
        elif not _REVERSES_EQUAL_RUNS or _is_before(keys, order, end - 1, end):
            break
        else:
            equal += 1
        end += 1
    order[end - equal - 1 : end] = order[end - equal - 1 : end][::-1]
    order[:end] = order[:end][::-1]
    while _REVERSES_EQUAL_RUNS and end < count and not _is_before(keys, order, end, end - 1):
        end += 1
    return end


@replaces(sorted)
def _sorted(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    if key is None:
        items = list(_in_order_if_it_matters(iterable))
        sort_by(items, items, reverse)
    else:
        items = list(iterable)
        sort_by(items, [key(item) for item in items], reverse)
    return items


def _in_order_if_it_matters(iterable: Any) -> Any:
    """A set's members all differ, so where the runtime sorts them their first order is lost."""
    if type(iterable) is set or type(iterable) is frozenset:
        for member in in_any_order(iterable):
            if ordering(member) is not None:
                return iterable
        return in_any_order(iterable)
    return iterable


@replaces(list.sort)
def _sort(items: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    if key is None:
        sort_by(items, items, reverse)
        return
    # The list is empty while the keys are computed.
    taken = items[:]
    items.clear()
    keys = _keys_or_give_up(taken, key) if _may_be_caught() else [key(item) for item in taken]
    require(len(items) == 0)
    items += taken
    sort_by(items, keys, reverse)


def _keys_or_give_up(items: Any, key: Any) -> Any:
    try:
        return [key(item) for item in items]
    except BaseException:
        raise ValueError from None
