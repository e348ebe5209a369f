"""Converting numbers and arrays to another dtype, by each of NumPy's rules for that."""

import functools
from typing import overload

import numpy as np

from pymr._compiler.arrays import float_errors
from pymr._compiler.arrays.formulas import Operand, elementwise
from pymr._compiler.arrays.values import ArrayValue, DType
from pymr._compiler.ir.nodes import INT_MAX, Builder, Kind, Node, constant
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Number, UnsupportedError, Value, constant_number
from pymr._compiler.types import operators

_BITS = 64


def own_dtype(operand: Operand) -> DType:
    """For a Python number, that of an array of it."""
    return operand.dtype if isinstance(operand, ArrayValue) else np.dtype(operand.python_type)


def is_python_number(value: Value) -> bool:
    return isinstance(value, Number) and value.numpy_type is None


def as_word(b: Builder, node: Node) -> Node:
    """The bits of an integer or a bool, as a signed word."""
    if node.is_constant:
        return constant((node.detail + 2**63) % 2**64 - 2**63)
    if node.kind is Kind.INT:
        return node
    return b.emit("to_int" if node.kind is Kind.BOOL else "recast", node, kind=Kind.INT)


def wrapped(b: Builder, word: Node, dtype: DType) -> Node:
    """The word whose low bits are the same, and which that integer dtype can hold."""
    spare = _BITS - 8 * dtype.itemsize
    if not spare:
        return word
    if dtype.kind == "u":
        return b.emit("and", word, np.iinfo(dtype).max)
    return b.emit("shr", b.emit("shl", word, spare), spare)


def from_word(b: Builder, word: Node, dtype: DType) -> Node:
    return b.emit("recast", word, kind=Kind.UNSIGNED) if dtype == np.uint64 else word


def fits(b: Builder, word: Node, dtype: DType) -> Node:
    limits = np.iinfo(dtype)
    return b.within(word, limits.min, min(limits.max, INT_MAX))


def cast(b: Builder, node: Node, dtype: DType, errors: int = float_errors.USUAL) -> Node:
    """An element, as `astype` converts it. It bails out where that depends on the machine."""
    if dtype.kind == "b":
        return operators.truth(b, Number(float_errors.quiet(b, errors, node)))
    if dtype == np.float64:
        return operators.as_float(b, Number(node))
    if dtype == np.float32:
        # Rounding twice would be wrong.
        double = operators.exact_float(b, Number(node))
        single = b.emit("round_to_single", double)
        if node is not double:
            return single
        errors = float_errors.without_underflow(b, errors, dtype, single, double)
        return float_errors.checked(b, errors, single, double)
    if node.kind is Kind.FLOAT:
        return from_word(b, _truncated(b, node, dtype), dtype)
    return from_word(b, wrapped(b, as_word(b, node), dtype), dtype)


def _truncated(b: Builder, x: Node, target: DType) -> Node:
    limits = np.iinfo(target)
    is_inside = b.emit(
        "and",
        b.emit(">", x, float(limits.min - 1)),
        b.emit("<", x, float(min(limits.max, INT_MAX) + 1)),
    )
    b.guard(is_inside)
    return b.emit("to_int", b.select(is_inside, x, 0.0))


def as_element(b: Builder, value: Value, dtype: DType, errors: int = float_errors.USUAL) -> Node:
    """As a number is stored in an array: one that is out of range raises."""
    if not isinstance(value, Number):
        if dtype.kind != "f" or constant_number(value) is None:
            raise UnsupportedError(f"uses a {value.describe()} as a {dtype.name}")
        value = Number(operators.as_float(b, value))
    node = value.node
    if value.numpy_type and np.can_cast(value.numpy_type, dtype):
        return _widened(b, node, dtype)
    if dtype.kind not in "iu" or node.kind in (Kind.FLOAT, Kind.BOOL):
        return cast(b, node, dtype, errors)
    if node.kind is Kind.UNSIGNED and dtype == np.uint64:
        return node
    node = operators.as_int(b, value)
    if dtype != np.int64:
        b.guard(fits(b, node, dtype))
    return from_word(b, node, dtype)


def _widened(b: Builder, node: Node, dtype: DType) -> Node:
    if dtype.kind == "f":
        return operators.as_float(b, Number(node))
    if dtype.kind == "b" or node.kind is Kind.UNSIGNED:
        return node
    return from_word(b, as_word(b, node), dtype)


@overload
def as_dtype(path: Path, operand: ArrayValue, dtype: DType) -> ArrayValue: ...
@overload
def as_dtype(path: Path, operand: Number, dtype: DType) -> Number: ...
def as_dtype(path: Path, operand: Operand, dtype: DType) -> Operand:
    """As `astype` converts it. An array that has the dtype is given back itself."""
    source = own_dtype(operand)
    if source == dtype and isinstance(operand, ArrayValue):
        return operand
    if np.can_cast(source, dtype) and not is_python_number(operand):
        return elementwise(path, functools.partial(_widened, dtype=dtype), dtype, operand)
    errors = float_errors.watched(path)
    return elementwise(path, functools.partial(cast, dtype=dtype, errors=errors), dtype, operand)


def coerced(path: Path, value: Value, dtype: DType) -> Operand:
    """As a ufunc converts its inputs: only a Python number has to be in range."""
    if isinstance(value, ArrayValue | Number) and not is_python_number(value):
        return as_dtype(path, value, dtype)
    return Number(as_element(path, value, dtype, float_errors.watched(path)), dtype.type)
