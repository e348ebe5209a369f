"""A display of many unions is filled one value at a time, so that their types do not multiply."""

from typing import Any

from pymr._compiler.frontend.unions import Union
from pymr._compiler.symbolic.paths import Path, exact_type
from pymr._compiler.symbolic.values import NONE, NULL, Known, Tuple, Value
from pymr._compiler.types.protocols import spread_tuple

# With so few, each mix of types gets code of its own, which is quicker.
_MOST_UNIONS, _MOST_OPTIONAL = 4, 3
# How many values each takes from the stack for each of its count, and how many more.
_TAKE = {
    "build_tuple": (1, 0),
    "build_list": (1, 0),
    "build_map": (2, 0),
    "build_named_map": (1, 1),
}
# After these, little depends on knowing the type at each position of a tuple.
_PASS_ON = frozenset(
    {"return", "yield", "list_append", "build_tuple", "store_local", "get_iter", "call"}
)


def _list_of(items: Any) -> Any:
    made = []
    for item in items:
        made.append(item)
    return made


def _tuple_of(items: Any) -> Any:
    return tuple(_list_of(items))


def _dict_of(pairs: Any) -> Any:
    made = {}
    for key, value in pairs:
        made[key] = value
    return made


def _extreme(function: Any, items: Any) -> Any:
    return function(_list_of(items))


def _are_many(items: list[Value]) -> bool:
    return sum(type(item) is Union for item in items) > _MOST_UNIONS


def _call_with_a_list(path: Path, count: int) -> bool:
    """`max(a, b, ...)` is `max([a, b, ...])`."""
    callee, *args = [value for value in path.frame.stack[-count - 2 :] if value is not NULL]
    if callee not in (Known(max), Known(min)) or path.keywords or not _are_many(args):
        return False
    path.pop_many(count + 2)
    path.frame.position += 1
    path.delegate(_extreme, callee, Tuple(tuple(args)))
    return True


def keys_alone(path: Path, op: str, count: Any) -> range | None:
    """How deep in the stack its keys are, if a display stores many optional values as they are."""
    if op not in _TAKE or not path.frame.is_users or path.translation.heap.has_unbuilt_values:
        return None
    (each, more), stack, none = _TAKE[op], path.frame.stack, exact_type(NONE, [])
    items = stack[len(stack) - each * count - more :]
    if sum(type(x) is Union and none in x.types.variants for x in items) <= _MOST_OPTIONAL:
        return None
    return range(len(items) if op == "build_map" else 0, 0, -2)


def build(path: Path, op: str, count: Any) -> bool:
    """The next instruction, if it is such a display."""
    frame = path.frame
    if op == "call" and frame.is_users:
        return _call_with_a_list(path, count)
    if op not in _TAKE or not frame.is_users or keys_alone(path, op, count) is not None:
        return False
    each, more = _TAKE[op]
    items = frame.stack[len(frame.stack) - each * count - more :]
    if not _are_many(items):
        return False
    if op == "build_tuple" and frame.listing.instructions[frame.position + 1].op not in _PASS_ON:
        return False
    keys = spread_tuple(path, items[-1]) if more else items[::2]
    if keys is None:
        return False
    path.pop_many(len(items))
    frame.position += 1
    if op in ("build_tuple", "build_list"):
        path.delegate(_list_of if op == "build_list" else _tuple_of, Tuple(tuple(items)))
    else:
        pairs = zip(keys, items[:-1] if more else items[1::2], strict=True)
        path.delegate(_dict_of, Tuple(tuple(map(Tuple, pairs))))
    return True
