"""What the translator knows about a Python value: its type, and the nodes that hold it."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from types import CodeType, FunctionType, MethodType
from typing import Any, Self

import numpy as np

from pymr._compiler.ir.nodes import INT_MIN, UNSIGNED_MAX, Kind, Node, Operand, constant

LARGEST_TUPLE = 128

Rewrite = Callable[[Node], Node]

_PLACEHOLDERS = {kind: Node("placeholder", kind) for kind in Kind}


class UnsupportedError(Exception):
    """The path being translated has no native form. The message completes "it ..."."""


class Value:
    """Subclasses are frozen dataclasses, whose fields may hold nodes, values and tuples of them."""

    @property
    def python_type(self) -> type:
        raise NotImplementedError

    def describe(self) -> str:
        return self.python_type.__name__

    def rewritten(self, rewrite: Rewrite) -> Self:
        """A copy with `rewrite` applied to each node, always in the same order."""
        return type(self)(*(_rewritten(field, rewrite) for field in vars(self).values()))

    def parts(self) -> Iterator["Value"]:
        """This value, and every value inside it."""
        yield self
        for field in vars(self).values():
            for part in field if isinstance(field, tuple) else [field]:
                if isinstance(part, Value):
                    yield from part.parts()


def _rewritten(field: Any, rewrite: Rewrite) -> Any:
    if isinstance(field, Node):
        return rewrite(field)
    if isinstance(field, tuple):
        return tuple(_rewritten(each, rewrite) for each in field)
    return field.rewritten(rewrite) if isinstance(field, Value) else field


def taking_nodes(nodes: list[Node]) -> Rewrite:
    """A rewrite that moves each node to `nodes`, so that values of one type become equal."""

    def take(node: Node) -> Node:
        nodes.append(node)
        return _PLACEHOLDERS[node.kind]

    return take


def giving_nodes(nodes: list[Node]) -> Rewrite:
    supply = iter(nodes)
    return lambda _: next(supply)


@dataclass(frozen=True)
class Number(Value):
    """A Python number or, with `numpy_type`, a NumPy scalar."""

    node: Node
    numpy_type: type | None = None

    @property
    def python_type(self) -> type:
        return self.numpy_type or self.node.kind.python_type


@dataclass(frozen=True)
class Complex(Value):
    real: Node
    imag: Node
    python_type = complex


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

    @property
    def python_type(self) -> type:
        return type(self.target)

    def describe(self) -> str:
        return "huge int" if type(self.target) is int else super().describe()

    def rewritten(self, rewrite: Rewrite) -> Self:
        return self

    def parts(self) -> Iterator[Value]:
        yield self


@dataclass(frozen=True)
class Tuple(Value):
    """Items whose number is known while compiling. It also stands for a list that is only read."""

    items: tuple[Value, ...]
    kind: type = tuple

    @property
    def python_type(self) -> type:
        return self.kind


def make_tuple(items: Any, kind: type = tuple) -> Tuple:
    made = Tuple(tuple(items), kind)
    if sum(1 for _ in made.parts()) > LARGEST_TUPLE:
        raise UnsupportedError(f"builds a tuple of over {LARGEST_TUPLE} values")
    return made


@dataclass(frozen=True)
class Range(Value):
    """A literal step stays out of the nodes."""

    start: Node
    stop: Node
    step: Node | int
    python_type = range


@dataclass(frozen=True)
class Cursor(Value):
    """An iterator over what is left of a tuple or a range."""

    rest: Tuple | Range
    python_type = Iterator


@dataclass(frozen=True)
class Slice(Value):
    bounds: tuple[Value, ...]
    python_type = slice


@dataclass(frozen=True)
class Table(Value):
    """Numbers in memory that compiled code only reads. `kinds` has the type of each level."""

    address: Node
    shape: tuple[Node, ...]
    # In bytes.
    strides: tuple[Node | int, ...]
    dtype: np.dtype[Any]
    kinds: tuple[type, ...]

    @property
    def python_type(self) -> type:
        return self.kinds[0]


@dataclass(frozen=True)
class List(Value):
    """A list made by the item. All those from one `site` in the code store their items alike."""

    header: Node
    site: Hashable
    # It can also stand for a str or bytes, and is then only read.
    kind: type = list

    @property
    def python_type(self) -> type:
        return self.kind


@dataclass(frozen=True)
class Character(Value):
    code: Node
    python_type = str


@dataclass(frozen=True)
class Cell(Value):
    """The variable `name` of a call in progress, or of a captured function's closure."""

    owner: CodeType | Known
    name: str


@dataclass(frozen=True)
class Closure(Value):
    """A function defined inside compiled code. It has the globals of `outer`."""

    code: CodeType
    outer: Known
    cells: tuple[Value, ...] = ()
    defaults: tuple[Value, ...] = ()
    python_type = FunctionType


@dataclass(frozen=True)
class Method(Value):
    function: Value
    receiver: Value
    python_type = MethodType


NONE = Known(None)
# The filler that CPython keeps beside a callable on the stack, and in place of an unbound variable.
NULL = Known(object())


def number(value: Operand) -> Number:
    return Number(constant(value))


def kind_for(dtype: np.dtype[Any]) -> Kind:
    if dtype.kind in "bf":
        return Kind.BOOL if dtype.kind == "b" else Kind.FLOAT
    return Kind.UNSIGNED if dtype.kind == "u" and dtype.itemsize == 8 else Kind.INT


_NUMPY_TYPES = frozenset(np.dtype(code).type for code in "?bhilBHILfd")


def is_numpy_number(kind: type) -> bool:
    return kind in _NUMPY_TYPES


def as_number(target: Any) -> Number | None:
    """`target` as a constant, if a machine word holds it."""
    kind = type(target)
    if kind is float or kind is bool or (kind is int and INT_MIN <= target <= UNSIGNED_MAX):
        return number(target)
    if isinstance(target, np.generic) and is_numpy_number(kind):
        return Number(constant(target.item()), kind)
    return None


def literal(target: Any, place: int | None = None) -> Value:
    if type(target) is complex:
        return Complex(constant(target.real), constant(target.imag))
    if type(target) is range and all(map(_is_int64, (target.start, target.stop, target.step))):
        return Range(constant(target.start), constant(target.stop), target.step)
    if type(target) is slice and place is None:
        return Slice((literal(target.start), literal(target.stop), literal(target.step)))
    return as_number(target) or Known(target, place)


def _is_int64(integer: int) -> bool:
    return INT_MIN <= integer < -INT_MIN


def constant_number(value: Value) -> Any:
    """The Python number that `value` always is, of any size, or None."""
    if isinstance(value, Number) and value.node.is_constant and not value.numpy_type:
        return value.node.detail
    if isinstance(value, Known) and type(value.target) is int:
        return value.target
    return None


def is_kind(value: Value, *kinds: Kind) -> bool:
    return isinstance(value, Number) and value.node.kind in kinds


def is_integer(value: Value) -> bool:
    return is_kind(value, Kind.INT, Kind.UNSIGNED, Kind.BOOL)
