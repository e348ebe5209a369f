"""What an item does outside itself goes in the log, which `csrc/runtime/log.h` describes."""

from typing import Any

from pymr._compiler.ir.nodes import Builder, Node, RuntimeFunction
from pymr._compiler.symbolic.descriptions import within
from pymr._compiler.symbolic.heap import unreturnable
from pymr._compiler.symbolic.memory_maps import check_array_classes
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.program import Stop
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.slots import WORD
from pymr._compiler.symbolic.values import (
    NONE,
    Captured,
    Keywords,
    Known,
    Shape,
    Tuple,
    UnsupportedError,
    Value,
)
from pymr._native import objects

_PAIR = RuntimeFunction("pymr_log_pair")
_EFFECT = RuntimeFunction("pymr_log_effect")
_AT_MOST_LATE = RuntimeFunction("pymr_log_has_at_most_late")
_APPEND, _WRITE, _CALL = (objects.constant(f"PYMR_LOG_{n}") for n in ("APPEND", "WRITE", "CALL"))


def as_returned(path: Path, result: Value) -> Value:
    """A captured object leaves as itself, which needs no copy."""
    if isinstance(result, Tuple) and result.kind is not list:
        return Tuple(tuple(as_returned(path, item) for item in result.items), result.kind)
    return result if isinstance(result, Known) else result.widened(path)


def pass_out(path: Path, function: RuntimeFunction, value: Value, *more: int) -> Node:
    """Call a function of the runtime with the value's shape and words, for Python to build."""
    heap, shape = path.translation.heap, value.shape()

    def call(b: Builder, *words: Node) -> Node:
        room = b.emit("room", WORD * max(1, len(words)))
        for index, word in enumerate(words):
            b.store(room, WORD * index, word, "results")
        return b.run(function, heap.descriptions.of_shape(shape), room, *more)

    heap.returned.append(shape)
    return path.later(call, *value.nodes())


def _entry(path: Path, first: Value, second: Value) -> Value:
    entry = as_returned(path, Tuple((first, second)))
    stop = path.stop_here("gives out a value that has no form in Python")

    def late_stop() -> Stop | None:
        return stop if unreturnable(entry, is_deep=True) else None

    path.translation.heap.late_stops.append(late_stop)
    check_array_classes(path, entry.shape())
    return entry


def log_pairs(pairs: Any, keeps_values: bool) -> None:
    """Of what a mapper has returned."""
    for pair in pairs.items() if isinstance(pairs, dict) else pairs:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise TypeError
        key, value = pair
        _log_pair(key, value if keeps_values else 1)


@primitive
def _log_pair(path: Path, key: Value, value: Value, /) -> Value:
    pass_out(path, _PAIR, _entry(path, _with_plain_text(path, key), _with_plain_text(path, value)))
    return NONE


def _with_plain_text(path: Path, value: Value) -> Value:
    """A constant str is logged as any other, so that it gets the same code."""
    if isinstance(value, Tuple) and value.kind is not list:
        return Tuple(tuple(_with_plain_text(path, item) for item in value.items), value.kind)
    is_plain = isinstance(value, Known) and value.python_type in (str, bytes, tuple)
    return value.widened(path) if is_plain else value


def takes_appends(path: Path, target: Value) -> bool:
    """Whether appends to it are logged. The runtime sees to it that such a list is not read."""
    is_captured = isinstance(target, Captured) and target.python_type is list
    return is_captured and path.translation.heap.effects.are_allowed


@primitive
def log_append(path: Path, target: Captured, item: Value, /) -> Value:
    effects = path.translation.heap.effects
    pass_out(path, _EFFECT, _entry(path, target, item), _APPEND)
    effects.appended.add(target.place)
    effects.are_logged = True
    return NONE


def log_extension(target: Any, iterable: Any) -> Any:
    for item in iterable:
        log_append(target, item)
    return target


def log_call(path: Path, function: Known, args: tuple[Value, ...], keywords: Keywords) -> None:
    """Of one whose result is not needed. Its arguments are logged as they are now."""
    named = (part for key, value in keywords.items() for part in (Known(key), value))
    pass_out(path, _EFFECT, _entry(path, Tuple((function, *named)), Tuple(args)), _CALL)
    path.translation.heap.effects.are_logged = True


@primitive
def log_write(path: Path, file: Value, text: Value, /) -> Value:
    """Of ASCII, to a file that cannot tell one write from several."""
    pass_out(path, _EFFECT, _entry(path, file, text.widened(path)), _WRITE)
    path.translation.heap.effects.are_logged = True
    return NONE


def check_may_call(path: Path, name: str) -> None:
    """The call is made too late for a handler to catch what it raises."""
    if not path.translation.heap.effects.are_allowed:
        raise UnsupportedError(f"calls `{name}`")
    if path.may_catch:
        raise UnsupportedError(f"calls `{name}` inside a `try`")


def _is_made(shape: Shape) -> bool:
    return shape.code == "VIEW" or bool(shape.holder and shape.holder.has("made"))


def keep_apart(path: Path, result: Shape) -> None:
    """Bail out if a result might share an object with what has been appended."""
    effects = path.translation.heap.effects

    def check(b: Builder) -> None:
        shapes = within([result], lambda _: [])
        if effects.appended and any(map(_is_made, shapes)):
            b.run(_AT_MOST_LATE, 0)

    path.later(check)
