"""What the translator knows about a Python value: its type, and the nodes that hold it.

These are the values that every stage needs. Each module of `types` adds its own.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, dataclass_transform

import numpy as np

from pymr._compiler.ir.nodes import INT_MIN, UNSIGNED_MAX, Kind, Node, Operand, constant

if TYPE_CHECKING:
    from pymr._compiler.symbolic.paths import Path

LARGEST_TUPLE = 128
# These are held by value, and each equals itself.
DATE_TYPES = (date, datetime, time, timedelta, timezone)

T = TypeVar("T")

# The nodes of a value, and the parts of it that are fixed while compiling.
Leaves = list[Any]
Keywords = dict[str, "Value"]


class UnsupportedError(Exception):
    """The path being translated has no native form. The message completes "it ..."."""


def unsupported(symbol: str, *operands: "Value") -> UnsupportedError:
    names = " and ".join(operand.describe() for operand in operands)
    return UnsupportedError(f"applies `{symbol}` to {names}")


class Shape(NamedTuple):
    """How a value lies in memory: a `pymr_shape` of `csrc/runtime/objects.h`."""

    code: str
    constant: "Known | None" = None
    parts: tuple["Shape", ...] = ()
    holder: Any = None
    # Of a part of an array that is known while compiling.
    value: int | None = None


_NUMBER_SHAPES = {kind: Shape(kind.name) for kind in Kind}


def shape_of(node: Node) -> Shape:
    return Shape("OBJECT", holder=node.holder) if node.holder else _NUMBER_SHAPES[node.kind]


def fixed_shape(value: int) -> Shape:
    return Shape("CONSTANT", value=value)


@dataclass_transform()
def value_class(cls: type[T]) -> type[T]:
    """For a subclass of `Value`. Its fields may hold nodes, values and tuples of them."""
    # Or `dataclass` would spend most of its time on writing one.
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(eq=False, repr=False, match_args=False)(cls)


class Value:
    """A value is never changed. What Python does through special methods is left to the rules."""

    @property
    def python_type(self) -> type:
        raise NotImplementedError

    def describe(self) -> str:
        return self.python_type.__name__

    def flatten(self, leaves: Leaves) -> Hashable:
        """Adds its leaves to `leaves`. Values that differ only in those give equal results."""
        return (type(self), *[_flatten(field, leaves) for field in vars(self).values()])

    def refilled(self, leaves: Iterator[Any]) -> Self:
        """A copy with other leaves."""
        return type(self)(*[_refilled(field, leaves) for field in vars(self).values()])

    def leaves(self) -> Leaves:
        found: Leaves = []
        self.flatten(found)
        return found

    def nodes(self) -> list[Node]:
        return [leaf for leaf in self.leaves() if type(leaf) is Node]

    def shape(self) -> Shape:
        """By default it can be stored, but neither compared there nor returned."""
        return Shape("HIDDEN", parts=tuple(map(shape_of, self.nodes())))

    def resolved(self, path: "Path") -> "Value":
        """The form in which rules read it."""
        return self

    def widened(self, path: "Path") -> "Value":
        """The form that it has in common with other values of its type."""
        return self

    def blended(self, path: "Path") -> "Value":
        """The form that it has in a union."""
        return self.widened(path)

    def shared(self, path: "Path") -> "Value":
        """The form in which it can have two names. Only an iterator needs another."""
        return self

    def settled(self, path: "Path") -> "Value":
        """The form that no later store can alter. Only an array formula needs another."""
        return self

    def attribute(self, path: "Path", name: str) -> "Value | None":
        """Like a rule: None means that it has given the result."""
        return path.translation.class_attribute(path, self, name)

    def identical(self, path: "Path", other: "Value") -> Node | None:
        """`self is other`, for a value that is no object and can tell."""
        return None

    def own_method(self, name: str) -> "Value | None":
        """A special method that stands in for that of its class."""
        return None

    def call(self, path: "Path", args: list["Value"], keywords: Keywords) -> None:
        path.call_method(self, "__call__", *args, **keywords)

    def step(self, path: "Path") -> None:
        """For an iterator: go on with `Path.go_round`, or with `Path.leave_loop`."""
        raise UnsupportedError(f"loops over a {self.describe()}")


def _flatten(field: Any, leaves: Leaves) -> Hashable:
    if type(field) is Node:
        leaves.append(field)
        return field.kind
    if isinstance(field, Value):
        return field.flatten(leaves)
    return tuple([_flatten(each, leaves) for each in field]) if type(field) is tuple else field


def _refilled(field: Any, leaves: Iterator[Any]) -> Any:
    if type(field) is Node:
        return next(leaves)
    if isinstance(field, Value):
        return field.refilled(leaves)
    return tuple([_refilled(each, leaves) for each in field]) if type(field) is tuple else field


def with_nodes(leaves: Leaves, nodes: list[Node]) -> Iterator[Any]:
    """`leaves`, with `nodes` in place of its own."""
    supply = iter(nodes)
    return iter([next(supply) if type(leaf) is Node else leaf for leaf in leaves])


@value_class
class Number(Value):
    """A Python number or, with `numpy_type`, a NumPy scalar."""

    node: Node
    numpy_type: type | None = None

    @property
    def python_type(self) -> type:
        return self.numpy_type or self.node.kind.python_type

    def flatten(self, leaves: Leaves) -> Hashable:
        leaves.append(self.node)
        return self.node.kind if self.numpy_type is None else (self.node.kind, self.numpy_type)

    def refilled(self, leaves: Iterator[Any]) -> Any:
        return Number(next(leaves), self.numpy_type)

    def shape(self) -> Shape:
        plain = shape_of(self.node)
        if self.numpy_type is None:
            return plain
        # The scalar is made from the word's bits.
        assert self.node.kind.python_type is kind_for(np.dtype(self.numpy_type)).python_type
        return Shape("NUMPY", Known(self.numpy_type), (plain,))


@value_class
class Complex(Value):
    real: Node
    imag: Node
    python_type = complex

    def shape(self) -> Shape:
        return Shape("COMPLEX")


class Leaf(Value):
    """A value that has no nodes. Subclasses say which are equal."""

    def flatten(self, leaves: Leaves) -> Hashable:
        leaves.append(self)
        return self.python_type

    def refilled(self, leaves: Iterator[Any]) -> Any:
        return next(leaves)


class Known(Leaf):
    """This very object: None, a class, a built-in function, or a constant in the code."""

    def __init__(self, target: Any) -> None:
        self.target = target

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Known) or self.target is not other.target:
            return False
        # A capture may find another object next time, but constant text only an equal one.
        is_constant = type(self.target) in (str, bytes) and Varying not in (type(self), type(other))
        return is_constant or self._place == other._place

    @property
    def _place(self) -> int | None:
        return getattr(self, "place", None)

    def __hash__(self) -> int:
        return id(self.target)

    @property
    def python_type(self) -> type:
        return type(self.target)

    def describe(self) -> str:
        return "huge int" if type(self.target) is int else super().describe()

    def shape(self) -> Shape:
        return Shape("CONSTANT", self)

    def resolved(self, path: "Path") -> Value:
        return path.translation.heap.form_of(path, self, is_to_be_read=True)

    def widened(self, path: "Path") -> Value:
        return path.translation.heap.form_of(path, self, is_to_be_read=False)

    def attribute(self, path: "Path", name: str) -> Value | None:
        return path.translation.known_attribute(path, self, name)

    def call(self, path: "Path", args: list[Value], keywords: Keywords) -> None:
        path.translation.call_known(path, self, args, keywords)


class Captured(Known):
    """Whatever the capture numbered `place` finds for each job. `target` is what it found first."""

    def __init__(self, target: Any, place: int) -> None:
        self.target = target
        self.place = place


class Varying(Captured):
    """A str or bytes of which only the type is built into the code."""


class Library(Known):
    """One of the compiler's own objects. Nothing changes these, so reading them is not recorded."""


