"""Operators on sets. One with a dict's view on either side is the view's, and makes a set."""

from collections.abc import Callable
from typing import Any

from pymr._compiler.symbolic.rules import (
    methods,
    replaces,
)
from pymr._compiler.types.sets import (
    KINDS,
    common,
    difference_of_two,
    filled,
    has_all,
    has_any,
    swap,
    symmetric_difference,
    toggle,
    union,
    without,
)
from pymr._compiler.types.views import ITEMS, KEYS, viewed

_VIEWS = (KEYS, ITEMS)


def _set_of(operand: Any) -> Any:
    is_whole_dict = type(operand) is KEYS and type(viewed(operand)) is dict
    return set(viewed(operand) if is_whole_dict else operand)


def _toggled(members: Any, other: Any) -> Any:
    toggle(members, other)
    return members


def _narrowed(members: Any, other: Any) -> Any:
    swap(members, common(members, other))
    return members


def _common_keys(left: Any, right: Any, /) -> Any:
    view, other = (left, right) if isinstance(left, _VIEWS) else (right, left)
    if type(other) is set and len(view) <= len(other):
        return common(other, view)
    if isinstance(other, _VIEWS) and len(other) > len(view):
        return {key for key in view if key in other}
    return {key for key in other if key in view}


_Binary = Callable[[Any, Any], Any]

# Between sets, in place, and with a view.
_OPERATORS: dict[str, tuple[_Binary, _Binary, _Binary]] = {
    "or": (union, filled, lambda a, b, /: filled(_set_of(a), b)),
    "and": (common, _narrowed, _common_keys),
    "sub": (difference_of_two, without, lambda a, b, /: without(_set_of(a), b)),
    "xor": (symmetric_difference, _toggled, lambda a, b, /: _toggled(_set_of(a), b)),
}


def _between(of_sets: _Binary, with_a_view: _Binary) -> _Binary:
    def operate(left: Any, right: Any, /) -> Any:
        if type(right) in KINDS:
            return of_sets(left, right)
        if not isinstance(right, KEYS):
            raise TypeError
        return with_a_view(left, right)

    return operate


for _name, (_of_sets, _in_place, _with_a_view) in _OPERATORS.items():
    replaces(*methods(f"__{_name}__", *KINDS))(_between(_of_sets, _with_a_view))
    replaces(getattr(set, f"__i{_name}__"))(_between(_in_place, _with_a_view))
    replaces(getattr(KEYS, f"__{_name}__"))(_with_a_view)


@replaces(KEYS.isdisjoint)
def _isdisjoint(view: Any, other: Any, /) -> bool:
    if (type(other) is set or isinstance(other, KEYS)) and len(other) > len(view):
        return not has_any(other, view)
    return not has_any(view, other)


def _size(other: Any) -> int:
    if type(other) not in KINDS and not isinstance(other, _VIEWS):
        raise TypeError
    return len(other)


_COMPARISONS: dict[str, _Binary] = {
    "eq": lambda a, b, /: len(a) == _size(b) and has_all(b, a),
    "ne": lambda a, b, /: len(a) != _size(b) or not has_all(b, a),
    "le": lambda a, b, /: len(a) <= _size(b) and has_all(b, a),
    "lt": lambda a, b, /: len(a) < _size(b) and has_all(b, a),
    "ge": lambda a, b, /: len(a) >= _size(b) and has_all(a, b),
    "gt": lambda a, b, /: len(a) > _size(b) and has_all(a, b),
}
for _name, _comparison in _COMPARISONS.items():
    replaces(*methods(f"__{_name}__", *KINDS, *_VIEWS))(_comparison)
