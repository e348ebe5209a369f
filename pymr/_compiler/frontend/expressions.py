"""Operators. Those of numbers have rules, and any other is a special method."""

import sys
from collections import deque
from datetime import date, datetime, time, timedelta, timezone
from types import GenericAlias, NoneType, UnionType
from typing import Any

import numpy as np

from pymr._compiler.arrays import operators as numpy_operators
from pymr._compiler.arrays.scalars import is_scalar
from pymr._compiler.ir.nodes import COMPARISONS
from pymr._compiler.library import complexes, operations
from pymr._compiler.symbolic.paths import Path, RaisesError
from pymr._compiler.symbolic.rules import has_rule, out_of_line, primitive
from pymr._compiler.symbolic.values import (
    NONE,
    Complex,
    Known,
    Library,
    Number,
    Tuple,
    Unused,
    Value,
    constant_number,
    is_integer,
    number,
    unsupported,
)
from pymr._compiler.types import (
    classes,
    enums,
    operators,
    protocols,
    sequences,
    text_operators,
    texts,
    views,
)
from pymr._compiler.types.functions import Method
from pymr._compiler.types.protocols import is_in_c, is_in_python, same

# As the `==` of a dataclass does. Later ones compare a field at a time, with no regard to identity.
_COMPARES_TUPLES = sys.version_info < (3, 13)
_NAMES = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "/": "truediv",
    "//": "floordiv",
    "%": "mod",
    "**": "pow",
    "<<": "lshift",
    ">>": "rshift",
    "&": "and",
    "|": "or",
    "^": "xor",
    "@": "matmul",
    **sequences.COMPARISONS,
}
# The name of a method, and its two arguments.
_Call = tuple[str, Value, Value]

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_ANNOTATION = Unused(GenericAlias, "uses a type annotation")
_UNARY = {"-": "__neg__", "+": "__pos__", "~": "__invert__"}

# The built-in types whose comparisons answer only for others of the same family.
_FAMILIES: dict[type, object] = {
    **dict.fromkeys((int, float, complex), "numbers"),
    **dict.fromkeys((set, frozenset, views.KEYS), "sets"),
    **dict.fromkeys((date, datetime), "dates"),
    **{kind: kind for kind in (time, timedelta, timezone)},
    **{kind: kind for kind in (str, bytes, tuple, list, dict, deque, range, type(None))},
}


def binary(path: Path, spelling: str) -> None:
    """Comparisons too."""
    symbol = spelling if spelling in COMPARISONS else spelling.removesuffix("=")
    left, right = path.pop_many(2)
    if not (_is_number(left) and _is_number(right)):
        _by_methods(path, symbol, symbol != spelling, left, right)
        return
    has_numpy = is_scalar(left) or is_scalar(right)
    if folded := operators.fold(symbol, left, right):
        path.push(folded)
    elif isinstance(left, Complex) or isinstance(right, Complex):
        are_numbers = all(isinstance(each, Number | Complex) for each in (left, right))
        if has_numpy or not are_numbers or symbol not in complexes.OPERATORS:
            raise unsupported(symbol, left, right)
        path.delegate(complexes.OPERATORS[symbol], left, right)
    elif has_numpy:
        path.push(numpy_operators.binary(path, symbol, left, right))
    elif symbol == "**" and is_integer(left) and is_integer(right) and not _is_natural(right):
        path.delegate(operations.int_power, left, right)
    else:
        rules = operators.compare if symbol in COMPARISONS else operators.binary
        path.push(rules(path, symbol, left, right))


def _is_number(value: Value) -> bool:
    return isinstance(value, Number | Complex) or constant_number(value) is not None


def _is_natural(exponent: Value) -> bool:
    fixed = constant_number(exponent)
    return fixed is not None and 0 <= fixed < 64


def _family(value: Value) -> object:
    return next((_FAMILIES[base] for base in value.python_type.__mro__ if base in _FAMILIES), None)


