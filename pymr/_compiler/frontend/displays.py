"""The instructions that build a tuple, a list, a set, a dict or a string."""

import numpy as np

from pymr._compiler.arrays.naming import is_numpys
from pymr._compiler.frontend.stars import fixed_items
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.slots import Undecided
from pymr._compiler.symbolic.values import (
    NONE,
    NULL,
    Known,
    Number,
    Slice,
    Tuple,
    UnsupportedError,
    make_tuple,
)
from pymr._compiler.types import dicts, lists, sets, text_lists, tuples
from pymr._compiler.types.composing import joined
from pymr._compiler.types.functions import Method
from pymr._compiler.types.lists import List
from pymr._compiler.types.protocols import spread_tuple


def build_tuple(path: Path, count: int) -> None:
    items = path.pop_many(count)
    path.push(tuples.make(path, items) if path.frame.is_users else make_tuple(items))


def build_display(path: Path, count: int) -> None:
    """The start of `(a, *rest)`."""
    path.push(make_tuple(item.shared(path) for item in path.pop_many(count)))


def build_list(path: Path, count: int) -> None:
    items = path.pop_many(count)
    if _is_for_numpy(path):
        path.push(make_tuple(items, list))
        return
    path.push(made := lists.make(path, *items))
    text_lists.note_display(path, made, items)


def _is_for_numpy(path: Path) -> bool:
    """Whether the list is among the arguments of a function that will only read it."""
    frame = path.frame
    # A comprehension starts so.
    if frame.listing.instructions[frame.position].op == "swap":
        return False
    for value in reversed(frame.stack):
        if isinstance(value, Undecided):
            return False
        if not (
            value is NULL or isinstance(value, Number | Tuple) or value.python_type is np.ndarray
        ):
            callee = value.function if isinstance(value, Method) else value
            return isinstance(callee, Known) and is_numpys(callee.target)
    return False


def list_append(path: Path, depth: int) -> None:
    item, stack = path.pop(), path.frame.stack
    display = stack[-depth]
    if isinstance(display, List):
        display.append(path, item)
    else:
        assert isinstance(display, Tuple)
        stack[-depth] = make_tuple((*display.items, item.shared(path)), display.kind)


def list_extend(path: Path, _: int) -> None:
    display, source = path.pop_many(2)
    if isinstance(display, Tuple):
        items = fixed_items(path, source)
        frame = path.frame
        is_for_a_call = display.kind is list or frame.listing.ends_in_a_call(frame.position)
        if items is not None and (is_for_a_call or not tuples.grows(path, len(items))):
            path.push(make_tuple((*display.items, *items), display.kind))
            return
        display = lists.make(path, *display.items, kind=display.kind)
    assert isinstance(display, List)
    if type(source) in (Known, Tuple) and source.python_type is tuple:
        text_lists.note_display(path, display, spread_tuple(path, source) or ())
    path.give(lists.extended(path, display, source))


def list_to_tuple(path: Path, _: None) -> None:
    path.delegate(tuple, path.pop())


def build_slice(path: Path, count: int) -> None:
    path.push(Slice((*path.pop_many(count), NONE)[:3]))


def build_set(path: Path, count: int) -> None:
    path.push(sets.make(path, *path.pop_many(count)))


def build_map(path: Path, count: int) -> None:
    items = path.pop_many(2 * count)
    path.push(dicts.make(path, zip(items[::2], items[1::2], strict=True)))


def build_named_map(path: Path, count: int) -> None:
    keys = spread_tuple(path, path.pop())
    if keys is None:
        raise UnsupportedError("builds such a large dict")
    path.push(dicts.make(path, zip(keys, path.pop_many(count), strict=True)))


def add_to_display(path: Path, arg: tuple[str, int, int]) -> None:
    method, count, depth = arg
    items = path.pop_many(count)
    display = path.frame.stack[-depth]
    # It is known to be the item's own, which the methods would have to check.
    if isinstance(display, dicts.Dict):
        display.put(path, *items)
    elif isinstance(display, sets.Set) and method == "add":
        display.add(path, *items)
    else:
        path.call_method(display, method, *items)
        return
    path.push(NONE)


def update_map(path: Path, depth: int) -> None:
    source = path.pop()
    if source.python_type not in dicts.KINDS:
        raise UnsupportedError(f"spreads a {source.describe()} with `**`")
    path.call_method(path.frame.stack[-depth], "update", source)


def format_value(path: Path, _: None) -> None:
    path.delegate(format, *path.pop_many(2))


def build_string(path: Path, count: int) -> None:
    path.push(joined(path, Known(""), *path.pop_many(count)))
