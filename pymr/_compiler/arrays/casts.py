"""From one dtype to another. Wherever NumPy would raise or warn, it bails out."""

import numpy as np

from pymr._compiler.arrays.formulas import elementwise
from pymr._compiler.arrays.values import ArrayValue, DType
from pymr._compiler.ir.nodes import INT_MAX, Builder, Kind, Node
from pymr._compiler.symbolic.paths import Path
from pymr._compiler.symbolic.values import Number, UnsupportedError, Value, kind_for
from pymr._compiler.types import operators


def cast(b: Builder, node: Node, dtype: DType) -> Node:
    """As an array's element is cast: integers wrap."""
    value = Number(node)
    if dtype.kind == "b":
        return operators.truth(b, value)
    if dtype.kind == "f":
        if dtype.itemsize == 8:
            return operators.as_float(b, value)
        double = operators.exact_float(b, value)
        single = b.emit("round_to_single", double)
        b.guard(
            b.emit("==", *(b.emit("to_int", operators.is_finite(b, x)) for x in (single, double)))
        )
        return single
    limits = np.iinfo(dtype)
    if node.kind is Kind.FLOAT:
        fits = b.emit(
            "and",
            b.emit(">", node, limits.min - 1.0),
            b.emit("<", node, min(limits.max, INT_MAX) + 1.0),
        )
        b.guard(fits)
        node = b.emit("to_int", b.select(fits, node, 0.0))
    elif node.kind is Kind.BOOL:
        node = b.emit("to_int", node)
    elif dtype.itemsize < 8:
        spare, word = 64 - limits.bits, b.emit("recast", node, kind=Kind.INT)
        if dtype.kind == "u":
            return b.emit("and", word, limits.max)
        return b.emit("shr", b.emit("shl", word, spare), spare)
    return node if node.kind is kind_for(dtype) else b.emit("recast", node, kind=kind_for(dtype))


def as_element(b: Builder, value: Value, dtype: DType) -> Node:
    """As a number is stored in an array: one that is out of range raises."""
    if not isinstance(value, Number):
        raise UnsupportedError(f"stores a {value.describe()} in an array")
    if value.numpy_type is dtype.type:
        return value.node
    if dtype.kind in "iu" and value.node.kind not in (Kind.FLOAT, Kind.BOOL, kind_for(dtype)):
        b.guard(b.emit(">=", b.emit("recast", value.node, kind=Kind.INT), 0))
    if dtype.kind in "iu" and dtype.itemsize < 8 and value.node.kind is not Kind.FLOAT:
        b.guard(b.within(operators.as_int(b, value), np.iinfo(dtype).min, np.iinfo(dtype).max))
    return cast(b, value.node, dtype)


def as_dtype(path: Path, array: ArrayValue, dtype: DType) -> ArrayValue:
    """The array itself, if it has that dtype."""
    if array.dtype.type is dtype.type:
        return array
    result = elementwise(path, lambda b, x: cast(b, x, dtype), dtype, array)
    assert isinstance(result, ArrayValue)
    return result
