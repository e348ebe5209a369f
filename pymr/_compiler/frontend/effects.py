"""What an item does outside itself goes in the log, which `csrc/runtime/log.h` describes."""

from typing import Any

from pymr._compiler.ir.nodes import Builder, Node, RuntimeFunction
from pymr._compiler.symbolic.heap import unreturnable
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.program import Stop
from pymr._compiler.symbolic.rules import primitive
from pymr._compiler.symbolic.slots import WORD
from pymr._compiler.symbolic.values import NONE, Known, Tuple, Value

_PAIR = RuntimeFunction("pymr_log_pair")


def as_returned(path: Path, result: Value) -> Value:
    """A captured object leaves as itself, which needs no copy."""
    if isinstance(result, Tuple) and result.kind is not list:
        return Tuple(tuple(as_returned(path, item) for item in result.items), result.kind)
    is_itself = isinstance(result, Known) and result.python_type not in (str, bytes)
    return result if is_itself else result.widened(path)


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
    entry, stop = as_returned(path, Tuple((first, second))), path.stop_here("")

    def late_stop() -> Stop | None:
        culprit = unreturnable(entry, is_deep=True)
        return culprit and stop._replace(reason="gives out a value that has no form in Python")

    path.translation.heap.late_stops.append(late_stop)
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
    pass_out(path, _PAIR, _entry(path, key, value))
    return NONE
