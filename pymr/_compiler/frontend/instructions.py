"""What each instruction does to a path."""

from collections.abc import Callable
from typing import Any

from pymr._compiler.arrays import float_errors
from pymr._compiler.frontend import (
    attributes,
    closures,
    displays,
    exceptions,
    expressions,
    patterns,
    stars,
)
from pymr._compiler.ir.nodes import constant
from pymr._compiler.symbolic import effects, fetching
from pymr._compiler.symbolic.paths import Path, RaisesError, exact_type
from pymr._compiler.symbolic.values import (
    NULL,
    Captured,
    Number,
    Tuple,
    UnsupportedError,
    Value,
    constant_texts,
    literal,
)
from pymr._compiler.types import fields, iterators, operators, optionals, unpacking

_PLAIN_WORDS = {
    "DELETE_ATTR": "deletes an attribute",
    "LOAD_BUILD_CLASS": "defines a class",
}
# A loop over a tuple is not unrolled beyond this many instructions, if it need not be.
_MOST_UNROLLED = 80


def _unsupported(path: Path, name: str) -> None:
    raise UnsupportedError(_PLAIN_WORDS.get(name, f"uses the instruction {name}"))


def _load_local(path: Path, name: str) -> None:
    frame = path.frames[-1]
    value = frame.variables.get(name)
    if value is None:
        raise RaisesError(UnboundLocalError)
    # The library's own code takes care to use an iterator only once.
    if frame.is_users and name in frame.listing.live[frame.position]:
        value = frame.variables[name] = value.shared(path)
    frame.stack.append(value)


def _store_local(path: Path, name: str) -> None:
    frame, value = path.frames[-1], path.pop()
    if value is NULL:
        frame.variables.pop(name, None)
        return
    if (
        type(value) is Captured
        and value.python_type is tuple
        and name not in frame.listing.assigned_once
    ):
        # What is assigned next will most likely be a tuple that the item has made.
        value = value.widened(path)
    frame.variables[name] = value


def _delete_local(path: Path, name: str) -> None:
    if path.frame.variables.pop(name, None) is None:
        raise UnsupportedError(f"deletes `{name}` before it has a value")


def _save_local(path: Path, name: str) -> None:
    """A comprehension sets aside the variable that it is about to use."""
    path.push(path.frame.variables.pop(name, NULL))


def _load_global(path: Path, name: str) -> None:
    read = path.translation.recorder.read
    path.push(read(path.frame.function, fetching.fetch_global, name, f"`{name}`"))


def _store_global(path: Path, name: str) -> None:
    """Only as after `+=` on a list, which leaves the name as it was."""
    value, find = path.pop(), path.translation.recorder.find
    is_list = effects.takes_appends(path, value)
    if not (is_list and find(path.frame.function, fetching.fetch_global, name) == value):
        raise UnsupportedError("assigns to a global")


def _copy(path: Path, depth: int) -> None:
    stack = path.frame.stack
    if path.frame.is_users:
        stack[-depth] = stack[-depth].shared(path)
    stack.append(stack[-depth])


def _swap(path: Path, depth: int) -> None:
    stack = path.frame.stack
    stack[-1], stack[-depth] = stack[-depth], stack[-1]


def _jump(path: Path, target: int) -> None:
    path.frame.position = target


def _jump_if(wanted: bool) -> Callable[[Path, int], None]:
    def handler(path: Path, target: int) -> None:
        condition = path.pop()
        if not isinstance(condition, Number):
            path.again_with(bool, condition)
            return
        holds, fails = path.split(operators.truth(path, condition))
        if jumper := holds if wanted else fails:
            _jump(jumper, target)

    return handler


def _store_subscript(path: Path, _: None) -> None:
    item, container, index = path.pop_many(3)
    path.call_method(container, "__setitem__", index, item)


def _delete_subscript(path: Path, _: None) -> None:
    container, index = path.pop_many(2)
    path.call_method(container, "__delitem__", index)


def _store_attribute(path: Path, name: str) -> None:
    value, owner = path.pop_many(2)
    fields.assign(path, owner, name, value)


def _get_iter(path: Path, spare_slots: int) -> None:
    iterable, frame = path.pop(), path.frame
    path.push(*[literal(None)] * spare_slots)
    loop = frame.listing.instructions[frame.position]
    is_plain = loop.op == "for_iter" and frame.is_users and iterable.python_type in (tuple, list)
    if is_plain and (rolled := _rolled(path, iterable.resolved(path), loop.arg - frame.position)):
        path.push(iterators.Walk(rolled, constant(0)))
    else:
        path.delegate(iter, iterable)


