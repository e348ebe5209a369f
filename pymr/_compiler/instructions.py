"""What each instruction does to a path."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pymr._compiler import captures, library, operators
from pymr._compiler.bytecode import JUMPS, SLOTS_LEFT_BY_FOR_ITER
from pymr._compiler.calls import call
from pymr._compiler.ir import Kind
from pymr._compiler.paths import Path
from pymr._compiler.values import (
    LARGEST_TUPLE,
    NONE,
    NULL,
    Known,
    Number,
    Range,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    is_kind,
    literal,
)

_BUFFER_PARTS = ("address", "length", "format")

_PLAIN_WORDS = {
    "STORE_GLOBAL": "assigns to a global",
    "STORE_ATTR": "assigns to an attribute",
    "STORE_SUBSCR": "assigns to an element",
    "BUILD_LIST": "builds a list",
    "BUILD_MAP": "builds a dict",
    "BUILD_SET": "builds a set",
    "FORMAT_VALUE": "formats a string",
    "FORMAT_SIMPLE": "formats a string",
    "IMPORT_NAME": "imports a module",
}


def _unsupported(path: Path, name: str) -> None:
    raise UnsupportedError(_PLAIN_WORDS.get(name, f"uses the instruction {name}"))


def _raise(path: Path, _: object) -> None:
    if path.frame.function.place is None:
        raise UnsupportedError("calls a built-in with arguments that do not compile")
    raise UnsupportedError("raises an exception")


def _load_local(path: Path, name: str) -> None:
    if name not in path.frame.variables:
        raise UnsupportedError(f"reads `{name}` before it has a value")
    path.push(path.frame.variables[name])


def _store_local(path: Path, name: str) -> None:
    path.frame.variables[name] = path.pop()


def _delete_local(path: Path, name: str) -> None:
    _load_local(path, name)
    path.pop()
    del path.frame.variables[name]


def _load_cell(path: Path, name: str) -> None:
    free = path.frame.listing.code.co_freevars
    if name in free:
        _read(path, path.frame.function, captures.fetch_cell, free.index(name), name)
    else:
        _load_local(path, name)


def _store_cell(path: Path, name: str) -> None:
    if name in path.frame.listing.code.co_freevars:
        raise UnsupportedError(f"assigns to the nonlocal `{name}`")
    _store_local(path, name)


def _read(path: Path, owner: Known, fetch: captures.Fetch, key: int | str, name: str) -> None:
    path.push(path.translation.recorder.read(owner, fetch, key, f"`{name}`"))


def _load_global(path: Path, name: str) -> None:
    _read(path, path.frame.function, captures.fetch_global, name, name)


def _load_attribute(path: Path, name: str) -> None:
    owner = path.pop()
    if not isinstance(owner, Known):
        raise UnsupportedError(f"reads `.{name}` of a {owner.describe()}")
    _read(path, owner, captures.fetch_attribute, name, f".{name}")


def _swap(path: Path, depth: int) -> None:
    stack = path.frame.stack
    stack[-1], stack[-depth] = stack[-depth], stack[-1]


def _binary(path: Path, symbol: str) -> None:
    symbol = symbol.removesuffix("=")
    left, right = path.pop_many(2)
    folded = operators.fold(symbol, left, right)
    if folded is None and symbol == "**" and _needs_power_loop(left, right):
        call(path, Known(library.int_power), [left, right], {})
    else:
        path.push(folded or operators.binary(path, symbol, left, right))


def _needs_power_loop(base: Value, exponent: Value) -> bool:
    fixed = constant_number(exponent)
    are_integers = is_kind(base, Kind.INT, Kind.BOOL) and is_kind(exponent, Kind.INT, Kind.BOOL)
    return are_integers and (fixed is None or fixed < 0)


def _compare(path: Path, symbol: str) -> None:
    left, right = path.pop_many(2)
    path.push(operators.fold(symbol, left, right) or operators.compare(path, symbol, left, right))


def _is(path: Path, inverted: int) -> None:
    same = operators.identical(path, *path.pop_many(2))
    path.push(Number(operators.logical_not(path, same) if inverted else same))


def _jump(path: Path, target: int) -> None:
    path.frame.position = target


def _jump_if(wanted: bool) -> Callable[[Path, int], None]:
    def handler(path: Path, target: int) -> None:
        holds, fails = path.split(operators.truth(path, path.pop()))
        if jumper := holds if wanted else fails:
            _jump(jumper, target)

    return handler


def _tuple_items(path: Path, value: Value, action: str) -> tuple[Value, ...]:
    if isinstance(value, Tuple):
        return value.items
    if not isinstance(value, Known) or type(value.target) is not tuple:
        raise UnsupportedError(f"{action} a {value.describe()}")
    if len(value.target) > LARGEST_TUPLE:
        raise UnsupportedError(f"{action} a tuple of over {LARGEST_TUPLE} items")
    read = path.translation.recorder.read
    return tuple(read(value, captures.fetch_item, i, "an item") for i in range(len(value.target)))


def _unpack(path: Path, count: int) -> None:
    items = _tuple_items(path, path.pop(), "unpacks")
    if len(items) != count:
        raise UnsupportedError(f"unpacks {len(items)} values into {count} names")
    path.push(*reversed(items))


def _subscript(path: Path, _: None) -> None:
    container, index = path.pop_many(2)
    if isinstance(container, Known) and type(container.target) is memoryview:
        path.push(_buffer_item(path, container, index))
        return
    items = _tuple_items(path, container, "indexes")
    position = constant_number(index)
    if type(position) is not int or not -len(items) <= position < len(items):
        raise UnsupportedError("indexes a tuple with something other than a literal position")
    path.push(items[position])


def _buffer_item(path: Path, view: Known, index: Value) -> Value:
    read, fetch = path.translation.recorder.read, captures.fetch_buffer_part
    address, length, code = (read(view, fetch, part, "a buffer") for part in _BUFFER_PARTS)
    if not isinstance(code, Known) or code.target not in tuple("?bBhHiIlLqQfd"):
        raise UnsupportedError("indexes a buffer that does not hold numbers")
    dtype, position = np.dtype(code.target), operators.as_int(path, index)
    path.guard(path.emit(">=", position, 0))
    path.guard(path.emit("<", position, operators.as_int(path, length)))
    kind = {"b": Kind.BOOL, "f": Kind.FLOAT}.get(dtype.kind, Kind.INT)
    item = path.emit("load", operators.as_int(path, address), position, kind=kind, detail=dtype)
    if dtype == np.uint64:
        path.guard(path.emit(">=", item, 0))
    return Number(item)


def _get_iter(path: Path, _: None) -> None:
    iterable = path.pop()
    is_range = isinstance(iterable, Range)
    path.push(iterable if is_range else Tuple(_tuple_items(path, iterable, "loops over")))


def _for_iter(path: Path, end: int) -> None:
    rest = path.pop()
    going: Path | None
    ended: Path | None
    if isinstance(rest, Range):
        going, ended = path.split(operators.range_has_items(path, rest))
        if going:
            # A step of one cannot pass the stop, so it cannot overflow.
            add = "add" if rest.step in (1, -1) else "checked_add"
            following = going.emit(add, rest.start, rest.step)
            going.push(Range(following, rest.stop, rest.step), Number(rest.start))
    else:
        items = _tuple_items(path, rest, "loops over")
        ended = None if items else path
        if items:
            path.push(Tuple(items[1:]), items[0])
    if ended:
        ended.push(*[NONE] * SLOTS_LEFT_BY_FOR_ITER)
        _jump(ended, end)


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


def _return(path: Path, _: None) -> None:
    result = path.pop()
    instructions = path.frames.pop().listing.instructions
    path.at_join = any(step.op in JUMPS for step in instructions)
    path.give(result)


HANDLERS: dict[str, Callable[[Path, Any], object]] = {
    "load_const": lambda path, value: path.push(literal(value)),
    "load_local": _load_local,
    "store_local": _store_local,
    "delete_local": _delete_local,
    "load_cell": _load_cell,
    "store_cell": _store_cell,
    "load_global": _load_global,
    "load_attribute": _load_attribute,
    "push_null": lambda path, _: path.push(NULL),
    "pop": lambda path, _: path.pop(),
    "copy": lambda path, depth: path.push(path.frame.stack[-depth]),
    "swap": _swap,
    "unary": lambda path, symbol: path.push(operators.unary(path, symbol, path.pop())),
    "binary": _binary,
    "compare": _compare,
    "is": _is,
    "jump": _jump,
    "jump_if_true": _jump_if(True),
    "jump_if_false": _jump_if(False),
    "build_tuple": lambda path, count: path.push(Tuple(tuple(path.pop_many(count)))),
    "unpack": _unpack,
    "subscript": _subscript,
    "get_iter": _get_iter,
    "for_iter": _for_iter,
    "keywords": _keywords,
    "pop_keywords": _pop_keywords,
    "call": _call,
    "return": _return,
    "raise": _raise,
    "unsupported": _unsupported,
}
