"""What the translator knows about a Python value: its type, and the nodes that hold it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pymr._compiler.ir import INT_MAX, INT_MIN, Kind, Node, Operand, constant

LARGEST_TUPLE = 64

Rewrite = Callable[[Node], Node]


class UnsupportedError(Exception):
    """The path being translated has no native form. The message completes "it ..."."""


class Value:
    def rewritten(self, rewrite: Rewrite) -> "Value":
        """A copy with `rewrite` applied to each node, always in the same order."""
        return self

    def describe(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Number(Value):
    node: Node

    def rewritten(self, rewrite: Rewrite) -> "Number":
        return Number(rewrite(self.node))

    def describe(self) -> str:
        return str(self.node.kind.value.__name__)


class Known(Value):
    """An object that is fixed while the job runs: None, a function, a module, a string.

    `place` says where it was captured from, and is None for a literal.
    """

    def __init__(self, target: Any, place: int | None = None) -> None:
        self.target = target
        self.place = place

    def __eq__(self, other: object) -> bool:
        return type(other) is Known and self.target is other.target and self.place == other.place

    def __hash__(self) -> int:
        return id(self.target)

    def describe(self) -> str:
        return "huge int" if type(self.target) is int else type(self.target).__name__


@dataclass(frozen=True)
class Tuple(Value):
    items: tuple[Value, ...]

    def __post_init__(self) -> None:
        if self.size > LARGEST_TUPLE:
            raise UnsupportedError(f"builds a tuple of over {LARGEST_TUPLE} values")

    @property
    def size(self) -> int:
        return sum(1 + item.size if isinstance(item, Tuple) else 1 for item in self.items)

    def rewritten(self, rewrite: Rewrite) -> "Tuple":
        return Tuple(tuple(item.rewritten(rewrite) for item in self.items))

    def describe(self) -> str:
        return "tuple"


@dataclass(frozen=True)
class Range(Value):
    """A range, or what is left of one in a `for` loop. A literal step stays out of the nodes."""

    start: Node
    stop: Node
    step: Node | int

    def rewritten(self, rewrite: Rewrite) -> "Range":
        start, stop = rewrite(self.start), rewrite(self.stop)
        return Range(start, stop, rewrite(self.step) if isinstance(self.step, Node) else self.step)

    def describe(self) -> str:
        return "range"


NONE = Known(None)
# The filler that CPython keeps beside a callable on the stack.
NULL = Known(object())


def number(value: Operand) -> Number:
    return Number(constant(value))


def is_machine_number(target: object) -> bool:
    if type(target) is int:
        return INT_MIN <= target <= INT_MAX
    return type(target) is float or type(target) is bool


def literal(target: Any, place: int | None = None) -> Value:
    return number(target) if is_machine_number(target) else Known(target, place)


def constant_number(value: Value) -> Any:
    """The Python number that `value` always is, of any size, or None."""
    if isinstance(value, Number) and value.node.is_constant:
        return value.node.detail
    if isinstance(value, Known) and type(value.target) is int:
        return value.target
    return None


def is_kind(value: Value, *kinds: Kind) -> bool:
    return isinstance(value, Number) and value.node.kind in kinds
