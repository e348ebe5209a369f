"""What each instruction does to a path."""

from collections.abc import Callable
from typing import Any

from pymr._compiler.frontend import closures, expressions
from pymr._compiler.frontend.calls import call, spread
from pymr._compiler.library import containers
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.paths import Generator, Path
from pymr._compiler.symbolic.values import (
    NONE,
    NULL,
    Cursor,
    Known,
    Number,
    Range,
    Slice,
    Tuple,
    UnsupportedError,
    literal,
    make_tuple,
)
from pymr._compiler.types import lists, operators, sequences

RAISES = "raises an exception"

_PLAIN_WORDS = {
    "STORE_GLOBAL": "assigns to a global",
    "STORE_ATTR": "assigns to an attribute",
    "BUILD_MAP": "builds a dict",
    "BUILD_CONST_KEY_MAP": "builds a dict",
    "BUILD_SET": "builds a set",
    "FORMAT_VALUE": "formats a string",
    "FORMAT_SIMPLE": "formats a string",
    "FORMAT_WITH_SPEC": "formats a string",
    "IMPORT_NAME": "imports a module",
}


def _unsupported(path: Path, name: str) -> None:
    raise UnsupportedError(_PLAIN_WORDS.get(name, f"uses the instruction {name}"))


def _raise(path: Path, _: object) -> None:
    raise UnsupportedError(RAISES)


def _load_local(path: Path, name: str) -> None:
    frame = path.frame
    if name not in frame.variables:
        raise UnsupportedError(f"reads `{name}` before it has a value")
    value = frame.variables[name]
    is_read_again = name in frame.listing.live[frame.position]
    if is_read_again and frame.is_users and closures.is_used_up_by_reading(value):
        raise UnsupportedError(f"uses the iterator `{name}` more than once")
    path.push(value)


def _store_local(path: Path, name: str) -> None:
    path.frame.variables[name] = value = path.pop()
    if value is NULL:
        del path.frame.variables[name]


def _delete_local(path: Path, name: str) -> None:
    if path.frame.variables.pop(name, None) is None:
        raise UnsupportedError(f"deletes `{name}` before it has a value")


def _save_local(path: Path, name: str) -> None:
    """A comprehension sets aside the variable that it is about to use."""
    saved = path.frame.variables.pop(name, NULL)
    if saved is not NULL and name in path.frame.listing.code.co_cellvars:
        raise UnsupportedError(
            f"reuses the name `{name}`, which a closure shares, in a comprehension"
        )
    path.push(saved)


def _load_global(path: Path, name: str) -> None:
    read = path.translation.recorder.read
    path.push(read(path.frame.function, fetching.fetch_global, name, f"`{name}`"))


def _copy(path: Path, depth: int) -> None:
    value = path.frame.stack[-depth]
    if closures.is_used_up_by_reading(value):
        raise UnsupportedError("gives an iterator two names")
    path.push(value)


def _swap(path: Path, depth: int) -> None:
    stack = path.frame.stack
    stack[-1], stack[-depth] = stack[-depth], stack[-1]


def _jump(path: Path, target: int) -> None:
    path.frame.position = target


def _jump_if(wanted: bool) -> Callable[[Path, int], None]:
    def handler(path: Path, target: int) -> None:
        holds, fails = path.split(sequences.truth(path, path.pop()))
        if jumper := holds if wanted else fails:
            _jump(jumper, target)

    return handler


def _build_tuple(path: Path, count: int) -> None:
    made = make_tuple(path.pop_many(count))
    closures.refuse_iterator(path, made)
    path.push(made)


def _build_list(path: Path, count: int) -> None:
    items, made = path.pop_many(count), lists.new_list(path)
    for item in items:
        lists.append(path, made, item)
    path.push(made)


def _list_append(path: Path, depth: int) -> None:
    item, stack = path.pop(), path.frame.stack
    if isinstance(display := stack[-depth], Tuple):
        closures.refuse_iterator(path, item)
        stack[-depth] = make_tuple((*display.items, item))
    else:
        lists.append(path, lists.own(display), item)


def _list_extend(path: Path, _: int) -> None:
    target, items = path.pop_many(2)
    if isinstance(target, Tuple):
        path.push(make_tuple((*target.items, *spread(path, items))))
    else:
        path.delegate(containers.extended, target, items)