def _rolled(path: Path, items: Value, body: int) -> Tuple | None:
    """The items, if one copy of a long loop's body can serve them all."""
    if not isinstance(items, Tuple) or len(items.items) * body <= _MOST_UNROLLED:
        return None
    if path.translation.heap.unrolls_loops:
        return None
    if not path.translation.heap.slots and all(isinstance(each, Number) for each in items.items):
        return None
    wide = tuple(item.widened(path) for item in items.items)
    return (
        Tuple(wide) if len(wide) > 1 and len({exact_type(each, []) for each in wide}) == 1 else None
    )


def _pop_to_unpack(path: Path) -> Value:
    value = path.pop()
    return Tuple(value.unpacked(path)) if isinstance(value, optionals.Sparse) else value


def _keywords(path: Path, names: tuple[str, ...]) -> None:
    path.keywords = names


def _call(path: Path, count: int) -> None:
    callee, *args = [value for value in path.pop_many(count + 2) if value is not NULL]
    names, path.keywords = path.keywords, ()
    split = len(args) - len(names)
    callee.call(path, args[:split], dict(zip(names, args[split:], strict=True)))


def _make_super(path: Path, _: None) -> None:
    function, *args = path.pop_many(3)
    function.call(path, args, {})


def _step(path: Path, _: int) -> None:
    iterators.step(path, path.pop())


HANDLERS: dict[str, Callable[[Path, Any], object]] = {
    "load_const": lambda path, value: path.push(literal(value)),
    "load_local": _load_local,
    "store_local": _store_local,
    "delete_local": _delete_local,
    "save_local": _save_local,
    "load_cell": lambda path, name: path.push(closures.cell_value(path, name)),
    "store_cell": closures.store_cell,
    "load_closure": lambda path, name: path.push(closures.cell_for(path, name)),
    "load_global": _load_global,
    "store_global": _store_global,
    "import": attributes.import_module,
    "load_attribute": lambda path, name: path.give(attributes.attribute(path, path.pop(), name)),
    "store_attribute": _store_attribute,
    "make_super": _make_super,
    "push_null": lambda path, _: path.push(NULL),
    "pop": lambda path, _: path.pop(),
    "copy": _copy,
    "swap": _swap,
    "unary": expressions.unary,
    "binary": expressions.binary,
    "compare": expressions.binary,
    "is": expressions.identity,
    "contains": expressions.membership,
    "length": lambda path, _: path.delegate(len, path.pop()),
    "jump": _jump,
    "jump_if_true": _jump_if(True),
    "jump_if_false": _jump_if(False),
    "build_tuple": displays.build_tuple,
    "build_display": displays.build_display,
    "build_list": displays.build_list,
    "list_append": displays.list_append,
    "list_extend": displays.list_extend,
    "list_to_tuple": displays.list_to_tuple,
    "build_slice": displays.build_slice,
    "build_set": displays.build_set,
    "build_map": displays.build_map,
    "build_named_map": displays.build_named_map,
    "add_to_display": displays.add_to_display,
    "update_map": displays.update_map,
    "convert": lambda path, function: path.delegate(function, path.pop()),
    "format": displays.format_value,
    "build_string": displays.build_string,
    "unpack": lambda path, count: unpacking.unpack(path, _pop_to_unpack(path), count),
    "split_starred": lambda path, counts: unpacking.split_starred(
        path, _pop_to_unpack(path), *counts
    ),
    "subscript": expressions.subscript,
    "store_subscript": _store_subscript,
    "delete_subscript": _delete_subscript,
    "get_iter": _get_iter,
    "for_iter": _step,
    "send": _step,
    "yield": closures.suspend,
    "make_function": closures.make_function,
    "set_function_attribute": closures.set_function_attribute,
    "keywords": _keywords,
    "pop_keywords": lambda path, _: _keywords(path, constant_texts(path.pop())),
    "build_keywords": stars.build_keywords,
    "build_named_keywords": stars.build_named_keywords,
    "merge_keywords": stars.merge_keywords,
    "call": _call,
    "call_starred": stars.call,
    "return": closures.return_,
    "raise": exceptions.raise_,
    "reraise": exceptions.reraise,
    "start_handling": exceptions.start_handling,
    "stop_handling": exceptions.stop_handling,
    "match_exception": exceptions.match_exception,
    "match_sequence": patterns.match_sequence,
    "match_mapping": patterns.match_mapping,
    "match_keys": patterns.match_keys,
    "match_class": patterns.match_class,
    "use_manager": float_errors.use_manager,
    "unsupported": _unsupported,
}
