"""Sends each operator and attribute to the rules for its operands' types."""

import numpy as np

from pymr._compiler.frontend.calls import call
from pymr._compiler.frontend.intrinsics import RULES, WRITTEN_IN_PYTHON
from pymr._compiler.ir.nodes import COMPARISONS, Kind
from pymr._compiler.library import complexes, containers, operations
from pymr._compiler.symbolic import fetching
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import (
    Complex,
    Known,
    List,
    Method,
    Number,
    Range,
    Table,
    Tuple,
    UnsupportedError,
    Value,
    constant_number,
    is_integer,
    make_tuple,
    number,
)
from pymr._compiler.types import lists, numpy_scalars, operators, sequences

_SEQUENCES = (list, tuple)


def binary(path: Path, spelling: str) -> None:
    """Comparisons too."""
    symbol = spelling if spelling in COMPARISONS else spelling.removesuffix("=")
    left, right = path.pop_many(2)
    has_numpy = numpy_scalars.is_scalar(left) or numpy_scalars.is_scalar(right)
    if folded := operators.fold(symbol, left, right):
        path.push(folded)
    elif any(each.python_type in _SEQUENCES or isinstance(each, List) for each in (left, right)):
        _on_sequences(path, spelling, left, right)
    elif isinstance(left, Complex) or isinstance(right, Complex):
        are_numbers = all(isinstance(each, Number | Complex) for each in (left, right))
        if has_numpy or not are_numbers or symbol not in complexes.OPERATORS:
            raise operators.unsupported(symbol, left, right)
        path.delegate(complexes.OPERATORS[symbol], left, right)
    elif symbol == "**" and is_integer(left) and is_integer(right) and not _is_natural(right):
        path.delegate(operations.int_power, left, right)
    elif has_numpy:
        path.push(numpy_scalars.binary(path, symbol, left, right))
    else:
        rules = operators.compare if symbol in COMPARISONS else operators.binary
        path.push(rules(path, symbol, left, right))


def _is_natural(exponent: Value) -> bool:
    fixed = constant_number(exponent)
    return fixed is not None and 0 <= fixed < 64


def _on_sequences(path: Path, spelling: str, left: Value, right: Value) -> None:
    left, right = sequences.resolved(path, left), sequences.resolved(path, right)
    kinds = left.python_type, right.python_type
    if spelling == "*" and is_integer(left) and not numpy_scalars.is_scalar(left):
        left, right, kinds = right, left, kinds[::-1]
    times = constant_number(right)
    if spelling in COMPARISONS and kinds[0] is kinds[1]:
        path.delegate(containers.COMPARISONS[spelling], left, right)
    elif spelling in COMPARISONS:
        path.push(operators.compare(path, spelling, left, right))
    elif spelling == "+=" and kinds[0] is list and kinds[1] is not np.ndarray:
        path.delegate(containers.extended, lists.own(left), right)
    elif spelling == "+" and kinds == (list, list):
        path.delegate(containers.joined, left, right)
    elif spelling == "*" and kinds[0] is list and is_integer(right):
        path.delegate(containers.repeated, left, right)
    elif (
        isinstance(left, Tuple)
        and left.kind is tuple
        and spelling[0] == "+"
        and isinstance(right, Tuple)
        and right.kind is tuple
    ):
        path.push(make_tuple(left.items + right.items))
    elif (
        isinstance(left, Tuple)
        and left.kind is tuple
        and spelling in ("*", "*=")
        and type(times) is int
        and abs(times) < 64
    ):
        path.push(make_tuple(left.items * times))
    else:
        raise operators.unsupported(spelling, left, right)


def unary(path: Path, symbol: str) -> None:
    operand = path.pop()
    if symbol in ("bool", "not"):
        truth = sequences.truth(path, operand)
        path.push(Number(truth if symbol == "bool" else operators.logical_not(path, truth)))
    elif isinstance(operand, Complex) and symbol in complexes.UNARY:
        path.delegate(complexes.UNARY[symbol], operand)
    elif isinstance(operand, Number) and operand.numpy_type:
        path.push(numpy_scalars.unary(path, symbol, operand))
    else:
        path.push(operators.unary(path, symbol, operand))


def identity(path: Path, inverted: int) -> None:
    same = operators.identical(path, *path.pop_many(2))
    path.push(Number(operators.logical_not(path, same) if inverted else same))


def membership(path: Path, inverted: int) -> None:
    wanted, container = path.pop_many(2)
    if isinstance(container, Known) and type(container.target) in (set, frozenset, dict):
        if wanted.python_type not in (int, float, bool, str):
            raise operators.unsupported("in", wanted, container)
        container = sequences.keys_of(path, container)
    container = sequences.resolved(path, container)
    is_special = container.python_type in (str, bytes, bytearray) or (
        isinstance(container, Table) and container.kinds[:2] == (np.ndarray, np.ndarray)
    )
    if is_special:
        raise operators.unsupported("in", wanted, container)
    path.delegate(containers.lacks if inverted else containers.contains, container, wanted)


def attribute(path: Path, name: str) -> None:
    owner = path.pop()
    if owner.python_type in (*_SEQUENCES, np.ndarray):
        owner = sequences.resolved(path, owner)
    if isinstance(owner, Known):
        _captured_attribute(path, owner, name)
    elif found := _field(path, owner, name) or _method(owner, name):
        path.push(found)
    else:
        raise UnsupportedError(f"reads `.{name}` of a {owner.describe()}")


def _captured_attribute(path: Path, owner: Known, name: str) -> None:
    read = path.translation.recorder.read
    found = read(owner, fetching.fetch_attribute, name, f"`.{name}` of a {owner.describe()}")
    if isinstance(found, Known) and type(found.target) is fetching.Property:
        call(path, read(found, getattr, "getter", name), [], {})
    else:
        path.push(found)


def _field(path: Path, owner: Value, name: str) -> Value | None:
    if isinstance(owner, Complex) and name in ("real", "imag"):
        return Number(getattr(owner, name))
    if isinstance(owner, Range) and name in ("start", "stop", "step"):
        return number(getattr(owner, name))
    if isinstance(owner, Number) and not owner.numpy_type and name in ("real", "imag"):
        is_float = owner.node.kind is Kind.FLOAT
        real = Number(operators.as_int(path, owner)) if owner.node.kind is Kind.BOOL else owner
        return real if name == "real" else number(0.0 if is_float else 0)
    if isinstance(owner, Table) and owner.python_type is np.ndarray:
        fields = {"shape": Tuple(tuple(map(Number, owner.shape))), "ndim": number(len(owner.shape))}
        return (
            Number(owner.shape[0]) if name == "size" and len(owner.shape) == 1 else fields.get(name)
        )
    return None


def _method(owner: Value, name: str) -> Value | None:
    if isinstance(owner, Complex) and name == "conjugate":
        return Method(Known(complexes.UNARY[name]), owner)
    method = getattr(owner.python_type, name, None)
    if callable(method) and (method in RULES or method in WRITTEN_IN_PYTHON):
        return Method(Known(method), owner)
    return None