class Collection(Value):
    def length(self, path: "Path") -> Node:
        raise NotImplementedError


class Sequence(Collection):
    """Items that are read by their positions."""

    def read(self, path: "Path", position: Node, then: Any) -> None:
        """Go on with `then(path, item)`. The position is in range, and not negative."""
        raise NotImplementedError


@value_class
class Tuple(Sequence):
    """Items whose number is known while compiling. It also stands for a list that is only read."""

    items: tuple[Value, ...]
    kind: type = tuple

    @property
    def python_type(self) -> type:
        return self.kind

    def shape(self) -> Shape:
        if self.kind is list:
            raise UnsupportedError("keeps a list that was given to it")
        return Shape("TUPLE", Known(self.kind), tuple(item.shape() for item in self.items))

    def widened(self, path: "Path") -> Value:
        if self.kind is list:
            raise UnsupportedError("keeps a list that was given to it")
        return Tuple(tuple([item.widened(path) for item in self.items]), self.kind)

    def shared(self, path: "Path") -> Value:
        items = tuple([item.shared(path) for item in self.items])
        return self if items == self.items else Tuple(items, self.kind)

    def length(self, path: "Path") -> Node:
        return constant(len(self.items))

    def read(self, path: "Path", position: Node, then: Any) -> None:
        if position.is_constant and position.detail < len(self.items):
            then(path, self.items[position.detail])
        else:
            path.choose(position, self.items, then)