def _list_to_tuple(path: Path, _: None) -> None:
    path.delegate(tuple, path.pop())


def _build_slice(path: Path, count: int) -> None:
    path.push(Slice((*path.pop_many(count), NONE)[:3]))


def _store_subscript(path: Path, _: None) -> None:
    item, container, index = path.pop_many(3)
    sequences.store_subscript(path, container, index, item)


def _for_iter(path: Path, _: int) -> None:
    iterator = path.pop()
    if isinstance(iterator, Generator):
        closures.resume(path, iterator)
    elif not isinstance(iterator, Cursor):
        raise UnsupportedError(f"loops over a {iterator.describe()}")
    elif isinstance(rest := iterator.rest, Range):
        _next_in_range(path, rest)
    elif rest.items:
        path.push(Cursor(Tuple(rest.items[1:])), rest.items[0])
    else:
        closures.leave_loop(path)


def _next_in_range(path: Path, rest: Range) -> None:
    going, ended = path.split(operators.range_has_items(path, rest))
    if going:
        # A step of one cannot pass the stop, so it cannot overflow.
        following = going.emit(
            "add" if rest.step in (1, -1) else "checked_add", rest.start, rest.step
        )
        going.push(Cursor(Range(following, rest.stop, rest.step)), Number(rest.start))
    if ended:
        closures.leave_loop(ended)


def _keywords(path: Path, names: tuple[str, ...]) -> None:
    path.keywords = names


def _pop_keywords(path: Path, _: None) -> None:
    names = path.pop()
    assert isinstance(names, Known)
    path.keywords = names.target


def _call(path: Path, count: int) -> None:
    callee, *args = (value for value in path.pop_many(count + 2) if value is not NULL)
    names, path.keywords = path.keywords, ()
    split = len(args) - len(names)
    call(path, callee, args[:split], dict(zip(names, args[split:], strict=True)))


def _call_starred(path: Path, has_keyword_slot: bool) -> None:
    if has_keyword_slot and path.pop() is not NULL:
        raise UnsupportedError("passes keywords together with `*` or `**`")
    callee, arguments = (value for value in path.pop_many(3) if value is not NULL)
    call(path, callee, spread(path, arguments), {})


def _return(path: Path, _: None) -> None:
    result = path.pop()
    closures.refuse_escape(path.frame, result)
    frame = path.frames.pop()
    path.at_join = frame.listing.has_branches
    if frame.listing.is_generator:
        closures.leave_loop(path)
    elif frame.depth:
        path.translation.call_stack.return_(path, result)
    else:
        path.give(result)


HANDLERS: dict[str, Callable[[Path, Any], object]] = {
    "load_const": lambda path, value: path.push(literal(value)),
    "load_local": _load_local,
    "store_local": _store_local,
    "delete_local": _delete_local,
    "save_local": _save_local,
    "load_cell": closures.load_cell,
    "store_cell": closures.store_cell,
    "load_closure": lambda path, name: path.push(closures.cell_for(path, name)),
    "load_global": _load_global,
    "load_attribute": expressions.attribute,
    "push_null": lambda path, _: path.push(NULL),
    "pop": lambda path, _: path.pop(),
    "copy": _copy,
    "swap": _swap,
    "unary": expressions.unary,
    "binary": expressions.binary,
    "compare": expressions.binary,
    "is": expressions.identity,
    "contains": expressions.membership,
    "jump": _jump,
    "jump_if_true": _jump_if(True),
    "jump_if_false": _jump_if(False),
    "build_tuple": _build_tuple,
    "build_display": _build_tuple,
    "build_list": _build_list,
    "list_append": _list_append,
    "list_extend": _list_extend,
    "list_to_tuple": _list_to_tuple,
    "build_slice": _build_slice,
    "unpack": lambda path, count: sequences.unpack(path, path.pop(), count),
    "subscript": lambda path, _: sequences.subscript(path, *path.pop_many(2)),
    "store_subscript": _store_subscript,
    "get_iter": lambda path, _: path.delegate(iter, path.pop()),
    "for_iter": _for_iter,
    "yield": closures.suspend,
    "make_function": closures.make_function,
    "set_function_attribute": closures.set_function_attribute,
    "keywords": _keywords,
    "pop_keywords": _pop_keywords,
    "call": _call,
    "call_starred": _call_starred,
    "return": _return,
    "raise": _raise,
    "unsupported": _unsupported,
}