def _declines(method: Known, symbol: str, owner: Value, other: Value) -> bool:
    """Whether it is a built-in method that is sure to give NotImplemented."""
    if not is_in_c(method):
        return False
    family = _FAMILIES.get(method.target.__objclass__)
    if method.target.__objclass__ is object:
        return True
    if family in (list, tuple) and numpy_operators.is_numpys(other):
        # Arithmetic is tried before joining and repeating.
        return not (symbol == "*" and is_scalar(other))
    if other.python_type is np.ndarray and is_scalar(owner):
        return True
    if is_scalar(owner):
        # Against most other things, it would make an array.
        return symbol in ("==", "!=") and other == NONE
    if family == "numbers" or symbol in COMPARISONS:
        # Bytes also compare with other buffers.
        is_a_buffer = family is bytes and issubclass(other.python_type, sequences.BUFFERS)
        return family is not None and family != _family(other) and not is_a_buffer
    return False


def _order_of_trying(path: Path, symbol: str, left: Value, right: Value) -> list[_Call]:
    is_comparison, name = symbol in COMPARISONS, _NAMES[symbol]
    reflected = f"__{_NAMES[_MIRRORED[symbol]]}__" if is_comparison else f"__r{name}__"
    order = [(f"__{name}__", left, right), (reflected, right, left)]
    base, kind = left.python_type, right.python_type
    if kind is base:
        return order if is_comparison else order[:1]
    is_overridden = is_comparison or path.method(base, reflected) != path.method(kind, reflected)
    return order[::-1] if issubclass(kind, base) and is_overridden else order


def _method(path: Path, name: str, owner: Value, other: Value) -> Value | None:
    kind = owner.python_type
    method = owner.own_method(name) or path.method(kind, name)
    if name == "__ne__" and method == path.method(object, name):
        return Library(_unequal) if is_in_python(path.method(kind, "__eq__")) else method
    if name == "__eq__" and _COMPARES_TUPLES and is_in_python(method) and kind is other.python_type:
        return Library(_have_equal_fields) if _compared_fields(path, owner).items else method
    return method


def _attempts(path: Path, symbol: str, is_in_place: bool, left: Value, right: Value) -> list[Tuple]:
    """Each is a method and its two arguments, in the order in which Python tries them."""
    calls = [(f"__i{_NAMES[symbol]}__", left, right)] if is_in_place else []
    attempts = []
    for name, owner, other in calls + _order_of_trying(path, symbol, left, right):
        method = _method(path, name, owner, other)
        is_usable = isinstance(method, Known) and not _declines(method, symbol, owner, other)
        if method and (is_usable or isinstance(method, Method)):
            attempts.append(Tuple((method, owner, other)))
    family = _family(left)
    takes_any_iterable = isinstance(left, views.View) or (is_in_place and family is dict)
    is_familiar = family == _family(right) and family not in (tuple, list)
    is_a_template = symbol == "%" and family in (str, bytes)
    # A date takes a subclass of timedelta, and a timedelta one of int.
    is_built_on = family not in (str, bytes, tuple, list, deque) and _family(right) is not None
    if symbol in COMPARISONS or takes_any_iterable or is_familiar or is_a_template or is_built_on:
        return attempts
    if numpy_operators.is_numpys(left):
        # NumPy's arithmetic takes any object, and hands it Python's numbers.
        return attempts
    # A built-in's arithmetic does not know the user's types, and joining sequences comes last.
    return sorted(attempts, key=lambda attempt: is_in_c(attempt.items[0]))


def _unequal(a: Any, b: Any) -> Any:
    kind: Any = type(a)
    equal = kind.__eq__(a, b)
    return equal if equal is NotImplemented else not equal


@primitive
def _compared_fields(path: Path, record: Value, /) -> Tuple:
    """Those of a dataclass whose `==` was written for it."""
    traits = classes.traits(path, record.python_type)
    names = traits.compared if traits and isinstance(traits.compared, tuple) else ()
    return Tuple(tuple(map(Known, names)))


@out_of_line
def _have_equal_fields(a: Any, b: Any) -> bool:
    """The class's own method makes two tuples, and so needs code for each mix of their types."""
    for name in _compared_fields(a):  # noqa: SIM110
        if not same(getattr(a, name), getattr(b, name)):
            return False
    return True