def make_tuple(items: Any, kind: type = tuple) -> Tuple:
    made = Tuple(tuple(items), kind)
    if len(made.items) + len(made.leaves()) > 2 * LARGEST_TUPLE:
        raise UnsupportedError(f"builds a tuple of over {LARGEST_TUPLE} values")
    return made


@value_class
class Range(Value):
    """A literal step stays out of the nodes."""

    start: Node
    stop: Node
    step_size: Node | int
    python_type = range


@value_class
class Slice(Value):
    bounds: tuple[Value, ...]
    python_type = slice


@value_class
class Raised(Value):
    """An exception. Its arguments are not kept where a built-in made it."""

    kind: type
    args: Tuple | None = None

    @property
    def python_type(self) -> type:
        return self.kind


@value_class
class Unused(Value):
    """What need not be computed unless it is looked at, such as the message of an exception."""

    kind: type
    reason: str

    @property
    def python_type(self) -> type:
        return self.kind

    def shape(self) -> Shape:
        raise UnsupportedError(self.reason)

    def resolved(self, path: "Path") -> Value:
        raise UnsupportedError(self.reason)

    widened = resolved

    def attribute(self, path: "Path", name: str) -> Value:
        raise UnsupportedError(self.reason)


NONE = Known(None)
# The filler that CPython keeps beside a callable on the stack, and in place of an unbound variable.
NULL = Known(type("Null", (), {}))


def number(value: Operand) -> Number:
    return Number(constant(value))


def kind_for(dtype: np.dtype[Any]) -> Kind:
    if dtype.kind in "bf":
        return Kind.BOOL if dtype.kind == "b" else Kind.FLOAT
    return Kind.UNSIGNED if dtype.kind == "u" and dtype.itemsize == 8 else Kind.INT


NUMPY_TYPES = frozenset(np.dtype(code).type for code in "?bhilBHILfd")


def is_numpy_number(kind: type) -> bool:
    return kind in NUMPY_TYPES


def as_number(target: Any) -> Number | None:
    """`target` as a constant, if a machine word holds it."""
    kind = type(target)
    if kind is float or kind is bool or (kind is int and INT_MIN <= target <= UNSIGNED_MAX):
        return number(target)
    if issubclass(kind, np.generic) and is_numpy_number(kind):
        return Number(constant(target.item()), kind)
    return None


def by_value(target: Any) -> Value | None:
    """`target` as nodes, if nothing but its value matters."""
    if type(target) is complex:
        return Complex(constant(target.real), constant(target.imag))
    if type(target) is range and all(map(_is_int64, (target.start, target.stop, target.step))):
        return Range(constant(target.start), constant(target.stop), target.step)
    return as_number(target)


_LONGEST_LITERAL_TUPLE = 4


def literal(target: Any) -> Value:
    if type(target) is slice:
        return Slice((literal(target.start), literal(target.stop), literal(target.step)))
    if type(target) is tuple and len(target) <= _LONGEST_LITERAL_TUPLE:
        return Tuple(tuple(map(literal, target)))
    return by_value(target) or Known(target)


def _is_int64(integer: int) -> bool:
    return INT_MIN <= integer < -INT_MIN


def constant_number(value: Value) -> Any:
    """The Python number that `value` always is, of any size, or None."""
    if type(value) is Number:
        return value.node.detail if value.node.op == "constant" and not value.numpy_type else None
    return value.target if isinstance(value, Known) and type(value.target) is int else None


def constant_text(value: Value) -> str | None:
    """The str that `value` always is, or None."""
    text = constant_string(value)
    return text if isinstance(text, str) else None


def constant_string(value: Value) -> str | bytes | None:
    if (
        isinstance(value, Known)
        and type(value) is not Varying
        and value.python_type in (str, bytes)
    ):
        return value.target  # type: ignore[no-any-return]
    return None


def constant_texts(value: Value) -> tuple[str, ...]:
    """Of a constant tuple of names."""
    if isinstance(value, Known):
        return tuple(value.target)
    assert isinstance(value, Tuple)
    return tuple(item.target for item in value.items if isinstance(item, Known))


def is_kind(value: Value, *kinds: Kind) -> bool:
    return isinstance(value, Number) and value.node.kind in kinds


def is_integer(value: Value) -> bool:
    return is_kind(value, Kind.INT, Kind.UNSIGNED, Kind.BOOL)