def _by_methods(path: Path, symbol: str, is_in_place: bool, left: Value, right: Value) -> None:
    if symbol == "|" and all(_is_a_type(each) for each in (left, right)):
        path.push(_union(left, right))
        return
    attempts = _attempts(path, symbol, is_in_place, left, right)
    path.give(_try_next(path, Known(symbol), left, right, Tuple(tuple(attempts))))


def _is_a_type(value: Value) -> bool:
    kinds = type, UnionType, GenericAlias, NoneType
    return isinstance(value, Known | Unused) and value.python_type in kinds


def _union(left: Value, right: Value) -> Value:
    if left == right == NONE:
        raise RaisesError(TypeError)
    if type(left) is Known and type(right) is Known:
        return Known(left.target | right.target)
    return _ANNOTATION


@primitive
def _try_next(
    path: Path, symbol: Known, left: Value, right: Value, attempts: Tuple, /
) -> Value | None:
    if attempts.items:
        first, rest = attempts.items[0], Tuple(attempts.items[1:])
        assert isinstance(first, Tuple)
        method, owner, other = first.items
        if not is_in_c(method):
            path.then(_answer, Tuple((symbol, left, right, rest)))
            method.call(path, [owner, other], {})
        elif (plain := enums.as_operands(method, left, right)) is not None:
            path.push(*plain)
            binary(path, symbol.target)
        elif isinstance(method, Known) and has_rule(method.target):
            method.call(path, [owner, other], {})
        else:
            raise unsupported(symbol.target, left, right)
        return None
    if symbol.target not in ("==", "!="):
        raise RaisesError(TypeError)
    is_one = protocols.identical(path, left, right)
    return Number(is_one if symbol.target == "==" else path.negate(is_one))


@primitive
def _answer(path: Path, others: Tuple, result: Value, /) -> Value | None:
    return _try_next(path, *others.items) if result == Known(NotImplemented) else result


def unary(path: Path, symbol: str) -> None:
    operand = path.pop()
    if symbol == "bool":
        path.give(protocols.truth(path, operand))
    elif symbol == "not":
        if isinstance(operand, Number):
            path.push(Number(path.negate(operators.truth(path, operand))))
        else:
            path.again_with(bool, operand)
    elif isinstance(operand, Complex) and symbol in complexes.UNARY:
        path.delegate(complexes.UNARY[symbol], operand)
    elif not _is_number(operand) or is_scalar(operand):
        path.call_method(operand, _UNARY[symbol])
    else:
        path.push(operators.unary(path, symbol, operand))


def identity(path: Path, inverted: int) -> None:
    left, right = path.pop_many(2)
    is_text = left.python_type is right.python_type and left.python_type in texts.KINDS
    is_one = (text_operators if is_text else protocols).identical(path, left, right)
    path.push(Number(path.negate(is_one) if inverted else is_one))


def membership(path: Path, _: None) -> None:
    wanted, container = path.pop_many(2)
    if (
        type(wanted) is Known
        and type(wanted.target) is type
        and isinstance(container, Known | Tuple)
        and not path.frame.is_users
    ):
        # The library asks this of nearly every argument.
        path.push(number(wanted in (protocols.spread_tuple(path, container) or ())))
    elif path.method(container.python_type, "__contains__"):
        path.call_method(container, "__contains__", wanted)
    else:
        path.delegate(sequences.contains, container, wanted)


def subscript(path: Path, _: None) -> None:
    container, index = path.pop_many(2)
    kind = container.python_type
    if kind is type or kind.__module__ == "typing":
        path.push(_annotation(container))
    elif container == NONE or (isinstance(container, Number) and not container.numpy_type):
        raise RaisesError(TypeError)
    else:
        path.call_method(container, "__getitem__", index)


def _annotation(generic: Any) -> Value:
    """A nested function's annotations are computed, and then never read."""
    is_standard = isinstance(generic, Known) and generic.target.__module__ in (
        "builtins",
        "collections",
        "collections.abc",
        "typing",
    )
    if not is_standard:
        raise unsupported("[]", generic)
    return _ANNOTATION
